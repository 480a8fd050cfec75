// A consensus of the cells' lowest points, and then least squares. The lowest plane would not do:
// beside an embankment it is that of the field below.

#include "scan/near_plane.hpp"

#include "core/split_mix.hpp"
#include "scan/polar_grid.hpp"

namespace yawbox::scan {
namespace {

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

}  // namespace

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

}  // namespace yawbox::scan
