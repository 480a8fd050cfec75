#include "yawbox/io/box_evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <utility>

#include "io/slices.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/diagnosis.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"
#include "yawbox/names.hpp"

namespace yawbox::io {
namespace {

using detail::BoxSet;
using detail::BoxSets;
using yawbox::detail::concat;
using yawbox::detail::counted;

// The options.

/// `whose` is empty, or says to which class the value belongs.
void check_threshold(const char* option, const std::string& whose, double value, MatchMode mode) {
  // Beyond this a match means nothing, and every box would be compared with every other.
  constexpr int greatest_distance = 100;
  const bool by_distance = mode == MatchMode::distance;
  if (by_distance ? value > 0 && value <= greatest_distance : value >= 0 && value <= 1) return;
  throw Error(concat(Error::mention(option), whose, " must be ",
                     by_distance ? concat("a distance above 0 and up to ", greatest_distance, " m")
                                 : "an IoU from 0 to 1",
                     ", but is ", Digits(value).view()));
}

/// For the classes that have none of their own.
std::vector<double> overall_thresholds(const BoxEvaluationOptions& options) {
  constexpr double usual_iou = 0.5;
  constexpr double usual_distance = 2;  // metres: that at which nuScenes measures its errors
  constexpr std::size_t most_thresholds = 100;
  std::vector<double> all = options.thresholds;
  if (options.threshold) all.insert(all.begin(), *options.threshold);
  if (all.empty()) all = {options.mode == MatchMode::distance ? usual_distance : usual_iou};
  if (all.size() > most_thresholds)
    throw Error(concat("there are more than the limit of ", most_thresholds, " thresholds"));
  for (const double value : all) {
    check_threshold("threshold", "", value, options.mode);
    if (value == 0 && all.size() > 1)
      throw Error(Error::mention("threshold") +
                  " lists a 0; write a fraction with a point, as 0.1");
    if (std::count(all.begin(), all.end(), value) > 1)
      throw Error(concat(Error::mention("threshold"), " has ", Digits(value).view(), " twice"));
  }
  for (const auto& [name, value] : options.class_thresholds) {
    check_threshold("class_thresholds", " for " + quote(name), value, options.mode);
  }
  return all;
}

void require_scores(const BoxFile& truth, BoxFile& predictions) {
  if (predictions.table.scores) return;
  std::error_code error;
  if (predictions.table.size() > 0 &&
      !std::filesystem::equivalent(truth.path, predictions.path, error)) {
    throw Error::bad_file(
        predictions.path,
        concat("has no scores, which predictions need; ",
               truth.table.scores ? "the truth has some, so are the files swapped?"
                                  : "add a score column"));
  }
  predictions.table.scores.emplace(predictions.table.size(), 1.0);
}

/// What the bootstrap draws: sequences if there are several, and else frames.
struct Units {
  Units(const BoxSets& all, const BoxEvaluationOptions& options)
      : are_sequences(all.sequences.names().size() > 1),
        resampling{are_sequences ? static_cast<std::int64_t>(all.sequences.names().size()) : 0,
                   all.sets.size() > 2 ? options.resamples : 0, options.seed} {
    for (const std::int32_t sequence : all.frame_sequences) {
      const bool is_alone = !are_sequences || sequence < 0;
      of_frames.push_back(is_alone ? static_cast<std::int32_t>(resampling.units++) : sequence);
    }
  }

  std::vector<std::int32_t> of_rows(const BoxSet& set) const {
    std::vector<std::int32_t> units(resampling.count != 0 ? set.frames.size() : 0);
    for (std::size_t row = 0; row < units.size(); ++row) units[row] = of_frames[set.frames[row]];
    return units;
  }

  bool are_sequences;
  Resampling resampling;
  std::vector<std::int32_t> of_frames;
};

// The report.

/// How the classes fared in all boxes, in a band of range or in another slice.
struct Part {
  std::vector<ClassEvaluation> classes;
  std::vector<std::vector<double>> resampled;  ///< by class, if there is a bootstrap
  const detail::Slices* slices = nullptr;
  std::string name = "all";
};

/// All that is found at one overall threshold.
struct Round {
  double threshold;
  ClassThresholds thresholds;
  std::vector<Part> parts{};  ///< the whole first
  std::vector<ClassMistakes> mistakes{};
};

constexpr std::pair<const char*, double HitErrors::*> hit_errors[] = {
    {"position_error", &HitErrors::position},
    {"size_error", &HitErrors::size},
    {"heading_error", &HitErrors::heading}};

double error_of(const ClassEvaluation& own, double HitErrors::*error) {
  return own.errors ? *own.errors.*error : NAN;
}

double share(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? NAN : static_cast<double>(part) / static_cast<double>(whole);
}

double percent_of(double value, const ClassEvaluation& own) {
  return own.gt_count > 0 ? 100 * value : NAN;
}

/// The steps whose area is the AP, without those too small to see.
PrecisionCurve curve_of(const std::string& name, const ClassEvaluation& own) {
  if (own.gt_count == 0) return {name, NAN};
  constexpr double least_step = 1e-3;  // a fifth of a pixel in a plot
  std::vector<Vector2<double>> points = {{share(own.hits(), own.gt_count), 0}};
  for (std::int64_t hits = own.hits(); hits > 0; --hits) {
    const double level = points.back().y;
    if (own.precision[hits - 1] < level + least_step) continue;
    points.push_back({share(hits, own.gt_count), level});
    points.push_back({share(hits, own.gt_count), own.precision[hits - 1]});
  }
  points.push_back({0, points.back().y});
  return {name, 100 * own.average_precision, points};
}

/// Lays out the rounds of one set.
class Results {
 public:
  Results(const std::vector<Round>& rounds, const BoxSets& all, bool has_slices)
      : rounds_(rounds), names_(all.classes.names()), has_slices_(has_slices) {
    const std::vector<ClassEvaluation>& classes = rounds.front().parts.front().classes;
    order_.resize(classes.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::sort(order_.begin(), order_.end(), [&](auto a, auto b) {
      return detail::is_listed_before(names_[classes[a].label], names_[classes[b].label]);
    });
  }

  void fill(Report& report) const {
    name_columns(report.table);
    if (rounds_.size() > 1) add_means_over_rounds(report.scores);
    const double overall = rounds_.size() > 1 ? report.scores.front().value : NAN;
    for (const Round& round : rounds_) add_scores(round, report.scores);
    for (const std::size_t slot : order_) {
      for (const Round& round : rounds_) {
        if (repeats(round, slot)) continue;
        for (const Part& part : round.parts) add_row(round, part, slot, report.table);
        add_curves(round, slot, report);
      }
    }
    for (const Round& round : rounds_) {
      for (const Part& part : round.parts) add_mean_row(round, part, report.table);
    }
    if (rounds_.size() > 1)
      start_row("mean", rounds_[0].parts[0], "", report.table).push_back(overall);
  }

 private:
  using Row = std::vector<ScoreTable::Cell>;

  static const ClassEvaluation& whole(const Round& round, std::size_t slot) {
    return round.parts.front().classes[slot];
  }
  static double threshold_of(const Round& round, std::size_t slot) {
    return round.thresholds.at(whole(round, slot).label);
  }
  const std::string& name_of(std::size_t slot) const {
    return names_[whole(rounds_[0], slot).label];
  }
  /// A class with a threshold of its own has the same in every round.
  bool repeats(const Round& round, std::size_t slot) const {
    return &round != rounds_.data() && threshold_of(round, slot) == threshold_of(rounds_[0], slot);
  }
  std::string at(double threshold) const {
    return rounds_.size() > 1 ? '@' + Digits(threshold).string() : "";
  }

  static Score ap_of(const Part& part, std::size_t slot, std::string name = {}) {
    Score score{std::move(name),
                percent_of(part.classes[slot].average_precision, part.classes[slot])};
    if (!part.resampled.empty()) score.resampled = part.resampled[slot];
    for (double& value : score.resampled) value *= 100;
    return score;
  }
  Score mean_ap_of(const Part& part, std::string name = {}) const {
    std::vector<Score> all;
    all.reserve(order_.size());
    for (const std::size_t slot : order_) all.push_back(ap_of(part, slot));
    Score mean = mean_score(std::move(name), all);
    mean.value = 100 * mean_average_precision(part.classes).value_or(NAN);
    return mean;
  }
  static double cost_of(const Round& round, std::size_t slot, std::size_t kind) {
    return percent_of(round.mistakes[slot].costs[kind], whole(round, slot));
  }
  double mean_cost_of(const Round& round, std::size_t kind) const {
    std::vector<Score> all;
    all.reserve(order_.size());
    for (const std::size_t slot : order_) all.push_back({"", cost_of(round, slot, kind)});
    return mean_score("", all).value;
  }
  static std::string cost_name(std::size_t kind) {
    return concat(short_name_of(mistake_kinds[kind]), "_cost");
  }

  void add_means_over_rounds(std::vector<Score>& scores) const {
    const auto add = [&](const std::string& name, const auto& score_in) {
      std::vector<Score> all;
      all.reserve(rounds_.size());
      for (const Round& round : rounds_) all.push_back(score_in(round.parts.front()));
      scores.push_back(mean_score(name, all));
    };
    add("mean", [&](const Part& part) { return mean_ap_of(part); });
    for (const std::size_t slot : order_)
      add(name_of(slot), [&](const Part& part) { return ap_of(part, slot); });
  }

  void add_scores(const Round& round, std::vector<Score>& scores) const {
    for (const Part& part : round.parts) {
      const std::string suffix = part.slices == nullptr ? "" : '/' + part.name;
      scores.push_back(mean_ap_of(part, "mean" + suffix + at(round.threshold)));
      for (const std::size_t slot : order_) {
        if (!repeats(round, slot))
          scores.push_back(
              ap_of(part, slot, name_of(slot) + suffix + at(threshold_of(round, slot))));
      }
    }
    for (std::size_t kind = 0; kind < mistake_kinds.size(); ++kind) {
      scores.push_back(
          {"mean/" + cost_name(kind) + at(round.threshold), mean_cost_of(round, kind), true, 2});
    }
    for (const std::size_t slot : order_) {
      if (repeats(round, slot)) continue;
      const ClassEvaluation& own = whole(round, slot);
      const auto named = [&](const std::string& what) {
        return concat(name_of(slot), '/', what, at(threshold_of(round, slot)));
      };
      for (const auto& [name, error] : hit_errors)
        scores.push_back({named(name), error_of(own, error), true});
      for (std::size_t kind = 0; kind < mistake_kinds.size(); ++kind)
        scores.push_back({named(cost_name(kind)), cost_of(round, slot, kind), true, 2});
      scores.push_back({named("best_f1"), percent_of(own.best_f1, own)});
    }
  }

  void name_columns(ScoreTable& table) const {
    constexpr int error_decimals = 3;  // millimetres
    auto& columns = table.columns;
    columns = {{"class"}, {"range"}};
    if (has_slices_) columns.push_back({"slice"});
    columns.insert(columns.end(), {{"threshold"}, {"ap", 2}, {"precision", 2}, {"recall", 2}});
    columns.insert(columns.end(), {{"truths"}, {"hits"}, {"misses"}, {"false_alarms"}});
    for (const auto& [name, error] : hit_errors) columns.push_back({name, error_decimals});
    columns.insert(columns.end(), {{"best_f1", 2}, {"best_f1_score"}});
    for (const MistakeKind kind : mistake_kinds)
      columns.push_back({concat(short_name_of(kind), "_errors")});
    for (std::size_t kind = 0; kind < mistake_kinds.size(); ++kind)
      columns.push_back({cost_name(kind), 2});
  }

  Row& start_row(const std::string& name, const Part& part, const ScoreTable::Cell& threshold,
                 ScoreTable& table) const {
    const bool is_band = part.slices != nullptr && part.slices->is_by_range;
    Row& row = table.rows.emplace_back(Row{name, is_band ? part.name : "all"});
    if (has_slices_) row.emplace_back(is_band ? "all" : part.name);
    row.push_back(threshold);
    return row;
  }

  void add_row(const Round& round, const Part& part, std::size_t slot, ScoreTable& table) const {
    const ClassEvaluation& own = part.classes[slot];
    const std::int64_t hits = own.hits();
    Row& row = start_row(name_of(slot), part, threshold_of(round, slot), table);
    row.insert(row.end(),
               {percent_of(own.average_precision, own), 100 * share(hits, hits + own.false_alarms),
                100 * share(hits, own.gt_count), own.gt_count, hits, own.gt_count - hits,
                own.false_alarms});
    for (const auto& [name, error] : hit_errors) row.emplace_back(error_of(own, error));
    row.insert(row.end(), {percent_of(own.best_f1, own), own.best_f1_score});
    if (part.slices != nullptr) return;
    const auto& counts = round.mistakes[slot].counts;
    row.insert(row.end(), counts.begin(), counts.end());
    for (std::size_t kind = 0; kind < counts.size(); ++kind)
      row.emplace_back(cost_of(round, slot, kind));
  }

  void add_mean_row(const Round& round, const Part& part, ScoreTable& table) const {
    Row& row =
        start_row("mean", part, rounds_.size() > 1 ? round.threshold : ScoreTable::Cell(), table);
    row.emplace_back(mean_ap_of(part).value);
    if (part.slices != nullptr) return;
    row.resize(table.columns.size() - mistake_kinds.size());
    for (std::size_t kind = 0; kind < mistake_kinds.size(); ++kind)
      row.emplace_back(mean_cost_of(round, kind));
  }

  void add_curves(const Round& round, std::size_t slot, Report& report) const {
    constexpr std::size_t most_slices = 15;  // that a chart can tell apart
    if (whole(round, slot).gt_count == 0) return;
    const std::string name =
        concat(name_of(slot), " at ", Digits(threshold_of(round, slot)).view());
    report.curves.push_back(curve_of(name, whole(round, slot)));
    // A slice without truth keeps its place, so that colours mean the same in every chart.
    for (const Part& part : round.parts) {
      if (part.slices == nullptr) continue;
      if (!part.slices->is_by_range && part.slices->names.size() > most_slices) continue;
      if (part.slices != (&part - 1)->slices)
        report.charts.push_back({name, {curve_of("all", whole(round, slot))}});
      report.charts.back().curves.push_back(curve_of(part.name, part.classes[slot]));
    }
  }

  const std::vector<Round>& rounds_;
  const std::vector<std::string>& names_;
  bool has_slices_;
  /// Positions in each part's `classes`, as they are listed.
  std::vector<std::size_t> order_;
};

std::string describe_method(const BoxEvaluationOptions& options, std::size_t frames) {
  std::string text = options.mode == MatchMode::box3d ? "3D" : "BEV";
  if (options.mode == MatchMode::distance) text = "centre distance";
  if (options.interpolation != Interpolation::all) {
    text += options.interpolation == Interpolation::r40 ? ", R40" : ", R11";
  }
  if (std::isfinite(options.min_score)) {
    text += ", scores from " + Digits(options.min_score).string();
  }
  return text + ", " + counted(frames, "frame");
}

/// Scores one set of predictions.
class SetScorer {
 public:
  SetScorer(const BoxSets& all, const BoxSet& found, const std::vector<double>& edges,
            const BoxEvaluationOptions& options)
      : all_(all),
        found_(found),
        options_(options),
        units_(all, options),
        pred_units_(units_.of_rows(found)),
        truth_units_(units_.of_rows(all.truth())),
        preds_{found.boxes(), *found.file.table.scores, found.labels, found.frames, found.ignored},
        target_{all.truth().boxes(), all.truth().labels, all.truth().frames, all.truth().ignored} {
    if (!edges.empty()) slicings_.push_back(detail::slices_by_range(all.truth(), found, edges));
    for (const SliceColumn& column : options.slices)
      slicings_.push_back(detail::slices_by_column(all, found, column));
  }

  Report score(std::vector<Round> rounds) {
    MatchOptions matching{options_.mode == MatchMode::bev ? Measure::iou_bev : Measure::iou3d,
                          options_.progress};
    for (const Round& round : rounds) {
      // Twice the threshold, so that the mistakes tell near misses from the rest.
      for (const auto& [label, value] : round.thresholds) {
        if (by_distance())
          matching.max_distance = std::max(matching.max_distance.value_or(0), 2 * value);
      }
    }
    const BoxMatches<double> record = box_matches(preds_, target_, matching);

    Report report;
    report.method = describe_method(options_, all_.frame_names.size());
    report.title = "AP in percent: " + report.method;
    report.resampling = units_.resampling;
    report.resampled_unit = units_.are_sequences ? "sequence" : "frame";
    all_.note_absent_frames(found_, report.notes);
    all_.note_absent_classes(found_, rounds.front().thresholds, "AP", report.notes);
    for (const std::string& note : convention_notes(preds_, target_)) report.notes.push_back(note);
    for (const detail::Slices& slices : slicings_) {
      if (std::count(slices.of_preds.begin(), slices.of_preds.end(), -1) == 0) continue;
      report.notes.emplace_back(
          "false positives that have no slice of their own count in each, which lowers the AP of a "
          "small slice most; recall does not depend on that");
      break;
    }
    if (options_.with_mistakes) report.mistakes = all_.mistake_list();
    report.mistakes.by_distance = by_distance();
    report.mistakes.has_kinds = true;
    for (Round& round : rounds) {
      const bool lists_mistakes = options_.with_mistakes && &round == rounds.data();
      play(round, record, lists_mistakes ? &report.mistakes : nullptr);
    }
    Results(rounds, all_, !options_.slices.empty()).fill(report);
    return report;
  }

 private:
  bool by_distance() const { return options_.mode == MatchMode::distance; }

  /// Adds the record as a part of the round.
  BoxEvaluation add_part(const BoxMatches<double>& record, Round& round) const {
    AveragePrecisionOptions scoring;
    scoring.interpolation = options_.interpolation;
    (record.max_distance ? scoring.distance_threshold.emplace() : scoring.iou_threshold) =
        round.thresholds;
    BoxEvaluation judged = evaluate_matches(record, scoring);
    measure_hits(record, preds_.boxes, target_.boxes, judged);
    Part& part = round.parts.emplace_back(Part{judged.classes, {}});
    if (units_.resampling.count != 0) {
      part.resampled = resample_average_precision(record, judged, {pred_units_, truth_units_},
                                                  units_.resampling, options_.interpolation);
    }
    return judged;
  }

  void play(Round& round, const BoxMatches<double>& record, MistakeList* list) const {
    const BoxEvaluation judged = add_part(record, round);
    const MistakeAnalysis analysis =
        analyse_mistakes(record, judged, preds_, target_, options_.interpolation);
    round.mistakes = analysis.classes;
    for (const detail::Slices& slices : slicings_) {
      for_each_slice(record, judged, {slices.of_preds, slices.of_truth},
                     static_cast<std::int32_t>(slices.names.size()),
                     [&](std::int32_t k, const BoxMatches<double>& slice) {
                       add_part(slice, round);
                       round.parts.back().slices = &slices;
                       round.parts.back().name = slices.names[k];
                     });
    }
    if (list == nullptr) return;
    for (const Mistake& mistake : list_mistakes(record, judged)) {
      MistakenBox& box = list->boxes.emplace_back(all_.describe(mistake, found_));
      box.kind = (box.is_miss ? analysis.target_kinds : analysis.pred_kinds)[box.row];
    }
    std::stable_sort(list->boxes.begin(), list->boxes.end(),
                     [](const auto& a, const auto& b) { return a.frame < b.frame; });
  }

  const BoxSets& all_;
  const BoxSet& found_;
  const BoxEvaluationOptions& options_;
  Units units_;
  std::vector<std::int32_t> pred_units_, truth_units_;
  Predictions<double> preds_;
  Targets<double> target_;
  std::vector<detail::Slices> slicings_;
};

}  // namespace

Report evaluate_boxes(const std::string& truth, const std::string& predictions,
                      const BoxEvaluationOptions& options) {
  return std::move(evaluate_box_sets(truth, {predictions}, options).front());
}

std::vector<double> band_edges(const std::vector<double>& ranges) {
  std::vector<double> edges;
  double last = -1;
  for (const double range : ranges) {
    if (!(range >= 0 && range > last)) {
      throw Error(concat(Error::mention("ranges"), " must be rising distances in metres, but has ",
                         Digits(range).view()));
    }
    last = range;
    if (range > 0 && std::isfinite(range)) edges.push_back(range);
  }
  return edges;
}

std::vector<Report> evaluate_box_sets(const std::string& truth,
                                      const std::vector<std::string>& predictions,
                                      const BoxEvaluationOptions& options) {
  const std::vector<double> thresholds = overall_thresholds(options);
  if (std::isnan(options.min_score)) throw Error(Error::mention("min_score") + " is NaN");
  const std::vector<double> edges = band_edges(options.ranges);
  BoxSets all(truth, predictions, options.read, detail::FrameOrder::of_rows, options.progress);
  all.reader.refuse_idle_option();
  for (auto found = all.sets.begin() + 1; found != all.sets.end(); ++found) {
    require_scores(all.truth().file, found->file);
    for (std::size_t row = 0; row < found->ignored.size(); ++row) {
      if ((*found->file.table.scores)[row] < options.min_score) found->ignored[row] = 1;
    }
  }
  std::vector<Round> rounds;
  rounds.reserve(thresholds.size());
  for (const double overall : thresholds)
    rounds.push_back(
        {overall, all.choose_classes(options.classes, options.class_thresholds, overall)});

  std::vector<Report> reports;
  for (auto found = all.sets.begin() + 1; found != all.sets.end(); ++found)
    reports.push_back(SetScorer(all, *found, edges, options).score(rounds));
  compare_reports(reports);
  return reports;
}

}  // namespace yawbox::io
