#pragma once

// The passes over the points behind `observe_box`, with a point in each lane.

#include "kernels/cluster.hpp"

namespace yawbox::kernels {
namespace {

inline Real least_squared_distance(const Cluster<Real>& cluster, Vector2<Real> from) {
  Lanes nearest = infinity;
  for (int64_t i = 0; i < cluster.count; i += width) {
    const Lanes x = load(cluster.x + i) - from.x;
    const Lanes y = load(cluster.y + i) - from.y;
    nearest = min(x * x + y * y, nearest);
  }
  return least_lane(nearest);
}

inline BandPoints<Real> measure_band(const Band<Real>& shared, int64_t count, Real* places) {
  const Band<Real> band = shared;  // a copy, which the stores cannot alias
  const auto is_within = [](Lanes x, Extent<Real> extent) {
    return x >= Lanes(extent.low) && x <= Lanes(extent.high);
  };
  Span all;
  Span inner;
  LaneBits all_count{};
  LaneBits inner_count{};
  struct Moments {
    Lanes depth, depth_squared;
  } partial[sum_packs];
  for (int first = 0; first < fit_lanes; first += width) {
    Moments sums{};
    for (int64_t i = first; i < count; i += fit_lanes) {
      const Lanes depth = load(band.across + i) - band.side;
      const Mask is_in = is_within(depth, band.depths);
      const Lanes place = nan_unless(is_in, load(band.along + i));
      store(places + i, place);
      all.add_unless_nan(place);
      all_count = count_if(is_in, all_count);
      const Mask is_inner = is_within(place, band.inner);
      inner.add_unless_nan(nan_unless(is_inner, place));
      inner_count = count_if(is_inner, inner_count);
      const Lanes own = keep_if(is_inner, depth);
      sums = {sums.depth + own, sums.depth_squared + own * own};
    }
    partial[first / width] = sums;
  }
  return {{all.lowest(), all.highest()},
          lane(sum_of_lanes(to_lanes(all_count)), 0),
          {inner.lowest(), inner.highest()},
          lane(sum_of_lanes(to_lanes(inner_count)), 0),
          sum_of_parts([&](int k) { return partial[k].depth; }),
          sum_of_parts([&](int k) { return partial[k].depth_squared; })};
}

inline Extent<Real> trim_values(const Real* values, int64_t count, Extent<Real> all,
                                Real outliers) {
  constexpr int bisections = 11;  // to 2 mm of a car's length
  Span kept{all.low, all.high};
  Lanes step = kept.high - kept.low;
  for (int round = 0; outliers > 0 && round < bisections; ++round) {
    step = step * 0.5F;
    const Span trial{kept.low + step, kept.high - step};
    LaneBits below{};
    LaneBits above{};
    for (int64_t i = 0; i < count; i += width) {
      below = count_if(load(values + i) < trial.low, below);
      above = count_if(load(values + i) > trial.high, above);
    }
    kept = {select(sum_of_lanes(to_lanes(below)) <= Lanes(outliers), trial.low, kept.low),
            select(sum_of_lanes(to_lanes(above)) <= Lanes(outliers), trial.high, kept.high)};
  }
  return {lane(kept.low, 0), lane(kept.high, 0)};
}

}  // namespace
}  // namespace yawbox::kernels
