#include "yawbox/points.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>

#include "harness.hpp"
#include "support/workloads.hpp"
#include "textbook.hpp"
#include "yawbox/io/point_table.hpp"
#include "yawbox/pose.hpp"
#include "yawbox/scan.hpp"

namespace yawbox::bench {
namespace {

using Integers = std::vector<std::int32_t>;
using Seed = std::uint64_t;
using test::Table;

template <class T = float>
struct Scan {
  Table<T> points;
  Table<T> boxes;
};

template <class T = float>
struct Counter {
  template <class Make>
  explicit Counter(const Make& make, int inputs = 4)
      : scans(
            [&](Seed seed) {
              const Scan<> scan = make(seed);
              return Scan<T>{Table<T>(scan.points), Table<T>(scan.boxes)};
            },
            inputs),
        counts(scans.first().boxes.rows) {}

  void run(const Scan<T>& scan) {
    count_points_in_boxes(scan.points, scan.boxes, {}, counts, workspace);
  }
  void operator()() { run(scans.next()); }

  void beside_every_pair(const char* work, Target target = {}) {
    Integers theirs(counts.size());
    const auto run_peer = [&](const Scan<T>& scan) {
      textbook::count_points(scan.points, scan.boxes, theirs);
    };
    compare(work, std::ref(*this), {"every pair, vectorised", [&] { run_peer(scans.next()); }},
            target);
    run(scans.first());
    run_peer(scans.first());
    for (std::size_t k = 0; k < counts.size(); ++k) {
      require_agreement(std::abs(counts[k] - theirs[k]) <= 1, work);  // a point on a face
    }
  }

  Rotation<Scan<T>> scans;
  Integers counts;
  Workspace workspace;
};

auto uniform_scans(std::int64_t scale) {
  const double side = 139 * std::sqrt(scale);
  return [=](Seed seed) {
    return Scan<>{test::uniform_points(120000 * scale, side, 2 * seed - 1),
                  test::parked_cars(128 * scale, side, 2 * seed)};
  };
}

/// Real points crowd into the boxes. KITTI lists them ring by ring, and most drivers as they fire.
void street_scans() {
  const char* work = "count points, a KITTI scan in its 128 largest obstacles";
  if (const auto path = real_file("kitti/frames/velodyne/000001.bin", work)) {
    const io::Scan file = io::read_scan(*path);
    Scan<> scan{Table<float>(file.size(), file.width), Table<float>(128, 7)};
    std::copy(file.values.begin(), file.values.end(), scan.points.values.begin());
    std::vector<Observation<float>> objects;
    Integers ids(file.size());
    Workspace workspace;
    detect_objects(scan.points, {}, objects, ids, workspace);
    std::stable_sort(objects.begin(), objects.end(),
                     [](const auto& a, const auto& b) { return a.points > b.points; });
    for (int k = 0; k < scan.boxes.rows; ++k) set_box<float>(scan.boxes, k, objects.at(k).box);
    // With room to spare, since a fit's faces pass through points.
    enlarge_boxes(scan.boxes, 0.05, scan.boxes, workspace);
    Counter([&](Seed /*seed*/) { return scan; }, 1).beside_every_pair(work, faster(15));
  }
  Counter([](Seed seed) {
    const test::StreetScan street = test::street_scan(seed);
    return Scan<>{street.points, street.boxes};
  }).beside_every_pair("count points, street scan", faster(15));
}

void uniform() {
  Counter scan(uniform_scans(1));
  scan.beside_every_pair("count points, uniform", faster(20));
  Counter<double> in_double(uniform_scans(1));
  compare("the same in double", std::ref(in_double), {"ours in float", std::ref(scan)},
          within(2.5));

  Counter large(uniform_scans(10), 1);
  const Contender tenth{"ours on uniform", std::ref(scan)};
  compare("ten times the points, boxes and area", std::ref(large), tenth, within(13));
  report_scratch(large.workspace.capacity(), scan.workspace.capacity());
  const Scan<>& whole = large.scans.first();
  compare("the same", std::ref(large),
          {"one pass over the points", [&] { textbook::read_all(whole.points); }});
  const Scan<> spoiled{whole.points, test::with_outliers(whole.boxes)};
  compare(
      "the same, one huge and one far box", [&] { large.run(spoiled); }, tenth, within(13));
}

void stacked_and_coinciding() {
  const auto shelves = [](std::int64_t count) {
    return [=](Seed seed) {
      const Table<float> boxes = test::shelves(count, seed);
      return Scan<>{test::points_near(boxes, 500 * count, seed), boxes};
    };
  };
  Counter whole(shelves(2000), 1);
  Counter part(shelves(200));
  compare("count points, shelves(2000), 500 points a box", std::ref(whole),
          {"ours on a tenth", std::ref(part)}, within(15));

  Counter([](Seed seed) {
    const Table<float> car = test::crowd(1, seed);
    Table<float> boxes(0, 7);
    for (; boxes.rows < 200; ++boxes.rows) boxes.values.insert(boxes.values.end(), car[0], car[1]);
    return Scan<>{test::points_near(boxes, 10000, seed), boxes};
  }).beside_every_pair("count 10,000 points in 200 boxes that coincide", within(2));
}

/// Rooms that share their coordinates, with ids that differ only in their high bits.
void packed(int scenes, int points_each) {
  constexpr std::int64_t boxes_each = 8;
  const Table<float> points = test::uniform_points(std::int64_t{scenes} * points_each, 20, 1);
  const Table<float> boxes = test::parked_cars(scenes * boxes_each, 20, 2);
  const auto ids_of = [](std::int64_t rows, std::int64_t each) {
    Integers ids(rows);
    for (std::int64_t row = 0; row < rows; ++row)
      ids[row] = static_cast<std::int32_t>(row / each * 65536);
    return ids;
  };
  const Integers point_ids = ids_of(points.rows, points_each);
  const Integers box_ids = ids_of(boxes.rows, boxes_each);
  Integers together(boxes.rows);
  Integers apart(boxes.rows);
  Workspace workspace;
  const auto call_for_each = [&] {
    for (std::int64_t scene = 0; scene < scenes; ++scene) {
      count_points_in_boxes(points.view().middle_rows(scene * points_each, points_each),
                            boxes.view().middle_rows(scene * boxes_each, boxes_each), {},
                            View<std::int32_t>(apart).middle_rows(scene * boxes_each, boxes_each),
                            workspace);
    }
  };
  const std::string work = std::to_string(scenes) + " packed scenes of " +
                           std::to_string(points_each) + " points, ids 65,536 apart";
  compare(
      work,
      [&] {
        count_points_in_boxes(points, boxes, {point_ids, box_ids}, together, workspace);
      },
      {"a call for each scene", call_for_each}, within(1.5));
  require_agreement(together == apart, work);
}

}  // namespace

void points() {
  street_scans();
  uniform();
  stacked_and_coinciding();
  packed(64, 20000);
  packed(4096, 500);
}

}  // namespace yawbox::bench
