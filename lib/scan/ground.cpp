// The ground is found from the lowest point of each cell of a polar grid. Cells that are flat, and
// go on from the floor or form something wider than an object, show the ground. The rest take it
// from those.

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "core/interval.hpp"
#include "scan/cells.hpp"
#include "scan/steps.hpp"

namespace yawbox::scan {
namespace {

using detail::room_for;
using detail::Scratch;
using std::int64_t;

constexpr float kerb = 0.15F;
/// The height of a sensor on a car, for a frame that does not show it.
constexpr float usual_eye = 2;

/// The unit vector through a sector's middle: the inverse of the kernel's `quarter_turns`.
geometry::Vector2<float> direction_of(int sector) {
  constexpr int quarter = sectors / 4;
  const float difference = static_cast<float>(2 * (sector % quarter) + 1) / quarter - 1;
  const float sum = std::sqrt(2 - difference * difference);
  geometry::Vector2<float> direction{(sum - difference) / 2, (sum + difference) / 2};
  for (int turns = sector / quarter; turns > 0; --turns) direction = {-direction.y, direction.x};
  return direction;
}

/// Calls `relax(to, from, distance)` between neighbouring cells, in sweeps that carry a value from
/// any filled ring's cell to any other.
template <class Relax>
void sweep(const Survey& survey, const Relax& relax) {
  const auto between_sectors = [&, count = survey.filled_count](int to, int from) {
    for (int k = 0; k < count; ++k) {
      const auto [first, range] = survey.filled[k];
      relax(first + to, first + from, sector_angle * range);
    }
  };
  const auto between_rings = [&](int to, int from) {
    const float distance = std::abs(ring_ranges[to] - ring_ranges[from]);
    for (int sector = 0; sector < sectors; ++sector)
      relax(to * sectors + sector, from * sectors + sector, distance);
  };
  constexpr int steps = sectors + sectors / 8;  // a turn, and on past where it began
  for (int k = 0; k < steps; ++k) between_sectors((k + 1) % sectors, k % sectors);
  for (int k = 2 * sectors; k > 2 * sectors - steps; --k)
    between_sectors((k - 1) % sectors, k % sectors);
  const int last = survey.filled[survey.filled_count - 1].first / sectors;
  for (int ring = 1; ring <= last; ++ring) between_rings(ring, ring - 1);
  for (int ring = last; ring > 0; --ring) between_rings(ring - 1, ring);
}

/// One point under a surface that goes on to both sides is taken for a reflection. Otherwise it
/// replaces the second lowest. Both are the heights of one ring.
void choose_bottoms(const float* lowest, float* second) {
  float wrapped[sectors + 4];
  std::copy_n(lowest + sectors - 2, 2, wrapped);
  std::copy_n(lowest, 2, std::copy_n(lowest, sectors, wrapped + 2));
  for (int i = 0; i < sectors; ++i) {
    const auto agrees = [&](int step) {
      return int{std::abs(second[i] - wrapped[i + 2 + step]) < unevenness / 2};
    };
    const float least = wrapped[i + 2];
    second[i] = ((agrees(1) | agrees(2)) & (agrees(-1) | agrees(-2))) != 0 ? second[i] : least;
  }
}

/// A point that is mirrored to below the floor is alone at its height. True ground is not.
bool is_alone(const float* bottom, int cell, float range) {
  constexpr int fewest_alike = 3;  // the cell among them
  if (bottom[cell] == none || std::abs(bottom[cell]) <= unevenness) return false;
  const float most = std::max(kerb, 0.006F * range);  // cells grow wider
  const auto is_alike = [&](int other) { return std::abs(bottom[other] - bottom[cell]) < most; };
  if (is_alike(beside(cell, 1)) && is_alike(beside(cell, -1))) return false;
  int alike = 0;
  for_each_around(cell, [&](int other) { alike += is_alike(other) ? 1 : 0; });
  return alike < fewest_alike;
}

class Terrain {
 public:
  Terrain(const Survey& survey, Scratch& scratch)
      : survey_(survey),
        lowest_(survey.lowest),
        kinds_(scratch.take<Kind>(cells)),
        ground_(scratch.take<float>(grid_size)),
        spare_(scratch.take<float>(cells)),
        queue_(scratch.take<int>(cells)) {
    for (int sector = 0; sector < sectors; ++sector) directions_[sector] = direction_of(sector);
  }

  static int64_t scratch_bytes() {
    return room_for<Kind>(cells) + 2 * room_for<float>(grid_size) + room_for<int>(cells);
  }

  /// The ground's height in each cell.
  const float* ground() {
    drop_reflections();
    trace_own_ground();
    // No ray reaches the floor under the sensor, but it is there.
    std::fill_n(lowest_, sectors, 0);
    std::fill_n(survey_.rise, sectors, 0);
    std::fill_n(kinds_, sectors, Kind::ground);
    drop_steep_cells();
    accept_wide_patches();
    spread_ground();
    return ground_;
  }

 private:
  enum class Kind : std::uint8_t {
    other,     ///< empty, or it holds an obstacle
    possible,  ///< even, and not yet judged
    narrow,    ///< even, and too narrow to be ground unless it goes on from some
    ground,
  };

  /// A wet road or a car's flank mirrors things to below the ground. The ray to such a point would
  /// have passed under ground that is seen nearer by.
  void drop_reflections() {
    // A frame's origin may be at an axle. A higher sensor explains more points, so it is safe.
    const float eye = survey_.eye > 0.5F ? survey_.eye : usual_eye;
    struct {
      float sight = -none;  // the slope of the ray that grazes the ground so far
      float height = 0, range = 0;
    } lasts[sectors];
    survey_.for_each_cell([&](int cell, int sector, float range) {
      auto& last = lasts[sector];
      const float height = lowest_[cell];
      if (height + unevenness < eye + last.sight * range) {
        lowest_[cell] = none;
      } else if (height <= last.height + unevenness + gentle_slope * (range - last.range) &&
                 survey_.is_flat(cell)) {
        last = {std::max(last.sight, (height - eye) / range), height, range};
      }
    });
  }

  /// Whether the cell rises as a slope does: to where a neighbour begins.
  bool is_sloped(int cell) const {
    const int ring = cell / sectors;
    if (ring == 0 || ring == rings - 1) return false;
    const float length = ring_ranges[ring + 1] - ring_ranges[ring];
    const float most = unevenness + max_slope * length;
    if (survey_.rise[cell] > most) return false;
    const float top = lowest_[cell] + survey_.rise[cell];
    const auto begins_there = [&](int other) {
      const float step = lowest_[other] - top;
      return step > -unevenness / 2 && step < survey_.rise[cell] && survey_.rise[other] <= most;
    };
    return begins_there(cell + sectors) || begins_there(cell - sectors) ||
           begins_there(beside(cell, 1)) || begins_there(beside(cell, -1));
  }

  /// Finds the even cells, and accepts those that lie on the floor's plane or go on from it.
  void trace_own_ground() {
    float last[sectors] = {};
    std::fill_n(kinds_, cells, Kind::other);
    survey_.for_each_cell([&](int cell, int sector, float /*range*/) {
      const float height = lowest_[cell];
      if (!survey_.is_flat(cell)) {
        if (height != none && is_sloped(cell)) kinds_[cell] = Kind::possible;
      } else if ((cell < near_rings * sectors && std::abs(height) <= unevenness) ||
                 std::abs(height - last[sector]) <= unevenness) {
        kinds_[cell] = Kind::ground;
        last[sector] = height;
      } else {
        kinds_[cell] = Kind::possible;
      }
    });
  }

  /// Writes the heights of the cells that are known as ground, and `otherwise` for the rest.
  void copy_ground(float otherwise, float* out) const {
    for (int cell = 0; cell < cells; ++cell) {
      const float height = lowest_[cell];
      out[cell] = kinds_[cell] == Kind::ground ? height : otherwise;
    }
  }

  /// Rules out the cells that are higher than a slope from the others allows, or that a ray passed
  /// under.
  void drop_steep_cells() {
    float* const ceiling = spare_;
    // The ground that the sensor stands on stays ground, however far the land falls away beside it.
    float* const floor = ground_;
    std::copy_n(lowest_, cells, ceiling);
    copy_ground(-none, floor);
    sweep(survey_, [=](int to, int from, float distance) {
      constexpr float slope = max_slope + 0.1F;  // a cell's lowest point is not in its middle
      ceiling[to] = std::max(floor[to], std::min(ceiling[to], ceiling[from] + slope * distance));
    });
    survey_.for_each_cell([&](int cell, int /*sector*/, float range) {
      if (kinds_[cell] != Kind::possible) return;
      const float height = lowest_[cell];
      const float leeway = max_step + 0.005F * range;
      if (height > ceiling[cell] + unevenness / 2 ||
          height > std::max(max_step, survey_.lowest_ray[cell] + leeway)) {
        kinds_[cell] = Kind::other;
      } else if (height <= unevenness && survey_.is_flat(cell)) {
        kinds_[cell] = Kind::ground;
      }
    });
  }

  geometry::Vector2<float> middle_of(int cell) const {
    const float range = ring_ranges[cell / sectors];
    return {directions_[cell % sectors].x * range, directions_[cell % sectors].y * range};
  }

  /// Ground above the floor's plane is wider than any table or car, or goes on from other ground.
  void accept_wide_patches() {
    constexpr float least_width = 5;
    constexpr float tolerable_step = max_step + unevenness / 2;
    constexpr int blind_rings = 20;  // to 10 m
    int first_rings[sectors];
    for (int sector = 0; sector < sectors; ++sector) {
      int& ring = first_rings[sector] = 0;
      while (ring < blind_rings && survey_.bottom[ring * sectors + sector] == none) ++ring;
    }
    survey_.for_each_cell([&](int first, int /*sector*/, float /*range*/) {
      if (kinds_[first] != Kind::possible) return;
      detail::Interval<float> x;
      detail::Interval<float> y;
      detail::Interval<float> z;
      bool goes_on = false;
      bool is_seen_first = false;
      int size = 0;
      kinds_[queue_[size++] = first] = Kind::narrow;
      for (int next = 0; next < size; ++next) {
        const int cell = queue_[next];
        const geometry::Vector2<float> place = middle_of(cell);
        x.add(place.x);
        y.add(place.y);
        z.add(lowest_[cell]);
        is_seen_first |= cell / sectors == first_rings[cell % sectors];
        for_each_around(cell, [&](int other) {
          // One beam climbs a hill in small steps from the ground, and meets an object in a jump.
          goes_on |= kinds_[other] == Kind::ground &&
                     (other == beside(cell, 1) || other == beside(cell, -1)) &&
                     lowest_[other] > unevenness / 2 &&
                     std::abs(lowest_[other] - lowest_[cell]) < unevenness;
          if (kinds_[other] != Kind::possible) return;
          const geometry::Vector2<float> step = middle_of(other) - place;
          const float most =
              unevenness / 2 + max_slope * std::sqrt(step.x * step.x + step.y * step.y);
          if (std::abs(lowest_[other] - lowest_[cell]) <= most)
            kinds_[queue_[size++] = other] = Kind::narrow;
        });
      }
      const bool is_wide =
          x.length() * x.length() + y.length() * y.length() >= least_width * least_width;
      // The step up to a platform may lie too near the sensor to be seen. A ramp would rise.
      const bool is_platform = is_seen_first && z.low > tolerable_step && z.length() < z.low;
      if (is_platform || (!is_wide && !goes_on)) return;
      for (int i = 0; i < size; ++i) kinds_[queue_[i]] = Kind::ground;
    });
  }

  /// A cell that does not show the ground takes that of a near one that does, and rather a low one,
  /// which loses no obstacle.
  void spread_ground() {
    constexpr float cost_per_metre = 0.5F;  // above any slope, so that on one the nearest wins
    float* const cost = spare_;
    float* const floor = ground_;
    int* const source = queue_;
    copy_ground(none, cost);
    copy_ground(-none, floor);
    std::iota(source, source + cells, 0);
    sweep(survey_, [=](int to, int from, float distance) {
      const float before = cost[to];
      cost[to] = std::max(floor[to], std::min(before, cost[from] + cost_per_metre * distance));
      const int better = cost[to] < before ? -1 : 0;  // a mask, as no branch could foresee it
      source[to] ^= (source[to] ^ source[from]) & better;
    });
    survey_.for_each_cell([&](int cell, int /*sector*/, float /*range*/) {
      const float own = lowest_[cell];
      const float near = lowest_[source[cell]];
      if (kinds_[cell] == Kind::ground || (kinds_[cell] == Kind::narrow && own <= near + kerb)) {
        ground_[cell] = own + std::max(survey_.rise[cell] - unevenness, 0.0F);  // up a slope
      } else {
        ground_[cell] = std::min(near, own + unevenness);
      }
    });
    ground_[cells] = NAN;
  }

  const Survey& survey_;
  float* lowest_;
  Kind* kinds_;
  float* ground_;
  float* spare_;
  int* queue_;
  geometry::Vector2<float> directions_[sectors];
};

}  // namespace

Survey::Survey(const PlacedPoints& points, float sensor_height, Scratch& scratch)
    : bottom(scratch.take<float>(grid_size)),
      lowest(scratch.take<float>(grid_size)),
      rise(scratch.take<float>(grid_size)),
      lowest_ray(scratch.take<float>(grid_size)),
      eye(sensor_height > unevenness ? sensor_height : usual_eye) {
  std::fill_n(lowest, grid_size, none);
  std::fill_n(bottom, grid_size, none);
  for_each_point(points, [first = lowest, second = bottom](std::uint32_t cell, float height) {
    second[cell] = std::min(second[cell], std::max(first[cell], height));
    first[cell] = std::min(first[cell], height);
  });
  for (int ring = 0; ring < rings; ++ring) {
    const int first = ring * sectors;
    int empty = 0;
    for (int cell = first; cell < first + sectors; ++cell) empty += lowest[cell] == none ? 1 : 0;
    if (ring > 0 && empty == sectors) continue;
    filled[filled_count++] = {first, ring_ranges[ring]};
    choose_bottoms(lowest + first, bottom + first);
  }

  // What is higher over a cell's lowest point may hang above it. Far away it is the next beam.
  float* const limit = lowest;
  for_each_cell([&](int cell, int /*sector*/, float range) {
    limit[cell] = bottom[cell] + std::max(1.2F, 0.04F * range);
  });
  std::copy_n(bottom, grid_size, rise);
  for_each_point(points, [=, top = rise](std::uint32_t cell, float height) {
    const float cap = -std::copysign(FLT_MAX, height - limit[cell]);  // which needs no branch
    top[cell] = std::max(top[cell], std::min(height, cap));
  });
  for_each_cell([&](int cell, int /*sector*/, float range) {
    rise[cell] -= bottom[cell];
    lowest[cell] = bottom[cell];
    if (is_alone(bottom, cell, range)) lowest[cell] = none;
  });

  float slopes[sectors];
  std::fill_n(slopes, sectors, none);
  for (int k = filled_count - 1; k >= 0; --k) {
    const auto [first, range] = filled[k];
    for (int sector = 0; sector < sectors; ++sector) {
      const int cell = first + sector;
      lowest_ray[cell] = eye + slopes[sector] * range;
      // A point below the floor may be a reflection, whose ray ended there.
      const float least = lowest[cell] < -unevenness ? none : -none;
      slopes[sector] = std::min(slopes[sector], std::max(least, (lowest[cell] - eye) / range));
    }
  }
}

void subtract_ground(const PlacedPoints& points, const Survey& survey, Workspace& workspace) {
  Scratch scratch(workspace);
  Terrain terrain(survey, scratch);
  const float* ground = terrain.ground();
  for (int64_t i = 0; i < points.count; ++i) points.heights[i] -= ground[points.cells[i]];
}

int64_t ground_bytes() { return Terrain::scratch_bytes(); }

}  // namespace yawbox::scan
