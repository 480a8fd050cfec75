#include <algorithm>
#include <cstring>
#include <optional>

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

/// What the host keeps of a head whose job is on the device.
template <class Job>
struct Task {
  const Job* job() const { return reinterpret_cast<const Job*>(scratch.job); }

  HeadScratch scratch;
  jobs::Thinning thinning;
  bool rescores;
  int32_t labels;  ///< under which a unit goes on to NMS
};

template <class Job>
List best_units(const Job* job, const jobs::Thinning& thinning, Lists& lists) {
  const List passed =
      lists.make(thinning.units, thinning.units, [=] __device__(int64_t unit, SortKey & key) {
        jobs::Candidate c;
        if (!decode_unit(*job, static_cast<int32_t>(unit), c)) return false;
        key = best_first({detail::descending_key(c.score), c.unit, c.label});
        return true;
      });
  return lists.best_of(passed, thinning.pre_max);
}

/// Each unit that has a valid box, under each of its labels, by the scores that NMS goes by.
template <class Job>
List rescored(const Job* job, int32_t labels, const Entries& units, Lists& lists) {
  const int64_t most = units.count.limit * labels;
  return lists.make(most, most, [=] __device__(int64_t i, SortKey & key) {
    if (i / labels >= units.count.get()) return false;
    const Entry e = units[i / labels];
    const int32_t label = job->head.every_class ? static_cast<int32_t>(i % labels) : e.label;
    const float score = final_score(job->head, e.unit, label);
    if (!(score >= 0)) return false;
    jobs::Candidate candidate;
    decode_unit(*job, e.unit, candidate);
    key = best_first({detail::descending_key(score), e.unit, label});
    return geometry::is_valid(candidate.box);
  });
}

/// Sorts a list, and enters its boxes for NMS.
template <class Job>
Entries enter_boxes(const Job* job, const List& list, const Suppression& nms, bool per_class,
                    const float* thresholds, Lists& lists) {
  return lists.sort(list, [=] __device__(int32_t rank, SortKey key) {
    if (rank >= nms.count.limit) return;
    const Entry e = entry_of(key);
    jobs::Candidate candidate;
    decode_unit(*job, e.unit, candidate);
    const int32_t label = per_class ? e.label : 0;
    const float threshold = thresholds[label];
    enter(nms, rank,
          {geometry::solid_for(nms.mode, candidate.box, threshold), threshold, label, 0, 0});
  });
}

/// A head's result.
template <class Job>
struct Detections {
  /// For the `largest_block`. The last head also writes the `total`.
  __device__ void write(int32_t first_row, bool is_last, View<int32_t> total) const {
    const int32_t count = entries.count.get();
    if (is_last && thread_index() == 0) total.set(0, first_row + count);
    for (int64_t i = thread_index(); i < count; i += largest_block) {
      const Entry e = entries[i];
      jobs::Candidate candidate;
      decode_unit(*job, e.unit, candidate);
      candidate.label = e.label;
      if (rescores(job->head)) candidate.score = final_score(job->head, e.unit, e.label);
      write_detection(job->head, first_row + i, candidate);
    }
  }

  const Job* job;
  Entries entries;
};

/// Queues a head's choice of its detections. If `writes`, NMS's last launch also writes them.
template <class Job>
Detections<Job> choose(const Task<Job>& task, bool writes, View<int32_t> total, Queue& queue) {
  const jobs::Thinning& t = task.thinning;
  const HeadScratch& scratch = task.scratch;
  Lists lists(scratch, queue);
  List list = best_units(task.job(), t, lists);
  // NMS passes over an invalid box, but a cap would count it.
  if (task.rescores || t.has_class_pre_max)
    list = rescored(task.job(), task.labels, lists.sort(list), lists);
  if (t.has_class_pre_max) list = capped(lists.sort(list), t.class_pre_max, t.nms_max, lists);

  const Suppression nms{scratch.suppress, list.wanted_count(), t.nms_mode,
                        static_cast<int32_t>(t.has_class_post_max ? t.nms_max : t.post_max)};
  const Entries entered =
      enter_boxes(task.job(), list, nms, t.nms_per_class, scratch.nms_thresholds, lists);
  const Detections<Job> kept{
      task.job(), {entered.keys, {nms.scratch.kept_count, nms.enough}, nms.scratch.kept}};
  const int32_t* first_row = scratch.first_row;
  suppress(nms, queue, [=] __device__() {
    if (writes) kept.write(*first_row, true, total);
  });
  if (!t.has_class_post_max) return kept;
  Entries best = lists.sort(capped(kept.entries, t.class_post_max, t.nms_max, lists));
  best.count.limit = t.post_max;
  return {task.job(), best};
}

template <class Job>
struct AllDetections {
  Detections<Job> of[max_shares];
};

/// A block for each head writes its detections after those of the heads before it.
template <class Job>
void write_all(const AllDetections<Job>& all, int count, const int32_t* first_row,
               View<int32_t> total, Stream stream) {
  for_each_block<largest_block>(count, stream, [=] __device__(int head) {
    int32_t row = *first_row;
    for (int earlier = 0; earlier < head; ++earlier) row += all.of[earlier].entries.count.get();
    all.of[head].write(row, head == count - 1, total);
  });
}

/// Copies a head's settings to the device. A launch does that, since a graph would keep only the
/// address that a copy reads from. Unless it `starts_output`, it adds to `total` detections.
void prepare(const HeadScratch& scratch, const JobWords& job,
             const jobs::PerClass<float>& nms_thresholds, bool starts_output, View<int32_t> total,
             Stream stream) {
  static_assert(JobWords::count >= max_head_classes);
  for_each_index(JobWords::count, stream, [=] __device__(int64_t i) {
    scratch.job->of[i] = job.of[i];
    if (i == 0) *scratch.first_row = starts_output ? 0 : total(0);
    if (i < max_head_lists) scratch.list_lengths[i] = 0;
    if (i < max_head_classes) scratch.nms_thresholds[i] = nms_thresholds.of[i];
  });
}

HeadScratch scratch_for(const char* function, const jobs::Thinning& t, const Workspace& workspace) {
  return lay_out<HeadScratch>(function, workspace, std::max(t.units, t.entries), t.nms_max);
}

/// Runs heads in shared launches, as many at a time as the scratch holds.
template <class Job>
class Tasks {
 public:
  Tasks(const char* function, DeviceView<int32_t> count, const Workspace& workspace)
      : function_(function),
        total_(detail::Arguments(function).list("count", count.on_device(), 1)),
        workspace_(workspace),
        rest_(workspace) {}

  void add(const jobs::HeadJob<Job>& job) {
    const jobs::Thinning& t = job.thinning;
    const jobs::Head& head = job.decode.head;
    const std::size_t bytes = bytes_of<HeadScratch>(std::max(t.units, t.entries), t.nms_max);
    if (count_ == max_shares || (count_ > 0 && bytes > rest_.scratch_bytes)) run();
    const HeadScratch scratch = scratch_for(function_, t, rest_);
    rest_.scratch = static_cast<char*>(rest_.scratch) + bytes;
    rest_.scratch_bytes -= bytes;

    JobWords words{};
    std::memcpy(words.of, &job.decode, sizeof job.decode);
    prepare(scratch, words, t.nms_thresholds, starts_output_, total_, workspace_.stream);
    tasks_[count_++] = Task<Job>{scratch, t, rescores(head), head.every_class ? head.classes : 1};
  }

  /// Queues the heads that were added since the last call, of which there must be one.
  void run() {
    // Each head's rows depend on all the heads before it, so only a lone one can save a launch.
    const bool nms_writes = count_ == 1 && !tasks_[0]->thinning.has_class_post_max;
    AllDetections<Job> all{};
    Queue queue(workspace_.stream);
    queue.add_together(count_,
                       [&](int i) { all.of[i] = choose(*tasks_[i], nms_writes, total_, queue); });
    if (!nms_writes)
      write_all(all, count_, tasks_[0]->scratch.first_row, total_, workspace_.stream);
    count_ = 0;
    rest_ = workspace_;
    starts_output_ = false;
  }

 private:
  const char* function_;
  View<int32_t> total_;
  Workspace workspace_;
  Workspace rest_;  ///< the scratch that no task has
  std::optional<Task<Job>> tasks_[max_shares];
  int count_ = 0;
  bool starts_output_ = true;
};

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

template <class Job, class Config, class Tensors>
void run_one_head(const char* function, const Config& head, const Tensors& tensors,
                  const DetectionViews& out, DeviceView<int32_t> count,
                  const Workspace& workspace) {
  const detail::Arguments check(function);
  Tasks<Job> tasks(function, count, workspace);
  tasks.add(jobs::decode_head(check, head, on_device(tensors), on_device(out)));
  tasks.run();
}

template <class Job, class Config, class Tensors>
void run_model(const std::vector<Config>& model, EachHead<Tensors> tensors,
               const DetectionViews& out, DeviceView<int32_t> count, const Workspace& workspace) {
  const auto tensors_at = [&](std::size_t index) { return on_device(tensors[index]); };
  // Every head is checked before anything is queued.
  jobs::decode_model(model, tensors.size(), tensors_at, on_device(out),
                     [&](const auto& job, std::size_t /*index*/) {
                       scratch_for("decode_model", job.thinning, workspace);
                     });
  Tasks<Job> tasks("decode_model", count, workspace);
  jobs::decode_model(model, tensors.size(), tensors_at, on_device(out),
                     [&](const auto& job, std::size_t /*index*/) { tasks.add(job); });
  tasks.run();
}

}  // namespace

void decode_anchor_head(const AnchorHead& head, const AnchorTensors& tensors,
                        const DetectionViews& out, DeviceView<int32_t> count,
                        const Workspace& workspace) {
  run_one_head<jobs::DecodeAnchors>("decode_anchor_head", head, tensors, out, count, workspace);
}

void decode_heatmap_head(const HeatmapHead& head, const HeatmapTensors& tensors,
                         const DetectionViews& out, DeviceView<int32_t> count,
                         const Workspace& workspace) {
  run_one_head<jobs::DecodeHeatmap>("decode_heatmap_head", head, tensors, out, count, workspace);
}

void decode_model(const AnchorModel& model, EachHead<AnchorTensors> tensors,
                  const DetectionViews& out, DeviceView<int32_t> count,
                  const Workspace& workspace) {
  run_model<jobs::DecodeAnchors>(model, tensors, out, count, workspace);
}

void decode_model(const HeatmapModel& model, EachHead<HeatmapTensors> tensors,
                  const DetectionViews& out, DeviceView<int32_t> count,
                  const Workspace& workspace) {
  run_model<jobs::DecodeHeatmap>(model, tensors, out, count, workspace);
}

}  // namespace yawbox::cuda
