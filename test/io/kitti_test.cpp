#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "yawbox/angles.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::kitti_test {
namespace {

const std::string car = "Car 0 0 0 100 100 200 160 1.5 1.75 4 2 1.5 20 0";
const std::string dont_care = "DontCare -1 -1 -10 1 2 3 4 -1 -1 -1 -1000 -1000 -1000 -10";
const std::string rect = "R0_rect: 1 0 0 0 1 0 0 0 1\n";
const std::string lidar = "Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n";
const std::string camera = "P2: 100 0 500 0 0 100 200 0 0 0 1 0\n";

std::vector<KittiObject> labels(const std::string& text) {
  return io::parse_kitti_labels(text, "l.txt");
}

io::KittiCalibration calibration(const std::string& text) {
  return io::parse_kitti_calibration(text, "c.txt");
}

std::string written(const std::vector<KittiObject>& objects) {
  const TemporaryFolder folder;
  io::Output output(folder.path("l.txt"));
  io::write_kitti_labels(objects, output);
  output.commit();
  return folder.read("l.txt");
}

std::vector<double> sides(const ImageBox& box) {
  return {box.left, box.top, box.right, box.bottom};
}

TEST_CASE("a label's fields are kept in double") {
  const KittiObject o = labels("\nVan 0.15 2 3 4 5 6 7 8 9 10 11 12 13 14 -15").at(0);
  CHECK(o.type == "Van");
  CHECK(std::vector{o.truncation, o.occlusion, o.alpha} == std::vector<double>{0.15, 2, 3});
  CHECK(sides(o.image_box) == std::vector<double>{4, 5, 6, 7});
  CHECK(std::vector{o.height, o.width, o.length} == std::vector<double>{8, 9, 10});
  CHECK(o.location == io::Point{11, 12, 13});
  CHECK(o.rotation_y == 14);
  CHECK(o.score == -15.0);
  CHECK(o.line == 2);
}

TEST_CASE("label-spacing, label-occlusion") {
  const std::string tail = " 0 100 100 200 160 1.5 1.75 4 2 1.5 20 0";
  for (const std::string& text :
       {car, "Car  0  0 " + tail, "\tCar\t0\t0" + tail + " \n", car + "\r\n", car + "\n\n",
        "\xEF\xBB\xBF" + car, "Car 0 0.00" + tail}) {
    CAPTURE(text);
    CHECK(written(labels(text)) == car + "\n");
  }
  CHECK_FALSE(labels(car).at(0).score);
  CHECK(labels(car + " 0.5").at(0).score == 0.5);
  CHECK(labels("").empty());
}

TEST_CASE("label-tracking") {
  const std::string line = "0 1 " + car;
  for (const std::string& text : {line, line + " 0.5"}) {
    CHECK(error_of([&] { labels(text); }).rfind("l.txt: line 1: is a tracking label", 0) == 0);
  }
  CHECK(error_of([&] {
          labels(line + '\n' + car);
        }).rfind("l.txt: line 2: does not start with a frame", 0) == 0);
}

TEST_CASE("a 16th field among others is the score only if it looks like one") {
  CHECK(labels(car + " 0.5 a7").at(0).score == 0.5);
  CHECK(labels(car + " -7").at(0).score == -7);
  for (const char* further : {" 1 a7", " 2.5 0.1", " 7a", " # 0.5"})
    CHECK_FALSE(labels(car + further).at(0).score);
  CHECK(labels("# a note\n#" + car + '\n' + car).size() == 1);
}

TEST_CASE("a malformed label is refused") {
  CHECK(error_of([] { labels("Car 0 0\n" + car); }) ==
        "l.txt: line 1: \"Car 0 0\" has 3 fields, but a KITTI label has 15, or one more with a "
        "score");
  CHECK(error_of([] { labels(car + ' ' + car); }).find("limit of 12 fields") != std::string::npos);
  CHECK(error_of([] { labels("Big " + car); }) ==
        "l.txt: line 1: truncation is \"Car\", not a number");
  CHECK(error_of([] { labels(car + " nan"); }) ==
        "l.txt: line 1: score is \"nan\", but must be finite");
  CHECK(error_of([] { labels(car + " 1\n" + dont_care + "\n" + car); }) ==
        "l.txt: line 3: has no score (a 16th field), unlike line 1");
}

TEST_CASE("labels are written as they were read, or not at all") {
  const std::string text = car + " 0.47177401185035706\n" + dont_care + "\n";
  std::vector<KittiObject> objects = labels(text);
  CHECK(written(objects) == text);
  objects[1].alpha = NAN;
  CHECK(error_of([&] { written(objects); }) ==
        "write_kitti_labels: object 1: alpha is \"nan\", but must be finite");
  objects[0].type = "Big car";
  CHECK(error_of([&] { written(objects); }) ==
        "write_kitti_labels: object 0: the type must be one word, but is \"Big car\"");
}

TEST_CASE("calib-forms, calib-keys") {
  const std::vector<std::string> forms = {
      rect + lidar + rect,
      std::string("R0_rect: 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1\nTr_velo_to_cam_0: 0 -1 0 0 0 0 -1 0 1 "
                  "0 0 0 0 0 0 "
                  "1"),
      "R_rect 1 0 0 0 1 0 0 0 1\r\nTr_velo_cam 0 -1 0 0 0 0 -1 0 1 0 0 0\r\n\r\n",
      "calib_time: 09-Jan-2012\nTr_imu_to_velo: 1 0 0 5 0 1 0 5 0 0 1 5\n" + lidar + rect,
      camera + "r0_rect :1 0 0 0 1 0 0 0 1\n" + lidar};
  for (const std::string& text : forms) {
    CAPTURE(text);
    CHECK(calibration(text).to_camera({10, 2, 1}) == io::Point{-2, -1, 10});
    CHECK(calibration(text).to_lidar({-2, -1, 10}) == io::Point{10, 2, 1});
  }
  const auto problem = [](const std::string& text) { return error_of([&] { calibration(text); }); };
  CHECK(problem(camera + lidar).rfind("c.txt: has no R0_rect line", 0) == 0);
  CHECK(problem(camera + rect).rfind("c.txt: has no Tr_velo_to_cam line", 0) == 0);
  CHECK(problem(lidar + "R0_rect: 1 0 0") ==
        "c.txt: line 2: R0_rect has 3 numbers, but needs 9, or 16");
  CHECK(problem(lidar + rect + "Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 1") ==
        "c.txt: line 3: Tr_velo_to_cam is given twice, with other numbers");
  CHECK(problem("Tr_velo_to_cam: 0 0 1 0 -1 0 0 0 0 -1 0 0 1 2 3 1").find("row by row") !=
        std::string::npos);
  CHECK(problem("P2: x") == "c.txt: line 1: an entry of P2 is \"x\", not a number");
  CHECK(problem(lidar + "R0_rect: 1 0 0 1 0 0 0 0 1") ==
        "c.txt: R0_rect x Tr_velo_to_cam has no inverse");
  CHECK(error_of([] {
          calibration(rect + lidar).to_image({0, 0, 1});
        }) == "KittiCalibration: projecting to the image needs P2");
}

TEST_CASE("rectification follows the LiDAR's transform") {
  const auto both =
      calibration("R0_rect: 0 1 0 -1 0 0 0 0 2\nTr_velo_to_cam: 0 -1 0 1 0 0 -1 2 1 0 0 3");
  CHECK(both.to_camera({10, 2, 1}) == io::Point{1, 1, 26});
  CHECK(both.to_lidar({1, 1, 26}) == io::Point{10, 2, 1});
}

TEST_CASE("boxes go from the camera to the LiDAR and back") {
  const auto numbers = [](const Box<double>& b) {
    return std::vector{b.x, b.y, b.z, b.dx, b.dy, b.dz, b.yaw};
  };
  CHECK(numbers(io::to_lidar_box(labels(car)[0], io::KittiCalibration::axes_only())) ==
        std::vector<double>{20, -2, -0.75, 4, 1.75, 1.5, -pi / 2});

  // Not orthonormal, so that a transpose in place of the inverse shows.
  const io::KittiCalibration tilted(
      {0.01, -1, 0.02, 0.1, 0.015, 0.01, -0.99, -0.1, 1, 0.01, 0.02, -0.3});
  std::mt19937 random(3);
  std::uniform_real_distribution<double> number(-30, 30);
  for (int trial = 0; trial < 200; ++trial) {
    const Box<double> box{number(random), number(random), number(random), 4, 2, 1.5,
                          number(random)};
    const Box<double> back = io::to_lidar_box(io::to_kitti_object(box, tilted), tilted);
    for (int k = 0; k < 7; ++k) REQUIRE(std::abs(numbers(back)[k] - numbers(box)[k]) < 1e-13);
  }

  const auto object =
      io::to_kitti_object({5, -5, 0, 4, 2, 1, 0}, io::KittiCalibration::axes_only());
  CHECK(object.location == io::Point{5, 0.5, 5});
  CHECK(object.rotation_y == -pi / 2);
  CHECK(std::abs(object.alpha + 0.75 * pi) < 1e-15);
}

TEST_CASE("a heading turns with the rig") {
  for (const double turn : {0.3, pi / 2, -2.0, 3.0}) {
    const double c = std::cos(turn);
    const double s = std::sin(turn);
    const io::KittiCalibration rig({s, -c, 0, 0, 0, 0, -1, 0, c, s, 0, 0});
    const Box<double> box = io::to_lidar_box(labels(car)[0], rig);
    CHECK(std::abs(box.yaw - (turn - pi / 2)) < 1e-14);
    CHECK(std::abs(box.x - (20 * c + 2 * s)) < 1e-14);
  }
}

TEST_CASE("the image box bounds what is in front of the camera") {
  const io::KittiCalibration simple = calibration(camera + rect + lidar);
  const auto check = [&](const Box<double>& box, const std::vector<double>& expected) {
    const auto actual =
        sides(io::project_to_image(io::to_kitti_object(box, simple), simple, 1000, 400));
    CAPTURE(expected, actual);
    for (std::size_t k = 0; k < 4; ++k) CHECK(std::abs(actual[k] - expected[k]) < 1e-9);
  };
  check({12, 0, 0, 4, 2, 1, 0}, {490, 195, 510, 205});
  check({11, 0, 0, 4, 2, 1, pi / 2}, {480, 195, 520, 205});
  check({0, -3, 0, 4, 2, 1, 0}, {600, 0, 999, 399});
  check({-12, 0, 0, 4, 2, 1, 0}, {0, 0, 0, 0});
}

TEST_CASE("a label file serves as a box table") {
  const TemporaryFolder folder;
  const std::string path =
      folder.write("7.txt", "dontcare" + dont_care.substr(8) + "\n" + car + " 0.5");
  const io::BoxFile file = io::read_boxes(path);
  CHECK(file.uncalibrated);
  CHECK(file.table.values == std::vector<double>{20, -2, -0.75, 4, 1.75, 1.5, -pi / 2});
  CHECK(file.table.scores == std::vector<double>{0.5});
  CHECK((*file.table.labels())[0] == "Car");
  CHECK(io::find_column(file.table.columns, "bottom")->number(0) == 160);

  folder.write("calib/7.txt", rect + "Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 -3");
  for (const char* place : {"calib", "calib/7.txt"}) {
    const io::BoxFile calibrated = io::read_boxes(path, folder.path(place));
    CHECK_FALSE(calibrated.uncalibrated);
    CHECK(calibrated.table.values[0] == 23);
  }

  CHECK(io::read_boxes(folder.write("t.txt", "x y z dx dy dz yaw\n1 2 3 4 5 6 7")).table.size() ==
        1);
  CHECK(io::read_boxes(folder.write("empty.txt", "")).table.size() == 0);
  const auto problem = [&](const char* name, const std::string& text) {
    return error_of([&] { io::read_boxes(folder.write(name, text)); })
        .substr(folder.path().size() + 1);
  };
  CHECK(problem("empty.csv", "").rfind("empty.csv: is empty", 0) == 0);
  CHECK(problem("flat.txt", "Car" + dont_care.substr(8)) ==
        "flat.txt: line 1: the \"Car\" has a negative size, so it has no 3D box");
  CHECK(problem("tall.txt", "Car 0 0 0 1 1 9 9 1.7e308 1 1 0 -1.7e308 1 0") ==
        "tall.txt: line 1: the \"Car\" is beyond float64's range");
}

TEST_CASE("a folder of label files is a table with frames") {
  const TemporaryFolder folder;
  CHECK(error_of([&] { io::read_boxes(folder.path()); }).find("no label file") !=
        std::string::npos);
  folder.write("10.txt", car);
  folder.write("000009.TXT", car + "\n" + car);
  folder.write("000002.txt", "");
  for (const char* stray : {"README.txt", "._000009.txt", "000009.png"}) folder.write(stray, "?");
  const io::BoxTable table = io::read_boxes(folder.path()).table;
  REQUIRE(table.size() == 3);
  CHECK((*table.frames())[1] == "000009");
  CHECK((*table.frames())[2] == "10");

  const std::string scored = folder.write("11.txt", car + " 1");
  CHECK(error_of([&] { io::read_boxes(folder.path()); }) ==
        scored + ": line 1: has a score, unlike the files before it");
  const std::string twin = folder.write("011.txt", car);
  CHECK(error_of([&] { io::read_boxes(folder.path()); }) ==
        folder.path() + ": " + twin + " and " + scored + " are the same frame; remove one");

  folder.write("run/data/000000.txt", car);
  CHECK(io::read_boxes(folder.path("run")).table.size() == 1);
  const std::vector<io::FrameFile> files = io::list_kitti_files(folder.path("run"));
  CHECK(io::find_kitti_file(files, "0") == files.data());
  for (const char* absent : {"", "1", "x"}) CHECK(io::find_kitti_file(files, absent) == nullptr);
}

TEST_CASE("lidar_to_image projects with P2 but divides by the rectified depth") {
  const io::KittiCalibration calibration(
      {0, -1, 0, 1, 0, 0, -1, 2, 1, 0, 0, 3},
      io::Matrix3x4{700, 0, 600, 45, 0, 700, 170, 0.25, 0, 0, 1, 0.5});
  CHECK(calibration.lidar_to_image() ==
        io::Matrix3x4{600, -700, 0, 2545, 170, 0, -700, 1910.25, 1, 0, 0, 3});
}

}  // namespace
}  // namespace yawbox::test::kitti_test
