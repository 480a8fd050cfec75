// Commands ask for `name` before anything else, so the rest is never reached.

#include "cli/gpu.hpp"
#include "yawbox/error.hpp"

namespace yawbox::tools::gpu {

std::optional<std::string> name() { return std::nullopt; }
std::string why_absent() { return "built without CUDA"; }

std::vector<BoxPair<float>> sparse_pairs(View<const float> /*a*/, View<const float> /*b*/,
                                         Measure /*measure*/) {
  throw Error(why_absent());
}
std::vector<float> measure_aligned(View<const float> /*a*/, View<const float> /*b*/,
                                   Measure /*measure*/) {
  throw Error(why_absent());
}
std::vector<std::int32_t> nms(View<const float> /*boxes*/, View<const float> /*scores*/,
                              float /*threshold*/, const NmsOptions& /*options*/) {
  throw Error(why_absent());
}
std::vector<std::int32_t> count_points(View<const float> /*points*/, View<const float> /*boxes*/) {
  throw Error(why_absent());
}

}  // namespace yawbox::tools::gpu
