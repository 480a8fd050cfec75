// The search of Zhang, Xu, Dong and Dolan (2017): try headings a step apart, and keep the best.

#include "fitting/headings.hpp"

namespace yawbox::fitting {
namespace {

using kernels::fit_lanes;

/// A quarter turn at the finest step, in whole packs.
constexpr int max_headings =
    (static_cast<int>(quarter_turn / finest_step) / fit_lanes + 1) * fit_lanes;
/// Scores within this share of the best differ by rounding alone.
constexpr float score_tolerance = 1e-6F;
/// In steps. Keeps a step that divides a range, but for rounding, from gaining or losing a heading.
constexpr double count_slack = 1e-4;
/// Two rounds divide the step by 64, which is finer than a sensor's noise lets a heading be known.
constexpr int refining_rounds = 2;

/// The first and the last of a run of samples. In a ring the last may be past the end.
struct Plateau {
  int first, last;
};

/// The longest run of scores that equal the best up to rounding.
template <class T>
Plateau best_plateau(const T* scores, int count, bool is_ring) {
  T best = -geometry::infinity;
  for (int i = 0; i < count; ++i) best = geometry::max(scores[i], best);
  const T enough = best - std::abs(best) * T{score_tolerance};
  const auto is_best = [&](int i) { return scores[i < count ? i : i - count] >= enough; };

  Plateau longest{0, -1};
  for (int first = 0; first < count; ++first) {
    if (!is_best(first)) continue;
    const int end = is_ring ? first + count : count;
    int last = first;
    while (last + 1 < end && is_best(last + 1)) ++last;
    if (last - first > longest.last - longest.first) longest = {first, last};
    first = last;
  }
  return longest.last < 0 ? Plateau{0, count - 1} : longest;
}

}  // namespace

template <class T>
std::optional<double> search_heading(const Cluster<T>& cluster, kernels::Criterion criterion,
                                     const std::optional<Window>& window,
                                     const FitOptions& options) {
  T scores[max_headings] = {};
  const auto search = [&](int count, bool is_ring, const auto& heading_at) {
    for (int first = 0; first < count; first += fit_lanes) {
      T headings[fit_lanes];
      for (int k = 0; k < fit_lanes; ++k) headings[k] = static_cast<T>(heading_at(first + k));
      cluster.kernels->score_headings(cluster, criterion, static_cast<T>(options.min_distance),
                                      headings, scores + first);
    }
    return best_plateau(scores, count, is_ring);
  };

  // A window's headings lie evenly about its middle; others start at 0.
  double step = options.step;
  int count = static_cast<int>(std::ceil(quarter_turn / step - count_slack));
  double start = 0;
  if (window) {
    const int each_way = static_cast<int>((window->high - window->low) / 2 / step + count_slack);
    count = 2 * each_way + 1;
    start = (window->low + window->high) / 2 - each_way * step;
  }
  const auto coarse = [&](int i) {
    return i < count ? start + i * step : start + quarter_turn + (i - count) * step;
  };
  const Plateau plateau = search(count, !window, coarse);
  if (count > 1 && plateau.last - plateau.first + 1 == count) return std::nullopt;

  // Each round looks outwards from both ends of the best run, eight times as finely.
  Window best{coarse(plateau.first), coarse(plateau.last)};
  constexpr int half = fit_lanes / 2;
  for (int round = 0; options.refine && round < refining_rounds; ++round) {
    step /= half;
    const auto fine = [&](int i) {
      const double heading =
          i < half ? best.low - (half - 1 - i) * step : best.high + (i - half) * step;
      return window ? geometry::clamp(heading, window->low, window->high) : heading;
    };
    const Plateau finer = search(fit_lanes, false, fine);
    best = {fine(finer.first), fine(finer.last)};
  }
  return (best.low + best.high) / 2;
}

template std::optional<double> search_heading(const Cluster<float>&, kernels::Criterion,
                                              const std::optional<Window>&, const FitOptions&);
template std::optional<double> search_heading(const Cluster<double>&, kernels::Criterion,
                                              const std::optional<Window>&, const FitOptions&);

}  // namespace yawbox::fitting
