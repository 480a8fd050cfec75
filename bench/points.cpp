#include "yawbox/points.hpp"

#include <cstdlib>

#include "harness.hpp"
#include "support/workloads.hpp"
#include "textbook.hpp"
#include "yawbox/io/point_table.hpp"

namespace yawbox::bench {
namespace {

struct Scan {
  void run() {
    counts.resize(boxes.rows);
    count_points_in_boxes(points, boxes, {}, counts, workspace);
  }

  void beside_every_pair(const char* work, Target target = {}) {
    std::vector<std::int32_t> theirs(boxes.rows);
    compare(
        work, [&] { run(); },
        {"every pair, vectorised", [&] { textbook::count_points(points, boxes, theirs); }}, target);
    for (std::size_t k = 0; k < counts.size(); ++k) {
      require_agreement(std::abs(counts[k] - theirs[k]) <= 1, work);  // a point on a face
    }
  }

  test::Table<float> points;
  test::Table<float> boxes;
  std::vector<std::int32_t> counts{};
  Workspace workspace{};
};

Scan uniform_scan(std::int64_t scale) {
  const double side = 139 * std::sqrt(scale);
  return {test::uniform_points(120000 * scale, side, 1), test::parked_cars(128 * scale, side, 2)};
}

}  // namespace

void points() {
  Scan scan = uniform_scan(1);
  scan.beside_every_pair("count points, scan", faster(20));

  const char* real_work = "a real KITTI scan, the same cars";
  if (const auto path = real_file("kitti/frames/velodyne/000001.bin", real_work)) {
    const io::Scan file = io::read_scan(*path);
    Scan real{{file.size(), file.width}, scan.boxes};
    real.points.values = file.values;
    real.beside_every_pair(real_work);
  }

  Scan large = uniform_scan(10);
  const Contender tenth{"ours on scan", [&] { scan.run(); }};
  compare(
      "ten times the points, boxes and area", [&] { large.run(); }, tenth, within(13));
  report_scratch(large.workspace.capacity(), scan.workspace.capacity());
  compare("the same", [&] { large.run(); },
          {"one pass over the points", [&] { textbook::read_all(large.points); }});
  large.boxes = test::with_outliers(large.boxes);
  compare(
      "the same, one huge and one far box", [&] { large.run(); }, tenth, within(13));
}

}  // namespace yawbox::bench
