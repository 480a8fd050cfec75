#pragma once

#include "kernels/cluster.hpp"
#include "kernels/motion.hpp"
#include "kernels/place_points.hpp"

namespace yawbox::kernels {
namespace {

YAWBOX_INLINE Vector3<Lanes> moved_by(const Rigid& rigid, Lanes x, Lanes y, Lanes z) {
  const auto row = [&](const float* m)
                       YAWBOX_INLINED { return x * m[0] + y * m[1] + z * m[2] + m[3]; };
  return {row(rigid.matrix), row(rigid.matrix + 4), row(rigid.matrix + 8)};
}

YAWBOX_INLINE Vector3<Lanes> moved_by(const Rigid& rigid, const ScanPoint* points) {
  const Quad quad = load_packed_quads(reinterpret_cast<const char*>(points));
  return moved_by(rigid, quad.a, quad.b, quad.c);
}

YAWBOX_INLINE Lanes flat_range(const Vector3<Lanes>& point) {
  return sqrt(point.x * point.x + point.y * point.y);
}

YAWBOX_INLINE LaneBits pixel_of(const Vector3<Lanes>& point, Lanes range) {
  using Image = RangeImage;
  constexpr float least_range = 0.1F;  // nearer, a point's direction is mostly noise
  const Lanes row = point.z / (abs(point.z) + range) * (1 / Image::row_height) + Image::rows / 2.0F;
  const Lanes column =
      place_among(quarter_turns(point.x, point.y, range) * (Image::columns / 4.0F), Image::columns);
  const Mask is_inside =
      row >= Lanes(0.0F) && row < Lanes(Real{Image::rows}) && range > Lanes(least_range);
  return whole_numbers(select(is_inside,
                              floor(row) * Real{Image::stride} + column + Real{Image::margin},
                              Lanes(Real{Image::outside})));
}

/// How many steps of this size lie below `x`, modulo 2^22.
YAWBOX_INLINE LaneBits steps_below(Lanes x, float size) {
  return low_bits(floor(x * (1 / size)) + 0x1.8p23F);
}

YAWBOX_INLINE LaneBits cell_of(const Vector3<Lanes>& point) {
  return (steps_below(point.x, PointGrid::cell_size) * PointGrid::stride +
          steps_below(point.y, PointGrid::cell_size)) &
         (PointGrid::cells - 1);
}

/// What a difference in height counts for. Beams are farther apart than the firings of one.
YAWBOX_INLINE Lanes height_weight(const Vector3<Lanes>& point) {
  return Lanes(1.0F) / (flat_range(point) * 0.04F + 1.5F);
}

inline void project_rays(const ProjectRays& shared_job) {
  const ProjectRays job = shared_job;  // a copy, which the stores cannot alias
  const Rays& rays = job.rays;
  for (int64_t row = 0; row < rays.count; row += width) {
    const Vector3<Lanes> point =
        moved_by(job.levelling, load(rays.x + row), load(rays.y + row), load(rays.z + row));
    const Lanes range = flat_range(point);
    store(rays.x + row, point.x);
    store(rays.y + row, point.y);
    store(rays.z + row, point.z);
    store(job.ranges + row, range);
    store(job.pixels + row, pixel_of(point, range));
    store(job.cells + row, cell_of(point));
    const LaneBits voxel = (steps_below(point.x, 0.1F) * 4099 + steps_below(point.y, 0.1F)) * 257 +
                           steps_below(point.z, 0.2F);
    store(job.voxels + row, voxel * 2654435761U);
  }
}

/// A pixel gets the least range of itself, its side neighbours, and the nearest returns above and
/// below. Without a return of its own it needs both of those, as no return proves nothing.
inline void erode_image(const float* least_ranges, float* image) {
  using Image = RangeImage;
  constexpr float widest_gap = 9;  // rows; over 3 degrees
  struct Nearest {
    /// Gives the return before this one, if it is near enough.
    YAWBOX_INLINE Lanes pass(Lanes own) {
      const Lanes result = select(gap < Lanes(widest_gap), range, Lanes(infinity));
      const Mask has_return = own < Lanes(infinity);
      range = select(has_return, own, range);
      gap = keep_if(!has_return, gap + 1.0F);
      return result;
    }
    Lanes range = infinity;
    Lanes gap = widest_gap;
  };
  for (int column = Image::margin; column < Image::stride; column += width) {
    Lanes own[Image::rows];
    Lanes below[Image::rows];
    Nearest rising;
    for (int64_t row = 0; row < Image::rows; ++row) {
      const float* ranges = least_ranges + row * Image::stride + column;
      own[row] = min(min(load(ranges - 1), load(ranges + 1)), load(ranges));
      below[row] = rising.pass(own[row]);
    }
    Nearest falling;
    for (int64_t row = Image::rows - 1; row >= 0; --row) {
      const Lanes above = falling.pass(own[row]);
      const Mask is_known = min(own[row], max(above, below[row])) < Lanes(infinity);
      store(image + row * Image::stride + column,
            keep_if(is_known, min(own[row], min(above, below[row]))));
    }
  }
}

inline std::uint64_t in_free_space(const float* image, const Rigid& rigid, const ScanPoint* points,
                                   int count) {
  // For the noise of two ranges, and the error of a pose.
  constexpr float margin = 0.15F;
  constexpr float margin_per_metre = 0.003F;
  std::uint64_t set = 0;
  for (int first = 0; first < count; first += width) {
    const Vector3<Lanes> point = moved_by(rigid, points + first);
    const Lanes range = flat_range(point);
    uint32_t pixels[width];
    store(pixels, pixel_of(point, range));
    const Lanes free_range = make_lanes([&](int k) { return image[pixels[k]]; });
    const Mask is_free = range * (1 + margin_per_metre) + margin < free_range;
    set |= std::uint64_t{bits(is_free) & first_lanes(count - first)} << first;
  }
  return set;
}

/// A pack of places, taken apart so that each can be compared with packs of a grid's points.
struct Queries {
  YAWBOX_INLINE explicit Queries(const Vector3<Lanes>& places) {
    store(x, places.x);
    store(y, places.y);
    store(z, places.z);
    store(weights, height_weight(places));
    store(cells, cell_of(places));
  }

  /// Calls `visit(first index, offsets, is_point)` for the points in the nine cells around place k.
  template <class Visit>
  YAWBOX_INLINE void for_each_around(const PointGrid& grid, int k, const Visit& visit) const {
    for (int step = -1; step <= 1; ++step) {
      const int32_t* starts =
          grid.starts + ((cells[k] + step * PointGrid::stride) & (PointGrid::cells - 1));
      for (int32_t first = starts[0], end = starts[3]; first < end; first += width) {
        visit(first,
              {load(grid.x + first) - x[k], load(grid.y + first) - y[k],
               (load(grid.z + first) - z[k]) * weights[k]},
              lane_numbers() < Lanes(static_cast<Real>(end - first)));
      }
    }
  }

  float x[width], y[width], z[width], weights[width];
  uint32_t cells[width];
};

inline void find_nearest(const PointGrid& shared_grid, const Rigid& rigid, const ScanPoint* points,
                         int count, Neighbour* out) {
  const PointGrid grid = shared_grid;
  // A distance carries its point's index in its low bits, so one minimum finds both.
  constexpr uint32_t index_mask = PointGrid::most_points - 1;
  constexpr float least_distance = 1e-6F;  // keeps them normal numbers
  constexpr float no_distance = 0x1p20F;
  for (int first = 0; first < count; first += width) {
    const Queries queries(moved_by(rigid, points + first));
    for (int k = 0; k < least(width, count - first); ++k) {
      Lanes best = no_distance;
      queries.for_each_around(
          grid, k, [&](int32_t index, const Vector3<Lanes>& way, Mask is_point) YAWBOX_INLINED {
            const Lanes squared = way.x * way.x + way.y * way.y + (way.z * way.z + least_distance);
            const LaneBits indices = whole_numbers(lane_numbers()) + static_cast<uint32_t>(index);
            best = select(is_point,
                          min(from_bits((low_bits(squared) & ~index_mask) | indices), best), best);
          });
      const auto key = bit_cast<uint32_t>(least_lane(best));
      out[first + k] = {static_cast<int32_t>(key & index_mask), bit_cast<float>(key & ~index_mask)};
    }
  }
}

inline void measure_spreads(const PointGrid& shared_grid, const ScanPoint* points, int count,
                            Spread* out) {
  const PointGrid grid = shared_grid;
  // Sums of whole centimetres are exact, and so the same in any order.
  constexpr float unit = 0.01F;
  constexpr float reach = PointGrid::cell_size;
  for (int first = 0; first < count; first += width) {
    const Quad quad = load_packed_quads(reinterpret_cast<const char*>(points + first));
    const Queries queries({quad.a, quad.b, quad.c});
    for (int k = 0; k < least(width, count - first); ++k) {
      Lanes sums[6] = {0.0F, 0.0F, 0.0F, 0.0F, 0.0F, 0.0F};
      queries.for_each_around(
          grid, k, [&](int32_t /*index*/, const Vector3<Lanes>& way, Mask is_point) YAWBOX_INLINED {
            const Mask is_near = is_point && way.x * way.x + way.y * way.y + way.z * way.z * 4.0F <
                                                 Lanes(reach * reach);
            const Lanes x = keep_if(is_near, floor(way.x * (1 / unit) + 0.5F));
            const Lanes y = keep_if(is_near, floor(way.y * (1 / unit) + 0.5F));
            const Lanes terms[] = {keep_if(is_near, Lanes(1.0F)), x, y, x * x, x * y, y * y};
#pragma GCC unroll 6
            for (int i = 0; i < 6; ++i) sums[i] = sums[i] + terms[i];
          });
      const auto total = [&](int i) YAWBOX_INLINED { return lane(sum_of_lanes(sums[i]), 0); };
      const float near = total(0);
      const float share = 1 / geometry::max(near, 1.0F);
      const float x = total(1) * share;
      const float y = total(2) * share;
      out[first + k] = {(total(3) * share - x * x) * unit * unit,
                        (total(4) * share - x * y) * unit * unit,
                        (total(5) * share - y * y) * unit * unit, near};
    }
  }
}

inline constexpr MotionKernels motion_kernels{project_rays, erode_image, in_free_space,
                                              find_nearest, measure_spreads};

}  // namespace
}  // namespace yawbox::kernels
