#pragma once

#include <cstdint>

#include "core/arguments.hpp"
#include "jobs/ids.hpp"
#include "yawbox/nms.hpp"

namespace yawbox::jobs {

template <class T>
struct Nms {
  View<const T> boxes, scores;
  View<const std::int32_t> labels, scenes;  ///< empty where not given
  NmsMode mode;
  T threshold;
  std::int64_t pre_max_keep, max_keep;  ///< at most the number of boxes, and `pre_max_keep`
  View<std::int32_t> keep;
};

inline void check_nms_threshold(const detail::Arguments& check, const char* name, double threshold,
                                NmsMode mode) {
  check.not_negative(name, threshold);
  if (mode != NmsMode::circle) check.share(name, threshold);
}

template <class T>
Nms<T> nms3d(View<const T> boxes, View<const T> scores, T threshold, const NmsOptions& options,
             View<std::int32_t> keep, const detail::Arguments& check = detail::Arguments("nms3d")) {
  check.boxes("boxes", boxes);
  check_nms_threshold(check, "threshold", threshold, options.mode);
  const std::int64_t rows = boxes.rows();
  const std::int64_t pre_max_keep = check.cap("pre_max_keep", options.pre_max_keep, rows);
  const std::int64_t max_keep = check.cap("max_keep", options.max_keep, pre_max_keep);
  return {boxes,
          check.list("scores", scores, rows),
          check.list_or_empty("labels", options.labels, rows),
          check.list_or_empty("batch", options.batch, rows),
          options.rotated && options.mode != NmsMode::circle ? NmsMode::bev : options.mode,
          threshold,
          pre_max_keep,
          max_keep,
          check.room("keep", keep, options.batch && max_keep > 0 ? rows : max_keep)};
}

}  // namespace yawbox::jobs
