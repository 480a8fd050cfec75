#pragma once

// `Lanes` as a single float or double. simd.hpp describes each operation.

#include <cstdint>
#include <type_traits>

#include "kernels/lanes/real.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/view.hpp"

namespace yawbox::kernels {
namespace {

using Lanes = Real;
using RawLanes = Real;
using LaneBits = std::uint32_t;
using Mask = bool;
inline constexpr int width = 1;

YAWBOX_INLINE RawLanes raw(Lanes x) { return x; }
YAWBOX_INLINE std::uint32_t bits(Mask mask) { return mask ? 1 : 0; }

YAWBOX_INLINE LaneBits low_bits(Lanes x) {
  using Word = std::conditional_t<geometry::is_double<Real>, std::uint64_t, std::uint32_t>;
  return static_cast<LaneBits>(geometry::bit_cast<Word>(x));
}

YAWBOX_INLINE Lanes from_bits(LaneBits x) { return geometry::bit_cast<float>(x); }
YAWBOX_INLINE std::uint32_t first_lane(LaneBits x) { return x; }
YAWBOX_INLINE std::uint32_t top_bits(LaneBits x) { return x >> 31; }

YAWBOX_INLINE Lanes keep_if(Mask mask, Lanes x) { return mask ? x : 0; }
YAWBOX_INLINE LaneBits count_if(Mask mask, LaneBits counts) { return counts + bits(mask); }
YAWBOX_INLINE Lanes to_lanes(LaneBits x) {
  return static_cast<Lanes>(static_cast<std::int32_t>(x));
}
YAWBOX_INLINE LaneBits to_integers(Lanes x) { return static_cast<std::int32_t>(x); }

template <class Value>
YAWBOX_INLINE Lanes make_lanes(const Value& value) {
  return value(0);
}

YAWBOX_INLINE Real lane(Lanes x, int /*k*/) { return x; }
YAWBOX_INLINE Real least_lane(Lanes x) { return x; }
YAWBOX_INLINE Real greatest_lane(Lanes x) { return x; }

struct Quad {
  Lanes a, b, c, d;
};

template <class Address>
YAWBOX_INLINE Quad load_quads(const Address& address) {
  return detail::read<Quad>(address(0));
}

YAWBOX_INLINE Quad load_packed_quads(const char* first) { return detail::read<Quad>(first); }
YAWBOX_INLINE Quad load_strided_quads(const char* first, std::int64_t /*stride*/) {
  return load_packed_quads(first);
}

template <class Address>
YAWBOX_INLINE void store_quads(const Address& address, const Quad& quad) {
  // Number by number: the GPU writes through a typed pointer, and the memory holds no `Quad`.
  char* const first = reinterpret_cast<char*>(address(0));
  const Real values[] = {quad.a, quad.b, quad.c, quad.d};
  for (int k = 0; k < 4; ++k) detail::write(first + k * sizeof(Real), values[k]);
}

}  // namespace
}  // namespace yawbox::kernels
