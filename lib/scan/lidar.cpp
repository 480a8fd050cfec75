#include "yawbox/lidar.hpp"

#include <algorithm>

#include "core/split_mix.hpp"
#include "fitting/boxes.hpp"

namespace yawbox {
namespace fitting {
namespace {

/// The part of a ray that lies within some slabs, in distances over the ground.
struct Passage {
  /// The slab is [-half, half], in which the ray is at `start + distance x rate`.
  Passage through(double half, double start, double rate) const {
    if (rate == 0) return std::abs(start) <= half ? *this : Passage{1, 0};
    const double reach = std::copysign(half, rate);
    return {std::max(enter, (-reach - start) / rate), std::min(leave, (reach - start) / rate)};
  }
  bool exists() const { return enter <= leave && leave > 0; }

  double enter = -HUGE_VAL;
  double leave = HUGE_VAL;
};

struct Target {
  Box<double> box;
  geometry::Rotation<double> rotation;
  Vector2<double> sensor;  ///< in the box's frame
  std::int32_t row;
};

struct Crossing {
  Passage passage;
  const Target* target;
};

/// A standard normal draw for each ray, by SplitMix64 and the Box-Muller transform.
double noise_of(std::uint64_t seed, std::uint64_t ray) {
  const std::uint64_t bits =
      detail::split_mix(detail::split_mix(seed) + (ray + 1) * detail::split_mix_step);
  const auto uniform = [](std::uint64_t word) {
    return (static_cast<std::uint32_t>(word) + 0.5) * 0x1p-32;
  };
  return std::sqrt(-2 * std::log(uniform(bits))) * std::cos(2 * pi * uniform(bits >> 32));
}

void check_lidar(const detail::Arguments& check, const Lidar& lidar) {
  for (const double part : {lidar.position.x, lidar.position.y, lidar.position.z})
    check.finite("position", part);
  check.require(lidar.beams >= 1, "beams", "at least 1", lidar.beams);
  check.require(lidar.lowest_elevation > -quarter_turn, "lowest_elevation", "above -pi/2",
                lidar.lowest_elevation);
  check.require(
      lidar.highest_elevation >= lidar.lowest_elevation && lidar.highest_elevation < quarter_turn,
      "highest_elevation", "from lowest_elevation to below pi/2", lidar.highest_elevation);
  check_positive(check, "azimuth_step", lidar.azimuth_step);
  const double rays = lidar.beams * std::ceil(2 * pi / lidar.azimuth_step);
  constexpr double max_rays = 1e8;  // over a gigabyte of points; more is a mistake in the units
  check.require(rays <= max_rays, "the number of rays", "at most 1e8", rays);
  check_positive(check, "max_range", lidar.max_range);
  if (lidar.range_noise != 0) check_positive(check, "range_noise", lidar.range_noise);
  if (lidar.ground_z) {
    check.require(*lidar.ground_z < lidar.position.z, "ground_z", "below the sensor",
                  *lidar.ground_z);
  }
}

std::vector<geometry::Rotation<double>> elevations_of(const Lidar& lidar) {
  std::vector<geometry::Rotation<double>> elevations(lidar.beams);
  for (int beam = 0; beam < lidar.beams; ++beam) {
    const double share = lidar.beams == 1 ? 0.5 : beam / (lidar.beams - 1.0);
    elevations[beam] = geometry::sincos(lidar.lowest_elevation +
                                        share * (lidar.highest_elevation - lidar.lowest_elevation));
  }
  return elevations;
}

struct Hit {
  double distance;  ///< over the ground
  std::int32_t id;
};

Hit first_hit(const std::vector<Crossing>& crossings, const Lidar& lidar, double slope) {
  Hit hit{HUGE_VAL, -1};
  if (lidar.ground_z && slope < 0) hit.distance = (*lidar.ground_z - lidar.position.z) / slope;
  for (const auto& [over_footprint, target] : crossings) {
    const Passage inside =
        over_footprint.through(target->box.dz / 2, lidar.position.z - target->box.z, slope);
    if (inside.exists() && inside.enter > 0 && inside.enter < hit.distance)
      hit = {inside.enter, target->row};
  }
  return hit;
}

template <class T>
LidarScan<T> scan(View<const T> boxes, const Lidar& lidar) {
  const detail::Arguments check("scan_boxes");
  check.boxes("boxes", boxes);
  check_lidar(check, lidar);
  const Vector3<double>& sensor = lidar.position;
  std::vector<Target> targets;
  for (std::int32_t row = 0; row < boxes.rows(); ++row) {
    const Box<double> box = box_cast<double>(box_at(boxes, row));
    if (!geometry::is_valid(box)) continue;
    const Frame frame(box);
    targets.push_back({box, frame.rotation, frame.to_local({sensor.x, sensor.y}), row});
  }

  LidarScan<T> result;
  const auto elevations = elevations_of(lidar);
  constexpr double slack = 1e-6;  // a step that divides a turn must not fire at 0 twice
  const auto firings = static_cast<int>(std::ceil(2 * pi / lidar.azimuth_step - slack));
  std::vector<Crossing> crossings;
  for (int firing = 0; firing < firings; ++firing) {
    // All beams of a firing cross the same footprints.
    const geometry::Rotation<double> azimuth = geometry::sincos(firing * lidar.azimuth_step);
    crossings.clear();
    for (const Target& target : targets) {
      const auto rate = geometry::unrotate<double>({azimuth.cos, azimuth.sin}, target.rotation);
      const Passage passage = Passage{}
                                  .through(target.box.dx / 2, target.sensor.x, rate.x)
                                  .through(target.box.dy / 2, target.sensor.y, rate.y);
      if (passage.exists()) crossings.push_back({passage, &target});
    }
    if (crossings.empty() && !lidar.ground_z) continue;

    for (int beam = 0; beam < lidar.beams; ++beam) {
      const geometry::Rotation<double>& elevation = elevations[beam];
      const Hit hit = first_hit(crossings, lidar, elevation.sin / elevation.cos);
      double range = hit.distance / elevation.cos;
      if (range > lidar.max_range) continue;
      range += lidar.range_noise * noise_of(lidar.seed, firing * lidar.beams + beam);
      for (const double part :
           {sensor.x + range * elevation.cos * azimuth.cos,
            sensor.y + range * elevation.cos * azimuth.sin, sensor.z + range * elevation.sin}) {
        result.values.push_back(static_cast<T>(part));
      }
      result.ids.push_back(hit.id);
    }
  }
  return result;
}

}  // namespace
}  // namespace fitting

LidarScan<float> scan_boxes(View<const float> boxes, const Lidar& lidar) {
  return fitting::scan(boxes, lidar);
}
LidarScan<double> scan_boxes(View<const double> boxes, const Lidar& lidar) {
  return fitting::scan(boxes, lidar);
}

}  // namespace yawbox
