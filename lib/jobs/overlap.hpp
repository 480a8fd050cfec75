#pragma once

#include "core/arguments.hpp"
#include "yawbox/geometry/pair.hpp"
#include "yawbox/view.hpp"

namespace yawbox::jobs {

template <class T>
struct Measures {
  View<const T> a, b;
  Measure measure;
  View<T> out;  ///< a matrix, or for aligned rows a column
};

template <class T>
Measures<T> all_pairs(const char* function, View<const T> a, View<const T> b, Measure measure,
                      View<T> out) {
  const detail::Arguments check(function);
  check.boxes("a", a);
  check.boxes("b", b);
  check.shape("out", out, a.rows(), b.rows());
  return {a, b, measure, out};
}

template <class T>
Measures<T> row_by_row(const char* function, View<const T> a, View<const T> b, Measure measure,
                       View<T> out) {
  const detail::Arguments check(function);
  check.boxes("a", a);
  check.boxes("b", b);
  check.rows("b", b, a.rows());
  return {a, b, measure, check.list("out", out, a.rows())};
}

/// Refuses a threshold, such as a percentage, that the measure can never exceed.
inline void check_attainable(const detail::Arguments& check, const char* name, Measure measure,
                             double threshold) {
  const bool has_unit = measure == Measure::intersection_area ||
                        measure == Measure::intersection_volume || measure == Measure::distance_bev;
  check.require(has_unit || threshold <= 1, name, "at most 1 for this measure", threshold);
}

/// For the functions that list the pairs whose measure is above a threshold.
inline void check_sparse(const detail::Arguments& check, Measure measure, double threshold) {
  check.require(threshold >= 0, "threshold", "at least 0", threshold);
  check_attainable(check, "threshold", measure, threshold);
  if (measure != Measure::distance_bev) return;
  check.fail(
      "measure must be one of overlap, since nearly all pairs are above a distance; "
      "use measure_boxes");
}

template <class T>
struct PrismOverlap {
  View<const T> a, b;
  View<T> volume, iou;
};

template <class T>
PrismOverlap<T> box3d_overlap(View<const T> a, View<const T> b, View<T> volume, View<T> iou) {
  const detail::Arguments check("box3d_overlap");
  check.table("corners_a", a, 24);
  check.table("corners_b", b, 24);
  check.shape("volume", volume, a.rows(), b.rows());
  check.shape("iou", iou, a.rows(), b.rows());
  return {a, b, volume, iou};
}

}  // namespace yawbox::jobs
