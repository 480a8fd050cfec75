#pragma once

// How Waymo compares a prediction with a label.

#include <cstdint>
#include <vector>

#include "evaluation/pairs.hpp"
#include "yawbox/waymo.hpp"

namespace yawbox::evaluation::waymo {

/// Two boxes that overlap; in `let`, once the prediction has moved along its line of sight.
struct Pair {
  std::int32_t prediction;
  std::int32_t truth;
  float iou;
  float affinity;
  bool may_match;

  std::int32_t weight() const;
};

class PairSearch {
 public:
  explicit PairSearch(WaymoMode mode) : mode_(mode) {}

  /// For boxes of one type. The pairs are by prediction and then by truth, and last until the next
  /// call.
  const std::vector<Pair>& find(const std::vector<Box<double>>& predictions,
                                const std::vector<Box<double>>& truth, int type,
                                Workspace& workspace);

 private:
  void prepare(const std::vector<Box<double>>& boxes, std::vector<Box<double>>& prepared) const;
  void find_along_sight(float least_iou);

  WaymoMode mode_;
  std::vector<Box<double>> predictions_;
  std::vector<Box<double>> truth_;
  OverlappingPairs<double> overlapping_;
  std::vector<Pair> pairs_;
};

/// From 0 for opposite headings to 1 for equal ones.
float heading_accuracy(double a, double b);

}  // namespace yawbox::evaluation::waymo
