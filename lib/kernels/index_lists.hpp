#pragma once

// Turns masks into lists of indices, with no branch on the data.
//
// Callers first work out a run of masks and only then list them. A list's end depends on the masks,
// and where a processor is kept from guessing, each store there would hold up all later loads.

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"

namespace yawbox::kernels {
namespace {

/// The most items that `list_where` takes: a few lists of them fit the first-level cache.
inline constexpr int64_t max_run = 1024;

/// As many indices as fill a register, in either precision.
using Indices = int32_t __attribute__((vector_size(width == 1 ? 16 : sizeof(Lanes))));
inline constexpr int indices_width = sizeof(Indices) / sizeof(int32_t);

/// For tiers with no instruction that compresses lanes.
struct SetBitTable {
  alignas(32) int32_t positions[256][8];
};
[[maybe_unused]] inline constexpr SetBitTable set_bit_table = [] {
  SetBitTable table{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int bit = 0, found = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table.positions[byte][found++] = bit;
    }
  }
  return table;
}();

/// Appends `base + k` for each set bit k below `bit_count`, and returns the new end.
template <int bit_count>
YAWBOX_INLINE int32_t* append_indices(int32_t* end, std::uint64_t set, int64_t base) {
#if defined(YAWBOX_SCALAR)
  for_each_bit(set, [&](int k) { *end++ = static_cast<int32_t>(base + k); });
#elif defined(__AVX512F__)
  native::Indices indices = native::first_indices + static_cast<uint32_t>(base);
  for (int first = 0; first < bit_count; first += 16, indices += 16) {
    const auto part = static_cast<std::uint16_t>(set >> first);
    store(end, native::compress(part, indices));
    end += __builtin_popcount(part);
  }
#else
  using Eight = int32_t __attribute__((vector_size(32)));
  Eight bases = Eight{} + static_cast<int32_t>(base);
  for (int first = 0; first < bit_count; first += 8, bases += 8) {
    const auto byte = static_cast<std::uint8_t>(set >> first);
    Eight indices;
    __builtin_memcpy(&indices, set_bit_table.positions[byte], sizeof indices);
    indices += bases;
    __builtin_memcpy(end, &indices, sizeof indices);
    end += __builtin_popcount(byte);
  }
#endif
  return end;
}

/// Repeats the last of `count` entries up to a whole pack.
YAWBOX_INLINE void pad_list(int32_t* list, int64_t count) {
  if (width > 1 && count > 0)
    store(list + count, LaneBits{} + static_cast<uint32_t>(list[count - 1]));
}

/// A whole pack of entries from `i` on. For a list that has no padding: its last is repeated.
class ListPack {
 public:
  YAWBOX_INLINE ListPack(const int32_t* list, int64_t i, int64_t count) : entries(list + i) {
    if (i + width <= count) return;
    for (int k = 0; k < width; ++k) tail_[k] = list[least(i + k, count - 1)];
    entries = tail_;
  }

  const int32_t* entries;

 private:
  int32_t tail_[width];
};

/// How many i below `count` pass. `test(i)` gives the bits for a pack from i on.
template <class Test>
YAWBOX_INLINE int32_t count_where(int64_t count, const Test& test) {
  int32_t total = 0;
  int64_t i = 0;
  for (; i + width < count; i += width) total += __builtin_popcount(test(i));
  return total + __builtin_popcount(test(i) & first_lanes(count - i));
}

/// Lists each i below `count` that passes, and returns their number. `test(i)` gives the bits for
/// a pack from i on.
template <class Test>
YAWBOX_INLINE int64_t list_where(int64_t count, int32_t* list, const Test& test) {
  std::uint64_t words[max_run / 64];
  const int64_t word_count = groups(count, 64);
  for (int64_t w = 0; w < word_count; ++w) {
    const int64_t size = least(64, count - 64 * w);
    std::uint64_t word = 0;
    for (int k = 0; k < size; k += width) word |= std::uint64_t{test(64 * w + k)} << k;
    words[w] = word & ~std::uint64_t{0} >> (64 - size);
  }
  int32_t* end = list;
  for (int64_t w = 0; w < word_count; ++w) end = append_indices<64>(end, words[w], 64 * w);
  pad_list(list, end - list);
  return end - list;
}

}  // namespace
}  // namespace yawbox::kernels
