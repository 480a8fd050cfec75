#include "yawbox/angles.hpp"

#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/workloads.hpp"

namespace yawbox::test {

TEMPLATE_TEST_CASE("limit_period matches the golden cases", "", float, double) {
  using T = TestType;
  for_each_golden("limit_period", [](const GoldenCase& golden, Workspace& workspace) {
    Table<T> values = golden.table<T>("in_val");
    limit_period(values, golden.value_or<T>("opt_offset", 0.5),
                 golden.value_or("opt_period", static_cast<T>(pi)), values, workspace);
    golden.expect("out_val", values.values);
  });
}

TEMPLATE_TEST_CASE("limit_period never leaves its interval", "", float, double) {
  using T = TestType;
  const auto period = static_cast<T>(2 * pi);
  for (const T offset : {T{0}, T{0.5}, T{1}, T{0.3F}}) {
    std::vector<T> values{-9.99999994e-09F, -1e-20F, 1e9F, -3e38F};
    for (int turns = -50; turns <= 50; ++turns) {
      const T end = (static_cast<T>(turns) - offset) * period;
      values.insert(values.end(),
                    {std::nextafter(end, T{-1000}), end, std::nextafter(end, T{1000})});
    }
    for (Workspace& workspace : workspace_per_tier()) {
      std::vector<T> wrapped(values.size());
      limit_period(values, offset, period, wrapped, workspace);
      for (std::size_t i = 0; i < values.size(); ++i) {
        CHECK((wrapped[i] >= -offset * period && wrapped[i] < (1 - offset) * period));
        const double shift = double{wrapped[i]} - values[i];
        if (std::abs(values[i]) < 1e3) CHECK(std::abs(std::remainder(shift, period)) < 1e-6);
      }
    }
  }
}

TEST_CASE("limit_period gives NaN for what is not finite, and refuses a bad period") {
  Workspace workspace;
  std::vector<float> values{NAN, INFINITY, -INFINITY, 2.5};
  limit_period(values, 0.5F, 2.0F, values, workspace);
  CHECK(same_bits(values, {NAN, NAN, NAN, 0.5}));
  CHECK(error_of([&] { limit_period(values, 0.5F, 0.0F, values, workspace); }) ==
        "limit_period: period must be finite and above 0, but is 0");
}

TEMPLATE_TEST_CASE("Heading bins match the golden cases", "", float, double) {
  using T = TestType;
  for_each_golden("angle_to_class", [](const GoldenCase& golden, Workspace& workspace) {
    const std::vector<T> angles = golden.list<T>("in_angle");
    std::vector<std::int32_t> classes(angles.size(), -7);
    std::vector<T> residuals(angles.size(), -7);
    angle_to_class(angles, golden.value<std::int32_t>("opt_num_heading_bins"), classes, residuals,
                   workspace);
    golden.expect("out_class", classes);
    golden.expect("out_residual", residuals);
  });
  for_each_golden("class_to_angle", [](const GoldenCase& golden, Workspace& workspace) {
    const std::vector<T> residuals = golden.list<T>("in_residual");
    std::vector<T> angles(residuals.size(), -7);
    class_to_angle(golden.list<std::int32_t>("in_class"), residuals,
                   golden.value<std::int32_t>("opt_num_heading_bins"), angles, workspace);
    golden.expect("out_angle", angles);
  });
}

TEST_CASE("Any angle falls in a bin, the same on every tier") {
  std::vector<float> angles = uniform_scores(200, 1);
  spoil(angles, 0.5, 2);
  angles.push_back(-9.99999994e-09F);
  for (int step = -28; step <= 28; ++step) {
    const auto edge = static_cast<float>(step * pi / 14);
    angles.insert(angles.end(), {std::nextafter(edge, -9.0F), edge, std::nextafter(edge, 9.0F)});
  }
  for (const std::int32_t bins : {1, 2, 7}) {
    std::vector<float> first_residuals;
    for (Workspace& workspace : workspace_per_tier()) {
      std::vector<std::int32_t> classes(angles.size());
      std::vector<std::int32_t> directions(angles.size());
      std::vector<float> residuals(angles.size());
      angle_to_class(angles, bins, classes, residuals, workspace);
      direction_targets(angles, 0, directions, workspace);
      for (std::size_t i = 0; i < angles.size(); ++i) {
        CHECK((classes[i] >= 0 && classes[i] < bins && (directions[i] == 0 || directions[i] == 1)));
        CHECK((std::isfinite(angles[i]) ? std::abs(residuals[i]) < pi / bins + 1e-6
                                        : std::isnan(residuals[i])));
        const double back = classes[i] * 2 * pi / bins + residuals[i];
        if (std::abs(angles[i]) < 7)
          CHECK(std::abs(std::remainder(back - angles[i], 2 * pi)) < 2e-6);
      }
      if (first_residuals.empty()) first_residuals = residuals;
      CHECK(same_bits(residuals, first_residuals));
    }
  }
}

}  // namespace yawbox::test
