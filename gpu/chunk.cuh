#pragma once

// NMS settles boxes a chunk at a time, in their order of visit. A box's rivals are the better boxes
// of its chunk that would suppress it if they were kept.

#include "layouts.hpp"
#include "sort.cuh"
#include "yawbox/geometry/pair.hpp"

namespace yawbox::cuda {

/// Greedy suppression of boxes that are given with their ranks.
struct Suppression {
  SuppressScratch scratch;
  Count count;
  NmsMode mode;
  int32_t enough;  ///< once this many are kept, the rest may go unvisited
};

inline constexpr int32_t no_rival = INT32_MAX;

/// Boxes are numbered from the chunk's first.
struct Chunk {
  Suppression job;
  int32_t first;  ///< rank
  int32_t room;

  __device__ int kept_before() const { return first == 0 ? 0 : *job.scratch.kept_count; }

  /// 0 or less if there is nothing more to do.
  __device__ int size() const {
    return kept_before() >= job.enough ? 0 : min(job.count.get() - first, room);
  }

  __device__ bool is_struck(int box) const { return job.scratch.struck[first + box] != 0; }
  __device__ int32_t& best_rival(int box) const { return job.scratch.best_rival[first + box]; }

  /// False for a box that is struck, or whose best rival has none and so is certain to be kept. At
  /// a low threshold that leaves few.
  __device__ bool has_chance(int box) const {
    if (is_struck(box)) return false;
    const int32_t best = best_rival(box);
    return best == no_rival || best_rival(best) != no_rival;
  }

  /// A box's rivals in its own panel or an earlier one. They are set unless it is struck.
  __device__ PanelBits& rivals(int box, int panel) const {
    const auto own = static_cast<unsigned>(box);
    return job.scratch.rivals[(triangle(own / panel_size) + panel) * panel_size + own % panel_size];
  }
};

/// Queues the launches that strike the boxes which an earlier chunk's kept ones suppress, find the
/// rivals of the rest, and list the pairs of rivals that both have a chance.
template <class To>
void find_rivals(const Chunk& chunk, To& queue);

}  // namespace yawbox::cuda
