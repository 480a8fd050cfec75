// Works from each box to the anchors that it overlaps, so the cost follows the overlaps and no
// anchors x boxes matrix exists.

#include <algorithm>
#include <tuple>

#include "core/fill.hpp"
#include "core/radix_sort.hpp"
#include "core/scratch.hpp"
#include "jobs/anchors.hpp"
#include "kernels/dispatch.hpp"
#include "yawbox/anchors.hpp"

namespace yawbox {
namespace {

using std::int32_t;
using std::int64_t;

/// A box, and the best anchor open to it.
template <class T>
struct Claim {
  T iou;
  int32_t box;
  int32_t anchor;

  /// Greater IoU goes first, then the earlier box.
  bool operator<(const Claim& other) const {
    return std::tie(iou, other.box) < std::tie(other.iou, box);
  }
};

/// Matches one scene after another against the same anchors.
template <class T>
class Matcher {
 public:
  Matcher(const jobs::Assign<T>& job, detail::Scratch& scratch)
      : job_(job),
        kernels_(kernels::kernels_for<T>(scratch.workspace())),
        index_{job.anchors, job.measure, kernels_.index_anchors(job.anchors, job.measure, scratch)},
        slots_(scratch.take<int32_t>(job.anchors.rows())),
        matches_(scratch.take<Match>(job.anchors.rows())),
        claims_(scratch.take<Claim<T>>(job.boxes.rows())) {
    std::fill_n(slots_, job.anchors.rows(), no_slot);
  }

  /// For the valid boxes of one scene, in input order. The results start as background.
  void match_scene(int64_t scene, const detail::Keyed<std::uint32_t>* boxes, int64_t count) {
    for (int64_t i = 0; i < count; ++i) claims_[i] = offer(boxes[i].index);
    Claim<T>* end =
        std::remove_if(claims_, claims_ + count, [](const Claim<T>& c) { return c.iou == 0; });
    job_.force_match == ForceMatch::all_tied ? force_all_tied(end) : force_one_per_box(end);
    write_results(scene * job_.anchors.rows(), boxes[0].index);
  }

 private:
  /// An anchor that overlaps some box, and its own box.
  struct Match {
    T iou;
    int32_t anchor;
    int32_t box;
    bool is_forced;
  };
  static constexpr int32_t no_slot = -1;

  /// Calls `visit(anchor, iou)` for each IoU above 0, in the anchors' order.
  template <class Visit>
  void for_each_overlap(int32_t box, const Visit& visit) const {
    kernels_.overlap_anchors(index_, geometry::box_at(job_.boxes, box),
                             [&](int32_t first, std::uint32_t set, const T* ious) {
                               for (; set != 0; set &= set - 1)
                                 visit(first + __builtin_ctz(set), ious[__builtin_ctz(set)]);
                             });
  }

  /// Makes `box` the own box of each anchor that has no better one yet.
  Claim<T> offer(int32_t box) {
    Claim<T> best{0, box, 0};
    for_each_overlap(box, [&](int32_t anchor, T iou) {
      if (iou > best.iou) best = {iou, box, anchor};
      if (slots_[anchor] == no_slot) {
        slots_[anchor] = match_count_;
        matches_[match_count_++] = {iou, anchor, box, false};
      } else if (iou > match_of(anchor).iou) {
        match_of(anchor) = {iou, anchor, box, false};
      }
    });
    return best;
  }

  void force_all_tied(const Claim<T>* end) {
    for (const Claim<T>* claim = claims_; claim != end; ++claim) {
      for_each_overlap(claim->box, [&](int32_t anchor, T iou) {
        match_of(anchor).is_forced |= iou == claim->iou;
      });
    }
  }

  /// Grants the strongest claim. A box whose anchor has gone meanwhile claims its next best.
  void force_one_per_box(Claim<T>* end) {
    std::make_heap(claims_, end);
    while (end != claims_) {
      std::pop_heap(claims_, end);
      Claim<T>& claim = end[-1];
      Match& wanted = match_of(claim.anchor);
      claim.iou = 0;
      if (wanted.is_forced) {
        for_each_overlap(claim.box, [&](int32_t anchor, T iou) {
          if (iou > claim.iou && !match_of(anchor).is_forced) claim = {iou, claim.box, anchor};
        });
      } else {
        wanted.box = claim.box;
        wanted.is_forced = true;
      }
      claim.iou > 0 ? std::push_heap(claims_, end) : void(--end);
    }
  }

  void write_results(int64_t first_row, int32_t first_box) {
    const auto write = [&](int32_t anchor, int32_t box, int32_t label) {
      label > 0 ? job_.write_positive(first_row + anchor, anchor, box)
                : job_.cls_labels.set(first_row + anchor, label);
    };
    // With a threshold of 0 an anchor that overlaps nothing is no background. All boxes tie for it.
    if (const int32_t label = job_.label_for(job_.labels(first_box), 0); label != 0) {
      for (int32_t anchor = 0; anchor < job_.anchors.rows(); ++anchor) {
        if (slots_[anchor] == no_slot) write(anchor, first_box, label);
      }
    }
    for (; match_count_ > 0; --match_count_) {
      const Match& match = matches_[match_count_ - 1];
      const int32_t label = job_.labels(match.box);
      write(match.anchor, match.box, match.is_forced ? label : job_.label_for(label, match.iou));
      slots_[match.anchor] = no_slot;
    }
  }

  Match& match_of(int32_t anchor) { return matches_[slots_[anchor]]; }

  const jobs::Assign<T>& job_;
  const kernels::Kernels<T>& kernels_;
  kernels::AnchorIndex<T> index_;
  int32_t* slots_;  ///< each anchor's place in `matches_`
  Match* matches_;
  int32_t match_count_ = 0;
  Claim<T>* claims_;
};

template <class T>
void assign(const jobs::Assign<T>& job, Workspace& workspace) {
  const detail::Arguments check("assign_anchor_targets");
  detail::Scratch scratch(workspace);
  auto* boxes = scratch.take<detail::Keyed<std::uint32_t>>(job.boxes.rows());
  int64_t count = 0;
  for (int32_t box = 0; box < job.boxes.rows(); ++box) {
    const int32_t scene = job.scene_of(box);
    check.element(job.labels(box) >= 1, "gt_labels", box, "at least 1", job.labels(box));
    check.element(scene >= 0 && scene < job.scene_count, "gt_batch", box,
                  "from 0 to batch_size - 1", scene);
    if (geometry::is_valid(geometry::box_at(job.boxes, box)))
      boxes[count++] = {static_cast<std::uint32_t>(scene), box};
  }
  detail::fill(job.cls_labels, 0);
  detail::fill(job.targets, 0);
  if (count == 0 || job.anchors.rows() == 0) return;

  detail::radix_sort(boxes, count, workspace);
  Matcher<T> matcher(job, scratch);
  for (int64_t begin = 0, end = 0; begin < count; begin = end) {
    while (end < count && boxes[end].key == boxes[begin].key) ++end;
    matcher.match_scene(boxes[begin].key, boxes + begin, end - begin);
  }
}

}  // namespace

void assign_anchor_targets(View<const float> anchors, View<const float> gt_boxes,
                           View<const std::int32_t> gt_labels, float matched_threshold,
                           float unmatched_threshold, const AssignOptions& options,
                           View<std::int32_t> cls_labels, View<float> box_reg_targets,
                           Workspace& workspace) {
  assign(jobs::assign_anchor_targets(anchors, gt_boxes, gt_labels, matched_threshold,
                                     unmatched_threshold, options, cls_labels, box_reg_targets),
         workspace);
}
void assign_anchor_targets(View<const double> anchors, View<const double> gt_boxes,
                           View<const std::int32_t> gt_labels, double matched_threshold,
                           double unmatched_threshold, const AssignOptions& options,
                           View<std::int32_t> cls_labels, View<double> box_reg_targets,
                           Workspace& workspace) {
  assign(jobs::assign_anchor_targets(anchors, gt_boxes, gt_labels, matched_threshold,
                                     unmatched_threshold, options, cls_labels, box_reg_targets),
         workspace);
}

}  // namespace yawbox
