#pragma once

#include <cstdint>
#include <vector>

#include "kernels/dispatch.hpp"
#include "yawbox/geometry/box.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox::evaluation {

/// Finds the overlapping pairs of one scene after another.
template <class T>
class ScenePairs {
 public:
  /// Calls `visit(row of a, row of b, IoU)`, by `a` and then `b`, for at least all pairs that
  /// overlap.
  template <class Visit>
  void for_each(View<const T> a, View<const T> b, Measure measure, Workspace& workspace,
                const Visit& visit) {
    const auto visit_all = [&](const BoxPair<T>* pairs, std::int64_t count) {
      for (std::int64_t k = 0; k < count; ++k) visit(pairs[k].a, pairs[k].b, pairs[k].value);
    };
    const kernels::Kernels<T>& kernels = kernels::kernels_for<T>(workspace);
    if (a.rows() * b.rows() > most_listed_pairs) {
      return kernels.sparse_pairs(a, b, measure, T(0), visit_all, workspace);
    }
    list_near_pairs(a, b);
    const auto count = static_cast<std::int64_t>(pairs_.size());
    if (count == 0) return;
    const View<T> values(&pairs_.front().value, count, 1, sizeof(BoxPair<T>), sizeof(T));
    kernels.measure_aligned(
        {{boxes_a_.data(), count, 7}, {boxes_b_.data(), count, 7}, measure, values}, workspace);
    visit_all(pairs_.data(), count);
  }

 private:
  /// Up to here, trying every pair costs less than a tree and a sine and cosine for each box.
  static constexpr std::int64_t most_listed_pairs = 4096;

  void list_near_pairs(View<const T> a, View<const T> b) {
    bounds_.clear();
    for (std::int32_t j = 0; j < b.rows(); ++j)
      bounds_.push_back(bounds_at_any_yaw(geometry::box_at(b, j)));
    pairs_.clear();
    boxes_a_.clear();
    boxes_b_.clear();
    for (std::int32_t i = 0; i < a.rows(); ++i) {
      const geometry::Bounds<T> own = bounds_at_any_yaw(geometry::box_at(a, i));
      for (std::int32_t j = 0; j < b.rows(); ++j) {
        if (!meet(own, bounds_[j])) continue;
        pairs_.push_back({i, j, 0});
        for (int col = 0; col < 7; ++col) {
          boxes_a_.push_back(a(i, col));
          boxes_b_.push_back(b(j, col));
        }
      }
    }
  }

  std::vector<geometry::Bounds<T>> bounds_;
  std::vector<BoxPair<T>> pairs_;
  std::vector<T> boxes_a_;
  std::vector<T> boxes_b_;
};

}  // namespace yawbox::evaluation
