#pragma once

#include "core/radix_sort.hpp"
#include "kernels/bounds_tree.hpp"
#include "kernels/kernels.hpp"
#include "kernels/measure_packs.hpp"

namespace yawbox::kernels {
namespace {

/// Writes each of `count` distinct indices' place in increasing order. Both lists are padded.
inline void rank_indices(const int32_t* indices, int64_t count, int32_t* ranks,
                         Workspace& workspace) {
  // Comparing all with all takes count^2 / width steps, so wider lanes put off the radix sort.
  constexpr int64_t short_list = 32 * (int64_t{width} + 1);
  if (count > short_list) {
    Scratch scratch(workspace);
    auto* items = scratch.take<detail::Keyed<uint32_t>>(count);
    for (int32_t i = 0; i < count; ++i) items[i] = {static_cast<uint32_t>(indices[i]), i};
    detail::radix_sort(items, count, workspace);
    for (int32_t rank = 0; rank < count; ++rank) ranks[items[rank].index] = rank;
    return;
  }
  // Comparing all with all has no branch to mispredict, and beats any sort on a short list.
  for (int64_t i = 0; i < count; i += indices_width) {
    const auto own = load<Indices>(indices + i);
    Indices smaller{};
#pragma GCC unroll 4
    for (int64_t j = 0; j < count; ++j) smaller -= indices[j] < own;
    store(ranks + i, smaller);
  }
}

inline void sparse_pairs(View<const Real> a, View<const Real> b, Measure measure, Real threshold,
                         PairSink<Real> sink, Workspace& workspace) {
  Scratch scratch(workspace);
  const Solid<Real>* solids_a = solids_for_measure(a, measure, false, scratch);
  const Solid<Real>* solids_b = solids_for_measure(b, measure, false, scratch);
  const auto tree = BoundsTree::over(solids_b, b.rows(), a.rows(), uses_height(measure), scratch);

  auto* values = scratch.take<Real>(b.rows());
  auto* partners = scratch.take<int32_t>(b.rows() + list_padding);
  auto* ranks = scratch.take<int32_t>(b.rows() + list_padding);
  auto* pairs = scratch.take<BoxPair<Real>>(b.rows());
  int32_t row = 0;
  int64_t count = 0;
  const auto end_row = [&] {
    if (count == 0) return;
    rank_indices(partners, count, ranks, workspace);
    for (int64_t k = 0; k < count; ++k) pairs[ranks[k]] = {row, partners[k], values[k]};
    sink(pairs, count);
    count = 0;
  };
  const auto measure_near = [&](const NearPairs& near) {
    const PairPacks packs(solids_a, tree, near);
    Real measured[NearPairs::capacity];
    measure_packs(measure, {packs.queries, 1}, {packs.found, 1}, packs.count, measured);
    int32_t above[NearPairs::capacity + list_padding];
    const int64_t found = list_where(
        near.count, above, [&](int64_t k) { return bits(load(measured + k) > Lanes(threshold)); });
    for (int64_t k = 0; k < found;) {
      const int32_t own = near.queries[above[k]];
      if (own != row) end_row();
      int64_t size = count;
      for (; k < found && near.queries[above[k]] == own; ++k, ++size) {
        values[size] = measured[above[k]];
        partners[size] = tree.index_at(near.positions[above[k]]);
      }
      row = own;
      count = size;
    }
  };
  tree.search(solids_a, 0, a.rows(), measure_near);
  end_row();
}

inline int64_t sparse_pairs_bytes(int64_t boxes) {
  const int64_t padded = boxes + list_padding;
  const int64_t row =
      room_for<Real>(boxes) + 2 * room_for<int32_t>(padded) + room_for<BoxPair<Real>>(boxes);
  const int64_t ranking =
      room_for<detail::Keyed<uint32_t>>(boxes) + detail::radix_sort_bytes<uint32_t>(boxes);
  return 2 * solids_bytes(boxes) + BoundsTree::scratch_bytes(boxes) + row + ranking;
}

}  // namespace
}  // namespace yawbox::kernels
