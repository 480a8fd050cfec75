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

inline void place_points(const PlacePoints& shared_job) {
  const PlacePoints job = shared_job;  // a copy, which the stores cannot alias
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
    const Lanes x = keep_if(is_kept, ray.x);
    const Lanes y = keep_if(is_kept, ray.y);
    const Lanes z = keep_if(is_kept, ray.z);
    const Lanes range = sqrt(select(is_kept, flat_squared, Lanes(1.0F)));
    store(job.out.x + row, x);
    store(job.out.y + row, y);
    store(job.out.z + row, z);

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
    const Lanes layer =
        place_among(z * columns_per_metre / VoxelGrid::layer_height + Real{VoxelGrid::layers} / 2,
                    VoxelGrid::layers);
    store(job.out.voxels + row,
          whole_numbers(column) << VoxelGrid::layer_bits | whole_numbers(layer));
  });
}

}  // namespace
}  // namespace yawbox::kernels
