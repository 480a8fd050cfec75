#pragma once

// Tells when a detector finds the objects, but describes them in another convention than the truth.
// None of the usual mix-ups moves a centre in x and y, so the boxes are paired by that.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "evaluation/pairs.hpp"
#include "yawbox/box.hpp"

namespace yawbox::evaluation {

struct Sighting {
  Box<double> prediction;
  Box<double> truth;
};

class ConventionCheck {
 public:
  bool has_enough() const { return sightings_.size() >= enough; }

  void add(const Box<double>& prediction, const Box<double>& truth) {
    if (!has_enough()) sightings_.push_back({prediction, truth});
  }

  /// Pairs each box of the truth with its nearest prediction for which `is_comparable(row of the
  /// predictions, row of the truth)`.
  template <class T, class IsComparable>
  void add_scene(View<const T> predictions, View<const T> truth,
                 const IsComparable& is_comparable) {
    if (has_enough()) return;
    nearest_.assign(truth.rows(), {reach, -1});
    pairs_.for_each(predictions, truth, reach,
                    [&](std::int32_t a, std::int32_t b, double distance) {
                      if (is_comparable(a, b)) nearest_[b] = std::min(nearest_[b], {distance, a});
                    });
    for (std::int32_t b = 0; b < truth.rows(); ++b) {
      if (nearest_[b].second < 0) continue;
      add(box_cast<double>(box_at(predictions, nearest_[b].second)),
          box_cast<double>(box_at(truth, b)));
    }
  }

  std::vector<std::string> notes() const;

 private:
  /// Several drives' worth, so that one straight road does not decide.
  static constexpr std::size_t enough = 50'000;
  /// Metres: more than a detector's usual error, and less than from one car to the next.
  static constexpr double reach = 1;

  std::vector<Sighting> sightings_;
  NearPairs pairs_;
  std::vector<std::pair<double, std::int32_t>> nearest_;
};

}  // namespace yawbox::evaluation
