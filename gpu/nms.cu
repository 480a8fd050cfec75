#include "core/radix_sort.hpp"
#include "device.cuh"
#include "jobs/nms.hpp"
#include "suppress.cuh"
#include "views.hpp"
#include "yawbox/cuda/cuda.hpp"
#include "yawbox/geometry.hpp"

namespace yawbox::cuda {
namespace {

using NmsJob = jobs::Nms<float>;

/// Sorts after every score: only NaN could give these bits.
constexpr std::uint32_t no_part = ~0U;

__device__ bool takes_part(const NmsJob& job, int32_t row) {
  return job.scores(row) >= -geometry::infinity &&
         geometry::is_valid(geometry::box_at(job.boxes, row));
}

/// Those that take no part come last, and count as the last scene.
__device__ SortKey key_of(const NmsJob& job, int32_t row) {
  const bool is_in = takes_part(job, row);
  const std::uint32_t score = is_in ? detail::descending_key(job.scores(row)) : no_part;
  if (job.scenes.rows() == 0) return {joined(score, row), row};
  return {joined(detail::ascending_key(is_in ? job.scenes(row) : INT32_MAX), score), row};
}

__device__ Ranked ranked_at(const NmsJob& job, int32_t row) {
  const bool is_in = takes_part(job, row);
  Ranked box{geometry::solid_for(job.mode, geometry::box_at(job.boxes, row), job.threshold),
             job.threshold, jobs::id_at(job.labels, row),
             is_in ? jobs::id_at(job.scenes, row) : INT32_MAX, row};
  box.solid.x = geometry::nan_unless(is_in, box.solid.x);
  return box;
}

/// A list runs scene by scene, so an item is past the cap if the one that far back shares its
/// scene.
template <class SceneAt>
__device__ bool is_past_cap(int64_t i, int64_t cap, const SceneAt& scene_at) {
  return i >= cap && scene_at(i - cap) == scene_at(i);
}

/// Writes the rows of each scene's first `max_keep` kept boxes, and their number.
__device__ void write_kept(const NmsJob& job, const SuppressScratch& s, View<int32_t> kept_count) {
  const auto scene_at = [&](int64_t k) { return s.ranked[s.kept[k]].scene; };
  const int32_t count = *s.kept_count;
  const bool has_gaps = job.scenes.rows() > 0 && job.max_keep < count;
  int32_t written = 0;
  if (has_gaps) {
    for (int64_t first = 0; first < count; first += largest_block) {
      const int64_t k = first + thread_index();
      const bool is_chosen = k < count && !is_past_cap(k, job.max_keep, scene_at);
      const Sums sums = block_sums(is_chosen ? 1 : 0);
      if (is_chosen) job.keep.set(written + sums.before, s.ranked[s.kept[k]].row);
      written += sums.total;
    }
  } else {
    written = min(count, static_cast<int32_t>(job.max_keep));
    for (int64_t k = thread_index(); k < written; k += largest_block)
      job.keep.set(k, s.ranked[s.kept[k]].row);
  }
  if (thread_index() == 0) kept_count.set(0, written);
}

}  // namespace

void nms3d(DeviceView<const float> boxes, DeviceView<const float> scores, float threshold,
           const NmsOptions& options, DeviceView<int32_t> keep, DeviceView<int32_t> kept_count,
           const Workspace& workspace) {
  const NmsJob job = jobs::nms3d(boxes.on_device(), scores.on_device(), threshold,
                                 {options.mode, options.rotated, on_device(options.labels),
                                  on_device(options.batch), options.pre_max_keep, options.max_keep},
                                 keep.on_device());
  const detail::Arguments check("nms3d");
  const View<int32_t> result = check.list("kept_count", kept_count.on_device(), 1);
  const View<const int32_t> given_count = check.list_or_empty("count", on_device(options.count), 1);
  const auto scratch = lay_out<NmsScratch>("nms3d", workspace, boxes.rows());
  const Count count{reinterpret_cast<const int32_t*>(given_count.address(0)), boxes.rows()};
  Stream stream = workspace.stream;

  // Within one scene, the caps also end the work early.
  const bool has_scenes = job.scenes.rows() > 0;
  const Suppression suppression{scratch.suppress,
                                {count.on_device, has_scenes ? count.limit : job.pre_max_keep},
                                job.mode,
                                static_cast<int32_t>(has_scenes ? count.limit : job.max_keep)};

  for_each_index(count.limit, stream, [=] __device__(int64_t row) {
    if (row < count.get()) scratch.sort.keys[row] = key_of(job, static_cast<int32_t>(row));
  });
  sort_keys({scratch.sort, count, has_scenes}, stream, [=] __device__(int32_t rank, SortKey key) {
    if (rank < suppression.count.limit) enter(suppression, rank, ranked_at(job, key.index));
  });
  if (has_scenes && job.pre_max_keep < count.limit) {
    for_each_index(count.limit, stream, [=] __device__(int64_t rank) {
      const auto scene_at = [&](int64_t i) { return scratch.suppress.ranked[i].scene; };
      if (rank < count.get() && is_past_cap(rank, job.pre_max_keep, scene_at))
        scratch.suppress.struck[rank] = 1;
    });
  }
  suppress(suppression, stream, [=] __device__() { write_kept(job, scratch.suppress, result); });
}

}  // namespace yawbox::cuda
