#pragma once

// A job is one call's checked arguments, as plain data that either back end can run. These are the
// jobs in which each row's result depends on that row alone; kernels/rowwise.hpp computes them.

#include <cmath>
#include <cstdint>

#include "core/arguments.hpp"
#include "yawbox/geometry/codecs.hpp"
#include "yawbox/geometry/gradients.hpp"
#include "yawbox/view.hpp"

namespace yawbox::jobs {

using detail::Arguments;
using std::int32_t;
using std::int64_t;

/// A box, and then (vx, vy).
inline constexpr int64_t moving_box_columns = 9;

template <class T>
struct Corners {
  int64_t rows;
  View<const T> boxes;
  View<T> corners;
};

template <class T>
Corners<T> box_corners(View<const T> boxes, View<T> corners) {
  const Arguments check("box_corners");
  check.boxes("boxes", boxes);
  check.shape("corners", corners, boxes.rows(), 24);
  return {boxes.rows(), boxes, corners};
}

template <class T>
struct Gradients {
  int64_t rows;
  View<const T> a, b;
  Measure measure;
  View<T> value, by_a, by_b;
};

template <class T>
Gradients<T> measure_gradients(View<const T> a, View<const T> b, Measure measure, View<T> value,
                               View<T> by_a, View<T> by_b) {
  const Arguments check("measure_gradients");
  check.boxes("a", a);
  check.boxes("b", b);
  check.rows("b", b, a.rows());
  if (!geometry::has_gradient(measure)) {
    check.fail("measure must be iou_bev, iou3d, iou_nearest_bev, giou_bev, giou3d or distance_bev");
  }
  check.shape("by_a", by_a, a.rows(), 7);
  check.shape("by_b", by_b, a.rows(), 7);
  return {a.rows(), a, b, measure, check.list("value", value, a.rows()), by_a, by_b};
}

/// In place, by a 3 x 4 matrix that multiplies lengths by `scale`.
template <class T>
struct MoveBoxes {
  int64_t rows;
  View<T> boxes;
  T matrix[12];
  T scale;
};

/// From boxes to some solids, whose centres are given from `origin`. It lowers what `nearest` and
/// `depths` hold.
template <class T>
struct Distances {
  int64_t rows;
  View<const T> boxes;
  geometry::Vector2<T> origin;
  const geometry::Solid<T>* parts;
  int64_t part_count;
  View<T> nearest;  ///< signed distances; NaN for an invalid box
  View<T> depths;   ///< how far the box's centre lies to the left of the solids
};

template <class T>
struct CollisionTimes {
  int64_t rows;
  View<const T> a, b;
  View<T> out;  ///< a matrix, or for aligned rows a column
};

template <class T>
CollisionTimes<T> time_to_collision(View<const T> a, View<const T> b, bool is_aligned,
                                    View<T> out) {
  const Arguments check(is_aligned ? "time_to_collision_aligned" : "time_to_collision");
  check.table("a", a, moving_box_columns);
  check.table("b", b, moving_box_columns);
  if (is_aligned) {
    check.rows("b", b, a.rows());
    return {a.rows(), a, b, check.list("out", out, a.rows())};
  }
  check.shape("out", out, a.rows(), b.rows());
  return {a.rows(), a, b, out};
}

template <class T>
struct Wrap {
  int64_t rows;
  View<const T> values;
  T offset, period;
  View<T> out;
};

template <class T>
Wrap<T> limit_period(View<const T> values, T offset, T period, View<T> out) {
  const Arguments check("limit_period");
  check.require(period > 0 && std::isfinite(period), "period", "finite and above 0", period);
  check.require(-offset * period < (1 - offset) * period, "offset",
                "small enough to leave an interval", offset);
  check.shape("out", out, values.rows(), values.cols());
  if (values.cols() > values.rows()) {  // work runs down the longer axis
    return {values.cols(), values.transposed(), offset, period, out.transposed()};
  }
  return {values.rows(), values, offset, period, out};
}

template <class T>
struct Encode {
  int64_t rows;
  View<const T> boxes, anchors;
  bool angle_by_sincos;
  View<T> encodings;
};

template <class T>
Encode<T> encode_box_residuals(View<const T> boxes, View<const T> anchors, bool angle_by_sincos,
                               View<T> encodings) {
  const Arguments check("encode_box_residuals");
  check.boxes("anchors", anchors);
  check.shape("boxes", boxes, anchors.rows(), anchors.cols());
  check.shape("encodings", encodings, anchors.rows(), anchors.cols() + (angle_by_sincos ? 1 : 0));
  return {anchors.rows(), boxes, anchors, angle_by_sincos, encodings};
}

template <class T>
struct Decode {
  int64_t rows;
  View<const T> encodings, anchors;
  bool angle_by_sincos;
  View<T> boxes;
};

template <class T>
Decode<T> decode_box_residuals(View<const T> encodings, View<const T> anchors, bool angle_by_sincos,
                               View<T> boxes) {
  const Arguments check("decode_box_residuals");
  check.boxes("anchors", anchors);
  check.shape("encodings", encodings, anchors.rows(), anchors.cols() + (angle_by_sincos ? 1 : 0));
  check.shape("boxes", boxes, anchors.rows(), anchors.cols());
  return {anchors.rows(), encodings, anchors, angle_by_sincos, boxes};
}

/// Bins are counted in floating point, where these are all exact.
template <class T>
T heading_bins(const Arguments& check, int32_t bins) {
  check.require(bins >= 1 && bins <= 1'000'000, "num_heading_bins", "from 1 to 1000000", bins);
  return static_cast<T>(bins);
}

template <class T>
struct AngleToClass {
  int64_t rows;
  View<const T> angles;
  T bins;
  View<int32_t> classes;
  View<T> residuals;
};

template <class T>
AngleToClass<T> angle_to_class(View<const T> angles, int32_t bins, View<int32_t> classes,
                               View<T> residuals) {
  const Arguments check("angle_to_class");
  const int64_t rows = angles.size();
  return {rows, check.list("angles", angles, rows), heading_bins<T>(check, bins),
          check.list("classes", classes, rows), check.list("residuals", residuals, rows)};
}

template <class T>
struct ClassToAngle {
  int64_t rows;
  View<const int32_t> classes;
  View<const T> residuals;
  T bins;
  View<T> angles;
};

template <class T>
ClassToAngle<T> class_to_angle(View<const int32_t> classes, View<const T> residuals, int32_t bins,
                               View<T> angles) {
  const Arguments check("class_to_angle");
  const int64_t rows = classes.size();
  return {rows, check.list("classes", classes, rows), check.list("residuals", residuals, rows),
          heading_bins<T>(check, bins), check.list("angles", angles, rows)};
}

/// A class out of range gives NaN.
template <class T>
struct ClassToSize {
  int64_t rows;
  View<const int32_t> classes;
  View<const T> residuals, mean_sizes;
  View<T> sizes;
};

template <class T>
ClassToSize<T> class_to_size(View<const int32_t> classes, View<const T> residuals,
                             View<const T> mean_sizes, View<T> sizes) {
  const Arguments check("class_to_size");
  const int64_t rows = classes.size();
  check.shape("residuals", residuals, rows, 3);
  check.shape("mean_sizes", mean_sizes, mean_sizes.rows(), 3);
  check.shape("sizes", sizes, rows, 3);
  return {rows, check.list("classes", classes, rows), residuals, mean_sizes, sizes};
}

template <class T>
struct Directions {
  int64_t rows;
  View<const T> yaws;
  T offset;
  View<int32_t> targets;
};

template <class T>
Directions<T> direction_targets(View<const T> yaws, T offset, View<int32_t> targets) {
  const Arguments check("direction_targets");
  check.finite("offset", offset);
  const int64_t rows = yaws.size();
  return {rows, check.list("yaws", yaws, rows), offset, check.list("targets", targets, rows)};
}

/// Each of the first three has a row for each box; where the boxes share one, its stride is 0.
template <class T>
struct IgnoreMask {
  int64_t rows;
  View<const T> row_of, depth_of;
  View<const int32_t> image_heights;
  View<const T> boxes;
  T min_height;
  View<std::uint8_t> mask;
};

template <class T>
IgnoreMask<T> projected_ignore_mask(View<const T> boxes, View<const T> calib,
                                    View<const int32_t> image_shape, T min_height,
                                    View<std::uint8_t> mask) {
  const Arguments check("projected_ignore_mask");
  check.boxes("boxes", boxes);
  check.finite("min_height", min_height);
  const int64_t rows = boxes.rows();
  const auto repeated = [=](auto one_row) {
    return decltype(one_row)(one_row.address(0), rows, one_row.cols(), 0, one_row.col_stride());
  };
  IgnoreMask<T> job{rows, {}, {}, image_shape, boxes, min_height, check.list("mask", mask, rows)};
  if (calib.cols() == 12) {
    check.rows("calib", calib, rows);
    job.row_of = calib.middle_cols(4, 4);
    job.depth_of = calib.middle_cols(8, 4);
  } else {
    check.shape("calib", calib, 3, 4);
    job.row_of = repeated(calib.middle_rows(1, 1));
    job.depth_of = repeated(calib.middle_rows(2, 1));
  }
  if (image_shape.size() == 2) {
    job.image_heights = repeated(image_shape.middle_rows(0, 1));
  } else {
    check.shape("image_shape", image_shape, rows, 2);
  }
  return job;
}

/// The anchors of one shape, a row for each cell.
template <class T>
struct AnchorLayer {
  int64_t rows;
  geometry::GridAxis x, y;
  geometry::Box<T> shape;  ///< all but x and y
  View<T> anchors;
};

}  // namespace yawbox::jobs
