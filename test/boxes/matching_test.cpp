#include "yawbox/eigen/matching.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/workloads.hpp"
#include "yawbox/eigen/boxes.hpp"

namespace yawbox::test {
namespace {

using Partners = std::vector<std::int32_t>;

/// Each pair's value, or its distance negated, by the full matrix; NaN if it fails the gate.
template <class T>
Array2<double> merits_of(const Table<T>& a, const Table<T>& b, const MatchBoxesOptions& options) {
  const auto gate = static_cast<T>(options.gate);
  const auto* measure = std::get_if<Measure>(&options.by);
  const Array2<T> values = measure_boxes(a.view(), b.view(), measure ? *measure : Measure::iou3d);
  Array2<double> merits = Array2<double>::Constant(a.rows, b.rows, NAN);
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < b.rows; ++j) {
      const Box<T> p = box_at(a.view(), i);
      const Box<T> q = box_at(b.view(), j);
      if (!geometry::is_valid(p) || !geometry::is_valid(q)) continue;
      if (options.labels_a && (*options.labels_a)(i) != (*options.labels_b)(j)) continue;
      if (measure != nullptr && *measure == Measure::distance_bev) {
        if (values(i, j) < gate) merits(i, j) = -values(i, j);
        continue;
      }
      if (measure != nullptr) {
        if (values(i, j) > gate) merits(i, j) = values(i, j);
        continue;
      }
      const T z = std::get<CentreDistance>(options.by) == CentreDistance::xyz ? p.z - q.z : 0;
      const T distance = std::sqrt((p.x - q.x) * (p.x - q.x) + (p.y - q.y) * (p.y - q.y) + z * z);
      if (distance < gate) merits(i, j) = -distance;
    }
  }
  return merits;
}

Partners by_sorting(const Array2<double>& merits) {
  std::vector<std::tuple<double, int, int>> pairs;
  for (int i = 0; i < merits.rows(); ++i) {
    for (int j = 0; j < merits.cols(); ++j) {
      if (!std::isnan(merits(i, j))) pairs.emplace_back(-merits(i, j), i, j);
    }
  }
  std::sort(pairs.begin(), pairs.end());
  Partners partners(merits.rows(), -1);
  std::vector<bool> is_taken(merits.cols());
  for (const auto& [value, i, j] : pairs) {
    if (partners[i] >= 0 || is_taken[j]) continue;
    partners[i] = j;
    is_taken[j] = true;
  }
  return partners;
}

/// By trying every set of columns.
double greatest_sum(const Array2<double>& worth) {
  std::vector<double> best(std::size_t{1} << worth.cols());
  for (int i = 0; i < worth.rows(); ++i) {
    for (std::size_t set = best.size(); set-- > 0;) {
      for (int j = 0; j < worth.cols(); ++j) {
        const std::size_t bit = std::size_t{1} << j;
        if ((set & bit) != 0 && worth(i, j) > 0)
          best[set] = std::max(best[set], best[set ^ bit] + worth(i, j));
      }
    }
  }
  return best.back();
}

template <class T>
Partners match(const Table<T>& a, const Table<T>& b, const MatchBoxesOptions& options) {
  const Indices partners = match_boxes(a.view(), b.view(), options);
  return {partners.begin(), partners.end()};
}

MatchBoxesOptions gated(std::variant<Measure, CentreDistance> by, double gate) {
  return {by, gate, MatchMethod::optimal, {}, {}};
}

std::vector<MatchBoxesOptions> all_gates() {
  std::vector<MatchBoxesOptions> gates = {
      gated(CentreDistance::bev, 4), gated(CentreDistance::xyz, 1e9),
      gated(Measure::distance_bev, 0), gated(Measure::distance_bev, 3)};
  for (const double gate : {-1.0, -0.9, -0.5, -0.05}) {
    gates.push_back(gated(Measure::giou_bev, gate));
    gates.push_back(gated(Measure::giou3d, gate));
  }
  for (int measure = 0; measure <= static_cast<int>(Measure::overlaps3d); ++measure) {
    gates.push_back(gated(static_cast<Measure>(measure), measure % 2 * 0.1));
  }
  return gates;
}

}  // namespace

TEMPLATE_TEST_CASE("The optimal matching has the greatest sum", "", float, double) {
  int seed = 0;
  for (const MatchBoxesOptions& options : all_gates()) {
    for (int trial = 0; trial < 12; ++trial) {
      const Table<TestType> a(parked_cars(trial, 7, ++seed));
      const Table<TestType> b(parked_cars(trial * 5 % 9, 7, ++seed));
      const double gate = static_cast<TestType>(options.gate);
      const auto* measure = std::get_if<Measure>(&options.by);
      const bool is_overlap = measure != nullptr && *measure != Measure::distance_bev;
      const Array2<double> worth =
          merits_of(a, b, options) - (is_overlap ? std::min(gate, 0.0) : -gate);
      const Partners partners = match(a, b, options);
      double sum = 0;
      for (int i = 0; i < a.rows; ++i) {
        if (partners[i] < 0) continue;
        CHECK(worth(i, partners[i]) > 0);
        CHECK(std::count(partners.begin(), partners.end(), partners[i]) == 1);
        sum += worth(i, partners[i]);
      }
      CAPTURE(seed);
      CHECK(std::abs(sum - greatest_sum(worth)) <= 1e-12 * sum);
    }
  }
}

TEMPLATE_TEST_CASE("The greedy matching takes the pairs in order, and misses none", "", float,
                   double) {
  using Boxes = Table<TestType>;
  const std::vector<std::int32_t> labels = random_ids(90, 2, 1);
  for (MatchBoxesOptions options : all_gates()) {
    options.method = MatchMethod::greedy;
    CAPTURE(options.gate);
    for (const double side : {30, 400}) {
      const Boxes a(with_outliers(parked_cars(90, side, 1)));
      const Boxes b(parked_cars(70, side, 2));
      CHECK(match(a, b, options) == by_sorting(merits_of(a, b, options)));
    }
    options.labels_a = options.labels_b = labels;
    const Boxes a(unruly_boxes(90, 3));
    const Boxes b(unruly_boxes(90, 4));
    CHECK(match(a, b, options) == by_sorting(merits_of(a, b, options)));
  }
}

TEST_CASE("Two good pairs beat the best one, unless the method is greedy") {
  const auto at = [](float x) { return Box<float>{x, 0, 0, 4, 2, 1, 0}; };
  const std::vector<Box<float>> a{at(0), at(1.5F)};
  const std::vector<Box<float>> b{at(0.5F), at(-1)};
  MatchBoxesOptions options = gated(Measure::iou3d, 0.5);
  Workspace workspace;
  Partners partners(2);
  CHECK(match_boxes(a, b, options, partners, workspace) == 2);
  CHECK(partners == Partners{1, 0});
  options.method = MatchMethod::greedy;
  CHECK(match_boxes(a, b, options, partners, workspace) == 1);
  CHECK(partners == Partners{0, -1});
  CHECK(match_boxes(a, b, gated(CentreDistance::bev, 0.5), partners, workspace) == 0);
}

TEST_CASE("Matching stays within the reserve, though every pair is near") {
  const Table<double> boxes(crowd(300, 1));
  Workspace workspace;
  workspace.reserve({boxes.rows});
  for (const MatchMethod method : {MatchMethod::optimal, MatchMethod::greedy}) {
    MatchBoxesOptions options = gated(CentreDistance::xyz, 100);
    options.method = method;
    Partners partners(boxes.rows);
    CHECK(allocations_in([&] { match_boxes(boxes, boxes, options, partners, workspace); }) == 0);
    for (int row = 0; row < boxes.rows; ++row) CHECK(partners[row] == row);
  }
}

TEST_CASE("Matches are the same whether pairs are kept or found again") {
  // More pairs than a reserve keeps: all are near, and then about a sixth.
  for (const auto& sets : {std::pair(crowd(330, 1), crowd(330, 2)),
                           std::pair(parked_cars(800, 16, 1), parked_cars(800, 16, 2))}) {
    const Table<float>& a = sets.first;
    const Table<float>& b = sets.second;
    Workspace reserved;
    reserved.reserve({a.rows});
    for (MatchBoxesOptions options : {gated(Measure::iou_bev, 0), gated(Measure::giou_bev, -0.2),
                                      gated(CentreDistance::bev, 3.5)}) {
      Partners partners(a.rows);
      CHECK(allocations_in([&] { match_boxes(a, b, options, partners, reserved); }) == 0);
      CHECK(partners == match(a, b, options));
      options.method = MatchMethod::greedy;
      match_boxes(a, b, options, partners, reserved);
      CHECK(partners == by_sorting(merits_of(a, b, options)));
    }
  }
}

TEST_CASE("Padding matches nothing, though it lies within the gate") {
  const Table<float> near_origin{{0.5, 0, 0, 1, 1, 1, 0}};
  const Table<float> padding(1, 7);
  for (const auto& options : {gated(CentreDistance::bev, 2), gated(Measure::distance_bev, 2)}) {
    CHECK(match(near_origin, padding, options) == Partners{-1});
    CHECK(match(padding, near_origin, options) == Partners{-1});
  }
}

TEST_CASE("match_boxes refuses a gate out of range, and labels for one side") {
  const Table<float> boxes = crowd(2, 1);
  const auto error = [&](const MatchBoxesOptions& options) {
    return error_of([&] { match(boxes, boxes, options); });
  };
  CHECK(error(gated(Measure::iou3d, -0.5)) ==
        "match_boxes: gate must be from 0 to 1e9, but is -0.5");
  CHECK_THAT(error(gated(Measure::giou3d, -2)), has_text("from -1"));
  CHECK_THAT(error(gated(CentreDistance::bev, NAN)), has_text("gate must be"));
  CHECK_THAT(error(gated(CentreDistance::bev, 0)), has_text("needs a gate in metres"));
  CHECK_THAT(error(gated(Measure::iou3d, 50)), has_text("gate must be at most 1"));
  const Partners labels(2);
  MatchBoxesOptions options;
  options.labels_a = labels;
  CHECK_THAT(error(options), has_text("labels_b"));
}

}  // namespace yawbox::test
