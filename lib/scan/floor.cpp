#include "scan/floor.hpp"

#include <algorithm>
#include <cmath>

#include "core/split_mix.hpp"
#include "kernels/kernels.hpp"

namespace yawbox::scan {
namespace {

using kernels::Rays;
using std::int64_t;
using std::uint64_t;
using Point = geometry::Vector3<double>;

/// A ray in whole millimetres, in one word. It is 0 for one that is left out.
struct PackedRay {
  static constexpr int bits = 21;
  static_assert(ScanOptions::farthest_range * 1000 < 1 << (bits - 1));

  static uint64_t pack(float x, float y, float z) {
    const auto field = [](float metres) {
      return uint64_t{static_cast<std::uint32_t>(static_cast<std::int32_t>(metres * 1000)) %
                      (1 << bits)};
    };
    return (field(z) << bits | field(y)) << bits | field(x);
  }
  static float unpack(uint64_t word, int axis) {
    const auto field = static_cast<int>((word >> axis * bits) % (1 << bits));
    constexpr int sign = 1 << (bits - 1);
    return static_cast<float>((field ^ sign) - sign) / 1000;
  }
};

/// The lowest of the sample's points in each of some wide cells.
struct Bottoms {
  static constexpr int sectors_in_one = 4;
  static constexpr int most = cells / sectors_in_one;

  Bottoms(const Rays& sample, const std::uint32_t* sample_cells) {
    std::int16_t lowest[most + 1];
    std::fill_n(lowest, most + 1, -1);
    for (int i = 0; i < sample.count; ++i) {
      std::int16_t& own = lowest[sample_cells[i] / sectors_in_one];
      if (own < 0 || sample.z[i] < sample.z[own]) own = static_cast<std::int16_t>(i);
    }
    // A sensor that looks far ahead has few near cells.
    constexpr int near_cells = near_rings * sectors / sectors_in_one;
    constexpr int plenty = 100;
    for (int cell = 0; cell < most && (cell < near_cells || count < plenty); ++cell) {
      const int i = lowest[cell];
      if (i < 0) continue;
      x[count] = sample.x[i];
      y[count] = sample.y[i];
      z[count++] = sample.z[i];
    }
  }

  Point operator[](uint64_t i) const { return {x[i], y[i], z[i]}; }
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

/// Far steeper than any floor that is trusted, so that a steep one is named for what it is.
bool could_be_floor(const Incline& plane) {
  constexpr float steepest = 1.7F;  // 60 degrees
  constexpr float highest = 0.5F;   // admits a frame with its origin on the ground, but no ceiling
  return plane.offset <= highest && plane.steepness() <= steepest;
}

/// Things stand on the floor and few lie under it, so a point below counts against it.
int support_of(const Incline& plane, const Bottoms& bottoms) {
  int support = 0;
  for (int i = 0; i < bottoms.count; ++i) {
    const float height = bottoms.height(i, plane);
    const float range = std::abs(bottoms.x[i]) + std::abs(bottoms.y[i]);
    support += std::abs(height) <= 0.03F + 0.002F * range ? 1 : 0;
    support -= height < -max_step - gentle_slope * range ? 1 : 0;
  }
  return support;
}

/// Fits the plane to the points that lie close to it. `firmness` is the number of points that the
/// given plane is worth.
Incline refined(const Incline& plane, const Bottoms& bottoms, float band, int firmness) {
  PlaneFit fit;
  for (int i = 0; i < bottoms.count; ++i) {
    const float height = bottoms.height(i, plane);
    if (std::abs(height) <= band) fit.add({bottoms.x[i], bottoms.y[i], height});
  }
  constexpr double arm = 3;
  constexpr Point pins[] = {{arm, 0, 0}, {0, arm, 0}, {-arm, 0, 0}, {0, -arm, 0}};
  for (int k = 0; k < firmness; ++k) fit.add(pins[k % 4]);
  const Incline change = fit.plane();
  return {plane.slope_x + change.slope_x, plane.slope_y + change.slope_y,
          plane.offset + change.offset};
}

}  // namespace

// Each slot keeps the ray with the greatest hash, of those whose hash begins with its number. The
// hash is a product, so dividing gives the ray back.
Rays draw_sample(const Rays& rays, detail::Scratch& scratch) {
  constexpr uint64_t factor = detail::split_mix_step;
  constexpr uint64_t inverse = 0xf1de83e19937733d;
  static_assert(factor * inverse == 1);
  uint64_t slots[most_in_sample] = {};
  constexpr int64_t block = 256;  // the first loop is vectorised only by itself
  for (int64_t first = 0; first < rays.count; first += block) {
    const int64_t count = std::min(block, rays.count - first);
    uint64_t words[block];
    for (int64_t i = 0; i < count; ++i)
      words[i] = PackedRay::pack(rays.x[first + i], rays.y[first + i], rays.z[first + i]);
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t hash = words[i] * factor;
      uint64_t& slot = slots[hash / (UINT64_MAX / most_in_sample + 1)];
      slot = std::max(slot, hash);
    }
  }
  const auto take = [&] {
    auto* values = scratch.take<float>(most_in_sample + kernels::list_padding);
    std::fill_n(values, most_in_sample + kernels::list_padding, 0);
    return values;
  };
  Rays sample{0, take(), take(), take()};
  for (const uint64_t hash : slots) {
    if (hash == 0) continue;
    sample.x[sample.count] = PackedRay::unpack(hash * inverse, 0);
    sample.y[sample.count] = PackedRay::unpack(hash * inverse, 1);
    sample.z[sample.count++] = PackedRay::unpack(hash * inverse, 2);
  }
  return sample;
}

// A consensus, and then least squares. The lowest plane would not do: beside an embankment it is
// that of the field below.
std::optional<Incline> find_plane(const Rays& sample, const std::uint32_t* sample_cells) {
  constexpr int trials = 384;  // if a quarter of the points are floor, 99 of 100 scans draw three
  const Bottoms bottoms(sample, sample_cells);
  if (bottoms.count == 0) return std::nullopt;

  std::optional<Incline> best;
  int best_support = 0;
  uint64_t state = 0;
  // Where half of the points are floor, a few trials are plenty.
  for (int trial = 0; trial < (2 * best_support > bottoms.count ? trials / 8 : trials); ++trial) {
    // Every other trial draws from the nearer half, where more of the points are floor.
    const int among = trial % 2 == 0 ? bottoms.count : bottoms.count / 2 + 1;
    PlaneFit fit;
    for (int k = 0; k < 3; ++k)
      fit.add(bottoms[detail::split_mix(state += detail::split_mix_step) % among]);
    const Incline plane = fit.plane();
    const int support = could_be_floor(plane) ? support_of(plane, bottoms) : 0;
    if (support <= best_support) continue;
    best = plane;
    best_support = support;
  }
  if (!best) return std::nullopt;
  return refined(refined(*best, bottoms, 0.08F, 4), bottoms, 0.05F, 4);
}

std::optional<Incline> common_plane(const Rays& sample) {
  PlaneFit fit;
  for (int i = 0; i < sample.count; ++i) fit.add({sample.x[i], sample.y[i], sample.z[i]});
  const Incline plane = fit.plane();
  int strays = 0;
  for (int i = 0; i < sample.count; ++i) {
    const float height = plane.height_of(sample.x[i], sample.y[i], sample.z[i]);
    strays += std::abs(height) > 0.02F + 0.01F * range_of(sample, i) ? 1 : 0;
    if (strays > sample.count / 20) return std::nullopt;
  }
  return plane;
}

Incline settle_plane(const Rays& sample, const std::uint32_t* sample_cells, Incline plane) {
  const Bottoms bottoms(sample, sample_cells);
  constexpr int firmness = 32;
  for (const float band : {0.08F, 0.05F, 0.05F}) plane = refined(plane, bottoms, band, firmness);
  return plane;
}

}  // namespace yawbox::scan
