// The default fit. The classic criteria measure from the outermost points, so that one mirror or
// stray return moves a whole side. Here a coarse search measures from sides that leave a few points
// out. Its best outlines then settle onto the faces by reweighted least squares, and the one that
// most points support wins.

#include "fitting/headings.hpp"

namespace yawbox::fitting {
namespace {

using kernels::fit_lanes;
using kernels::Outline;

constexpr int coarse_headings = 2 * fit_lanes;
constexpr int max_starts = 3;
/// The share of the points that may lie beyond each side.
constexpr double outlier_share = 0.04;

template <class T>
class Settler {
 public:
  Settler(const Cluster<T>& cluster, const std::optional<Window>& window, const Outline<T>& start)
      : cluster_(cluster), window_(window), outline_(start) {}

  /// Steps until the heading moves less than `precision`. Returns the support before the last step.
  T settle(T reach, int max_steps, T precision) {
    T support = 0;
    for (int i = 0; i < max_steps; ++i) {
      join_thin_sides(reach);
      const kernels::FaceSums<T> sums = cluster_.kernels->sum_faces(cluster_, outline_, reach);
      support = sums.support;
      std::copy_n(sums.weight, 4, weights_);
      if (!(step(sums, reach) > precision)) break;
    }
    return support;
  }

  /// A far side rests on the few points that end a face, and would keep them from it.
  void drop_far_sides(T reach) {
    for (int side = 0; side < 4; ++side) {
      if (3 * weights_[side] < weights_[side ^ 1]) drop(side, reach);
    }
  }

  const Outline<T>& outline() const { return outline_; }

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

  void drop(int side, T reach) { outline_.limits[side] = (side % 2 == 0 ? -reach : reach) * 1e12F; }

  /// One Gauss-Newton step in the heading and the four limits. Returns its size, as an angle.
  T step(const kernels::FaceSums<T>& sums, T reach) {
    T spread = sums.along_squared;
    T tilt = sums.along_across;
    for (int side = 0; side < 4; ++side) {
      if (!(sums.weight[side] > 0)) continue;
      const T mean_along = sums.along[side] / sums.weight[side];
      spread -= mean_along * sums.along[side];
      tilt -= mean_along * sums.across[side];
    }
    // The damping holds the heading still where no face has any length.
    const T damping = reach * reach + sums.along_squared * 1e-4F;
    T heading = outline_.heading - tilt / (spread + damping);
    if (!std::isfinite(heading)) return 0;
    if (window_) heading = static_cast<T>(std::clamp<double>(heading, window_->low, window_->high));
    const T turn = heading - outline_.heading;
    outline_.heading = heading;

    T size = std::abs(turn);
    for (int side = 0; side < 4; ++side) {
      if (!(sums.weight[side] > 0)) continue;
      const T shift = (sums.across[side] + turn * sums.along[side]) / sums.weight[side];
      outline_.limits[side] += shift;
      // A side that is still on its way may yet turn the outline.
      size = std::max(size, std::abs(shift) / reach * T{0.01F});
    }
    return size;
  }

  const Cluster<T>& cluster_;
  const std::optional<Window>& window_;
  Outline<T> outline_;
  T weights_[4] = {};
};

}  // namespace

template <class T>
double l_shape_heading(const Cluster<T>& cluster, const std::optional<Window>& window,
                       const FitOptions& options) {
  const Window range = window.value_or(Window{0, quarter_turn});
  const int count = range.high - range.low > quarter_turn / 2 ? coarse_headings : fit_lanes;
  const double step = (range.high - range.low) / count;
  Outline<T> outlines[coarse_headings];
  for (int i = 0; i < count; ++i)
    outlines[i].heading = static_cast<T>(range.low + (i + 0.5) * step);

  // A small object needs a smaller reach, or all its points would be near every side.
  const T width = cluster.high.x - cluster.low.x;
  const T depth = cluster.high.y - cluster.low.y;
  const T size = std::sqrt(width * width + depth * depth);
  const T reach = std::min(static_cast<T>(options.face_tolerance), size / 10);
  const T wide_reach = std::max(2 * reach, size * static_cast<T>(step) / 2);

  T supports[coarse_headings];
  const auto outliers = static_cast<T>(std::floor(outlier_share * (cluster.count + 10.0)));
  for (int first = 0; first < count; first += fit_lanes)
    cluster.kernels->trim_outlines(cluster, outliers, wide_reach, outlines + first,
                                   supports + first);

  Outline<T> best = outlines[0];
  T best_support = -1;
  T first_support = 0;
  for (int start = 0; start < max_starts; ++start) {
    const auto peak = static_cast<int>(std::max_element(supports, supports + count) - supports);
    if (start == 0) first_support = supports[peak];
    if (!(supports[peak] >= first_support * T{0.7F})) break;
    for (const int i : {peak - 1, peak, peak + 1}) {
      if (!window || (i >= 0 && i < count)) supports[(i + count) % count] = -1;
    }
    Settler<T> settler(cluster, window, outlines[peak]);
    settler.settle(wide_reach, 3, 2e-3F);
    settler.drop_far_sides(reach);
    const T support = settler.settle(reach, 4, 1e-3F);
    if (support > best_support) best = settler.outline(), best_support = support;
  }
  Settler<T> settler(cluster, window, best);
  settler.settle(reach, 20, 1e-5F);
  return settler.outline().heading;
}

template double l_shape_heading(const Cluster<float>&, const std::optional<Window>&,
                                const FitOptions&);
template double l_shape_heading(const Cluster<double>&, const std::optional<Window>&,
                                const FitOptions&);

}  // namespace yawbox::fitting
