#include "bit_set.cuh"
#include "core/radix_sort.hpp"
#include "device.cuh"
#include "jobs/nms.hpp"
#include "suppress.cuh"
#include "views.hpp"
#include "yawbox/cuda/cuda.hpp"
#include "yawbox/geometry.hpp"

namespace yawbox::cuda {
namespace {

using Job = jobs::Nms<float>;

/// Sorts after every real key: only a NaN score could give such low bits.
constexpr Word no_part = ~Word{0};

__device__ SortKey key_of(const Job& job, int32_t row) {
  const float score = job.scores(row);
  if (!(score >= -geometry::infinity) || !geometry::is_valid(geometry::box_at(job.boxes, row)))
    return {no_part, row};
  return {Word{detail::ascending_key(jobs::id_at(job.scenes, row))} << 32 |
              detail::descending_key(score),
          row};
}

/// The rank of the first box in the scene of the one at `rank`.
__device__ int64_t scene_start(const SortKey* keys, int64_t rank) {
  int64_t begin = 0;
  for (int64_t end = keys[0].order >> 32 == keys[rank].order >> 32 ? 0 : rank; begin < end;) {
    const int64_t middle = begin + (end - begin) / 2;
    if (keys[middle].order >> 32 < keys[rank].order >> 32) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

__device__ Ranked ranked_at(const Job& job, const SortKey* keys, int64_t rank) {
  const SortKey key = keys[rank];
  Ranked box{geometry::solid_for(job.mode, geometry::box_at(job.boxes, key.index), job.threshold),
             jobs::id_at(job.labels, key.index), jobs::id_at(job.scenes, key.index), key.index};
  box.solid.x = geometry::nan_unless(
      key.order != no_part && rank - scene_start(keys, rank) < job.pre_max_keep, box.solid.x);
  return box;
}

/// One block writes the result, so it is as large as a block can be.
constexpr int output_threads = 1024;

/// Writes the rows of each scene's first `max_keep` kept boxes, and their number.
__device__ void write_kept(const Job& job, const SuppressScratch& s, View<int32_t> kept_count) {
  const auto kept = [&](int64_t k) -> const Ranked& { return s.ranked[s.kept[k]]; };
  const int64_t count = *s.kept_count;
  __shared__ BitSet<output_threads> chosen;
  int32_t written = 0;
  for (int64_t first = 0; first < count; first += output_threads) {
    each_thread([&](int thread) { chosen.clear(thread); });
    each_thread([&](int thread) {
      // The list runs scene by scene, so a box is past the cap if the one that far back shares its
      // scene.
      const int64_t k = first + thread;
      if (k < count && (k < job.max_keep || kept(k - job.max_keep).scene != kept(k).scene))
        chosen.set(thread);
    });
    each_thread([&](int thread) {
      if (chosen.has(thread))
        job.keep.set(written + chosen.count_before(thread), kept(first + thread).row);
    });
    written += chosen.count_before(output_threads);
  }
  each_thread([&](int thread) {
    if (thread == 0) kept_count.set(0, written);
  });
}

}  // namespace

void nms3d(DeviceView<const float> boxes, DeviceView<const float> scores, float threshold,
           const NmsOptions& options, DeviceView<int32_t> keep, DeviceView<int32_t> kept_count,
           const Workspace& workspace) {
  const Job job = jobs::nms3d(boxes.on_device(), scores.on_device(), threshold,
                              {options.mode, options.rotated, on_device(options.labels),
                               on_device(options.batch), options.pre_max_keep, options.max_keep},
                              keep.on_device());
  const detail::Arguments check("nms3d");
  const View<int32_t> result = check.list("kept_count", kept_count.on_device(), 1);
  const View<const int32_t> given_count = check.list_or_empty("count", on_device(options.count), 1);
  const auto scratch = lay_out<NmsScratch>("nms3d", workspace, boxes.rows());
  const Count count{reinterpret_cast<const int32_t*>(given_count.address(0)), boxes.rows()};

  for_each_index(count.limit, workspace.stream, [=] __device__(int64_t row) {
    if (row < count.get()) scratch.sort.keys[row] = key_of(job, static_cast<int32_t>(row));
  });
  const SortKey* sorted = sort_keys(scratch.sort, count, workspace.stream);

  // Within one scene, the caps also end the work early.
  const bool is_one_scene = job.scenes.rows() == 0;
  const Suppression suppression{scratch.suppress,
                                {count.on_device, is_one_scene ? job.pre_max_keep : count.limit},
                                job.mode,
                                job.threshold,
                                is_one_scene ? job.max_keep : count.limit};
  suppress(suppression, workspace.stream,
           [=] __device__(int64_t rank) { return ranked_at(job, sorted, rank); });
  for_each_block<output_threads>(1, workspace.stream, [=] __device__(int64_t /*block*/) {
    write_kept(job, scratch.suppress, result);
  });
}

}  // namespace yawbox::cuda
