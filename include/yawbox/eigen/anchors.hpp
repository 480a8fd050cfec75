#pragma once

#include <algorithm>

#include "yawbox/anchors.hpp"
#include "yawbox/eigen/arrays.hpp"

namespace yawbox {

template <class T = float>
Array2<T> generate_anchors(const AnchorGrid& grid, const AnchorShapes& shapes) {
  Array2<T> anchors(anchor_count(grid, shapes), 7);
  Workspace workspace;
  generate_anchors(grid, shapes, anchors, workspace);
  return anchors;
}

template <class T>
struct AnchorTargets {
  Indices cls_labels;
  Array2<T> box_reg_targets;
};

template <class A, class G>
AnchorTargets<detail::ScalarOf<A>> assign_anchor_targets(const Eigen::DenseBase<A>& anchors,
                                                         const Eigen::DenseBase<G>& gt_boxes,
                                                         View<const std::int32_t> gt_labels,
                                                         detail::ScalarOf<A> matched_threshold,
                                                         detail::ScalarOf<A> unmatched_threshold,
                                                         const AssignOptions& options = {}) {
  const Eigen::Index rows = anchors.rows() * std::max(options.batch_size.value_or(1), 0);
  AnchorTargets<detail::ScalarOf<A>> out;
  out.cls_labels.resize(rows);
  out.box_reg_targets.resize(rows, std::max<Eigen::Index>(gt_boxes.cols(), 7));
  Workspace workspace;
  assign_anchor_targets(detail::stored(anchors), detail::stored(gt_boxes), gt_labels,
                        matched_threshold, unmatched_threshold, options, out.cls_labels,
                        out.box_reg_targets, workspace);
  return out;
}

}  // namespace yawbox
