#include <algorithm>
#include <array>
#include <cmath>

#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/reference.hpp"
#include "support/workloads.hpp"
#include "yawbox/eigen/boxes.hpp"
#include "yawbox/names.hpp"

namespace yawbox::test::gradients {
namespace {

/// A's seven numbers, and then B's.
using Pair = std::array<double, 14>;

Pair pair_of(const float* a, const float* b) {
  Pair pair{};
  std::copy_n(b, 7, std::copy_n(a, 7, pair.begin()));
  return pair;
}

Exact exact_value(Measure measure, Pair pair) {
  if (measure != Measure::iou_nearest_bev) return exact_measure(measure, &pair[0], &pair[7]);
  for (const int yaw : {6, 13}) pair[yaw] = std::round(pair[yaw] / (pi / 2)) * (pi / 2);
  return exact_measure(Measure::iou_bev, &pair[0], &pair[7]);
}

/// The oracle's difference quotient by one number. The sign of `step` chooses the side.
double exact_slope(Measure measure, const Pair& pair, int number, double step) {
  Pair moved = pair;
  moved[number] += step;
  const Exact rise = exact_value(measure, moved) - exact_value(measure, pair);
  return static_cast<double>(rise / (moved[number] - pair[number]));
}

/// How far the worst derivative lies outside the oracle's slopes on either side.
template <class T>
double worst_excess(Measure measure, const Table<float>& a, const Table<float>& b) {
  constexpr double step = 1e-9;
  const auto found = measure_gradients(Table<T>(a).view(), Table<T>(b).view(), measure);
  double worst = 0;
  for (std::int64_t row = 0; row < a.rows; ++row) {
    const Pair pair = pair_of(a[row], b[row]);
    for (int number = 0; number < 14; ++number) {
      const double ours = (number < 7 ? found.a : found.b)(row, number % 7);
      const double left = exact_slope(measure, pair, number, -step);
      const double right = exact_slope(measure, pair, number, step);
      if (std::isnan(ours)) return ours;
      worst = std::max({worst, std::min(left, right) - ours, ours - std::max(left, right)});
    }
  }
  return worst;
}

template <class T>
std::vector<T> all_results(Measure measure, const Table<T>& a, const Table<T>& b, Layout layout,
                           Workspace& workspace) {
  std::vector<T> all(a.rows);
  LaidOut<T> by_a(Table<T>(a.rows, 7), layout), by_b(Table<T>(a.rows, 7), layout);
  measure_gradients(LaidOut(a, layout), LaidOut(b, layout), measure, all, by_a, by_b, workspace);
  for (const std::vector<T>& part : {by_a.values(), by_b.values()})
    all.insert(all.end(), part.begin(), part.end());
  return all;
}

/// Pairs whose faces and corners coincide exactly.
PairFamily lattice() {
  Random random(1);
  PairFamily pairs{"lattice", {}, {}};
  const auto draw = [&](int low, int count) {
    return static_cast<float>(low + random.below(count));
  };
  for (int i = 0; i < 300; ++i) {
    pairs.a.append({0, 0, 0, 4, 2, 2, 0});
    pairs.b.append({draw(-4, 9), draw(-2, 5), draw(-2, 5), 2 * draw(1, 2), 2 * draw(1, 2), 2, 0});
  }
  return pairs;
}

}  // namespace

TEST_CASE("Gradients agree with finite differences of the exact measures") {
  for (const Measure measure : measures_with_gradients) {
    INFO(name_of(measure));
    for (const auto& [a, b] : {std::pair(crowd(100, 1), crowd(100, 2)),
                               std::pair(parked_cars(100, 9, 3), crowd(100, 4))}) {
      CHECK(worst_excess<double>(measure, a, b) < 1e-7);
      CHECK(worst_excess<float>(measure, a, b) < 1e-4);
    }
  }
}

TEMPLATE_TEST_CASE(
    "Where edges coincide, an overlap's gradient lies between the slopes on either side", "", float,
    double) {
  const PairFamily pairs = lattice();
  for (const Measure measure : measures_with_gradients) {
    INFO(name_of(measure));
    if (measure != Measure::distance_bev)
      CHECK(worst_excess<TestType>(measure, pairs.a, pairs.b) < 1e-6);
  }
}

// Two pushes may tie there, and then a change of one number alone shows the slopes of neither.
TEMPLATE_TEST_CASE("Where edges coincide, the distance's gradient is that of a pose nearby", "",
                   float, double) {
  const PairFamily pairs = lattice();
  const auto found = measure_gradients(Table<TestType>(pairs.a).view(),
                                       Table<TestType>(pairs.b).view(), Measure::distance_bev);
  Random random(2);
  Array1<double> least_difference = Array1<double>::Constant(pairs.a.rows, HUGE_VAL);
  for (int trial = 0; trial < 200; ++trial) {
    Table<double> nudged(pairs.b);
    for (double& number : nudged.values) number += random.uniform(-1e-8, 1e-8);
    const auto near = measure_gradients(pairs.a.view(), nudged.view(), Measure::distance_bev);
    const Array2<double> difference = (found.a.template cast<double>() - near.a).abs() +
                                      (found.b.template cast<double>() - near.b).abs();
    least_difference = least_difference.min(difference.rowwise().maxCoeff());
  }
  CHECK(least_difference.maxCoeff() < 1e-6);
}

TEMPLATE_TEST_CASE("A box that is described with another yaw has the same gradient", "", float,
                   double) {
  using T = TestType;
  // Two boxes slid along their shared edges, at any heading. The IoU is 3/5, and falls by 8/25 for
  // each further metre.
  for (int i = 0; i < 200; ++i) {
    const auto yaw = static_cast<T>(0.0317 * i - pi);
    const T cos = std::cos(yaw), sin = std::sin(yaw);
    const Box<T> a{0, 0, 0, 4, 2, 1, yaw};
    for (const int quarters : {0, 1, 2, -2}) {
      const T length = quarters == 1 ? 2 : 4;
      const Box<T> b{cos, sin, 0, length, 6 - length, 1, static_cast<T>(yaw + quarters * pi / 2)};
      const auto found = measure_gradients(a, b, Measure::iou_bev);
      CAPTURE(yaw, quarters);
      CHECK(std::abs(found.b(0, 0) * cos + found.b(0, 1) * sin + 8.0 / 25) < 1e-5);
      CHECK(std::abs(found.b(0, 1) * cos - found.b(0, 0) * sin) < 1e-5);
    }
  }
}

TEMPLATE_TEST_CASE("Equal boxes are at rest under an IoU or a GIoU", "", float, double) {
  const Table<TestType> boxes(parked_cars(200, 100, 1));
  for (const Measure measure : measures_with_gradients) {
    if (measure == Measure::distance_bev) continue;
    const auto found = measure_gradients(boxes.view(), boxes.view(), measure);
    INFO(name_of(measure));
    CHECK(found.a.abs().maxCoeff() < 1e-6);
    CHECK(found.b.abs().maxCoeff() < 1e-6);
  }
}

TEMPLATE_TEST_CASE("Gradients are finite, and the same on every tier and in every layout", "",
                   float, double) {
  using T = TestType;
  std::vector<PairFamily> families = hard_families(37, 1);
  families.push_back({"unruly", unruly_boxes(301, 1), unruly_boxes(301, 2)});
  families.push_back({"padded", zero_padded(crowd(30, 1)), zero_padded(crowd(30, 2))});
  Workspace plain;
  for (const PairFamily& family : families) {
    const Table<T> a(family.a), b(family.b);
    for (const Measure measure : measures_with_gradients) {
      INFO(family.name << ", " << name_of(measure));
      const std::vector<T> expected = all_results(measure, a, b, Layout::packed, plain);
      std::vector<T> values(a.rows);
      measure_boxes_aligned(a, b, measure, values, plain);
      CHECK(same_bits(values, {expected.begin(), expected.begin() + a.rows}));
      CHECK(std::all_of(expected.begin() + a.rows, expected.end(),
                        [](T x) { return std::isfinite(x); }));
      for (Workspace& workspace : workspace_per_tier()) {
        for (const Layout layout : {Layout::column_major, Layout::odd_bytes})
          CHECK(same_bits(all_results(measure, a, b, layout, workspace), expected));
      }
    }
  }
}

TEST_CASE("An invalid box has no gradient, and gives its partner none") {
  const Table<float> good{{0, 0, 0, 4, 2, 1.5, 0.3F}};
  for (int col = 0; col < 7; ++col) {
    Table<float> bad{{1, 0, 0.25, 4, 2, 1.5, 0}};
    bad[0][col] = col == 3 ? -1 : NAN;
    for (const Measure measure : measures_with_gradients) {
      for (const auto& found : {measure_gradients(good.view(), bad.view(), measure),
                                measure_gradients(bad.view(), good.view(), measure)}) {
        CHECK(((found.a == 0).all() && (found.b == 0).all()));
      }
    }
  }
}

TEST_CASE("measure_gradients names what is wrong with its arguments") {
  const Table<float> two = crowd(2, 1);
  CHECK_THAT(error_of([&] { measure_gradients(two.view(), two.view(), Measure::overlaps3d); }),
             has_text("measure_gradients: measure must be iou_bev, "));
  CHECK(error_of([&] { measure_gradients(two.view(), crowd(3, 1).view(), Measure::iou3d); }) ==
        "measure_gradients: b must have 2 rows, but is 3 x 7");
}

}  // namespace yawbox::test::gradients
