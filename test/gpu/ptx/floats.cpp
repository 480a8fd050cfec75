// Floating-point instructions, but only those whose result is fixed to the bit. `.approx`, `.ftz`,
// and sums and products with no rounding mode, which ptxas may fuse, are unknown on purpose.

#include <cmath>
#include <cstring>
#include <limits>

#include "opcode.hpp"

namespace yawbox::ptx {
namespace {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
T number(Bits bits) {
  const auto own = static_cast<BitsOf<T>>(bits);
  T x;
  std::memcpy(&x, &own, sizeof x);
  return x;
}

/// A GPU has one NaN for all its results, where a CPU passes an operand's on.
template <class T>
Bits result(T x) {
  BitsOf<T> bits;
  std::memcpy(&bits, &x, sizeof x);
  return std::isnan(x) ? ~BitsOf<T>{0} >> 1 : bits;
}

template <class T, class Function>
Operation unary(Function function) {
  return lane_by_lane([=](Bits a) { return result(function(number<T>(a))); });
}

template <class T, class Function>
Operation binary(Function function) {
  return lane_by_lane([=](Bits a, Bits b) { return result(function(number<T>(a), number<T>(b))); });
}

/// NaN loses, and -0 is below +0.
template <class T>
T lesser(T a, T b) {
  const T on_tie = number<T>(result(a) | result(b));
  return a == b ? on_tie : (a < b || std::isnan(b) ? a : b);
}

template <class T>
Operation float_arithmetic(const std::string& name) {
  if (name == "add.rn") return binary<T>(std::plus());
  if (name == "sub.rn") return binary<T>(std::minus());
  if (name == "mul.rn") return binary<T>(std::multiplies());
  if (name == "div.rn") return binary<T>(std::divides());
  if (name == "min") return binary<T>([](T a, T b) { return lesser(a, b); });
  if (name == "max") return binary<T>([](T a, T b) { return -lesser(-a, -b); });
  if (name == "copysign") return binary<T>([](T sign, T x) { return std::copysign(x, sign); });
  if (name == "neg") return unary<T>(std::negate());
  if (name == "abs") return unary<T>([](T x) { return std::abs(x); });
  if (name == "rcp.rn") return unary<T>([](T x) { return 1 / x; });
  if (name == "sqrt.rn") return unary<T>([](T x) { return std::sqrt(x); });
  if (name != "fma.rn") return {};
  return lane_by_lane([](Bits a, Bits b, Bits c) {
    return result(std::fma(number<T>(a), number<T>(b), number<T>(c)));
  });
}

template <class T>
Operation float_comparison(const std::string& name) {
  // Each holds in some of four cases. A final u adds the last.
  enum : Bits { less = 1, equal = 2, greater = 4, unordered = 8 };
  const std::pair<std::string, Bits> relations[] = {
      {"eq", equal},   {"ne", less | greater},  {"lt", less},        {"le", less | equal},
      {"gt", greater}, {"ge", greater | equal}, {"num", ~unordered}, {"nan", unordered}};
  for (const auto& [relation, ordered_cases] : relations) {
    if (name != relation && name != relation + 'u') continue;
    const Bits cases = ordered_cases | (name == relation ? 0 : Bits{unordered});
    return lane_by_lane([cases](Bits a, Bits b) {
      const T x = number<T>(a);
      const T y = number<T>(b);
      const Bits found = Bits{x < y} * less + Bits{x == y} * equal + Bits{x > y} * greater;
      return ((found == 0 ? unordered : found) & cases) != 0;
    });
  }
  return {};
}

/// Towards zero, and to the nearest end for what is out of range.
template <class Integer, class T>
Operation truncation() {
  return lane_by_lane([](Bits a) -> Integer {
    using Limits = std::numeric_limits<Integer>;
    const T x = number<T>(a);
    if (x >= static_cast<T>(Limits::max())) return Limits::max();
    if (x <= static_cast<T>(Limits::min())) return Limits::min();
    return std::isnan(x) ? 0 : static_cast<Integer>(x);
  });
}

template <class T>
Operation from_integer(Type type) {
  return lane_by_lane([type](Bits a) {
    const Bits value = type.widen(a);
    return result(type.is_signed() ? T(static_cast<std::int64_t>(value)) : T(value));
  });
}

template <class T>
Operation operation_on(const Opcode& opcode) {
  const std::string name = opcode.stem();
  if (opcode.parts[0] == "setp" && opcode.parts.size() == 3)
    return float_comparison<T>(opcode.parts[1]);
  if (name == "cvt.rmi." + opcode.parts.back()) return unary<T>([](T x) { return std::floor(x); });
  if (name == "cvt.f64") return unary<T>([](T x) { return double{x}; });
  if (name == "cvt.rn.f32") return unary<T>([](T x) { return static_cast<float>(x); });
  if (name == "cvt.rzi.s32") return truncation<std::int32_t, T>();
  if (name == "cvt.rzi.u32") return truncation<std::uint32_t, T>();
  if (name == "cvt.rzi.s64") return truncation<std::int64_t, T>();
  return float_arithmetic<T>(name);
}

}  // namespace

Operation float_operation(const Opcode& opcode) {
  if (opcode.parts.back() == "f32") return operation_on<float>(opcode);
  if (opcode.parts.back() == "f64") return operation_on<double>(opcode);
  if (!opcode.type().is_integer()) return {};
  if (opcode.stem() == "cvt.rn.f32") return from_integer<float>(opcode.type());
  if (opcode.stem() == "cvt.rn.f64") return from_integer<double>(opcode.type());
  return {};
}

}  // namespace yawbox::ptx
