#pragma once

// The number types of the tier being compiled: `Real`, and `Lanes`, which holds `width` of them.
//
// Kernel headers are included by tier.cpp alone, once for each tier. All that they define has
// internal linkage, and they call no inline function of the standard library: the linker could
// hand this tier's copy of one to a processor that lacks the tier.

#include <cstdint>

#include "scratch.hpp"
#include "yawbox/geometry.hpp"

#ifdef YAWBOX_SCALAR
#include "kernels/lanes/scalar.hpp"
#else
#include "kernels/lanes/simd.hpp"
#endif

namespace yawbox::kernels {
namespace {

using namespace geometry;
using detail::Scratch;
using std::int32_t;
using std::int64_t;
using std::uint32_t;

inline constexpr int64_t real_size = sizeof(Real);

YAWBOX_INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
YAWBOX_INLINE int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }

/// The number of groups of `size` that `count` items fill.
YAWBOX_INLINE constexpr int64_t groups(int64_t count, int64_t size) {
  return (count + size - 1) / size;
}

/// A bit for each of the first `count` lanes.
YAWBOX_INLINE uint32_t first_lanes(int64_t count) { return (1U << least(count, width)) - 1; }

YAWBOX_INLINE Lanes load(const void* address) {
  Lanes x;
  __builtin_memcpy(static_cast<void*>(&x), address, sizeof x);
  return x;
}

template <class Pack>
YAWBOX_INLINE void store(void* address, Pack x) {
  __builtin_memcpy(address, &x, sizeof x);
}

/// Calls `visit(k)` for each set bit k, lowest first.
template <class Visit>
YAWBOX_INLINE void for_each_bit(uint32_t set, const Visit& visit) {
  for (; set != 0; set &= set - 1) visit(__builtin_ctz(set));
}

/// The most entries that `append_indices` writes past the end of a list, or that are read there.
inline constexpr int64_t list_padding = 16;

struct SetBitTable {
  alignas(32) int32_t positions[256][8];
};
inline constexpr SetBitTable set_bit_table = [] {
  SetBitTable table{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int bit = 0, found = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table.positions[byte][found++] = bit;
    }
  }
  return table;
}();

/// Appends `base + k` for each set bit k below `bit_count`, with no branch. Returns the new end.
template <int bit_count>
YAWBOX_INLINE int32_t* append_indices(int32_t* end, uint32_t set, int64_t base) {
  if constexpr (width == 1) {
    for_each_bit(set, [&](int k) { *end++ = static_cast<int32_t>(base + k); });
  } else {
    using Eight = int32_t __attribute__((vector_size(32)));
    for (int first = 0; first < bit_count; first += 8) {
      const uint32_t byte = set >> first & 0xffU;
      Eight indices;
      __builtin_memcpy(&indices, set_bit_table.positions[byte], sizeof indices);
      indices += static_cast<int32_t>(base + first);
      __builtin_memcpy(end, &indices, sizeof indices);
      end += __builtin_popcount(byte);
    }
  }
  return end;
}

/// Repeats the last of `count` entries up to a whole pack.
YAWBOX_INLINE void pad_list(int32_t* list, int64_t count) {
  if (width == 1 || count == 0) return;
  const int32_t last = list[count - 1];
  for (int k = 0; k < width; ++k) list[count + k] = last;
}

}  // namespace
}  // namespace yawbox::kernels
