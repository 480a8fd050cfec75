#pragma once

// Between boxes and what a network predicts.

#include <cstdint>

#include "yawbox/geometry/angles.hpp"
#include "yawbox/geometry/box.hpp"
#include "yawbox/geometry/elementary.hpp"
#include "yawbox/geometry/number.hpp"

namespace yawbox::geometry {

/// A box relative to an anchor, in the order of a box's columns.
template <class T>
struct Residuals {
  T x, y, z, dx, dy, dz, yaw;
};

namespace impl {

template <class T>
YAWBOX_GEOMETRY T diagonal(T dx, T dy) {
  return sqrt(mul_add(dx, dx, dy * dy));
}

/// For a base and an exponent from 0 to 1. The exponents 0 and 1 are exact.
template <class T>
YAWBOX_GEOMETRY T power(T base, T exponent) {
  return select(exponent == T(0.0F), T(1.0F),
                select(exponent == T(1.0F), base, exp(exponent * geometry::log(base))));
}

}  // namespace impl

/// Sides are first raised to 1e-5, which keeps the result finite for collapsed boxes.
template <class T>
YAWBOX_GEOMETRY Residuals<T> encode_residuals(const Box<T>& box, const Box<T>& anchor) {
  const auto raised = [](T side) { return max(T(static_cast<Scalar<T>>(1e-5)), side); };
  const Vector3<T> base{raised(anchor.dx), raised(anchor.dy), raised(anchor.dz)};
  const T diagonal = impl::diagonal(base.x, base.y);
  return {(box.x - anchor.x) / diagonal, (box.y - anchor.y) / diagonal,
          (box.z - anchor.z) / base.z,   log(raised(box.dx) / base.x),
          log(raised(box.dy) / base.y),  log(raised(box.dz) / base.z),
          box.yaw - anchor.yaw};
}

template <class T>
YAWBOX_GEOMETRY Box<T> decode_residuals(const Residuals<T>& r, const Box<T>& anchor) {
  const T diagonal = impl::diagonal(anchor.dx, anchor.dy);
  return {mul_add(r.x, diagonal, anchor.x),
          mul_add(r.y, diagonal, anchor.y),
          mul_add(r.z, anchor.dz, anchor.z),
          anchor.dx * exp(r.dx),
          anchor.dy * exp(r.dy),
          anchor.dz * exp(r.dz),
          anchor.yaw + r.yaw};
}

/// Yaw as the differences of its cosine and sine from the anchor's, and back.
template <class T>
YAWBOX_GEOMETRY Rotation<T> encode_yaw_by_sincos(T yaw, T anchor_yaw) {
  const Rotation<T> own = sincos(yaw);
  const Rotation<T> anchor = sincos(anchor_yaw);
  return {own.cos - anchor.cos, own.sin - anchor.sin};
}

template <class T>
YAWBOX_GEOMETRY T decode_yaw_by_sincos(const Rotation<T>& difference, T anchor_yaw) {
  const Rotation<T> anchor = sincos(anchor_yaw);
  return atan2(difference.sin + anchor.sin, difference.cos + anchor.cos);
}

/// `index` is a whole number.
template <class T>
struct HeadingBin {
  T index, residual;
};

/// Bin k is centred on k x 2 pi / `bins`. An angle that is not finite gives bin 0 and NaN.
template <class T>
YAWBOX_GEOMETRY HeadingBin<T> angle_to_bin(T angle, T bins) {
  const T turn(2 * half_turn<T>);
  const T bin_width = turn / bins;
  const T shifted =
      limit_period(mul_add(bin_width, T(0.5F), limit_period(angle, T(0.0F), turn)), T(0.0F), turn);
  const T index = clamp(floor(shifted / bin_width), T(0.0F), bins - 1.0F);
  return {index, mul_add(index + 0.5F, -bin_width, shifted)};
}

/// One bin stands for data without headings, and gives 0.
template <class T>
YAWBOX_GEOMETRY T bin_to_angle(const HeadingBin<T>& bin, T bins) {
  return select(bins == T(1.0F), T(0.0F),
                mul_add(bin.index, T(2 * half_turn<T>) / bins, bin.residual));
}

/// Whether `yaw` lies in the second half turn after `offset`. NaN does not.
template <class T>
YAWBOX_GEOMETRY auto is_reversed(T yaw, T offset) {
  return limit_period(yaw - offset, T(0.0F), T(2 * half_turn<T>)) >= T(half_turn<T>);
}

/// `yaw`, which is known modulo pi, moved into the half turn with the greater logit. NaN if a logit
/// is not finite.
template <class T>
YAWBOX_GEOMETRY T directed_yaw(T yaw, T offset, T forward_logit, T reversed_logit) {
  const T forward = limit_period(yaw - offset, T(0.0F), T(half_turn<T>)) + offset;
  return nan_unless(is_finite(forward_logit) && is_finite(reversed_logit),
                    select(reversed_logit > forward_logit, forward + half_turn<T>, forward));
}

/// What a heatmap head predicts at one cell.
template <class T>
struct CellPrediction {
  Vector2<T> offset;  ///< in cells
  T z;
  Vector3<T> log_sides;
  Rotation<T> rotation;  ///< of any length
};

/// `cell` is (column, row). The yaw is NaN if the rotation is not finite.
template <class T>
YAWBOX_GEOMETRY Box<T> decode_cell(const CellPrediction<T>& p, const Vector2<T>& cell,
                                   const Vector2<T>& cell_size, const Vector2<T>& origin) {
  return {mul_add(cell.x + p.offset.x, cell_size.x, origin.x),
          mul_add(cell.y + p.offset.y, cell_size.y, origin.y),
          p.z,
          exp(p.log_sides.x),
          exp(p.log_sides.y),
          exp(p.log_sides.z),
          nan_unless(is_finite(p.rotation.cos) && is_finite(p.rotation.sin),
                     atan2(p.rotation.sin, p.rotation.cos))};
}

/// The geometric mean of a score and a predicted IoU, which has the weight `rectifier`. The network
/// gives that IoU on a scale from -1 to 1.
template <class T>
YAWBOX_GEOMETRY T rectified_score(T score, T iou, T rectifier) {
  const T quality = clamp((iou + 1.0F) * 0.5F, T(0.0F), T(1.0F));
  return impl::power(score, T(1.0F) - rectifier) * impl::power(quality, rectifier);
}

/// From the convention of the original CenterPoint: width before length, and yaw clockwise from -y.
template <class T>
YAWBOX_GEOMETRY Box<T> from_legacy_axes(const Box<T>& box) {
  return {box.x, box.y, box.z, box.dy, box.dx, box.dz, -box.yaw - half_turn<T> / 2};
}

/// One axis of a grid of anchors.
struct GridAxis {
  double first, last;
  std::int32_t count;
  bool cell_centred;
};

/// From the index alone, and in double, so that no error builds up along the axis.
YAWBOX_GEOMETRY double grid_position(const GridAxis& axis, std::int32_t index) {
  const double span = axis.last - axis.first;
  if (axis.cell_centred) return axis.first + (index + 0.5) * span / axis.count;
  return index == axis.count - 1 ? axis.last : axis.first + index * span / (axis.count - 1);
}

}  // namespace yawbox::geometry
