// Real labels, written as the tensors of a perfect network, must come back from each head.

#include <algorithm>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/networks.hpp"
#include "support/workloads.hpp"
#include "yawbox/angles.hpp"
#include "yawbox/io/kitti_boxes.hpp"
#include "yawbox/io/kitti_folder.hpp"

namespace yawbox::test {
namespace {

struct Frame {
  std::string name;
  std::vector<Table<float>> boxes;  ///< of each class, within the PointPillars range
};

std::vector<Frame> read_frames(const std::string& data) {
  const std::vector<std::string> classes{"Car", "Pedestrian", "Cyclist"};
  std::vector<Frame> frames;
  for (const io::FrameFile& file : io::list_kitti_files(data + "/kitti/frames/label_2")) {
    const auto calibration =
        io::read_kitti_calibration(data + "/kitti/frames/calib/" + file.frame + ".txt");
    Frame& frame = frames.emplace_back(Frame{file.frame, {3, Table<float>(0, 7)}});
    for (const KittiObject& object : io::read_kitti_labels(file.path)) {
      const auto kind = std::find(classes.begin(), classes.end(), object.type);
      const Box<double> b = io::to_lidar_box(object, calibration);
      if (kind == classes.end() || b.x < 0 || b.x >= 69.12 || std::abs(b.y) >= 39.68) continue;
      add_box(frame.boxes[kind - classes.begin()], b.x, b.y, b.z, b.dx, b.dy, b.dz, b.yaw);
    }
  }
  REQUIRE(frames.size() >= 5);
  return frames;
}

void check_recovered(const Frame& frame, const Found& found) {
  std::int64_t total = 0;
  for (int label = 0; label < 3; ++label) {
    for (std::int64_t i = 0; i < frame.boxes[label].rows; ++i, ++total) {
      const float* truth = frame.boxes[label][i];
      int matches = 0;
      for (std::int64_t row = 0; row < found.boxes.rows; ++row) {
        const float* box = found.boxes[row];
        matches += static_cast<int>(found.labels[row] == label &&
                                    std::abs(std::remainder(box[6] - truth[6], 2 * pi)) < 1e-3 &&
                                    std::equal(box, box + 6, truth, [](float a, float b) {
                                      return std::abs(a - b) < 1e-3;
                                    }));
      }
      INFO("frame " << frame.name << ", class " << label << ", box " << i);
      CHECK(matches == 1);
    }
  }
  CHECK(found.boxes.rows == total);
}

/// Writes the targets of one class into its anchors' channels.
void write_targets(const AnchorHead& head, std::int64_t label, const Table<float>& boxes,
                   AnchorOutputs& outputs) {
  Workspace workspace;
  const Table<float> anchors = class_anchors(head, label);
  std::vector<std::int32_t> labels(anchors.rows);
  Table<float> targets(anchors.rows, 7);
  const AnchorClass& kind = head.classes[label];
  assign_anchor_targets(anchors, boxes, std::vector<std::int32_t>(boxes.rows, 1),
                        kind.matched_threshold, kind.unmatched_threshold, {}, labels, targets,
                        workspace);
  for (std::int64_t i = 0; i < anchors.rows; ++i) {
    if (labels[i] <= 0) continue;
    const float yaw = targets[i][6] + anchors[i][6];
    std::int32_t direction = 0;
    direction_targets({&yaw, 1}, head.direction_offset, {&direction, 1}, workspace);
    const std::int64_t anchor = i / 2 * 6 + label * 2 + i % 2;
    outputs.class_logits[anchor][label] = outputs.direction_logits[anchor][direction] = 9;
    std::copy_n(targets[i], 7, outputs.residuals[anchor]);
  }
}

}  // namespace

TEST_CASE("Real labels come back from the anchor head") {
  const auto data = real_data();
  if (!data) return;
  const AnchorHead head = pointpillars_kitti();
  for (const Frame& frame : read_frames(*data)) {
    AnchorOutputs outputs{{321408, 3, -9}, {321408, 7}, {321408, 2}};
    for (int label = 0; label < 3; ++label) write_targets(head, label, frame.boxes[label], outputs);
    Found found(500, 7);
    Workspace workspace;
    found.keep_first(decode_anchor_head(head, tensors_of(outputs), found.views(), workspace));
    check_recovered(frame, found);
  }
}

TEST_CASE("Real labels come back from the heatmap head") {
  const auto data = real_data();
  if (!data) return;
  HeatmapHead head;
  head.feature_map_size = {216, 248};
  head.cell_size = {0.32F, 0.32F};
  head.origin = {0, -39.68F};
  constexpr std::int64_t cells = std::int64_t{216} * 248;
  for (const Frame& frame : read_frames(*data)) {
    HeatmapOutputs outputs{{cells, 3, -9}, {cells, 2}, {cells, 1}, {cells, 3}, {cells, 2}, {}};
    for (int label = 0; label < 3; ++label) {
      for (std::int64_t i = 0; i < frame.boxes[label].rows; ++i) {
        const float* box = frame.boxes[label][i];
        const float place[] = {box[0] / 0.32F, (box[1] + 39.68F) / 0.32F};
        const int cell = static_cast<int>(place[1]) * 216 + static_cast<int>(place[0]);
        outputs.class_logits[cell][label] = 9;
        for (const int axis : {0, 1})
          outputs.offset[cell][axis] = place[axis] - std::floor(place[axis]);
        outputs.z[cell][0] = box[2];
        for (const int axis : {0, 1, 2}) outputs.log_sides[cell][axis] = std::log(box[3 + axis]);
        outputs.rotation[cell][0] = std::sin(box[6]);
        outputs.rotation[cell][1] = std::cos(box[6]);
      }
    }
    Found found(500, 7);
    Workspace workspace;
    found.keep_first(decode_heatmap_head(head, tensors_of(outputs), found.views(), workspace));
    check_recovered(frame, found);
  }
}

}  // namespace yawbox::test
