// From the three output tensors of PointPillars to boxes, with no allocation after start-up.

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>
#include <yawbox/yawbox.hpp>

namespace {

constexpr std::int64_t cells = std::int64_t{248} * 216;

/// What TensorRT or ONNX Runtime would fill: (height, width, channels), six anchors to a cell.
struct NetworkOutput {
  std::vector<float> class_logits = std::vector<float>(cells * 6 * 3, -10);
  std::vector<float> residuals = std::vector<float>(cells * 6 * 7);
  std::vector<float> direction_logits = std::vector<float>(cells * 6 * 2);
};

/// Stands in for the network: two neighbouring anchors see one car, 20 m ahead.
NetworkOutput infer() {
  NetworkOutput output;
  for (const std::int64_t column : {62, 63}) {
    const std::int64_t anchor = (std::int64_t{124} * 216 + column) * 6;
    output.class_logits[anchor * 3] = column == 62 ? 2 : 1;
    output.residuals[anchor * 7 + 3] = std::log(4.5F / 3.9F);  // longer than the anchor
    output.residuals[anchor * 7 + 6] = 1;
  }
  return output;
}

}  // namespace

int main() try {
  // Once, at start-up.
  const yawbox::AnchorModel model = yawbox::presets::openpcdet_pointpillars_kitti();
  const std::vector<std::string> names = yawbox::class_names(model);
  const yawbox::ModelSizes sizes = yawbox::sizes_of(model);
  const std::int64_t room = sizes.max_detections;
  yawbox::Detections found{yawbox::Boxes(room, sizes.box_columns), yawbox::Scores(room),
                           yawbox::Indices(room), yawbox::Indices(room)};
  yawbox::Workspace workspace;
  workspace.reserve(sizes.cpu);

  // For each frame.
  const NetworkOutput output = infer();
  using yawbox::Tensor;
  const yawbox::AnchorTensors tensors{
      Tensor::channel_last(output.class_logits.data(), cells, 18),
      Tensor::channel_last(output.residuals.data(), cells, 42),
      Tensor::channel_last(output.direction_logits.data(), cells, 12)};
  const std::int64_t count = yawbox::decode_model(
      model, tensors, {found.boxes, found.scores, found.labels, found.sources}, workspace);

  for (std::int64_t i = 0; i < count; ++i) {
    const auto box = found.boxes.row(i);
    std::printf("%s, score %.2f, at (%.2f, %.2f), %.2f x %.2f m, yaw %.2f\n",
                names[found.labels(i)].c_str(), found.scores(i), box(0), box(1), box(3), box(4),
                box(6));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
