// Scoring and fitting on shapes of data that invite quadratic time, at one size and at a tenth.

#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "harness.hpp"
#include "processes.hpp"
#include "support/workloads.hpp"
#include "yawbox/matches.hpp"

namespace yawbox::bench {
namespace {

using test::Table;
using Work = std::function<void()>;

void scaled(const char* work, const std::function<Work(int)>& make, int size, double factor) {
  compare(work, make(size), {"ours on a tenth", make(size / 10)}, within(factor));
}

/// One car to 30 square metres, so that some overlap.
double side_for(int cars) { return std::sqrt(30.0 * cars); }

void write_boxes(const std::string& path, const Table<float>& boxes, bool with_scores) {
  std::ofstream file(path);
  file << "x,y,z,dx,dy,dz,yaw" << (with_scores ? ",score\n" : "\n");
  const std::vector<float> scores = test::uniform_scores(boxes.rows, 1);
  for (std::int64_t row = 0; row < boxes.rows; ++row) {
    for (int col = 0; col < 7; ++col) file << (col > 0 ? "," : "") << boxes[row][col];
    if (with_scores) file << ',' << scores[row];
    file << '\n';
  }
}

Work fit_inside(const std::string& name, int cars) {
  const Table<float> points = test::uniform_points(std::int64_t{200} * cars, side_for(cars), 1);
  std::ofstream(name + ".bin", std::ios::binary)
      .write(reinterpret_cast<const char*>(points[0]),
             static_cast<std::streamsize>(points.values.size() * sizeof(float)));
  write_boxes(name + ".csv", test::parked_cars(cars, side_for(cars), 2), false);
  return [=] { run({YAWBOX_PROGRAM, "fit", name + ".bin", "--inside", name + ".csv"}); };
}

Work eval_padded(const std::string& name, int rows) {
  const Table<float> boxes = test::zero_padded(test::parked_cars(rows, side_for(rows), 1));
  write_boxes(name + "-truth.csv", boxes, false);
  write_boxes(name + "-found.csv", boxes, true);
  return [=] { run({YAWBOX_PROGRAM, "eval", "boxes", name + "-truth.csv", name + "-found.csv"}); };
}

/// The image keeps its size, so its boxes crowd ever more.
Work eval_kitti(const std::string& name, int cars) {
  constexpr int frames = 20;
  constexpr const char* types[] = {"Car", "Pedestrian", "Cyclist"};
  for (const char* part : {"-labels", "-results"}) std::filesystem::create_directory(name + part);
  test::Random random(1);
  for (int frame = 0; frame < frames; ++frame) {
    const std::string file = "/0000" + std::to_string(10 + frame) + ".txt";
    std::ofstream labels(name + "-labels" += file);
    std::ofstream results(name + "-results" += file);
    const Table<float> boxes = test::parked_cars(cars, side_for(cars), frame);
    for (int i = 0; i < cars; ++i) {
      const float* box = boxes[i];
      const double left = random.uniform(0, 1180);
      const double top = random.uniform(0, 330);
      const auto write = [&](std::ofstream& out, double error) -> std::ostream& {
        return out << types[i % 3] << " 0 0 0 " << left + error << ' ' << top << ' ' << left + 60
                   << ' ' << top + 45 << ' ' << box[5] << ' ' << box[4] << ' ' << box[3] << ' '
                   << box[0] + error << " 1.6 " << box[1] << ' ' << box[6];
      };
      write(labels, 0) << '\n';
      write(results, random.normal(0.2)) << ' ' << random.uniform() << '\n';
    }
  }
  return [=] { run({YAWBOX_PROGRAM, "eval", "kitti", name + "-labels", name + "-results"}); };
}

Work classes_on_one_spot(int classes) {
  std::vector<std::int32_t> labels(classes);
  std::iota(labels.begin(), labels.end(), 0);
  return [labels, boxes = test::crowd(classes, 1), scores = test::uniform_scores(classes, 2)] {
    const BoxMatches<float> matches =
        box_matches(Predictions<float>{boxes, scores, labels}, Targets<float>{boxes, labels});
    require_agreement(matches.pred_gt == labels, "classes on one spot");
  };
}

}  // namespace

void shapes() {
  const TemporaryFolder folder;
  const auto on_files = [&](const std::string& name, Work (*make)(const std::string&, int)) {
    return [=, &folder](int size) { return make(folder / (name + std::to_string(size)), size); };
  };
  scaled("`fit --inside`, 10,000 cars and 2 million points", on_files("fit", fit_inside), 10000,
         13);
  scaled("`eval boxes`, a frame of 100,000 rows, 90% of them zeros",
         on_files("padded", eval_padded), 100000, 13);
  scaled("`eval kitti`, 20 frames of 2,000 boxes", on_files("kitti", eval_kitti), 2000, 15);
  scaled("`box_matches`, 10,000 classes on one spot", classes_on_one_spot, 10000, 13);
}

}  // namespace yawbox::bench
