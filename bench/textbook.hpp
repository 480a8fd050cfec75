#pragma once

// What a careful user would write: scalar polygon clipping behind a bounding-circle test, with
// corners worked out once per box; and for points, a loop over every pair that vectorises.

#include <cstdint>
#include <vector>

#include "support/table.hpp"

namespace yawbox::bench::textbook {

using test::Table;

void iou_bev(const Table<float>& a, const Table<float>& b, Table<float>& out);

std::vector<std::int32_t> nms(const Table<float>& boxes, const std::vector<float>& scores,
                              float threshold);

void count_points(const Table<float>& points, const Table<float>& boxes,
                  std::vector<std::int32_t>& counts);

/// The best of 90 headings, in degrees, by the closeness criterion in scalar double.
int closeness_heading(const Table<float>& points);

void encode(const Table<float>& boxes, const Table<float>& anchors, Table<float>& out);
void decode(const Table<float>& encodings, const Table<float>& anchors, Table<float>& out);

/// The least work that reads every byte.
void read_all(const Table<float>& table);

}  // namespace yawbox::bench::textbook
