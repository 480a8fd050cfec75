#include "core/radix_sort.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace yawbox::detail {
namespace {

/// Up to here, an insertion sort is done before the histograms would be cleared.
constexpr std::int64_t few_items = 40;
/// Wide digits save passes, once the items outnumber a histogram's counters.
constexpr int narrow_digit_bits = 8;
constexpr int wide_digit_bits = 11;
constexpr std::int64_t wide_radix = std::int64_t{1} << wide_digit_bits;

template <class Key>
constexpr int digits_in(int digit_bits) {
  return (std::numeric_limits<Key>::digits + digit_bits - 1) / digit_bits;
}

template <class Key>
void insertion_sort(Keyed<Key>* items, std::int64_t count) {
  for (std::int64_t i = 1; i < count; ++i) {
    const Keyed<Key> item = items[i];
    std::int64_t slot = i;
    for (; slot > 0 && items[slot - 1].key > item.key; --slot) items[slot] = items[slot - 1];
    items[slot] = item;
  }
}

/// Up to here, counting the lesser keys of each in SIMD is quicker than four histograms.
constexpr std::int32_t few_narrow_items = 160;

/// With no branch on the keys.
void sort_by_counting(Keyed<std::uint32_t>* items, std::int32_t count) {
  constexpr std::int32_t block = 16;  // whole vectors, so that no loop has a remainder
  Keyed<std::uint32_t> unsorted[few_narrow_items];
  std::copy_n(items, count, unsorted);
  std::int32_t keys[few_narrow_items] = {};
  std::int32_t lesser[few_narrow_items] = {};
  for (int i = 0; i < count; ++i) keys[i] = static_cast<std::int32_t>(items[i].key ^ 0x80000000U);
  for (int first = 0; first < count; first += block) {
    for (int other = 0; other < count; ++other) {
      for (int i = first; i < first + block; ++i) lesser[i] += keys[other] < keys[i] ? 1 : 0;
    }
  }
  // Equal keys have the same count, and take the next free places in turn.
  std::int32_t taken[few_narrow_items] = {};
  for (int i = 0; i < count; ++i) items[lesser[i] + taken[lesser[i]]++] = unsorted[i];
}

template <int digit_bits, class Key>
void sort_by_digits(Keyed<Key>* items, std::int64_t count, Scratch& scratch) {
  constexpr int passes = digits_in<Key>(digit_bits);
  constexpr std::int64_t radix = std::int64_t{1} << digit_bits;
  const auto digit = [](Key key, int pass) { return (key >> (pass * digit_bits)) & (radix - 1); };

  auto* histograms = scratch.take<std::uint32_t>(passes * radix);
  std::fill_n(histograms, passes * radix, 0);
  for (std::int64_t i = 0; i < count; i += 2) {
    // Two at a time, for the reason given in `distribute`.
    const Key keys[] = {items[i].key, items[std::min(i + 1, count - 1)].key};
    for (int pass = 0; pass < passes; ++pass) {
      ++histograms[pass * radix + digit(keys[0], pass)];
      histograms[pass * radix + digit(keys[1], pass)] += i + 1 < count ? 1 : 0;
    }
  }

  Keyed<Key>* from = items;
  auto* to = scratch.take<Keyed<Key>>(count);
  for (int pass = 0; pass < passes; ++pass) {
    std::uint32_t* slots = histograms + pass * radix;
    if (slots[digit(from->key, pass)] == count) continue;  // all share this digit
    distribute(
        from, count, [=](std::int64_t i) { return digit(from[i].key, pass); }, slots, radix, to);
    std::swap(from, to);
  }
  if (from != items) std::copy_n(from, count, items);
}

}  // namespace

template <class Key>
void radix_sort(Keyed<Key>* items, std::int64_t count, Workspace& workspace) {
  if constexpr (sizeof(Key) == 4) {
    constexpr std::int64_t handful = 8;  // too few to repay clearing the counts
    if (count > handful && count <= few_narrow_items)
      return sort_by_counting(items, static_cast<std::int32_t>(count));
  }
  if (count <= few_items) return insertion_sort(items, count);
  Scratch scratch(workspace);
  if (count < wide_radix) return sort_by_digits<narrow_digit_bits>(items, count, scratch);
  sort_by_digits<wide_digit_bits>(items, count, scratch);
}

template <class Key>
std::int64_t radix_sort_bytes(std::int64_t count) {
  return room_for<std::uint32_t>(digits_in<Key>(wide_digit_bits) * wide_radix) +
         room_for<Keyed<Key>>(count);
}

template void radix_sort(Keyed<std::uint32_t>*, std::int64_t, Workspace&);
template void radix_sort(Keyed<std::uint64_t>*, std::int64_t, Workspace&);
template std::int64_t radix_sort_bytes<std::uint32_t>(std::int64_t);
template std::int64_t radix_sort_bytes<std::uint64_t>(std::int64_t);

}  // namespace yawbox::detail
