#include "yawbox/fitting.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/clusters.hpp"
#include "support/files.hpp"
#include "support/golden.hpp"
#include "support/traffic.hpp"
#include "yawbox/points.hpp"

namespace yawbox::test {
namespace {

using Rows = std::vector<std::int32_t>;

constexpr double degree = pi / 180;
constexpr FitMethod searches[] = {FitMethod::closeness, FitMethod::variance, FitMethod::area};
constexpr FitMethod free_methods[] = {FitMethod::l_shape, FitMethod::closeness, FitMethod::variance,
                                      FitMethod::area, FitMethod::min_area};

BatchFitOptions by(FitMethod method) {
  BatchFitOptions options;
  options.method = method;
  if (method == FitMethod::given_heading) options.heading = 2.5;
  return options;
}

template <class T>
Box<T> fit(const Table<T>& points, const FitOptions& options = {}) {
  Workspace workspace;
  return fit_box(points.view(), options, workspace).value();
}

template <class T>
std::vector<T> values_of(const Box<T>& box) {
  return {box.x, box.y, box.z, box.dx, box.dy, box.dz, box.yaw};
}

template <class T>
void check_box(const Box<T>& box, const Box<double>& expected, double tolerance) {
  CAPTURE(values_of(box), values_of(expected));
  CHECK(difference(box_cast<double>(box), expected) <= tolerance);
}

template <class T>
void check_form(const Box<T>& box, const Table<T>& points, FitMethod method) {
  CAPTURE(values_of(box), method);
  Workspace workspace;
  Rows inside(1);
  count_points_in_boxes(points.view(), row_of(box), {}, inside, workspace);
  REQUIRE(inside[0] == points.rows);
  if (method == FitMethod::axis_aligned || method == FitMethod::given_heading) return;
  const auto limit = static_cast<T>(box.dx == box.dy ? pi / 4 : pi / 2);
  REQUIRE((box.dx >= box.dy && box.yaw >= -limit && box.yaw < limit));
}

template <class T>
Table<T> shuffled(Table<T> points, Random& random) {
  for (std::int64_t i = 1; i < points.rows; ++i) {
    if (const int other = random.below(i + 1); other != i)
      std::swap_ranges(points[i], points[i] + points.cols, points[other]);
  }
  return points;
}

/// L-shapes, blobs, circles, lattices and lines, of many sizes and in many places.
Table<float> any_cluster(Random& random) {
  const auto count = static_cast<std::int64_t>(random.log_uniform(1, 400));
  const int kind = random.below(5);
  Table<float> points = kind == 0   ? l_shape(any_car(random), count, 0.03, random)
                        : kind == 1 ? circle(count, random)
                                    : uniform_points(count, 8, random.bits());
  const double scale = random.below(2) == 0 ? 1 : random.log_uniform(1e-4, 1e4);
  const double shift = random.below(2) == 0 ? 0 : scale * random.log_uniform(1, 1e5);
  const double slope = random.normal();
  for (std::int64_t i = 0; i < count; ++i) {
    float* point = points[i];
    if (kind == 2) point[0] = std::round(point[0]), point[1] = std::round(point[1]);
    if (kind == 3) point[1] = static_cast<float>(point[0] * slope);
    for (const int axis : {0, 1, 2}) point[axis] = static_cast<float>(point[axis] * scale + shift);
  }
  return points;
}

/// The spec's criteria, written plainly.
double score_at(const Table<double>& points, double heading, FitMethod method) {
  std::vector<double> turned[2];
  for (std::int64_t i = 0; i < points.rows; ++i) {
    const double x = points[i][0] - points[0][0];
    const double y = points[i][1] - points[0][1];
    turned[0].push_back(x * std::cos(heading) + y * std::sin(heading));
    turned[1].push_back(y * std::cos(heading) - x * std::sin(heading));
  }
  double area = 1;
  for (std::vector<double>& values : turned) {
    const double low = *std::min_element(values.begin(), values.end());
    const double high = *std::max_element(values.begin(), values.end());
    area *= high - low;
    for (double& value : values) value = std::min(value - low, high - value);
  }
  double closeness = 0;
  double moments[2][3] = {};
  for (std::int64_t i = 0; i < points.rows; ++i) {
    const int nearer = turned[0][i] < turned[1][i] ? 0 : 1;
    const double depth = turned[nearer][i];
    closeness += 1 / std::max(depth, 0.01);
    moments[nearer][0] += 1, moments[nearer][1] += depth, moments[nearer][2] += depth * depth;
  }
  double variance = 0;
  for (const double* m : moments)
    variance += m[0] == 0 ? 0 : m[2] / m[0] - std::pow(m[1] / m[0], 2);
  return method == FitMethod::closeness ? closeness : method == FitMethod::area ? -area : -variance;
}

struct HardCase {
  double min_area;
  Table<float> points;
};

std::map<std::string, HardCase> hard_cases() {
  std::map<std::string, HardCase> cases;
  std::ifstream file(YAWBOX_SOURCE_DIR "/test/data/hard/fit_cases.txt");
  for (std::string line; std::getline(file, line);) {
    if (line[0] == '#') continue;
    std::istringstream words(line);
    std::string id;
    std::string kind;
    int count = 0;
    words >> id;
    words >> kind >> cases[id].min_area >> count;
    for (float x = 0, y = 0; words >> x >> y;) cases[id].points.append({x, y, 0});
    REQUIRE(cases[id].points.rows == count);
  }
  REQUIRE(cases.size() == 16);
  return cases;
}

}  // namespace

TEMPLATE_TEST_CASE("The corner of a crate gives the worked example", "", float, double) {
  const Table<TestType> points(crate_corner());
  for (const FitMethod method : free_methods) {
    CAPTURE(method);
    // The middle of closeness's plateau is only near the corner's own heading.
    check_box(fit(points, by(method)), {5.64, 0.07, 0, 1.0041, 0.8061, 0, 45 * degree},
              method == FitMethod::closeness ? 2e-4 : 1e-4);
  }
  check_box(fit(points, by(FitMethod::axis_aligned)), {5.355, 0.07, 0, 0.71, 1.28, 0, 0}, 1e-6);
}

TEST_CASE("Axis-aligned bounds grow with the yaw") {
  CHECK(std::abs(axis_aligned_area_ratio(Box<double>{1, 2, 3, 2, 1, 1, pi / 4}) - 2.25) < 1e-12);
  const Box<double> thin = axis_aligned_bounds(Box<double>{0, 0, 0, 4, 0.5, 1, pi / 4});
  CHECK(std::abs(thin.dx * thin.dy - 10.125) < 1e-12);
  check_box(axis_aligned_bounds(box_cast<float>(Box<double>{1, 2, 3, 3, 1, 4, pi / 6})),
            {1, 2, 3, 3.098, 2.366, 4, 0}, 1e-3);
  CHECK(axis_aligned_area_ratio(Box<float>{0, 0, 0, 2, 0, 1, 0}) == 1);
  CHECK(axis_aligned_area_ratio(Box<float>{0, 0, 0, 2, 0, 1, 1}) == INFINITY);
  CHECK(std::isnan(axis_aligned_bounds(Box<float>{0, 0, 0, -2, 1, 1, 0}).x));
}

TEST_CASE("Minimum area solves the hard cases") {
  for (const auto& [id, hard] : hard_cases()) {
    INFO(id);
    const Table<double> points(hard.points);
    const Box<double> box = fit(points, by(FitMethod::min_area));
    const double tolerance = 1e-4 * hard.min_area + 1e-6 * box.dx * box.dx;
    CHECK(std::abs(box.dx * box.dy - hard.min_area) <= tolerance);

    const Box<float> single = fit(hard.points, by(FitMethod::min_area));
    const double centre_rounding = 0x1p-22 * std::hypot(box.x, box.y);
    CHECK(std::abs(single.dx * single.dy - hard.min_area) <=
          tolerance + centre_rounding * (box.dx + box.dy));
    for (const FitMethod method : free_methods) {
      check_form(fit(points, by(method)), points, method);
      check_form(fit(hard.points, by(method)), hard.points, method);
    }
  }
}

TEST_CASE("A box has one description, whatever the order of its points") {
  auto cases = hard_cases();
  Random random(2);
  for (int trial = 0; trial < 5; ++trial) {
    const FitOptions options = by(FitMethod::min_area);
    check_box(fit(shuffled(cases["fit-06"].points, random), options),
              {111.5, 165.5, 0, 215, 107, 0, 0}, 0);
    check_box(fit(shuffled(cases["fit-07"].points, random), options), {5.5, 5.5, 0, 9, 9, 0, 0}, 0);
  }
  const Table<float> diamond{{1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}};
  check_box(fit(diamond, by(FitMethod::min_area)), {0, 0, 0, M_SQRT2, M_SQRT2, 0, -pi / 4}, 1e-6);
}

TEMPLATE_TEST_CASE("Points, pairs and lines give flat boxes", "", float, double) {
  using Points = Table<TestType>;
  Workspace workspace;
  for (const FitMethod method : free_methods) {
    CAPTURE(method);
    CHECK_FALSE(fit_box(Points().view(), by(method), workspace));
    CHECK_FALSE(fit_box(Points{{NAN, 0, 0}, {0, 0, INFINITY}}.view(), by(method), workspace));
    check_box(fit(Points{{3, -2, 1}, {NAN, 7, 7}}, by(method)), {3, -2, 1, 0, 0, 0, 0}, 0);
    check_box(fit(Points{{1, 2, 0}, {4, 6, 2}}, by(method)), {2.5, 4, 1, 5, 0, 2, std::atan2(4, 3)},
              2e-6);
    check_box(
        fit(Points{{10, -1, 0}, {10, -0.5, 0}, {10, 0, 0}, {10, 0.5, 0}, {10, 1, 0}}, by(method)),
        {10, 0, 0, 2, 0, 0, -pi / 2}, 1e-6);
  }
}

TEST_CASE("Every fit holds its points, with the same bits on every tier and in every layout") {
  Random random(3);
  for (int trial = 0; trial < 150; ++trial) {
    const Table<float> points = any_cluster(random);
    const LaidOut<float> laid_out(points, all_layouts[trial % std::size(all_layouts)]);
    for (int index = 0; index <= static_cast<int>(FitMethod::given_heading); ++index) {
      const auto method = static_cast<FitMethod>(index);
      CAPTURE(trial, method);
      const Box<float> box = fit(points, by(method));
      check_form(box, points, method);
      check_form(fit(Table<double>(points), by(method)), Table<double>(points), method);
      for (Workspace& workspace : workspace_per_tier()) {
        const Box<float> other =
            fit_box(View<const float>(laid_out), by(method), workspace).value();
        REQUIRE(same_bits(values_of(other), values_of(box)));
      }
    }
  }
}

TEST_CASE("Spoiled numbers are skipped or held, alike on every tier") {
  for (int trial = 0; trial < 100; ++trial) {
    Table<float> points = uniform_points(1 + trial, 5, trial);
    spoil(points.values, trial % 2 == 0 ? 0.02 : 0.5, trial);
    Table<float> finite(0, 3);
    for (std::int64_t i = 0; i < points.rows; ++i) {
      const float* p = points[i];
      if (std::all_of(p, p + 3, [](float x) { return std::isfinite(x); }))
        finite.append({p[0], p[1], p[2]});
    }
    if (finite.rows == 0) continue;
    for (const FitMethod method : free_methods) {
      CAPTURE(trial, method);
      const Box<float> box = fit(finite, by(method));
      if (std::all_of(finite.values.begin(), finite.values.end(),
                      [](float x) { return std::abs(x) < 1e37F; })) {
        check_form(box, finite, method);
      }
      check_form(fit(Table<double>(points), by(method)), Table<double>(finite), method);
      for (Workspace& workspace : workspace_per_tier()) {
        const Box<float> other = fit_box(points.view(), by(method), workspace).value();
        REQUIRE(same_bits(values_of(other), values_of(box)));
      }
    }
  }
}

TEST_CASE("No heading beats the minimum area") {
  Random random(4);
  for (int trial = 0; trial < 100; ++trial) {
    const Table<double> points(any_cluster(random));
    const Box<double> box = fit(points, by(FitMethod::min_area));
    double least = INFINITY;
    for (int i = 0; i < 360; ++i)
      least = std::min(least, -score_at(points, i * degree / 4, FitMethod::area));
    CAPTURE(trial);
    REQUIRE(box.dx * box.dy <= least + 1e-9 * box.dx * box.dx);
  }
}

TEST_CASE("A search finds the best of its headings, and refining improves on it") {
  Random random(5);
  for (int trial = 0; trial < 20; ++trial) {
    const Table<double> points(l_shape(any_car(random), 20 + random.below(400), 0.03, random));
    for (const FitMethod method : searches) {
      FitOptions options = by(method);
      const double refined = score_at(points, fit(points, options).yaw, method);
      options.refine = false;
      options.step = trial % 2 == 0 ? degree : 7 * degree;
      double best = -HUGE_VAL;
      for (int i = 0; i * options.step < 89.9 * degree; ++i)
        best = std::max(best, score_at(points, i * options.step, method));
      CAPTURE(trial, method);
      CHECK(std::abs(score_at(points, fit(points, options).yaw, method) / best - 1) < 1e-9);
      if (trial % 2 == 0) CHECK(refined >= best - 1e-5 * std::abs(best));
    }
  }
}

TEST_CASE("A search takes the middle of a plateau, also one across heading 0") {
  for (const double yaw : {0.3 * degree, 31.4 * degree, -1.7 * degree}) {
    Random random(6);
    const Table<float> points = l_shape({3, 4, 0, 0.2, 0.1, 1, yaw}, 300, 0, random);
    CHECK(heading_error(fit(points, by(FitMethod::closeness)).yaw, yaw) < 0.1);
  }
}

TEST_CASE("A window bounds the heading") {
  Random random(7);
  const Table<float> points = l_shape({20, 5, 0, 4.5, 1.8, 1, 30 * degree}, 200, 0.01, random);
  for (const FitMethod method : {FitMethod::l_shape, FitMethod::closeness, FitMethod::area}) {
    CAPTURE(method);
    FitOptions options = by(method);
    options.window = 5 * degree;
    options.heading = (27 + 270) * degree;
    CHECK(heading_error(fit(points, options).yaw, 30 * degree) < 0.5);
    options.heading = 23 * degree;
    CHECK(heading_error(fit(points, options).yaw, 28 * degree) < 1e-3);
    CHECK(heading_error(fit(Table<float>{{0, 0, 0}, {1, 1, 0}}, options).yaw, 28 * degree) < 1e-3);
    options.window = 0;
    CHECK(heading_error(fit(points, options).yaw, 23 * degree) < 1e-3);
  }
  CHECK(fit(points, by(FitMethod::given_heading)).yaw == 2.5F);
}

TEST_CASE("Moving, turning or shuffling the points moves the box with them") {
  Random random(8);
  for (int trial = 0; trial < 40; ++trial) {
    const Table<double> points(l_shape(any_car(random), 40 + random.below(300), 0.02, random));
    for (const FitMethod method : free_methods) {
      CAPTURE(trial, method);
      // A search's headings do not turn with the points, unless by whole steps.
      const bool is_search = method != FitMethod::l_shape && method != FitMethod::min_area;
      double turn = is_search ? random.below(360) * degree : random.uniform(-pi, pi);
      // Variance gives a point on two limits to v, so it tells a quarter turn from none.
      if (method == FitMethod::variance) turn = pi;
      const auto moved = [&](double x, double y) {
        return geometry::rotate<double>({x, y}, geometry::sincos(turn)) + Vector2<double>{5e5, 4e6};
      };
      Table<double> other = shuffled(points, random);
      for (std::int64_t i = 0; i < other.rows; ++i) {
        const Vector2<double> point = moved(other[i][0], other[i][1]);
        other[i][0] = point.x, other[i][1] = point.y, other[i][2] += 100;
      }
      const Box<double> box = fit(points, by(method));
      const Vector2<double> centre = moved(box.x, box.y);
      check_box(fit(other, by(method)),
                {centre.x, centre.y, box.z + 100, box.dx, box.dy, box.dz,
                 std::remainder(box.yaw + turn, pi)},
                method == FitMethod::l_shape ? 1e-3 : 1e-6);
    }
  }
}

TEST_CASE("Mirrors and stray points do not turn the default fit") {
  Random random(10);
  for (const Lidar& lidar : {Lidar{}, sparse_lidar()}) {
    std::vector<double> errors(200);
    for (double& error : errors) {
      const Sighting car = car_with_two_faces(lidar, random);
      error = heading_error(fit(car.points).yaw, car.truth.yaw);
    }
    CHECK(quantile(errors, 0.5) <= 0.5);
    CHECK(quantile(errors, 0.99) <= 3);
  }
}

TEST_CASE("The default fit finds the heading of real vehicles", "[real]") {
  const auto data = real_data();
  if (!data) return;
  const TemporaryFolder folder;
  const auto first_columns = [&](const std::string& name, int cols) {
    const std::string command = "xz -dc '" + *data + "/lidar/clusters/" + name +
                                ".csv.xz' | tr , ' ' > '" + folder.path(name) + "'";
    REQUIRE(std::system(command.c_str()) == 0);  // NOLINT(cert-env33-c): it needs a pipe
    std::ifstream file(folder.path(name));
    Table<float> table(0, cols);
    std::string rest;
    for (float value = 0; std::getline(file, rest);) {
      for (int col = 0; col < cols && file >> value; ++col) table.values.push_back(value);
    }
    table.rows = static_cast<std::int64_t>(table.values.size()) / cols;
    return table;
  };
  const Table<float> points = first_columns("points", 4);
  const Table<float> labels = first_columns("truth", 7);
  REQUIRE(labels.rows == 1505);
  Rows ids(points.rows);
  for (std::int64_t i = 0; i < points.rows; ++i) ids[i] = static_cast<int>(points[i][3]);
  Table<float> boxes(labels.rows, 7);
  Workspace workspace;
  fit_boxes(points.view(), ids, {}, boxes, workspace);
  double sum = 0;
  for (std::int64_t k = 0; k < labels.rows; ++k) sum += heading_error(boxes[k][6], labels[k][6]);
  CHECK(sum / 1505 <= 1.53);
}

TEST_CASE("The default fit of a handful of points is the smallest") {
  for (int count = 3; count <= 5; ++count) {
    const Table<float> points = uniform_points(count, 4, count);
    CHECK(values_of(fit(points)) == values_of(fit(points, by(FitMethod::min_area))));
  }
}

TEST_CASE("The default fit suits a parcel and a lorry as well") {
  Random random(11);
  for (int trial = 0; trial < 60; ++trial) {
    Box<double> box = any_car(random);
    const bool is_parcel = trial % 2 == 0;
    box.dx = is_parcel ? 0.4 : 18;
    box.dy = is_parcel ? 0.3 : 2.5;
    const Table<float> points = l_shape(box, 200, is_parcel ? 0.003 : 0.02, random);
    CHECK(heading_error(fit(points).yaw, box.yaw) <= 0.5);
  }
}

TEST_CASE("The sample of a large cluster depends on neither order, place nor tier") {
  Random random(12);
  for (int trial = 0; trial < 12; ++trial) {
    CAPTURE(trial);
    const Box<double> car = any_car(random);
    const Table<float> points = l_shape(car, 600 + random.below(6000), 0.03, random);
    const Box<float> box = fit(points);
    CHECK(heading_error(box.yaw, car.yaw) < 0.3);
    check_form(box, points, FitMethod::l_shape);
    check_box(fit(shuffled(points, random)), box_cast<double>(box), 1e-4);
    for (Workspace& workspace : workspace_per_tier())
      CHECK(fit_box(points.view(), {}, workspace).value() == box);

    Table<double> moved(points);
    Box<double> expected = fit(moved);
    for (std::int64_t i = 0; i < moved.rows; ++i) moved[i][0] += 5e5;
    expected.x += 5e5;
    check_box(fit(moved), expected, 1e-6);
  }
}

TEST_CASE("Copies of a few points do not leave the default fit without a sample") {
  const Table<double> corner = crate_corner();
  Table<double> copies(0, 3);
  for (int i = 0; i < 5000; ++i) copies.append({corner[i % 10][0], corner[i % 10][1], 0});
  check_box(fit(copies), fit(corner), 1e-4);
}

TEMPLATE_TEST_CASE("A batch gives each cluster's own box on any threads, and never allocates", "",
                   float, double) {
  Random random(9);
  Table<float> tagged(0, 4);
  constexpr int count = 40;
  for (int id = -1; id < count - 1; ++id) {
    const Table<float> own = id == 7 ? circle(9000, random) : any_cluster(random);
    for (std::int64_t i = 0; i < own.rows && id != 5; ++i)
      tagged.append({own[i][0], own[i][1], own[i][2], static_cast<float>(id)});
  }
  const Table<TestType> points(shuffled(tagged, random));
  Rows ids;
  std::vector<Table<TestType>> clusters(count);
  for (std::int64_t i = 0; i < points.rows; ++i) {
    ids.push_back(static_cast<int>(points[i][3]));
    if (ids[i] >= 0) clusters[ids[i]].append({points[i][0], points[i][1], points[i][2]});
  }
  std::vector<double> headings(count);
  for (double& heading : headings) heading = random.uniform(-4, 4);

  for (const FitMethod method :
       {FitMethod::l_shape, FitMethod::min_area, FitMethod::given_heading}) {
    BatchFitOptions options = by(method);
    if (options.heading) options.headings = headings;
    Table<TestType> expected(count, 7, NAN);
    for (int id = 0; id < count; ++id) {
      if (options.heading) options.heading = headings[id];
      if (clusters[id].rows > 0) set_box<TestType>(expected, id, fit(clusters[id], options));
    }
    for (const int threads : {1, 2}) {
      Workspace workspace;
      workspace.set_threads(threads);
      workspace.reserve({count, points.rows});
      Table<TestType> boxes(count, 7);
      CHECK(allocations_in([&] {
              fit_boxes(points.view(), ids, options, boxes, workspace);
              fit_box(points.view(), by(method), workspace);
            }) == 0);
      CHECK(same_bits(boxes.values, expected.values));
    }
  }
}

TEST_CASE("The fits refuse what they cannot use") {
  Workspace workspace;
  const Table<float> points{{0, 0, 0}, {1, 1, 1}};
  const auto error_with = [&](const auto& change) {
    FitOptions options;
    change(options);
    return error_of([&] { fit(points, options); });
  };
  CHECK(error_with([](FitOptions& o) { o.heading = 1; }) ==
        "fit_box: heading is given without window");
  CHECK(error_with([](FitOptions& o) { o.method = FitMethod::given_heading; }) ==
        "fit_box: the method given_heading needs a heading");
  CHECK(error_with([](FitOptions& o) { o.step = 1; }) ==
        "fit_box: step must be from pi/1800 to pi/4 radians, but is 1");
  CHECK(error_with([](FitOptions& o) { o.min_distance = 0; }) ==
        "fit_box: min_distance must be from 1e-9 to 1e9, but is 0");
  CHECK(error_of([] { fit(Table<float>(2, 1)); }) ==
        "fit_box: points must have at least 2 columns, but is 2 x 1");
  Table<float> boxes(2, 7);
  CHECK(error_of([&] {
          fit_boxes(points, Rows{1, 2}, {}, boxes, workspace);
        }) == "fit_boxes: cluster_ids must be below the number of boxes, 2, but row 1 is 2");
}

}  // namespace yawbox::test
