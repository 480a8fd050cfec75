#pragma once

// What the topics ask of a tier. Arguments have been checked, and no input is empty.

#include <cstdint>

#include "core/callback.hpp"
#include "core/radix_sort.hpp"
#include "core/scratch.hpp"
#include "jobs/heads.hpp"
#include "jobs/overlap.hpp"
#include "jobs/paths.hpp"
#include "jobs/points.hpp"
#include "jobs/rowwise.hpp"
#include "kernels/fitting.hpp"
#include "yawbox/geometry/box.hpp"
#include "yawbox/geometry/pair.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/points.hpp"
#include "yawbox/view.hpp"

namespace yawbox::kernels {

/// The most entries that a kernel writes, or reads, past the end of a list of indices.
inline constexpr std::int64_t list_padding = 16;

/// Takes pairs in their final order, some at a time.
template <class T>
using PairSink = detail::Callback<const BoxPair<T>*, std::int64_t>;

/// Valid boxes that can suppress each other.
template <class T>
struct NmsGroup {
  const geometry::Solid<T>* solids;
  const detail::ScoreKey<T>* keys;  ///< one for each solid
  const std::int32_t* rows;         ///< indices into both; of equal keys, the earlier here wins
  std::int64_t count;
  NmsMode mode;
  T threshold;
  std::int64_t max_keep;  ///< at least 1
  /// Null, or by row: where to write the best kept row that suppresses it.
  std::int32_t* suppressors;
};

struct MakeRays;
struct PlacePoints;
struct MotionKernels;

using yawbox::PointInBox;

/// Takes some pairs and their count. Every pair comes once, in no fixed order. Threads call it at
/// the same time, but never about the same point.
using PointSink = detail::Callback<const PointInBox*, std::int64_t>;

template <class T>
struct PointQuery : jobs::Points<T> {
  PointSink sink;
  /// A row of boxes for each thread. If it is given, pairs are added up here and skip `sink`.
  std::int32_t* counts = nullptr;
  std::int64_t counts_stride = 0;
};

template <class T>
struct AnchorIndex {
  View<const T> anchors;
  Measure measure;
  const void* run_bounds;  ///< from `Kernels::index_anchors`
};

/// Takes the first anchor of a run, a bit for each of its anchors with an IoU above 0, and the
/// IoUs.
template <class T>
using AnchorSink = detail::Callback<std::int32_t, std::uint32_t, const T*>;

/// A logit, and the same rounded down to float16.
struct LogitFloor {
  float value;
  Half half;
};
/// A head is scanned in parts of this size, between which its floor can rise.
inline constexpr std::int64_t max_scanned_units = 32768;

/// Writes the candidates among `count` units whose score is above `cutoff`; returns their number.
/// There must be room for whole packs.
template <class Job>
using AdmitUnits = std::int64_t (*)(const Job&, const std::int32_t* units, std::int64_t count,
                                    float cutoff, jobs::Candidate*);

/// For `Kernels::rescore`: each candidate under the label that it has.
inline constexpr std::int32_t own_label = -1;

template <class Job>
struct RowKernel {
  void (*run)(const Job&, const Workspace&);
};
template <class... Jobs>
struct RowKernels : RowKernel<Jobs>... {};

/// The most scratch that each kernel takes, given the most rows in any of its arrays.
struct ScratchNeeds {
  std::int64_t (*measure_matrix)(std::int64_t boxes);
  std::int64_t (*sparse_pairs)(std::int64_t boxes);
  std::int64_t (*overlap_prisms)(std::int64_t boxes);
  std::int64_t (*check_paths)(std::int64_t boxes);
  std::int64_t (*solids)(std::int64_t boxes);
  std::int64_t (*suppress)(std::int64_t boxes);
  std::int64_t (*find_points)(std::int64_t points, std::int64_t boxes);
  std::int64_t (*index_anchors)(std::int64_t anchors);
};

template <class T>
struct Kernels {
  using In = View<const T>;

  void (*measure_matrix)(const jobs::Measures<T>&, Workspace&);
  void (*measure_aligned)(const jobs::Measures<T>&, Workspace&);
  void (*sparse_pairs)(In a, In b, Measure, T threshold, PairSink<T>, Workspace&);
  void (*overlap_prisms)(const jobs::PrismOverlap<T>&, Workspace&);
  void (*collision_matrix)(const jobs::CollisionTimes<T>&, Workspace&);
  /// There may be no obstacles.
  void (*check_paths)(const jobs::Paths<T>&, Workspace&);

  const geometry::Solid<T>* (*solids_for_nms)(In boxes, NmsMode, T threshold, detail::Scratch&);
  /// Writes the kept boxes' places in `rows`, best first, and returns their number.
  std::int64_t (*suppress)(const NmsGroup<T>&, std::int32_t* kept_places, Workspace&);

  void (*find_points)(const PointQuery<T>&, Workspace&);
  /// By a 3 x 4 matrix; a fourth column is copied. Returns how many rows it has done, which is
  /// never all, and none in an unusual layout.
  std::int64_t (*move_points)(const double* matrix, In points, View<T> out);

  FittingKernels<T> fitting;
  ScratchNeeds needs;

  RowKernels<jobs::Corners<T>, jobs::Wrap<T>, jobs::Encode<T>, jobs::Decode<T>,
             jobs::AngleToClass<T>, jobs::ClassToAngle<T>, jobs::ClassToSize<T>,
             jobs::Directions<T>, jobs::IgnoreMask<T>, jobs::AnchorLayer<T>, jobs::Gradients<T>,
             jobs::CollisionTimes<T>>
      rowwise;
  /// Double only.
  RowKernels<jobs::MoveBoxes<T>, jobs::Distances<T>> in_double;

  const void* (*index_anchors)(In anchors, Measure, detail::Scratch&);
  /// Reports runs in the anchors' order.
  void (*overlap_anchors)(const AnchorIndex<T>&, const geometry::Box<T>&, AnchorSink<T>);

  // The heads are float32 only.
  /// Lists, rising, the units of some rows (`max_scanned_units` at most) that may reach `floor`.
  std::int64_t (*list_units)(const jobs::Head&, std::int64_t first_row, std::int64_t rows,
                             const LogitFloor& floor, std::int32_t* units);
  AdmitUnits<jobs::DecodeAnchors> admit_anchors;
  AdmitUnits<jobs::DecodeHeatmap> admit_cells;
  /// Writes the score that NMS goes by for each candidate as one of class `label`, or NaN where it
  /// is not one. There must be room for whole packs.
  void (*rescore)(const jobs::Head&, const jobs::Candidate*, std::int64_t count, std::int32_t label,
                  float* scores);

  /// Float32 only, which is ample for points that are measured from their sensor.
  void (*make_rays)(const MakeRays&);
  void (*place_points)(const PlacePoints&);
  const MotionKernels* motion;
};

extern const Kernels<float> scalar_float_kernels, avx2_float_kernels, avx512_float_kernels,
    neon_float_kernels;
extern const Kernels<double> scalar_double_kernels, avx2_double_kernels, avx512_double_kernels,
    neon_double_kernels;

}  // namespace yawbox::kernels
