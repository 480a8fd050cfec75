#include "yawbox/io/track_evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

#include "io/box_sets.hpp"
#include "io/columns.hpp"

namespace yawbox::io {
namespace track_report {
namespace {

using detail::BoxSet;
using detail::BoxSets;
using Ratio = double TrackMetrics::*;
using Count = std::int64_t TrackMetrics::*;
using M = TrackMetrics;

constexpr std::pair<const char*, std::variant<Ratio, Count>> columns[] = {
    {"hota", &M::hota},     {"deta", &M::deta},     {"assa", &M::assa},   {"mota", &M::mota},
    {"idf1", &M::idf1},     {"idsw", &M::idsw},     {"frag", &M::frag},   {"clr_tp", &M::clr_tp},
    {"clr_fn", &M::clr_fn}, {"clr_fp", &M::clr_fp}, {"motp", &M::motp},   {"mt", &M::mt},
    {"pt", &M::pt},         {"ml", &M::ml},         {"detre", &M::detre}, {"detpr", &M::detpr},
    {"assre", &M::assre},   {"asspr", &M::asspr},   {"loca", &M::loca},   {"idr", &M::idr},
    {"idp", &M::idp},       {"idtp", &M::idtp},     {"idfn", &M::idfn},   {"idfp", &M::idfp}};
/// So many of them, from the first on, are also scores.
constexpr std::size_t score_count = 6;

bool has_truth(const TrackMetrics& own) { return own.clr_tp + own.clr_fn > 0; }

void check_similarity(const char* option, double value, MatchMode mode) {
  if (value > 0 && (value < 1 || (value == 1 && mode != MatchMode::distance))) return;
  throw Error(
      concat(Error::mention(option), " must be ",
             mode == MatchMode::distance
                 ? "a similarity between 0 and 1, which is 1 less the distance over 2 m, as "
                   "0.5 is for 1 m"
                 : "an IoU above 0 and up to 1",
             ", but is ", Digits(value).view()));
}

/// A set with each box's id and sequence.
struct Tracks {
  Tracks(const BoxSet& own, BoxSets& all) : set(own) {
    const BoxFile& file = set.file;
    const detail::Source source =
        detail::find_source("track", detail::names_of(file.table.columns), file.table.choices);
    if (source.choice) all.reader.used.columns[*source.choice] = true;
    if (file.table.size() == 0) return;
    if (source.columns.empty()) {
      throw Error::bad_file(file.path, "has no track column; name it with " +
                                           detail::mention_choice("track", "NAME"));
    }
    const TableColumn& column = file.table.columns[source.columns[0]];
    ids = detail::required_ids(file, column, names);
    if (!source.choice && equal_ignoring_case(column.name(), "id")) {
      if (names.names().size() == ids.size() && all.frame_names.size() > 1) {
        throw Error::bad_file(
            file.path, "has no track column, and its id never repeats; name the tracks with " +
                           detail::mention_choice("track", "NAME"));
      }
      notes.push_back(file.path + " has no track column, so its id is taken for that");
    }
    for (std::size_t row = 0; !all.sequences.names().empty() && row < ids.size(); ++row) {
      if (sequences.emplace_back(all.frame_sequences[set.frames[row]]) >= 0) continue;
      file.fail(
          static_cast<std::int64_t>(row),
          concat("nothing says which sequence the frame ", quote(all.frame_names[set.frames[row]]),
                 " is of; give both files a sequence column, with the same names"));
    }
  }

  TrackBoxes boxes(bool has_sequences) const {
    TrackBoxes own{set.boxes(), ids, set.frames, set.labels, {}, set.ignored};
    if (has_sequences) own.sequences = sequences;
    return own;
  }

  const BoxSet& set;
  Categories names = Categories::for_frames();
  std::vector<std::int32_t> ids, sequences;
  std::vector<std::string> notes;
};

std::string describe_method(const BoxSets& all, const TrackEvaluationOptions& options) {
  const auto describe = [&](double threshold) {
    if (options.mode != MatchMode::distance) return Digits(threshold).string();
    return Digits(static_cast<float>((1 - threshold) * similarity_reach)).string() + " m";
  };
  std::string text = options.mode == MatchMode::distance ? "hits within "
                     : options.mode == MatchMode::bev    ? "hits from a BEV IoU of "
                                                         : "hits from a 3D IoU of ";
  text += describe(options.threshold);
  for (const auto& [name, value] : options.class_thresholds)
    text += concat(" (", quote(name), ' ', describe(value), ')');
  return concat(text, ", ", yawbox::detail::counted(all.frame_names.size(), "frame"));
}

/// In percent.
double ratio_of(const TrackMetrics& own, Ratio ratio) { return 100 * own.*ratio; }

/// The mean of a ratio over the classes that have truth, or the sum of a count over all.
ScoreTable::Cell overall_of(const std::vector<TrackMetrics>& pooled, std::size_t column) {
  if (const Count* const count = std::get_if<Count>(&columns[column].second)) {
    std::int64_t sum = 0;
    for (const TrackMetrics& own : pooled) sum += own.**count;
    return sum;
  }
  std::vector<Score> ratios;
  for (const TrackMetrics& own : pooled) {
    if (has_truth(own))
      ratios.push_back({"", ratio_of(own, std::get<Ratio>(columns[column].second))});
  }
  return mean_score("", ratios).value;
}

void add_scores(const std::string& prefix, const std::vector<TrackMetrics>& classes,
                std::vector<Score>& scores) {
  for (std::size_t k = 0; k < score_count; ++k) {
    const ScoreTable::Cell value = overall_of(classes, k);
    const std::string name = prefix + columns[k].first;
    const auto* const count = std::get_if<std::int64_t>(&value);
    scores.push_back(count != nullptr ? Score{name, static_cast<double>(*count), true, 0}
                                      : Score{name, std::get<double>(value)});
  }
}

void lay_out(std::vector<TrackMetrics> metrics, const BoxSets& all, Report& report) {
  const std::vector<std::string>& names = all.classes.names();
  std::stable_sort(metrics.begin(), metrics.end(), [&](const auto& a, const auto& b) {
    return detail::is_listed_before(names[a.label], names[b.label]);
  });
  ScoreTable& table = report.table;
  table.columns = {{"class"}, {"sequence"}};
  for (const auto& [name, member] : columns)
    table.columns.push_back({name, std::holds_alternative<Ratio>(member) ? 2 : 0});
  std::vector<TrackMetrics> pooled;
  for (const TrackMetrics& own : metrics) {
    if (!own.sequence) pooled.push_back(own);
    auto& row = table.rows.emplace_back();
    row = {names[own.label], own.sequence ? all.sequences.names()[*own.sequence] : "all"};
    for (const auto& [name, member] : columns) {
      const Ratio* const ratio = std::get_if<Ratio>(&member);
      row.push_back(ratio != nullptr ? ScoreTable::Cell(ratio_of(own, *ratio))
                                     : own.*std::get<Count>(member));
    }
  }
  auto& mean = table.rows.emplace_back(std::vector<ScoreTable::Cell>{"mean", "all"});
  for (std::size_t k = 0; k < std::size(columns); ++k) mean.push_back(overall_of(pooled, k));

  report.axes = {"least similarity", "HOTA"};
  add_scores("", pooled, report.scores);
  for (const TrackMetrics& own : pooled) {
    add_scores(names[own.label] + '/', {own}, report.scores);
    if (!has_truth(own)) continue;
    auto& points =
        report.curves.emplace_back(PrecisionCurve{names[own.label], 100 * own.hota}).points;
    for (const double hota : own.hota_by_threshold)
      points.push_back({static_cast<double>(points.size() + 1) / (hota_threshold_count + 1), hota});
  }
}

MistakeList describe_mistakes(const TrackEvaluation& scored, const BoxSets& all,
                              const Tracks& truth, const Tracks& found, MatchMode mode) {
  MistakeList list = all.mistake_list();
  list.by_distance = mode == MatchMode::distance;
  list.has_tracks = true;
  list.tracks = found.names.names();
  const auto first_object = static_cast<std::int32_t>(list.tracks.size());
  list.tracks.insert(list.tracks.end(), truth.names.names().begin(), truth.names.names().end());
  const auto add = [&](const Mistake& mistake) -> MistakenBox& {
    MistakenBox& box = list.boxes.emplace_back(all.describe(mistake, found.set));
    box.track = box.is_miss ? first_object + truth.ids[box.row] : found.ids[box.row];
    if (list.by_distance)
      box.closest = box.closest > 0 ? (1 - box.closest) * similarity_reach : HUGE_VAL;
    return box;
  };
  for (const Mistake& mistake : scored.mistakes) add(mistake);
  for (const auto [row, previous_row, similarity] : scored.switches)
    add({false, row, similarity}).previous_track = found.ids[previous_row];
  return list;
}

Report score_set(const BoxSets& all, const Tracks& truth, const Tracks& found,
                 const TrackEvaluationOptions& options) {
  const ClassThresholds thresholds =
      all.choose_classes(options.classes, options.class_thresholds, options.threshold);
  const bool has_sequences = !all.sequences.names().empty();
  TrackEvaluation scored;
  try {
    scored = track_metrics(truth.boxes(has_sequences), found.boxes(has_sequences),
                           {options.mode, thresholds, options.with_mistakes});
  } catch (const RepeatedId& repeat) {
    const Tracks& side = repeat.is_truth ? truth : found;
    side.set.file.fail(repeat.row,
                       concat("the track ", quote(side.names.names()[side.ids[repeat.row]]),
                              " already has a box in the frame ",
                              quote(all.frame_names[side.set.frames[repeat.row]])));
  }
  Report report;
  report.method = describe_method(all, options);
  report.title = "Tracking scores in percent: " + report.method;
  lay_out(scored.metrics, all, report);
  if (options.with_mistakes)
    report.mistakes = describe_mistakes(scored, all, truth, found, options.mode);
  report.notes = truth.notes;
  report.notes.insert(report.notes.end(), found.notes.begin(), found.notes.end());
  if (all.is_ordered_by_rows) {
    report.notes.push_back(
        truth.set.file.path +
        " has neither numbered frames nor times, so its rows are taken to be in order of time");
  }
  all.note_absent_frames(found.set, report.notes);
  all.note_absent_classes(found.set, thresholds, "score", report.notes);
  const std::vector<double> scores(found.ids.size());
  for (const std::string& note : convention_notes(
           Predictions<double>{found.set.boxes(), scores, found.set.labels, found.set.frames},
           Targets<double>{truth.set.boxes(), truth.set.labels, truth.set.frames})) {
    report.notes.push_back(note);
  }
  return report;
}

}  // namespace
}  // namespace track_report

Report evaluate_tracks(const std::string& truth, const std::string& tracks,
                       const TrackEvaluationOptions& options) {
  return std::move(evaluate_track_sets(truth, {tracks}, options).front());
}

std::vector<Report> evaluate_track_sets(const std::string& truth,
                                        const std::vector<std::string>& tracks,
                                        const TrackEvaluationOptions& options) {
  track_report::check_similarity("threshold", options.threshold, options.mode);
  for (const auto& [name, value] : options.class_thresholds)
    track_report::check_similarity("class_thresholds", value, options.mode);
  detail::BoxSets all(truth, tracks, options.read, detail::FrameOrder::of_time, options.progress);
  std::vector<track_report::Tracks> sets;
  sets.reserve(all.sets.size());
  for (const detail::BoxSet& set : all.sets) sets.emplace_back(set, all);
  all.reader.refuse_idle_option();
  std::vector<Report> reports;
  for (auto found = sets.begin() + 1; found != sets.end(); ++found)
    reports.push_back(track_report::score_set(all, sets.front(), *found, options));
  compare_reports(reports);
  return reports;
}

}  // namespace yawbox::io
