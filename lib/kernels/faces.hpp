#pragma once

// The passes over the points behind `FitMethod::l_shape`.

#include "kernels/headings.hpp"
#include "kernels/index_lists.hpp"
#include "yawbox/geometry/elementary.hpp"

namespace yawbox::kernels {
namespace {

/// Falls from 1 on a side to 0 at the reach. Its square is Tukey's biweight, and its cube the
/// support that those weights maximise.
YAWBOX_INLINE Lanes nearness(Lanes distance, Lanes inverse_reach) {
  const Lanes ratio = distance * inverse_reach;
  return max(mul_add(-ratio, ratio, Lanes(1.0F)), Lanes(0.0F));
}

/// The same for a point whatever the order, and but for rounding wherever the cluster lies. `scale`
/// gives the steps of a grid in a metre.
YAWBOX_INLINE LaneBits hash_of(const Vector3<Lanes>& offset, Real scale) {
  // A sum with this holds the nearest whole number in its low bits.
  constexpr Real shifter = is_double<Real> ? 0x1.8p52 : 0x1.8p23;
  const auto steps = [&](Lanes x) { return low_bits(x * scale + shifter) & 0xffffU; };
  // Odd multipliers that mix well, from MurmurHash3 and the golden ratio.
  const LaneBits sum = (steps(offset.x) << 16 | steps(offset.y)) * 0x9e3779b1U + steps(offset.z);
  const LaneBits mixed = (sum ^ sum >> 16) * 0x85ebca6bU;
  return (mixed ^ mixed >> 13) * 0xc2b2ae35U;
}

inline int64_t list_sample(const Cluster<Real>& shared, Real share, Real scale, int32_t* list) {
  const Cluster<Real> cluster = shared;  // a copy, which the stores cannot alias
  const Lanes limit = share * 0x1p24F;
  int32_t* end = list;
  LaneBits kinds{};
  for (int64_t i = 0; i < cluster.count; i += width) {
    const LaneBits hash = hash_of({load(cluster.local_x + i), load(cluster.local_y + i),
                                   load(cluster.z + i) - cluster.middle.z},
                                  scale);
    const Mask is_chosen = to_lanes(hash >> 8) < limit;
    end = append_indices<width>(end, bits(is_chosen) & first_lanes(cluster.count - i), i);
    kinds |= select(is_chosen, (LaneBits{} + 1) << (hash & 31), LaneBits{});
  }
  // It takes about a hundred different points to show all 32 kinds, however often each is repeated.
  uint32_t by_lane[width];
  store(by_lane, kinds);
  uint32_t shown = 0;
  for (const uint32_t own : by_lane) shown |= own;
  return shown == ~0U ? end - list : 0;
}

/// Moves each side inwards until `outliers` points lie beyond it, by bisection.
YAWBOX_INLINE void trim(const Cluster<Real>& cluster, Lanes outliers, Rectangles& rectangles) {
  constexpr int bisections = 5;  // enough for a start; the sides settle later
  Span& u = rectangles.u;
  Span& v = rectangles.v;
  // The bisection is over the root of the depth, since most sides move little.
  Lanes roots[4] = {0.0F, 0.0F, 0.0F, 0.0F};
  const auto moved = [](const Span& span, Lanes low_root, Lanes high_root) {
    return Span{mul_add(low_root * low_root, span.half(), span.low),
                mul_add(high_root * high_root, -span.half(), span.high)};
  };
  Lanes step = 0.5F;
  for (int round = 0; round < bisections; ++round, step = step * 0.5F) {
    const Span trial_u = moved(u, roots[0] + step, roots[1] + step);
    const Span trial_v = moved(v, roots[2] + step, roots[3] + step);
    LaneBits beyond[4] = {};
    for (int64_t i = 0; i < cluster.count; ++i) {
      const Vector2<Lanes> point = turned_point(cluster, i, rectangles.rotation);
      beyond[0] = count_if(point.x < trial_u.low, beyond[0]);
      beyond[1] = count_if(point.x > trial_u.high, beyond[1]);
      beyond[2] = count_if(point.y < trial_v.low, beyond[2]);
      beyond[3] = count_if(point.y > trial_v.high, beyond[3]);
    }
    for (int side = 0; side < 4; ++side)
      roots[side] = select(to_lanes(beyond[side]) <= outliers, roots[side] + step, roots[side]);
  }
  u = moved(u, roots[0], roots[1]);
  v = moved(v, roots[2], roots[3]);
}

inline void trim_outlines(const Cluster<Real>& cluster, Real outliers, Real reach,
                          Outline<Real>* outlines, Real* merits) {
  // In squared reaches. A variance below this is noise, and its logarithm must not run away.
  constexpr float variance_floor = 0.125F;
  // Small enough that the variances cannot outvote a clear face.
  constexpr float variance_weight = 0.15F;
  const Lanes inverse_reach = 1 / reach;
  for (int first = 0; first < fit_lanes; first += width) {
    Rectangles rectangles(cluster, make_lanes([&](int k) { return outlines[first + k].heading; }));
    const Lanes outer_variance = depth_variance(cluster, rectangles);
    if (outliers > 0) trim(cluster, outliers, rectangles);
    const auto add = [&](Lanes* sums, Lanes a, Lanes b) {
      const Lanes near = nearness(min(abs(a), abs(b)), inverse_reach);
      add_moments(sums, a, b);
      sums[5] = mul_add(near * near, near, sums[5]);
    };
    const Sums<6> sums = sum_depths<6>(cluster, rectangles, add);

    // Support picks out flat faces. Where there are none, as on a distant car's round nose, it
    // hardly varies, and the variances decide.
    const Lanes support = sums.of[5] / static_cast<Real>(cluster.count);
    const auto spread = [&](Lanes variance) {
      return variance * inverse_reach * inverse_reach + variance_floor;
    };
    const Lanes spreads = spread(outer_variance) * spread(variance_from(sums.of, cluster.count));
    store(merits + first, support - log(spreads) * variance_weight);
    store_quads([&](int k) { return outlines[first + k].limits; },
                {rectangles.u.low, rectangles.u.high, rectangles.v.low, rectangles.v.high});
  }
}

/// Here lanes hold points. Point i goes to partial sum i modulo `fit_lanes` on every tier.
inline FaceSums<Real> sum_faces(const Cluster<Real>& cluster, const Outline<Real>& outline,
                                Real reach) {
  const Rotation<Real> rotation = sincos(outline.heading);
  const Lanes inverse_reach = 1 / reach;

  const Real* const limits = outline.limits;
  const Vector2<Lanes> middle{(limits[0] + limits[1]) / 2, (limits[2] + limits[3]) / 2};

  FaceSums<Lanes> partial[sum_packs];
  for (int first = 0; first < fit_lanes; first += width) {
    FaceSums<Lanes> sums{};
    for (int64_t i = first; i < cluster.count; i += fit_lanes) {
      const Vector2<Lanes> point = unrotate<Lanes>(
          {load(cluster.local_x + i), load(cluster.local_y + i)}, {rotation.cos, rotation.sin});
      const Mask is_high_u = point.x > middle.x;
      const Mask is_high_v = point.y > middle.y;
      const Lanes from_u = point.x - select(is_high_u, Lanes(limits[1]), Lanes(limits[0]));
      const Lanes from_v = point.y - select(is_high_v, Lanes(limits[3]), Lanes(limits[2]));
      const Mask is_u = abs(from_u) < abs(from_v);
      const Lanes across = select(is_u, from_u, from_v);
      const Lanes along = select(is_u, point.y, -point.x);
      Lanes near = nearness(across, inverse_reach);
      if (i + width > cluster.count)
        near = keep_if(lane_numbers() < Lanes(static_cast<Real>(cluster.count - i)), near);

      const Lanes weight = near * near;
      const Mask is_side[] = {is_u && !is_high_u, is_u && is_high_u, !is_u && !is_high_v,
                              !is_u && is_high_v};
#pragma GCC unroll 4
      for (int side = 0; side < 4; ++side) {
        const Lanes share = keep_if(is_side[side], weight);
        sums.weight[side] = sums.weight[side] + share;
        sums.along[side] = mul_add(share, along, sums.along[side]);
        sums.across[side] = mul_add(share, across, sums.across[side]);
      }
      sums.along_squared = mul_add(weight * along, along, sums.along_squared);
      sums.across_squared = mul_add(weight * across, across, sums.across_squared);
      sums.along_across = mul_add(weight * along, across, sums.along_across);
    }
    partial[first / width] = sums;
  }

  const auto total = [&](const auto& member) YAWBOX_INLINED {
    return sum_of_parts([&](int k) { return member(partial[k]); });
  };
  FaceSums<Real> sums;
  for (int side = 0; side < 4; ++side) {
    sums.weight[side] = total([=](const auto& part) { return part.weight[side]; });
    sums.along[side] = total([=](const auto& part) { return part.along[side]; });
    sums.across[side] = total([=](const auto& part) { return part.across[side]; });
  }
  sums.along_squared = total([](const auto& part) { return part.along_squared; });
  sums.across_squared = total([](const auto& part) { return part.across_squared; });
  sums.along_across = total([](const auto& part) { return part.along_across; });

  return sums;
}

}  // namespace
}  // namespace yawbox::kernels
