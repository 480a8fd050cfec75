// The default fit. The classic criteria measure from the outermost points, so that one mirror or
// stray return moves a whole side. Here a coarse search measures from sides that leave a few points
// out, and its best outline then settles onto the faces by reweighted least squares.

#include "fitting/headings.hpp"

namespace yawbox::fitting {
namespace {

using kernels::fit_lanes;
using kernels::Outline;

/// How far the coarse search's heading is taken to be off.
constexpr double coarse_error = 2 * pi / 180;

/// An object is at least this many reaches across, or all its points would be near every side.
constexpr int least_reaches_across = 10;
/// The coarse outline is off by more than a face's noise, so at first it reaches this much farther.
constexpr float wide_reach_factor = 2.5F;

/// When to stop settling: after `max_steps`, or once a step is below `precision`, in radians.
struct Effort {
  int max_steps;
  float precision;
};
/// The wide reach need only bring the faces within the narrow one.
constexpr Effort rough{4, 2e-3F};
/// Far below what a sensor resolves. The cap bounds the time on a cluster with no faces.
constexpr Effort fine{20, 1e-5F};

/// A side is the far one if its opposite has over this many times its weight.
constexpr int far_side_ratio = 3;
/// In reaches: a dropped side goes where it is no point's nearest, yet its square stays finite.
constexpr float dropped_distance = 1e12F;
/// A share of the faces' moment. It outweighs the rounding of a spread that cancels to nothing.
constexpr float relative_damping = 1e-4F;
/// A side that is still on its way may yet turn the outline, so a shift by one reach counts as this
/// turn, in radians.
constexpr float turn_per_shift = 0.01F;

template <class T>
class Settler {
 public:
  Settler(const Cluster<T>& cluster, const std::optional<Window>& window, const Outline<T>& start,
          T expected_heading)
      : cluster_(cluster), window_(window), outline_(start), expected_heading_(expected_heading) {}

  void settle(T reach, Effort effort) {
    for (int i = 0; i < effort.max_steps; ++i) {
      join_thin_sides(reach);
      sums_ = cluster_.kernels->sum_faces(cluster_, outline_, reach);
      if (!(step(reach) > effort.precision)) return;
    }
  }

  /// A far side rests on the few points that end a face, and would keep them from it.
  void drop_far_sides(T reach) {
    for (int side = 0; side < 4; ++side) {
      if (far_side_ratio * sums_.weight[side] < sums_.weight[side ^ 1]) drop(side, reach);
    }
  }

  T heading() const { return outline_.heading; }

 private:
  /// Two opposite sides within reach of each other would share one face's noise between them.
  void join_thin_sides(T reach) {
    T* const limits = outline_.limits;
    for (const int low : {0, 2}) {
      if (limits[low + 1] - limits[low] > reach) continue;
      limits[low] = (limits[low] + limits[low + 1]) / 2;
      drop(low + 1, reach);
    }
  }

  void drop(int side, T reach) {
    outline_.limits[side] = (side % 2 == 0 ? -reach : reach) * dropped_distance;
  }

  /// The least-squares turn, with each side free to shift.
  T best_turn(T reach) const {
    T weight = 0;
    T spread = sums_.along_squared;
    T tilt = sums_.along_across;
    T scatter = sums_.across_squared;
    for (int side = 0; side < 4; ++side) {
      if (!(sums_.weight[side] > 0)) continue;
      const T mean_along = sums_.along[side] / sums_.weight[side];
      weight += sums_.weight[side];
      spread -= mean_along * sums_.along[side];
      tilt -= mean_along * sums_.across[side];
      scatter -= sums_.across[side] / sums_.weight[side] * sums_.across[side];
    }
    // Short, thick faces say less than the coarse search did, so its heading serves as a prior.
    const T prior = std::max(scatter, T{0}) / weight / static_cast<T>(coarse_error * coarse_error);
    const T damping = reach * reach + sums_.along_squared * relative_damping;
    return (prior * (expected_heading_ - outline_.heading) - tilt) / (spread + prior + damping);
  }

  /// One Gauss-Newton step in the heading and the limits. Returns its size.
  T step(T reach) {
    T heading = outline_.heading + best_turn(reach);
    if (!std::isfinite(heading)) return 0;
    if (window_) heading = static_cast<T>(std::clamp<double>(heading, window_->low, window_->high));
    const T turn = heading - outline_.heading;
    outline_.heading = heading;

    T size = std::abs(turn);
    for (int side = 0; side < 4; ++side) {
      if (!(sums_.weight[side] > 0)) continue;
      const T shift = (sums_.across[side] + turn * sums_.along[side]) / sums_.weight[side];
      outline_.limits[side] += shift;
      size = std::max(size, std::abs(shift) / reach * T{turn_per_shift});
    }
    return size;
  }

  const Cluster<T>& cluster_;
  const std::optional<Window>& window_;
  Outline<T> outline_;
  T expected_heading_;
  kernels::FaceSums<T> sums_{};
};

/// Where a parabola through the best merit and its neighbours peaks, in steps from the best.
template <class T>
double peak_offset(const T* merits, int best, bool is_ring) {
  if (!is_ring && (best == 0 || best == fit_lanes - 1)) return 0;
  const double before = merits[(best + fit_lanes - 1) % fit_lanes];
  const double after = merits[(best + 1) % fit_lanes];
  const double bend = 2 * merits[best] - before - after;
  return bend > 0 ? (after - before) / (2 * bend) : 0;
}

}  // namespace

template <class T>
double l_shape_heading(const Cluster<T>& cluster, const std::optional<Window>& window,
                       const FitOptions& options) {
  const Window range = window.value_or(Window{0, quarter_turn});
  const double step = (range.high - range.low) / fit_lanes;
  Outline<T> outlines[fit_lanes];
  for (int i = 0; i < fit_lanes; ++i)
    outlines[i].heading = static_cast<T>(range.low + (i + 0.5) * step);

  const T width = cluster.high.x - cluster.low.x;
  const T depth = cluster.high.y - cluster.low.y;
  const T size = std::sqrt(width * width + depth * depth);
  const T reach = std::min(static_cast<T>(options.face_tolerance), size / least_reaches_across);
  // On a long object, half a step takes the ends of a face out of the usual reach.
  const T wide_reach = std::max(reach * T{wide_reach_factor}, size * static_cast<T>(step) / 2);

  T merits[fit_lanes];
  const auto outliers = static_cast<T>(outliers_among(cluster.count));
  cluster.kernels->trim_outlines(cluster, outliers, wide_reach, outlines, merits);
  const auto best = static_cast<int>(std::max_element(merits, merits + fit_lanes) - merits);
  const double expected = outlines[best].heading + step * peak_offset(merits, best, !window);

  Settler<T> settler(cluster, window, outlines[best], static_cast<T>(expected));
  settler.settle(wide_reach, rough);
  settler.drop_far_sides(reach);
  settler.settle(reach, fine);
  return settler.heading();
}

template double l_shape_heading(const Cluster<float>&, const std::optional<Window>&,
                                const FitOptions&);
template double l_shape_heading(const Cluster<double>&, const std::optional<Window>&,
                                const FitOptions&);

}  // namespace yawbox::fitting
