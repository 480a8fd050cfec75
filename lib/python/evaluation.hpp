#pragma once

// The classes that both the evaluations and their files use.

#include "binding/def.hpp"
#include "yawbox/kitti.hpp"
#include "yawbox/matches.hpp"

namespace yawbox::python {

YAWBOX_BOTH(YAWBOX_OPTIONS, BoxMatches,
            "All that average precision needs to know of a batch, at any IoU threshold. It is "
            "small, and can be pickled.\n\n"
            "`pred_gt` is the position in `gt_labels` of each prediction's best box, or -1. "
            "`pred_index` and `gt_index` are rows of the input.",
            pred_scores, pred_labels, pred_iou, pred_gt, pred_ignore_iou, gt_labels, pred_index,
            gt_index);

YAWBOX_COLUMNS(Mistake, "Mistakes",
               "Misses, each a row of the truth, and false alarms, each a row of the predictions. "
               "`closest` is the best IoU, or the least distance, to a box of the other side.",
               is_miss, row, closest);

template <std::size_t count>
std::vector<std::string> names_of(const std::array<const char*, count>& names) {
  return {names.begin(), names.end()};
}

YAWBOX_OPTIONS(ImageBox, "A rectangle in pixels.", left, top, right, bottom);
YAWBOX_OPTIONS(KittiObject, "A line of KITTI's labels or results, in the rectified camera frame.",
               type, truncation, occlusion, alpha, image_box, height, width, length, location,
               rotation_y, score, line);

}  // namespace yawbox::python
