// The residual and size codecs, and the ignore mask.

#include "yawbox/codecs.hpp"

#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/workloads.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/nms.hpp"
#include "yawbox/projection.hpp"

namespace yawbox::test {
namespace {

template <class T>
Table<T> encoded(const Table<T>& boxes, const Table<T>& anchors, bool by_sincos,
                 Workspace& workspace) {
  Table<T> out(boxes.rows, boxes.cols + (by_sincos ? 1 : 0), -7);
  encode_box_residuals(boxes, anchors, by_sincos, out, workspace);
  return out;
}

template <class T>
Table<T> decoded(const Table<T>& encodings, const Table<T>& anchors, bool by_sincos,
                 Workspace& workspace) {
  Table<T> out(anchors.rows, anchors.cols, -7);
  decode_box_residuals(encodings, anchors, by_sincos, out, workspace);
  return out;
}

Table<float> car(float x) { return {{x, 0, 0, 4, 2, 1.5, 0}}; }

Table<float> wild_numbers(std::int64_t rows, std::int64_t cols, std::uint64_t seed) {
  Random random(seed);
  Table<float> table(rows, cols);
  for (float& value : table.values) value = static_cast<float>(random.log_uniform(0.01, 200));
  spoil(table.values, 0.1, seed);
  return table;
}

const Table<float> camera{{50, -100, 0, 0}, {50, 0, -100, 0}, {1, 0, 0, 0}};

std::vector<std::uint8_t> ignored(View<const float> boxes, Workspace& workspace) {
  std::vector<std::uint8_t> mask(boxes.rows(), 7);
  projected_ignore_mask(boxes, camera, std::vector<std::int32_t>{100, 200}, 25, mask, workspace);
  return mask;
}

}  // namespace

TEMPLATE_TEST_CASE("The codecs match the golden cases", "", float, double) {
  using T = TestType;
  for_each_golden("encode_box_residuals", [](const GoldenCase& golden, Workspace& workspace) {
    golden.expect("out_encodings",
                  encoded(golden.table<T>("in_boxes"), golden.table<T>("in_anchors"),
                          golden.value_or("opt_angle_by_sincos", false), workspace)
                      .values);
  });
  for_each_golden("decode_box_residuals", [](const GoldenCase& golden, Workspace& workspace) {
    golden.expect("out_boxes",
                  decoded(golden.table<T>("in_encodings"), golden.table<T>("in_anchors"),
                          golden.value_or("opt_angle_by_sincos", false), workspace)
                      .values);
  });
  for_each_golden("class_to_size", [](const GoldenCase& golden, Workspace& workspace) {
    const Table<T> residuals = golden.table<T>("in_residual");
    Table<T> sizes(residuals.rows, 3, -7);
    class_to_size(golden.list<std::int32_t>("in_class"), residuals,
                  golden.table<T>("in_mean_sizes"), sizes, workspace);
    golden.expect("out_size", sizes.values);
  });
  for_each_golden("projected_ignore_mask", [](const GoldenCase& golden, Workspace& workspace) {
    const Table<T> boxes = golden.table<T>("in_boxes");
    std::vector<std::uint8_t> mask(boxes.rows, 7);
    projected_ignore_mask(boxes, golden.table<T>("in_calib", golden.shape("in_calib").size() - 1),
                          golden.table<std::int32_t>("in_image_shape"),
                          golden.value_or<T>("opt_min_height", 25), mask, workspace);
    golden.expect("out_mask", mask);
  });
}

TEST_CASE("Residuals give the values worked out on paper") {
  Workspace workspace;
  CHECK(decoded(Table<float>(1, 7), car(3), false, workspace).values == car(3).values);
  CHECK(encoded(car(1), car(0), false, workspace).values ==
        std::vector<float>{1 / std::sqrt(20.0F), 0, 0, 0, 0, 0, 0});
}

TEST_CASE("A collapsed box encodes to finite residuals") {
  Workspace workspace;
  const Table<float> collapsed{{0, 0, 0, 0, 2, 1.5, 0}};
  CHECK(std::abs(encoded(collapsed, car(0), false, workspace)[0][3] - std::log(1e-5 / 4)) < 1e-5);
  CHECK(encoded(Table<float>(1, 7), Table<float>(1, 7), false, workspace).values ==
        std::vector<float>(7));
}

TEST_CASE("A residual that overflows costs only its own box") {
  Workspace workspace;
  Table<float> residuals(2, 7);
  residuals[0][3] = 100;
  const Table<float> boxes = decoded(
      residuals, Table<float>{{0, 0, 0, 4, 2, 1.5, 0}, {0, 0, 0, 4, 2, 1.5, 0}}, false, workspace);
  CHECK(boxes[0][3] == INFINITY);
  std::vector<std::int32_t> keep(2);
  CHECK(nms3d(boxes, std::vector<float>{0.9F, 0.8F}, 0.5, {}, keep, workspace) == 1);
  CHECK(keep[0] == 1);
}

TEST_CASE("Decoding undoes encoding, on threads too") {
  const Table<float> boxes = parked_cars(40000, 100, 1);
  const Table<float> anchors = parked_cars(40000, 100, 2);
  Workspace workspace;
  workspace.set_threads(2);
  for (const bool by_sincos : {false, true}) {
    const Table<float> back =
        decoded(encoded(boxes, anchors, by_sincos, workspace), anchors, by_sincos, workspace);
    double worst = 0;
    for (std::size_t i = 0; i < back.values.size(); ++i) {
      const double error = back.values[i] - boxes.values[i];
      worst = std::max(worst, std::abs(i % 7 == 6 ? std::remainder(error, 2 * pi) : error));
    }
    CHECK(worst < 2e-5);  // a few ulp of 100 m
  }
}

TEST_CASE("The codecs have the same bits on every tier, length and layout") {
  Workspace scalar;
  scalar.set_tier(Tier::scalar);
  for (const int count : {0, 1, 3, 4, 7, 8, 9, 15, 16, 17, 700}) {
    const bool by_sincos = count % 2 == 0;
    const Table<float> boxes = wild_numbers(count, 9, 1);
    const Table<float> anchors = wild_numbers(count, 9, 2);
    const Table<float> wild_encodings = wild_numbers(count, by_sincos ? 10 : 9, 3);
    const Table<float> scattered = unruly_boxes(count, 4);
    for (Workspace& workspace : workspace_per_tier()) {
      for (const Layout layout : all_layouts) {
        LaidOut<float> encodings(wild_encodings, layout);
        LaidOut<float> back(boxes, layout);
        decode_box_residuals(encodings, LaidOut(anchors, layout), by_sincos, back, workspace);
        CHECK(same_bits(back.values(), decoded(wild_encodings, anchors, by_sincos, scalar).values));
        encode_box_residuals(LaidOut(boxes, layout), LaidOut(anchors, layout), by_sincos, encodings,
                             workspace);
        CHECK(same_bits(encodings.values(), encoded(boxes, anchors, by_sincos, scalar).values));
        CHECK(ignored(LaidOut(scattered, layout), workspace) == ignored(scattered, scalar));
      }
    }
  }
}

TEST_CASE("Boxes too short, behind the camera or invalid are ignored") {
  const Table<float> boxes{
      {10, 0, 0, 2, 2, 1, 0},
      {2, 0, 0, 2, 2, 1, 0},
      {-3, 0, 0, 2, 2, 1, 0},
      {2, 0, 0, 2, -2, 1, 0},
      {3, 0, 0, 6, 2, 1, 0}};  // the last has corners at depth 0, which are left out
  for (Workspace& workspace : workspace_per_tier())
    CHECK(ignored(boxes, workspace) == std::vector<std::uint8_t>{1, 0, 1, 1, 1});
}

TEST_CASE("The codecs name what is wrong with their arguments") {
  Workspace workspace;
  CHECK(error_of([&] { encoded(Table<float>(1, 9), car(0), false, workspace); }) ==
        "encode_box_residuals: boxes must have the shape 1 x 7, but is 1 x 9");
  CHECK(error_of([&] { decoded(car(0), car(0), true, workspace); }) ==
        "decode_box_residuals: encodings must have the shape 1 x 8, but is 1 x 7");
  Table<float> sizes(2, 3);
  for (const std::int32_t kind : {-1, 2}) {
    CHECK(error_of([&] {
            class_to_size(std::vector<std::int32_t>{0, kind}, sizes, sizes, sizes, workspace);
          }) ==
          "class_to_size: classes[1] must be a row of mean_sizes, but is " + std::to_string(kind));
    const std::int32_t spaced[] = {0, 0, kind, 0};
    const auto column = View<const std::int32_t>(spaced, 2, 2).middle_cols(0, 1);
    CHECK_THROWS(class_to_size(column, sizes, sizes, sizes, workspace));
  }
}

}  // namespace yawbox::test
