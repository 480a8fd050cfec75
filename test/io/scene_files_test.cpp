#include <cmath>
#include <cstring>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "io/crc32.hpp"
#include "support/catch.hpp"
#include "support/columns.hpp"
#include "support/files.hpp"
#include "support/scenes.hpp"
#include "support/table.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox::test::scene_files_test {
namespace {

using Catch::Matchers::EndsWith;
using Ids = std::vector<std::int32_t>;
using Names = std::vector<std::string>;

/// Never regenerate it: every release must open this file.
const char* const version_1 = YAWBOX_SOURCE_DIR "/test/data/objects_v1.db";

ObjectDatabase objects_of_version_1() {
  const Table<float> positions{{0.5, -0.25, 0}, {-1.5, 0.75, 0.5}, {0, 0.125, -0.5}};
  const Table<float> boxes{{10, 2, -1, 4, 2, 1.5, 0.25, 3, 0},
                           {20, -5, -1, 4.5, 1.75, 1.5, -1, 0, 0},
                           {6, 8, -0.75, 0.5, 0.75, 1.75, 3, 0, 1.25}};
  Scene contents(positions.view(), boxes.view(), Ids{0, 0, 1});
  contents.label_names = {"Car", "Pedestrian"};
  contents.set_point_column("intensity", std::vector<float>{0.25, 0.5, 1});
  contents.set_point_column("rgb", Table<std::uint8_t>{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}.view());
  contents.set_box_column("occlusion", Ids{0, 2, 1});
  contents.set_box_column("time", std::vector<std::int64_t>{1700000000000000001, 2, -3});
  contents.set_box_column("truncation", std::vector<double>{0.15, 0, 0.3});
  return {std::move(contents), {2, 2, 3}};
}

std::string refusal_of(const std::string& bytes) {
  return error_of([&] { io::parse_objects(bytes, "a.db"); });
}

/// With the checksum that a faulty writer would have given it.
std::string sealed(std::string bytes) {
  const std::size_t end = bytes.size() - 4;
  const std::uint32_t checksum = io::detail::crc32({bytes.data(), end});
  std::memcpy(bytes.data() + end, &checksum, 4);
  return bytes;
}

TEST_CASE("a database of format version 1 opens, and is written the same again") {
  CHECK(io::read_objects(version_1) == objects_of_version_1());
  const TemporaryFolder folder;
  io::write_objects(objects_of_version_1(), folder.path("a.db"));
  CHECK(folder.read("a.db") == io::read_file(version_1));
}

TEST_CASE("databases come back to the last bit") {
  const TemporaryFolder folder;
  const ObjectDatabase large = stored_cars(300, 50, 100, 1);
  for (const ObjectDatabase& objects : {large, large.select(Ids{}), ObjectDatabase()}) {
    io::write_objects(objects, folder.path("a.db"));
    CHECK(io::read_objects(folder.path("a.db")) == objects);
  }
  const std::string before = folder.read("a.db");
  Scene misnamed;
  misnamed.label_names = {std::string("a\0b", 3)};
  CHECK_THAT(error_of([&] {
               io::write_objects({misnamed, {}}, folder.path("a.db"));
             }),
             EndsWith("holds a zero byte"));
  CHECK(folder.read("a.db") == before);
  CHECK(folder.names() == Names{"a.db"});
}

TEST_CASE("a database that is cut short, altered or too new is refused with the cause") {
  const std::string whole = io::read_file(version_1);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    CAPTURE(at);
    CHECK_THAT(refusal_of(whole.substr(0, at)), has_text("cut short"));
    std::string altered = whole;
    altered[at] = static_cast<char>(altered[at] ^ 1 << at % 8);
    const char* const cause = at < 8                ? "is not an object database"
                              : at < 12             ? "format version"
                              : at >= 16 && at < 24 ? "its header says"
                                                    : "is altered: its checksum";
    CHECK_THAT(refusal_of(altered), has_text(cause));
  }
  CHECK_THAT(refusal_of(whole + '\n'), has_text("a.db: is altered"));
  std::string later = whole;
  later[8] = 2;
  CHECK_THAT(refusal_of(sealed(later)), has_text("version 2, later than the version 1"));
}

TEST_CASE("a database with a right checksum is still checked") {
  const std::string whole = io::read_file(version_1);
  const auto with = [&](std::size_t at, char byte) {
    std::string bytes = whole;
    bytes[at] = byte;
    return refusal_of(sealed(bytes));
  };
  // The first array's header lies at 24, its name at 48 and its values at 56.
  CHECK_THAT(with(12, 11), EndsWith("an array runs past the end of the file"));
  CHECK_THAT(with(12, 9), EndsWith("bytes follow the last array"));
  CHECK_THAT(with(25, 'c'), EndsWith("has the unknown type \"<c8 \""));
  CHECK_THAT(with(39, '\x80'), EndsWith("an array runs past the end of the file"));
  CHECK_THAT(with(40, 0), has_text("width must be from 1"));
  CHECK_THAT(with(48, 'a'), EndsWith("the array \"ends\" is missing"));
  CHECK_THAT(with(72, 4), EndsWith("own 4 points, but there are 3"));
  CHECK_THAT(with(whole.find("point/rgb"), 'j'), EndsWith("\"joint/rgb\" is unknown"));
  for (std::size_t at = 24; at < whole.size(); ++at) {
    CHECK_THAT(with(at, '\xff'), has_text("a.db: was written wrongly") || has_text("no error"));
  }
}

const std::string car =
    "Car 0.15 1 -1.57 100.1 120.2 180.5 160.2 1.53 1.76 4.02 -2.31 1.65 71.27 -1.59\n";
const std::string van = "Van 0 0 0.5 300 150 350 200 2.1 1.9 5.1 4.4 1.7 20.01 3.1\n";
const std::string bus = "Bus 0 2 0 1 2 3 4 3 2.5 12 10 1.5 40 0\n";
const std::string dont_care = "DontCare -1 -1 -10 5 6 7 8 -1 -1 -1 -1000 -1000 -1000 -10\n";

struct KittiFolder : TemporaryFolder {
  KittiFolder() {
    write("in/velodyne/000003.bin", scan_bytes({1, 2, 3, 0.5, 4, 5, 6, 0.25}));
    write("in/label_2/000003.txt", car + van + bus + dont_care);
    write("in/calib/000003.txt",
          "P2: 700 0 600 0 0 700 180 0 0 0 1 0\nP3: 1 2 3\nR0_rect: 1 0 0 0 1 0 0 0 1\n"
          "Tr_velo_to_cam: 0.01 -1 0 0 0.02 0 -1 0 1 0.01 0.02 -0.27\n");
  }
  io::KittiFrame load(const char* name = "in") const {
    return io::read_kitti_frame(path(name), "000003");
  }
  std::string save(const io::KittiFrame& kitti) const {
    return error_of([&] { io::write_kitti_frame(kitti, path("out"), "000003"); });
  }
};

TEST_CASE_METHOD(KittiFolder, "a KITTI frame becomes a scene, and comes back as it was") {
  const io::KittiFrame kitti = load();
  const Scene& scene = kitti.scene;
  CHECK(values_of(scene.positions()) == std::vector<float>{1, 2, 3, 4, 5, 6});
  CHECK(values_of(scene.point_column<float>("intensity")) == std::vector<float>{0.5, 0.25});
  CHECK(values_of(scene.labels()) == Ids{0, 1, 8});
  CHECK(scene.label("Bus") == 8);
  CHECK(scene.box_column<double>("truncation")(0) == 0.15);
  CHECK(scene.box_column<double>("occlusion")(2) == 2);
  CHECK(scene.box_column<double>("bbox_height")(1) == 50);
  const io::BoxTable table = io::read_boxes(path("in/label_2"), path("in/calib")).table;
  CHECK(values_of(scene.boxes()) == std::vector<float>(table.values.begin(), table.values.end()));

  REQUIRE(save(kitti) == "no error");
  for (const std::string file : {"velodyne/000003.bin", "label_2/000003.txt", "calib/000003.txt"}) {
    CHECK(read("out/" + file) == read("in/" + file));
  }
}

TEST_CASE_METHOD(KittiFolder, "results keep their scores, and a test set has no boxes") {
  write("in/label_2/000003.txt", "car" + car.substr(3, car.size() - 4) + " 0.875\n");
  REQUIRE(save(load()) == "no error");
  CHECK(read("out/label_2/000003.txt") == car.substr(0, car.size() - 1) + " 0.875\n");

  write("in/label_2/000003.txt", car + "Car 0 0 0 1 2 3 4 -1 -1 -1 -1000 -1000 -1000 -10\n");
  CHECK_THAT(error_of([&] { load(); }), has_text("line 2: the \"Car\" has a negative size"));
  write("in/label_2/000003.txt", "Car 0 0 0 1 2 3 4 1 1 1 0 0 1e39 0\n");
  CHECK_THAT(error_of([&] { load(); }), EndsWith("is beyond float32's range"));
  std::filesystem::remove(path("in/label_2/000003.txt"));
  CHECK_THAT(error_of([&] { load(); }), has_text("000003.txt: cannot open"));
  std::filesystem::remove(path("in/label_2"));
  CHECK(RelabelBoxes::kitti_hard()(load().scene).box_count() == 0);
}

TEST_CASE_METHOD(KittiFolder, "a relabelled frame is written under its new names") {
  write("in/label_2/000003.txt", car + van + bus + "Cyclist" + van.substr(3));
  io::KittiFrame kitti = load();
  kitti.scene = RelabelBoxes::kitti_moderate()(std::move(kitti.scene));
  REQUIRE(save(kitti) == "no error");
  CHECK(read("out/label_2/000003.txt") ==
        car + "DontCare" + van.substr(3) + "Cyclist" + van.substr(3));
}

TEST_CASE_METHOD(KittiFolder, "new boxes get a viewing angle and an image box") {
  io::KittiFrame kitti = load();
  kitti.calibration =
      "P2: 700 0 600 0 0 700 180 0 0 0 1 0\nR0_rect: 1 0 0 0 1 0 0 0 1\n"
      "Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n";
  kitti.dont_care.clear();
  kitti.image_width = 651;
  kitti.scene.set_boxes(Table<float>{{12, 0, 0, 4, 2, 2, 0}}.view(), Ids{9});
  CHECK_THAT(save(kitti), EndsWith("has the label 9, which label_names does not name"));
  kitti.scene.label_names.emplace_back("Fire engine");
  CHECK_THAT(save(kitti), has_text("the type must be one word"));
  CHECK(names() == Names{"in"});

  kitti.scene.labels().set(0, 2);
  kitti.scene.set_box_column("truncation", std::vector<float>{0.3F});
  REQUIRE(save(kitti) == "no error");
  CHECK(read("out/label_2/000003.txt") ==
        "Truck 0.3 0 -1.5708 530 110 650 250 2 2 4 0 1 12 -1.5708\n");
}

TEST_CASE("a scan of any width comes back from a scene") {
  const io::Scan wide{{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, 6};
  const Scene scene = io::scene_of(wide);
  CHECK(values_of(scene.point_column<float>("extra")) == std::vector<float>{5, 6, 11, 12});
  CHECK(io::scan_of(scene).values == wide.values);
  CHECK(io::scan_of(io::scene_of({{1, 2, 3}, 3})).values == std::vector<float>{1, 2, 3, 0});
  CHECK(io::scan_of(io::scene_of({{}, 5})).width == 5);
}

TEST_CASE("a split lists frames by their names") {
  const auto split = [](const std::string& text) { return io::parse_kitti_split(text, "s"); };
  const std::vector<std::string> names = {"000008", "1700000012.25", "yard 2_7"};
  CHECK(split("\xEF\xBB\xBF"
              "000008\r\n\r\n 1700000012.25 \nyard 2_7") == names);
  CHECK(
      split(
          "# val\nframe,\n\"000008.txt\",\n,\nscans/1700000012.25.pcd.bin\nC:\\a\\yard 2_7.png") ==
      names);
  for (const char* line : {"8,9", "8\t9", "labels/"}) {
    CHECK_THAT(error_of([&] { split(std::string("7\n") + line); }),
               has_text("s: line 2: ") && has_text("is not one frame's name"));
  }
  CHECK(error_of([&] { split("\n"); }) == "s: lists no frame");
}

TEST_CASE_METHOD(KittiFolder, "a KITTI frame has the guards of any other labels") {
  const auto problem = [&](const io::ReadOptions& options) {
    return error_of([&] { io::read_kitti_frame(path("in"), "000003", options); });
  };
  io::ReadOptions options;
  write("in/label_2/000003.txt", "Car 0 0 0 1 2 3 4 1.5 1.8 4 2 1.6 20 90\n");
  CHECK_THAT(error_of([&] { load(); }), has_text("line 1: the heading 90 looks like degrees"));
  options.angles = io::AngleUnit::degrees;
  CHECK(std::abs(io::read_kitti_frame(path("in"), "000003", options).scene.boxes()(0, 6) + pi) <
        0.02);

  write("in/label_2/000003.txt", "Car 0 0 0 1 2 3 4 1.5 1.8 4 20 3 -0.9 0.1\n");
  CHECK_THAT(problem({}), has_text("give axes=lidar"));
  options = {};
  options.axes = io::KittiAxes::lidar;
  CHECK(io::read_kitti_frame(path("in"), "000003", options).scene.boxes()(0, 0) == 20);
}

TEST_CASE("a data set numbers its classes once") {
  const TemporaryFolder folder;
  const auto labels_of = [&](const std::vector<std::vector<std::string>>& frames) {
    for (std::size_t k = 0; k < frames.size(); ++k) {
      std::string text;
      for (const std::string& name : frames[k]) text += "1 2 3 4 2 1 0 " + name + '\n';
      folder.write("labels/" + std::to_string(k) + ".txt", text);
      folder.write("points/" + std::to_string(k) + ".bin", scan_bytes({1, 2, 3, 0.5}));
    }
    const io::DataSet set(folder.path());
    std::vector<Ids> labels;
    for (std::size_t k = 0; k < frames.size(); ++k) {
      const Scene scene = set.scene(k);
      CHECK(scene.label_names == set.label_names());
      labels.push_back(values_of(scene.labels()));
      for (std::size_t box = 0; box < frames[k].size(); ++box)
        CHECK(equal_ignoring_case(scene.label_names.at(labels[k][box]), frames[k][box]));
    }
    return labels;
  };
  CHECK(labels_of({{"Van", "Car"}, {"bus", "car"}}) == std::vector<Ids>{{2, 1}, {0, 1}});
  for (const char* frame : {"0", "1"}) {
    const io::DataSet split(folder.path(), folder.write("split.txt", frame));
    CHECK(split.label_names() == std::vector<std::string>{"bus", "Car", "Van"});
  }
  CHECK(labels_of({{"2"}, {"0", "2", "Car"}}) == std::vector<Ids>{{2}, {0, 2, 3}});
}

}  // namespace
}  // namespace yawbox::test::scene_files_test
