#include <algorithm>

#include "core/radix_sort.hpp"
#include "device.cuh"
#include "kernels/head_units.hpp"
#include "lists.cuh"
#include "suppress.cuh"
#include "yawbox/cuda/cuda.hpp"

namespace yawbox::cuda {
namespace {

/// False for a unit that takes no place under `pre_max`.
template <class Job>
__device__ bool decode_unit(const Job& job, int32_t unit, jobs::Candidate& candidate) {
  const kernels::UnitPack pack(job.head, &unit);
  const kernels::UnitScores scored = kernels::score_units(job.head, pack);
  if (!(scored.scores >= 0)) return false;
  const kernels::UnitBoxes decoded = kernels::decode_units(job, pack, scored);
  kernels::store_candidates(&candidate, pack, scored, decoded.boxes);
  return decoded.takes_place;
}

__device__ float final_score(const jobs::Head& head, int32_t unit, int32_t label) {
  return kernels::final_scores(head, kernels::UnitPack(head, &unit), static_cast<float>(label));
}

template <class Job>
List best_units(const Job& job, const jobs::Thinning& thinning, Lists& lists) {
  const List passed =
      lists.make(thinning.units, thinning.units, [=] __device__(int64_t unit, SortKey & key) {
        jobs::Candidate c;
        if (!decode_unit(job, static_cast<int32_t>(unit), c)) return false;
        key = best_first({detail::descending_key(c.score), c.unit, c.label});
        return true;
      });
  return lists.best_of(passed, thinning.pre_max);
}

/// Each unit that has a valid box, under each of its labels, by the scores that NMS goes by.
template <class Job>
List rescored(const Job& job, const Entries& units, Lists& lists) {
  const int32_t labels = job.head.every_class ? job.head.classes : 1;
  const int64_t most = units.count.limit * labels;
  return lists.make(most, most, [=] __device__(int64_t i, SortKey & key) {
    if (i / labels >= units.count.get()) return false;
    const Entry e = units[i / labels];
    const int32_t label = job.head.every_class ? static_cast<int32_t>(i % labels) : e.label;
    const float score = final_score(job.head, e.unit, label);
    if (!(score >= 0)) return false;
    jobs::Candidate candidate;
    decode_unit(job, e.unit, candidate);
    key = best_first({detail::descending_key(score), e.unit, label});
    return geometry::is_valid(candidate.box);
  });
}

/// The entries that NMS kept.
struct Survivors {
  const SortKey* keys;
  const int32_t* ranks;
  Count count;

  __device__ Entry operator[](int64_t i) const { return entry_of(keys[ranks[i]]); }
};

/// Sorts a list, and enters its boxes for NMS.
template <class Job>
Entries enter_boxes(const Job& job, const List& list, const Suppression& nms, bool per_class,
                    const float* thresholds, Lists& lists) {
  return lists.sort(list, [=] __device__(int32_t rank, SortKey key) {
    if (rank >= nms.count.limit) return;
    const Entry e = entry_of(key);
    jobs::Candidate candidate;
    decode_unit(job, e.unit, candidate);
    const int32_t label = per_class ? e.label : 0;
    const float threshold = thresholds[label];
    enter(nms, rank,
          {geometry::solid_for(nms.mode, candidate.box, threshold), threshold, label, 0, 0});
  });
}

/// Where a head's detections go.
struct Output {
  const int32_t* first_row;
  View<int32_t> total;

  /// For the `largest_block`.
  template <class Job, class Source>
  __device__ void write(const Job& job, const Source& kept) const {
    const int32_t count = kept.count.get();
    if (thread_index() == 0) total.set(0, *first_row + count);
    for (int64_t i = thread_index(); i < count; i += largest_block) {
      const Entry e = kept[i];
      jobs::Candidate candidate;
      decode_unit(job, e.unit, candidate);
      candidate.label = e.label;
      if (rescores(job.head)) candidate.score = final_score(job.head, e.unit, e.label);
      write_detection(job.head, *first_row + i, candidate);
    }
  }
};

/// NMS's last launch writes the detections, unless there are caps for each class to apply first.
template <class Job>
void suppress_and_write(const Job& job, const jobs::Thinning& t, const Suppression& nms,
                        const SortKey* keys, const Output& out, Lists& lists, Stream stream) {
  const bool has_caps = t.has_class_post_max;
  const Survivors kept{keys, nms.scratch.kept, {nms.scratch.kept_count, nms.enough}};
  suppress(nms, stream, [=] __device__() {
    if (!has_caps) out.write(job, kept);
  });
  if (!has_caps) return;
  Entries best = lists.sort(capped(kept, t.class_post_max, t.nms_max, lists));
  best.count.limit = t.post_max;
  for_each_block<largest_block>(1, stream, [=] __device__(int /*block*/) { out.write(job, best); });
}

void prepare(const HeadScratch& scratch, const jobs::PerClass<float>& nms_thresholds,
             bool is_first_head, View<int32_t> total, Stream stream) {
  for_each_index(max_head_classes, stream, [=] __device__(int64_t i) {
    if (i == 0) *scratch.first_row = is_first_head ? 0 : total(0);
    if (i < max_head_lists) scratch.list_lengths[i] = 0;
    scratch.nms_thresholds[i] = nms_thresholds.of[i];
  });
}

HeadScratch scratch_for(const char* function, const jobs::Thinning& t, const Workspace& workspace) {
  return lay_out<HeadScratch>(function, workspace, std::max(t.units, t.entries), t.nms_max);
}

/// A head that is not the first adds to the detections that `count` tells of.
template <class Job>
void run_head(const char* function, const jobs::HeadJob<Job>& job, bool is_first_head,
              DeviceView<int32_t> count, const Workspace& workspace) {
  const jobs::Thinning& t = job.thinning;
  const View<int32_t> total = detail::Arguments(function).list("count", count.on_device(), 1);
  const HeadScratch scratch = scratch_for(function, t, workspace);
  prepare(scratch, t.nms_thresholds, is_first_head, total, workspace.stream);

  Lists lists(scratch, workspace.stream);
  List list = best_units(job.decode, t, lists);
  // NMS passes over an invalid box, but a cap would count it.
  if (rescores(job.decode.head) || t.has_class_pre_max)
    list = rescored(job.decode, lists.sort(list), lists);
  if (t.has_class_pre_max) list = capped(lists.sort(list), t.class_pre_max, t.nms_max, lists);

  const Suppression nms{scratch.suppress, list.wanted_count(), t.nms_mode,
                        static_cast<int32_t>(t.has_class_post_max ? t.nms_max : t.post_max)};
  const Entries entered =
      enter_boxes(job.decode, list, nms, t.nms_per_class, scratch.nms_thresholds, lists);
  suppress_and_write(job.decode, t, nms, entered.keys, {scratch.first_row, total}, lists,
                     workspace.stream);
}

yawbox::DetectionViews on_device(const DetectionViews& out) {
  return {out.boxes.on_device(), out.scores.on_device(), out.labels.on_device(),
          out.sources.on_device()};
}

yawbox::AnchorTensors on_device(const AnchorTensors& t) {
  return {t.class_logits.on_device(), t.residuals.on_device(), t.direction_logits.on_device()};
}

yawbox::HeatmapTensors on_device(const HeatmapTensors& t) {
  return {t.class_logits.on_device(), t.offset.on_device(),   t.z.on_device(),
          t.log_sides.on_device(),    t.rotation.on_device(), t.velocity.on_device(),
          t.iou.on_device()};
}

template <class Config, class Tensors>
void run_one_head(const char* function, const Config& head, const Tensors& tensors,
                  const DetectionViews& out, DeviceView<int32_t> count,
                  const Workspace& workspace) {
  const detail::Arguments check(function);
  run_head(function, jobs::decode_head(check, head, on_device(tensors), on_device(out)), true,
           count, workspace);
}

template <class Config, class Tensors>
void run_model(const std::vector<Config>& model, EachHead<Tensors> tensors,
               const DetectionViews& out, DeviceView<int32_t> count, const Workspace& workspace) {
  const auto tensors_at = [&](std::size_t index) { return on_device(tensors[index]); };
  // Every head is checked before anything is queued.
  jobs::decode_model(model, tensors.size(), tensors_at, on_device(out),
                     [&](const auto& job, std::size_t /*index*/) {
                       scratch_for("decode_model", job.thinning, workspace);
                     });
  jobs::decode_model(model, tensors.size(), tensors_at, on_device(out),
                     [&](const auto& job, std::size_t index) {
                       run_head("decode_model", job, index == 0, count, workspace);
                     });
}

}  // namespace

void decode_anchor_head(const AnchorHead& head, const AnchorTensors& tensors,
                        const DetectionViews& out, DeviceView<int32_t> count,
                        const Workspace& workspace) {
  run_one_head("decode_anchor_head", head, tensors, out, count, workspace);
}

void decode_heatmap_head(const HeatmapHead& head, const HeatmapTensors& tensors,
                         const DetectionViews& out, DeviceView<int32_t> count,
                         const Workspace& workspace) {
  run_one_head("decode_heatmap_head", head, tensors, out, count, workspace);
}

void decode_model(const AnchorModel& model, EachHead<AnchorTensors> tensors,
                  const DetectionViews& out, DeviceView<int32_t> count,
                  const Workspace& workspace) {
  run_model(model, tensors, out, count, workspace);
}

void decode_model(const HeatmapModel& model, EachHead<HeatmapTensors> tensors,
                  const DetectionViews& out, DeviceView<int32_t> count,
                  const Workspace& workspace) {
  run_model(model, tensors, out, count, workspace);
}

}  // namespace yawbox::cuda
