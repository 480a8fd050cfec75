// The ground is found from the lowest point of each cell of a polar grid. Cells that are flat, and
// no higher than a slope from the others allows, show the ground; the rest take it from those.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/scratch.hpp"
#include "core/split_mix.hpp"
#include "kernels/scan.hpp"
#include "scan/steps.hpp"
#include "yawbox/geometry/number.hpp"

namespace yawbox::scan {
namespace {

using detail::room_for;
using detail::Scratch;
using std::int64_t;

// Where the cells of the polar grid lie.

constexpr int rings = kernels::PolarGrid::rings;
constexpr int sectors = kernels::PolarGrid::sectors;
constexpr int cells = kernels::PolarGrid::cells;

/// The range of each ring's middle.
constexpr auto ring_ranges = [] {
  std::array<float, rings> ranges{};
  for (int ring = 0; ring < rings; ++ring) {
    const float middle = static_cast<float>(ring) + 0.5F;
    ranges[ring] = kernels::PolarGrid::horizon * middle / (rings - middle);
  }
  return ranges;
}();

/// The unit vector through a sector's middle: the inverse of the kernel's `quarter_turns`.
geometry::Vector2<float> direction_of(int sector) {
  constexpr int quarter = sectors / 4;
  const float difference = static_cast<float>(2 * (sector % quarter) + 1) / quarter - 1;
  const float sum = std::sqrt(2 - difference * difference);
  geometry::Vector2<float> direction{(sum - difference) / 2, (sum + difference) / 2};
  for (int turns = sector / quarter; turns > 0; --turns) direction = {-direction.y, direction.x};
  return direction;
}

// The plane of the ground near the sensor. Measuring from it takes out the sensor's tilt.

/// z = slope_x x + slope_y y + offset, from the sensor.
struct Incline {
  float height_of(float x, float y, float z) const {
    return z - (slope_x * x + slope_y * y + offset);
  }

  float slope_x, slope_y, offset;
};

/// A road's camber and kerbs stay within this of one plane, in metres.
constexpr float plane_band = 0.15F;
/// The rings that reach to 20 m. Farther out a road need not be one plane.
constexpr int near_rings = 32;

using Point = geometry::Vector3<double>;

/// The lowest points of some near cells.
struct Samples {
  static constexpr int sector_step = 4;  // leaves some hundreds, which is plenty for a plane
  static constexpr int most = near_rings * sectors / sector_step;

  explicit Samples(const float* lowest) {
    for (int sector = 0; sector < sectors; sector += sector_step) {
      const geometry::Vector2<float> direction = direction_of(sector);
      for (int ring = 0; ring < near_rings; ++ring) {
        x[count] = direction.x * ring_ranges[ring];
        y[count] = direction.y * ring_ranges[ring];
        z[count] = lowest[ring * sectors + sector];
        count += std::isfinite(z[count]) ? 1 : 0;
      }
    }
  }

  Point operator[](std::uint64_t i) const { return {x[i], y[i], z[i]}; }
  float height(int i, const Incline& plane) const { return plane.height_of(x[i], y[i], z[i]); }

  float x[most];
  float y[most];
  float z[most];
  int count = 0;
};

/// The least-squares plane through the points that it is given.
class PlaneFit {
 public:
  void add(const Point& p) {
    count_ += 1;
    sum_ = {sum_.x + p.x, sum_.y + p.y, sum_.z + p.z};
    by_x_ = {by_x_.x + p.x * p.x, by_x_.y + p.x * p.y, by_x_.z + p.x * p.z};
    by_y_ = {by_y_.x + p.y * p.x, by_y_.y + p.y * p.y, by_y_.z + p.y * p.z};
  }

  Incline plane() const {
    // In square metres. It keeps the plane level in a direction in which the points do not spread.
    constexpr double damping = 0.01;
    const Point mean{sum_.x / count_, sum_.y / count_, sum_.z / count_};
    const double xx = by_x_.x / count_ - mean.x * mean.x + damping;
    const double yy = by_y_.y / count_ - mean.y * mean.y + damping;
    const double xy = by_x_.y / count_ - mean.x * mean.y;
    const double xz = by_x_.z / count_ - mean.x * mean.z;
    const double yz = by_y_.z / count_ - mean.y * mean.z;
    const double determinant = xx * yy - xy * xy;
    const double slope_x = (xz * yy - yz * xy) / determinant;
    const double slope_y = (yz * xx - xz * xy) / determinant;
    return {static_cast<float>(slope_x), static_cast<float>(slope_y),
            static_cast<float>(mean.z - slope_x * mean.x - slope_y * mean.y)};
  }

 private:
  double count_ = 0;
  Point sum_{}, by_x_{}, by_y_{};
};

bool could_be_ground(const Incline& plane) {
  constexpr float steepest = 0.6F;  // 30 degrees, the sensor's tilt included
  constexpr float highest = 0.5F;   // admits a frame with its origin on the ground, but no ceiling
  return plane.offset <= highest &&
         plane.slope_x * plane.slope_x + plane.slope_y * plane.slope_y <= steepest * steepest;
}

/// Things stand on the ground and few lie under it, so a sample below counts half against it.
int support_of(const Incline& plane, const Samples& samples) {
  int support = 0;
  for (int i = 0; i < samples.count; ++i) {
    const float height = samples.height(i, plane);
    support += (height <= plane_band ? 2 : 0) - (height < -plane_band ? 3 : 0);
  }
  return support;
}

/// Takes the lowest z of each cell of the polar grid, which is infinite in an empty one. Gives
/// nothing if those lie on no plane that could be the ground.
///
/// A consensus of the cells' lowest points, and then least squares. The lowest plane would not do:
/// beside an embankment it is that of the field below.
std::optional<Incline> near_plane(const float* lowest) {
  constexpr int trials = 128;  // if a third of the samples are ground, 99 of 100 scans draw three
  const Samples samples(lowest);
  if (samples.count == 0) return std::nullopt;

  std::optional<Incline> best;
  int best_support = 0;
  std::uint64_t state = 0;
  for (int trial = 0; trial < trials; ++trial) {
    PlaneFit fit;
    for (int k = 0; k < 3; ++k)
      fit.add(samples[detail::split_mix(state += detail::split_mix_step) % samples.count]);
    const Incline plane = fit.plane();
    const int support = could_be_ground(plane) ? support_of(plane, samples) : 0;
    if (support <= best_support) continue;
    best = plane;
    best_support = support;
  }
  if (!best) return std::nullopt;

  PlaneFit fit;
  for (int i = 0; i < samples.count; ++i) {
    if (std::abs(samples.height(i, *best)) <= plane_band) fit.add(samples[i]);
  }
  return fit.plane();
}

// The terrain above that plane.

/// Each grid has a last entry for the points that are left out.
constexpr int grid_size = cells + 1;
/// The height of a cell that has none.
constexpr float none = HUGE_VALF;

/// The ground rises no faster than this above the near plane. Few roads are steeper.
constexpr float max_slope = 0.2F;
/// The highest step within the ground, in metres: a tall kerb.
constexpr float max_step = 0.2F;
/// How far the lowest points of even ground differ, in metres, by noise and by grass.
constexpr float unevenness = 0.1F;

/// Calls `visit(cell, value)` for each point. Neighbouring rows share a cell and would wait for
/// each other's writes, so several parts of the scan advance at once.
template <class Visit>
void for_each_point(const PlacedPoints points, const float* values, const Visit& visit) {
  constexpr int parts = 8;
  const int64_t part = points.count / parts;
  for (int64_t i = 0; i < part; ++i) {
    for (int k = 0; k < parts; ++k) visit(points.cells[k * part + i], values[k * part + i]);
  }
  for (int64_t i = parts * part; i < points.count; ++i) visit(points.cells[i], values[i]);
}

void find_lowest(const PlacedPoints& points, const float* heights, float* lowest) {
  std::fill_n(lowest, grid_size, none);
  for_each_point(points, heights, [=](std::uint32_t cell, float height) {
    lowest[cell] = std::min(lowest[cell], height);
  });
}

/// Calls `relax(to, from, distance)` between neighbouring cells, in sweeps that carry a value from
/// any cell to any other.
template <class Relax>
void sweep(const Relax& relax) {
  const auto between_sectors = [&](int to, int from) {
    constexpr auto angle = static_cast<float>(2 * pi / sectors);
    for (int ring = 0; ring < rings; ++ring)
      relax(ring * sectors + to, ring * sectors + from, angle * ring_ranges[ring]);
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
  for (int ring = 1; ring < rings; ++ring) between_rings(ring, ring - 1);
  for (int ring = rings - 1; ring > 0; --ring) between_rings(ring - 1, ring);
}

/// How many of a cell and its neighbours pass the test. Cells are about half as wide as they are
/// long.
template <class Test>
int count_around(int cell, const Test& test) {
  const int middle = cell / sectors;
  int count = 0;
  for (int ring = std::max(middle - 1, 0); ring <= std::min(middle + 1, rings - 1); ++ring) {
    for (int step = -2; step <= 2; ++step)
      count += test(ring * sectors + (cell + sectors + step) % sectors) ? 1 : 0;
  }
  return count;
}

/// The cells of a scan, with heights above its near plane.
class Terrain {
 public:
  Terrain(const PlacedPoints& points, const float* heights, Scratch& scratch)
      : lowest_(scratch.take<float>(grid_size)),
        own_(scratch.take<float>(grid_size)),
        ceiling_(scratch.take<float>(grid_size)),
        ground_(scratch.take<float>(grid_size)),
        spare_(scratch.take<float>(grid_size)),
        is_rough_(scratch.take<bool>(grid_size)) {
    constexpr float headroom = 1;  // what is higher over a cell's lowest point may hang above it
    find_lowest(points, heights, lowest_);
    std::fill_n(is_rough_, grid_size, false);
    for_each_point(points, heights, [this](std::uint32_t cell, float height) {
      const float rise = height - lowest_[cell];
      is_rough_[cell] |= std::abs(rise - (headroom + max_step) / 2) < (headroom - max_step) / 2;
    });
  }

  static int64_t scratch_bytes() {
    return 5 * room_for<float>(grid_size) + room_for<bool>(grid_size);
  }

  /// A wet road or a car's flank mirrors things to below the ground. The ray to such a point would
  /// have passed under ground that is seen nearer by.
  void drop_reflections(float sensor_height) {
    // A higher sensor explains more points, so this is safe when the frame's origin is lower.
    constexpr float least_sensor_height = 2;
    constexpr float gentle_slope = max_slope / 4;  // only what is surely ground may hide anything
    const float eye = std::max(sensor_height, least_sensor_height);
    for (int sector = 0; sector < sectors; ++sector) {
      float sight = -none;  // the slope of the ray that grazes the ground so far
      float last_height = 0;
      float last_range = 0;
      for (int ring = 0; ring < rings; ++ring) {
        const int cell = ring * sectors + sector;
        const float range = ring_ranges[ring];
        const float height = lowest_[cell];
        if (height + unevenness < eye + sight * range) {
          lowest_[cell] = none;
        } else if (!is_rough_[cell] &&
                   height <= last_height + unevenness + gentle_slope * (range - last_range)) {
          last_height = height;
          last_range = range;
          sight = std::max(sight, (height - eye) / range);
        }
      }
    }
  }

  /// A true hollow is wider than one cell, so some of its neighbours are as deep.
  void drop_lone_pits() {
    constexpr int fewest_alike = 3;  // the cell among them
    std::copy_n(lowest_, cells, spare_);
    for (int cell = 0; cell < cells; ++cell) {
      if (spare_[cell] >= -max_step) continue;
      const auto is_alike = [&](int other) {
        return std::abs(spare_[other] - spare_[cell]) < unevenness;
      };
      if (count_around(cell, is_alike) < fewest_alike) lowest_[cell] = none;
    }
  }

  /// Finds how high the ground can be in each cell, given the lowest points of all.
  void limit_slope() {
    std::copy_n(lowest_, cells, ceiling_);
    cover_blind_spot();
    // The ground that the sensor stands on stays ground, however far the land falls away beside it.
    trace_own_ground();
    sweep([floor = own_, ceiling = ceiling_](int to, int from, float distance) {
      ceiling[to] =
          std::max(floor[to], std::min(ceiling[to], ceiling[from] + max_slope * distance));
    });
  }

  /// The ground's height in each cell, or NaN. A cell that does not show the ground takes that of
  /// a near one that does, and rather a low one, which loses no obstacle.
  const float* ground() {
    float* const cost = spare_;
    std::fill_n(ground_, cells, none);
    for (int cell = 0; cell < cells; ++cell) {
      if (shows_ground(cell)) ground_[cell] = lowest_[cell];
    }
    std::copy_n(ground_, cells, cost);
    // A cell that shows the ground keeps it, as only those have a cost that is their height.
    sweep([cost, ground = ground_](int to, int from, float distance) {
      const float offer = cost[from] + max_slope * distance;
      const bool is_better = (offer < cost[to]) & ((cost[to] != ground[to]) | (cost[to] == none));
      const float height = is_better ? ground[from] : ground[to];
      cost[to] = is_better ? offer : cost[to];
      ground[to] = height;
    });
    for (int cell = 0; cell < cells; ++cell)
      ground_[cell] = ground_[cell] == none ? NAN : std::min(ground_[cell], lowest_[cell]);
    ground_[cells] = NAN;
    return ground_;
  }

 private:
  bool shows_ground(int cell) const {
    if (own_[cell] > -none) return true;
    if (lowest_[cell] == none || is_rough_[cell] || lowest_[cell] > ceiling_[cell] + unevenness / 2)
      return false;
    // One beam across a car is flat too, but beside it, where more beams hit, the car is rough.
    const int first = cell - cell % sectors;
    return !is_rough_[first + (cell + 1) % sectors] &&
           !is_rough_[first + (cell + sectors - 1) % sectors];
  }

  /// Keeps the heights of the flat cells that lie on the near plane, or go on evenly from those.
  void trace_own_ground() {
    std::fill_n(own_, cells, -none);
    float last[sectors] = {};
    for (int ring = 0; ring < rings; ++ring) {
      const float band = ring < near_rings ? plane_band : -1;
      for (int sector = 0; sector < sectors; ++sector) {
        const int cell = ring * sectors + sector;
        const float height = lowest_[cell];
        const bool is_even =
            std::abs(height) <= band || std::abs(height - last[sector]) <= unevenness;
        if (is_even && !is_rough_[cell]) own_[cell] = last[sector] = height;
      }
    }
  }

  /// No ray reaches the ground close to the sensor, so the side of a car there could pass for it.
  /// That ground is about as high as what most directions meet first.
  void cover_blind_spot() {
    int first_rings[sectors];
    float first_heights[sectors];
    int count = 0;
    for (int sector = 0; sector < sectors; ++sector) {
      int ring = 0;
      while (ring < near_rings && lowest_[ring * sectors + sector] == none) ++ring;
      if (ring == near_rings) continue;
      first_rings[count] = ring;
      first_heights[count++] = lowest_[ring * sectors + sector];
    }
    if (count == 0) return;
    const auto median = [count](auto* values) {
      std::nth_element(values, values + count / 2, values + count);
      return values[count / 2];
    };
    const float limit = median(first_heights) + max_step;
    const int blind_cells = median(first_rings) * sectors;
    for (int cell = 0; cell < blind_cells; ++cell) ceiling_[cell] = std::min(ceiling_[cell], limit);
  }

  float* lowest_;
  float* own_;
  float* ceiling_;
  float* ground_;
  float* spare_;
  bool* is_rough_;  // whether something stands in the cell
};

/// A planar scanner's points lie on a plane through the sensor, as the ground does in a frame that
/// has its origin there. But along each ray they lie at one range.
bool is_planar_scan(const Incline& plane, const float* lowest) {
  constexpr int fewest_rings_of_ground = 3;
  if (plane.offset < -unevenness / 2) return false;
  int hit_sectors = 0;
  int hit_cells = 0;
  for (int sector = 0; sector < sectors; ++sector) {
    const int before = hit_cells;
    for (int ring = 0; ring < rings; ++ring)
      hit_cells += lowest[ring * sectors + sector] < none ? 1 : 0;
    hit_sectors += hit_cells > before ? 1 : 0;
  }
  return hit_cells < fewest_rings_of_ground * hit_sectors;
}

std::optional<Incline> ground_plane(const PlacedPoints& points, Workspace& workspace) {
  Scratch scratch(workspace);
  auto* lowest = scratch.take<float>(grid_size);
  find_lowest(points, points.z, lowest);
  const std::optional<Incline> plane = near_plane(lowest);
  return plane && !is_planar_scan(*plane, lowest) ? plane : std::nullopt;
}

}  // namespace

void measure_heights(const PlacedPoints& points, float* heights, Workspace& workspace) {
  const std::optional<Incline> found = ground_plane(points, workspace);
  if (!found) {
    std::fill_n(heights, points.count, NAN);
    return;
  }
  const Incline plane = *found;
  for (int64_t i = 0; i < points.count; ++i)
    heights[i] = plane.height_of(points.x[i], points.y[i], points.z[i]);

  Scratch scratch(workspace);
  Terrain terrain(points, heights, scratch);
  terrain.drop_reflections(-plane.offset);
  terrain.drop_lone_pits();
  terrain.limit_slope();
  const float* ground = terrain.ground();
  for (int64_t i = 0; i < points.count; ++i) heights[i] -= ground[points.cells[i]];
}

int64_t ground_bytes() { return Terrain::scratch_bytes(); }

}  // namespace yawbox::scan
