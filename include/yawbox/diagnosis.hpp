#pragma once

// Why an average precision is what it is, and how much of it is chance. In each of these calls,
// `record` is what `box_matches` made of one batch, and `evaluation` is that of `record` alone.

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "yawbox/average_precision.hpp"

namespace yawbox {

/// The order of the arrays below.
inline constexpr std::array<MistakeKind, 5> mistake_kinds = {
    MistakeKind::placement, MistakeKind::wrong_class, MistakeKind::duplicate,
    MistakeKind::background, MistakeKind::missed};

struct ClassMistakes {
  /// Of false positives, and for `missed` of misses.
  std::array<std::int64_t, 5> counts{};
  /// The AP, from 0 to 1, that mending all mistakes of just that kind would add.
  std::array<double, 5> costs{};
};

struct MistakeAnalysis {
  /// As in the evaluation.
  std::vector<ClassMistakes> classes;
  /// By input row. A miss has the kind of the false positive that would have found it, if any.
  std::vector<MistakeKind> pred_kinds;
  std::vector<MistakeKind> target_kinds;
};

/// Sorts the mistakes into kinds, as TIDE does (Bolya and others, 2020). A box is near another if
/// their IoU is above 0.1, or if they are within twice the distance of a hit. To mend a false
/// positive is to make it a hit, if it is the best scored that was meant for a box that was missed,
/// and else to remove it. To mend a miss is to remove its box from the truth.
YAWBOX_API MistakeAnalysis analyse_mistakes(const BoxMatches<double>& record,
                                            const BoxEvaluation& evaluation,
                                            const Predictions<double>& preds,
                                            const Targets<double>& target,
                                            Interpolation interpolation = Interpolation::all);

/// A number from 0 for each input row, such as its frame or its slice.
struct RowGroups {
  Borrowed<const std::int32_t> preds;
  Borrowed<const std::int32_t> target;
};

template <class T>
using SliceVisitor = std::function<void(std::int32_t slice, const BoxMatches<T>& record)>;

/// Makes a record of each of so many slices, in turn. A prediction that is close enough for a hit
/// goes with its box of the truth, so every verdict stands. Any other goes by its own number, and
/// with a negative one into every slice.
YAWBOX_API void for_each_slice(const BoxMatches<float>& record, const BoxEvaluation& evaluation,
                               const RowGroups& slices, std::int32_t count,
                               const SliceVisitor<float>& visit);
YAWBOX_API void for_each_slice(const BoxMatches<double>& record, const BoxEvaluation& evaluation,
                               const RowGroups& slices, std::int32_t count,
                               const SliceVisitor<double>& visit);

/// By class, as in the evaluation: its AP in each resample of the units, or NaN if that has no box
/// to find. The rows' units are below `resampling.units`.
YAWBOX_API std::vector<std::vector<double>> resample_average_precision(
    const BoxMatches<double>& record, const BoxEvaluation& evaluation, const RowGroups& units,
    const Resampling& resampling, Interpolation interpolation = Interpolation::all);

}  // namespace yawbox
