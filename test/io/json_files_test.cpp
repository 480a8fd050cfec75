#include <cmath>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "yawbox/io/io.hpp"

#ifdef YAWBOX_HAS_JSON
namespace yawbox::test::json_files_test {
namespace {

using Numbers = std::vector<double>;

const std::string seeds = YAWBOX_SOURCE_DIR "/test/fuzz/seeds/";

std::string changed(const std::string& seed, const std::string& from, const std::string& to) {
  std::string text = io::read_file(seeds + seed);
  return text.replace(text.find(from), from.size(), to);
}

/// To the millimetre.
Numbers rounded(const io::BoxTable& table) {
  Numbers values = table.values;
  for (double& value : values) value = std::round(1000 * value) / 1000;
  return values;
}

/// A column's cells, each with a bar after it.
std::string cells(const io::BoxTable& table, const char* name) {
  const io::TableColumn* const column = io::find_column(table.columns, name);
  std::string text;
  for (std::int64_t row = 0; column != nullptr && row < column->size(); ++row)
    text += column->text(row) + '|';
  return text;
}

TEST_CASE("CVAT's boxes point along x, and Supervisely's along y, without its DontCare") {
  CHECK(io::read_boxes(seeds + "box_file/cvat.json").table.values ==
        Numbers{14, -6, -0.2, 8.2, 2.6, 3.1, -0.4, 7, 3, -0.9, 4.4, 1.8, 1.5, 0.1});
  CHECK(rounded(io::read_boxes(seeds + "box_file/dont_care.json").table) ==
        Numbers{12, 2, -0.9, 4.2, 1.7, 1.5, 0.2});
}

TEST_CASE("Xtreme1's 3D boxes are read, of one source and one scan") {
  const TemporaryFolder folder;
  const std::string seed = "box_file/xtreme1.json";
  const io::BoxTable table = io::read_boxes(seeds + seed).table;
  CHECK(table.values == Numbers{11, -2, -0.8, 4.6, 1.9, 1.6, 0.6, 5, 4, -0.9, 0.7, 0.6, 1.8, -2});
  CHECK(cells(table, "label") + cells(table, "track") == "car|pedestrian|t0|t1|");
  folder.write("result/scan.json", changed(seed, "3D_BOX", "2D_BOX"));
  CHECK(cells(io::read_boxes(folder.path("result")).table, "frame") == "scan|");
  const auto problem = [&](const std::string& second_result) {
    const std::string two =
        changed(seed, R"(, {"id": "32eb)", "]}, {" + second_result + R"(, "objects": [{"id": ")");
    return error_of([&] { io::read_boxes(folder.write("a.json", two)); });
  };
  CHECK_THAT(problem(R"("sourceName": "m")"), has_text("[1].objects[0] is from the source \"m\""));
  CHECK_THAT(problem(R"("dataId": 8)"), has_text("has the dataId \"8\""));
  CHECK(problem(R"("dataId": 7}, {"dataId": 7)") == "no error");
}

TEST_CASE("OpenLABEL's cuboids are read from frames and static objects, in one system") {
  const TemporaryFolder folder;
  const std::string seed = "box_file/open_label.json";
  const io::BoxTable table = io::read_boxes(seeds + seed).table;
  CHECK(rounded(table) == Numbers{11, -2, -1, 4.6, 1.9, 1.6, 0.6, 5, 4, 0, 0.3, 0.2, 6, -2});
  CHECK(cells(table, "label") + cells(table, "track") == "car|pole|a|b|");
  CHECK(cells(table, "frame") + cells(table, "timestamp") == "3|4|0.5|0.55|");

  const auto read = [&](const char* from, const char* to) {
    return io::read_boxes(folder.write("a.json", changed(seed, from, to))).table;
  };
  CHECK(cells(read("frame_intervals", "other"), "frame") == "3|3|4|");
  CHECK(cells(read("\"frames\"", "\"other\""), "label") == "pole|");
  CHECK_THAT(error_of([&] { read("lidar", "map"); }), has_text("coordinate system \"lidar\""));
  CHECK(rounded(read("0.29552, 0.955336", "2.9552, 9.55336")) == rounded(table));
  CHECK_THAT(error_of([&] { read("0.29552, 0.955336", "0, 0"); }), has_text("no quaternion"));
  CHECK_THAT(error_of([&] { read("0, 0, 0.29552", "0.29552, 0, 0"); }), has_text("leans by 34"));
  CHECK_THAT(error_of([&] { read("5, 4, 0", "5"); }), has_text("9 or 10 numbers, but has 7"));
  CHECK_THAT(error_of([&] { read("\"3\"", "\"x\""); }), has_text("openlabel.frames.x must be"));

  folder.write("drive/empty.json", R"({"openlabel": {"frames": {"6": {}}}})");
  folder.write("drive/scan.json", R"({"openlabel": {"frames": {"7": {"objects": {"a": {
      "object_data": {"type": "BUS", "cuboid": {"val": [1, 2, 3, 0, 0, 0, 9, 2, 3], "attributes": {
      "num": [{"name": "score", "val": 0.7}, {"name": "num_points", "val": 40}]}}}}}}}}})");
  const io::BoxFile drive = io::read_boxes(folder.path("drive"));
  CHECK(cells(drive.table, "label") + cells(drive.table, "frame") == "BUS|scan|");
  CHECK(drive.parts.size() == 2);
  CHECK(drive.table.scores == Numbers{0.7});
  CHECK(io::read_boxes(folder.path("drive/scan.json")).table.frames() == nullptr);
}

TEST_CASE("nuScenes' tracks and tables are box tables of any class, timed by the tables") {
  const TemporaryFolder folder;
  const std::string token = "a852a132f582752a488345d790e5ac8d";
  folder.write("t/scene.json", R"([{"token": "s", "name": "scene-1"}])");
  folder.write("t/sample.json",
               R"([{"scene_token": "s", "timestamp": 5, "token": ")" + token + "\"}]");
  folder.write("t/attribute.json", R"([{"token": "p", "name": "parked"}])");
  folder.write("t/category.json",
               R"([{"token": "c", "name": "vehicle.car"}, {"token": "d", "name": "animal"}])");
  folder.write("t/instance.json",
               R"([{"token": "i", "category_token": "c"}, {"token": "j", "category_token": "d"}])");
  const std::string box = R"("translation": [1, 2, 3], "size": [1, 2, 1], "rotation": [1, 0, 0, 0],
      "prev": "", "next": "", "attribute_tokens": ["p", "p"], "sample_token": ")" +
                          token + "\"}";
  folder.write("t/sample_annotation.json", R"([{"token": "a", "instance_token": "i", )" + box +
                                               R"(, {"token": "b", "instance_token": "j", )" + box +
                                               ']');
  const io::BoxTable truth = io::read_boxes(folder.path("t")).table;
  CHECK(cells(truth, "label") + cells(truth, "track") == "car|animal|i|j|");
  CHECK(cells(truth, "scene") + cells(truth, "timestamp_us") == "scene-1|scene-1|5|5|");

  io::ReadOptions options;
  options.tables = folder.path("t");
  const std::string results =
      folder.write("r.json", changed("box_file/nuscenes_tracks.json", "\"car\"", "\"tram\""));
  const io::BoxTable tracks = io::read_boxes(results, options).table;
  CHECK(rounded(tracks) == Numbers{11, -2, -0.8, 4.6, 1.9, 1.6, 0.6});
  CHECK(tracks.scores == Numbers{0.8});
  CHECK(cells(tracks, "label") + cells(tracks, "track") == "tram|4|");
  CHECK(cells(tracks, "scene") + cells(tracks, "timestamp_us") == "scene-1|5|");
  const auto problem = [&](const std::string& path) {
    return error_of([&] { io::read_boxes(path, options); });
  };
  CHECK_THAT(problem(seeds + "nuscenes_results/results.json"), has_text("lacks the sample"));
  CHECK_THAT(problem(seeds + "box_file/cvat.json"), has_text("tables has no effect"));
}

}  // namespace
}  // namespace yawbox::test::json_files_test
#endif
