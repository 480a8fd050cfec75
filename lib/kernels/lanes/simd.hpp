#pragma once

// `Lanes` as a pack of floats or doubles, with the operations of geometry/number.hpp.

#include <cstdint>
#include <utility>

#include "yawbox/geometry/elementary.hpp"
#include "yawbox/geometry/number.hpp"

#ifdef __aarch64__
#include "kernels/lanes/neon.hpp"
#else
#include "kernels/lanes/x86.hpp"
#endif

namespace yawbox::kernels {
namespace {

inline constexpr int width = sizeof(native::Vector) / sizeof(Real);

/// 32 bits for each lane.
using LaneBits = native::Bits;

struct Lanes {
  using Scalar = Real;

  Lanes() = default;
  YAWBOX_INLINE Lanes(Real x) : v(native::broadcast(x)) {}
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
YAWBOX_INLINE Lanes at_most(Lanes x, Lanes limit) { return native::at_most(x.v, limit.v); }
YAWBOX_INLINE Lanes at_least(Lanes x, Lanes limit) { return native::at_least(x.v, limit.v); }
YAWBOX_INLINE Lanes abs(Lanes x) { return native::abs(x.v); }
YAWBOX_INLINE Lanes floor(Lanes x) { return native::floor(x.v); }
YAWBOX_INLINE Lanes sqrt(Lanes x) { return native::sqrt(x.v); }
YAWBOX_INLINE Lanes mul_add(Lanes a, Lanes b, Lanes c) {
  if constexpr (geometry::is_double<Real>) return a * b + c;
  return native::fuse(a.v, b.v, c.v);
}

/// The lanes' whole bit patterns.
using LaneWords = decltype(native::Vector{} < native::Vector{});

YAWBOX_INLINE Lanes flip_sign(Lanes x, Lanes by) {
  return native::Vector(LaneWords(x.v) ^ (LaneWords(by.v) & LaneWords(native::broadcast(-0.0F))));
}
YAWBOX_INLINE Lanes copy_sign(Lanes magnitude, Lanes sign) {
  return flip_sign(abs(magnitude), sign);
}

/// `x` where `mask` holds, and otherwise 0: cheaper than `select`.
YAWBOX_INLINE Lanes keep_if(Mask mask, Lanes x) { return native::keep_if(mask.m, x.v); }

/// The low 32 bits of each lane.
YAWBOX_INLINE LaneBits low_bits(Lanes x) { return native::low_bits(x.v); }
YAWBOX_INLINE std::uint32_t first_lane(LaneBits x) { return x[0]; }
/// Bit k is the highest of lane k.
YAWBOX_INLINE std::uint32_t top_bits(LaneBits x) { return native::top_bits(x); }
/// All ones where `mask` holds.
YAWBOX_INLINE LaneBits ones_if(Mask mask) {
  return low_bits(keep_if(mask, native::Vector(~LaneWords{})));
}

/// Adds 1 where `mask` holds.
YAWBOX_INLINE LaneBits count_if(Mask mask, LaneBits counts) {
#ifdef __AVX512F__
  return native::increment_if(mask.m, counts);
#else
  return counts - ones_if(mask);
#endif
}

/// Between signed integers and whole numbers.
using LaneIntegers = std::int32_t __attribute__((vector_size(sizeof(LaneBits))));
YAWBOX_INLINE Lanes to_lanes(LaneBits x) {
  return __builtin_convertvector(LaneIntegers(x), native::Vector);
}
YAWBOX_INLINE LaneBits to_integers(Lanes x) {
  return LaneBits(__builtin_convertvector(x.v, LaneIntegers));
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

YAWBOX_INLINE Real lane(Lanes x, int k) { return x.v[k]; }

/// For lanes with no NaN. A zero may have either sign.
YAWBOX_INLINE Real least_lane(Lanes x) { return native::least_lane(x.v); }
YAWBOX_INLINE Real greatest_lane(Lanes x) { return -least_lane(-x); }

template <class Function>
__attribute__((noinline, cold)) RawLanes map_raw_lanes(RawLanes x, Function function) {
  for (int k = 0; k < width; ++k) x[k] = function(x[k]);
  return x;
}
template <class Function>
YAWBOX_INLINE Lanes map_lanes(Lanes x, Function function) {
  return map_raw_lanes(x.v, function);
}

#ifdef YAWBOX_DOUBLE

YAWBOX_INLINE LaneBits select(Mask mask, LaneBits yes, LaneBits no) {
  return no ^ ((yes ^ no) & ones_if(mask));
}

// The C library's, one lane at a time.
YAWBOX_INLINE Lanes exp(Lanes x) {
  return make_lanes([=](int k) { return geometry::exp(lane(x, k)); });
}
YAWBOX_INLINE Lanes log(Lanes x) {
  return make_lanes([=](int k) { return geometry::log(lane(x, k)); });
}
YAWBOX_INLINE Lanes atan2(Lanes y, Lanes x) {
  return make_lanes([=](int k) { return geometry::atan2(lane(y, k), lane(x, k)); });
}

#else

YAWBOX_INLINE Lanes from_bits(LaneBits x) { return native::Vector(x); }
YAWBOX_INLINE LaneBits select(Mask mask, LaneBits yes, LaneBits no) {
  return low_bits(select(mask, from_bits(yes), from_bits(no)));
}

// What our own exp and log need.
YAWBOX_INLINE Lanes power_of_two(Lanes k) { return from_bits(low_bits(k + (0x1p23F + 127)) << 23); }
YAWBOX_INLINE geometry::Split<Lanes> split(Lanes x) {
  const LaneBits shifted = low_bits(x) + (0x3f800000 - geometry::least_mantissa_bits);
  return {from_bits((shifted & 0x7fffff) + geometry::least_mantissa_bits),
          from_bits(shifted >> 23 | low_bits(0x1p23F)) - (0x1p23F + 127)};
}

#endif

/// Four columns of a table, one row to a lane.
struct Quad {
  Lanes a, b, c, d;
};

/// Shuffles are cheap within a chunk of sixteen bytes, which holds this many numbers.
inline constexpr int chunk = 16 / sizeof(Real);

/// Transposes the squares that the chunks of four floats, or of two doubles, make.
YAWBOX_INLINE Quad transpose(const Quad& q) {
  using native::zip_lower, native::zip_upper;
  if constexpr (chunk == 2) {
    return {zip_lower(q.a.v, q.b.v), zip_upper(q.a.v, q.b.v), zip_lower(q.c.v, q.d.v),
            zip_upper(q.c.v, q.d.v)};
  }
  const native::Vector ac_lower = zip_lower(q.a.v, q.c.v);
  const native::Vector ac_upper = zip_upper(q.a.v, q.c.v);
  const native::Vector bd_lower = zip_lower(q.b.v, q.d.v);
  const native::Vector bd_upper = zip_upper(q.b.v, q.d.v);
  return {zip_lower(ac_lower, bd_lower), zip_upper(ac_lower, bd_lower),
          zip_lower(ac_upper, bd_upper), zip_upper(ac_upper, bd_upper)};
}

/// Lane k gets the four numbers at `address(k)`, which need no alignment.
template <class Address>
YAWBOX_INLINE Quad load_quads(const Address& address) {
  const auto bytes = [&](int k)
                         YAWBOX_INLINED { return reinterpret_cast<const char*>(address(k)); };
  const auto vector = [&](int v) YAWBOX_INLINED {
    return native::join(bytes, v % chunk, chunk, v / chunk * 16);
  };
  return transpose({vector(0), vector(1), vector(2), vector(3)});
}

/// `load_quads` at `first + k x stride`.
YAWBOX_INLINE Quad load_strided_quads(const char* first, std::int64_t stride) {
  const char* rows[] = {first, first + stride, first + 2 * stride, first + 3 * stride};
  // Hidden from the optimiser, which would keep an offset for every lane and run out of registers.
  if (sizeof(Lanes) > 32) asm("" : "+r"(rows[0]), "+r"(rows[1]), "+r"(rows[2]), "+r"(rows[3]));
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
  return load_strided_quads(first, 4 * sizeof(Real));
#endif
}

/// The reverse of `load_quads`.
template <class Address>
YAWBOX_INLINE void store_quads(const Address& address, const Quad& quad) {
  using Chunk = float __attribute__((vector_size(16)));
  using Floats = float __attribute__((vector_size(sizeof(Lanes))));
  const Quad rows = transpose(quad);
  const Floats vectors[] = {Floats(rows.a.v), Floats(rows.b.v), Floats(rows.c.v), Floats(rows.d.v)};
#pragma GCC unroll 16
  for (int k = 0; k < width; ++k) {
    const int first = k / chunk * 4;
    for (int col = 0; col < 4; col += chunk) {
      const Floats v = vectors[col + k % chunk];
      const Chunk part{v[first], v[first + 1], v[first + 2], v[first + 3]};
      __builtin_memcpy(reinterpret_cast<char*>(address(k)) + col * sizeof(Real), &part,
                       sizeof part);
    }
  }
}

}  // namespace
}  // namespace yawbox::kernels
