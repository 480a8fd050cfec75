#pragma once

// The row-wise jobs that work in double, whatever the caller's precision.

#include "jobs/rowwise.hpp"
#include "kernels/rows.hpp"
#include "kernels/solids.hpp"
#include "yawbox/geometry/distance.hpp"
#include "yawbox/geometry/moving.hpp"

namespace yawbox::kernels {
namespace {

YAWBOX_INLINE void compute_rows(const jobs::MoveBoxes<Real>& job, int64_t row) {
  store_seven(job.boxes, row, moved_box(load_boxes(job.boxes, row), job.matrix, job.scale));
}

YAWBOX_INLINE void compute_rows(const jobs::Distances<Real>& job, int64_t row) {
  Solid<Lanes> solid = solid_of(load_boxes(job.boxes, row));
  solid.x = solid.x - job.origin.x;
  solid.y = solid.y - job.origin.y;
  Lanes nearest = load_column(job.nearest, row);
  Lanes depth = load_column(job.depths, row);
  for (int64_t k = 0; k < job.part_count; ++k) {
    const Solid<Lanes> part = broadcast(job.parts[k]);
    const bool is_point = job.parts[k].hx == 0 && job.parts[k].hy == 0;
    nearest = min(nearest, is_point ? distance_to_point(solid, {part.x, part.y})
                                    : signed_distance(solid, part));
    depth = min(depth, unrotate<Lanes>({solid.x - part.x, solid.y - part.y}, part.rotation).y);
  }
  store_column(job.nearest, row, 0, nearest);
  store_column(job.depths, row, 0, depth);
}

}  // namespace
}  // namespace yawbox::kernels
