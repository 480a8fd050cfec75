#include "yawbox/workspace.hpp"

#include <cstdlib>
#include <thread>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/workloads.hpp"
#include "yawbox/codecs.hpp"
#include "yawbox/collision.hpp"
#include "yawbox/corners.hpp"
#include "yawbox/fitting.hpp"
#include "yawbox/names.hpp"
#include "yawbox/nms.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/points.hpp"

namespace yawbox::test {
namespace {

/// Inputs and outputs for one call of each function that takes scratch memory.
template <class T>
class Frame {
 public:
  Frame(const Table<float>& boxes, std::int64_t point_count)
      : boxes_(boxes),
        points_(uniform_points(point_count, 100, 1)),
        scores_(boxes.rows, 1),
        labels_(random_ids(boxes.rows, 1, 2)),
        corners_(boxes.rows, 24),
        matrix_(2, boxes.rows),
        per_box_(boxes.rows),
        per_point_(point_count) {
    pairs_.reserve(2 * boxes.rows);
    members_.reserve(2 * point_count);
  }

  void run(Workspace& workspace) {
    const View<const T> two = boxes_.view().middle_rows(0, 2);
    boxes_iou3d(two, boxes_, matrix_, workspace);
    sparse_pairs(two, boxes_, Measure::iou_bev, 0, pairs_, workspace);
    measure_boxes(two, boxes_, Measure::distance_bev, matrix_, workspace);
    for (const bool predicted : {false, true}) {
      check_paths(two, boxes_, now_, {0, predicted},
                  {contacts_, View<std::int32_t>(per_box_).middle_rows(0, 2),
                   View<T>(matrix_).middle_cols(0, 1)},
                  workspace);
    }
    box_corners(boxes_, corners_, workspace);
    box3d_overlap(corners_.view().middle_rows(0, 2), corners_, matrix_, matrix_, workspace);
    const View<T> spare = corners_;
    time_to_collision(spare.middle_rows(0, 2), spare, matrix_, workspace);
    measure_gradients(boxes_, boxes_, Measure::giou3d, spare.middle_cols(0, 1),
                      spare.middle_cols(1, 7), spare.middle_cols(8, 7), workspace);
    NmsOptions options;
    options.labels = options.batch = labels_;
    options.max_keep = 50;
    nms3d(boxes_, scores_, T{0.5}, options, per_box_, workspace);
    count_points_in_boxes(points_, boxes_, {}, per_box_, workspace);
    first_box_of_points(points_, boxes_, {}, per_point_, workspace);
    sparse_points_in_boxes(points_, two, members_, workspace);
  }

 private:
  Table<T> boxes_;
  Table<T> points_;
  Table<T> scores_;
  std::vector<std::int32_t> labels_;
  Table<T> corners_;
  Table<T> matrix_;
  std::vector<std::int32_t> per_box_;
  std::vector<std::int32_t> per_point_;
  std::vector<double> now_{0.0};
  std::vector<double> contacts_{0.0, 0.0};
  std::vector<BoxPair<T>> pairs_;
  std::vector<PointInBox> members_;
};

}  // namespace

TEMPLATE_TEST_CASE("Within reserved limits no data makes a call allocate", "", float, double) {
  for (const Limits limits : {Limits{2, 10}, Limits{100, 100000}, Limits{20000, 100}}) {
    for (const Table<float>& boxes : {crowd(limits.boxes, 1), street(limits.boxes, 2),
                                      unruly_boxes(limits.boxes, 3), shelves(limits.boxes, 4)}) {
      Frame<TestType> frame(boxes, limits.points);
      Workspace workspace;
      workspace.set_threads(2);
      workspace.reserve(limits);
      CHECK(allocations_in([&] { frame.run(workspace); }) == 0);
    }
  }
}

TEST_CASE("The reserve for each box suffices when the fixed part is small beside it") {
  const Table<double> boxes(with_outliers(parked_cars(200000, 3000, 1)));
  std::vector<BoxPair<double>> pairs(8 * boxes.rows);
  Workspace workspace;
  workspace.reserve({boxes.rows});

  CHECK(allocations_in(
            [&] { sparse_pairs(boxes, boxes, Measure::iou_bev, 0, pairs, workspace); }) == 0);
}

TEST_CASE("The reserve suffices for ids that are far apart") {
  constexpr std::int32_t count = 30000;
  std::vector<std::int32_t> ids(count);
  for (std::int32_t row = 0; row < count; ++row) ids[row] = -1 - row * 7919 % count * 70000;
  Workspace workspace;

  SECTION("as the labels of one scene") {
    const Table<double> boxes(street(count, 1));
    const Table<double> scores(count, 1);
    const std::vector<std::int32_t> one_scene(count, 0);
    std::vector<std::int32_t> keep(count);
    NmsOptions options;
    options.labels = ids;
    options.batch = one_scene;
    workspace.reserve({count});
    CHECK(allocations_in([&] { nms3d(boxes, scores, 0.5, options, keep, workspace); }) == 0);
  }
  SECTION("as the points of no cluster, between those of a huge one") {
    const Table<double> points(uniform_points(count, 100, 1));
    Table<double> boxes(1, 7);
    for (std::int32_t row = 0; row < count; ++row) ids[row] = row % 100 == 50 ? ids[row] : 0;
    workspace.reserve({1, count});
    CHECK(allocations_in([&] { fit_boxes(points, ids, {}, boxes, workspace); }) == 0);
  }
}

TEST_CASE("A workspace allocates nothing once warm") {
  Frame<float> frame(street(3000, 1), 5000);
  for (Workspace& workspace : workspace_per_tier()) {
    CHECK(allocations_in([&] { frame.run(workspace); }) > 0);
    CHECK(allocations_in([&] { frame.run(workspace); }) == 0);
  }
}

TEST_CASE("A thread keeps a bounded scratch for the calls that bring no workspace") {
  Frame<float> frame(street(3000, 1), 5000);
  frame.run(*OptionalWorkspace());
  CHECK(allocations_in([&] { frame.run(*OptionalWorkspace()); }) == 0);

  std::size_t of_another_thread = 1;
  std::thread([&] { of_another_thread = (*OptionalWorkspace()).capacity(); }).join();
  CHECK(of_another_thread == 0);
  {
    OptionalWorkspace outer;
    CHECK((*outer).capacity() > 0);
    CHECK((*OptionalWorkspace()).capacity() == 0);
    (*outer).reserve({200000});
    REQUIRE((*outer).capacity() > OptionalWorkspace::kept_bytes);
  }
  CHECK((*OptionalWorkspace()).capacity() <= OptionalWorkspace::kept_bytes);
}

TEST_CASE("A call needs no workspace even while its thread ends") {
  Frame<float> frame(street(300, 1), 500);
  std::size_t found = 1;
  std::thread([&] {
    thread_local struct Last {
      ~Last() {
        frame.run(*OptionalWorkspace());
        found = (*OptionalWorkspace()).capacity();
      }
      Frame<float>& frame;
      std::size_t& found;
    } last{frame, found};
    last.frame.run(*OptionalWorkspace());
  }).join();
  CHECK(found == 0);
}

TEST_CASE("Every tier gives the same fits, corners and codes in double") {
  const Table<double> boxes(unruly_boxes(45, 1));
  const Table<double> cars(parked_cars(45, 40, 2));
  const Table<double> points(uniform_points(9000, 40, 1));
  const auto run = [&](Workspace& workspace) {
    std::vector<double> all;
    const auto add = [&](int cols, const auto& call) {
      Table<double> out(cars.rows, cols);
      call(View<double>(out));
      all.insert(all.end(), out.values.begin(), out.values.end());
    };
    std::vector<std::int32_t> ids(points.rows);
    first_box_of_points(points, cars, {}, ids, workspace);
    for (const FitMethod method : {FitMethod::l_shape, FitMethod::closeness, FitMethod::variance,
                                   FitMethod::area, FitMethod::min_area}) {
      BatchFitOptions options;
      options.method = method;
      add(7, [&](View<double> out) { fit_boxes(points, ids, options, out, workspace); });
    }
    add(24, [&](View<double> out) { box_corners(boxes, out, workspace); });
    add(8, [&](View<double> out) { encode_box_residuals(boxes, cars, true, out, workspace); });
    add(7, [&](View<double> out) { decode_box_residuals(boxes, cars, false, out, workspace); });
    return all;
  };
  std::vector<Workspace> workspaces = workspace_per_tier();
  const std::vector<double> expected = run(workspaces.front());
  for (Workspace& workspace : workspaces) CHECK(same_bits(run(workspace), expected));
}

TEST_CASE("YAWBOX_SIMD forces a tier") {
  const char* given = std::getenv("YAWBOX_SIMD");
  const std::string original = given == nullptr ? "" : given;
  for (const Tier tier : available_tiers()) {
    setenv("YAWBOX_SIMD", name_of(tier), 1);
    CHECK(Workspace().tier() == tier);
  }
  setenv("YAWBOX_SIMD", "", 1);
  CHECK(Workspace().tier() == available_tiers().back());
  setenv("YAWBOX_SIMD", "mmx", 1);
  CHECK(error_of([] { Workspace(); }).find("YAWBOX_SIMD: 'mmx' is not a SIMD tier") == 0);
  setenv("YAWBOX_SIMD", original.c_str(), 1);
}

TEST_CASE("A workspace refuses what it cannot do") {
  Workspace workspace;
  const Tier foreign = available_tiers().back() == Tier::neon ? Tier::avx2 : Tier::neon;
  CHECK(error_of([&] { workspace.set_tier(foreign); }).find("Workspace::set_tier") == 0);
  CHECK(error_of([&] { workspace.set_threads(0); }) ==
        "Workspace::set_threads: threads must be from 1 to 1024, but is 0");
  CHECK(error_of([&] {
          workspace.reserve({-1, 0});
        }) == "Workspace::reserve: limits.boxes must be from 0 to 2000000000, but is -1");
}

}  // namespace yawbox::test
