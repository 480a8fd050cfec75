#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "evaluation/kitti/pairs.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox::evaluation::kitti {

/// Finds the shapes of a second list that each of a first may match, in the image or on the ground.
class Candidates {
 public:
  /// Pairs that lie apart on the ground matter only if their image boxes have an IoU above
  /// `least_image_iou`.
  void find(const std::vector<Shape>& a, const std::vector<Shape>& b, double least_image_iou,
            Workspace& workspace) {
    b_count_ = b.size();
    takes_all_ = a.size() * b.size() <= most_tried_pairs;
    if (takes_all_) return;
    pairs_.clear();
    add_pairs(a, b, workspace, [](const Shape& shape) { return shape.box; });
    const auto on_ground = static_cast<std::ptrdiff_t>(pairs_.size());

    // At that IoU, boxes still overlap when they are shrunk about their centres to this share.
    constexpr double rounding = 0.01;
    const double share = (1 - least_image_iou) / (1 + least_image_iou) + rounding;
    add_pairs(a, b, workspace, [=](const Shape& shape) {
      const auto [left, top, right, bottom] = shape.image;
      return Box<double>{left / 2 + right / 2,
                         top / 2 + bottom / 2,
                         0,
                         share * (right - left),
                         share * (bottom - top),
                         0,
                         0};
    });
    std::inplace_merge(pairs_.begin(), pairs_.begin() + on_ground, pairs_.end());
    pairs_.erase(std::unique(pairs_.begin(), pairs_.end()), pairs_.end());
  }

  /// Calls `visit(row of b)`, rising.
  template <class Visit>
  void for_each(std::size_t a_row, const Visit& visit) const {
    if (takes_all_) {
      for (std::size_t b_row = 0; b_row < b_count_; ++b_row) visit(b_row);
      return;
    }
    for (auto pair = std::lower_bound(pairs_.begin(), pairs_.end(), Pair{a_row, 0});
         pair != pairs_.end() && pair->first == a_row; ++pair) {
      visit(pair->second);
    }
  }

 private:
  using Pair = std::pair<std::size_t, std::size_t>;

  /// Up to here, trying every pair costs less than two searches.
  static constexpr std::size_t most_tried_pairs = 4096;

  template <class BoxOf>
  void add_pairs(const std::vector<Shape>& a, const std::vector<Shape>& b, Workspace& workspace,
                 const BoxOf& box_of) {
    a_boxes_.resize(a.size());
    b_boxes_.resize(b.size());
    std::transform(a.begin(), a.end(), a_boxes_.begin(), box_of);
    std::transform(b.begin(), b.end(), b_boxes_.begin(), box_of);
    sparse_pairs(a_boxes_, b_boxes_, Measure::overlaps_bev, 0.0, found_, workspace);
    for (const BoxPair<double>& pair : found_) pairs_.emplace_back(pair.a, pair.b);
  }

  bool takes_all_ = true;
  std::size_t b_count_ = 0;
  std::vector<Pair> pairs_;
  std::vector<Box<double>> a_boxes_;
  std::vector<Box<double>> b_boxes_;
  std::vector<BoxPair<double>> found_;
};

}  // namespace yawbox::evaluation::kitti
