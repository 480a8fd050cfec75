#include "block.cuh"
#include "device.cuh"
#include "jobs/anchors.hpp"
#include "layouts.hpp"
#include "views.hpp"
#include "yawbox/cuda/cuda.hpp"
#include "yawbox/geometry.hpp"

namespace yawbox::cuda {
namespace {

using AssignJob = jobs::Assign<float>;
using Solid = geometry::Solid<float>;

/// An IoU and an index, packed so that the greatest word has the greatest IoU and then the lowest
/// index. No overlap gives 0, whose index is -1.
__device__ Word pack(float iou, int64_t index) {
  if (!(iou > 0)) return 0;
  return joined(geometry::bit_cast<std::uint32_t>(iou), ~static_cast<std::uint32_t>(index));
}
__device__ float iou_of(Word packed) {
  return geometry::bit_cast<float>(static_cast<std::uint32_t>(packed >> 32));
}
__device__ int32_t index_of(Word packed) {
  return static_cast<int32_t>(~static_cast<std::uint32_t>(packed));
}

/// One anchor, ready to meet boxes.
class Anchor {
 public:
  __device__ Anchor(const AssignJob& job, int64_t index)
      : measure_(job.measure),
        solid_(geometry::solid_for(job.measure, geometry::box_at(job.anchors, index))),
        bounds_(geometry::culling_bounds(solid_)) {}

  __device__ float iou(const AssignScratch& s, int64_t box) const {
    return geometry::meet(bounds_, s.bounds[box])
               ? geometry::measure_pair(measure_, solid_, s.solids[box])
               : 0;
  }

  /// Calls `visit(box)`, in rising order, for each box that `is_wanted` and is near the anchors of
  /// this warp, which are mostly neighbours. All lanes must call it.
  template <class IsWanted, class Visit>
  __device__ void for_each_near_box(const AssignJob& job, const AssignScratch& s,
                                    const IsWanted& is_wanted, const Visit& visit) const {
    constexpr int64_t few_boxes = 4;  // quicker to visit than the warp's bounds are to find
    if (job.boxes.rows() <= few_boxes) {
      for (int64_t box = 0; box < job.boxes.rows(); ++box) {
        if (is_wanted(box)) visit(box);
      }
      return;
    }
    constexpr float far = geometry::infinity;
    geometry::Bounds<float> all = geometry::enclose({far, far, -far, -far}, bounds_);
    for (int step = 1; step < warp_size; step *= 2) {
      const auto other = [&](float own) { return __shfl_xor_sync(all_lanes, own, step); };
      all = geometry::enclose(
          all, {other(all.min_x), other(all.min_y), other(all.max_x), other(all.max_y)});
    }
    for (int64_t first = 0; first < job.boxes.rows(); first += warp_size) {
      const int64_t box = first + lane_index();
      std::uint32_t near =
          ballot(box < job.boxes.rows() && is_wanted(box) && geometry::meet(all, s.bounds[box]));
      while (near != 0) visit(first + take_lowest(near));
    }
  }

 private:
  Measure measure_;
  Solid solid_;
  geometry::Bounds<float> bounds_;
};

/// The host cannot see a bad label or scene id, so such a box is made invalid.
__device__ void prepare_box(const AssignJob& job, const AssignScratch& s, int64_t box) {
  Solid solid = geometry::solid_for(job.measure, geometry::box_at(job.boxes, box));
  const int32_t scene = job.scene_of(box);
  solid.x =
      geometry::nan_unless(job.labels(box) >= 1 && scene >= 0 && scene < job.scene_count, solid.x);
  s.solids[box] = solid;
  s.bounds[box] = geometry::culling_bounds(solid);
  s.claims[box] = {0, INT32_MAX, -1, -1, -1};
}

/// A thread takes an anchor. Those past the last anchor only help their warp.
constexpr int anchor_threads = 128;

__device__ void claim(const AssignJob& job, const AssignScratch& s, int64_t index) {
  const Anchor anchor(job, min(index, job.anchors.rows() - 1));
  anchor.for_each_near_box(
      job, s, [](int64_t /*box*/) { return true; },
      [&](int64_t box) {
        const float iou = anchor.iou(s, box);
        if (!(iou > 0) || index >= job.anchors.rows()) return;
        atomicMax(&s.claims[box].best, pack(iou, index));
        atomicMin(&s.claims[box].first, static_cast<int32_t>(index));
        atomicMax(&s.claims[box].last, static_cast<int32_t>(index));
      });
}

/// Stands in `cls_labels` for an anchor that a box has got, until all boxes are settled.
constexpr int32_t taken = -2;

__device__ void grant(const AssignJob& job, const AssignScratch& s, int32_t box, int32_t anchor) {
  s.claims[box].granted = anchor;
  job.cls_labels.set(job.scene_of(box) * job.anchors.rows() + anchor, taken);
}

/// The first valid box of a scene, or -1. All lanes must call it.
__device__ int64_t first_box_of(const AssignJob& job, const AssignScratch& s, int64_t scene) {
  for (int64_t first = 0; first < job.boxes.rows(); first += warp_size) {
    const int64_t box = first + lane_index();
    std::uint32_t found = ballot(box < job.boxes.rows() && job.scene_of(box) == scene &&
                                 geometry::is_valid(s.solids[box]));
    if (found != 0) return first + take_lowest(found);
  }
  return -1;
}

/// Each lane that `has_row` brings the next row to set to 0. Rows that lie end to end are shared
/// out by their order in memory, which takes fewer transactions.
__device__ void clear_rows(const View<float>& out, int64_t row, bool has_row) {
  const int lanes = __popc(ballot(has_row));
  const bool is_one_run = out.row_stride() == out.cols() * out.col_stride();
  char* value = is_one_run ? out.address(row - lane_index(), lane_index()) : out.address(row);
  const int64_t step = out.col_stride() * (is_one_run ? lanes : 1);
#pragma unroll 1
  for (int col = 0; has_row && col < out.cols(); ++col, value += step) detail::write(value, 0.0F);
  __syncwarp();
}

/// Writes one row of the results, by the thresholds and by the `all_tied` rule. Under the other
/// rule, it settles a box that no other can take its best anchor from, as most are.
__device__ void match(const AssignJob& job, const AssignScratch& s, int64_t scene, int64_t index) {
  const int64_t anchors = job.anchors.rows();
  const int64_t row = scene * anchors + index;
  const Anchor anchor(job, min(index, anchors - 1));
  int64_t own = first_box_of(job, s, scene);
  float best = 0;
  bool is_tied = false;
  anchor.for_each_near_box(
      job, s, [&](int64_t box) { return job.scene_of(box) == scene; },
      [&](int64_t box) {
        const float iou = anchor.iou(s, box);
        is_tied = is_tied || (iou > 0 && iou == iou_of(s.claims[box].best));
        own = iou > best ? box : own;
        best = geometry::max(iou, best);
      });
  clear_rows(job.targets, row, index < anchors);
  if (index >= anchors) return;
  const int32_t label = own < 0 ? 0 : job.label_for(job.labels(own), best);
  job.cls_labels.set(row, label);
  if (label > 0 || (is_tied && job.force_match == ForceMatch::all_tied))
    job.write_positive(row, index, own);
  if (job.force_match == ForceMatch::one_per_box && best > 0 &&
      s.claims[own].best == pack(best, index))
    grant(job, s, static_cast<int32_t>(own), static_cast<int32_t>(index));
}

/// A block forces one scene's matches.
constexpr int force_threads = 512;

/// The greatest `word_at(i)` from `begin` to `end`, or 0. All threads of the block must call it.
template <class WordAt>
__device__ Word greatest(int64_t begin, int64_t end, const WordAt& word_at) {
  __shared__ Word found;
  if (thread_index() == 0) found = 0;
  __syncthreads();
  for (int64_t i = begin + thread_index(); i < end; i += force_threads) {
    if (const Word word = word_at(i); word != 0) atomicMax(&found, word);
  }
  __syncthreads();
  const Word result = found;
  __syncthreads();
  return result;
}

/// The CPU grants the strongest claim, again and again. A box and an anchor that are each other's
/// best would meet in that order too, so this grants such pairs as it finds them: it goes from a
/// box to its best anchor, and on to that anchor's best box. A box searches the anchors only when
/// it is first reached and after a box that it waited for, so k boxes make 2k searches at most. A
/// search covers the rows from the first anchor that the box overlaps to the last.
__device__ void force_one_per_box(const AssignJob& job, const AssignScratch& s, int64_t scene) {
  const int64_t boxes = job.boxes.rows();
  const int64_t first_row = scene * job.anchors.rows();
  const auto is_taken = [&](int64_t anchor) { return job.cls_labels(first_row + anchor) == taken; };
  const auto is_open = [&](int64_t box) {
    return job.scene_of(box) == scene && s.claims[box].granted < 0 && s.claims[box].best != 0;
  };
  const auto first_open = [&] {
    return index_of(greatest(0, boxes, [&](int64_t b) { return is_open(b) ? pack(1, b) : 0; }));
  };
  const auto best_anchor = [&](int32_t box) {
    const Claim& claim = s.claims[box];
    if (!is_taken(index_of(claim.best))) return claim.best;
    return greatest(claim.first, claim.last + 1, [&](int64_t anchor) {
      return is_taken(anchor) ? 0 : pack(Anchor(job, anchor).iou(s, box), anchor);
    });
  };
  const auto best_box = [&](int32_t index) {
    const Anchor anchor(job, index);
    return index_of(
        greatest(0, boxes, [&](int64_t b) { return is_open(b) ? pack(anchor.iou(s, b), b) : 0; }));
  };

  for (int32_t box = first_open(); box >= 0;) {
    const Word best = best_anchor(box);
    const int32_t rival = best == 0 ? box : best_box(index_of(best));
    const int32_t next = rival == box ? s.claims[box].waiting : rival;
    if (thread_index() == 0) {
      s.claims[box].best = best;
      if (rival != box) s.claims[rival].waiting = box;
      if (rival == box && best != 0) grant(job, s, box, index_of(best));
    }
    __syncthreads();
    box = next >= 0 ? next : first_open();
  }
  for (int64_t box = thread_index(); box < boxes; box += force_threads) {
    if (job.scene_of(box) != scene) continue;
    if (const int32_t anchor = s.claims[box].granted; anchor >= 0)
      job.write_positive(first_row + anchor, anchor, box);
  }
}

}  // namespace

void assign_anchor_targets(DeviceView<const float> anchors, DeviceView<const float> gt_boxes,
                           DeviceView<const int32_t> gt_labels, float matched_threshold,
                           float unmatched_threshold, const AssignOptions& options,
                           DeviceView<int32_t> cls_labels, DeviceView<float> box_reg_targets,
                           const Workspace& workspace) {
  const AssignJob job = jobs::assign_anchor_targets(
      anchors.on_device(), gt_boxes.on_device(), gt_labels.on_device(), matched_threshold,
      unmatched_threshold,
      {options.match_height, options.force_match, on_device(options.gt_batch), options.batch_size},
      cls_labels.on_device(), box_reg_targets.on_device());
  const auto scratch = lay_out<AssignScratch>("assign_anchor_targets", workspace, gt_boxes.rows());
  Stream stream = workspace.stream;
  for_each_index(gt_boxes.rows(), stream,
                 [=] __device__(int64_t box) { prepare_box(job, scratch, box); });
  const auto blocks = static_cast<int>(parts_of(anchors.rows(), anchor_threads));
  for_each_block<anchor_threads>(blocks, stream, [=] __device__(int block) {
    claim(job, scratch, int64_t{block} * anchor_threads + thread_index());
  });
  for_each_block<anchor_threads>(job.scene_count * blocks, stream, [=] __device__(int block) {
    match(job, scratch, block / blocks, int64_t{block % blocks} * anchor_threads + thread_index());
  });
  if (job.force_match != ForceMatch::one_per_box) return;
  for_each_block<force_threads>(job.scene_count, stream, [=] __device__(int scene) {
    force_one_per_box(job, scratch, scene);
  });
}

}  // namespace yawbox::cuda
