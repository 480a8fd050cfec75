#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "yawbox/waymo.hpp"

namespace yawbox::evaluation::waymo {

/// The frames of both sides, numbered in the order in which the official tools add them up.
struct Frames {
  /// The number for a label that does not count.
  static constexpr std::int32_t none = -1;

  // By object.
  std::vector<std::int32_t> of_truth;
  std::vector<std::int32_t> of_predictions;

  std::int64_t count = 0;
  std::vector<std::string> notes;
};

/// Throws for inputs that cannot be scored, or for which every score would be 0 by mistake.
Frames number_frames(const WaymoObjects& truth, const WaymoObjects& predictions, WaymoMode mode);

}  // namespace yawbox::evaluation::waymo
