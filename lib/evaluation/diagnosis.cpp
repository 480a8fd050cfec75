#include "yawbox/diagnosis.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "core/groups.hpp"
#include "evaluation/curves.hpp"
#include "evaluation/records.hpp"
#include "evaluation/resampling.hpp"

namespace yawbox::evaluation::diagnosis {
namespace {

using std::int32_t;
using std::int64_t;

constexpr int32_t none = -1;

/// The positions of the hits and false positives, in the order in which they were judged.
std::vector<int32_t> ranking_of(const BoxMatches<double>& record, const BoxEvaluation& judged) {
  std::vector<detail::Keyed<std::uint64_t>> items;
  for (int32_t k = 0; k < static_cast<int32_t>(judged.verdicts.size()); ++k) {
    if (judged.verdicts[k] == Verdict::hit || judged.verdicts[k] == Verdict::false_alarm)
      items.push_back({rank_key(record.pred_scores[k]), k});
  }
  Workspace workspace;
  detail::radix_sort(items.data(), static_cast<int64_t>(items.size()), workspace);
  std::vector<int32_t> ranking(items.size());
  for (std::size_t k = 0; k < items.size(); ++k) ranking[k] = items[k].index;
  return ranking;
}

/// A class's curve, as its predictions come in rank order.
class Curve {
 public:
  void add_false_alarms(int64_t count) { false_alarms_ += count; }
  void add_hit() {
    const auto hits = static_cast<double>(precision_.size() + 1);
    precision_.push_back(hits / (hits + static_cast<double>(false_alarms_)));
  }
  /// Starts again.
  double take_area(int64_t gt_count, Interpolation interpolation) {
    const double area = area_under(precision_, gt_count, interpolation);
    precision_.clear();
    false_alarms_ = 0;
    return area;
  }

 private:
  std::vector<double> precision_;
  int64_t false_alarms_ = 0;
};

class Analyst {
 public:
  Analyst(const BoxMatches<double>& record, const BoxEvaluation& judged, int64_t pred_rows,
          int64_t target_rows)
      : record_(record),
        judged_(judged),
        slots_(judged.classes),
        ranking_(ranking_of(record, judged)),
        meant_for_(pred_rows, none),
        result_{std::vector<ClassMistakes>(judged.classes.size()),
                std::vector<MistakeKind>(pred_rows), std::vector<MistakeKind>(target_rows)} {}

  /// By the boxes of its own class. Returns a mask of all rows but those that are near none.
  std::vector<std::uint8_t> sort_false_alarms() {
    std::vector<std::uint8_t> is_settled(meant_for_.size(), 1);
    for (std::size_t k = 0; k < judged_.verdicts.size(); ++k) {
      if (judged_.verdicts[k] != Verdict::false_alarm) continue;
      const int32_t row = record_.pred_index[k];
      const double threshold = threshold_of(record_.pred_labels[k]);
      MistakeKind& kind = result_.pred_kinds[row];
      if (record_.pred_iou[k] > threshold) {
        kind = MistakeKind::duplicate;
      } else if (is_near(record_.pred_iou[k], threshold)) {
        kind = MistakeKind::placement;
        meant_for_[row] = record_.pred_gt[k];
      } else if (is_near(record_.pred_ignore_iou[k], threshold)) {
        kind = MistakeKind::placement;
      } else {
        kind = MistakeKind::background;
        is_settled[row] = 0;
      }
    }
    return is_settled;
  }

  /// `others` pairs what seemed to be background with the boxes of any class.
  void find_wrong_classes(const BoxMatches<double>& others, View<const int32_t> pred_labels) {
    for (std::size_t k = 0; k < others.pred_index.size(); ++k) {
      const int32_t row = others.pred_index[k];
      if (!is_near(others.pred_iou[k], threshold_of(pred_labels(row)))) continue;
      result_.pred_kinds[row] = MistakeKind::wrong_class;
      if (others.pred_iou[k] > threshold_of(record_.gt_labels[others.pred_gt[k]]))
        meant_for_[row] = others.pred_gt[k];
    }
  }

  MistakeAnalysis finish(Interpolation interpolation) {
    explain_misses();
    const std::vector<Entry> entries = ranked_entries();
    std::vector<Curve> curves(judged_.classes.size());
    for (std::size_t place = 0; place < mistake_kinds.size(); ++place) {
      trace_mended(entries, place, curves);
      for (std::size_t slot = 0; slot < curves.size(); ++slot) {
        const ClassEvaluation& scored = judged_.classes[slot];
        ClassMistakes& own = result_.classes[slot];
        const int64_t excused = mistake_kinds[place] == MistakeKind::missed ? own.counts[place] : 0;
        const double mended = curves[slot].take_area(scored.gt_count - excused, interpolation);
        // With nothing left to find, nothing is lacking.
        own.costs[place] =
            (excused > 0 && excused == scored.gt_count ? 1 : mended) - scored.average_precision;
      }
    }
    return std::move(result_);
  }

 private:
  /// Infinite for a class that is not scored.
  double threshold_of(int32_t label) const {
    const int64_t slot = slots_.slot_of(label);
    return slot < 0 ? HUGE_VAL : judged_.classes[slot].iou_threshold;
  }

  bool is_near(double value, double threshold) const {
    constexpr double background_iou = 0.1;  // TIDE's
    return value > (record_.max_distance ? closeness(2 * distance_of(threshold))
                                         : std::min(background_iou, threshold));
  }

  /// Leaves a false positive meant for a box only if it is the best that was, and the box was
  /// missed.
  void explain_misses() {
    for (const int32_t k : ranking_) {
      if (judged_.verdicts[k] == Verdict::hit) continue;
      const int32_t row = record_.pred_index[k];
      const int32_t gt = std::exchange(meant_for_[row], none);
      if (gt == none || judged_.found[gt] != 0) continue;
      MistakeKind& kind = result_.target_kinds[record_.gt_index[gt]];
      if (kind != MistakeKind::none) continue;
      kind = result_.pred_kinds[row];
      meant_for_[row] = gt;
    }
    for (std::size_t gt = 0; gt < judged_.found.size(); ++gt) {
      const int64_t slot = slots_.slot_of(record_.gt_labels[gt]);
      MistakeKind& kind = result_.target_kinds[record_.gt_index[gt]];
      if (slot < 0 || judged_.found[gt] != 0 || kind != MistakeKind::none) continue;
      kind = MistakeKind::missed;
      ++result_.classes[slot].counts.back();
    }
  }

  /// A ranked prediction, with all that the curves need of it in one place.
  struct Entry {
    int32_t slot;
    int32_t slot_if_mended;  ///< in which it then is a hit, or `none`
    MistakeKind kind;        ///< none for a hit
  };

  std::vector<Entry> ranked_entries() const {
    std::vector<Entry> entries(record_.pred_index.size()), ranked(ranking_.size());
    for (std::size_t k = 0; k < entries.size(); ++k) {
      const int32_t row = record_.pred_index[k];
      const int64_t mended =
          meant_for_[row] == none ? none : slots_.slot_of(record_.gt_labels[meant_for_[row]]);
      entries[k] = {static_cast<int32_t>(slots_.slot_of(record_.pred_labels[k])),
                    static_cast<int32_t>(mended), result_.pred_kinds[row]};
    }
    for (std::size_t k = 0; k < ranked.size(); ++k) ranked[k] = entries[ranking_[k]];
    return ranked;
  }

  void trace_mended(const std::vector<Entry>& entries, std::size_t place,
                    std::vector<Curve>& curves) {
    for (const auto [slot, slot_if_mended, kind] : entries) {
      if (kind != mistake_kinds[place]) {
        kind == MistakeKind::none ? curves[slot].add_hit() : curves[slot].add_false_alarms(1);
        continue;
      }
      ++result_.classes[slot].counts[place];
      if (slot_if_mended != none) curves[slot_if_mended].add_hit();
    }
  }

  const BoxMatches<double>& record_;
  const BoxEvaluation& judged_;
  ClassSlots slots_;
  std::vector<int32_t> ranking_;
  std::vector<int32_t> meant_for_;  ///< by row of the predictions: a position in the ground truth
  MistakeAnalysis result_;
};

template <class T>
void visit_slices(const BoxMatches<T>& record, const BoxEvaluation& judged, RowGroups slices,
                  int32_t count, const SliceVisitor<T>& visit) {
  const detail::Arguments check("for_each_slice");
  slices.preds = check.list("slices.preds", slices.preds, slices.preds.size());
  slices.target = check.list("slices.target", slices.target, slices.target.size());
  check_record_of(record, judged, slices.preds.rows(), slices.target.rows(), "for_each_slice");
  const ClassSlots slots(judged.classes);
  const auto is_close = [&](int32_t k) {
    const int64_t slot = slots.slot_of(record.pred_labels[k]);
    return slot >= 0 && record.pred_iou[k] > static_cast<T>(judged.classes[slot].iou_threshold);
  };
  const auto slice_of_truth = [&](int32_t gt) { return slices.target(record.gt_index[gt]); };
  const auto slice_of_pred = [&](int32_t k) {
    return is_close(k)
               ? (slice_of_truth(record.pred_gt[k]) < 0 ? count : slice_of_truth(record.pred_gt[k]))
               : std::max(slices.preds(record.pred_index[k]), none);
  };
  Workspace workspace;
  detail::Scratch scratch(workspace);
  const detail::Groups truths(static_cast<int64_t>(record.gt_index.size()), slice_of_truth,
                              scratch);
  const detail::Groups preds(static_cast<int64_t>(record.pred_index.size()), slice_of_pred,
                             scratch);

  std::vector<int32_t> places(record.gt_index.size()), chosen;
  for (int32_t slice = 0; slice < count; ++slice) {
    BoxMatches<T> part;
    part.max_distance = record.max_distance;
    part.measure = record.measure;
    for (const int32_t gt : truths.find(slice)) {
      places[gt] = static_cast<int32_t>(part.gt_index.size());
      part.gt_index.push_back(record.gt_index[gt]);
      part.gt_labels.push_back(record.gt_labels[gt]);
    }
    const detail::Group own = preds.find(slice), everywhere = preds.find(none);
    chosen.resize(own.size + everywhere.size);
    std::merge(own.begin(), own.end(), everywhere.begin(), everywhere.end(), chosen.begin());
    for (const int32_t k : chosen) {
      part.pred_index.push_back(record.pred_index[k]);
      part.pred_scores.push_back(record.pred_scores[k]);
      part.pred_labels.push_back(record.pred_labels[k]);
      part.pred_ignore_iou.push_back(record.pred_ignore_iou[k]);
      part.pred_iou.push_back(is_close(k) ? record.pred_iou[k] : -1);
      part.pred_gt.push_back(is_close(k) ? places[record.pred_gt[k]] : none);
    }
    visit(slice, part);
  }
}

/// Resamples are scored this many at a time, which fills SIMD lanes and shares each branch.
constexpr std::size_t batch_size = 16;
using Counts = std::array<int32_t, batch_size>;

/// One class's boxes, each as its unit.
class Sample {
 public:
  void add_truth(int32_t unit) { ++total_of(unit).truths; }
  /// In rank order.
  void add_prediction(int32_t unit, bool is_hit) {
    ranked_.push_back({unit, is_hit});
    Total& total = total_of(unit);
    total.hits += is_hit;
    ++total.predictions;
  }

  /// `draws` says, by unit, how often each resample has it.
  std::array<double, batch_size> average_precisions(const std::vector<Counts>& draws,
                                                    Interpolation interpolation) const {
    Counts truths{}, hits{}, predictions{};
    for (const Total& total : totals_) {
      add(truths, draws[total.unit], total.truths);
      add(hits, draws[total.unit], total.hits);
      add(predictions, draws[total.unit], total.predictions);
    }
    std::array<double, batch_size> areas{};
    if (interpolation == Interpolation::all) areas = sum_envelopes(draws, hits, predictions);
    for (std::size_t k = 0; k < batch_size; ++k) {
      areas[k] = truths[k] == 0 ? NAN
                 : interpolation == Interpolation::all
                     ? areas[k] / truths[k]
                     : curve_of(draws, k).take_area(truths[k], interpolation);
    }
    return areas;
  }

 private:
  struct Prediction {
    int32_t unit;
    bool is_hit;
  };
  struct Total {
    int32_t unit;
    int32_t truths = 0, hits = 0, predictions = 0;
  };

  Total& total_of(int32_t unit) {
    const auto [place, is_new] = places_.try_emplace(unit, totals_.size());
    return is_new ? totals_.emplace_back(Total{unit}) : totals_[place->second];
  }

  static void add(Counts& sums, Counts counts, int32_t times) {
    for (std::size_t k = 0; k < batch_size; ++k) sums[k] += times * counts[k];
  }

  /// From the lowest score up. Precision rises along a run of hits, so they share one envelope.
  std::array<double, batch_size> sum_envelopes(const std::vector<Counts>& draws, Counts hits,
                                               Counts predictions) const {
    std::array<double, batch_size> envelopes{}, sums{};
    for (auto next = ranked_.rbegin(); next != ranked_.rend();) {
      for (; next != ranked_.rend() && !next->is_hit; ++next)
        add(predictions, draws[next->unit], -1);
      Counts run{};
      for (; next != ranked_.rend() && next->is_hit; ++next) add(run, draws[next->unit], 1);
      for (std::size_t k = 0; k < batch_size; ++k) {
        const double precision =
            static_cast<double>(hits[k]) / (predictions[k] + (predictions[k] == 0));
        envelopes[k] = std::max(envelopes[k], precision);
        sums[k] += run[k] * envelopes[k];
      }
      add(hits, run, -1);
      add(predictions, run, -1);
    }
    return sums;
  }

  Curve curve_of(const std::vector<Counts>& draws, std::size_t k) const {
    Curve curve;
    for (const auto [unit, is_hit] : ranked_) {
      if (!is_hit) curve.add_false_alarms(draws[unit][k]);
      for (int32_t left = draws[unit][k]; is_hit && left > 0; --left) curve.add_hit();
    }
    return curve;
  }

  std::vector<Prediction> ranked_;
  std::vector<Total> totals_;
  std::unordered_map<int32_t, std::size_t> places_;  ///< of the totals, by unit
};

}  // namespace
}  // namespace yawbox::evaluation::diagnosis

namespace yawbox {

MistakeAnalysis analyse_mistakes(const BoxMatches<double>& record, const BoxEvaluation& judged,
                                 const Predictions<double>& preds, const Targets<double>& target,
                                 Interpolation interpolation) {
  constexpr const char* function = "analyse_mistakes";
  const detail::Arguments check(function);
  evaluation::check_record_of(record, judged, preds.boxes.rows(), target.boxes.rows(), function);
  evaluation::diagnosis::Analyst analyst(record, judged, preds.boxes.rows(), target.boxes.rows());
  const std::vector<std::uint8_t> is_settled = analyst.sort_false_alarms();
  if (preds.labels) {
    const BoxMatches<double> others =
        box_matches(Predictions<double>{preds.boxes, preds.scores, {}, preds.batch, is_settled},
                    Targets<double>{target.boxes, {}, target.batch, target.ignore_mask},
                    {record.measure.value_or(Measure::iou3d), {}, record.max_distance});
    if (others.gt_index != record.gt_index) check.fail("record was made of another target");
    analyst.find_wrong_classes(others,
                               *check.list("preds.labels", preds.labels, preds.boxes.rows()));
  }
  return analyst.finish(interpolation);
}

void for_each_slice(const BoxMatches<float>& record, const BoxEvaluation& judged,
                    const RowGroups& slices, std::int32_t count, const SliceVisitor<float>& visit) {
  evaluation::diagnosis::visit_slices(record, judged, slices, count, visit);
}
void for_each_slice(const BoxMatches<double>& record, const BoxEvaluation& judged,
                    const RowGroups& slices, std::int32_t count,
                    const SliceVisitor<double>& visit) {
  evaluation::diagnosis::visit_slices(record, judged, slices, count, visit);
}

std::vector<std::vector<double>> resample_average_precision(const BoxMatches<double>& record,
                                                            const BoxEvaluation& judged,
                                                            const RowGroups& units,
                                                            const Resampling& resampling,
                                                            Interpolation interpolation) {
  constexpr const char* function = "resample_average_precision";
  const detail::Arguments check(function);
  const View<const std::int32_t> of_preds =
      check.list("units.preds", units.preds, units.preds.size());
  const View<const std::int32_t> of_target =
      check.list("units.target", units.target, units.target.size());
  evaluation::check_record_of(record, judged, of_preds.rows(), of_target.rows(), function);
  const auto checked = [&](std::int32_t unit) {
    if (unit < 0 || unit >= resampling.units) check.fail("there is no unit ", unit);
    return unit;
  };

  const evaluation::ClassSlots slots(judged.classes);
  std::vector<evaluation::diagnosis::Sample> samples(judged.classes.size());
  for (std::size_t gt = 0; gt < record.gt_labels.size(); ++gt) {
    const std::int64_t slot = slots.slot_of(record.gt_labels[gt]);
    if (slot >= 0) samples[slot].add_truth(checked(of_target(record.gt_index[gt])));
  }
  for (const std::int32_t k : evaluation::diagnosis::ranking_of(record, judged)) {
    samples[slots.slot_of(record.pred_labels[k])].add_prediction(
        checked(of_preds(record.pred_index[k])), judged.verdicts[k] == Verdict::hit);
  }
  std::vector<std::vector<double>> values(samples.size());
  std::vector<evaluation::diagnosis::Counts> batch;
  std::int64_t done = 0;
  evaluation::for_each_resample(resampling, [&](const std::vector<std::int32_t>& draws) {
    const std::size_t place = done++ % evaluation::diagnosis::batch_size;
    batch.resize(draws.size());
    for (std::size_t unit = 0; unit < draws.size(); ++unit) batch[unit][place] = draws[unit];
    if (place + 1 < evaluation::diagnosis::batch_size && done < resampling.count) return;
    for (std::size_t slot = 0; slot < samples.size(); ++slot) {
      const auto areas = samples[slot].average_precisions(batch, interpolation);
      values[slot].insert(values[slot].end(), areas.begin(), areas.begin() + place + 1);
    }
  });
  return values;
}

}  // namespace yawbox
