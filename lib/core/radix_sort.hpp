#pragma once

#include <cstdint>
#include <type_traits>

#include "core/scratch.hpp"

namespace yawbox::detail {

template <class Key>
struct Keyed {
  Key key;
  std::int32_t index;
};

/// A stable sort by increasing key, in linear time. For 32- and 64-bit unsigned keys.
template <class Key>
void radix_sort(Keyed<Key>* items, std::int64_t count, Workspace& workspace);

/// The most scratch that it takes.
template <class Key>
std::int64_t radix_sort_bytes(std::int64_t count);

/// Keys that sort as the signed ids do.
YAWBOX_INLINE std::uint32_t ascending_key(std::int32_t id) {
  return static_cast<std::uint32_t>(id) ^ 0x80000000U;
}

/// Keys that sort the highest score first. The two zeros are equal; NaN has no place.
template <class T>
using ScoreKey = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
template <class T>
YAWBOX_INLINE ScoreKey<T> descending_key(T score) {
  using Key = ScoreKey<T>;
  constexpr Key magnitude = ~Key{0} >> 1;
  const T unsigned_zero = score + T{0};
  Key bits;
  __builtin_memcpy(&bits, &unsigned_zero, sizeof bits);
  return bits > magnitude ? bits : bits ^ magnitude;
}

}  // namespace yawbox::detail
