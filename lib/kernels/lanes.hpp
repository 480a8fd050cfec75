#pragma once

// The number types of the tier being compiled: `Real`, and `Lanes`, which holds `width` of them.
//
// Kernel headers are included by tier.cpp alone, once for each tier. All that they define has
// internal linkage, and they call no inline function of the standard library: the linker could
// hand this tier's copy of one to a processor that lacks the tier.

#include <cstdint>

#include "core/scratch.hpp"
#include "yawbox/geometry.hpp"
#include "yawbox/view.hpp"

#ifdef YAWBOX_SCALAR
#include "kernels/lanes/scalar.hpp"
#else
#include "kernels/lanes/simd.hpp"
#endif

/// For code that would bloat its callers.
#ifdef __CUDACC__
#define YAWBOX_OUT_OF_LINE YAWBOX_INLINE
#else
#define YAWBOX_OUT_OF_LINE __attribute__((noinline)) inline
#endif

namespace yawbox::kernels {
namespace {

using namespace geometry;
using detail::room_for;
using detail::Scratch;
using std::int32_t;
using std::int64_t;
using std::uint32_t;

inline constexpr int64_t real_size = sizeof(Real);
/// The widest tier's lanes. Scratch needs pad to this, so that one tier can speak for all.
inline constexpr int64_t max_width = 16;
static_assert(width <= max_width);

/// Asks for `count` cache lines. They need not exist.
inline void prefetch_lines(const char* first, int count) {
  constexpr int64_t line_bytes = 64;
  for (int64_t line = 0; line < count; ++line) __builtin_prefetch(first + line_bytes * line);
}

YAWBOX_INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
YAWBOX_INLINE int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }

/// The number of groups of `size` that `count` items fill.
YAWBOX_INLINE constexpr int64_t groups(int64_t count, int64_t size) {
  return (count + size - 1) / size;
}

/// 0, 1, 2, ...
YAWBOX_INLINE Lanes lane_numbers() {
  return make_lanes([](int k) { return static_cast<Real>(k); });
}

/// A bit for each of the first `count` lanes.
YAWBOX_INLINE uint32_t first_lanes(int64_t count) { return (1U << least(count, width)) - 1; }

template <class Pack = Lanes>
YAWBOX_INLINE Pack load(const void* address) {
  return detail::read<Pack>(address);
}

template <class Pack>
YAWBOX_INLINE void store(void* address, Pack x) {
  detail::write(address, x);
}

/// Calls `visit(k)` for each set bit k, lowest first.
template <class Visit>
YAWBOX_INLINE void for_each_bit(std::uint64_t set, const Visit& visit) {
  for (; set != 0; set &= set - 1) visit(__builtin_ctzll(set));
}

}  // namespace
}  // namespace yawbox::kernels
