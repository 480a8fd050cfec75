#pragma once

// Pairs of boxes from many scenes at once, such as the frames of a drive. Boxes of different scenes
// are never compared. These calls are for offline work: they allocate.

#include <cstdint>
#include <functional>
#include <vector>

#include "yawbox/overlap.hpp"

namespace yawbox {

/// `sparse_pairs` within each scene. `a_batch` and `b_batch` give each box's scene id, in any
/// order. The pairs name rows of `a` and `b`, and are ordered by `a` and then `b`.
YAWBOX_API std::vector<BoxPair<float>> pairs_within_scenes(View<const float> a,
                                                           View<const std::int32_t> a_batch,
                                                           View<const float> b,
                                                           View<const std::int32_t> b_batch,
                                                           Measure measure, float threshold = 0);
YAWBOX_API std::vector<BoxPair<double>> pairs_within_scenes(View<const double> a,
                                                            View<const std::int32_t> a_batch,
                                                            View<const double> b,
                                                            View<const std::int32_t> b_batch,
                                                            Measure measure, double threshold = 0);

/// Lists the pairs of one scene, as rows of the two tables of 7 columns that it is given.
template <class T>
using PairFinder = std::function<std::vector<BoxPair<T>>(View<const T> a, View<const T> b)>;

/// The same with a rule of your own, such as a distance. `find` is called for each scene that both
/// sets have. The pairs are ordered by `a`, and otherwise as `find` gave them.
YAWBOX_API std::vector<BoxPair<float>> pairs_within_scenes(View<const float> a,
                                                           View<const std::int32_t> a_batch,
                                                           View<const float> b,
                                                           View<const std::int32_t> b_batch,
                                                           const PairFinder<float>& find);
YAWBOX_API std::vector<BoxPair<double>> pairs_within_scenes(View<const double> a,
                                                            View<const std::int32_t> a_batch,
                                                            View<const double> b,
                                                            View<const std::int32_t> b_batch,
                                                            const PairFinder<double>& find);

}  // namespace yawbox
