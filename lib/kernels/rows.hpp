#pragma once

// Moves rows between the caller's views and lanes. A pack that runs past the last row repeats it
// when loading and is cut short when storing, so no kernel has a second loop for the tail.

#include "kernels/lanes.hpp"
#include "yawbox/view.hpp"

namespace yawbox::kernels {
namespace {

template <class T>
YAWBOX_INLINE bool has_full_pack(const View<T>& view, int64_t row) {
  return row + width <= view.rows();
}

/// The general case is kept out of line, so that the usual ones stay small.
YAWBOX_OUT_OF_LINE RawLanes gather_column(View<const Real> view, int64_t row, int64_t col) {
  return make_lanes([&](int k) { return view(least(row + k, view.rows() - 1), col); });
}

YAWBOX_INLINE Lanes load_column(const View<const Real>& view, int64_t row, int64_t col = 0) {
  if (width == 1 || (view.row_stride() == real_size && has_full_pack(view, row))) {
    return load(view.address(row, col));
  }
  return gather_column(view, row, col);
}

/// Four columns of a pack, as packed rows.
struct StagedRows {
  Real values[width][4];
};

YAWBOX_OUT_OF_LINE void stage_columns(const View<const Real>& view, int64_t row, int64_t col,
                                      StagedRows& staged) {
  store_quads([&](int k) { return staged.values[k]; },
              {load_column(view, row, col), load_column(view, row, col + 1),
               load_column(view, row, col + 2), load_column(view, row, col + 3)});
}

/// Columns `col` to `col + 3`.
YAWBOX_INLINE Quad load_columns(const View<const Real>& view, int64_t row, int64_t col) {
  if constexpr (width == 1) {
    return {load_column(view, row, col), load_column(view, row, col + 1),
            load_column(view, row, col + 2), load_column(view, row, col + 3)};
  } else {
    const char* first = view.address(row, col);
    int64_t stride = view.row_stride();
    StagedRows staged;
    if (__builtin_expect(!view.has_packed_rows() || !has_full_pack(view, row), false)) {
      stage_columns(view, row, col, staged);
      first = reinterpret_cast<const char*>(staged.values);
      stride = 4 * real_size;
    }
    return load_strided_quads(first, stride);
  }
}

YAWBOX_OUT_OF_LINE void scatter_column(View<Real> view, int64_t row, int64_t col, Lanes x) {
  const int64_t count = least(width, view.rows() - row);
  for (int k = 0; k < count; ++k) view.set(row + k, col, lane(x, k));
}

YAWBOX_INLINE void store_column(const View<Real>& view, int64_t row, int64_t col, Lanes x) {
  if (width == 1 || (view.row_stride() == real_size && has_full_pack(view, row))) {
    return store(view.address(row, col), x);
  }
  scatter_column(view, row, col, x);
}

YAWBOX_OUT_OF_LINE void scatter_columns(const View<Real>& view, int64_t row, int64_t col,
                                        RawLanes a, RawLanes b, RawLanes c, RawLanes d) {
  store_column(view, row, col, a);
  store_column(view, row, col + 1, b);
  store_column(view, row, col + 2, c);
  store_column(view, row, col + 3, d);
}

YAWBOX_INLINE void store_columns(const View<Real>& view, int64_t row, int64_t col, const Quad& q) {
  if (!view.has_packed_rows() || !has_full_pack(view, row))
    return scatter_columns(view, row, col, raw(q.a), raw(q.b), raw(q.c), raw(q.d));
  char* first = view.address(row, col);
  const int64_t stride = view.row_stride();
  store_quads([=](int k) { return first + k * stride; }, q);
}

/// The first seven columns, as a `Box` or as `Residuals`.
template <class Seven>
YAWBOX_INLINE Seven load_seven(const View<const Real>& view, int64_t row) {
  const Quad front = load_columns(view, row, 0);
  const Quad back = load_columns(view, row, 3);
  return {front.a, front.b, front.c, front.d, back.b, back.c, back.d};
}

template <class Seven>
YAWBOX_INLINE void store_seven(const View<Real>& view, int64_t row, const Seven& s) {
  store_columns(view, row, 0, {s.x, s.y, s.z, s.dx});
  store_columns(view, row, 3, {s.dx, s.dy, s.dz, s.yaw});
}

YAWBOX_INLINE Box<Lanes> load_boxes(const View<const Real>& boxes, int64_t row) {
  return load_seven<Box<Lanes>>(boxes, row);
}

/// The two columns after the box.
YAWBOX_INLINE Vector2<Lanes> load_velocities(const View<const Real>& boxes, int64_t row) {
  const Quad last = load_columns(boxes, row, 5);
  return {last.c, last.d};
}

YAWBOX_INLINE MovingSolid<Lanes> load_moving_solids(const View<const Real>& boxes, int64_t row) {
  return moving_solid_of(load_boxes(boxes, row), load_velocities(boxes, row));
}

/// Anchors are not stored: lane k gets `shape(k)` at grid cell `cell(k)`.
template <class Cell, class Shape>
YAWBOX_INLINE Box<Lanes> anchors_at(const GridAxis& x, const GridAxis& y, const Cell& cell,
                                    const Shape& shape) {
  const auto field = [&](Real Box<Real>::*member) -> Lanes {
    return make_lanes([&](int k) { return shape(k).*member; });
  };
  return {make_lanes([&](int k) { return static_cast<Real>(grid_position(x, cell(k) % x.count)); }),
          make_lanes([&](int k) { return static_cast<Real>(grid_position(y, cell(k) / x.count)); }),
          field(&Box<Real>::z),
          field(&Box<Real>::dx),
          field(&Box<Real>::dy),
          field(&Box<Real>::dz),
          field(&Box<Real>::yaw)};
}

YAWBOX_INLINE LaneBits load_ids(const View<const int32_t>& view, int64_t row) {
  if (view.row_stride() == sizeof(int32_t) && has_full_pack(view, row))
    return load<LaneBits>(view.address(row));
  int32_t ids[width];
  for (int k = 0; k < width; ++k) ids[k] = view(least(row + k, view.rows() - 1));
  return load<LaneBits>(ids);
}

YAWBOX_INLINE Lanes load_integers(const View<const int32_t>& view, int64_t row) {
  return to_lanes(load_ids(view, row));
}

/// `x` holds whole numbers.
YAWBOX_INLINE void store_integers(const View<int32_t>& view, int64_t row, Lanes x) {
  if (view.row_stride() == sizeof(int32_t) && has_full_pack(view, row))
    return store(view.address(row), to_integers(x));
  for (int k = 0; k < least(width, view.rows() - row); ++k)
    view.set(row + k, static_cast<int32_t>(lane(x, k)));
}

YAWBOX_INLINE void store_flags(const View<std::uint8_t>& view, int64_t row, Mask mask) {
  const uint32_t set = bits(mask);
  for (int k = 0; k < least(width, view.rows() - row); ++k)
    view.set(row + k, static_cast<std::uint8_t>(set >> k & 1));
}

/// Whether the rows before `end` can be read four numbers at a time. The fourth need not be in the
/// view, but must lie before the end of its last row.
YAWBOX_INLINE bool can_load_point_quads(const View<const Real>& points, int64_t end) {
  return points.has_packed_rows() && points.row_stride() >= real_size && end < points.rows();
}

/// Lane k gets point `rows[k]`. `has_quads` is from `can_load_point_quads`.
YAWBOX_INLINE Vector3<Lanes> gather_points(const View<const Real>& points, const int32_t* rows,
                                           bool has_quads) {
  if (has_quads) {
    const Quad quad = load_quads([&](int k) { return points.address(rows[k]); });
    return {quad.a, quad.b, quad.c};
  }
  const auto column = [&](int col) {
    return make_lanes([&](int k) { return points(rows[k], col); });
  };
  return {column(0), column(1), column(2)};
}

/// Calls `visit(row, pack)` for the packs that cover the first `count` points.
template <class Visit>
YAWBOX_INLINE void for_each_point_pack(const View<const Real> points, int64_t count,
                                       const Visit& visit) {
  int64_t row = 0;
  const int64_t stride = points.row_stride();
  const auto visit_quads = [&](const auto& load_at) YAWBOX_INLINED {
    const char* first = points.address(0);
    for (const int64_t end = least(count, points.rows() - width); row < end; row += width) {
      const Quad quad = load_at(first);
      visit(row, {quad.a, quad.b, quad.c});
      first += width * stride;
    }
  };
  const bool has_quads = width > 1 && can_load_point_quads(points, 0);
  if (has_quads && stride == 4 * real_size) {
    visit_quads([](const char* first) { return load_packed_quads(first); });
  } else if (has_quads) {
    visit_quads([=](const char* first) { return load_strided_quads(first, stride); });
  }
  for (; row < count; row += width) {
    visit(row,
          {load_column(points, row, 0), load_column(points, row, 1), load_column(points, row, 2)});
  }
}

}  // namespace
}  // namespace yawbox::kernels
