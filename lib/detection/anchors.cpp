#include "yawbox/anchors.hpp"

#include "jobs/anchors.hpp"
#include "kernels/dispatch.hpp"

namespace yawbox {

std::int64_t anchor_count(const AnchorGrid& grid, const AnchorShapes& shapes) {
  return jobs::total_anchors(detail::Arguments("anchor_count"), grid, shapes);
}

void generate_anchors(const AnchorGrid& grid, const AnchorShapes& shapes, View<float> anchors,
                      Workspace& workspace) {
  jobs::generate_anchors(grid, shapes, anchors,
                         [&](const auto& layer) { kernels::run(layer, workspace); });
}
void generate_anchors(const AnchorGrid& grid, const AnchorShapes& shapes, View<double> anchors,
                      Workspace& workspace) {
  jobs::generate_anchors(grid, shapes, anchors,
                         [&](const auto& layer) { kernels::run(layer, workspace); });
}

}  // namespace yawbox
