// Anchors, and their targets. Assignment works from each box to the anchors that it overlaps, so
// the cost follows the overlaps and no anchors x boxes matrix exists.

#include "yawbox/anchors.hpp"

#include <algorithm>
#include <tuple>

#include "core/fill.hpp"
#include "core/groups.hpp"
#include "core/scratch.hpp"
#include "jobs/anchors.hpp"
#include "kernels/dispatch.hpp"
#include "reserve.hpp"

namespace yawbox {
namespace {

using detail::room_for;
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

  static int64_t scratch_bytes(const Limits& limits) {
    return kernels::scratch_needs().index_anchors(limits.anchors) +
           room_for<int32_t>(limits.anchors) + room_for<Match>(limits.anchors) +
           room_for<Claim<T>>(limits.boxes);
  }

  /// The results start as background.
  void match_scene(const detail::Group& scene) {
    Claim<T>* end = claims_;
    for (const int32_t box : scene) {
      if (geometry::is_valid(geometry::box_at(job_.boxes, box))) *end++ = offer(box);
    }
    if (end == claims_) return;
    const int32_t first_box = claims_->box;
    end = std::remove_if(claims_, end, [](const Claim<T>& claim) { return claim.iou == 0; });
    if (job_.force_match == ForceMatch::all_tied) {
      force_all_tied(end);
    } else {
      force_one_per_box(end);
    }
    write_results(scene.id * job_.anchors.rows(), first_box);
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
      if (claim.iou > 0) {
        std::push_heap(claims_, end);
      } else {
        --end;
      }
    }
  }

  void write_results(int64_t first_row, int32_t first_box) {
    const auto write = [&](int32_t anchor, int32_t box, int32_t label) {
      if (label > 0) {
        job_.write_positive(first_row + anchor, anchor, box);
      } else {
        job_.cls_labels.set(first_row + anchor, label);
      }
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
  for (int32_t box = 0; box < job.boxes.rows(); ++box) {
    const int32_t scene = job.scene_of(box);
    check.element(job.labels(box) >= 1, "gt_labels", box, "at least 1", job.labels(box));
    check.element(scene >= 0 && scene < job.scene_count, "gt_batch", box,
                  "from 0 to batch_size - 1", scene);
  }
  detail::fill(job.cls_labels, 0);
  detail::fill(job.targets, 0);
  if (job.boxes.rows() == 0 || job.anchors.rows() == 0) return;

  detail::Scratch scratch(workspace);
  const auto scene_of = [&](int32_t box) { return job.scene_of(box); };
  const detail::Groups scenes(job.boxes.rows(), scene_of, scratch);
  Matcher<T> matcher(job, scratch);
  for (const detail::Group& scene : scenes) matcher.match_scene(scene);
}

}  // namespace

std::int64_t anchor_count(const AnchorGrid& grid, const AnchorShapes& shapes) {
  return jobs::total_anchors(detail::Arguments("anchor_count"), grid, shapes);
}

int64_t detail::assignment_bytes(const Limits& limits) {
  return Groups::held_bytes(limits.boxes, limits.boxes) +
         std::max(Groups::working_bytes(limits.boxes), Matcher<double>::scratch_bytes(limits));
}

#define YAWBOX_OVERLOADS(T)                                                                        \
  void generate_anchors(const AnchorGrid& grid, const AnchorShapes& shapes, View<T> anchors,       \
                        Workspace& workspace) {                                                    \
    jobs::generate_anchors(grid, shapes, anchors,                                                  \
                           [&](const auto& layer) { kernels::run(layer, workspace); });            \
  }                                                                                                \
                                                                                                   \
  void assign_anchor_targets(                                                                      \
      View<const T> anchors, View<const T> gt_boxes, View<const std::int32_t> gt_labels,           \
      T matched_threshold, T unmatched_threshold, const AssignOptions& options,                    \
      View<std::int32_t> cls_labels, View<T> box_reg_targets, Workspace& workspace) {              \
    assign(jobs::assign_anchor_targets(anchors, gt_boxes, gt_labels, matched_threshold,            \
                                       unmatched_threshold, options, cls_labels, box_reg_targets), \
           workspace);                                                                             \
  }
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
