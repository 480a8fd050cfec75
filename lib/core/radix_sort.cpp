#include "core/radix_sort.hpp"

#include <algorithm>
#include <utility>

#include "core/counting_sort.hpp"

namespace yawbox::detail {
namespace {

template <class Key>
void insertion_sort(Keyed<Key>* items, std::int64_t count) {
  for (std::int64_t i = 1; i < count; ++i) {
    const Keyed<Key> item = items[i];
    std::int64_t slot = i;
    for (; slot > 0 && items[slot - 1].key > item.key; --slot) items[slot] = items[slot - 1];
    items[slot] = item;
  }
}

template <int digit_bits, class Key>
void sort_by_digits(Keyed<Key>* items, std::int64_t count, Scratch& scratch) {
  constexpr int passes = (8 * sizeof(Key) + digit_bits - 1) / digit_bits;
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
  if (count <= 40) return insertion_sort(items, count);
  Scratch scratch(workspace);
  // Wide digits save passes, once the items outnumber the histograms.
  if (count < 2048) return sort_by_digits<8>(items, count, scratch);
  sort_by_digits<11>(items, count, scratch);
}

template void radix_sort(Keyed<std::uint32_t>*, std::int64_t, Workspace&);
template void radix_sort(Keyed<std::uint64_t>*, std::int64_t, Workspace&);

}  // namespace yawbox::detail
