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
  using Indices = int32_t __attribute__((vector_size(width < 4 ? 16 : 4 * width)));
  constexpr int64_t step = sizeof(Indices) / sizeof(int32_t);
  for (int64_t i = 0; i < count; i += step) {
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
  const Solid<Real>* solids_a = solids_for_measure(a, measure, scratch);
  const Solid<Real>* solids_b = solids_for_measure(b, measure, scratch);
  const auto tree = BoundsTree::over(solids_b, b.rows(), a.rows(), scratch);
  const BoundsTree::Lists lists = tree.take_lists(scratch);

  auto* values = scratch.take<Real>(b.rows() + list_padding);
  auto* partners = scratch.take<int32_t>(b.rows() + list_padding);
  auto* ranks = scratch.take<int32_t>(b.rows() + list_padding);
  auto* pairs = scratch.take<BoxPair<Real>>(b.rows());
  for (int32_t i = 0; i < a.rows(); ++i) {
    const auto near = tree.search(broadcast(culling_bounds(solids_a[i])), lists);
    OneToMany(measure, solids_a[i], true)
        .measure(tree.solids(), near.positions, near.count, values);
    int64_t count = 0;
    for (int64_t first = 0; first < near.count; first += max_run) {
      int32_t above[max_run + list_padding];
      const int64_t found = list_where(least(max_run, near.count - first), above, [&](int64_t k) {
        return bits(load(values + first + k) > Lanes(threshold));
      });
      for (int64_t k = 0; k < found; ++k, ++count) {
        values[count] = values[first + above[k]];
        partners[count] = tree.index_at(near.positions[first + above[k]]);
      }
    }
    if (count == 0) continue;
    rank_indices(partners, count, ranks, workspace);
    for (int64_t k = 0; k < count; ++k) pairs[ranks[k]] = {i, partners[k], values[k]};
    sink(pairs, count);
  }
}

inline int64_t sparse_pairs_bytes(int64_t boxes) {
  const int64_t padded = boxes + list_padding;
  const int64_t row =
      room_for<Real>(padded) + 2 * room_for<int32_t>(padded) + room_for<BoxPair<Real>>(boxes);
  const int64_t ranking =
      room_for<detail::Keyed<uint32_t>>(boxes) + detail::radix_sort_bytes<uint32_t>(boxes);
  return 2 * solids_bytes(boxes) + BoundsTree::scratch_bytes(boxes) +
         BoundsTree::lists_bytes(boxes) + row + ranking;
}

}  // namespace
}  // namespace yawbox::kernels
