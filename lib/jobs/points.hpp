#pragma once

#include <cstdint>

#include "core/arguments.hpp"
#include "jobs/ids.hpp"
#include "yawbox/points.hpp"

namespace yawbox::jobs {

/// The inputs of a point query.
template <class T>
struct Points {
  View<const T> points, boxes;
  View<const std::int32_t> point_scenes, box_scenes;  ///< both empty for one scene
};

template <class T>
Points<T> points_and_boxes(const detail::Arguments& check, View<const T> points,
                           View<const T> boxes, const PointsOptions& options = {}) {
  check.points("points", points);
  check.boxes("boxes", boxes);
  check.together("pos_batch", options.pos_batch.has_value(), "box_batch",
                 options.box_batch.has_value());
  return {points, boxes, check.list_or_empty("pos_batch", options.pos_batch, points.rows()),
          check.list_or_empty("box_batch", options.box_batch, boxes.rows())};
}

}  // namespace yawbox::jobs
