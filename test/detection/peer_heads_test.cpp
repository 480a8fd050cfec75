// The heads against what other libraries decode from the same tensors, and the presets against the
// settings of those libraries.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "peer_cases.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/golden.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/names.hpp"
#include "yawbox/presets.hpp"

namespace yawbox::test {
namespace {

namespace fs = std::filesystem;

std::string own_data(const std::string& name) {
  return YAWBOX_SOURCE_DIR "/test/data/heads/" + name;
}

bool is_same_detection(const Found& found, std::int64_t row, const std::vector<double>& peer) {
  constexpr double tolerance = 1e-4;
  if (static_cast<std::int64_t>(peer.size()) != 2 + found.boxes.cols) return false;
  bool is_same = found.labels[row] == peer[0] && std::abs(found.scores[row] - peer[1]) < tolerance;
  for (int col = 0; col < found.boxes.cols; ++col) {
    const double error = found.boxes[row][col] - peer[2 + col];
    is_same = is_same && std::abs(col == 6 ? std::remainder(error, 2 * pi) : error) < tolerance;
  }
  return is_same;
}

/// How many detections of either side are left over when the two are paired off.
std::int64_t unpaired(const Found& found, std::vector<std::vector<double>> peers) {
  std::int64_t ours = 0;
  for (std::int64_t row = 0; row < found.boxes.rows; ++row) {
    const auto match = std::find_if(peers.begin(), peers.end(), [&](const auto& peer) {
      return is_same_detection(found, row, peer);
    });
    if (match == peers.end()) {
      ++ours;
    } else {
      peers.erase(match);
    }
  }
  return ours + static_cast<std::int64_t>(peers.size());
}

/// The detections must be the peer's. OpenPCDet's overlap is not exact, so they may differ if its
/// margin is the whole cause: one NMS gives the peer's with the margin, and ours without.
void check_case(const std::string& folder) {
  constexpr double peer_margin = 0.01;
  const std::vector<std::vector<double>> peers = read_peer_detections(folder);
  for (Workspace& workspace : workspace_per_tier()) {
    INFO(folder << ", " << name_of(workspace.tier()));
    const Found found = decode_peer_case(folder, workspace);
    const std::int64_t differences = unpaired(found, peers);
    if (differences == 0) continue;
    WARN(differences << " of " << peers.size() << " detections differ with exact overlap");
    CHECK(unpaired(decode_peer_case(folder, workspace, peer_margin), peers) == 0);
    CHECK((decode_peer_case(folder, workspace, 0.0) == found));
  }
}

/// Every folder below `root` that holds files of a case. Returns their number.
int check_cases(const std::string& root) {
  int count = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(root)) {
    if (!entry.is_directory()) continue;
    const int inner = check_cases(entry.path());
    if (inner == 0) check_case(entry.path());
    count += std::max(inner, 1);
  }
  return count;
}

/// Settings as text, in which a failed comparison shows the one that differs.
class Description {
 public:
  template <class... Values>
  void add(const char* name, const Values&... values) {
    text_ << name;
    (put(values), ...);
    text_ << '\n';
  }
  std::string text() const { return text_.str(); }

 private:
  template <class T>
  void put(const T& value) {
    text_ << ' ' << static_cast<float>(value);
  }
  template <class T>
  void put(const std::vector<T>& list) {
    for (const T& value : list) put(value);
  }

  std::ostringstream text_;
};

void describe(const Selection& s, Description& out) {
  out.add("score_thresholds", s.score_thresholds);
  out.add("caps", s.pre_max, s.post_max);
  out.add("class_pre_max", s.class_pre_max);
  out.add("class_post_max", s.class_post_max);
  out.add("nms", s.nms_mode, s.nms_per_class,
          s.class_nms_thresholds.empty() ? std::vector{s.nms_threshold} : s.class_nms_thresholds);
}

// The cases shrink the grids, but keep the size of a cell.

void describe(const AnchorHead& head, Description& out) {
  const auto& [range, size, spacing] = head.grid;
  out.add("grid", (range[3] - range[0]) / size[0], (range[4] - range[1]) / size[1], spacing);
  for (const AnchorClass& kind : head.classes)
    out.add("class", kind.size[0], kind.size[1], kind.size[2], kind.bottom_height);
  out.add("rotations", head.rotations);
  out.add("direction_offset", head.direction_offset);
  out.add("angle_by_sincos", head.angle_by_sincos);
  out.add("every_class", head.every_class);
}

void describe(const HeatmapHead& head, Description& out) {
  out.add("cell_size", head.cell_size[0], head.cell_size[1]);
  out.add("rotation_order", head.rotation_order);
  out.add("legacy_axes", head.legacy_axes);
  out.add("best_class_only", head.best_class_only);
  out.add("filters", head.centre_range.has_value(), head.distance_bands.size(),
          head.min_rotation_norms);
  out.add("range_after_pre_max", head.range_after_pre_max);
  out.add("iou_rectifiers", head.iou_rectifiers);
}

template <class Head>
std::string describe(const Head& head) {
  Description out;
  describe(head, out);
  describe(head.selection, out);
  out.add("extra_columns", head.extra_columns.value());
  return out.text();
}

template <class Model>
void check_preset(const Model& preset, const std::string& name) {
  INFO(name);
  const PeerSettings settings = read_peer_settings(own_data("settings/" + name + ".txt"));
  const auto& model = std::get<Model>(settings.model);
  REQUIRE(preset.size() == model.size());
  std::int64_t labels = 0;
  for (std::size_t i = 0; i < model.size(); ++i) {
    CHECK(describe(preset[i]) == describe(model[i]));
    CHECK(labels == settings.first_labels[i]);
    labels += static_cast<std::int64_t>(preset[i].class_names.size());
  }
  CHECK(sizes_of(preset).max_detections >= 50);
}

}  // namespace

TEST_CASE("The heads agree with their peers on every case", "[real]") {
  const char* const chosen = std::getenv("YAWBOX_DATA");
  const auto data = chosen != nullptr ? chosen : real_data();
  if (!data) return;
  const std::string root = *data + "/heads";
  if (!fs::is_directory(root)) return skip("there is no " + root);
  int count = check_cases(root);
  for (const fs::path& archive : fs::directory_iterator(root)) {
    if (archive.stem().extension() != ".tar") continue;
    const TemporaryFolder unpacked;
    // By way of a link, so that the shell never sees the data's path.
    fs::create_symlink(fs::absolute(archive), unpacked.path("archive"));
    REQUIRE(std::system(("cd '" + unpacked.path() + "' && tar -xf archive").c_str()) == 0);
    count += check_cases(unpacked.path());
  }
  WARN(count << " cases");
  CHECK(count > 0);
}

TEST_CASE("The heads agree with their peers on the samples") {
  CHECK(check_cases(own_data("cases")) == 4);
}

TEST_CASE("A setting that is not known fails its case") {
  std::ostringstream text;
  text << std::ifstream(own_data("settings/openpcdet_second_kitti.txt")).rdbuf() << "peer_new 1\n";
  const TemporaryFolder folder;
  CHECK_THROWS_WITH(read_peer_settings(folder.write("settings.txt", text.str())),
                    has_text("unknown setting peer_new"));
}

TEST_CASE("Each preset has the settings of its case") {
  using namespace presets;
  check_preset(openpcdet_pointpillars_kitti(), "openpcdet_pointpillars_kitti");
  check_preset(openpcdet_second_kitti(), "openpcdet_second_kitti");
  check_preset(openpcdet_second_multihead_kitti(), "openpcdet_second_multihead_kitti");
  check_preset(openpcdet_pointpillars_multihead_nuscenes(),
               "openpcdet_pointpillars_multihead_nuscenes");
  check_preset(openpcdet_centerpoint_nuscenes(), "openpcdet_centerpoint_nuscenes");
  check_preset(openpcdet_centerpoint_waymo(), "openpcdet_centerpoint_waymo");
  check_preset(openpcdet_dsvt_pillar_waymo(), "openpcdet_iou_rectified_waymo");
  check_preset(mmdet3d_pointpillars_kitti(), "mmdet3d_pointpillars_kitti");
  check_preset(mmdet3d_second_kitti(), "mmdet3d_second_kitti_one_class_each");
  check_preset(mmdet3d_pointpillars_nuscenes(), "mmdet3d_pointpillars_nuscenes_one_class_each");
  check_preset(mmdet3d_centerpoint_nuscenes(), "mmdet3d_centerpoint_nuscenes_rotated");
  check_preset(mmdet3d_centerpoint_circle_nuscenes(), "mmdet3d_centerpoint_nuscenes_circle");
  check_preset(original_centerpoint_nuscenes(), "centerpoint_original_nuscenes");
  check_preset(nvidia_centerpoint_nuscenes(), "centerpoint_original_nuscenes");
}

}  // namespace yawbox::test
