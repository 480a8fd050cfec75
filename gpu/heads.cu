#include "core/radix_sort.hpp"
#include "device.cuh"
#include "kernels/head_units.hpp"
#include "suppress.cuh"
#include "yawbox/cuda/cuda.hpp"

namespace yawbox::cuda {
namespace {

/// False for a unit that does not pass.
template <class Job>
__device__ bool decode_unit(const Job& job, int32_t unit, jobs::Candidate& candidate) {
  const kernels::UnitPack pack(job.head, &unit);
  const kernels::UnitScores scored = kernels::score_units(job.head, pack);
  if (!(scored.scores >= 0)) return false;
  kernels::store_candidates(&candidate, pack, scored, kernels::decode_units(job, pack));
  return geometry::is_valid(candidate.box);
}

template <class Job>
void run_head(const char* function, const Job& job, DeviceView<int32_t> count,
              const Workspace& workspace) {
  const jobs::Head& head = job.head;
  const int64_t units = head.logits.rows() * head.units_per_row;
  const View<int32_t> result = detail::Arguments(function).list("count", count.on_device(), 1);
  const auto scratch = lay_out<HeadScratch>(function, workspace, units, head.pre_max);
  Stream stream = workspace.stream;

  // The keys land in any order; sorting them settles it.
  for_each_index(1, stream, [=] __device__(int64_t /*i*/) { *scratch.passed_count = 0; });
  for_each_index(units, stream, [=] __device__(int64_t unit) {
    jobs::Candidate candidate;
    if (!decode_unit(job, static_cast<int32_t>(unit), candidate)) return;
    scratch.sort.keys[atomicAdd(scratch.passed_count, 1)] = {
        detail::descending_key(candidate.score), candidate.unit};
  });
  const SortKey* sorted = sort_keys(scratch.sort, {scratch.passed_count, units}, stream);

  // Decoding the best once more costs less than keeping a box for every unit.
  const Suppression suppression{scratch.suppress,
                                {scratch.passed_count, head.pre_max},
                                head.nms_mode,
                                head.nms_threshold,
                                head.post_max};
  suppress(suppression, stream, [=] __device__(int64_t rank) {
    jobs::Candidate& candidate = scratch.candidates[rank];
    decode_unit(job, sorted[rank].index, candidate);
    return Ranked{geometry::solid_for(job.head.nms_mode, candidate.box, job.head.nms_threshold),
                  job.head.nms_per_class ? candidate.label : 0, 0, 0};
  });

  for_each_index(head.post_max + 1, stream, [=] __device__(int64_t row) {
    const int64_t kept = Count{scratch.suppress.kept_count, job.head.post_max}.get();
    if (row < kept) write_detection(job.head, row, scratch.candidates[scratch.suppress.kept[row]]);
    if (row == kept) result.set(0, static_cast<int32_t>(kept));
  });
}

yawbox::DetectionViews on_device(const DetectionViews& out) {
  return {out.boxes.on_device(), out.scores.on_device(), out.labels.on_device(),
          out.sources.on_device()};
}

}  // namespace

void decode_anchor_head(const AnchorHead& head, const AnchorTensors& tensors,
                        const DetectionViews& out, DeviceView<int32_t> count,
                        const Workspace& workspace) {
  const yawbox::AnchorTensors inputs{tensors.class_logits.on_device(),
                                     tensors.residuals.on_device(),
                                     tensors.direction_logits.on_device()};
  run_head("decode_anchor_head", jobs::decode_anchor_head(head, inputs, on_device(out)), count,
           workspace);
}

void decode_heatmap_head(const HeatmapHead& head, const HeatmapTensors& tensors,
                         const DetectionViews& out, DeviceView<int32_t> count,
                         const Workspace& workspace) {
  const yawbox::HeatmapTensors inputs{
      tensors.class_logits.on_device(), tensors.offset.on_device(),   tensors.z.on_device(),
      tensors.log_sides.on_device(),    tensors.rotation.on_device(), tensors.velocity.on_device()};
  run_head("decode_heatmap_head", jobs::decode_heatmap_head(head, inputs, on_device(out)), count,
           workspace);
}

}  // namespace yawbox::cuda
