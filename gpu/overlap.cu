#include "device.cuh"
#include "jobs/overlap.hpp"
#include "tiles.cuh"
#include "yawbox/cuda/cuda.hpp"

namespace yawbox::cuda {
namespace {

using Measures = jobs::Measures<float>;
using Solid = geometry::Solid<float>;
using Prism = geometry::Prism<float>;

/// The tiles of a matrix are numbered row by row.
template <class Job>
int64_t matrix_tiles(const Job& job) {
  return tile_count(job.a.rows()) * tile_count(job.b.rows());
}
template <class Job>
__device__ Span rows_of(const Job& job, int64_t tile) {
  return tile_of(tile / tile_count(job.b.rows()), job.a.rows());
}
template <class Job>
__device__ Span columns_of(const Job& job, int64_t tile) {
  return tile_of(tile % tile_count(job.b.rows()), job.b.rows());
}

__device__ Solid solid_at(const Measures& job, const View<const float>& boxes, int64_t row) {
  return geometry::solid_for(job.measure, geometry::box_at(boxes, row));
}

__device__ void measure_tile(const Measures& job, int64_t tile) {
  compare_tile(
      rows_of(job, tile), columns_of(job, tile), [&](int64_t i) { return solid_at(job, job.a, i); },
      [&](int64_t j) { return solid_at(job, job.b, j); },
      [&](int64_t i, int64_t j, bool meet) {
        if (meet || geometry::is_giou(job.measure)) return true;  // GIoU is not 0 for boxes apart
        job.out.set(i, j, 0);
        return false;
      },
      [&](int64_t i, int64_t j, const Solid& a, const Solid& b) {
        job.out.set(i, j, geometry::measure_pair(job.measure, a, b));
      });
}

__device__ void overlap_tile(const jobs::PrismOverlap<float>& job, int64_t tile) {
  const auto prism_at = [](const View<const float>& corners, int64_t row) {
    return geometry::prism_of<float>([&](int col) { return corners(row, col); });
  };
  const auto write = [&](int64_t i, int64_t j, float volume, float iou) {
    job.volume.set(i, j, volume);
    job.iou.set(i, j, iou);
  };
  compare_tile(
      rows_of(job, tile), columns_of(job, tile), [&](int64_t i) { return prism_at(job.a, i); },
      [&](int64_t j) { return prism_at(job.b, j); },
      [&](int64_t i, int64_t j, bool meet) {
        if (!meet) write(i, j, 0, 0);
        return meet;
      },
      [&](int64_t i, int64_t j, const Prism& a, const Prism& b) {
        const geometry::Sizes<float> sizes = geometry::volumes_of(a, b);
        write(i, j, sizes.common, geometry::iou(sizes));
      });
}

void all_pairs(const char* function, DeviceView<const float> a, DeviceView<const float> b,
               Measure measure, DeviceView<float> out, const Workspace& workspace) {
  const Measures job =
      jobs::all_pairs(function, a.on_device(), b.on_device(), measure, out.on_device());
  for_each_block<tile_threads>(matrix_tiles(job), workspace.stream,
                               [=] __device__(int64_t tile) { measure_tile(job, tile); });
}

void row_by_row(const char* function, DeviceView<const float> a, DeviceView<const float> b,
                Measure measure, DeviceView<float> out, const Workspace& workspace) {
  const Measures job =
      jobs::row_by_row(function, a.on_device(), b.on_device(), measure, out.on_device());
  for_each_index(a.rows(), workspace.stream, [=] __device__(int64_t row) {
    job.out.set(row, geometry::measure_pair(job.measure, solid_at(job, job.a, row),
                                            solid_at(job, job.b, row)));
  });
}

}  // namespace

void boxes_iou_bev(DeviceView<const float> a, DeviceView<const float> b, DeviceView<float> out,
                   const Workspace& workspace) {
  all_pairs("boxes_iou_bev", a, b, Measure::iou_bev, out, workspace);
}

void boxes_iou_bev_aligned(DeviceView<const float> a, DeviceView<const float> b,
                           DeviceView<float> out, const Workspace& workspace) {
  row_by_row("boxes_iou_bev_aligned", a, b, Measure::iou_bev, out, workspace);
}

void boxes_iou3d(DeviceView<const float> a, DeviceView<const float> b, DeviceView<float> out,
                 const Workspace& workspace) {
  all_pairs("boxes_iou3d", a, b, Measure::iou3d, out, workspace);
}

void boxes_iou3d_aligned(DeviceView<const float> a, DeviceView<const float> b,
                         DeviceView<float> out, const Workspace& workspace) {
  row_by_row("boxes_iou3d_aligned", a, b, Measure::iou3d, out, workspace);
}

void boxes_iou_nearest_bev(DeviceView<const float> a, DeviceView<const float> b,
                           DeviceView<float> out, const Workspace& workspace) {
  all_pairs("boxes_iou_nearest_bev", a, b, Measure::iou_nearest_bev, out, workspace);
}

void measure_boxes(DeviceView<const float> a, DeviceView<const float> b, Measure measure,
                   DeviceView<float> out, const Workspace& workspace) {
  all_pairs("measure_boxes", a, b, measure, out, workspace);
}

void measure_boxes_aligned(DeviceView<const float> a, DeviceView<const float> b, Measure measure,
                           DeviceView<float> out, const Workspace& workspace) {
  row_by_row("measure_boxes_aligned", a, b, measure, out, workspace);
}

void box3d_overlap(DeviceView<const float> corners_a, DeviceView<const float> corners_b,
                   DeviceView<float> volume, DeviceView<float> iou, const Workspace& workspace) {
  const auto job = jobs::box3d_overlap(corners_a.on_device(), corners_b.on_device(),
                                       volume.on_device(), iou.on_device());
  for_each_block<tile_threads>(matrix_tiles(job), workspace.stream,
                               [=] __device__(int64_t tile) { overlap_tile(job, tile); });
}

}  // namespace yawbox::cuda
