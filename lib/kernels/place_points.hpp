#pragma once

#include "kernels/rows.hpp"
#include "kernels/scan.hpp"

namespace yawbox::kernels {
namespace {

/// `x` holds whole numbers from 0 to 2^23 - 1.
YAWBOX_INLINE LaneBits whole_numbers(Lanes x) { return low_bits(x + 0x1p23F) & 0x7fffff; }

/// Rounded down, into the `count` places from 0.
YAWBOX_INLINE Lanes place_among(Lanes x, int count) {
  return floor(min(max(x, Lanes(0.0F)), Lanes(static_cast<Real>(count - 1))));
}

/// From 0 to 4, counter-clockwise from +x. It stays within 3 degrees of the angle in quarter turns.
YAWBOX_INLINE Lanes quarter_turns(Lanes x, Lanes y, Lanes range) {
  const Lanes within = (abs(y) - abs(x)) / range * 0.5F + 0.5F;
  const Lanes half = select(x < Lanes(0.0F), Lanes(2.0F) - within, within);
  return select(y < Lanes(0.0F), Lanes(4.0F) - half, half);
}

inline void make_rays(const MakeRays& shared_job) {
  const MakeRays job = shared_job;  // a copy, which the stores cannot alias
  const bool has_robot = is_finite(job.robot.x);
  const Solid<Lanes> robot{job.robot.x,
                           job.robot.y,
                           job.robot.z,
                           job.robot.hx,
                           job.robot.hy,
                           job.robot.hz,
                           {job.robot.rotation.cos, job.robot.rotation.sin}};
  for_each_point_pack(job.points, job.out.count, [&](int64_t row, const Vector3<Lanes>& point) {
    const Vector3<Lanes> ray{point.x - job.sensor.x, point.y - job.sensor.y,
                             point.z - job.sensor.z};
    const Lanes flat_squared = ray.x * ray.x + ray.y * ray.y;
    Mask is_kept = flat_squared >= Lanes(job.min_range * job.min_range) &&
                   flat_squared + ray.z * ray.z <= Lanes(job.max_range * job.max_range);
    if (has_robot) is_kept = is_kept && !contains(robot, ray);
    store(job.out.x + row, keep_if(is_kept, ray.x));
    store(job.out.y + row, keep_if(is_kept, ray.y));
    store(job.out.z + row, keep_if(is_kept, ray.z));
  });
}

inline void place_points(const PlacePoints& shared_job) {
  const PlacePoints job = shared_job;
  for (int64_t row = 0; row < job.rays.count; row += width) {
    const Vector3<Lanes> ray{load<Lanes>(job.rays.x + row), load<Lanes>(job.rays.y + row),
                             load<Lanes>(job.rays.z + row)};
    const auto along = [&](const Vector3<float>& axis) YAWBOX_INLINED {
      return ray.x * axis.x + ray.y * axis.y + ray.z * axis.z;
    };
    const Lanes x = along(job.x_axis);
    const Lanes y = along(job.y_axis);
    const Lanes height = along(job.up) + job.sensor_height;
    const Mask is_kept = abs(ray.x) + abs(ray.y) > Lanes(0.0F);
    const Lanes range = sqrt(max(x * x + y * y, Lanes(1e-6F)));
    store(job.out.heights + row, height);

    const Lanes ring = place_among(range / (range + PolarGrid::horizon) * Real{PolarGrid::rings},
                                   PolarGrid::rings);
    const Lanes sector = place_among(quarter_turns(x, y, range) * (Real{PolarGrid::sectors} / 4),
                                     PolarGrid::sectors);
    store(job.out.cells + row,
          whole_numbers(select(is_kept, ring * Real{PolarGrid::sectors} + sector,
                               Lanes(Real{PolarGrid::nowhere}))));

    constexpr Real side = VoxelGrid::side;
    const Lanes columns_per_metre =
        Lanes(1.0F) / (range * (Real{1} / VoxelGrid::horizon) + job.column_size);
    const Lanes column =
        floor(y * columns_per_metre + side / 2) * side + floor(x * columns_per_metre + side / 2);
    const Lanes layer = place_among(
        (height - VoxelGrid::middle_height) * columns_per_metre * (1 / VoxelGrid::layer_height) +
            Real{VoxelGrid::layers} / 2,
        VoxelGrid::layers);
    store(job.out.voxels + row,
          whole_numbers(column) << VoxelGrid::layer_bits | whole_numbers(layer));
  }
}

}  // namespace
}  // namespace yawbox::kernels
