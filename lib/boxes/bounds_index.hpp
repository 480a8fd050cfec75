#pragma once

#include <algorithm>
#include <cstdint>

#include "core/scratch.hpp"
#include "core/spatial_sort.hpp"
#include "yawbox/geometry/box.hpp"

namespace yawbox::detail {

/// Finds the rectangles that meet a query. It is a plain tree, for code outside the kernels that
/// searches as it goes, and it lives as long as its scratch.
class BoundsIndex {
 public:
  using Bounds = geometry::Bounds<double>;

  /// `place_of(i)` gives a `Place`. One whose x or y is not finite is left out.
  struct Place {
    double x, y;
    double reach;  ///< along each axis; it may be infinite
  };
  template <class PlaceOf>
  BoundsIndex(std::int64_t count, const PlaceOf& place_of, Scratch& scratch)
      : sites_(scratch.take<Site<double>>(count)), nodes_(scratch.take<Bounds>(nodes_for(count))) {
    std::int64_t size = 0;
    for (std::int32_t i = 0; i < count; ++i) {
      const Place place = place_of(i);
      if (std::isfinite(place.x) && std::isfinite(place.y)) sites_[size++] = {place.x, place.y, i};
    }
    if (size > most_unsorted) spatial_sort(sites_, size, resolution, scratch.workspace());
    for (std::int64_t i = 0; i < size; ++i) nodes_[i] = bounds_of(place_of(sites_[i].index));
    starts_[1] = size;
    for (; starts_[top_ + 1] - starts_[top_] > fan_out; ++top_) {
      std::int64_t end = starts_[top_ + 1];
      for (std::int64_t i = 0; i < starts_[top_ + 1] - starts_[top_]; ++i) {
        const Bounds& child = nodes_[starts_[top_] + i];
        if (i % fan_out == 0) nodes_[end++] = child;
        nodes_[end - 1] = geometry::enclose(nodes_[end - 1], child);
      }
      starts_[top_ + 2] = end;
    }
  }

  /// The most scratch that it takes, with what sorting borrows.
  static std::int64_t scratch_bytes(std::int64_t count) {
    return room_for<Site<double>>(count) + room_for<Bounds>(nodes_for(count)) +
           spatial_sort_bytes(count);
  }

  /// Calls `visit(i)` for each place within reach of this one, in no useful order.
  template <class Visit>
  void search(const Place& place, const Visit& visit) const {
    descend(top_, 0, bounds_of(place), visit);
  }

 private:
  static constexpr std::int64_t fan_out = 8;
  static constexpr int max_levels = 12;  // 8^11 places, and the end of the last level
  /// Testing this many is quicker than sorting them.
  static constexpr std::int64_t most_unsorted = 32;
  /// In metres. Places that are nearer together need no order.
  static constexpr double resolution = 0.01;

  static std::int64_t nodes_for(std::int64_t count) {
    return count + count / (fan_out - 1) + max_levels;
  }
  static Bounds bounds_of(const Place& place) {
    return geometry::bounds_within(place.x, place.y, place.reach);
  }

  template <class Visit>
  void descend(int level, std::int64_t first, const Bounds& query, const Visit& visit) const {
    const Bounds* const nodes = nodes_ + starts_[level];
    const std::int64_t end = std::min(first + fan_out, starts_[level + 1] - starts_[level]);
    // One branch for each hit costs less than four for each node.
    unsigned hits = 0;
    for (std::int64_t i = first; i < end; ++i) {
      const double gap =
          std::max(std::max(nodes[i].min_x - query.max_x, query.min_x - nodes[i].max_x),
                   std::max(nodes[i].min_y - query.max_y, query.min_y - nodes[i].max_y));
      hits |= static_cast<unsigned>(gap <= 0) << (i - first);
    }
    for (; hits != 0; hits &= hits - 1) {
      const std::int64_t i = first + __builtin_ctz(hits);
      if (level == 0) {
        visit(sites_[i].index);
      } else {
        descend(level - 1, i * fan_out, query, visit);
      }
    }
  }

  Site<double>* sites_;
  Bounds* nodes_;  ///< level by level, from the places up
  std::int64_t starts_[max_levels + 1] = {};
  int top_ = 0;
};

}  // namespace yawbox::detail
