#pragma once

// Wherever these take moving boxes, they also take a `std::vector` of tracks.

#include <cstdint>
#include <string>
#include <vector>

#include "yawbox/collision.hpp"
#include "yawbox/eigen/arrays.hpp"

namespace yawbox {
namespace detail {

template <class Source, class = void>
inline constexpr bool holds_tracks = false;
template <class Source>
inline constexpr bool
    holds_tracks<Source, std::void_t<decltype(moving_boxes(std::declval<const Source&>()))>> = true;

template <class Source>
decltype(auto) as_boxes(const Source& source) {
  if constexpr (holds_tracks<Source>) {
    return moving_boxes(source);
  } else {
    return source;
  }
}

template <class... Sources>
using ScalarOfMoving = ScalarOf<std::decay_t<decltype(as_boxes(std::declval<Sources>()))>...>;

}  // namespace detail

template <class A, class B, class T = detail::ScalarOfMoving<A, B>>
Array2<T> time_to_collision(const A& a, const B& b, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(detail::as_boxes(a)), second(detail::as_boxes(b));
  Array2<T> out(first.rows(), second.rows());
  time_to_collision(first, second, out, *workspace);
  return out;
}

template <class A, class B, class T = detail::ScalarOfMoving<A, B>>
Array1<T> time_to_collision_aligned(const A& a, const B& b, OptionalWorkspace workspace = {}) {
  const detail::Input<T> first(detail::as_boxes(a)), second(detail::as_boxes(b));
  Array1<T> out(first.rows());
  time_to_collision_aligned(first, second, out, *workspace);
  return out;
}

/// See `PathCheckViews`.
template <class T>
struct PathChecks {
  Array1<double> time;
  Indices obstacle;
  Array1<T> clearance;
};

/// The precision of `times` does not choose that of the call.
template <class P, class O, class S, class T = detail::ScalarOfMoving<P, O>,
          class = std::enable_if_t<std::is_floating_point_v<T>>>
PathChecks<T> check_paths(const P& paths, const O& obstacles, const S& times,
                          const PathOptions& options = {}, OptionalWorkspace workspace = {}) {
  const detail::Input<T> path_rows(paths), obstacle_rows(detail::as_boxes(obstacles));
  const detail::Input<double> samples(times);
  const std::int64_t count = samples.size() == 0 ? 0 : path_rows.rows() / samples.size();
  PathChecks<T> out{Array1<double>(count), Indices(count), Array1<T>(count)};
  check_paths(path_rows, obstacle_rows, samples, options,
              PathCheckViews<T>{out.time, out.obstacle, out.clearance}, *workspace);
  return out;
}

/// With the same tracks at each of the times, as `Tracker::predict` gives them.
template <class P, class Tracked, class S,
          class = std::enable_if_t<std::is_base_of_v<Track, Tracked>>>
PathChecks<double> check_paths(const P& paths, const std::vector<std::vector<Tracked>>& predictions,
                               const S& times, PathOptions options = {},
                               OptionalWorkspace workspace = {}) {
  const detail::Input<double> samples(times);
  const std::size_t steps = predictions.size();
  if (static_cast<std::int64_t>(steps) != samples.size()) {
    throw_error("check_paths: there are " + std::to_string(steps) + " predictions for " +
                std::to_string(samples.size()) + " times");
  }
  const std::size_t count = steps == 0 ? 0 : predictions[0].size();
  std::vector<Box<double>> boxes(count * steps);
  for (std::size_t step = 0; step < steps; ++step) {
    if (predictions[step].size() != count) {
      throw_error("check_paths: every prediction must have the same tracks");
    }
    for (std::size_t i = 0; i < count; ++i) boxes[i * steps + step] = predictions[step][i].box;
  }
  options.predicted = true;
  return check_paths(paths, boxes, samples.view(), options, *workspace);
}

}  // namespace yawbox
