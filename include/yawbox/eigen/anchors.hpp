#pragma once

#include <algorithm>

#include "yawbox/anchors.hpp"
#include "yawbox/eigen/arrays.hpp"

namespace yawbox {

template <class T = float>
Array2<T> generate_anchors(const AnchorGrid& grid, const AnchorShapes& shapes,
                           OptionalWorkspace workspace = {}) {
  Array2<T> anchors(anchor_count(grid, shapes), 7);
  generate_anchors(grid, shapes, anchors, *workspace);
  return anchors;
}

template <class T>
struct AnchorTargets {
  Indices cls_labels;
  Array2<T> box_reg_targets;
};

template <class A, class G, class L = View<const std::int32_t>, class T = detail::ScalarOf<A, G>>
AnchorTargets<T> assign_anchor_targets(const A& anchors, const G& gt_boxes, const L& gt_labels,
                                       detail::ScalarOf<A, G> matched_threshold,
                                       detail::ScalarOf<A, G> unmatched_threshold,
                                       const AssignOptions& options = {},
                                       OptionalWorkspace workspace = {}) {
  const detail::Input<T> anchor_rows(anchors), box_rows(gt_boxes);
  const Eigen::Index rows = anchor_rows.rows() * std::max(options.batch_size.value_or(1), 0);
  AnchorTargets<T> out;
  out.cls_labels.resize(rows);
  out.box_reg_targets.resize(rows, std::max<Eigen::Index>(box_rows.cols(), 7));
  assign_anchor_targets(anchor_rows, box_rows, detail::IdsInput(gt_labels), matched_threshold,
                        unmatched_threshold, options, out.cls_labels, out.box_reg_targets,
                        *workspace);
  return out;
}

}  // namespace yawbox
