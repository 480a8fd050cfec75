#pragma once

// Paths and obstacles as steps in lanes, one stretch of time after another. A lane holds a sample
// and the way to the next; one that holds nothing is invalid.

#include "jobs/paths.hpp"
#include "jobs/rowwise.hpp"
#include "kernels/bounds_tree.hpp"
#include "kernels/fields.hpp"
#include "kernels/rows.hpp"

namespace yawbox::kernels {
namespace {

/// The samples that are culled together. It is the same on every tier, and fills the widest pack.
inline constexpr int stretch_size = max_width;

/// The square of a greater length overflows float32.
inline constexpr Real greatest_magnitude = 1e18F;

YAWBOX_INLINE Mask is_usable(const Box<Lanes>& box) {
  return magnitude(box) <= Lanes(greatest_magnitude) &&
         min(min(box.dx, box.dy), box.dz) >= Lanes(0);
}

/// Some consecutive samples.
struct Stretch {
  Stretch(const View<const double>& times, int64_t first_sample)
      : first(first_sample), left(times.rows() - first), size(least(left, stretch_size)) {
    const auto time = [&](int64_t k) { return times(first + least(k, left - 1)); };
    for (int k = 0; k < stretch_size; ++k) {
      starts[k] = static_cast<Real>(time(k));
      lengths[k] = static_cast<Real>(time(k + 1) - time(k));
    }
    whole_length = static_cast<Real>(time(stretch_size) - time(0));
  }

  int64_t first;
  int64_t left;  ///< samples from the first to the end of time
  int64_t size;
  Real starts[stretch_size], lengths[stretch_size], whole_length;  ///< in seconds
};

/// The space that some steps sweep.
class Swept {
 public:
  YAWBOX_INLINE void add(const Step<Lanes>& step) {
    const Solid<Lanes> solid = solid_around(step);
    const Heights<Lanes> heights = culling_heights(solid);
    bounds_ = enclose(bounds_, culling_bounds(solid));
    heights_ = {min(nan_unless(is_valid(solid), heights.bottom), heights_.bottom),
                max(nan_unless(is_valid(solid), heights.top), heights_.top)};
  }

  YAWBOX_INLINE Bounds<Real> bounds() const { return around_lanes(bounds_); }
  YAWBOX_INLINE Heights<Real> heights() const {
    return {least_lane(heights_.bottom), greatest_lane(heights_.top)};
  }

  /// An invalid one if there was no step.
  YAWBOX_INLINE Solid<Real> solid() const {
    const auto [min_x, min_y, max_x, max_y] = bounds();
    const auto [bottom, top] = heights();
    const Vector3<Real> size{max_x - min_x, max_y - min_y, top - bottom};
    return solid_around<Real>({{min_x, min_y, bottom, 0, 0, 0, {1, 0}}, size, {}, 0});
  }

 private:
  Bounds<Lanes> bounds_ = broadcast(empty_bounds);
  Heights<Lanes> heights_{infinity, -infinity};
};

/// One box's steps through a stretch.
struct Way {
  /// From the rows that start at `row`, with the sides widened by `margin`.
  YAWBOX_OUT_OF_LINE Way(const View<const Real>& boxes, int64_t row, const Stretch& stretch,
                         Real margin, bool may_be_absent) {
    // Whole packs load faster, so they run on into the rows of the next box.
    for (int k = 0; k < stretch.size; k += width) {
      const Box<Lanes> from = load_boxes(boxes, row + k);
      const Box<Lanes> next = load_boxes(boxes, least(row + k + 1, boxes.rows() - 1));
      const Lanes left = Lanes(static_cast<Real>(stretch.left - k)) - lane_numbers();
      const Lanes least_magnitude = may_be_absent ? Real{0} : Real{-1};
      is_sound = is_sound && !any(left > Lanes(0) && !is_usable(from));
      // A flaw in the next sample is found in its own turn.
      const Mask goes_on = left > Lanes(1) && magnitude(next) > least_magnitude && is_usable(next);
      const auto end = [&](Lanes Box<Lanes>::*number)
                           YAWBOX_INLINED { return select(goes_on, next.*number, from.*number); };
      using B = Box<Lanes>;
      Step<Lanes> step = step_between(from, {end(&B::x), end(&B::y), end(&B::z), end(&B::dx),
                                             end(&B::dy), end(&B::dz), end(&B::yaw)});
      step.start.x = nan_unless(left > Lanes(0) && magnitude(from) > least_magnitude, step.start.x);
      step.end = select(goes_on, Lanes(1), Lanes(0));
      step.start.hx = step.start.hx + margin;
      step.start.hy = step.start.hy + margin;
      steps[k / width] = step;
      swept.add(step);
    }
  }

  Step<Lanes> steps[stretch_size / width];
  Swept swept;
  bool is_sound = true;
};

// Both kinds of obstacles give, for one stretch, a solid around each (`swept`), the first that is
// not usable (`flawed`), and each one's steps as seen from some origins (`steps_of`).

/// Obstacles with one row each, which stand or keep their velocity.
class SteadyObstacles {
 public:
  SteadyObstacles(const jobs::Paths<Real>& job, const Stretch& stretch, Scratch& scratch)
      : count(job.obstacles.rows()),
        swept(scratch.take<Solid<Real>>(count + width)),
        solids_(scratch.take<Solid<Real>>(count + width)),
        boxes_(job.obstacles),
        moves_(boxes_.cols() >= jobs::moving_box_columns),
        stretch_(stretch) {
    for (int64_t row = 0; row < count && flawed == no_obstacle; row += width) {
      const Box<Lanes> box = load_boxes(boxes_, row);
      const Vector2<Lanes> velocity = moves_ ? load_velocities(boxes_, row) : Vector2<Lanes>{};
      const Lanes speed = abs(velocity.x) + abs(velocity.y);
      const Real start = moves_ ? stretch.starts[0] : 0;
      const Real length = moves_ ? stretch.whole_length : 0;
      const Lanes way = speed * (geometry::abs(start) + length);
      const uint32_t flaws = bits(!(is_usable(box) && way <= Lanes(greatest_magnitude)));
      if (flaws != 0) flawed = static_cast<int32_t>(row + __builtin_ctz(flaws));

      Solid<Lanes> solid = solid_of(box);
      solid.x = nan_unless(magnitude(box) + speed > Lanes(0), solid.x);
      store_solids(solids_ + row, solid);
      store_solids(swept + row, solid_around(step_of(solid, velocity, start, length)));
    }
  }

  static int64_t scratch_bytes(int64_t boxes) { return 2 * solids_bytes(boxes); }

  YAWBOX_INLINE Step<Lanes> steps_of(int32_t index, int k, const Vector2<Lanes>& origin) const {
    // The origin goes first, so that map coordinates cost no accuracy.
    Solid<Lanes> solid = broadcast(solids_[index]);
    solid.x = solid.x - origin.x;
    solid.y = solid.y - origin.y;
    if (!moves_) return {solid, {}, {}, Lanes(0)};
    return step_of(solid, {boxes_(index, 7), boxes_(index, 8)}, load(stretch_.starts + k),
                   load(stretch_.lengths + k));
  }

  int64_t count;
  Solid<Real>* swept;
  int32_t flawed = no_obstacle;

 private:
  YAWBOX_INLINE static Step<Lanes> step_of(Solid<Lanes> solid, const Vector2<Lanes>& velocity,
                                           Lanes start, Lanes length) {
    solid.x = mul_add(velocity.x, start, solid.x);
    solid.y = mul_add(velocity.y, start, solid.y);
    return {solid, {velocity.x * length, velocity.y * length, Lanes(0)}, {}, Lanes(0)};
  }

  Solid<Real>* solids_;
  View<const Real> boxes_;
  bool moves_;
  const Stretch& stretch_;
};

/// Obstacles with a row for each time.
class PredictedObstacles {
 public:
  PredictedObstacles(const jobs::Paths<Real>& job, const Stretch& stretch, Scratch& scratch)
      : count(job.obstacles.rows() / job.times.rows()),
        swept(scratch.take<Solid<Real>>(count + width)),
        size_(stretch.size),
        field_size_(count * size_ + width),
        fields_(scratch.take<Real>(fields * field_size_)) {
    for (int32_t index = 0; index < count && flawed == no_obstacle; ++index) {
      const Way way(job.obstacles, index * job.times.rows() + stretch.first, stretch, 0, true);
      if (!way.is_sound) flawed = index;
      swept[index] = way.swept.solid();
      for (int k = 0; k < size_; k += width) {
        for (int field = 0; field < fields; ++field)
          store(address(index, k, field), field_of(way.steps[k / width], field));
      }
    }
    for (int k = 0; k < width; ++k) swept[count + k] = {};
  }

  static int64_t scratch_bytes(int64_t boxes) {
    return solids_bytes(boxes) + room_for<Step<Real>>(boxes + max_width);
  }

  /// Lanes past the stretch hold the next obstacle, where the robot's are invalid.
  YAWBOX_INLINE Step<Lanes> steps_of(int32_t index, int k, const Vector2<Lanes>& origin) const {
    auto step = from_fields<Step<Lanes>>(
        [&](int field) YAWBOX_INLINED { return load(address(index, k, field)); });
    step.start.x = step.start.x - origin.x;
    step.start.y = step.start.y - origin.y;
    return step;
  }

  int64_t count;
  Solid<Real>* swept;
  int32_t flawed = no_obstacle;

 private:
  static constexpr int fields = sizeof(Step<Real>) / sizeof(Real);

  YAWBOX_INLINE Real* address(int32_t index, int k, int field) const {
    return fields_ + (field * field_size_ + index * size_ + k);
  }

  int64_t size_;
  int64_t field_size_;
  Real* fields_;
};

}  // namespace
}  // namespace yawbox::kernels
