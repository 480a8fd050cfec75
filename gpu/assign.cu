#include "block.cuh"
#include "device.cuh"
#include "jobs/anchors.hpp"
#include "layouts.hpp"
#include "views.hpp"
#include "yawbox/cuda/cuda.hpp"
#include "yawbox/geometry.hpp"

namespace yawbox::cuda {
namespace {

using Job = jobs::Assign<float>;
using Solid = geometry::Solid<float>;

/// An IoU above 0 and an index, packed so that the greatest word has the greatest IoU and then the
/// lowest index.
__device__ Word pack(float iou, int64_t index) {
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
  __device__ Anchor(const Job& job, int64_t index)
      : measure_(job.measure),
        solid_(geometry::solid_for(job.measure, geometry::box_at(job.anchors, index))),
        bounds_(geometry::culling_bounds(solid_)) {}

  __device__ float iou(const AssignScratch& s, int64_t box) const {
    return geometry::meet(bounds_, s.bounds[box])
               ? geometry::measure_pair(measure_, solid_, s.solids[box])
               : 0;
  }

 private:
  Measure measure_;
  Solid solid_;
  geometry::Bounds<float> bounds_;
};

/// The host cannot see a bad label or scene id, so such a box is made invalid.
__device__ void prepare_box(const Job& job, const AssignScratch& s, int64_t box) {
  Solid solid = geometry::solid_for(job.measure, geometry::box_at(job.boxes, box));
  const int32_t scene = job.scene_of(box);
  solid.x =
      geometry::nan_unless(job.labels(box) >= 1 && scene >= 0 && scene < job.scene_count, solid.x);
  s.solids[box] = solid;
  s.bounds[box] = geometry::culling_bounds(solid);
  s.claims[box] = 0;
  s.granted[box] = -1;
}

__device__ void claim(const Job& job, const AssignScratch& s, int64_t index) {
  const Anchor anchor(job, index);
  for (int64_t box = 0; box < job.boxes.rows(); ++box) {
    const float iou = anchor.iou(s, box);
    if (iou > 0) atomicMax(s.claims + box, pack(iou, index));
  }
}

/// Writes one row of the results, by the thresholds and by the `all_tied` rule.
__device__ void match(const Job& job, const AssignScratch& s, int64_t row) {
  const int64_t scene = row / job.anchors.rows();
  const int64_t index = row % job.anchors.rows();
  const Anchor anchor(job, index);
  int64_t own = -1;
  float best = -1;
  bool is_tied = false;
  for (int64_t box = 0; box < job.boxes.rows(); ++box) {
    if (job.scene_of(box) != scene || !geometry::is_valid(s.solids[box])) continue;
    const float iou = anchor.iou(s, box);
    is_tied = is_tied || (iou > 0 && iou == iou_of(s.claims[box]));
    own = iou > best ? box : own;
    best = geometry::max(iou, best);
  }
  const int32_t label = own < 0 ? 0 : job.label_for(job.labels(own), best);
  job.cls_labels.set(row, label);
  for (int64_t col = 0; col < job.targets.cols(); ++col) job.targets.set(row, col, 0);
  if (label > 0 || (is_tied && job.force_match == ForceMatch::all_tied))
    job.write_positive(row, index, own);
}

/// A block forces one scene's matches. It grants claims in turn, so more threads would mostly wait.
constexpr int force_threads = 256;

/// Grants one scene's strongest claim, again and again. A box whose anchor has gone meanwhile
/// claims its next best. Each turn ends a claim or moves it past a granted anchor, so the loop
/// ends.
__device__ void force_one_per_box(const Job& job, const AssignScratch& s, int64_t scene) {
  const int64_t boxes = job.boxes.rows();
  const auto is_granted = [&](int64_t anchor, int64_t first, int64_t step) {
    for (int64_t box = first; box < boxes; box += step) {
      if (job.scene_of(box) == scene && s.granted[box] == anchor) return true;
    }
    return false;
  };
  __shared__ Word strongest;
  const int thread = thread_index();
  while (true) {
    if (thread == 0) strongest = 0;
    __syncthreads();
    for (int64_t box = thread; box < boxes; box += force_threads) {
      if (job.scene_of(box) == scene && s.claims[box] != 0)
        atomicMax(&strongest, pack(iou_of(s.claims[box]), box));
    }
    __syncthreads();
    if (strongest == 0) return;
    const int32_t box = index_of(strongest);
    const int32_t wanted = index_of(s.claims[box]);
    const bool is_gone = __syncthreads_or(is_granted(wanted, thread, force_threads)) != 0;
    if (thread == 0) s.claims[box] = 0;
    if (thread == 0 && !is_gone) {
      s.granted[box] = wanted;
      job.write_positive(scene * job.anchors.rows() + wanted, wanted, box);
    }
    if (!is_gone) continue;
    __syncthreads();
    for (int64_t index = thread; index < job.anchors.rows(); index += force_threads) {
      const float iou = Anchor(job, index).iou(s, box);
      if (iou > 0 && !is_granted(index, 0, 1)) atomicMax(s.claims + box, pack(iou, index));
    }
  }
}

}  // namespace

void assign_anchor_targets(DeviceView<const float> anchors, DeviceView<const float> gt_boxes,
                           DeviceView<const int32_t> gt_labels, float matched_threshold,
                           float unmatched_threshold, const AssignOptions& options,
                           DeviceView<int32_t> cls_labels, DeviceView<float> box_reg_targets,
                           const Workspace& workspace) {
  const Job job = jobs::assign_anchor_targets(
      anchors.on_device(), gt_boxes.on_device(), gt_labels.on_device(), matched_threshold,
      unmatched_threshold,
      {options.match_height, options.force_match, on_device(options.gt_batch), options.batch_size},
      cls_labels.on_device(), box_reg_targets.on_device());
  const auto scratch = lay_out<AssignScratch>("assign_anchor_targets", workspace, gt_boxes.rows());
  Stream stream = workspace.stream;
  for_each_index(gt_boxes.rows(), stream,
                 [=] __device__(int64_t box) { prepare_box(job, scratch, box); });
  for_each_index(anchors.rows(), stream,
                 [=] __device__(int64_t index) { claim(job, scratch, index); });
  for_each_index(job.scene_count * anchors.rows(), stream,
                 [=] __device__(int64_t row) { match(job, scratch, row); });
  if (job.force_match != ForceMatch::one_per_box) return;
  for_each_block<force_threads>(job.scene_count, stream, [=] __device__(int scene) {
    force_one_per_box(job, scratch, scene);
  });
}

}  // namespace yawbox::cuda
