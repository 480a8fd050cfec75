#include "yawbox/points.hpp"

#include <algorithm>

#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/workloads.hpp"
#include "yawbox/corners.hpp"
#include "yawbox/geometry.hpp"
#include "yawbox/names.hpp"

namespace yawbox::test {
namespace {

using Flags = std::vector<std::uint8_t>;
using Integers = std::vector<std::int32_t>;

template <class T>
Flags mask_of(View<const T> points, View<const T> boxes, Workspace& workspace) {
  Table<std::uint8_t> mask(points.rows(), boxes.rows(), 7);
  points_in_boxes(points, boxes, mask, workspace);
  return mask.values;
}

template <class T>
Integers counts_of(View<const T> points, View<const T> boxes, const PointsOptions& options,
                   Workspace& workspace) {
  Integers counts(boxes.rows(), -7);
  count_points_in_boxes(points, boxes, options, counts, workspace);
  return counts;
}

/// Checks one box alone, and among enough copies to be put in a grid.
void check_inside(std::initializer_list<float> box, const Table<float>& points,
                  const Flags& inside) {
  for (const int copies : {1, 20}) {
    Table<float> boxes;
    while (boxes.rows < copies) boxes.append(box);
    Flags expected;
    for (const std::uint8_t flag : inside) expected.insert(expected.end(), copies, flag);
    for (Workspace& workspace : workspace_per_tier()) {
      CHECK(mask_of<float>(points, boxes, workspace) == expected);
      CHECK(mask_of<double>(Table<double>(points), Table<double>(boxes), workspace) == expected);
    }
  }
}

template <class T>
void check_against_every_pair(const Table<T>& points, const Table<T>& boxes,
                              const PointsOptions& options, Layout layout) {
  Table<std::uint8_t> mask(points.rows, boxes.rows);
  Integers counts(boxes.rows);
  Integers first(points.rows, -1);
  for (int k = 0; k < boxes.rows; ++k) {
    const auto solid = geometry::solid_of(geometry::box_at(boxes.view(), k));
    for (int i = 0; i < points.rows; ++i) {
      mask[i][k] = geometry::contains(solid, {points[i][0], points[i][1], points[i][2]});
      if (mask[i][k] == 0 ||
          (options.pos_batch && (*options.pos_batch)(i) != (*options.box_batch)(k)))
        continue;
      ++counts[k];
      if (first[i] < 0) first[i] = k;
    }
  }
  std::vector<std::int64_t> entries;
  for (std::int64_t i = 0; i < points.rows * boxes.rows; ++i) {
    if (mask.values[i] != 0) entries.push_back(i);
  }
  const LaidOut<T> laid_points(points, layout);
  int threads = 3;
  for (Workspace& workspace : workspace_per_tier()) {
    INFO(name_of(workspace.tier()) << ": " << points.rows << " points, " << boxes.rows << " boxes");
    workspace.set_threads(threads = 4 - threads);
    CHECK(counts_of<T>(laid_points, boxes, options, workspace) == counts);
    LaidOut<std::int32_t> actual_first(Table<std::int32_t>(points.rows, 1, -7), layout);
    first_box_of_points(laid_points, boxes, options, actual_first, workspace);
    CHECK((actual_first.values() == first));
    LaidOut<std::uint8_t> actual_mask(Table<std::uint8_t>(points.rows, boxes.rows, 7), layout);
    points_in_boxes(laid_points, boxes, actual_mask, workspace);
    CHECK((actual_mask.values() == mask.values));
    std::vector<PointInBox> pairs(3);
    sparse_points_in_boxes(laid_points, boxes, pairs, workspace);
    CHECK(std::equal(pairs.begin(), pairs.end(), entries.begin(), entries.end(),
                     [&](PointInBox pair, std::int64_t entry) {
                       return pair.point * boxes.rows + pair.box == entry;
                     }));
  }
}

}  // namespace

TEMPLATE_TEST_CASE("Point queries match the golden cases", "", float, double) {
  using T = TestType;
  for_each_golden("points_in_boxes", [](const GoldenCase& golden, Workspace& workspace) {
    golden.expect("out_mask",
                  mask_of<T>(golden.table<T>("in_pos"), golden.table<T>("in_boxes"), workspace));
  });
  for_each_golden("count_points_in_boxes", [](const GoldenCase& golden, Workspace& workspace) {
    const PointsOptions options{golden.ids("in_pos_batch"), golden.ids("in_box_batch")};
    golden.expect("out_counts", counts_of<T>(golden.table<T>("in_pos"), golden.table<T>("in_boxes"),
                                             options, workspace));
  });
  for_each_golden("points_in_oriented_box", [](const GoldenCase& golden, Workspace& workspace) {
    const Table<T> points = golden.table<T>("in_pos");
    Flags mask(points.rows, 7);
    const std::vector<T> v = golden.list<T>("in_box");
    const HalfLengthBox<T> box{v[0], v[1], v[2], v[3], v[4], v[5], v[6]};
    points_in_oriented_box(points, box, mask, workspace);
    golden.expect("out_mask", mask);
  });
}

TEST_CASE("z is the centre of a box") {
  check_inside({0, 0, 0, 4, 2, 2, 0}, {{0, 0, -0.5}, {0, 0, 1.5}}, {1, 0});
}

TEST_CASE("Every face is inside, with no margin") {
  check_inside({0, 0, 0, 4, 2, 2, 0}, {{2, 0, 0}, {0, 1, 0}, {0, 0, 1}, {2.0078125, 0, 0}},
               {1, 1, 1, 0});
  check_inside({0, 0, 0, 0, 0, 0, 0}, {{0, 0, 0}, {1e-30F, 0, 0}}, {1, 0});
}

TEST_CASE("Yaw turns +x towards +y") {
  check_inside({0, 0, 0, 8, 1, 2, 0.75}, {{2, 2, 0}, {2, -2, 0}}, {1, 0});
}

TEST_CASE("Invalid boxes hold nothing, and points that are not finite are in no box") {
  check_inside({0, 0, 0, 4, -2, 2, 0}, {{0, 0, 0}}, {0});
  check_inside({0, 0, 0, INFINITY, 2, 2, 0}, {{0, 0, 0}}, {0});
  check_inside({0, 0, 0, 3e38F, 3e38F, 3e38F, 0}, {{1e38F, 0, 0}, {INFINITY, 0, 0}, {0, 0, NAN}},
               {1, 0, 0});
}

TEMPLATE_TEST_CASE("Point queries equal a test of every pair, on threads too", "", float, double) {
  Random random(1);
  for (int trial = 0; trial < 70; ++trial) {
    const bool is_long = trial % 35 == 34;  // enough points for threads
    const int box_count = is_long ? 12 : random.below(trial < 35 ? 20 : 150);
    const int point_count = is_long ? 33000 : trial < 35 ? trial : 500 + random.below(600);
    const Table<float> boxes = trial % 3 == 0   ? crowd(box_count, trial)
                               : trial % 3 == 1 ? parked_cars(box_count, 30, trial)
                                                : unruly_boxes(box_count, trial);
    const Integers point_scenes = random_ids(point_count, 3, random.bits());
    const Integers box_scenes = random_ids(box_count, 4, random.bits());
    check_against_every_pair(
        Table<TestType>(points_among(boxes, point_count, ~trial)), Table<TestType>(boxes),
        trial % 4 == 0 ? PointsOptions{point_scenes, box_scenes} : PointsOptions{},
        all_layouts[trial % 5]);
  }
}

TEMPLATE_TEST_CASE("The grid loses no point on an edge, however coarse the numbers", "", float,
                   double) {
  using T = TestType;
  Random random(2);
  for (int trial = 0; trial < 24; ++trial) {
    // From far finer than the cells, to coarser than the cars.
    const T offset = std::ldexp(T{1}, std::numeric_limits<T>::digits - 21 + trial);
    Table<T> boxes(parked_cars(4, 20, trial));
    Table<T> points;
    for (int k = 0; k < boxes.rows; ++k) {
      boxes[k][trial % 2] += offset;
      const auto solid = geometry::solid_of(geometry::box_at(boxes.view(), k));
      for (int i = 0; i < 1000; ++i) {
        const auto from = geometry::corner(solid, i % 4);
        const auto to = geometry::corner(solid, (i + 1) % 4);
        const auto t = static_cast<T>(i < 4 ? 0 : random.uniform());
        points.append({from.x + t * (to.x - from.x), from.y + t * (to.y - from.y), solid.z, 0});
      }
    }
    check_against_every_pair(points, boxes, {}, all_layouts[0]);
  }
}

TEMPLATE_TEST_CASE("Layers and crowds of boxes lose no point", "", float, double) {
  Table<float> tower;
  while (tower.rows < 60)
    add_box(tower, 0, 0, 0.5 * static_cast<double>(tower.rows), 2, 1, tower.rows % 7 == 0 ? 0 : 0.5,
            1);
  Table<float> with_post = tower;
  add_box(with_post, 0, 0, 0, 2, 1, 1e30, 0);
  Table<float> with_stray = tower;
  add_box(with_stray, 0, 0, -3e38, 2, 1, 1, 0);
  int trial = 0;
  for (const Table<float>& boxes :
       {tower, with_post, with_stray, shelves(500, 1), crowd(40, 1), zero_padded(crowd(90, 1))}) {
    const int count = boxes.rows < 100 ? 5000 : 500;
    const Integers point_scenes = random_ids(count, 2, 1);
    const Integers box_scenes = random_ids(boxes.rows, 2, 2);
    for (const Table<float>& points :
         {points_near(boxes, count, 1), points_among(boxes, count, 1)}) {
      check_against_every_pair(
          Table<TestType>(points), Table<TestType>(boxes),
          trial % 3 == 2 ? PointsOptions{point_scenes, box_scenes} : PointsOptions{},
          all_layouts[trial % 5]);
      ++trial;
    }
  }
}

TEMPLATE_TEST_CASE("Points that come in a scan's order lose no box", "", float, double) {
  // Walks that stay within a box for a while, and end on its corner, where rounding decides.
  const Table<float> boxes = with_outliers(parked_cars(90, 60, 1));
  Table<float> corners(boxes.rows, 24);
  Workspace workspace;
  box_corners(boxes, corners, workspace);
  Random random(1);
  Table<float> points;
  for (int k = 2; k < boxes.rows; ++k) {
    const float* corner = corners[k] + std::ptrdiff_t{3} * random.below(8);
    for (int step = 20 + random.below(100); step >= 0; --step) {
      const auto at = [&](int axis) {
        return corner[axis] + (boxes[k][axis] - corner[axis]) * static_cast<float>(step) / 60;
      };
      points.append({at(0), at(1), at(2)});
    }
  }
  spoil(points.values, 0.001, 2);
  const Integers point_scenes = random_ids(points.rows, 2, 3);
  const Integers box_scenes = random_ids(boxes.rows, 2, 3);
  for (const Layout layout : {Layout::packed, Layout::column_major}) {
    check_against_every_pair(
        Table<TestType>(points), Table<TestType>(boxes),
        layout == Layout::packed ? PointsOptions{} : PointsOptions{point_scenes, box_scenes},
        layout);
  }
}

TEST_CASE("Packed scenes may be empty, short, or out of order") {
  const Table<float> boxes = parked_cars(20, 12, 1);
  const Table<float> points = uniform_points(1800, 12, 2);
  Integers box_scenes;
  for (const int id : {-65536, 0, 65536, 1 << 30}) box_scenes.insert(box_scenes.end(), 5, id);
  for (const Integers& order :
       {Integers{-65536, -1, 65536, 1 << 30, INT32_MAX}, {0, 65536, 0, 7, 1 << 30}}) {
    for (const int length : {360, 420}) {
      Integers point_scenes(points.rows);
      for (int i = 0; i < points.rows; ++i) point_scenes[i] = order[i / length];
      check_against_every_pair(points, boxes, {point_scenes, box_scenes}, Layout::padded);
    }
  }
}

TEST_CASE("Points in double keep their millimetres on a map") {
  Table<double> boxes;
  Table<double> points;
  for (int i = 0; i < 50; ++i) {
    const double north = 5.4e6 + 3 * i;
    boxes.append({4e5, north, 0, 1, 1, 1, 0});
    points.append({4e5, north + 0.499, 0});
    points.append({4e5, north + 0.501, 0});
  }
  Workspace workspace;
  CHECK(counts_of<double>(points, boxes, {}, workspace) == Integers(50, 1));
}

TEST_CASE("Scene ids come for both points and boxes, or neither") {
  Workspace workspace;
  const Integers ids(1);
  CHECK(error_of([&] {
          counts_of<float>(uniform_points(1, 1, 1), crowd(1, 1), {ids, std::nullopt}, workspace);
        }) == "count_points_in_boxes: pos_batch is given without box_batch");
}

}  // namespace yawbox::test
