#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "kernel.hpp"

namespace yawbox::ptx {

/// A type such as `s32`, `f64` or `pred`.
struct Type {
  explicit Type(const std::string& name)
      : kind(name[0]), bits(kind == 'p' ? 1 : std::atoi(name.c_str() + 1)) {}

  bool is_integer() const { return bits >= 8 && bits <= 64 && kind != 'f'; }
  bool is_signed() const { return kind == 's'; }

  /// The value in 64 bits, with zeros or its sign above its own.
  Bits widen(Bits value) const {
    const Bits top = Bits{1} << (bits - 1);
    const Bits sign = is_signed() ? top : 0;
    return ((value & (2 * top - 1)) ^ sign) - sign;
  }

  /// Unsigned numbers that are in the order of the values.
  Bits order(Bits value) const { return widen(value) ^ (is_signed() ? Bits{1} << 63 : 0); }

  char kind;
  int bits;
};

/// An instruction's name, such as `mul.wide.s32`.
struct Opcode {
  explicit Opcode(const std::string& whole) : text(whole) {
    for (std::size_t begin = 0; begin < text.size(); begin += parts.back().size() + 1)
      parts.push_back(text.substr(begin, text.find('.', begin) - begin));
  }

  Type type() const { return Type(parts.back()); }
  /// All but the last part: `mul.wide`.
  std::string stem() const { return text.substr(0, text.rfind('.')); }

  std::string text;
  std::vector<std::string> parts;
};

// Each gives an empty operation for what it does not know.
Operation integer_operation(const Opcode& opcode);
Operation float_operation(const Opcode& opcode);
Operation memory_operation(const Opcode& opcode);
Operation collective_operation(const Opcode& opcode);

/// Sets the first operand to `function` of the next ones, in each lane.
template <class Function>
Operation lane_by_lane(Function function) {
  return [function](const Instruction& instruction, const Warp& warp, Mask lanes) {
    const auto& operands = instruction.operands;
    const Register& a = warp[operands[1]];
    const Register& b = warp[operands[2]];
    const Register& c = warp[operands[3]];
    const Register& d = warp[operands[4]];
    const auto in_lane = [&, function](int lane) -> Bits {
      if constexpr (std::is_invocable_v<Function, Bits>) {
        return function(a[lane]);
      } else if constexpr (std::is_invocable_v<Function, Bits, Bits>) {
        return function(a[lane], b[lane]);
      } else if constexpr (std::is_invocable_v<Function, Bits, Bits, Bits>) {
        return function(a[lane], b[lane], c[lane]);
      } else {
        return function(a[lane], b[lane], c[lane], d[lane]);
      }
    };
    // All lanes are computed, which the compiler can vectorise. So no function may trap.
    Register results;
    for (int lane = 0; lane < warp_size; ++lane) results[lane] = in_lane(lane);
    Register& out = warp[operands[0]];
    if (lanes == all_lanes) {
      out = results;
      return;
    }
    for (Bits lane = 0; lane < warp_size; ++lane)
      out[lane] = (Bits{lanes} >> lane & 1) != 0 ? results[lane] : out[lane];
  };
}

}  // namespace yawbox::ptx
