#pragma once

// The library's functions with host arrays in and out, for --device cuda. Without CUDA, no_gpu.cpp
// takes the place of gpu.cpp.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "yawbox/nms.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox::tools::gpu {

/// The GPU's name, or nothing and then `why_absent`.
std::optional<std::string> name();
std::string why_absent();

/// The pairs whose `iou_bev` or `iou3d` is above 0, in row order.
std::vector<BoxPair<float>> sparse_pairs(View<const float> a, View<const float> b, Measure measure);
std::vector<float> measure_aligned(View<const float> a, View<const float> b, Measure measure);
std::vector<std::int32_t> nms(View<const float> boxes, View<const float> scores, float threshold,
                              const NmsOptions& options);
std::vector<std::int32_t> count_points(View<const float> points, View<const float> boxes);

}  // namespace yawbox::tools::gpu
