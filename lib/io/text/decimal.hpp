#pragma once

#include <charconv>
#include <cstdint>

namespace yawbox::io::detail {

/// `std::from_chars`, but quicker for the short decimals that box files are made of. Their digits
/// and their power of ten are exact doubles, so one division rounds correctly.
inline std::from_chars_result read_decimal(const char* first, const char* last, double& value) {
  static constexpr double powers_of_ten[] = {1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7, 1e8,
                                             1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};
  constexpr int most_digits = 17;  // the table then has every power, and `digits` cannot wrap
  constexpr std::uint64_t greatest_exact = std::uint64_t{1} << 53;  // in a double
  const int sign_size = first != last && *first == '-' ? 1 : 0;
  const char* next = first + sign_size;
  std::uint64_t digits = 0;
  const auto take_digits = [&] {
    const char* const start = next;
    for (; next != last && *next >= '0' && *next <= '9'; ++next)
      digits = 10 * digits + (*next - '0');
    return next - start;
  };
  const auto whole = take_digits();
  const bool has_point = next != last && *next == '.';
  if (has_point) ++next;
  const auto decimals = take_digits();

  const bool has_exponent = next != last && (*next == 'e' || *next == 'E');
  if (whole == 0 || whole + decimals > most_digits || digits > greatest_exact || has_exponent) {
    return std::from_chars(first, last, value);
  }
  value = static_cast<double>(digits) / powers_of_ten[decimals] * (1 - 2 * sign_size);
  return {next, std::errc()};
}

}  // namespace yawbox::io::detail
