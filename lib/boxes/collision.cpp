#include "yawbox/collision.hpp"

#include <cmath>

#include "core/arguments.hpp"
#include "jobs/paths.hpp"
#include "jobs/rowwise.hpp"
#include "kernels/dispatch.hpp"
#include "reserve.hpp"

namespace yawbox {
namespace {

/// In seconds. No velocity holds for an hour, so a later start is a clock's reading, by which every
/// moving obstacle would have left the scene.
constexpr double latest_start = 3600;
/// In metres, as for the sides of a box.
constexpr double widest_margin = 1e9;

template <class T>
void collide_all_pairs(View<const T> a, View<const T> b, View<T> out, Workspace& workspace) {
  const jobs::CollisionTimes<T> job = jobs::time_to_collision(a, b, false, out);
  if (out.size() > 0) kernels::kernels_for<T>(workspace).collision_matrix(job, workspace);
}

View<const double> checked_times(const detail::Arguments& check, View<const double> times) {
  if (times.size() == 0) check.fail("times must have at least one value");
  times = check.list("times", times, times.size());
  for (std::int64_t i = 0; i < times.rows(); ++i) {
    check.element(std::isfinite(times(i) - times(0)), "times", i, "finite", times(i));
    check.element(i == 0 || times(i) > times(i - 1), "times", i, "above the one before", times(i));
  }
  return times;
}

template <class T>
void check_all_paths(View<const T> paths, View<const T> obstacles, View<const double> times,
                     const PathOptions& options, PathCheckViews<T> out, Workspace& workspace) {
  const detail::Arguments check("check_paths");
  check.boxes("paths", paths);
  check.boxes("obstacles", obstacles);
  times = checked_times(check, times);
  const auto require_whole = [&](const char* name, std::int64_t rows) {
    if (rows % times.rows() == 0) return;
    check.fail(name, " must each have a row for each of the ", times.rows(),
               " times, but there are ", rows, " rows");
  };
  require_whole("paths", paths.rows());
  if (options.predicted) {
    require_whole("obstacles", obstacles.rows());
  } else if (obstacles.cols() >= jobs::moving_box_columns) {
    check.element(std::abs(times(0)) <= latest_start, "times", 0,
                  "in seconds from when the moving obstacles were seen, and at most 3600",
                  times(0));
  }
  check.require(options.margin >= 0 && options.margin <= widest_margin, "margin", "from 0 to 1e9",
                options.margin);
  const std::int64_t count = paths.rows() / times.rows();
  out = {check.list("out.time", out.time, count), check.list("out.obstacle", out.obstacle, count),
         check.list("out.clearance", out.clearance, count)};
  if (count == 0) return;
  kernels::kernels_for<T>(workspace).check_paths(
      {paths, obstacles, times, static_cast<T>(options.margin), options.predicted, out}, workspace);
}

}  // namespace

std::int64_t detail::paths_bytes(const Limits& limits) {
  return kernels::scratch_needs().check_paths(limits.boxes);
}

#define YAWBOX_OVERLOADS(T)                                                                     \
  void time_to_collision(View<const T> a, View<const T> b, View<T> out, Workspace& workspace) { \
    collide_all_pairs(a, b, out, workspace);                                                    \
  }                                                                                             \
                                                                                                \
  void time_to_collision_aligned(View<const T> a, View<const T> b, View<T> out,                 \
                                 Workspace& workspace) {                                        \
    kernels::run(jobs::time_to_collision(a, b, true, out), workspace);                          \
  }                                                                                             \
                                                                                                \
  void check_paths(View<const T> paths, View<const T> obstacles, View<const double> times,      \
                   const PathOptions& options, const PathCheckViews<T>& out,                    \
                   Workspace& workspace) {                                                      \
    check_all_paths(paths, obstacles, times, options, out, workspace);                          \
  }
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
