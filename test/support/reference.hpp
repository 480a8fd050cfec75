#pragma once

// Textbook polygon geometry in long double, which shares nothing with the library's formulas.

#include <algorithm>
#include <string>
#include <vector>

#include "support/table.hpp"
#include "yawbox/geometry/pair.hpp"

namespace yawbox::test {

inline constexpr Measure all_measures[] = {Measure::iou_bev,
                                           Measure::iou3d,
                                           Measure::iou_nearest_bev,
                                           Measure::giou_bev,
                                           Measure::giou3d,
                                           Measure::coverage_bev,
                                           Measure::coverage3d,
                                           Measure::intersection_area,
                                           Measure::intersection_volume,
                                           Measure::overlaps_bev,
                                           Measure::overlaps3d,
                                           Measure::distance_bev};
inline constexpr Measure measures_with_gradients[] = {
    Measure::iou_bev,  Measure::iou3d,  Measure::iou_nearest_bev,
    Measure::giou_bev, Measure::giou3d, Measure::distance_bev};

using Exact = long double;

struct ExactPoint {
  Exact x, y;
};
using Polygon = std::vector<ExactPoint>;

/// Polygons are convex and run counter-clockwise.
Exact area_of(const Polygon& polygon);
Polygon intersection_of(Polygon subject, const Polygon& clip);
Polygon hull_of(Polygon points);

/// IoU, GIoU, intersection, coverage or distance of two valid boxes, in float or double.
template <class T>
Exact exact_measure(Measure measure, const T* a, const T* b);

/// The larger side ratio of two footprints.
double side_ratio(const float* a, const float* b);

/// The promised bound on the error of IoU, in float or double.
template <class T>
double iou_bound(double ratio) {
  return sizeof(T) == sizeof(float) ? 2e-6 + 1e-7 * ratio : 1e-12 * std::max(1.0, ratio / 100);
}

/// Row i of `a` goes with row i of `b`.
struct PairFamily {
  std::string name;
  Table<float> a, b;
};

/// Poses in which overlap routines go wrong.
std::vector<PairFamily> hard_families(std::int64_t pairs_each, std::uint64_t seed);

/// test/data/hard/iou_pairs.csv
struct HardPairs {
  std::vector<std::string> ids, kinds;
  Table<float> a, b;
  Table<double> iou;  ///< from above, and in 3D
};
HardPairs hard_pairs();

}  // namespace yawbox::test
