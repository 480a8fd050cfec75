#pragma once

// `Lanes` as a pack of floats, with the operations of geometry/number.hpp.

#include <cstdint>
#include <utility>

#include "yawbox/geometry/number.hpp"

#ifdef __aarch64__
#include "kernels/lanes/neon.hpp"
#else
#include "kernels/lanes/x86.hpp"
#endif

namespace yawbox::kernels {
namespace {

using Real = float;
inline constexpr int width = sizeof(native::Vector) / sizeof(float);

/// The lanes' bit patterns.
using LaneBits = native::Bits;

struct Lanes {
  Lanes() = default;
  YAWBOX_INLINE Lanes(float x) : v(native::broadcast(x)) {}
  YAWBOX_INLINE Lanes(native::Vector vector) : v(vector) {}
  native::Vector v;
};

/// What an out-of-line function should return: a returned struct pins its receiver to the stack.
using RawLanes = native::Vector;
YAWBOX_INLINE RawLanes raw(Lanes x) { return x.v; }

struct Mask {
  native::Mask m;
};

YAWBOX_INLINE Lanes operator-(Lanes a) { return -a.v; }
YAWBOX_INLINE Lanes operator+(Lanes a, Lanes b) { return a.v + b.v; }
YAWBOX_INLINE Lanes operator-(Lanes a, Lanes b) { return a.v - b.v; }
YAWBOX_INLINE Lanes operator*(Lanes a, Lanes b) { return a.v * b.v; }
YAWBOX_INLINE Lanes operator/(Lanes a, Lanes b) { return a.v / b.v; }

YAWBOX_INLINE Mask operator<(Lanes a, Lanes b) { return {native::less(a.v, b.v)}; }
YAWBOX_INLINE Mask operator<=(Lanes a, Lanes b) { return {native::less_equal(a.v, b.v)}; }
YAWBOX_INLINE Mask operator==(Lanes a, Lanes b) { return {native::equal(a.v, b.v)}; }
YAWBOX_INLINE Mask operator>(Lanes a, Lanes b) { return b < a; }
YAWBOX_INLINE Mask operator>=(Lanes a, Lanes b) { return b <= a; }

YAWBOX_INLINE Mask operator&&(Mask a, Mask b) { return {native::Mask(a.m & b.m)}; }
YAWBOX_INLINE Mask operator||(Mask a, Mask b) { return {native::Mask(a.m | b.m)}; }
YAWBOX_INLINE Mask operator!(Mask a) { return {native::Mask(~a.m)}; }

/// Bit k is lane k.
YAWBOX_INLINE std::uint32_t bits(Mask mask) { return native::bits(mask.m); }
YAWBOX_INLINE bool any(Mask mask) { return bits(mask) != 0; }
YAWBOX_INLINE Lanes select(Mask mask, Lanes yes, Lanes no) {
  return native::blend(mask.m, yes.v, no.v);
}

YAWBOX_INLINE Lanes min(Lanes a, Lanes b) { return native::min(a.v, b.v); }
YAWBOX_INLINE Lanes max(Lanes a, Lanes b) { return native::max(a.v, b.v); }
YAWBOX_INLINE Lanes abs(Lanes x) { return native::abs(x.v); }
YAWBOX_INLINE Lanes floor(Lanes x) { return native::floor(x.v); }
YAWBOX_INLINE Lanes sqrt(Lanes x) { return native::sqrt(x.v); }
YAWBOX_INLINE Lanes mul_add(Lanes a, Lanes b, Lanes c) { return native::mul_add(a.v, b.v, c.v); }

/// The low 32 bits of each lane.
YAWBOX_INLINE LaneBits low_bits(Lanes x) { return LaneBits(x.v); }
YAWBOX_INLINE Lanes from_bits(LaneBits x) { return native::Vector(x); }
YAWBOX_INLINE LaneBits select(Mask mask, LaneBits yes, LaneBits no) {
  return low_bits(select(mask, from_bits(yes), from_bits(no)));
}
YAWBOX_INLINE std::uint32_t first_lane(LaneBits x) { return x[0]; }
YAWBOX_INLINE Mask top_bit(LaneBits x) { return {native::sign_bits(x)}; }

YAWBOX_INLINE Lanes copy_sign(Lanes magnitude, Lanes sign) {
  return from_bits(low_bits(abs(magnitude)) | (low_bits(sign) & 0x80000000U));
}
YAWBOX_INLINE Lanes power_of_two(Lanes k) { return from_bits(low_bits(k + (0x1p23F + 127)) << 23); }
YAWBOX_INLINE geometry::Split<Lanes> split(Lanes x) {
  const LaneBits shifted = low_bits(x) + (0x3f800000 - geometry::least_mantissa_bits);
  return {from_bits((shifted & 0x7fffff) + geometry::least_mantissa_bits),
          from_bits(shifted >> 23 | low_bits(0x1p23F)) - (0x1p23F + 127)};
}

/// `x` where `mask` holds, and otherwise 0: cheaper than `select`.
YAWBOX_INLINE Lanes keep_if(Mask mask, Lanes x) { return native::keep_if(mask.m, x.v); }

/// Counts in lanes: adds 1 where `mask` holds, and gives the counts as numbers.
YAWBOX_INLINE LaneBits count_if(Mask mask, LaneBits counts) {
  return counts - LaneBits(native::keep_if(mask.m, native::Vector(~LaneBits{})));
}
YAWBOX_INLINE Lanes to_lanes(LaneBits counts) {
  return __builtin_convertvector(counts, native::Vector);
}

template <class Value, int... k>
YAWBOX_INLINE RawLanes make_lanes(const Value& value, std::integer_sequence<int, k...> /*lanes*/) {
  return RawLanes{value(k)...};
}

/// Lane k is `value(k)`.
template <class Value>
YAWBOX_INLINE RawLanes make_lanes(const Value& value) {
  return make_lanes(value, std::make_integer_sequence<int, width>());
}

YAWBOX_INLINE float lane(Lanes x, int k) { return x.v[k]; }

/// For lanes with no NaN. A zero may have either sign.
YAWBOX_INLINE float least_lane(Lanes x) { return native::least_lane(x.v); }
YAWBOX_INLINE float greatest_lane(Lanes x) { return -least_lane(-x); }

template <class Function>
__attribute__((noinline, cold)) RawLanes map_raw_lanes(RawLanes x, Function function) {
  for (int k = 0; k < width; ++k) x[k] = function(x[k]);
  return x;
}
template <class Function>
YAWBOX_INLINE Lanes map_lanes(Lanes x, Function function) {
  return map_raw_lanes(x.v, function);
}

/// Four columns of a table, one row to a lane.
struct Quad {
  Lanes a, b, c, d;
};

/// Transposes each group of four lanes.
YAWBOX_INLINE Quad transpose(const Quad& q) {
  const native::Vector ac_lower = native::zip_lower(q.a.v, q.c.v);
  const native::Vector ac_upper = native::zip_upper(q.a.v, q.c.v);
  const native::Vector bd_lower = native::zip_lower(q.b.v, q.d.v);
  const native::Vector bd_upper = native::zip_upper(q.b.v, q.d.v);
  return {native::zip_lower(ac_lower, bd_lower), native::zip_upper(ac_lower, bd_lower),
          native::zip_lower(ac_upper, bd_upper), native::zip_upper(ac_upper, bd_upper)};
}

/// Lane k gets the four numbers at `address(k)`, which need no alignment.
template <class Address>
YAWBOX_INLINE Quad load_quads(const Address& address) {
  const auto untyped = [&](int k) -> const void* { return address(k); };
  return transpose({native::join_quads(untyped, 0), native::join_quads(untyped, 1),
                    native::join_quads(untyped, 2), native::join_quads(untyped, 3)});
}

/// `load_quads` at `first + k x stride`.
YAWBOX_INLINE Quad load_strided_quads(const char* first, std::int64_t stride) {
  const char* rows[] = {first, first + stride, first + 2 * stride, first + 3 * stride};
  // Hidden from the optimiser, which would keep an offset for every lane and run out of registers.
  if (width > 8) asm("" : "+r"(rows[0]), "+r"(rows[1]), "+r"(rows[2]), "+r"(rows[3]));
  return load_quads([&](int k) { return rows[k % 4] + k / 4 * (4 * stride); });
}

/// `load_quads` from one run of memory.
YAWBOX_INLINE Quad load_packed_quads(const char* first) {
#ifdef __AVX512F__
  const auto [ac_front, bd_front] = native::load_unzipped(first);
  const auto [ac_back, bd_back] = native::load_unzipped(first + 2 * sizeof(Lanes));
  const auto [a, c] = native::unzip(ac_front, ac_back);
  const auto [b, d] = native::unzip(bd_front, bd_back);
  return {a, b, c, d};
#else
  return load_strided_quads(first, 4 * sizeof(float));
#endif
}

/// The reverse of `load_quads`.
template <class Address>
YAWBOX_INLINE void store_quads(const Address& address, const Quad& quad) {
  using Row = float __attribute__((vector_size(16)));
  const Quad rows = transpose(quad);
  const native::Vector vectors[] = {rows.a.v, rows.b.v, rows.c.v, rows.d.v};
#pragma GCC unroll 16
  for (int k = 0; k < width; ++k) {
    const native::Vector v = vectors[k % 4];
    const int first = k - k % 4;
    const Row row{v[first], v[first + 1], v[first + 2], v[first + 3]};
    __builtin_memcpy(address(k), &row, sizeof row);
  }
}

}  // namespace
}  // namespace yawbox::kernels
