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

}  // namespace yawbox::test
