#pragma once

#include "backends.hpp"
#include "support/workloads.hpp"

namespace yawbox::test {

struct NmsCase {
  Table<float> boxes;
  std::vector<float> scores;
  float threshold = 0.5;
  NmsMode mode = NmsMode::bev;
  std::vector<std::int32_t> labels{};  ///< left out where empty
  std::vector<std::int32_t> scenes{};
  std::optional<std::int64_t> pre_max_keep{};
  std::optional<std::int64_t> max_keep{};

  template <class On>
  void operator()(On& on) const {
    typename On::NmsOptions options;
    options.mode = mode;
    if (!labels.empty()) options.labels = on.input(labels);
    if (!scenes.empty()) options.batch = on.input(scenes);
    options.pre_max_keep = pre_max_keep;
    options.max_keep = max_keep;
    const auto keep = on.integers(boxes.rows);
    on.counted([&](auto&&... rest) {
      return nms3d(on.input(boxes), on.input(scores), threshold, options, keep, rest...);
    });
  }

  void check() const { check_both({boxes.rows}, *this, boxes.rows % 2 == 1); }
};

inline Table<float> row_of_boxes(int count, double spacing, double length) {
  Table<float> boxes(0, 7);
  for (int i = 0; i < count; ++i) add_box(boxes, spacing * i, 0, 0, length, 1, 1, 0);
  return boxes;
}

}  // namespace yawbox::test
