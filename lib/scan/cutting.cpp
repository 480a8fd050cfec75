#include "scan/cutting.hpp"

#include <algorithm>
#include <cmath>

#include "core/interval.hpp"
#include "yawbox/geometry/box.hpp"

namespace yawbox::scan {
namespace {

using geometry::Vector2;
using std::int64_t;
using Interval = detail::Interval<float>;

/// The unit vector along which the stacks spread most.
Vector2<float> main_axis(const Stack* stacks, int64_t count) {
  Vector2<double> sum{};
  double excess = 0;  // of the moment in x over that in y
  double product = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Vector2<double> place{stacks[i].x, stacks[i].y};
    sum = sum + place;
    excess += place.x * place.x - place.y * place.y;
    product += place.x * place.y;
  }
  const auto size = static_cast<double>(count);
  excess -= (sum.x * sum.x - sum.y * sum.y) / size;
  const double skew = 2 * (product - sum.x * sum.y / size);
  const double root = std::sqrt(excess * excess + skew * skew);
  const Vector2<double> axis =
      excess >= 0 ? Vector2<double>{root + excess, skew} : Vector2<double>{skew, root - excess};
  const double norm = std::sqrt(axis.x * axis.x + axis.y * axis.y);
  if (norm == 0) return {1, 0};
  return {static_cast<float>(axis.x / norm), static_cast<float>(axis.y / norm)};
}

/// A cluster in slices along an axis. The sensor is at 0 in both directions.
class Profile {
 public:
  static constexpr int slices = 16;

  Profile(const Stack* stacks, int64_t count, Vector2<float> axis) : axis_(axis) {
    for (int64_t i = 0; i < count; ++i) along.add(place_of(stacks[i]));
    slices_per_metre_ = along.length() > 0 ? slices / along.length() : 0;
    for (int64_t i = 0; i < count; ++i) {
      const int slice = slice_of(stacks[i]);
      sides_[slice].add(stacks[i].y * axis_.x - stacks[i].x * axis_.y);
      points_[slice] += stacks[i].points;
    }
    for (const Interval& side : sides_) across.add(side);
  }

  int slice_of(const Stack& stack) const {
    return std::min(static_cast<int>((place_of(stack) - along.low) * slices_per_metre_),
                    slices - 1);
  }

  /// Whether the side towards the sensor lies, on average, well behind a string stretched over it.
  /// The sensor has seen that space to be free. A vehicle, being convex, has none.
  bool is_hollow() const {
    if (across.holds_zero()) return false;
    Vector2<float> fronts[slices];
    Vector2<float> hull[slices];
    int count = 0;
    int corners = 0;
    for (int slice = 0; slice < slices; ++slice) {
      if (points_[slice] == 0) continue;
      const Vector2<float> front{static_cast<float>(slice),
                                 across.low >= 0 ? sides_[slice].low : -sides_[slice].high};
      while (corners >= 2 &&
             cross(hull[corners - 1] - hull[corners - 2], front - hull[corners - 2]) <= 0)
        --corners;
      fronts[count++] = hull[corners++] = front;
    }
    float depth = 0;
    for (int i = 1, next = 1; i < count; ++i) {
      if (fronts[i].x > hull[next].x) ++next;
      const Vector2<float> string = hull[next] - hull[next - 1];
      depth += cross(string, fronts[i] - hull[next - 1]) / string.x;
    }
    // Gaps in a vehicle's returns look like a hollow too, and more so with the range.
    constexpr float near_depth = 0.4F;
    constexpr float depth_per_metre = 0.02F;
    const Vector2<float> middle{(along.low + along.high) / 2, (across.low + across.high) / 2};
    const float range = std::sqrt(middle.x * middle.x + middle.y * middle.y);
    return depth > (near_depth + depth_per_metre * range) * static_cast<float>(count);
  }

  /// The first slice of the second part, for the least area of both parts' boxes. It is 0 if no cut
  /// leaves both their points.
  int best_cut(int64_t min_points) const {
    constexpr int fewest_slices = 3;  // so that the cuts end soon
    int best = 0;
    float least = HUGE_VALF;
    for (int cut = fewest_slices; cut <= slices - fewest_slices; ++cut) {
      Interval parts[2];
      int64_t points[2] = {};
      for (int slice = 0; slice < slices; ++slice) {
        parts[slice < cut ? 0 : 1].add(sides_[slice]);
        points[slice < cut ? 0 : 1] += points_[slice];
      }
      // Of cuts that save about the same, the one nearer the middle makes fewer boxes in the end.
      constexpr float off_middle_cost = 0.1F;
      const float area =
          parts[0].length() * static_cast<float>(cut) +
          parts[1].length() * static_cast<float>(slices - cut) +
          across.length() * off_middle_cost * static_cast<float>(std::abs(cut - slices / 2));
      if (area >= least || std::min(points[0], points[1]) < min_points) continue;
      least = area;
      best = cut;
    }
    return best;
  }

  Interval along;
  Interval across;

 private:
  float place_of(const Stack& stack) const { return stack.x * axis_.x + stack.y * axis_.y; }

  Vector2<float> axis_;
  float slices_per_metre_;
  Interval sides_[slices];
  int64_t points_[slices] = {};
};

bool is_larger_than_a_vehicle(const Profile& profile) {
  constexpr float longest_vehicle = 20;
  constexpr float thickest_wall =
      1.5F;  // with a hedge before it; any length of that may stay whole
  const float length = profile.along.length();
  const float width = profile.across.length();
  return (length > longest_car && width > widest_vehicle) ||
         (length > longest_vehicle && width > thickest_wall);
}

int64_t cut(const Profile& profile, Stack* stacks, int64_t count, int64_t min_points) {
  const int first_slices = profile.best_cut(min_points);
  // Not `std::partition`, whose order, and with it the later sums, differs between libraries.
  int64_t first = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (profile.slice_of(stacks[i]) < first_slices) std::swap(stacks[i], stacks[first++]);
  }
  return first;
}

}  // namespace

int64_t cut_if_unfit(Stack* stacks, int64_t count, int64_t min_points) {
  const Vector2<float> axis = main_axis(stacks, count);
  const Profile side(stacks, count, axis);
  const bool holds_sensor = side.along.holds_zero() && side.across.holds_zero();
  if (holds_sensor || is_larger_than_a_vehicle(side) || side.is_hollow())
    return cut(side, stacks, count, min_points);
  if (!side.across.holds_zero()) return 0;
  // The sensor looks along it, as into a corridor.
  const Profile end(stacks, count, {-axis.y, axis.x});
  return end.is_hollow() ? cut(end, stacks, count, min_points) : 0;
}

}  // namespace yawbox::scan
