#pragma once

// OpenCV's routines on one thread, behind one translation unit.

#include <cstdint>
#include <vector>

#include "support/table.hpp"

namespace yawbox::bench::opencv {

using test::Table;

/// By `rotatedRectangleIntersection` and `contourArea`, as `dnn::NMSBoxes` does it.
void iou_bev(const Table<float>& a, const Table<float>& b, Table<float>& out);
void iou_bev_aligned(const Table<float>& a, const Table<float>& b, Table<float>& out);

std::vector<std::int32_t> nms(const Table<float>& boxes, const std::vector<float>& scores,
                              float threshold);

/// The area of `minAreaRect`, for packed rows of (x, y).
float min_area(const Table<float>& footprint);

}  // namespace yawbox::bench::opencv
