#include "yawbox/overlap.hpp"

#include <algorithm>
#include <tuple>

#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/reference.hpp"
#include "support/workloads.hpp"
#include "yawbox/geometry.hpp"
#include "yawbox/names.hpp"

namespace yawbox::test {
namespace {

template <class T>
std::vector<T> aligned(Measure measure, const Table<float>& a, const Table<float>& b,
                       Workspace& workspace) {
  std::vector<T> out(a.rows, -7);
  measure_boxes_aligned(Table<T>(a), Table<T>(b), measure, out, workspace);
  return out;
}

template <class T>
T one_pair(Measure measure, std::initializer_list<float> a, std::initializer_list<float> b) {
  Workspace workspace;
  return aligned<T>(measure, Table<float>({a}), Table<float>({b}), workspace)[0];
}

/// Every pair through geometry.hpp, as a user's own loop would, with no culling.
template <class T>
Table<T> plain_matrix(Measure measure, const Table<T>& a, const Table<T>& b) {
  const auto solid = [&](const Table<T>& boxes, std::int64_t row) {
    return geometry::solid_for(measure, geometry::box_at(boxes.view(), row));
  };
  Table<T> out(a.rows, b.rows);
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t j = 0; j < b.rows; ++j)
      out[i][j] = geometry::measure_pair(measure, solid(a, i), solid(b, j));
  }
  return out;
}

/// The worst error over a family, in both argument orders, as a share of `bound(a, b)`.
template <class T, class Bound>
double worst_error(Measure measure, const PairFamily& family, const Bound& bound) {
  Workspace workspace;
  double worst = 0;
  for (const auto& [a, b] : {std::pair(&family.a, &family.b), std::pair(&family.b, &family.a)}) {
    const std::vector<T> values = aligned<T>(measure, *a, *b, workspace);
    for (std::int64_t i = 0; i < a->rows; ++i) {
      const auto error =
          static_cast<double>(std::abs(values[i] - exact_measure(measure, (*a)[i], (*b)[i])));
      if (std::isnan(error)) return error;
      worst = std::max(worst, error / bound((*a)[i], (*b)[i]));
    }
  }
  return worst;
}

}  // namespace

TEMPLATE_TEST_CASE("IoU matches the golden cases", "", float, double) {
  using T = TestType;
  using Function = void (*)(View<const T>, View<const T>, View<T>, Workspace&);
  const auto run = [](const char* name, Function matrix, Function by_row) {
    for_each_golden(name, [&](const GoldenCase& golden, Workspace& workspace) {
      const Table<T> a = golden.table<T>("in_boxes_a");
      const Table<T> b = golden.table<T>("in_boxes_b");
      const bool is_aligned = by_row != nullptr && golden.value_or("opt_aligned", false);
      Table<T> iou(a.rows, is_aligned ? 1 : b.rows, -7);
      (is_aligned ? by_row : matrix)(a, b, iou, workspace);
      golden.expect("out_iou", iou.values);
    });
  };
  run("boxes_iou_bev", boxes_iou_bev, boxes_iou_bev_aligned);
  run("boxes_iou3d", boxes_iou3d, boxes_iou3d_aligned);
  run("boxes_iou_nearest_bev", boxes_iou_nearest_bev, nullptr);
}

TEMPLATE_TEST_CASE("IoU is right on the pairs that trip other libraries", "", float, double) {
  const HardPairs pairs = hard_pairs();
  REQUIRE(pairs.a.rows == 45);
  for (Workspace& workspace : workspace_per_tier()) {
    for (const int col : {0, 1}) {
      const Measure measure = col == 0 ? Measure::iou_bev : Measure::iou3d;
      const std::vector<TestType> forwards =
          aligned<TestType>(measure, pairs.a, pairs.b, workspace);
      const std::vector<TestType> backwards =
          aligned<TestType>(measure, pairs.b, pairs.a, workspace);
      for (int i = 0; i < pairs.a.rows; ++i) {
        INFO(pairs.ids[i]);
        const double expected = pairs.iou[i][col];
        const bool is_exact = expected == 0 || pairs.kinds[i] == "identical";
        const double bound =
            is_exact ? 0 : iou_bound<TestType>(std::min(side_ratio(pairs.a[i], pairs.b[i]), 100.0));
        CHECK(std::abs(forwards[i] - expected) <= bound);
        CHECK(std::abs(backwards[i] - expected) <= bound);
      }
    }
  }
}

TEMPLATE_TEST_CASE("Measures stay within their bounds over the hard families", "", float, double) {
  const auto bound = [](const float* a, const float* b) {
    return iou_bound<TestType>(side_ratio(a, b));
  };
  // Areas and volumes are as good as IoU relative to the larger box.
  const auto area = [](const float* box) { return double{box[3]} * box[4]; };
  const auto volume = [&](const float* box) { return area(box) * box[5]; };
  const auto area_bound = [&](const float* a, const float* b) {
    return bound(a, b) * std::max(area(a), area(b));
  };
  const auto volume_bound = [&](const float* a, const float* b) {
    return bound(a, b) * std::max(volume(a), volume(b));
  };
  const auto coverage_bound = [&](const float* a, const float* b) {
    return bound(a, b) * std::max(1.0, std::sqrt(area(b) / area(a)));
  };
  const auto distance_bound = [](const float* a, const float* b) {
    const double span = std::hypot(a[0] - b[0], a[1] - b[1]) + a[3] + a[4] + b[3] + b[4];
    return 2 * std::numeric_limits<TestType>::epsilon() * span;
  };

  for (const PairFamily& family : hard_families(400, 1)) {
    INFO(family.name);
    for (const Measure measure :
         {Measure::iou_bev, Measure::iou3d, Measure::giou_bev, Measure::giou3d}) {
      CHECK(worst_error<TestType>(measure, family, bound) <= 1);
    }
    CHECK(worst_error<TestType>(Measure::distance_bev, family, distance_bound) <= 1);
    CHECK(worst_error<TestType>(Measure::intersection_area, family, area_bound) <= 1);
    CHECK(worst_error<TestType>(Measure::intersection_volume, family, volume_bound) <= 1);
    CHECK(worst_error<TestType>(Measure::coverage_bev, family, coverage_bound) <= 1);
    CHECK(worst_error<TestType>(Measure::coverage3d, family, coverage_bound) <= 1);
  }
}

TEMPLATE_TEST_CASE("Equal boxes give exactly 1", "", float, double) {
  Workspace workspace;
  for (const PairFamily& family : hard_families(300, 2)) {
    for (const Measure measure : all_measures) {
      if (measure == Measure::intersection_area || measure == Measure::intersection_volume ||
          measure == Measure::distance_bev)
        continue;
      CHECK(aligned<TestType>(measure, family.b, family.b, workspace) ==
            std::vector<TestType>(300, 1));
    }
  }
}

TEST_CASE("The overlap predicate agrees with the exact intersection") {
  Workspace workspace;
  const PairFamily family = hard_families(1000, 3).front();
  for (const auto& [predicate, size] :
       {std::pair(Measure::overlaps_bev, Measure::intersection_area),
        std::pair(Measure::overlaps3d, Measure::intersection_volume)}) {
    std::vector<float> expected(family.a.rows);
    for (std::int64_t i = 0; i < family.a.rows; ++i)
      expected[i] = exact_measure(size, family.a[i], family.b[i]) > 0 ? 1 : 0;
    CHECK(aligned<float>(predicate, family.a, family.b, workspace) == expected);
  }
  CHECK(one_pair<float>(Measure::overlaps_bev, {0, 0, 0, 2, 2, 1, 0}, {2, 0, 0, 2, 2, 1, 0}) == 0);
  CHECK(one_pair<float>(Measure::overlaps_bev, {0, 0, 0, 2, 2, 1, 0}, {0, 0, 0, 2, 0, 1, 0}) == 0);
}

TEMPLATE_TEST_CASE("Measures give the values worked out on paper", "", float, double) {
  const auto is_near = [](TestType value, double expected) {
    return std::abs(value - expected) < 1e-6;
  };
  const std::initializer_list<float> car = {0, 0, 0, 4, 2, 1.5, 0};
  const std::initializer_list<float> moved = {1, 0, 0.5, 4, 2, 1.5, 0};
  CHECK(is_near(one_pair<TestType>(Measure::iou_bev, car, moved), 0.6));
  CHECK(is_near(one_pair<TestType>(Measure::giou3d, car, moved), 6.0 / 18 - 2.0 / 20));
  CHECK(one_pair<TestType>(Measure::intersection_volume, car, moved) == 6);
  CHECK(one_pair<TestType>(Measure::coverage_bev, car, moved) == 0.75);
  CHECK(is_near(one_pair<TestType>(Measure::giou_bev, car, {400, 0, 0, 4, 2, 1.5, 0}),
                16.0 / 808 - 1));
  CHECK(one_pair<TestType>(Measure::iou_nearest_bev, {0, 0, 0, 2, 1, 1, 0},
                           {0, 0, 0, 1, 2, 1, 1.5708F}) == 1);
  CHECK(one_pair<TestType>(Measure::coverage_bev, {90, 10, 0, 1e-7F, 1e-7F, 1, 0.3F},
                           {0, 0, 0, 700, 400, 1, 1}) == 1);
}

TEMPLATE_TEST_CASE("The distance is the gap, or minus the least push", "", float, double) {
  const auto from_car = [](std::initializer_list<float> box) {
    return one_pair<TestType>(Measure::distance_bev, {0, 0, 0, 4, 2, 1.5, 0}, box);
  };
  CHECK(from_car({7, 0.5, 50, 4, 2, 1.5, 0}) == 3);
  CHECK(from_car({7, -6, 0, 4, 2, 1.5, 0}) == 5);
  CHECK(from_car({4, 1, 0, 4, 2, 1.5, 0}) == 0);
  CHECK(from_car({3.5, 0, 0, 4, 2, 1.5, 0}) == -0.5);
  CHECK(from_car({0, 0, 0, 4, 2, 1.5, 0}) == -2);
  CHECK(from_car({0, 0.25, 0, 0, 0, 0, 0}) == -0.75);
  CHECK(from_car({0, 0, 0, 0.5, 20, 1, 0}) == -2.25);  // a cross, with no corner in the other box
  CHECK(one_pair<TestType>(Measure::distance_bev, {0, 0, 0, 0, 0, 0, 0}, {3, 4, 0, 0, 0, 0, 0}) ==
        5);
}

TEMPLATE_TEST_CASE("An invalid box overlaps nothing", "", float, double) {
  Workspace workspace;
  const Table<float> good{{0, 0, 0, 4, 2, 1.5, 0.3F}};
  for (int col = 0; col < 7; ++col) {
    for (const float value : {NAN, INFINITY, -INFINITY, -1.0F}) {
      if (value == -1 && (col < 3 || col == 6)) continue;
      Table<float> bad = good;
      bad[0][col] = value;
      for (const Measure measure : all_measures) {
        std::vector<TestType> expected(1, geometry::is_giou(measure) ? -1 : 0);
        if (measure == Measure::distance_bev) expected[0] = NAN;
        CHECK(same_bits(aligned<TestType>(measure, good, bad, workspace), expected));
        CHECK(same_bits(aligned<TestType>(measure, bad, good, workspace), expected));
        CHECK(same_bits(aligned<TestType>(measure, bad, bad, workspace), expected));
      }
    }
  }
}

TEST_CASE("Any input at all gives an IoU from 0 to 1") {
  Table<float> boxes = crowd(300, 4);
  spoil(boxes.values, 0.4, 4);
  Workspace workspace;
  Table<float> out(boxes.rows, boxes.rows);
  for (const Measure measure : {Measure::iou_bev, Measure::iou3d, Measure::iou_nearest_bev}) {
    measure_boxes(boxes, boxes, measure, out, workspace);
    CHECK(std::all_of(out.values.begin(), out.values.end(),
                      [](float iou) { return iou >= 0 && iou <= 1; }));
  }
}

TEMPLATE_TEST_CASE("Culling, tiers and threads never change a bit", "", float, double) {
  using T = TestType;
  const auto check = [](Measure measure, const Table<T>& a, const Table<T>& b) {
    const Table<T> expected = plain_matrix(measure, a, b);
    std::vector<std::tuple<int, int, T>> expected_pairs;
    for (int i = 0; i < a.rows; ++i) {
      for (int j = 0; j < b.rows; ++j) {
        if (expected[i][j] > T{0.125}) expected_pairs.emplace_back(i, j, expected[i][j]);
      }
    }
    int threads = 3;
    for (Workspace& workspace : workspace_per_tier()) {
      workspace.set_threads(threads = 4 - threads);
      INFO(name_of(workspace.tier())
           << ", measure " << static_cast<int>(measure) << ", " << a.rows << " x " << b.rows);
      Table<T> out(a.rows, b.rows, -7);
      measure_boxes(a, b, measure, out, workspace);
      CHECK(same_bits(out.values, expected.values));
      if (measure == Measure::distance_bev) continue;

      std::vector<BoxPair<T>> pairs(3);
      sparse_pairs(a, b, measure, T{0.125}, pairs, workspace);
      std::vector<std::tuple<int, int, T>> actual_pairs(pairs.size());
      std::transform(pairs.begin(), pairs.end(), actual_pairs.begin(),
                     [](BoxPair<T> p) { return std::tuple(p.a, p.b, p.value); });
      CHECK((actual_pairs == expected_pairs));
    }
  };
  for (const Measure measure : all_measures) {
    check(measure, Table<T>(unruly_boxes(60, 5)), Table<T>(unruly_boxes(150, 5)));
  }
  check(Measure::iou_bev, Table<T>(unruly_boxes(130, 6)), Table<T>(unruly_boxes(1100, 7)));
  check(Measure::iou_nearest_bev, Table<T>(street(70, 1)), Table<T>(street(4500, 1)));
  check(Measure::coverage3d, Table<T>(unruly_boxes(4500, 3)), Table<T>(unruly_boxes(15, 4)));
  check(Measure::iou3d, Table<T>(crowd(9, 8)), Table<T>(crowd(1100, 9)));
  check(Measure::coverage_bev, Table<T>(crowd(1100, 8)), Table<T>(crowd(3, 9)));
  for (const Measure measure : {Measure::iou3d, Measure::giou3d, Measure::overlaps_bev}) {
    Table<T> raised(shelves(70, 2));
    for (int i = 0; i < raised.rows; ++i) raised[i][2] = T{0.11} * i;
    check(measure, raised, Table<T>(shelves(700, 1)));
    check(measure, Table<T>(zero_padded(crowd(70, 1))), Table<T>(zero_padded(crowd(300, 2))));
  }
  for (const double shift : {0.0, 3e6}) {
    check(Measure::overlaps_bev, Table<T>(rails(400, 0.7, shift, 1)),
          Table<T>(with_outliers(rails(400, 0.7, shift, 2))));
  }
  check(Measure::overlaps3d, Table<T>(unruly_boxes(130, 6)), Table<T>(rails(400, -2, 0, 1)));
  for (const PairFamily& family : hard_families(20, 10))
    check(Measure::iou_bev, Table<T>(family.a), Table<T>(family.b));
}

TEMPLATE_TEST_CASE("Overlap takes every length and layout", "", float, double) {
  using T = TestType;
  for (int count = 0; count <= 35; ++count) {
    const Table<T> a(crowd(count, 11));
    const Table<T> b(count % 3 == 0 ? crowd(count, 12) : unruly_boxes(count, 12));
    const Table<T> expected = plain_matrix(Measure::iou3d, a, b);
    std::vector<T> diagonal(count);
    for (int i = 0; i < count; ++i) diagonal[i] = expected[i][i];
    for (Workspace& workspace : workspace_per_tier()) {
      for (const Layout layout : all_layouts) {
        LaidOut<T> matrix(Table<T>(count, count, -7), layout);
        boxes_iou3d(LaidOut(a, layout), LaidOut(b, layout), matrix, workspace);
        CHECK(same_bits(matrix.values(), expected.values));
        LaidOut<T> list(Table<T>(1, count, -7), layout);
        boxes_iou3d_aligned(LaidOut(a, layout), LaidOut(b, layout), list, workspace);
        CHECK(same_bits(list.values(), diagonal));
      }
    }
  }
}

TEST_CASE("Aligned IoU is the same on several threads") {
  const Table<float> a = crowd(20001, 13);
  const Table<float> b = crowd(20001, 14);
  Workspace workspace;
  const std::vector<float> expected = aligned<float>(Measure::iou_bev, a, b, workspace);
  workspace.set_threads(3);
  CHECK(same_bits(aligned<float>(Measure::iou_bev, a, b, workspace), expected));
}

TEST_CASE("Overlap names what is wrong with its arguments") {
  Workspace workspace;
  const Table<float> two = crowd(2, 1);
  Table<float> out(2, 3);
  std::vector<BoxPair<float>> pairs;
  CHECK(error_of([&] { boxes_iou_bev(two, Table<float>(3, 5), out, workspace); }) ==
        "boxes_iou_bev: b must have at least 7 columns, but is 3 x 5");
  CHECK(error_of([&] { boxes_iou3d(two, two, out, workspace); }) ==
        "boxes_iou3d: out must have the shape 2 x 2, but is 2 x 3");
  CHECK(error_of([&] { boxes_iou3d_aligned(two, crowd(3, 1), out, workspace); }) ==
        "boxes_iou3d_aligned: b must have 2 rows, but is 3 x 7");
  CHECK(error_of([&] { sparse_pairs(two, two, Measure::iou_bev, -0.1F, pairs, workspace); }) ==
        "sparse_pairs: threshold must be at least 0, but is -0.1");
  CHECK_THAT(error_of([&] { sparse_pairs(two, two, Measure::distance_bev, 1, pairs, workspace); }),
             has_text("sparse_pairs: measure must be one of overlap"));
}

}  // namespace yawbox::test
