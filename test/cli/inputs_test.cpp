#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "cli/terminal.hpp"
#include "support/catch.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::inputs_test {
namespace {

using Numbers = std::vector<double>;

const std::string header = "x,y,z,dx,dy,dz,yaw";
const std::string car = "Car 0 0 0 100 100 200 160 1.5 1.75 4 2 1.5 20 ";

/// Runs commands in the folders of test/data/inputs.
struct Samples : Terminal {
  static std::string in(const std::string& folder, const std::string& command) {
    return "cd '" YAWBOX_SOURCE_DIR "/test/data/inputs/" + folder + "' && yawbox " + command;
  }
  Numbers column(const std::string& folder, const std::string& command, const char* name) const {
    CAPTURE(folder, command);
    return run(in(folder, command)).column(name);
  }
};

TEST_CASE_METHOD(Samples, "each kind of file gives the points that were put in its boxes") {
  const std::string labels = "scan.csv label.txt --calib calib.txt";
  const std::vector<std::tuple<std::string, std::string, Numbers>> cases = {
      {"custom-label", "scan.csv 000000.txt", {11, 16}},
      {"bin-5-floats", "scan.bin boxes.csv --scan-width 5", {11, 16}},
      {"bin-6-floats", "scan.bin boxes.csv --scan-width 6", {12, 14}},
      {"points-npy", "scan.npy boxes.csv", {9, 18}},
      {"points-ply", "- boxes.csv <scan.ply", {9, 18}},
      {"points-xyz", "scan.xyz boxes.csv", {13, 18}},
      {"calib-repeated", labels, {10, 18}},
      {"calib-4x4", labels, {9, 14}},
      {"calib-numbered", labels, {11, 18}},
      {"calib-turned-90", labels, {13, 18}},
      {"label-camera-track", labels, {10, 18}},
      {"label-tracking", "scan.csv 0000.txt --calib calib.txt --frame 1", {9, 16}},
      {"lidar-in-kitti-identity", "scan.csv label.txt --axes lidar", {11, 17}},
      {"other-frame", "points.csv boxes.csv --all-frames", {1}},
#ifdef YAWBOX_HAS_JSON
      {"tool-sustech", "scan.csv 000010.json", {11, 14}},
      {"tool-labelcloud", "scan.csv scan.json", {13, 15}},
#endif
  };
  for (const auto& [folder, arguments, points] : cases)
    CHECK(column(folder, "count " + arguments, "points") == points);
  CHECK(column("custom-folder", "cut custom -o '" + path("o.db") + "'", "points") ==
        Numbers{20, 32});
  CHECK(
      column("custom-folder",
             "paste custom/points/000000.npy custom/labels/000000.txt --target Car=1 --objects '" +
                 path("o.db") + "' -o '" + path("out") + "'",
             "existing") == Numbers{1});
  CHECK(io::read_scan(path("out/000000.bin")).size() == 40);
}

TEST_CASE_METHOD(Samples, "what would be misread is refused, with the option that settles it") {
  const std::vector<std::tuple<std::string, std::string, int, std::string>> cases = {
      {"bin-5-floats", "count scan.bin boxes.csv", 1, "give --scan-width 5"},
      {"bin-6-floats", "count scan.bin boxes.csv", 1, "give --scan-width 6"},
      {"bin-8-floats", "fit scan.bin", 1, "give --scan-width 8"},
      {"bin-float64", "count scan.bin boxes.csv", 1, "look like float64"},
      {"points-las", "count scan.las boxes.csv", 1, "is LAS"},
      {"tool-cvat", "count scan.csv tracklet_labels.xml", 1, "CVAT"},
      {"lidar-in-kitti-iou", "iou a.txt b.txt", 1, "--axes lidar"},
      {"lidar-in-kitti-identity", "count scan.csv label.txt --calib calib.txt", 1, "--axes lidar"},
      {"pooled-times", "nms boxes.csv -t 0.1", 1, "--columns frame=timestamp"},
      {"pooled-sequences", "nms boxes.csv -t 0.1", 1, "--columns frame=sequence+frame"},
      {"pooled-points", "fit points.csv --cluster cluster", 2, "holds 2 frames"},
      {"other-frame", "count points.csv boxes.csv", 2, "is of frame \"2\""},
      {"degrees", "nms boxes.csv -t 0.01", 1, "--angles degrees"},
      {"degrees", "iou boxes.csv ../points-npy/boxes.csv --angles degrees", 1, "look like radians"},
      {"as-saved", "nms unicode_text.txt -t 0.1", 1, "--encoding UTF-16"},
      {"as-saved", "nms label_cp1252.csv -t 0.1", 1, "line 2: the text is not UTF-8"},
      {"as-saved", "nms pipe.csv -t 0.1 --encoding Klingon", 2, "is unknown"},
      {"as-saved", "nms r_table.txt -t 0.1", 1, "name the rows' index"},
      {"as-saved", "nms short_row.csv -t 0.1", 1, "has 10 fields, but the header has 11"},
      {"as-saved", "nms pipe.csv -t 0.1 --calib absent.txt", 2, "--calib has no effect"},
      {"as-saved", "nms pipe.csv -t 0.1 --axes lidar-bottom", 2, "--axes has no effect"},
      {"as-saved", "nms pipe.csv -t 0.1 --columns frame=tick", 2, "frame=tick has no effect"},
      {"as-saved", "nms pipe.csv -t 0.1 --columns timestamp=frame", 2, "as ours"},
      {"as-saved", "nms units_header.csv -t 0.1 --angles degrees", 2, "--angles has no effect"},
      {"points-npy", "fit scan.npy --frame 3", 2, "--frame has no effect"},
      {"points-npy", "fit scan.npy --scan-width 4", 2, "--scan-width has no effect"},
#ifndef YAWBOX_HAS_JSON
      {"tool-sustech", "count scan.csv 000010.json", 1, "needs a build of yawbox with RapidJSON"},
#endif
  };
  for (const auto& [folder, command, status, message] : cases)
    check_fails(in(folder, command), status, message);

  const auto kept = [&](const char* folder, const std::string& options) {
    return column(folder, "nms boxes.csv -t 0.01 " + options, "score");
  };
  CHECK(kept("pooled-times", "--columns frame=timestamp") == Numbers{0.9, 0.8});
  CHECK(kept("pooled-times", "--columns frame=") == Numbers{0.9});
  CHECK(kept("pooled-sequences", "--columns frame=sequence+frame") == Numbers{0.9, 0.8});
  CHECK(kept("pooled-sequences", "--columns frame=frame") == Numbers{0.9});
  CHECK(kept("degrees", "--angles degrees") == Numbers{0.9, 0.8, 0.7});
  CHECK(kept("other-names", "") == Numbers{0.9});
  CHECK(kept("commented-row", "") == Numbers{0.5});
  CHECK(column("other-names", "nms boxes.csv -t 0.1 --columns dx=width,dy=length", "dx") ==
        Numbers{2});
  CHECK(column("pooled-points", "fit points.csv --cluster frame_id", "points") == Numbers{3, 3});
  CHECK(column("lidar-in-kitti-iou", "iou a.txt b.txt --aligned --axes lidar", "iou") ==
        Numbers{0});
}

TEST_CASE_METHOD(Samples, "no frame and no class is dropped or pooled") {
  const auto ap = [&](const char* folder, const std::string& files) {
    return column(folder, "eval boxes --format csv " + files, "ap").back();
  };
  CHECK(ap("custom-results", "labels results") == 50);
  CHECK(ap("names-timestamp", "label_2 results") == 50);
  CHECK(ap("names-prefix", "label_2 results") == 75);
  CHECK(ap("names-mixed", "label_2 results") == 50);
  CHECK(ap("pooled-frames", "truth.csv found.csv") == 0);
  CHECK(ap("pooled-classes", "truth.csv found.csv") == 0);

  const std::string start = header + ",score,id,shot\n0,0,0,1,1,1,0,1,0,";
  write("a.csv", start + "4\n5,0,0,1,1,1,0,1,1,4\n9,0,0,1,1,1,0,1,2,7\n");
  write("b.csv", start + "7\n5,0,0,1,1,1,0,1,1,7\n9,0,0,1,1,1,0,1,2,4\n");
  const std::string command = "yawbox eval boxes a.csv b.csv --format csv";
  check_fails(command, 1, "both group their boxes by \"shot\"");
  CHECK(run(command + " --columns frame=shot").column("ap").back() == 0);
  CHECK(run(command + " --columns frame=").column("ap").back() == 100);

  write("named/1.txt", "0 0 0 1 1 1 0 Car\n");
  write("numbered/1.txt", "0 0 0 1 1 1 0 0.5 1\n");
  check_fails("yawbox eval boxes named numbered", 1, "the class is \"0.5\"");
  check_fails("yawbox eval boxes named numbered --columns score=8,label=9", 1,
              "its classes are numbers");
  CHECK(run("yawbox nms numbered -t 0.1 --columns score=8,label=9").column("score") ==
        Numbers{0.5});
  write("numbered/1.txt", "0 0 0 1 1 1 0 1 0.5\n");
  check_fails("yawbox eval boxes named numbered", 1, "its classes are numbers");

  write("drives/0000.txt", "0 0 " + car + "0 0.5\n");
  write("drives/0001.txt", "0 0 " + car + "0 0.4\n");
  CHECK(contains(run("yawbox nms drives -t 0.1").out, "0.4,Car,0001/0,"));
}

TEST_CASE_METHOD(Samples, "eval kitti says why it scores nothing") {
  const std::string command = "eval kitti label_2 results";
  CHECK_THAT(run(in("eval-no-image-box", command)).err,
             has_text("image box") && has_text("eval boxes"));
  CHECK_THAT(run(in("eval-other-class", command)).err,
             has_text("Vehicle") && has_text("eval boxes"));
}

TEST_CASE_METHOD(Samples, "tables as they were saved give what the clean ones do") {
  const auto out = [&](const std::string& command) {
    const Outcome outcome = run(in("as-saved", command));
    return outcome.err + outcome.out;
  };
  const std::string boxes = out("nms -t 0.1 CLEAN_boxes.csv");
  REQUIRE(contains(boxes, "parked near gate"));
  for (const std::string file :
       {"title.csv", "title_excel.csv", "emptyrow_above.csv", "comment_nospace.csv",
        "comment_names_cols.csv", "sephint_quoted.csv", "cat_bom.csv", "pipe.csv",
        "units_header.csv", "unicode_text.txt --encoding utf-16"}) {
    CHECK(out("nms -t 0.1 " + file) == boxes);
  }
  CHECK(column("as-saved", "nms -t 0.1 np_savetxt_mixed.csv", "index") == Numbers{0, 2, 3, 4});
  for (const std::string file : {"label_cp1252.csv", "label_utf8.csv"}) {
    CHECK(contains(out("nms -t 0.1 --encoding CP1252 " + file), ",Fußgänger\n"));
  }
  const auto fits = [&](const std::string& file) {
    return column("as-saved", "fit --cluster cluster " + file, "dx");
  };
  for (const char* file : {"p_pandas_nan.csv", "p_cc_count.txt"})
    CHECK(fits(file) == fits("CLEAN_points.csv"));
  for (const std::string file : {"s_comment.txt", "s_head.txt", "s_ls.txt"}) {
    Numbers frames;
    for (const std::string& frame :
         io::read_kitti_split(YAWBOX_SOURCE_DIR "/test/data/inputs/as-saved/" + file)) {
      frames.push_back(std::stod(frame));
    }
    CHECK(frames == Numbers{1, 6, 8});
  }
}

TEST_CASE_METHOD(Terminal, "boxes in the camera's frame are never taken for boxes in the LiDAR's") {
  write("labels/a.txt", car + "0.30\n");
  write("labels/b.txt", "");
  write("results/a.txt", car + "0.30 0.50\n" + car + "0.35 0.25\n");
  write("results/b.txt", "");
  write("calib/a.txt", "R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: 1 0 0 2 0 0 -1 0 0 1 0 3\n");
  write("scan.xyz", "0 17 -1\n");
  REQUIRE(run("yawbox nms results -t 0.1 -o renamed.csv && yawbox nms results -t 0.1 --calib calib "
              ">lidar.csv")
              .status == 0);
  for (const std::string found :
       {"renamed.csv", "renamed.csv --calib calib", "lidar.csv --calib calib"}) {
    CHECK(run("yawbox eval boxes --format csv -t 0.99 labels " + found).column("ap").back() == 100);
  }
  check_fails("yawbox iou labels lidar.csv", 1, "labels: is in the camera's frame");
  check_fails("yawbox iou lidar.csv renamed.csv", 1, "renamed.csv: is in the camera's frame");
  check_fails("yawbox count scan.xyz renamed.csv", 2, "need --calib");
  CHECK(run("yawbox count scan.xyz renamed.csv --calib calib").column("points") == Numbers{1});

  const std::string as_kitti = " -t 0.1 --format kitti";
  CHECK(run("yawbox nms results/a.txt" + as_kitti).out == car + "0.30 0.50\n");
  CHECK(run("yawbox nms results -o kept" + as_kitti + " && cat kept/a.txt kept/b.txt").out ==
        car + "0.30 0.50\n");
  check_fails("yawbox nms results" + as_kitti, 2, "needs -o FOLDER");
  check_fails("yawbox nms results -o results/." + as_kitti, 2, "would be overwritten");
  check_fails("yawbox nms lidar.csv" + as_kitti, 1, "holds no KITTI labels");
}

#ifdef YAWBOX_HAS_JSON
TEST_CASE_METHOD(Terminal, "the tools' JSON follows each tool's conventions") {
  const std::string seeds = YAWBOX_SOURCE_DIR "/test/fuzz/seeds/box_file/";
  write("ann/scan.pcd.json", io::read_file(seeds + "supervisely.json"));
  write("ann/meta.json", "{\"classes\": []}");
  const io::BoxTable table = io::read_boxes(path("ann")).table;
  CHECK(table.values == Numbers{1, 2, 3, 4.5, 1.8, 1.5, pi / 2});
  CHECK(((*table.labels())[0] == "car" && (*table.frames())[0] == "scan"));
  CHECK((*io::read_boxes(seeds + "episode.json").table.frames())[1] == "4");

  const auto label_cloud = [&](const std::string& rotations) {
    return write("c.json", R"({"objects": [{"name": "a", "centroid": {"x": 0, "y": 0, "z": 0},
        "dimensions": {"length": 3, "width": 2, "height": 1}, "rotations": {"y": 0, )" +
                               rotations + "}}]}");
  };
  CHECK(io::read_boxes(label_cloud(R"("x": 359, "z": 90)")).table.values[6] == pi / 2);
  CHECK(io::read_boxes(label_cloud(R"("x": 0, "z": -1)")).table.values[6] == -1);
  const auto problem = [](const std::string& file) {
    return error_of([&] { io::read_boxes(file); });
  };
  CHECK_THAT(problem(label_cloud(R"("x": 0, "z": 2)")), has_text("angles=degrees"));
  CHECK_THAT(problem(label_cloud(R"("x": 45, "z": 90)")),
             has_text("objects[0]: the box leans by 45"));
  CHECK_THAT(problem(label_cloud(R"("x": 0, "z": null)")),
             has_text("objects[0].rotations.z must be a finite"));
  CHECK_THAT(problem(label_cloud(R"("x": 0, "z": NaN)")), has_text("line 2: is not valid JSON"));
  CHECK_THAT(problem(label_cloud(R"("x": 0)")), has_text("objects[0].rotations.z is missing"));
  CHECK(io::read_boxes(label_cloud(R"("x": 0, /* edited */ "z": " -1",)")).table.values[6] == -1);
  CHECK_THAT(problem(label_cloud(R"("x" 0)")), has_text("line 2: is not valid JSON"));
  CHECK_THAT(problem(write("deep.json", std::string(300'000, '[') + std::string(300'000, ']'))),
             has_text("has no \"psr\""));
}
#endif

TEST_CASE_METHOD(Terminal, "no real scan is refused, in any order, and each widened one is",
                 "[real]") {
  const auto data = real_data();
  if (!data) return;
  REQUIRE(run("for f in '" + *data + "'/lidar/*.tar.xz; do tar xf \"$f\"; done; cp -r '" + *data +
              "/kitti/frames/velodyne' . && chmod -R u+w .")
              .status == 0);
  const TemporaryFolder copies;
  std::mt19937 random(1);
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path())) {
    if (entry.path().extension() != ".bin") continue;
    CAPTURE(entry.path());
    const io::Scan scan = io::read_scan(entry.path());
    std::vector<float> shuffled;
    std::vector<float> widened;
    for (int k = 0; k < 4000; ++k) {
      const auto point =
          scan.values.begin() + 4 * static_cast<std::int64_t>(random() % scan.size());
      shuffled.insert(shuffled.end(), point, point + 4);
      widened.insert(widened.end(), point, point + 4);
      widened.resize(widened.size() + 1 + count % 4, static_cast<float>(k % 64));
    }
    CHECK(io::read_scan(copies.write("s.bin", scan_bytes(shuffled))).size() == 4000);
    CHECK_THAT(error_of([&] { io::read_scan(copies.write("s.bin", scan_bytes(widened))); }),
               has_text("give width=" + std::to_string(5 + count % 4)));
    ++count;
  }
  CHECK(count >= 58);
}

}  // namespace
}  // namespace yawbox::test::inputs_test
