#include "yawbox/fusion.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "boxes/nms.hpp"
#include "core/radix_sort.hpp"
#include "reserve.hpp"
#include "yawbox/box.hpp"

namespace yawbox {
namespace fusion {
namespace {

using std::int32_t;
using std::int64_t;

constexpr int32_t no_row = -1;

/// Each box's source, and the sources' shares, which add up to 1.
class Sources {
 public:
  Sources(const FusionOptions& options, int64_t boxes, const detail::Arguments& check)
      : ids_(check.list_or_empty("sources", options.sources, boxes)) {
    if (options.weights && boxes > 0) check.together("weights", true, "sources", ids_.rows() > 0);
    const View<const double> weights = check.list_or_empty(
        "weights", options.weights, options.weights ? options.weights->size() : 0);
    check.require(weights.rows() <= max_fusion_sources, "the number of weights", "at most 256",
                  static_cast<double>(weights.rows()));
    int64_t count = options.weights ? weights.rows() : 1;
    for (int32_t row = 0; row < ids_.rows(); ++row) {
      const int32_t id = ids_(row);
      if (id < 0 || id >= (options.weights ? count : max_fusion_sources))
        check.element(false, "sources", row, "from 0, and below the number of weights or 256", id);
      count = std::max<int64_t>(count, id + 1);
    }
    double sum = 0;
    for (int64_t k = 0; k < count; ++k) {
      sum += shares_[k] = options.weights ? weights(k) : 1;
      check.element(shares_[k] > 0 && std::isfinite(sum), "weights", k, "finite and above 0",
                    shares_[k]);
    }
    for (int64_t k = 0; k < count; ++k) shares_[k] /= sum;
  }

  int32_t of(int32_t row) const { return ids_.rows() > 0 ? ids_(row) : 0; }
  double share(int32_t source) const { return shares_[source]; }

 private:
  View<const int32_t> ids_;
  std::array<double, max_fusion_sources> shares_;
};

/// The clusters are lists of rows, each from its best box on.
template <class T>
class Clusters {
 public:
  Clusters(View<const T> boxes, View<const T> scores, const Sources& sources, const int32_t* next)
      : boxes_(boxes), scores_(scores), sources_(sources), next_(next) {}

  T score(int32_t best) {
    for (int32_t row = best; row != no_row; row = next_[row]) {
      double& own = best_scores_[sources_.of(row)];
      own = std::max<double>(own, scores_(row));
    }
    double sum = 0;
    for (int32_t row = best; row != no_row; row = next_[row]) {
      const int32_t source = sources_.of(row);
      sum += sources_.share(source) * std::exchange(best_scores_[source], 0);
    }
    return static_cast<T>(sum);
  }

  /// It sums the differences from the best box, which keeps their digits far from the origin.
  Box<T> box(int32_t best) const {
    const auto first = box_cast<double>(box_at(boxes_, best));
    double sums[7] = {};
    double total = weight(best);
    double lead = total;  // of the best box's front over the other
    for (int32_t row = next_[best]; row != no_row; row = next_[row]) {
      const auto own = box_cast<double>(box_at(boxes_, row));
      double quarters = 0, side = 0;
      if (std::abs(own.yaw - first.yaw) > pi / 4) {
        quarters = std::rint((own.yaw - first.yaw) / (pi / 2));
        side = quarters - 4 * std::floor(quarters / 4);
      }
      const bool is_across = side == 1 || side == 3;
      const double differences[] = {own.x - first.x,
                                    own.y - first.y,
                                    own.z - first.z,
                                    (is_across ? own.dy : own.dx) - first.dx,
                                    (is_across ? own.dx : own.dy) - first.dy,
                                    own.dz - first.dz,
                                    own.yaw - first.yaw - quarters * (pi / 2)};
      const double share = weight(row);
      for (int col = 0; col < 7; ++col) sums[col] += share * differences[col];
      total += share;
      lead += is_across ? 0 : (1 - side) * share;
    }
    const auto mean = [&](int col) {
      return row_of(first)(0, col) + (total > 0 ? sums[col] / total : 0);
    };
    const double yaw = mean(6) - (lead < 0 ? std::copysign(pi, mean(6)) : 0);
    return box_cast<T>(Box<double>{mean(0), mean(1), mean(2), mean(3), mean(4), mean(5), yaw});
  }

 private:
  double weight(int32_t row) const { return sources_.share(sources_.of(row)) * scores_(row); }

  View<const T> boxes_, scores_;
  const Sources& sources_;
  const int32_t* next_;
  std::array<double, max_fusion_sources> best_scores_{};  ///< all 0 between calls
};

template <class T>
int64_t fuse(View<const T> boxes, View<const T> scores, const FusionOptions& options, View<T> fused,
             View<T> fused_scores, View<int32_t> best_rows, Workspace& workspace) {
  const detail::Arguments check("fuse_boxes");
  const int64_t rows = boxes.rows();
  check.boxes("boxes", boxes);
  detail::Scratch scratch(workspace);
  auto* const kept = scratch.take<int32_t>(rows);
  jobs::Nms<T> job = jobs::nms3d(boxes, scores, static_cast<T>(options.threshold),
                                 {options.mode, false, options.labels, options.batch, {}, {}},
                                 View<int32_t>(kept, rows), check);
  auto* const real_scores = scratch.take<T>(rows);
  for (int32_t row = 0; row < rows; ++row) {
    // Suppression drops what is scored NaN.
    const T score = real_scores[row] = is_padding(boxes, row) ? T{NAN} : job.scores(row);
    if (score < 0 || std::isinf(score))
      check.element(false, "scores", row, "finite and at least 0, as a probability is", score);
  }
  job.scores = View<const T>(real_scores, rows);
  const Sources sources(options, rows, check);
  check.shape("fused", fused, rows, 7);
  fused_scores = check.room("fused_scores", fused_scores, rows);
  best_rows = check.room("best_rows", best_rows, rows);

  auto* const suppressors = scratch.take<int32_t>(rows);
  auto* const next = scratch.take<int32_t>(rows);
  std::fill_n(suppressors, rows, no_row);
  std::fill_n(next, rows, no_row);
  const int64_t count = detail::suppress_and_tell(job, suppressors, workspace);
  for (int32_t row = 0; row < rows; ++row) {
    if (suppressors[row] != no_row) next[row] = std::exchange(next[suppressors[row]], row);
  }

  Clusters<T> clusters(boxes, job.scores, sources, next);
  auto* const own_scores = scratch.take<T>(count);
  auto* const order = scratch.take<detail::Keyed<detail::ScoreKey<T>>>(count);
  for (int32_t k = 0, scene_start = 0; k < count; ++k) {
    own_scores[k] = clusters.score(kept[k]);
    order[k] = {detail::descending_key(own_scores[k]), k};
    const bool goes_on =
        k + 1 < count && (job.scenes.rows() == 0 || job.scenes(kept[k + 1]) == job.scenes(kept[k]));
    if (goes_on) continue;
    detail::radix_sort(order + scene_start, k + 1 - scene_start, workspace);
    scene_start = k + 1;
  }
  for (int64_t k = 0; k < count; ++k) {
    const int32_t best = kept[order[k].index];
    const Box<T> box = next[best] == no_row ? box_at(boxes, best) : clusters.box(best);
    set_box(fused, k, box);
    fused_scores.set(k, own_scores[order[k].index]);
    best_rows.set(k, best);
  }
  return count;
}

}  // namespace
}  // namespace fusion

std::int64_t detail::fusion_bytes(const Limits& limits) {
  // Sorting the clusters takes less than the suppression, which sorts too.
  return 3 * room_for<std::int32_t>(limits.boxes) + room_for<double>(limits.boxes) +
         nms_bytes(limits);
}

std::int64_t fuse_boxes(View<const float> boxes, View<const float> scores,
                        const FusionOptions& options, View<float> fused, View<float> fused_scores,
                        View<std::int32_t> best_rows, Workspace& workspace) {
  return fusion::fuse(boxes, scores, options, fused, fused_scores, best_rows, workspace);
}
std::int64_t fuse_boxes(View<const double> boxes, View<const double> scores,
                        const FusionOptions& options, View<double> fused, View<double> fused_scores,
                        View<std::int32_t> best_rows, Workspace& workspace) {
  return fusion::fuse(boxes, scores, options, fused, fused_scores, best_rows, workspace);
}

}  // namespace yawbox
