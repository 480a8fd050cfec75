// A head's predictions pass through sorted lists of keys, each made from the one before. A key
// holds a score, a unit and a label; decoding a box again costs less than keeping one for each.

#include <algorithm>
#include <utility>

#include "core/radix_sort.hpp"
#include "device.cuh"
#include "kernels/head_units.hpp"
#include "suppress.cuh"
#include "yawbox/cuda/cuda.hpp"

namespace yawbox::cuda {
namespace {

/// CUDA allows a kernel 4 KB of arguments, and a job travels with a few pointers and counts.
constexpr std::size_t max_job_bytes = 4096 - 256;
static_assert(sizeof(jobs::DecodeAnchors) <= max_job_bytes);
static_assert(sizeof(jobs::DecodeHeatmap) <= max_job_bytes);

struct Entry {
  std::uint32_t score_key;
  int32_t unit, label;
};

__device__ SortKey best_first(const Entry& e) {
  return {Word{e.score_key} << 32 | static_cast<std::uint32_t>(e.unit), e.label};
}
__device__ SortKey class_by_class(const Entry& e) {
  return {static_cast<Word>(e.label) << 32 | e.score_key, e.unit};
}

/// Some entries, best first.
struct Entries {
  const SortKey* keys;
  const int32_t* places;  ///< in `keys`; null for the first ones
  Count count;

  __device__ Entry operator[](int64_t i) const {
    const SortKey key = keys[places == nullptr ? i : places[i]];
    return {static_cast<std::uint32_t>(key.order >> 32), static_cast<int32_t>(key.order),
            key.index};
  }
};

/// Where the next list is made. `sort.spare` holds the one before it.
struct Lists {
  SortScratch sort;
  int32_t* length;
  Stream stream;
};

/// Queues a list of `limit` keys at most: those for which `key_at(i, key)`, with i below `tries`,
/// returns true. They land in any order, and sorting them settles it.
template <class KeyAt>
Entries make_list(Lists& lists, int64_t tries, int64_t limit, const KeyAt& key_at) {
  SortKey* const keys = lists.sort.keys;
  int32_t* const length = lists.length++;
  for_each_index(tries, lists.stream, [=] __device__(int64_t i) {
    SortKey key;
    if (key_at(i, key)) keys[atomicAdd(length, 1)] = key;
  });
  const Count count{length, limit};
  if (sort_keys(lists.sort, count, lists.stream) == keys)
    std::swap(lists.sort.keys, lists.sort.spare);
  return {lists.sort.spare, nullptr, count};
}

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
Entries best_units(const Job& job, const jobs::Thinning& thinning, Lists& lists) {
  Entries best =
      make_list(lists, thinning.units, thinning.units, [=] __device__(int64_t unit, SortKey & key) {
        jobs::Candidate c;
        if (!decode_unit(job, static_cast<int32_t>(unit), c)) return false;
        key = best_first({detail::descending_key(c.score), c.unit, c.label});
        return true;
      });
  best.count.limit = thinning.pre_max;
  return best;
}

/// Each unit that has a valid box, under each of its labels, by the scores that NMS goes by.
template <class Job>
Entries rescored(const Job& job, const Entries& units, Lists& lists) {
  const int32_t labels = job.head.every_class ? job.head.classes : 1;
  const int64_t most = units.count.limit * labels;
  return make_list(lists, most, most, [=] __device__(int64_t i, SortKey & key) {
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

/// The best of each class, which are `limit` at most.
Entries capped(const Entries& all, const jobs::PerClass<int32_t>& caps, int64_t limit,
               Lists& lists) {
  const int64_t most = all.count.limit;
  const Entries grouped = make_list(lists, most, most, [=] __device__(int64_t i, SortKey & key) {
    if (i >= all.count.get()) return false;
    key = class_by_class(all[i]);
    return true;
  });
  return make_list(lists, most, limit, [=] __device__(int64_t i, SortKey & key) {
    if (i >= grouped.count.get()) return false;
    const SortKey own = grouped.keys[i];
    const Word label = own.order >> 32;
    key =
        best_first({static_cast<std::uint32_t>(own.order), own.index, static_cast<int32_t>(label)});
    // An entry is past the cap if the one that far back is of its class.
    return i < caps.of[label] || grouped.keys[i - caps.of[label]].order >> 32 != label;
  });
}

/// Those that NMS keeps.
template <class Job>
Entries survivors(const Job& job, const jobs::Thinning& thinning, const Entries& all,
                  const HeadScratch& scratch, Stream stream) {
  const bool per_class = thinning.nms_per_class;
  const Suppression nms{scratch.suppress,
                        all.count,
                        thinning.nms_mode,
                        thinning.nms_thresholds.of[0],
                        thinning.has_class_post_max ? thinning.nms_max : thinning.post_max,
                        thinning.has_class_thresholds ? scratch.nms_thresholds : nullptr};
  suppress(nms, stream, [=] __device__(int64_t rank) {
    const Entry e = all[rank];
    jobs::Candidate candidate;
    decode_unit(job, e.unit, candidate);
    Ranked box{{}, per_class ? e.label : 0, 0, 0};
    box.solid = geometry::solid_for(nms.mode, candidate.box, nms.threshold_for(box));
    return box;
  });
  return {all.keys, scratch.suppress.kept, {scratch.suppress.kept_count, thinning.nms_max}};
}

template <class Job>
void write_detections(const Job& job, const Entries& kept, const int32_t* first_row,
                      View<int32_t> total, Stream stream) {
  for_each_index(kept.count.limit + 1, stream, [=] __device__(int64_t i) {
    if (i == kept.count.get()) total.set(0, *first_row + static_cast<int32_t>(i));
    if (i >= kept.count.get()) return;
    const Entry e = kept[i];
    jobs::Candidate candidate;
    decode_unit(job, e.unit, candidate);
    candidate.label = e.label;
    if (rescores(job.head)) candidate.score = final_score(job.head, e.unit, e.label);
    write_detection(job.head, *first_row + i, candidate);
  });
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

  Lists lists{scratch.sort, scratch.list_lengths, workspace.stream};
  Entries entries = best_units(job.decode, t, lists);
  // NMS passes over an invalid box, but a cap would count it.
  if (rescores(job.decode.head) || t.has_class_pre_max)
    entries = rescored(job.decode, entries, lists);
  if (t.has_class_pre_max) entries = capped(entries, t.class_pre_max, t.nms_max, lists);
  entries = survivors(job.decode, t, entries, scratch, workspace.stream);
  if (t.has_class_post_max) entries = capped(entries, t.class_post_max, t.nms_max, lists);
  entries.count.limit = t.post_max;
  write_detections(job.decode, entries, scratch.first_row, total, workspace.stream);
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
