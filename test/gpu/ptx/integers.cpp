// Instructions on integers, bits and predicates. All work in 64 bits, whatever the type.

#include "opcode.hpp"

namespace yawbox::ptx {
namespace {

using Signed = std::int64_t;
__extension__ using Wide = __int128;

Wide value_of(Type type, Bits bits) {
  return type.is_signed() ? Wide{static_cast<Signed>(type.widen(bits))} : Wide{type.widen(bits)};
}

Bits low_bits(Bits count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }

Bits shifted_left(Bits a, std::uint32_t count) { return count >= 64 ? 0 : a << count; }

Bits shifted_right(Type type, Bits a, std::uint32_t count) {
  if (type.is_signed()) return static_cast<Signed>(type.widen(a)) >> std::min(count, 63U);
  return count >= 64 ? 0 : type.widen(a) >> count;
}

int leading_zeros(Type type, Bits a) {
  return type.widen(a) == 0 ? type.bits : __builtin_clzll(a << (64 - type.bits));
}

Operation logic(const std::string& name, Type t) {
  if (name == "and") return lane_by_lane([](Bits a, Bits b) { return a & b; });
  if (name == "or") return lane_by_lane([](Bits a, Bits b) { return a | b; });
  if (name == "xor") return lane_by_lane([](Bits a, Bits b) { return a ^ b; });
  if (name == "not") return lane_by_lane([](Bits a) { return ~a; });
  if (name == "shl") return lane_by_lane([](Bits a, Bits b) { return shifted_left(a, b); });
  if (name == "shr") return lane_by_lane([t](Bits a, Bits b) { return shifted_right(t, a, b); });
  return {};
}

Operation comparison(const std::string& name, Type t) {
  const auto by = [t](auto compare) {
    return lane_by_lane([=](Bits a, Bits b) { return compare(t.order(a), t.order(b)); });
  };
  if (name == "setp.eq") return by(std::equal_to());
  if (name == "setp.ne") return by(std::not_equal_to());
  if (name == "setp.lt") return by(std::less());
  if (name == "setp.le") return by(std::less_equal());
  if (name == "setp.gt") return by(std::greater());
  if (name == "setp.ge") return by(std::greater_equal());
  if (name == "min")
    return lane_by_lane([t](Bits a, Bits b) { return t.order(a) < t.order(b) ? a : b; });
  if (name == "max")
    return lane_by_lane([t](Bits a, Bits b) { return t.order(a) > t.order(b) ? a : b; });
  return {};
}

Operation arithmetic(const std::string& name, Type t) {
  if (name == "add") return lane_by_lane([](Bits a, Bits b) { return a + b; });
  if (name == "sub") return lane_by_lane([](Bits a, Bits b) { return a - b; });
  if (name == "neg") return lane_by_lane([](Bits a) { return -a; });
  if (name == "abs") return lane_by_lane([t](Bits a) { return value_of(t, a) < 0 ? -a : a; });
  if (name == "mul.lo" || name == "mul.wide")
    return lane_by_lane([t](Bits a, Bits b) { return t.widen(a) * t.widen(b); });
  if (name == "mad.lo" || name == "mad.wide")
    return lane_by_lane([t](Bits a, Bits b, Bits c) { return t.widen(a) * t.widen(b) + c; });
  if (name == "mul.hi") {
    __extension__ using Product = unsigned __int128;
    return lane_by_lane(
        [t](Bits a, Bits b) { return Product(value_of(t, a)) * value_of(t, b) >> t.bits; });
  }
  // PTX leaves a division by zero open.
  const auto dividing = [t](auto divide) {
    return lane_by_lane([=](Bits a, Bits b) {
      return t.widen(b) == 0 ? -1 : divide(value_of(t, a), value_of(t, b));
    });
  };
  if (name == "div") return dividing(std::divides());
  if (name == "rem") return dividing(std::modulus());
  return {};
}

Bits permuted(Bits a, Bits b, Bits selectors) {
  const Bits bytes = b << 32 | (a & low_bits(32));
  Bits result = 0;
  for (int k = 0; k < 4; ++k, selectors >>= 4) {
    const Bits byte = bytes >> 8 * (selectors & 7) & 0xff;
    const bool wants_sign = (selectors & 8) != 0;
    result |= (wants_sign ? (byte >> 7) * 0xff : byte) << 8 * k;
  }
  return result;
}

Operation bit_field(const std::string& name, Type t) {
  if (name == "popc") return lane_by_lane([t](Bits a) { return __builtin_popcountll(t.widen(a)); });
  if (name == "clz") return lane_by_lane([t](Bits a) { return leading_zeros(t, a); });
  if (name == "bfind.shiftamt" && !t.is_signed())
    return lane_by_lane([t](Bits a) { return t.widen(a) == 0 ? -1 : leading_zeros(t, a); });
  if (name == "brev") {
    return lane_by_lane([t](Bits a) {
      a = (a & 0x5555555555555555) << 1 | (a >> 1 & 0x5555555555555555);
      a = (a & 0x3333333333333333) << 2 | (a >> 2 & 0x3333333333333333);
      a = (a & 0x0f0f0f0f0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f0f0f0f0f);
      return __builtin_bswap64(a) >> (64 - t.bits);
    });
  }
  if (name == "bfe") {
    return lane_by_lane([t](Bits a, Bits first, Bits length) {
      const Bits field = low_bits(length & 0xff);
      const Bits sign = t.is_signed() ? field ^ field >> 1 : 0;
      return ((shifted_right(t, a, first & 0xff) & field) ^ sign) - sign;
    });
  }
  if (name == "bfi") {
    return lane_by_lane([](Bits part, Bits whole, Bits first, Bits length) {
      const Bits field = shifted_left(low_bits(length & 0xff), first & 0xff);
      return (whole & ~field) | (shifted_left(part, first & 0xff) & field);
    });
  }
  if (name == "prmt") return lane_by_lane([](Bits a, Bits b, Bits c) { return permuted(a, b, c); });
  return {};
}

/// `mov.pack` and `mov.unpack` are the parser's names for a move from or to a list in braces.
Operation move(const std::string& name, Type t) {
  // Every space has the same addresses, so none needs converting.
  if (name == "mov" || name.rfind("cvta.", 0) == 0) return lane_by_lane([](Bits a) { return a; });
  if (name == "selp")
    return lane_by_lane([](Bits a, Bits b, Bits c) { return (c & 1) != 0 ? a : b; });
  if (name != "mov.pack" && name != "mov.unpack") return {};
  return [t, packs = name == "mov.pack"](const Instruction& move, const Warp& warp, Mask lanes) {
    const int pieces = move.operand_count - 1;
    const int bits = t.bits / pieces;
    for_each_lane(lanes, [&](int lane) {
      const auto operand = [&](int k) -> Bits& { return warp[move.operands[k]][lane]; };
      Bits whole = packs ? 0 : operand(pieces);
      for (int k = 0; k < pieces; ++k) {
        if (packs) whole |= (operand(k + 1) & low_bits(bits)) << k * bits;
        if (!packs) operand(k) = whole >> k * bits;
      }
      if (packs) operand(0) = whole;
    });
  };
}

}  // namespace

Operation integer_operation(const Opcode& opcode) {
  const std::string name = opcode.stem();
  const Type type = opcode.type();
  if (Operation found = move(name, type)) return found;
  if (type.kind == 'p') return logic(name, type);
  if (!type.is_integer()) return {};
  if (opcode.parts[0] == "cvt" && opcode.parts.size() == 3 && Type(opcode.parts[1]).is_integer())
    return lane_by_lane(
        [type, to = Type(opcode.parts[1])](Bits a) { return to.widen(type.widen(a)); });
  for (const auto family : {logic, comparison, arithmetic, bit_field}) {
    if (Operation found = family(name, type)) return found;
  }
  return {};
}

}  // namespace yawbox::ptx
