#pragma once

#include <cstdint>

namespace yawbox {

/// A box that lowers a benchmark's score: a miss, or a false alarm.
struct Mistake {
  bool is_miss = false;
  /// A row of the truth for a miss, and else of the predictions.
  std::int32_t row = 0;
  /// The best IoU, or the least distance, among the boxes that it was compared with. NaN if none
  /// came close enough to be compared. A value that would do for a hit marks a box that lost to
  /// another.
  double closest = 0;
};

}  // namespace yawbox
