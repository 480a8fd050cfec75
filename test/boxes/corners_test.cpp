#include "yawbox/corners.hpp"

#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/reference.hpp"
#include "support/workloads.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox::test {
namespace {

template <class T>
Table<T> corners_of(const Table<T>& boxes, Workspace& workspace) {
  Table<T> corners(boxes.rows, 24, -7);
  box_corners(boxes, corners, workspace);
  return corners;
}

template <class T>
Table<T> iou_of_corners(const Table<T>& a, const Table<T>& b, Workspace& workspace) {
  Table<T> volume(a.rows, b.rows, -7);
  Table<T> iou = volume;
  box3d_overlap(a, b, volume, iou, workspace);
  return iou;
}

Polygon footprint_of(const float* corners, const float* origin) {
  Polygon points;
  for (int k = 0; k < 12; k += 3)
    points.push_back({Exact{corners[k]} - origin[0], Exact{corners[k + 1]} - origin[1]});
  return hull_of(points);
}

/// For prisms of equal height.
double exact_iou(const float* a, const float* b) {
  const Polygon p = footprint_of(a, a);
  const Polygon q = footprint_of(b, a);
  const Exact common = area_of(intersection_of(p, q));
  return static_cast<double>(common / (area_of(p) + area_of(q) - common));
}

/// Footprints of four points on an ellipse, in random order.
Table<float> random_prisms(int count, Random& random) {
  Table<float> corners(count, 24);
  for (int i = 0; i < count; ++i) {
    const double centre[] = {random.normal(), random.normal()};
    const int start = random.below(4);
    const int step = 1 + 2 * random.below(2);
    for (int k = 0; k < 4; ++k) {
      const double angle = (start + step * k) * 1.5708 + random.uniform(0, 1.2);
      const int slot = i % 2 == 0 || k < 2 ? k : 5 - k;
      for (const int level : {0, 1}) {
        float* point = corners[i] + std::ptrdiff_t{3} * (slot + 4 * level);
        point[0] = static_cast<float>(centre[0] + 2 * std::cos(angle));
        point[1] = static_cast<float>(centre[1] + std::sin(angle));
        point[2] = static_cast<float>(level);
      }
    }
  }
  return corners;
}

}  // namespace

TEMPLATE_TEST_CASE("Corners match the golden cases", "", float, double) {
  using T = TestType;
  for_each_golden("box_corners", [](const GoldenCase& golden, Workspace& workspace) {
    golden.expect("out_corners", corners_of(golden.table<T>("in_boxes"), workspace).values);
  });
  for_each_golden("box3d_overlap", [](const GoldenCase& golden, Workspace& workspace) {
    const Table<T> a = golden.table<T>("in_corners1", 2);
    const Table<T> b = golden.table<T>("in_corners2", 2);
    Table<T> volume(a.rows, b.rows, -7);
    Table<T> iou = volume;
    box3d_overlap(a, b, volume, iou, workspace);
    golden.expect("out_volume", volume.values);
    golden.expect("out_iou", iou.values);
  });
}

TEMPLATE_TEST_CASE("box3d_overlap is as exact as IoU over the hard families", "", float, double) {
  Workspace workspace;
  for (PairFamily& family : hard_families(300, 1)) {
    double worst = 0;
    for (std::int64_t i = 0; i < family.a.rows; ++i) {
      family.b[i][2] = family.a[i][2];
      family.b[i][5] = family.a[i][5];
      Table<float> pair(2, 7);
      std::copy_n(family.a[i], 7, pair[0]);
      std::copy_n(family.b[i], 7, pair[1]);
      const Table<float> corners = corners_of(pair, workspace);
      const Table<TestType> iou =
          iou_of_corners(Table<TestType>(corners), Table<TestType>(corners), workspace);
      const double expected = exact_iou(corners[0], corners[1]);
      const double error = std::max(std::abs(iou[0][1] - expected), std::abs(iou[1][0] - expected));
      worst = std::max(worst, error / iou_bound<TestType>(side_ratio(pair[0], pair[1])));
      if (iou[0][0] != 1) FAIL(family.name << ": a solid's IoU with itself is " << iou[0][0]);
    }
    INFO(family.name);
    CHECK(worst <= 1);
  }
}

TEST_CASE("box3d_overlap takes any convex quadrilateral") {
  Random random(2);
  const Table<float> a = random_prisms(40, random);
  const Table<float> b = random_prisms(37, random);
  Workspace workspace;
  const Table<float> iou = iou_of_corners(a, b, workspace);
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < b.rows; ++j) {
      const double expected = exact_iou(a[i], b[j]);
      CHECK(std::abs(iou[i][j] - expected) <= (expected == 0 ? 0 : 2e-6));
    }
  }
}

TEST_CASE("box3d_overlap takes the corners in any order, and refuses a tilted solid") {
  Random random(3);
  Workspace workspace;
  const Table<float> corners = corners_of(crowd(50, 1), workspace);
  const Table<float> expected = iou_of_corners(corners, corners, workspace);
  Table<float> shuffled = corners;
  for (int row = 0; row < corners.rows; ++row) {
    for (int k = 7; k > 0; --k) {
      float* corner = shuffled[row] + std::ptrdiff_t{3} * k;
      const std::ptrdiff_t back = random.below(k + 1);
      if (back > 0) std::swap_ranges(corner, corner + 3, corner - 3 * back);
    }
  }
  for (Workspace& each : workspace_per_tier()) {
    const Table<float> iou = iou_of_corners(shuffled, corners, each);
    for (std::size_t i = 0; i < iou.values.size(); ++i)
      CHECK(std::abs(iou.values[i] - expected.values[i]) <= 2e-6);
  }
  // One solid slopes, and the other leans.
  for (const auto& [changed, by] : {std::pair(2, 0), {0, 2}}) {
    Table<float> tilted = corners;
    for (int k = 0; k < 24; k += 3) tilted[7][k + changed] += 0.01F * corners[7][k + by];
    CHECK_THAT(error_of([&] { iou_of_corners(corners, tilted, workspace); }),
               has_text("solid 7 of the second set is not upright"));
  }
}

TEST_CASE("An invalid box has no corners and overlaps nothing") {
  Workspace workspace;
  const Table<float> corners =
      corners_of(Table<float>{{0, 0, 0, 4, 2, 1, 0}, {0, 0, 0, -4, 2, 1, 0}}, workspace);
  CHECK(std::all_of(corners[1], corners[1] + 24, [](float value) { return std::isnan(value); }));
  CHECK(iou_of_corners(corners, corners, workspace).values == std::vector<float>{1, 0, 0, 0});
}

TEST_CASE("Corners and their overlap have the same bits on every tier, thread count and layout") {
  Workspace scalar;
  scalar.set_tier(Tier::scalar);
  for (const int count : {0, 1, 3, 4, 7, 8, 9, 16, 17, 150}) {
    const Table<float> boxes = unruly_boxes(count, 3);
    const Table<float> expected = corners_of(boxes, scalar);
    const Table<float> expected_iou = iou_of_corners(expected, expected, scalar);
    for (Workspace& workspace : workspace_per_tier()) {
      workspace.set_threads(2);
      for (const Layout layout : all_layouts) {
        LaidOut<float> corners(Table<float>(count, 24), layout);
        box_corners(LaidOut(boxes, layout), corners, workspace);
        CHECK(same_bits(corners.values(), expected.values));
        LaidOut<float> volume(Table<float>(count, count), layout);
        LaidOut<float> iou(Table<float>(count, count), layout);
        box3d_overlap(corners, corners, volume, iou, workspace);
        CHECK(same_bits(iou.values(), expected_iou.values));
      }
    }
  }
}

}  // namespace yawbox::test
