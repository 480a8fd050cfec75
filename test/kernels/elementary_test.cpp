// Our elementary functions against libm in a wider type. bench/accuracy.cpp tries far more.

#include "support/catch.hpp"
#include "support/ulps.hpp"
#include "support/workloads.hpp"
#include "yawbox/geometry.hpp"

namespace yawbox::test {

constexpr std::uint32_t sample_step = 4099;

TEST_CASE("A multiply-add rounds once, as the C library's does") {
  std::int64_t wrong = 0;
  std::int64_t hard = 0;
  const auto check = [&](float a, float b, float c) {
    const float expected = std::fma(a, b, c);
    wrong += same_bits<float>({geometry::mul_add(a, b, c)}, {expected}) ? 0 : 1;
    hard += std::isfinite(expected) && static_cast<float>(double{a} * b + c) != expected ? 1 : 0;
  };
  Random random(1);
  const auto any = [&] {
    return geometry::bit_cast<float>(static_cast<std::uint32_t>(random.bits()));
  };
  for (int trial = 0; trial < 30000; ++trial) {
    check(any(), any(), any());
    // Products a hair short of half of c's last place, which double takes for just a half.
    const float c = trial % 2 == 0 ? any() : std::ldexp(any(), -128);
    const float place = std::nextafter(std::abs(c), INFINITY) - std::abs(c);
    const int exponent = std::isfinite(place) ? std::ilogb(place) - 1 : 0;
    const float hair = std::ldexp(static_cast<float>(random.below(4)), -23);
    check(std::ldexp(1 + hair, exponent / 2), std::ldexp(1 - hair, exponent - exponent / 2), c);
  }
  for (const float a : hostile_magnitudes) {
    for (const float b : hostile_magnitudes) {
      for (const float c : hostile_magnitudes) {
        check(a, b, -c);
        check(-a, b, -c);
      }
    }
  }
  CHECK(wrong == 0);
  CHECK(hard > 1000);
}

TEST_CASE("The angle of a vector in double is within 3 ulp") {
  Random random(1);
  double worst = 0;
  for (int trial = 0; trial < 50000; ++trial) {
    const double x = random.normal() * random.log_uniform(1e-9, 1);
    const double y = random.normal() * random.log_uniform(1e-9, 1);
    const long double exact = std::atan2(static_cast<long double>(y), static_cast<long double>(x));
    const auto error = static_cast<double>(geometry::angle_of<double>({x, y}) - exact);
    worst = std::max(worst, std::abs(error) / std::ldexp(1.0, std::ilogb(exact) - 52));
  }
  CHECK(worst <= 3);
  for (const double one : {-1.0, 1.0}) {
    for (const double other : {-1.0, -0.0, 0.0, 1.0}) {
      CHECK(geometry::angle_of<double>({one, other}) == std::atan2(other, one));
      CHECK(geometry::angle_of<double>({other, one}) == std::atan2(one, other));
    }
  }
  CHECK(std::isnan(geometry::angle_of<double>({NAN, 1})));
}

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
