#pragma once

#include <cstdint>

namespace yawbox {

/// A box that lowers a benchmark's score: a miss, or a false alarm.
struct Mistake {
  bool is_miss = false;
  /// A row of the truth for a miss, and else of the predictions.
  std::int32_t row = 0;
  /// The best IoU with a box of the other side, or the least distance, which is infinite if none is
  /// within reach. A value that would do for a hit marks a box that lost to another.
  double closest = 0;
};

}  // namespace yawbox
