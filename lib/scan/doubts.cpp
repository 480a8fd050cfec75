// Whether a plane can be trusted to be the floor, and what to tell the user if not.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "core/interval.hpp"
#include "scan/floor.hpp"
#include "yawbox/error.hpp"

namespace yawbox {
namespace scan {
namespace {

using kernels::Rays;

constexpr float lowest_ceiling = 1.9F;

/// The share of the sample for which `test(i)` holds.
template <class Test>
float share_of(const Rays& sample, const Test& test) {
  int count = 0;
  for (int i = 0; i < sample.count; ++i) count += test(i) ? 1 : 0;
  return static_cast<float>(count) / static_cast<float>(sample.count);
}

/// The share of the sample that lies within `reach`, and beneath a fall of `slope` from the floor
/// under the sensor.
float share_beneath(const Evidence& evidence, float slope, float reach = none) {
  return share_of(evidence.sample, [&](int i) {
    const float height = evidence.placed_sample.heights[i];
    if (height >= -max_step) return false;  // as nearly all are, which spares their roots
    const float range = range_of(evidence.sample, i);
    return range < reach && height < -max_step - slope * range;
  });
}

/// How much a cell counts. Those near the sensor are so narrow that a table would fill hundreds.
float weight_at(float range) { return std::min(range * sector_angle / 0.25F, 1.0F); }

/// A planar scanner's points lie on a plane through the sensor, as the floor does in a frame that
/// has its origin there. But along each ray they lie at one range.
bool is_planar(const Evidence& evidence) {
  const std::optional<Incline> plane = common_plane(evidence.sample);
  if (!plane || plane->offset < -unevenness / 2) return false;

  constexpr int fewest_rings_of_floor = 3;
  int hit_sectors = 0;
  int hit_cells = 0;
  for (int sector = 0; sector < sectors; ++sector) {
    const int before = hit_cells;
    for (int ring = 0; ring < rings; ++ring)
      hit_cells += evidence.survey.bottom[ring * sectors + sector] < none ? 1 : 0;
    hit_sectors += hit_cells > before ? 1 : 0;
  }
  return hit_cells < fewest_rings_of_floor * hit_sectors;
}

/// The weights of the near cells.
struct Cover {
  explicit Cover(const Survey& survey) {
    constexpr int counted_rings = 42;  // to 33 m, for a high sensor that looks ahead
    survey.for_each_cell([&](int cell, int /*sector*/, float range) {
      const float height = survey.bottom[cell];
      if (cell >= counted_rings * sectors || height == none) return;
      const float weight = weight_at(range);
      if (height > std::max(survey.eye, survey.lowest_ray[cell] + max_step) && survey.is_flat(cell))
        roof += weight;
      if (height > lowest_ceiling) return;
      beneath += height < -max_step - gentle_slope * range ? weight : 0;
      const float off = std::abs(height) - 0.005F * range;
      all += weight;
      base += off < max_step ? weight : 0;
      floor += off < unevenness && survey.is_flat(cell) ? weight : 0;
    });
  }

  float all = 0;      ///< that hold something lower than a ceiling
  float base = 0;     ///< in which that begins at the plane
  float floor = 0;    ///< that are also flat
  float beneath = 0;  ///< in which it begins well under the plane
  float roof = 0;     ///< that are flat, above the sensor, and have rays under them
};

/// The sample's heights, in level layers.
class Layers {
 public:
  explicit Layers(const Evidence& evidence) : all_(static_cast<int>(evidence.sample.count)) {
    for (int i = 0; i < all_; ++i)
      ++below_[static_cast<int>(
          std::clamp<float>(evidence.placed_sample.heights[i] / step + first, 0, steps))];
    std::partial_sum(below_, below_ + steps + 1, below_);
  }

  struct Surface {
    float height;
    float share;   ///< of the sample
    float beyond;  ///< the share above it
  };

  /// The fullest from `lowest` up, which is no lower than the plane.
  Surface fullest(float lowest) const {
    int best = steps - 6;
    for (int k = best; k >= 3 && height_of(k) >= lowest - step; --k)
      best = excess(k) > excess(best) ? k : best;
    const auto share = [&](int count) {
      return static_cast<float>(count) / static_cast<float>(all_);
    };
    return {height_of(best), share(excess(best)), share(all_ - below_[best + 5])};
  }

 private:
  static constexpr float step = 0.06F;
  static constexpr int steps = 200;
  static constexpr int first = 8;  ///< the step at the plane

  static float height_of(int k) { return (static_cast<float>(k - first) + 2.5F) * step; }
  /// Walls fill every layer, so one counts by what it holds beyond the one beneath it.
  int excess(int k) const { return below_[k + 3] - 2 * below_[k] + below_[k - 3]; }

  int all_;
  int below_[steps + 1] = {};
};

std::optional<float> ceiling_of(const Evidence& evidence) {
  const Layers::Surface surface = Layers(evidence).fullest(
      std::max(lowest_ceiling, evidence.sensor_height + unevenness) + unevenness / 2);
  if (surface.share < 0.03F || surface.beyond > 0.1F) return std::nullopt;
  return surface.height;
}

/// Whether the cell of one of the sample's points is.
bool is_flat(const Evidence& evidence, int i) {
  return evidence.survey.is_flat(static_cast<int>(evidence.placed_sample.cells[i]));
}

/// The share of the sample that lies in flat cells, and within `band` of the plane.
float share_flat(const Evidence& evidence, float band) {
  return share_of(evidence.sample, [&](int i) {
    return std::abs(evidence.placed_sample.heights[i]) < band && is_flat(evidence, i);
  });
}

bool is_confined(const Rays& sample) {
  return share_of(sample, [&](int i) { return range_of(sample, i) < 15; }) > 0.95F;
}

/// Whether the scan is of the open air, and next to nothing in it is flat.
bool lost_its_ground(const Evidence& evidence, const Cover& cover) {
  return share_flat(evidence, 0.03F) < 0.04F && share_flat(evidence, none) < 0.12F &&
         !is_confined(evidence.sample) && cover.roof < 0.2F * cover.all;
}

/// Whether things begin on one level, with no surface at any, as they do where the ground was
/// removed. Under a roof that cannot be told from a floor that is out of view.
bool stands_on_nothing(const Evidence& evidence, const Cover& cover) {
  const bool has_base = cover.base >= 0.15F * cover.all && cover.beneath < 0.1F * cover.all &&
                        evidence.plane->steepness() < 0.2F;
  const bool is_roofed = cover.roof > (is_confined(evidence.sample) ? 0.1F : 0.6F) * cover.all;
  return has_base && !is_roofed && share_flat(evidence, none) < 0.3F &&
         Layers(evidence).fullest(0).share < 0.25F;
}

/// Whether the mount has lifted the floor: nearly all is too high to count, or the lowest things in
/// view form a wide surface.
bool floats(const Evidence& evidence, float max_height) {
  const Rays& sample = evidence.sample;
  const float* heights = evidence.placed_sample.heights;
  const auto share_below = [&](float height) {
    return share_of(sample, [&](int i) { return heights[i] < height; });
  };
  constexpr float few = 0.01F;
  if (share_below(lowest_ceiling) < few && share_below(max_height) < 0.5F) return true;
  constexpr float highest_cut = 0.65F;  // at which users crop the ground away
  const float level = Layers(evidence).fullest(0).height;
  const auto is_far_on_it = [&](int i) {
    return std::abs(heights[i] - level) < unevenness && range_of(sample, i) > 3 &&
           is_flat(evidence, i);
  };
  return level > highest_cut && level < evidence.sensor_height - max_step &&
         share_below(level - 2 * max_step) < few && share_of(sample, is_far_on_it) > 0.1F;
}

/// Furniture stands on the floor, with rays over it. If it hangs from the ceiling, with rays under
/// it, the scan is upside down.
bool furniture_hangs(const Evidence& evidence, float ceiling, Workspace& workspace) {
  constexpr float clear = 0.15F;
  constexpr float deepest_lamp = 0.7F;
  constexpr float legs = 0.9F;  // a table's, which may go unseen
  using Span = detail::Interval<float>;
  detail::Scratch scratch(workspace);
  auto* spans = scratch.take<Span>(grid_size);  // of what is between floor and ceiling
  auto* tops = scratch.take<float>(grid_size);
  std::fill_n(spans, grid_size, Span{});
  std::fill_n(tops, grid_size, -none);
  for_each_point(evidence.points, [=](std::uint32_t cell, float height) {
    if (height < ceiling + clear) tops[cell] = std::max(tops[cell], height);
    if (height > clear && height < ceiling - clear) spans[cell].add(height);
  });

  const Survey& survey = evidence.survey;
  float standing = 0;
  float hanging = 0;
  for (int sector = 0; sector < sectors; ++sector) {
    float slope = -none;  // of the highest ray to a farther cell
    for (int ring = rings - 1; ring >= 0; --ring) {
      const int cell = ring * sectors + sector;
      if (ring < near_rings && spans[cell].low != none) {
        Span span;
        float lowest_ray = -none;
        for_each_around(cell, [&](int other) { span.add(spans[other]); });
        for (const int step : {-1, 0, 1})
          lowest_ray = std::max(lowest_ray, survey.lowest_ray[beside(cell, step)]);
        const bool has_ray_over = survey.eye + slope * ring_ranges[ring] > span.high + clear;
        const bool has_ray_under = lowest_ray < span.low - clear;
        if (has_ray_over && !has_ray_under && span.high > deepest_lamp && span.low < legs)
          standing += weight_at(ring_ranges[ring]);
        if (has_ray_under && !has_ray_over &&
            span.low < std::min(ceiling - deepest_lamp, lowest_ceiling) &&
            span.high > ceiling - legs)
          hanging += weight_at(ring_ranges[ring]);
      }
      slope = std::max(slope, (tops[cell] - survey.eye) / ring_ranges[ring]);
    }
  }
  return hanging > 1.2F * standing + 3;
}

}  // namespace

FloorStatus judge_mounted_floor(const Evidence& evidence, float max_height) {
  if (evidence.sample.count == 0) return FloorStatus::mounted;
  if (is_planar(evidence)) return FloorStatus::absent;
  if (!evidence.knows_sensor && was_seen_from_elsewhere(evidence.sample))
    return FloorStatus::far_sensor;
  if (floats(evidence, max_height)) return FloorStatus::too_little;
  const Cover cover(evidence.survey);
  // Ground may fall away steeply, as from a catwalk, but then the floor itself is seen.
  if (share_beneath(evidence, max_slope) > 0.25F && share_flat(evidence, 0.03F) < 0.02F)
    return FloorStatus::seen_through;
  return lost_its_ground(evidence, cover) ? FloorStatus::absent : FloorStatus::mounted;
}

FloorStatus judge_found_floor(const Evidence& evidence, Workspace& workspace) {
  constexpr float steepest = 0.58F;          // 30 degrees
  constexpr float steepest_indoors = 0.36F;  // at 20 degrees the walls' boxes fill a room
  constexpr float least_floor = 32;          // some 3 square metres, which is more than a table
  constexpr float highest_sensor = 5;
  constexpr float highest_robot = 2.05F;
  if (evidence.sample.count == 0 || is_planar(evidence)) return FloorStatus::absent;
  if (!evidence.knows_sensor && was_seen_from_elsewhere(evidence.sample))
    return FloorStatus::far_sensor;
  if (!evidence.plane) return FloorStatus::too_little;

  const float steepness = evidence.plane->steepness();
  const float height = evidence.sensor_height;
  const std::optional<float> ceiling = ceiling_of(evidence);
  const Cover cover(evidence.survey);
  // A plane through the origin is the floor of a robot's frame, or the desk that a sensor lies on.
  const float least_share = height < max_step ? 0.22F : 0.18F;
  if (cover.floor < least_floor / 2 || cover.floor < least_share * cover.all) {
    return stands_on_nothing(evidence, cover) && !ceiling ? FloorStatus::absent
                                                          : FloorStatus::too_little;
  }
  if (lost_its_ground(evidence, cover) && steepness < steepest) return FloorStatus::absent;
  if (cover.floor < least_floor) return FloorStatus::too_little;
  if (steepness > (ceiling ? steepest_indoors : steepest)) return FloorStatus::tilted;
  if (height > highest_sensor) return FloorStatus::too_deep;
  if (height < -max_step) return FloorStatus::upside_down;
  // Beside a wide floor a ramp may go down. What is beneath a small one shows it to be a table.
  const bool is_wide = cover.floor > 3 * least_floor;
  if (share_beneath(evidence, is_wide ? max_slope : gentle_slope, 10) > 0.015F)
    return FloorStatus::seen_through;
  if (!ceiling) return FloorStatus::found;
  // A bare room looks the same upside down, but few robots reach over a door and near the ceiling.
  const bool is_high = height > highest_robot && *ceiling - height < highest_robot;
  return is_high || furniture_hangs(evidence, *ceiling, workspace) ? FloorStatus::upside_down
                                                                   : FloorStatus::found;
}

std::int64_t judging_bytes() {
  return detail::room_for<detail::Interval<float>>(grid_size) + detail::room_for<float>(grid_size);
}

}  // namespace scan

void check_floor(const Floor& floor, const ScanOptions& options) {
  if (floor.is_trusted()) return;
  const std::string mount = Error::mention("mount");
  const auto refuse = [&](const std::string& cause) {
    throw Error(cause + (options.mount ? "; check " : "; give ") + mount +
                ", the pose of the points' frame above the floor");
  };
  if (floor.status == FloorStatus::far_sensor) {
    throw Error("the scan was taken from far away, as in an odometry frame; give " +
                Error::mention("sensor") + ", and " + mount + " if z is not up");
  }
  if (floor.status == FloorStatus::tilted) {
    const long degrees = std::lround(std::acos(floor.plane.c) * 180 / pi);
    refuse("the floor is tilted by " + std::to_string(degrees) + " degrees");
  }
  if (floor.status == FloorStatus::seen_through) refuse("many points lie beneath the floor");
  if (floor.status == FloorStatus::upside_down) refuse("the scan seems to be upside down");
  if (options.mount) refuse("the scan is empty, or lies far above the floor");
  if (floor.status == FloorStatus::too_deep)
    throw Error(
        "the floor lies over 5 m below the sensor; convert the points to metres, or if it is so, "
        "give " +
        mount);
  refuse("too little floor is seen below the sensor to be sure of it, or z is not up");
}

}  // namespace yawbox
