#include "device.cuh"
#include "jobs/overlap.hpp"
#include "kernels/rowwise.hpp"
#include "tiles.cuh"
#include "yawbox/cuda/cuda.hpp"

namespace yawbox::cuda {
namespace {

using Measures = jobs::Measures<float>;
using Solid = geometry::Solid<float>;
using Prism = geometry::Prism<float>;

__device__ Solid solid_at(Measure measure, const View<const float>& boxes, int64_t row) {
  return geometry::solid_for(measure, geometry::box_at(boxes, row));
}

/// With `fixed`, the kernel holds the code of that measure alone.
template <Measure... fixed>
struct BoxPairs {
  using Shape = Solid;

  __device__ Measure kind() const {
    const Measure kinds[] = {fixed..., job.measure};
    return kinds[0];
  }
  __device__ bool culls() const { return geometry::is_zero_apart(kind()); }
  __device__ Solid row_shape(int64_t i) const { return solid_at(kind(), job.a, i); }
  __device__ Solid column_shape(int64_t j) const { return solid_at(kind(), job.b, j); }
  __device__ void clear(const Patch& strip) const { cuda::clear(job.out, strip); }
  __device__ void measure(int64_t i, int64_t j, const Solid& a, const Solid& b) const {
    job.out.set(i, j, geometry::measure_pair(kind(), a, b));
  }

  Measures job;
};

struct PrismPairs {
  using Shape = Prism;

  __device__ static Prism prism_at(const View<const float>& corners, int64_t row) {
    return geometry::prism_of<float>([&](int col) { return corners(row, col); });
  }
  __device__ bool culls() const { return true; }
  __device__ Prism row_shape(int64_t i) const { return prism_at(job.a, i); }
  __device__ Prism column_shape(int64_t j) const { return prism_at(job.b, j); }
  __device__ void clear(const Patch& strip) const {
    cuda::clear(job.volume, strip);
    cuda::clear(job.iou, strip);
  }
  __device__ void measure(int64_t i, int64_t j, const Prism& a, const Prism& b) const {
    const geometry::Sizes<float> sizes = geometry::volumes_of(a, b);
    job.volume.set(i, j, sizes.common);
    job.iou.set(i, j, geometry::iou(sizes));
  }

  jobs::PrismOverlap<float> job;
};

struct MovingPairs {
  using Shape = geometry::MovingSolid<float>;

  __device__ bool culls() const { return false; }
  __device__ Shape row_shape(int64_t i) const { return kernels::load_moving_solids(job.a, i); }
  __device__ Shape column_shape(int64_t j) const { return kernels::load_moving_solids(job.b, j); }
  __device__ void clear(const Patch& /*strip*/) const {}
  __device__ void measure(int64_t i, int64_t j, const Shape& a, const Shape& b) const {
    job.out.set(i, j, geometry::time_to_collision(a, b));
  }

  jobs::CollisionTimes<float> job;
};

void all_pairs(const char* function, DeviceView<const float> a, DeviceView<const float> b,
               Measure measure, DeviceView<float> out, const Workspace& workspace) {
  const Measures job =
      jobs::all_pairs(function, a.on_device(), b.on_device(), measure, out.on_device());
  const auto fill = [&](const auto& pairs) {
    fill_matrix(pairs, a.rows(), b.rows(), workspace.stream);
  };
  if (measure == Measure::iou_bev) {
    fill(BoxPairs<Measure::iou_bev>{job});
  } else if (measure == Measure::iou3d) {
    fill(BoxPairs<Measure::iou3d>{job});
  } else {
    fill(BoxPairs<>{job});
  }
}

void row_by_row(const char* function, DeviceView<const float> a, DeviceView<const float> b,
                Measure measure, DeviceView<float> out, const Workspace& workspace) {
  const Measures job =
      jobs::row_by_row(function, a.on_device(), b.on_device(), measure, out.on_device());
  for_each_index(a.rows(), workspace.stream, [=] __device__(int64_t row) {
    job.out.set(row, geometry::measure_pair(job.measure, solid_at(job.measure, job.a, row),
                                            solid_at(job.measure, job.b, row)));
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

void time_to_collision(DeviceView<const float> a, DeviceView<const float> b, DeviceView<float> out,
                       const Workspace& workspace) {
  const auto job = jobs::time_to_collision(a.on_device(), b.on_device(), false, out.on_device());
  fill_matrix(MovingPairs{job}, a.rows(), b.rows(), workspace.stream);
}

void box3d_overlap(DeviceView<const float> corners_a, DeviceView<const float> corners_b,
                   DeviceView<float> volume, DeviceView<float> iou, const Workspace& workspace) {
  const auto job = jobs::box3d_overlap(corners_a.on_device(), corners_b.on_device(),
                                       volume.on_device(), iou.on_device());
  fill_matrix(PrismPairs{job}, corners_a.rows(), corners_b.rows(), workspace.stream);
}

}  // namespace yawbox::cuda
