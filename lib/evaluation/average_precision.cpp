#include "yawbox/average_precision.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/arguments.hpp"
#include "core/radix_sort.hpp"
#include "evaluation/curves.hpp"
#include "evaluation/pairs.hpp"
#include "evaluation/records.hpp"
#include "yawbox/detail/ascii.hpp"
#include "yawbox/diagnosis.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using evaluation::ClassSlots;
using evaluation::rank_key;
using std::int32_t;
using std::int64_t;

using ClassNames = std::optional<std::vector<std::string>>;

/// Those of the options or of the records, all of which must agree.
template <class T>
ClassNames class_names_of(MatchRecords<T> matches, const AveragePrecisionOptions& options,
                          const Arguments& check) {
  ClassNames names = options.class_names;
  for (const BoxMatches<T>& record : matches) {
    if (record.class_names.empty()) continue;
    if (!names) names = record.class_names;
    if (*names == record.class_names) continue;
    check.fail("record ", &record - matches.begin(), " has the classes ",
               detail::join(record.class_names), " in place of ", detail::join(*names),
               "; give every call of box_matches the same ", Error::mention("class_names"));
  }
  return names;
}

const Thresholds& thresholds_of(const AveragePrecisionOptions& options) {
  return options.distance_threshold ? *options.distance_threshold : options.iou_threshold;
}

template <class T>
int64_t count_classes(MatchRecords<T> matches, const AveragePrecisionOptions& options,
                      const ClassNames& names, const Arguments& check) {
  if (options.num_classes) check.count("num_classes", *options.num_classes);
  if (names) {
    const auto named = static_cast<int64_t>(names->size());
    if (options.num_classes.value_or(named) == named) return named;
    check.fail("num_classes is " + std::to_string(*options.num_classes) + ", but there are " +
               std::to_string(named) + " class_names");
  }
  if (options.num_classes) return *options.num_classes;

  int32_t greatest = -1;
  for (const BoxMatches<T>& record : matches)
    greatest = std::max(greatest, evaluation::greatest_label(record));
  if (const auto* table = std::get_if<ClassThresholds>(&thresholds_of(options))) {
    if (!table->empty()) greatest = std::max(greatest, table->rbegin()->first);
  }
  return int64_t{greatest} + 1;
}

/// How far all records have looked for pairs. Throws unless they suit the kind of threshold.
template <class T>
double reach_of(MatchRecords<T> matches, const AveragePrecisionOptions& options,
                const Arguments& check) {
  if (options.distance_threshold &&
      options.iou_threshold != AveragePrecisionOptions().iou_threshold)
    check.fail("give iou_threshold or distance_threshold, but not both");
  double reach = HUGE_VAL;
  std::optional<Measure> measure;
  for (const BoxMatches<T>& record : matches) {
    if (!measure) measure = record.measure;
    if (record.measure && record.measure != measure)
      check.fail("record ", &record - matches.begin(),
                 " was made with another measure than those before it");
    if (record.max_distance.has_value() != options.distance_threshold.has_value()) {
      check.fail(
          "record ", &record - matches.begin(), " was made with",
          record.max_distance
              ? " max_distance, so give " + Error::mention("distance_threshold") + " in metres"
              : "out max_distance, so give " + Error::mention("iou_threshold"));
    }
    reach = std::min(reach, record.max_distance.value_or(0));
  }
  return reach;
}

ClassThresholds by_label(const NamedThresholds& table, const std::vector<std::string>& names,
                         const char* option, const Arguments& check) {
  ClassThresholds result;
  for (const auto& [name, threshold] : table) {
    auto found = std::find(names.begin(), names.end(), name);
    const auto spells_it = [&own = name](const std::string& other) {
      return equal_ignoring_case(own, other);
    };
    if (found == names.end()) found = std::find_if(names.begin(), names.end(), spells_it);
    if (found == names.end()) {
      check.fail(option, " lists the class \"", name, "\", which is not among the ",
                 Error::mention("class_names"), " (", detail::join(names), ')');
    }
    result[static_cast<int32_t>(found - names.begin())] = threshold;
  }
  return result;
}

/// The scored classes, with their labels, thresholds and `gt_count`.
template <class T>
std::vector<ClassEvaluation> choose_classes(MatchRecords<T> matches,
                                            const AveragePrecisionOptions& options,
                                            const Arguments& check) {
  const ClassNames names = class_names_of(matches, options, check);
  const int64_t class_count = count_classes(matches, options, names, check);
  std::map<int32_t, int64_t> gt_counts;
  for (const BoxMatches<T>& record : matches) {
    for (const int32_t label : record.gt_labels) ++gt_counts[label];
  }
  if (names && !gt_counts.empty() && gt_counts.count(0) == 0 &&
      gt_counts.rbegin()->first == class_count) {
    check.fail("the labels seem to count from 1, but class_names count from 0: subtract 1");
  }
  if (names && !gt_counts.empty() && gt_counts.rbegin()->first < 0)
    check.fail("no box of the truth has one of the class_names (", detail::join(*names), ')');
  const bool by_distance = options.distance_threshold.has_value();
  const char* option = by_distance ? "distance_threshold" : "iou_threshold";
  const char* range = by_distance ? "from 0 to the records' max_distance" : "from 0 to 1";
  const double reach = reach_of(matches, options, check);
  const auto is_class = [=](int32_t label) { return label >= 0 && label < class_count; };
  const auto is_in_range = [=](double x) { return x >= 0 && x <= (by_distance ? reach : 1); };
  std::vector<ClassEvaluation> classes;
  const auto add = [&](int32_t label, double threshold) {
    ClassEvaluation& scored = classes.emplace_back();
    scored.label = label;
    scored.iou_threshold = by_distance ? closeness(threshold) : threshold;
    scored.gt_count = gt_counts[label];
  };

  Thresholds thresholds = thresholds_of(options);
  if (const auto* threshold = std::get_if<double>(&thresholds)) {
    check.require(is_in_range(*threshold), option, range, *threshold);
    for (const auto& entry : gt_counts) {
      if (is_class(entry.first)) add(entry.first, *threshold);
    }
    return classes;
  }
  if (const auto* table = std::get_if<NamedThresholds>(&thresholds))
    thresholds = by_label(*table, names.value_or(std::vector<std::string>()), option, check);
  for (const auto& [label, threshold] : std::get<ClassThresholds>(thresholds)) {
    if (!is_class(label)) {
      check.fail(option, " lists the class ", label, ", but there are ", class_count,
                 " classes, from 0");
    }
    check.element(is_in_range(threshold), option, label, range, threshold);
    add(label, threshold);
  }
  return classes;
}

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
      std::optional<Key> last_hit;
      for (const auto [key, payload] : ranking) {
        if (last_hit && *last_hit != key) note_f1(*std::exchange(last_hit, std::nullopt), scored);
        const auto verdict = static_cast<Verdict>(payload);
        scored.pardoned += verdict == Verdict::pardoned;
        scored.false_alarms += verdict == Verdict::false_alarm;
        if (verdict != Verdict::hit) continue;
        const auto hits = static_cast<double>(scored.hits() + 1);
        scored.precision.push_back(hits / (hits + static_cast<double>(scored.false_alarms)));
        scored.scores.push_back(score_of(key));
        last_hit = key;
      }
      if (last_hit) note_f1(*last_hit, scored);
      std::vector<double> precision = scored.precision;
      scored.average_precision = evaluation::area_under(precision, scored.gt_count, interpolation);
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

  /// A threshold on the score lets in all that tie with it.
  static void note_f1(Key key, ClassEvaluation& scored) {
    const auto hits = static_cast<double>(scored.hits());
    const double f1 =
        2 * hits / (hits + static_cast<double>(scored.false_alarms + scored.gt_count));
    if (f1 <= scored.best_f1) return;
    scored.best_f1 = f1;
    scored.best_f1_score = score_of(key);
  }

  static T score_of(Key key) {
    constexpr Key magnitude = ~Key{0} >> 1;
    const Key bits = key > magnitude ? key : key ^ magnitude;
    return detail::read<T>(&bits);
  }

  BoxEvaluation& result_;
  ClassSlots slots_;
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
  result.classes = choose_classes(matches, options, check);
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
    const ClassNames names = class_names_of(matches, options, check);
    const int64_t count = count_classes(matches, options, names, check);
    if (count > max_listed_classes) {
      check.fail("Average::none lists at most " + std::to_string(max_listed_classes) +
                 " classes, but there are " + std::to_string(count));
    }
    result.per_class.assign(count, std::numeric_limits<double>::quiet_NaN());
    if (names) result.class_names = *names;
  }

  const std::vector<ClassEvaluation> classes = evaluate(function, matches, options).classes;
  for (const ClassEvaluation& scored : classes) {
    result.mean += scored.average_precision;
    if (!result.per_class.empty()) result.per_class[scored.label] = scored.average_precision;
  }
  if (!classes.empty()) result.mean /= static_cast<double>(classes.size());
  return result;
}

// What lies behind an average precision, box by box: how good the hits are, and what went wrong.

template <class T>
void measure(const BoxMatches<T>& record, View<const T> pred_boxes, View<const T> target_boxes,
             BoxEvaluation& judged) {
  constexpr const char* function = "measure_hits";
  Arguments(function).boxes("pred_boxes", pred_boxes);
  Arguments(function).boxes("target_boxes", target_boxes);
  evaluation::check_record_of(record, judged, pred_boxes.rows(), target_boxes.rows(), function);
  const ClassSlots slots(judged.classes);
  std::vector<HitErrors> sums(judged.classes.size());
  for (std::size_t i = 0; i < judged.verdicts.size(); ++i) {
    if (judged.verdicts[i] != Verdict::hit) continue;
    const auto found = box_cast<double>(box_at(pred_boxes, record.pred_index[i]));
    const auto truth =
        box_cast<double>(box_at(target_boxes, record.gt_index.at(record.pred_gt[i])));
    HitErrors& sum = sums.at(slots.slot_of(record.pred_labels[i]));
    sum.position += evaluation::centre_distance(found, truth);
    sum.size += evaluation::size_error(found, truth);
    sum.heading += evaluation::heading_error(found.yaw, truth.yaw);
  }
  for (std::size_t slot = 0; slot < sums.size(); ++slot) {
    const auto hits = static_cast<double>(judged.classes[slot].hits());
    const auto [position, size, heading] = sums[slot];
    if (hits > 0) judged.classes[slot].errors = {position / hits, size / hits, heading / hits};
  }
}

template <class T>
std::vector<Mistake> list(const BoxMatches<T>& record, const BoxEvaluation& judged) {
  constexpr const char* function = "list_mistakes";
  evaluation::check_record_of(record, judged, Arguments::max_rows, Arguments::max_rows, function);
  std::vector<Mistake> mistakes;
  std::vector<double> attempts(record.gt_labels.size());
  for (std::size_t i = 0; i < judged.verdicts.size(); ++i) {
    const double iou = std::max<double>(record.pred_iou[i], 0);
    const int32_t gt = record.pred_gt[i];
    if (gt >= 0) attempts[gt] = std::max(attempts[gt], iou);
    if (judged.verdicts[i] != Verdict::false_alarm) continue;
    mistakes.push_back({false, record.pred_index[i], iou});
  }
  const ClassSlots slots(judged.classes);
  for (std::size_t i = 0; i < judged.found.size(); ++i) {
    if (judged.found[i] != 0 || slots.slot_of(record.gt_labels[i]) < 0) continue;
    mistakes.push_back({true, record.gt_index[i], attempts[i]});
  }
  if (!record.max_distance) return mistakes;
  for (Mistake& mistake : mistakes) mistake.closest = distance_of(mistake.closest);
  return mistakes;
}

std::vector<RangeBand> bands_between(const std::vector<double>& edges, const Arguments& check) {
  std::vector<RangeBand> bands;
  double from = 0;
  for (const double edge : edges) {
    check.element(edge > from && std::isfinite(edge), "edges", static_cast<int64_t>(bands.size()),
                  "finite, above 0 and above the edge before it", edge);
    bands.push_back({std::exchange(from, edge), edge, {}});
  }
  bands.push_back({from, std::numeric_limits<double>::infinity(), {}});
  return bands;
}

template <class T>
std::vector<RangeBand> evaluate_bands(BoxMatches<T>& record, View<const T> pred_boxes,
                                      View<const T> target_boxes, const std::vector<double>& edges,
                                      const AveragePrecisionOptions& options) {
  constexpr const char* function = "evaluate_range_bands";
  const Arguments check(function);
  check.boxes("pred_boxes", pred_boxes);
  check.boxes("target_boxes", target_boxes);
  std::vector<RangeBand> bands = bands_between(edges, check);
  const BoxEvaluation whole = evaluate<T>(function, record, options);
  evaluation::check_record_of(record, whole, pred_boxes.rows(), target_boxes.rows(), function);
  const auto bands_of = [&](View<const T> boxes) {
    std::vector<int32_t> numbers(boxes.rows());
    for (int32_t row = 0; row < boxes.rows(); ++row) {
      const double range = std::hypot(double{boxes(row, 0)}, double{boxes(row, 1)});
      numbers[row] =
          static_cast<int32_t>(std::upper_bound(edges.begin(), edges.end(), range) - edges.begin());
    }
    return numbers;
  };
  const std::vector<int32_t> of_preds = bands_of(pred_boxes), of_target = bands_of(target_boxes);

  record.max_distance.reset();  // since the classes' thresholds are a closeness already
  AveragePrecisionOptions same_classes;
  same_classes.interpolation = options.interpolation;
  auto& thresholds = same_classes.iou_threshold.emplace<ClassThresholds>();
  for (const ClassEvaluation& scored : whole.classes)
    thresholds[scored.label] = scored.iou_threshold;
  for_each_slice(record, whole, {of_preds, of_target}, static_cast<int32_t>(bands.size()),
                 [&](int32_t k, const BoxMatches<T>& slice) {
                   BoxEvaluation judged = evaluate_matches(slice, same_classes);
                   measure_hits(slice, pred_boxes, target_boxes, judged);
                   bands[k].classes = std::move(judged.classes);
                 });
  return bands;
}

}  // namespace

double AveragePrecision::at(std::string_view class_name) const {
  const auto found = std::find(class_names.begin(), class_names.end(), class_name);
  if (found != class_names.end()) return per_class.at(found - class_names.begin());
  throw Error("AveragePrecision::at: no class is named \"" + std::string(class_name) + '"' +
              (class_names.empty() ? "; give class_names and Average::none" : ""));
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

#define YAWBOX_OVERLOADS(T)                                                        \
  AveragePrecision box_average_precision(MatchRecords<T> matches,                  \
                                         const AveragePrecisionOptions& options) { \
    return summarise(matches, options);                                            \
  }                                                                                \
                                                                                   \
  BoxEvaluation evaluate_matches(MatchRecords<T> matches,                          \
                                 const AveragePrecisionOptions& options) {         \
    return evaluate("evaluate_matches", matches, options);                         \
  }                                                                                \
                                                                                   \
  void measure_hits(const BoxMatches<T>& record, View<const T> pred_boxes,         \
                    View<const T> target_boxes, BoxEvaluation& evaluation) {       \
    measure(record, pred_boxes, target_boxes, evaluation);                         \
  }                                                                                \
                                                                                   \
  std::vector<Mistake> list_mistakes(const BoxMatches<T>& record,                  \
                                     const BoxEvaluation& evaluation) {            \
    return list(record, evaluation);                                               \
  }                                                                                \
                                                                                   \
  std::vector<RangeBand> evaluate_range_bands(                                     \
      BoxMatches<T> record, View<const T> pred_boxes, View<const T> target_boxes,  \
      const std::vector<double>& edges, const AveragePrecisionOptions& options) {  \
    return evaluate_bands(record, pred_boxes, target_boxes, edges, options);       \
  }
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
