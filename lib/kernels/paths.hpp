#pragma once

// Checks paths, a stretch of time at once. A tree over the space that each obstacle sweeps gives
// those that may touch the robot or lower its clearance, and lanes run along the samples.

#include "core/parallel.hpp"
#include "jobs/paths.hpp"
#include "kernels/bounds_tree.hpp"
#include "kernels/path_steps.hpp"

namespace yawbox::kernels {
namespace {

inline constexpr auto touching_gap = static_cast<Real>(contact_tolerance);

YAWBOX_OUT_OF_LINE RawLanes earliest_touches(const Step<Lanes>& a, const Step<Lanes>& b, Lanes from,
                                             Real length) {
  return raw(earliest_touch<Lanes>(a, b, from, length));
}

/// The share of two steps, the same in all lanes, at which they first touch within a piece; or
/// infinity. Where they may, the piece is cut finer until the bound is tight.
inline Real first_touch(const Step<Lanes>& a, const Step<Lanes>& b, Real from, Real whole) {
  // By the bounds of `earliest_touch`, this keeps the gap below two thirds of the tolerance.
  constexpr Real fine_sway = touching_gap * 0.4F;
  constexpr Real shortest = 0x1p-20F;  // float32 could not tell the shares of shorter ones apart
  constexpr int pieces = max_width;
  const Real length = whole / pieces;
  const Lanes sways = max(sway(a) + sway(b), abs(a.growth.z) + abs(b.growth.z));
  const bool is_fine = lane(sways, 0) * length <= fine_sway || length <= shortest;
  for (int first = 0; first < pieces; first += width) {
    const Lanes starts = (lane_numbers() + static_cast<Real>(first)) * length + from;
    const Lanes touches = earliest_touches(a, b, starts, length);
    for (uint32_t set = bits(is_finite(touches)); set != 0; set &= set - 1) {
      const int k = __builtin_ctz(set);
      const Real share = is_fine ? lane(touches, k) : first_touch(a, b, lane(starts, k), length);
      if (is_finite(share)) return share;
    }
  }
  return infinity;
}

/// One path's results, as a stretch adds to them.
class PathCheck {
 public:
  PathCheck(const jobs::Paths<Real>& job, const Stretch& stretch, int64_t path)
      : job_(job),
        stretch_(stretch),
        way_(job.paths, path * job.times.rows() + stretch.first, stretch, job.margin, false),
        path_(path),
        clearance_(job.out.clearance(path)),
        last_sample_(job.out.obstacle(path) == no_obstacle ? stretch_size : -1) {}

  template <class Obstacles>
  YAWBOX_INLINE void run(const Obstacles& obstacles, const BoundsTree& tree) {
    if (!way_.is_sound) return block_path(job_, path_, invalid_path);
    Real reach = needed_reach();
    // The heights get no tolerance: what lies just beneath the robot never lowers its clearance, so
    // all of it would be within reach.
    tree.search_around(way_.swept.bounds(), way_.swept.heights(), reach,
                       [&](int32_t index) YAWBOX_INLINED {
                         meet_obstacle(obstacles, index);
                         reach = needed_reach();
                       });
    job_.out.clearance.set(path_, clearance_ + 0);  // lanes may have left either zero
    if (obstacle_ == no_obstacle) return;
    const int64_t sample = stretch_.first + last_sample_;
    const double start = job_.times(sample);
    const double end = job_.times(least(sample + 1, job_.times.rows() - 1));
    job_.out.time.set(path_, geometry::min(start + share_ * (end - start), end));
    job_.out.obstacle.set(path_, obstacle_);
  }

  /// For input that nothing can be said about.
  static void block_path(const jobs::Paths<Real>& job, int64_t path, int32_t cause) {
    job.out.time.set(path, job.times(0));
    job.out.obstacle.set(path, cause);
    job.out.clearance.set(path, -infinity);
  }

 private:
  /// No obstacle beyond this can change a result.
  YAWBOX_INLINE Real needed_reach() const {
    return geometry::max(clearance_ + culling_margin(clearance_), touching_gap);
  }

  template <class Obstacles>
  YAWBOX_INLINE void meet_obstacle(const Obstacles& obstacles, int32_t index) {
    for (int k = 0; k < stretch_.size; k += width) {
      Step<Lanes> robot = way_.steps[k / width];
      const Step<Lanes> other = obstacles.steps_of(index, k, {robot.start.x, robot.start.y});
      robot.start.x = robot.start.y = Lanes(0);
      const Lanes distance = signed_distance(robot.start, other.start);
      const Mask is_nearer = distance < Lanes(clearance_) && share_height(robot.start, other.start);
      if (any(is_nearer)) clearance_ = least_lane(select(is_nearer, distance, Lanes(infinity)));
      if (k > last_sample_) continue;
      const Lanes travel =
          (abs(other.shift.x - robot.shift.x) + abs(other.shift.y - robot.shift.y)) +
          (sway(robot) + sway(other));
      const uint32_t near = bits(distance <= travel + touching_gap);
      if (near != 0) find_contact(robot, other, near, k, index);
    }
  }

  /// Among the `near` steps of the pack that starts at sample `first`.
  YAWBOX_OUT_OF_LINE void find_contact(Step<Lanes> robot, Step<Lanes> other, uint32_t near,
                                       int first, int32_t index) {
    near &= bits(is_finite(Lanes(earliest_touches(robot, other, Lanes(0), 1))));
    for (near &= first_lanes(last_sample_ - first + 1); near != 0; near &= near - 1) {
      const int k = __builtin_ctz(near);
      const Real share = first_touch(broadcast_lane(robot, k), broadcast_lane(other, k), 0, 1);
      if (!is_finite(share)) continue;
      if (first + k < last_sample_ || share < share_ || (share == share_ && index < obstacle_)) {
        last_sample_ = first + k;
        share_ = share;
        obstacle_ = index;
      }
      return;
    }
  }

  const jobs::Paths<Real>& job_;
  const Stretch& stretch_;
  Way way_;
  int64_t path_;
  Real clearance_;
  /// The last sample whose step can hold the first contact, and the best so far within that step.
  int last_sample_;
  Real share_ = infinity;
  int32_t obstacle_ = no_obstacle;
};

template <class Obstacles>
void check_paths_among(const jobs::Paths<Real>& job, Workspace& workspace) {
  const int64_t paths = job.out.time.rows();
  for (int64_t first = 0; first < job.times.rows(); first += stretch_size) {
    Scratch scratch(workspace);
    const Stretch stretch(job.times, first);
    const Obstacles obstacles(job, stretch, scratch);
    if (obstacles.flawed != no_obstacle) {
      for (int64_t path = 0; path < paths; ++path)
        PathCheck::block_path(job, path, obstacles.flawed);
      return;
    }
    // Among unsorted solids, a search for the nearest costs as much as this many for overlaps.
    constexpr int64_t searches_per_path = 32;
    const auto tree = BoundsTree::over(obstacles.swept, obstacles.count, paths * searches_per_path,
                                       true, scratch, BoundsTree::world_axes);
    constexpr int64_t paths_per_task = 128;  // enough work to repay waking a thread
    detail::parallel_for(workspace, paths, paths_per_task,
                         [&](int64_t begin, int64_t end, int /*thread*/) {
                           for (int64_t path = begin; path < end; ++path)
                             PathCheck(job, stretch, path).run(obstacles, tree);
                         });
  }
}

inline void check_paths(const jobs::Paths<Real>& job, Workspace& workspace) {
  for (int64_t path = 0; path < job.out.time.rows(); ++path) {
    job.out.time.set(path, __builtin_inf());
    job.out.obstacle.set(path, no_obstacle);
    job.out.clearance.set(path, infinity);
  }
  if (job.is_predicted) return check_paths_among<PredictedObstacles>(job, workspace);
  check_paths_among<SteadyObstacles>(job, workspace);
}

inline int64_t check_paths_bytes(int64_t boxes) {
  return most(SteadyObstacles::scratch_bytes(boxes), PredictedObstacles::scratch_bytes(boxes)) +
         BoundsTree::scratch_bytes(boxes);
}

}  // namespace
}  // namespace yawbox::kernels
