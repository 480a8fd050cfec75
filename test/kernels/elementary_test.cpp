// Our elementary functions against libm in a wider type. bench/accuracy.cpp tries far more.

#include "support/catch.hpp"
#include "support/ulps.hpp"
#include "yawbox/geometry.hpp"

namespace yawbox::test {

constexpr std::uint32_t sample_step = 4099;

TEST_CASE("Sine and cosine are within 1 ulp, however large the angle") {
  const auto sin = [](float x) { return geometry::sincos(x).sin; };
  const auto cos = [](float x) { return geometry::sincos(x).cos; };
  CHECK(worst_ulps(sin, std::sin, sample_step) <= 1);
  CHECK(worst_ulps(cos, std::cos, sample_step) <= 1);
  // Next to a multiple of pi/2 nearly all digits cancel.
  double worst = 0;
  for (int quarters = 1; quarters < 200000; ++quarters) {
    const auto x = static_cast<float>(quarters * pi / 2);
    worst = std::max({worst, ulps(sin(x), std::sin(double{x})), ulps(cos(x), std::cos(double{x}))});
  }
  CHECK(worst <= 1);
  CHECK((sin(0) == 0 && cos(0) == 1));
  for (const float x : {NAN, INFINITY, -INFINITY})
    CHECK((std::isnan(sin(x)) && std::isnan(cos(x))));
}

TEST_CASE("Sine and cosine in double are within 1 ulp") {
  CHECK(worst_double_sincos_ulps(100000) <= 1);
  CHECK((geometry::sincos(0.0).sin == 0 && geometry::sincos(0.0).cos == 1));
  for (const double x : {NAN, INFINITY, -INFINITY})
    CHECK((std::isnan(geometry::sincos(x).sin) && std::isnan(geometry::sincos(x).cos)));
}

TEST_CASE("exp and log are within 1 ulp") {
  CHECK(worst_ulps(geometry::exp<float>, std::exp, sample_step) <= 1);
  CHECK(worst_ulps(geometry::log<float>, std::log, sample_step) <= 1);
  for (const float x : {0.0F, -0.0F, INFINITY, -INFINITY, NAN, 1e9F, -1e9F}) {
    CHECK(same_bits<float>({geometry::exp(x)}, {std::exp(x)}));
  }
  for (const float x : {0.0F, -0.0F, 1.0F, -1.0F, INFINITY, -INFINITY, NAN}) {
    CHECK(same_bits<float>({geometry::log(x)}, {std::log(x)}));
  }
}

TEST_CASE("atan2 is within 2 ulp, and treats special values as the C library does") {
  CHECK(worst_atan2_ulps(300000) <= 2);
  const float special[] = {0.0F, -0.0F, 1.0F, -1.0F, INFINITY, -INFINITY, NAN};
  for (const float y : special) {
    for (const float x : special) {
      INFO(y << ", " << x);
      CHECK(same_bits<float>({geometry::atan2(y, x)},
                             {static_cast<float>(std::atan2(double{y}, double{x}))}));
    }
  }
}

}  // namespace yawbox::test
