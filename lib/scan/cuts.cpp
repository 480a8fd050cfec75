#include "scan/cuts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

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
      (stacks[i].hangs() ? sides_ : standing_)[slice].add(side);
      points_[slice] += stacks[i].points;
    }
    for (int slice = 0; slice < slices; ++slice) {
      sides_[slice].add(standing_[slice]);
      across.add(sides_[slice]);
    }
  }

  float place_of(const Stack& stack) const { return stack.x * axis_.x + stack.y * axis_.y; }
  float start_of(int slice) const {
    return along.low + static_cast<float>(slice) / slices_per_metre_;
  }
  float range() const {
    const Vector2<float> middle{(along.low + along.high) / 2, (across.low + across.high) / 2};
    return std::sqrt(middle.x * middle.x + middle.y * middle.y);
  }

  int slice_of(const Stack& stack) const {
    return std::min(static_cast<int>((place_of(stack) - along.low) * slices_per_metre_),
                    slices - 1);
  }

  /// Whether the side towards the sensor lies well behind a string stretched over it, on average or
  /// in one place. The sensor has seen that space to be free. A vehicle, being convex, has none.
  bool is_hollow() const {
    if (across.holds_zero() || along.length() == 0) return false;
    const std::array<float, slices> string = string_over_front();
    // Beside the sensor even a shallow hollow can put it into the box.
    const float shallowest = along.holds_zero() ? 0.3F : 0.4F;
    float sum = 0;
    float last = 0;
    int count = 0;
    for (int slice = 0; slice < slices; ++slice) {
      if (points_[slice] == 0) continue;
      const float back = front_of({sides_[slice].high, sides_[slice].low});
      const float depth = std::min(front_of(standing_[slice]), back) - string[slice];
      // Gaps in a vehicle's returns look like a hollow too, and they grow with the range's square.
      const float ahead = start_of(slice);
      const float gaps = 0.003F * (ahead * ahead + string[slice] * string[slice]);
      if (std::min(depth, last) > shallowest + gaps) return true;
      last = depth;
      sum += depth;
      ++count;
    }
    return sum > (0.4F + 0.02F * range()) * static_cast<float>(count);
  }

  /// Whether a cut before that slice leaves both parts their points.
  bool can_cut(int first_slices, int64_t min_points) const {
    const auto first = std::accumulate(points_, points_ + first_slices, int64_t{0});
    const auto rest = std::accumulate(points_ + first_slices, points_ + slices, int64_t{0});
    return std::min(first, rest) >= min_points;
  }

  /// The slice after the widest gap in what stands, if that is wider than `width`; otherwise 0.
  int slice_after_gap(float width) const {
    int best = 0;
    int widest = static_cast<int>(std::min<float>(width * slices_per_metre_, slices));
    for (int slice = 1, gap = 0; slice < slices; ++slice) {
      const bool stands = standing_[slice].low <= standing_[slice].high;
      if (stands && gap > widest) {
        widest = gap;
        best = slice;
      }
      gap = stands ? 0 : gap + 1;
    }
    return best;
  }

  /// The first slice of the second part, for the least area of both parts' boxes. It is 0 if no cut
  /// leaves both their points.
  int best_cut(int64_t min_points) const {
    constexpr int fewest_slices = 3;  // so that the cuts end soon
    int best = 0;
    float least = HUGE_VALF;
    for (int cut = fewest_slices; cut <= slices - fewest_slices; ++cut) {
      Interval parts[2];
      for (int slice = 0; slice < slices; ++slice) parts[slice < cut ? 0 : 1].add(sides_[slice]);
      // Of cuts that save about the same, the one nearer the middle makes fewer boxes in the end.
      constexpr float off_middle_cost = 0.1F;
      const float area =
          parts[0].length() * static_cast<float>(cut) +
          parts[1].length() * static_cast<float>(slices - cut) +
          across.length() * off_middle_cost * static_cast<float>(std::abs(cut - slices / 2));
      if (area >= least || !can_cut(cut, min_points)) continue;
      least = area;
      best = cut;
    }
    return best;
  }

  Interval along;
  Interval across;

 private:
  /// The distance from the sensor's line.
  float front_of(const Interval& side) const { return across.low >= 0 ? side.low : -side.high; }

  /// The front of the convex hull, in each slice.
  std::array<float, slices> string_over_front() const {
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
    std::array<float, slices> string{};
    for (int k = 1; k < corners; ++k) {
      const Vector2<float> edge = hull[k] - hull[k - 1];
      for (int step = 0; step <= static_cast<int>(edge.x); ++step)
        string[static_cast<int>(hull[k - 1].x) + step] =
            hull[k - 1].y + edge.y * static_cast<float>(step) / edge.x;
    }
    return string;
  }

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

/// Two people side by side each have a person's height, and few points lie between them. Returns
/// the first slice of the second, or 0. `column` is the width of a stack.
int slice_between_people(const Profile& profile, const Stack* stacks, int64_t count, float column) {
  constexpr int fewest_slices = 5;
  const float length = profile.along.length();
  const bool fits_a_pair = length >= 0.85F && length <= 1.8F && profile.across.length() <= 1;
  if (!fits_a_pair) return 0;
  int best = 0;
  float least = 0.7F;  // the points to a metre at the cut, over those in the sparser part
  for (int slice = fewest_slices; slice <= Profile::slices - fewest_slices; ++slice) {
    const float at = profile.start_of(slice);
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

float column_at(float range, const CutOptions& options) {
  return options.column_size + range / kernels::VoxelGrid::horizon;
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
  const float column = column_at(side.range(), options);
  const float reach = columns_in_reach * column * column / options.column_size;  // along the rays
  // What an earlier cut left may have fallen apart.
  for (const int slice :
       {side.slice_after_gap(1.5F * reach), slice_between_people(side, stacks, count, column)}) {
    if (side.can_cut(slice, min_points)) return cut(side, slice, stacks, count);
  }
  const bool holds_sensor = side.along.holds_zero() && side.across.holds_zero();
  if (holds_sensor || is_larger_than_a_vehicle(side) || side.is_hollow())
    return cut(side, side.best_cut(min_points), stacks, count);
  if (!side.across.holds_zero()) return 0;
  // The sensor looks along it, as into a corridor.
  const Profile end(stacks, count, {-axis.y, axis.x});
  return end.is_hollow() ? cut(end, end.best_cut(min_points), stacks, count) : 0;
}

int64_t cut_if_sagging(Stack* stacks, int64_t count, const CutOptions& options) {
  // The box is level in its own frame, in which the ground may slope.
  Interval bottoms;
  Interval floors;
  Interval clearances;
  for (int64_t i = 0; i < count; ++i) {
    const Stack& stack = stacks[i];
    const float bottom = stack.bottom + options.slope_x * stack.x + options.slope_y * stack.y;
    bottoms.add(bottom);
    floors.add(bottom - stack.clearance);
    clearances.add(stack.clearance);
  }
  const float room = bottoms.low - floors.high;
  if (room >= overhead) return 0;
  const Profile side(stacks, count, main_axis(stacks, count));
  const float layer = kernels::VoxelGrid::layer_height * column_at(side.range(), options);
  if (room >= clearances.low - layer - clearance_step) return 0;  // it may be only their rounding
  return cut(side, side.best_cut(options.min_points), stacks, count);
}

}  // namespace yawbox::scan
