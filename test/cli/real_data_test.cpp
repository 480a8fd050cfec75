#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "cli/terminal.hpp"
#include "support/catch.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::real_data_test {
namespace {

TEST_CASE_METHOD(Terminal, "the first car of KITTI frame 000008 holds 1325 points", "[real]") {
  const auto data = real_data();
  if (!data) return;
  REQUIRE(run("ln -s '" + *data + "/kitti/frames' k").status == 0);
  const std::vector<double> counts =
      run("yawbox count k/velodyne/000008.bin k/label_2/000008.txt --calib k/calib/000008.txt")
          .column("points");
  REQUIRE(counts.size() == 6);
  CHECK(std::abs(counts[0] - 1325) <= 3);
  CHECK(run("yawbox count k/velodyne/000008.bin k/label_2 --calib k/calib --frame 8")
            .column("points") == counts);

  const Outcome view =
      run("yawbox view k/velodyne/000001.bin k/label_2/000001.txt --calib k/calib -o -");
  CHECK(contains(view.out, ">points (120268)<"));
  CHECK(view.out.size() < 1'000'000);
}

TEST_CASE("real cars project onto their labelled image boxes", "[real]") {
  const auto data = real_data();
  if (!data) return;
  const std::string frames = *data + "/kitti/frames";
  const auto calibration = io::read_kitti_calibration(frames + "/calib/000008.txt");
  const auto objects = io::read_kitti_labels(frames + "/label_2/000008.txt");
  REQUIRE(objects.size() == 10);
  for (const KittiObject& car : objects) {
    if (car.is_dont_care()) continue;
    const auto back = io::to_kitti_object(io::to_lidar_box(car, calibration), calibration);
    const ImageBox box = io::project_to_image(back, calibration, 1242, 375);
    // The labels have two decimals, and half a centimetre is two pixels at 2 m.
    CHECK(std::abs(box.left - car.image_box.left) < 3);
    CHECK(std::abs(box.top - car.image_box.top) < 3);
    CHECK(std::abs(box.right - car.image_box.right) < 3);
    CHECK(std::abs(box.bottom - car.image_box.bottom) < 3);
  }
}

TEST_CASE_METHOD(Terminal, "iou and nms run on real detections", "[real]") {
  const auto data = real_data();
  if (!data) return;
  REQUIRE(run("tar xf '" + *data + "/kitti/kitti_open.tar.xz'").status == 0);

  // The official evaluator finds 0.499986 for one pair of this frame.
  const std::vector<double> close =
      run("yawbox iou results/004740.txt label_2/004740.txt --mode bev").column("iou");
  CHECK(std::any_of(close.begin(), close.end(),
                    [](double v) { return std::abs(v - 0.499986) < 5e-6; }));

  const std::vector<double> self = run("yawbox iou results results --aligned").column("iou");
  CHECK(self == std::vector<double>(18464, 1));

  const auto kept = run("yawbox nms results -t 0.1 | tee kept.csv").column("index");
  CHECK(kept.size() < self.size());
  CHECK(kept == run("yawbox nms results -t 0.1 --precision double").column("index"));
  const std::vector<double> left = run("yawbox iou kept.csv kept.csv").column("iou");
  const auto above = std::count_if(left.begin(), left.end(), [](double v) { return v > 0.1; });
  CHECK(static_cast<std::size_t>(above) == kept.size());
}

}  // namespace
}  // namespace yawbox::test::real_data_test
