#include "yawbox/average_precision.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/arguments.hpp"
#include "core/radix_sort.hpp"
#include "evaluation/classes.hpp"
#include "evaluation/curves.hpp"
#include "evaluation/records.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using std::int32_t;
using std::int64_t;

/// Gives the verdicts. Only a prediction that is best for its box can be a hit, and that shows
/// without sorting; the ranks are needed for the curve alone.
template <class T>
class Judge {
 public:
  explicit Judge(BoxEvaluation& result)
      : result_(result), slots_(result.classes), class_sizes_(result.classes.size()) {}

  void add(const BoxMatches<T>& record) {
    const std::size_t first = result_.verdicts.size();
    const std::size_t count = record.pred_scores.size();
    result_.verdicts.resize(first + count, Verdict::unscored);
    Verdict* const verdicts = result_.verdicts.data() + first;

    std::vector<int32_t> takers(record.gt_labels.size(), -1);
    for (std::size_t i = 0; i < count; ++i) {
      const int64_t slot = slots_.slot_of(record.pred_labels[i]);
      if (slot < 0) continue;
      const auto threshold = static_cast<T>(result_.classes[slot].iou_threshold);
      verdicts[i] =
          record.pred_ignore_iou[i] > threshold ? Verdict::pardoned : Verdict::false_alarm;
      ++class_sizes_[slot];
      if (!(record.pred_iou[i] > threshold)) continue;
      const Key key = rank_key(record.pred_scores[i]);
      int32_t& taker = takers[record.pred_gt[i]];
      if (taker < 0 || key < rank_key(record.pred_scores[taker])) taker = static_cast<int32_t>(i);
    }
    for (const int32_t taker : takers) {
      result_.found.push_back(taker >= 0);
      if (taker >= 0) verdicts[taker] = Verdict::hit;
    }
  }

  /// Call once, with the records that were added.
  void trace_curves(MatchRecords<T> matches, Interpolation interpolation) {
    Workspace workspace;
    std::vector<Ranking> rankings = list_by_class(matches);
    for (std::size_t slot = 0; slot < rankings.size(); ++slot) {
      ClassEvaluation& scored = result_.classes[slot];
      Ranking ranking = std::move(rankings[slot]);
      detail::radix_sort(ranking.data(), static_cast<int64_t>(ranking.size()), workspace);
      for (const auto [key, payload] : ranking) {
        const auto verdict = static_cast<Verdict>(payload);
        scored.pardoned += verdict == Verdict::pardoned;
        scored.false_alarms += verdict == Verdict::false_alarm;
        if (verdict != Verdict::hit) continue;
        const auto hits = static_cast<double>(scored.hits() + 1);
        scored.precision.push_back(hits / (hits + static_cast<double>(scored.false_alarms)));
        scored.scores.push_back(score_of(key));
      }
      scored.average_precision = evaluation::area_under(scored, interpolation);
    }
  }

 private:
  using Key = decltype(detail::descending_key(T{}));
  /// Each item carries its verdict in place of an index, which would be followed at random.
  using Ranking = std::vector<detail::Keyed<Key>>;

  std::vector<Ranking> list_by_class(MatchRecords<T> matches) const {
    std::vector<Ranking> rankings(class_sizes_.size());
    for (std::size_t slot = 0; slot < rankings.size(); ++slot) {
      rankings[slot].reserve(class_sizes_[slot]);
    }
    auto verdict = result_.verdicts.begin();
    for (const BoxMatches<T>& record : matches) {
      for (std::size_t i = 0; i < record.pred_scores.size(); ++i, ++verdict) {
        if (*verdict == Verdict::unscored) continue;
        rankings[slots_.slot_of(record.pred_labels[i])].push_back(
            {rank_key(record.pred_scores[i]), static_cast<int32_t>(*verdict)});
      }
    }
    return rankings;
  }

  /// The greatest key is itself a NaN.
  static Key rank_key(T score) {
    return std::isnan(score) ? ~Key{0} : detail::descending_key(score);
  }
  static T score_of(Key key) {
    constexpr Key magnitude = ~Key{0} >> 1;
    const Key bits = key > magnitude ? key : key ^ magnitude;
    return detail::read<T>(&bits);
  }

  BoxEvaluation& result_;
  evaluation::ClassSlots slots_;
  std::vector<std::size_t> class_sizes_;
};

template <class T>
BoxEvaluation evaluate(const char* function, MatchRecords<T> matches,
                       const AveragePrecisionOptions& options) {
  const Arguments check(function);
  const Interpolation interpolation = options.interpolation;
  check.require(interpolation >= Interpolation::all && interpolation <= Interpolation::r40,
                "interpolation", "all, r11 or r40", static_cast<int>(interpolation));
  int64_t pred_count = 0;
  for (const BoxMatches<T>& record : matches) {
    evaluation::check_record(record,
                             function + (": record " + std::to_string(&record - matches.begin())));
    pred_count += static_cast<int64_t>(record.pred_scores.size());
  }
  check.count("the number of predictions", pred_count);

  BoxEvaluation result;
  result.classes = evaluation::choose_classes(matches, options, check);
  result.verdicts.reserve(pred_count);
  Judge<T> judge(result);
  for (const BoxMatches<T>& record : matches) judge.add(record);
  judge.trace_curves(matches, interpolation);
  return result;
}

template <class T>
AveragePrecision summarise(MatchRecords<T> matches, const AveragePrecisionOptions& options) {
  constexpr const char* function = "box_average_precision";
  const Arguments check(function);
  check.require(options.average == Average::macro || options.average == Average::none, "average",
                "macro or none", static_cast<int>(options.average));
  AveragePrecision result;
  if (options.average == Average::none) {
    const int64_t count = evaluation::count_classes(matches, options, check);
    if (count > max_listed_classes) {
      check.fail("Average::none lists at most " + std::to_string(max_listed_classes) +
                 " classes, but there are " + std::to_string(count));
    }
    result.per_class.assign(count, std::numeric_limits<double>::quiet_NaN());
    if (options.class_names) result.class_names = *options.class_names;
  }

  const std::vector<ClassEvaluation> classes = evaluate(function, matches, options).classes;
  for (const ClassEvaluation& scored : classes) {
    result.mean += scored.average_precision;
    if (!result.per_class.empty()) result.per_class[scored.label] = scored.average_precision;
  }
  if (!classes.empty()) result.mean /= static_cast<double>(classes.size());
  return result;
}

}  // namespace

double AveragePrecision::at(std::string_view class_name) const {
  const auto found = std::find(class_names.begin(), class_names.end(), class_name);
  if (found != class_names.end()) return per_class.at(found - class_names.begin());
  throw Error("AveragePrecision::at: no class is named \"" + std::string(class_name) + '"' +
              (class_names.empty() ? "; give class_names and Average::none" : ""));
}

AveragePrecision box_average_precision(MatchRecords<float> matches,
                                       const AveragePrecisionOptions& options) {
  return summarise(matches, options);
}
AveragePrecision box_average_precision(MatchRecords<double> matches,
                                       const AveragePrecisionOptions& options) {
  return summarise(matches, options);
}

BoxEvaluation evaluate_matches(MatchRecords<float> matches,
                               const AveragePrecisionOptions& options) {
  return evaluate("evaluate_matches", matches, options);
}
BoxEvaluation evaluate_matches(MatchRecords<double> matches,
                               const AveragePrecisionOptions& options) {
  return evaluate("evaluate_matches", matches, options);
}

std::optional<double> mean_average_precision(const std::vector<ClassEvaluation>& classes) {
  double sum = 0;
  int64_t count = 0;
  for (const ClassEvaluation& scored : classes) {
    if (scored.gt_count == 0) continue;
    sum += scored.average_precision;
    ++count;
  }
  if (count == 0) return std::nullopt;
  return sum / static_cast<double>(count);
}

}  // namespace yawbox
