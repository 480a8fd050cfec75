#include "scan/cuts.hpp"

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
      const float side = stacks[i].y * axis_.x - stacks[i].x * axis_.y;
      (stacks[i].hangs ? sides_ : standing_)[slice].add(side);
      points_[slice] += stacks[i].points;
    }
    for (int slice = 0; slice < slices; ++slice) {
      sides_[slice].add(standing_[slice]);
      across.add(sides_[slice]);
    }
  }

  int slice_of(const Stack& stack) const {
    return std::min(static_cast<int>((place_of(stack) - along.low) * slices_per_metre_),
                    slices - 1);
  }

  /// Whether the side towards the sensor lies, on average, well behind a string stretched over it.
  /// The sensor has seen that space to be free. A vehicle, being convex, has none.
  bool is_hollow() const {
    if (across.holds_zero()) return false;
    const auto front_of = [&](const Interval& side) {
      return across.low >= 0 ? side.low : -side.high;
    };
    Vector2<float> hull[slices];
    int corners = 0;
    for (int slice = 0; slice < slices; ++slice) {
      if (points_[slice] == 0) continue;
      const Vector2<float> front{static_cast<float>(slice), front_of(sides_[slice])};
      while (corners >= 2 &&
             cross(hull[corners - 1] - hull[corners - 2], front - hull[corners - 2]) <= 0)
        --corners;
      hull[corners++] = front;
    }
    if (corners < 2) return false;
    float sum = 0;
    float last = 0;
    int count = 0;
    for (int slice = 0, next = 1; slice < slices; ++slice) {
      if (points_[slice] == 0) continue;
      const auto place = static_cast<float>(slice);
      if (place > hull[next].x) ++next;
      const Vector2<float> string = hull[next] - hull[next - 1];
      const float taut = hull[next - 1].y + string.y * (place - hull[next - 1].x) / string.x;
      const float depth =
          std::min(front_of(standing_[slice]), front_of({sides_[slice].high, sides_[slice].low})) -
          taut;
      // Gaps in a vehicle's returns look like a hollow too, and they grow with the range's square.
      const float ahead = along.low + (place + 0.5F) / slices_per_metre_;
      if (std::min(depth, last) > 0.4F + 0.003F * (ahead * ahead + taut * taut)) return true;
      last = depth;
      sum += depth;
      ++count;
    }
    return sum > (0.4F + 0.02F * range()) * static_cast<float>(count);
  }

  /// The slice after the widest gap, if that is wider than `width`; otherwise 0.
  int slice_after_gap(float width) const {
    int best = 0;
    int widest = static_cast<int>(std::min<float>(width * slices_per_metre_, slices));
    for (int slice = 1, gap = 0; slice < slices; ++slice) {
      if (points_[slice] > 0 && gap > widest) {
        widest = gap;
        best = slice;
      }
      gap = points_[slice] > 0 ? 0 : gap + 1;
    }
    return best;
  }

  float range() const {
    const Vector2<float> middle{(along.low + along.high) / 2, (across.low + across.high) / 2};
    return std::sqrt(middle.x * middle.x + middle.y * middle.y);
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

  float place_of(const Stack& stack) const { return stack.x * axis_.x + stack.y * axis_.y; }

 private:
  Vector2<float> axis_;
  float slices_per_metre_;
  Interval sides_[slices];
  Interval standing_[slices];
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

/// Two people side by side are as tall as each other, and few points lie between them. Returns the
/// first slice of the second, or 0.
int slice_between_people(const Profile& profile, const Stack* stacks, int64_t count, float column) {
  const float length = profile.along.length();
  if (length < 0.6F || length > 1.8F || profile.across.length() > 1.0F) return 0;
  int best = 0;
  float least = 0.7F;
  for (int slice = 5; slice <= Profile::slices - 5; ++slice) {
    const float at = profile.along.low + length * static_cast<float>(slice) / Profile::slices;
    Interval heights[2];
    float points[2] = {};
    float between = 0;
    for (int64_t i = 0; i < count; ++i) {
      const float off = profile.place_of(stacks[i]) - at;
      heights[off < 0 ? 0 : 1].add({stacks[i].bottom, stacks[i].top});
      points[off < 0 ? 0 : 1] += static_cast<float>(stacks[i].points);
      between += static_cast<float>(stacks[i].points) * std::max(1 - std::abs(off) / column, 0.0F);
    }
    const auto is_person = [](const Interval& own) {
      return own.length() > 1.2F && own.length() < 2.0F;
    };
    const float share = between / column /
                        std::min(points[0] / (at - profile.along.low + column / 2),
                                 points[1] / (profile.along.high - at + column / 2));
    if (share >= least || !is_person(heights[0]) || !is_person(heights[1])) continue;
    least = share;
    best = slice;
  }
  return best;
}

int64_t cut(const Profile& profile, int first_slices, Stack* stacks, int64_t count) {
  // Not `std::partition`, whose order, and with it the later sums, differs between libraries.
  int64_t first = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (profile.slice_of(stacks[i]) < first_slices) std::swap(stacks[i], stacks[first++]);
  }
  return first;
}

}  // namespace

int64_t cut_if_unfit(Stack* stacks, int64_t count, const CutOptions& options) {
  const int64_t min_points = options.min_points;
  const Vector2<float> axis = main_axis(stacks, count);
  const Profile side(stacks, count, axis);
  // What an earlier cut left may have fallen apart.
  const float growth = 1 + side.range() / (kernels::VoxelGrid::horizon * options.column_size);
  const float reach = columns_in_reach * options.column_size * growth * growth;
  if (const int slice = side.slice_after_gap(1.5F * reach)) return cut(side, slice, stacks, count);
  if (const int slice = slice_between_people(side, stacks, count, options.column_size * growth))
    return cut(side, slice, stacks, count);
  const bool holds_sensor = side.along.holds_zero() && side.across.holds_zero();
  if (holds_sensor || is_larger_than_a_vehicle(side) || side.is_hollow())
    return cut(side, side.best_cut(min_points), stacks, count);
  if (!side.across.holds_zero()) return 0;
  // The sensor looks along it, as into a corridor.
  const Profile end(stacks, count, {-axis.y, axis.x});
  return end.is_hollow() ? cut(end, end.best_cut(min_points), stacks, count) : 0;
}

int64_t cut_if_sagging(Stack* stacks, int64_t count, const CutOptions& options) {
  // The box is level in its own frame. Its bottom is at the lowest point there.
  float bottom = HUGE_VALF;
  float lowest = HUGE_VALF;
  Interval floor;
  for (int64_t i = 0; i < count; ++i) {
    const float under = options.slope_x * stacks[i].x + options.slope_y * stacks[i].y;
    bottom = std::min(bottom, under + stacks[i].bottom);
    lowest = std::min(lowest, stacks[i].bottom);
    floor.add(under);
  }
  if (bottom - floor.high >= std::min(2.1F, lowest - 0.2F)) return 0;
  const Profile side(stacks, count, main_axis(stacks, count));
  return cut(side, side.best_cut(options.min_points), stacks, count);
}

}  // namespace yawbox::scan
