#pragma once

// `compute_rows` does one pack of a row-wise job. A tier calls it in a loop; the GPU, whose pack is
// one float, calls it from each thread.

#include "jobs/rowwise.hpp"
#include "kernels/rows.hpp"

namespace yawbox::kernels {
namespace {

YAWBOX_INLINE void compute_rows(const jobs::Corners<Real>& job, int64_t row) {
  const Solid<Lanes> solid = solid_of(load_boxes(job.boxes, row));
  for (int face = 0; face < 2; ++face) {
    const Vector3<Lanes> a = corner(solid, 4 * face);
    const Vector3<Lanes> b = corner(solid, 4 * face + 1);
    const Vector3<Lanes> c = corner(solid, 4 * face + 2);
    const Vector3<Lanes> d = corner(solid, 4 * face + 3);
    const int64_t col = int64_t{12} * face;
    store_columns(job.corners, row, col, {a.x, a.y, a.z, b.x});
    store_columns(job.corners, row, col + 4, {b.y, b.z, c.x, c.y});
    store_columns(job.corners, row, col + 8, {c.z, d.x, d.y, d.z});
  }
}

YAWBOX_INLINE void compute_rows(const jobs::Gradients<Real>& job, int64_t row) {
  const PairGradient<Lanes> gradient =
      pair_gradient(job.measure, load_boxes(job.a, row), load_boxes(job.b, row));
  store_column(job.value, row, 0, gradient.value);
  store_seven(job.by_a, row, gradient.a);
  store_seven(job.by_b, row, gradient.b);
}

YAWBOX_INLINE void compute_rows(const jobs::CollisionTimes<Real>& job, int64_t row) {
  store_column(job.out, row, 0,
               time_to_collision(load_moving_solids(job.a, row), load_moving_solids(job.b, row)));
}

YAWBOX_INLINE void compute_rows(const jobs::Wrap<Real>& job, int64_t row) {
  for (int64_t col = 0; col < job.values.cols(); ++col) {
    store_column(job.out, row, col,
                 limit_period<Lanes>(load_column(job.values, row, col), job.offset, job.period));
  }
}

YAWBOX_INLINE void compute_rows(const jobs::Encode<Real>& job, int64_t row) {
  const Box<Lanes> box = load_boxes(job.boxes, row);
  const Box<Lanes> anchor = load_boxes(job.anchors, row);
  Residuals<Lanes> residuals = encode_residuals(box, anchor);
  if (job.angle_by_sincos) {
    const Rotation<Lanes> difference = encode_yaw_by_sincos(box.yaw, anchor.yaw);
    residuals.yaw = difference.cos;
    store_column(job.encodings, row, 7, difference.sin);
  }
  store_seven(job.encodings, row, residuals);
  const int64_t shift = job.angle_by_sincos ? 1 : 0;
  for (int64_t col = 7; col < job.anchors.cols(); ++col) {
    store_column(job.encodings, row, col + shift,
                 load_column(job.boxes, row, col) - load_column(job.anchors, row, col));
  }
}

YAWBOX_INLINE void compute_rows(const jobs::Decode<Real>& job, int64_t row) {
  const auto residuals = load_seven<Residuals<Lanes>>(job.encodings, row);
  const Box<Lanes> anchor = load_boxes(job.anchors, row);
  Box<Lanes> box = decode_residuals(residuals, anchor);
  if (job.angle_by_sincos) {
    box.yaw = decode_yaw_by_sincos({residuals.yaw, load_column(job.encodings, row, 7)}, anchor.yaw);
  }
  store_seven(job.boxes, row, box);
  const int64_t shift = job.angle_by_sincos ? 1 : 0;
  for (int64_t col = 7; col < job.anchors.cols(); ++col) {
    store_column(job.boxes, row, col,
                 load_column(job.encodings, row, col + shift) + load_column(job.anchors, row, col));
  }
}

YAWBOX_INLINE void compute_rows(const jobs::AngleToClass<Real>& job, int64_t row) {
  const HeadingBin<Lanes> bin = angle_to_bin<Lanes>(load_column(job.angles, row), job.bins);
  store_integers(job.classes, row, bin.index);
  store_column(job.residuals, row, 0, bin.residual);
}

YAWBOX_INLINE void compute_rows(const jobs::ClassToAngle<Real>& job, int64_t row) {
  const HeadingBin<Lanes> bin{load_integers(job.classes, row), load_column(job.residuals, row)};
  store_column(job.angles, row, 0, bin_to_angle<Lanes>(bin, job.bins));
}

YAWBOX_INLINE void compute_rows(const jobs::ClassToSize<Real>& job, int64_t row) {
  for (int64_t i = row; i < least(row + width, job.rows); ++i) {
    const int32_t kind = job.classes(i);
    const bool is_known = kind >= 0 && kind < job.mean_sizes.rows();
    for (int col = 0; col < 3; ++col) {
      job.sizes.set(i, col,
                    is_known ? job.mean_sizes(kind, col) + job.residuals(i, col) : not_a_number);
    }
  }
}

YAWBOX_INLINE void compute_rows(const jobs::Directions<Real>& job, int64_t row) {
  const Mask reversed = is_reversed<Lanes>(load_column(job.yaws, row), job.offset);
  store_integers(job.targets, row, keep_if(reversed, Lanes(1)));
}

YAWBOX_INLINE void compute_rows(const jobs::IgnoreMask<Real>& job, int64_t row) {
  const Quad r = load_columns(job.row_of, row, 0);
  const Quad d = load_columns(job.depth_of, row, 0);
  const Lanes row_of[] = {r.a, r.b, r.c, r.d};
  const Lanes depth_of[] = {d.a, d.b, d.c, d.d};
  const Lanes height = projected_height(solid_of(load_boxes(job.boxes, row)), row_of, depth_of,
                                        load_integers(job.image_heights, row) - 1);
  store_flags(job.mask, row, height < Lanes(job.min_height));
}

YAWBOX_INLINE void compute_rows(const jobs::AnchorLayer<Real>& job, int64_t row) {
  const auto cell = [&](int k) { return static_cast<int32_t>(row + k); };
  store_seven(job.anchors, row, anchors_at(job.x, job.y, cell, [&](int /*k*/) -> const Box<Real>& {
                return job.shape;
              }));
}

}  // namespace
}  // namespace yawbox::kernels
