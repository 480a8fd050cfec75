#pragma once

// One fixed run of every function that both back ends have. Its hash is the same on every tier,
// processor, compiler and GPU; a change to it changes users' results, and belongs in the changelog.

#include <cmath>
#include <cstdint>

#include "support/backend.hpp"
#include "support/reference.hpp"
#include "support/workloads.hpp"
#include "yawbox/angles.hpp"
#include "yawbox/codecs.hpp"
#include "yawbox/collision.hpp"
#include "yawbox/corners.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/heads.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/projection.hpp"

namespace yawbox::test {

inline constexpr std::uint64_t pinned_hash = 0xbcfd76ad92888fd1;
inline constexpr Limits pinned_limits{4096, 3000, 3600};

/// FNV-1a over the values' bytes, with all NaNs alike.
inline std::uint64_t hash_of(const Results& results) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::vector<double>& output : results) {
    for (const double value : output) {
      const std::uint64_t bits = std::isnan(value) ? 1 : geometry::bit_cast<std::uint64_t>(value);
      for (int shift = 0; shift < 64; shift += 8)
        hash = (hash ^ (bits >> shift & 0xff)) * 0x100000001b3;
    }
  }
  return hash;
}

/// Uniform draws alone, since other distributions would go through the maths library.
inline Table<float> pinned_numbers(std::int64_t rows, std::int64_t cols, double low, double high) {
  Random random(rows * cols);
  Table<float> table(rows, cols);
  for (float& value : table.values) value = static_cast<float>(random.uniform(low, high));
  spoil(table.values, 0.01, 1);
  return table;
}

inline Table<float> pinned_boxes(std::int64_t count) {
  Table<float> boxes = parked_cars(count, 24, count);
  spoil(boxes.values, 0.02, count);
  return boxes;
}

template <class On>
void run_pinned_geometry(On& on) {
  const auto a = on.input(pinned_boxes(41));
  const auto b = on.input(pinned_boxes(301));
  for (const Measure measure : all_measures) {
    measure_boxes(a, b, measure, on.floats(41, 301), on.workspace);
    measure_boxes_aligned(b.middle_rows(0, 300), b.middle_rows(1, 300), measure, on.floats(300),
                          on.workspace);
  }
  const auto corners = on.floats(301, 24);
  box_corners(b, corners, on.workspace);
  const auto volume = on.floats(20, 301);
  box3d_overlap(corners.middle_rows(0, 20), corners, volume, on.floats(20, 301), on.workspace);

  for (const NmsMode mode : {NmsMode::aabb, NmsMode::bev, NmsMode::iou3d, NmsMode::circle}) {
    typename On::NmsOptions options;
    options.mode = mode;
    if (mode == NmsMode::iou3d) options.labels = on.input(random_ids(301, 3, 1));
    const auto keep = on.integers(301);
    on.counted([&](auto&&... rest) {
      return nms3d(b, on.input(pinned_numbers(301, 1, 0, 1)), 0.4F, options, keep, rest...);
    });
  }
  const auto points = on.input(uniform_points(3000, 26, 1));
  points_in_boxes(points, a.middle_rows(0, 5), on.flags(3000, 5), on.workspace);
  count_points_in_boxes(points, b, {}, on.integers(301), on.workspace);
  first_box_of_points(points, a, {}, on.integers(3000), on.workspace);
}

template <class On>
void run_gradients(On& on, const Table<float>& a, const Table<float>& b) {
  for (const Measure measure : measures_with_gradients) {
    const auto value = on.floats(a.rows);
    const auto by_a = on.floats(a.rows, 7);
    measure_gradients(on.input(a), on.input(b), measure, value, by_a, on.floats(a.rows, 7),
                      on.workspace);
  }
}

template <class On>
void run_pinned_pairs(On& on) {
  Table<float> near = parked_cars(101, 5, 1);
  spoil(near.values, 0.02, 1);
  run_gradients(on, near, parked_cars(101, 5, 2));

  Table<float> moving = pinned_numbers(102, 9, -9, 9);
  for (std::int64_t i = 0; i < moving.rows; ++i) {
    for (const int side : {3, 4, 5}) moving[i][side] = std::abs(moving[i][side]);
  }
  const auto all = on.input(moving);
  time_to_collision(all.middle_rows(0, 41), all, on.floats(41, 102), on.workspace);
  time_to_collision_aligned(all.middle_rows(0, 101), all.middle_rows(1, 101), on.floats(101),
                            on.workspace);
}

template <class On>
void run_pinned_codecs(On& on) {
  const auto boxes = on.input(pinned_boxes(302));
  const auto anchors = boxes.middle_rows(1, 301);
  for (const bool by_sincos : {false, true}) {
    const int cols = by_sincos ? 8 : 7;
    encode_box_residuals(boxes.middle_rows(0, 301), anchors, by_sincos, on.floats(301, cols),
                         on.workspace);
    decode_box_residuals(on.input(pinned_numbers(301, cols, -9, 9)), anchors, by_sincos,
                         on.floats(301, 7), on.workspace);
  }
  const auto angles = on.input(pinned_numbers(301, 1, -50, 50));
  const auto classes = on.integers(301);
  angle_to_class(angles, 12, classes, on.floats(301), on.workspace);
  class_to_angle(classes, angles, 12, on.floats(301), on.workspace);
  class_to_size(classes, anchors.middle_cols(0, 3), boxes.middle_cols(3, 3), on.floats(301, 3),
                on.workspace);
  limit_period(angles, 0.5F, 3.0F, on.floats(301), on.workspace);
  direction_targets(angles, 0.78539F, on.integers(301), on.workspace);
  const Table<float> camera{{600, -700, 0, 45}, {170, 0, -700, 0.25}, {1, 0, 0, 0}};
  projected_ignore_mask(boxes, on.input(camera), on.input(std::vector<std::int32_t>{375, 1242}),
                        120.0F, on.flags(302), on.workspace);
}

template <class On>
void run_pinned_detectors(On& on) {
  AnchorHead anchor_head = pointpillars_kitti();
  anchor_head.grid = {{-12, -12, 0, 12, 12, 0}, {30, 20}};
  const auto anchors = on.floats(1200, 7);
  generate_anchors(anchor_head.grid, {{{3.9, 1.6, 1.56}}, {0, 1.57}, {-1.78}}, anchors,
                   on.workspace);
  for (const bool match_height : {false, true}) {
    const auto labels = on.integers(1200);
    assign_anchor_targets(anchors, on.input(pinned_boxes(41)),
                          on.input(std::vector<std::int32_t>(41, 1)), 0.6F, 0.45F,
                          {match_height, ForceMatch::one_per_box, {}, {}}, labels,
                          on.floats(1200, 7), on.workspace);
  }

  const auto logits = on.input(pinned_numbers(600, 18, -9, 1));
  const auto values = on.input(pinned_numbers(600, 54, -0.5, 0.5));
  on.counted([&, out = on.detections(500, 7)](auto&&... rest) {
    return decode_anchor_head(
        anchor_head, {logits, values.middle_cols(0, 42), values.middle_cols(42, 12)}, out, rest...);
  });
  const HeatmapHead heatmap_head{{30, 20}, {0.8F, 1.2F}, {-12, -12}, RotationOrder::sin_cos,
                                 false,    false,        {},         {}};
  on.counted([&, out = on.detections(500, 9)](auto&&... rest) {
    return decode_heatmap_head(
        heatmap_head,
        {logits.middle_cols(0, 3), values.middle_cols(0, 2), values.middle_cols(2, 1),
         values.middle_cols(3, 3), values.middle_cols(6, 2), values.middle_cols(8, 2)},
        out, rest...);
  });
}

template <class On>
void run_pinned_calls(On& on) {
  run_pinned_geometry(on);
  run_pinned_pairs(on);
  run_pinned_codecs(on);
  run_pinned_detectors(on);
}

}  // namespace yawbox::test
