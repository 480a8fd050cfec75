#include "yawbox/io/box_evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <utility>

#include "yawbox/detail/strings.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/reader.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
namespace {

using yawbox::detail::concat;
using yawbox::detail::join;

// Reading the files.

/// The truth or a set of predictions. Each list has an entry per box.
struct BoxSet {
  View<const double> boxes() const {
    return {values.data(), static_cast<std::int64_t>(labels.size()), 7};
  }

  std::string path;
  std::vector<double> values;
  std::vector<double> scores;
  std::vector<std::int32_t> labels;
  std::vector<std::int32_t> frames;
  std::vector<std::uint8_t> ignored;
};

/// Sets of boxes, in all of which an id means the same.
struct BoxSets {
  const BoxSet& truth() const { return sets.front(); }

  /// The truth first.
  std::vector<BoxSet> sets;
  Categories classes = Categories::for_labels();
  Categories frames = Categories::for_frames();
  bool uncalibrated = false;
};

std::optional<bool> parse_flag(std::string_view text) {
  if (text.empty() || text == "0") return false;
  if (equal_ignoring_case(text, "true") || equal_ignoring_case(text, "yes")) return true;
  if (equal_ignoring_case(text, "false") || equal_ignoring_case(text, "no")) return false;
  const auto number = parse_number(text);
  if (number == 0.0 || number == 1.0) return number == 1.0;
  return std::nullopt;
}

std::vector<std::uint8_t> ignore_flags(const BoxFile& file) {
  std::vector<std::uint8_t> flags(file.table.size());
  for (const auto& column : file.table.columns) {
    const std::string& name = column.name();
    if (!equal_ignoring_case(name, "ignore") && !equal_ignoring_case(name, "ignore_mask")) continue;
    for (std::int64_t row = 0; row < column.size(); ++row) {
      const auto flag = parse_flag(column.text(row));
      if (!flag) {
        file.fail(row, name + " is " + quote(column.text(row)) +
                           ", but must be 1, 0, true, false, yes, no or empty");
      }
      if (*flag) flags[row] = 1;
    }
  }
  return flags;
}

/// Without such a column, every box has the id of `otherwise`.
std::vector<std::int32_t> ids_of(const BoxFile& file, const char* name, const char* otherwise,
                                 Categories& categories) {
  if (file.table.size() == 0) return {};
  const auto* const column = find_column(file.table.columns, name);
  if (column == nullptr) {
    return std::vector<std::int32_t>(file.table.size(), categories.id(otherwise));
  }
  for (std::int64_t row = 0; row < column->size(); ++row) {
    if ((*column)[row].empty()) file.fail(row, concat(name, " is empty"));
  }
  return categories.ids(*column);
}

void require_column_in_both(const char* name, const BoxFile& a, const BoxFile& b) {
  if (a.table.size() == 0 || b.table.size() == 0) return;
  const bool a_lacks = find_column(a.table.columns, name) == nullptr;
  if (a_lacks == (find_column(b.table.columns, name) == nullptr)) return;
  throw Error::bad_file((a_lacks ? a : b).path,
                        concat("has no ", name, " column, but ", (a_lacks ? b : a).path,
                               " has; give both one, or neither, or name it with ",
                               Error::mention("columns", concat(name, "=NAME"))));
}

void require_scores(const BoxFile& truth, BoxFile& predictions) {
  if (predictions.table.scores || predictions.table.size() == 0) return;
  std::error_code error;
  if (!std::filesystem::equivalent(truth.path, predictions.path, error)) {
    throw Error::bad_file(
        predictions.path,
        concat("has no scores, which predictions need; ",
               truth.table.scores ? "the truth has some, so are the files swapped?"
                                  : "add a score column"));
  }
  predictions.table.scores.emplace(predictions.table.size(), 1.0);
}

BoxSets read_box_sets(const std::string& truth, const std::vector<std::string>& predictions,
                      const BoxEvaluationOptions& options) {
  Reader reader(options.read);
  std::vector<BoxFile> files;
  files.push_back(reader.boxes(truth, options.progress));
  for (const std::string& path : predictions) {
    files.push_back(reader.boxes(path, options.progress));
    for (const BoxFile& earlier : files) check_same_axes(earlier, files.back());
  }
  reader.refuse_idle_option();
  for (std::size_t k = 1; k < files.size(); ++k) {
    check_scorable(files.front(), files[k], options.read);
    require_column_in_both("label", files.front(), files[k]);
    require_column_in_both("frame", files.front(), files[k]);
    require_scores(files.front(), files[k]);
  }

  BoxSets all;
  for (BoxFile& file : files) {
    if (file.table.size() > 0) all.uncalibrated = file.uncalibrated;
    BoxSet& set = all.sets.emplace_back();
    set.path = file.path;
    set.labels = ids_of(file, "label", "all", all.classes);
    set.frames = ids_of(file, "frame", "0", all.frames);
    set.ignored = ignore_flags(file);
    set.values = std::move(file.table.values);
    if (file.table.scores) set.scores = std::move(*file.table.scores);
  }
  return all;
}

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

void refuse_map_coordinates(const BoxSet& truth, double last_edge) {
  constexpr double sensor_reach = 300;  // metres; few LiDARs see further, and none most boxes there
  const double limit = std::max(sensor_reach, 2 * last_edge);
  const View<const double> boxes = truth.boxes();
  std::int64_t far = 0;
  for (std::int64_t row = 0; row < boxes.rows(); ++row) {
    far += std::hypot(boxes(row, 0), boxes(row, 1)) > limit;
  }
  if (2 * far <= boxes.rows()) return;
  throw Error::bad_file(truth.path,
                        "most boxes lie hundreds of metres from the origin, as on a map, but " +
                            Error::mention("ranges") + " needs them in the sensor's frame");
}

std::int32_t class_id(Categories classes, const char* option, const std::string& name) {
  const std::size_t count = classes.names().size();
  const std::int32_t id = classes.id(name);
  if (classes.names().size() == count) return id;
  constexpr std::size_t most_shown = 20;  // enough to spot a misspelling
  std::vector<std::string> known;
  for (std::size_t k = 0; k < std::min(count, most_shown); ++k) {
    known.push_back(quote(classes.names()[k]));
  }
  throw Error(concat(Error::mention(option), " names the class ", quote(name),
                     ", which neither file has", count > 0 ? "; they have " : "", join(known),
                     count > most_shown ? ", ..." : ""));
}

/// The classes to score, each with an IoU or a distance.
ClassThresholds choose_classes(const Categories& classes, const BoxEvaluationOptions& options) {
  constexpr double usual_iou = 0.5;
  constexpr double usual_distance = 2;  // metres: that at which nuScenes measures its errors
  const double overall =
      options.threshold.value_or(options.mode == MatchMode::distance ? usual_distance : usual_iou);
  ClassThresholds own;
  for (const auto& [name, value] : options.class_thresholds) {
    if (own.emplace(class_id(classes, "class_thresholds", name), value).second) continue;
    throw Error(Error::mention("class_thresholds") + " names the class " + quote(name) + " twice");
  }
  ClassThresholds chosen;
  const auto choose = [&](std::int32_t label) {
    chosen[label] = own.count(label) != 0 ? own[label] : overall;
  };
  for (const std::string& name : options.classes) choose(class_id(classes, "classes", name));
  if (options.classes.empty()) {
    const auto count = static_cast<std::int32_t>(classes.names().size());
    for (std::int32_t label = 0; label < count; ++label) choose(label);
  }
  return chosen;
}

// The report.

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

double ap_of(const ClassEvaluation& own) {
  return own.gt_count > 0 ? 100 * own.average_precision : NAN;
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
  return {name, ap_of(own), points};
}

/// The classes' results over all distances, and then in each band of range.
class Results {
 public:
  Results(std::vector<RangeBand> bands, const std::vector<std::string>& names,
          const ClassThresholds& thresholds)
      : bands_(std::move(bands)), names_(names), thresholds_(thresholds), order_(whole().size()) {
    const auto key = [&](std::size_t slot) {
      const std::string_view name = names[whole()[slot].label];
      const double number = parse_number(name).value_or(HUGE_VAL);
      return std::pair(std::isnan(number) ? HUGE_VAL : number, name);
    };
    std::iota(order_.begin(), order_.end(), 0);
    std::sort(order_.begin(), order_.end(), [&](auto a, auto b) { return key(a) < key(b); });
  }

  std::vector<Score> scores() const {
    std::vector<Score> scores;
    for (const RangeBand& band : bands_) {
      const std::string suffix = &band == &bands_.front() ? "" : '/' + name_of(band);
      scores.push_back({"mean" + suffix, mean_of(band)});
      for (const std::size_t slot : order_) {
        scores.push_back({names_[whole()[slot].label] + suffix, ap_of(band.classes[slot])});
      }
    }
    for (const std::size_t slot : order_) {
      const ClassEvaluation& own = whole()[slot];
      for (const auto& [name, error] : hit_errors) {
        scores.push_back({names_[own.label] + '/' + name, error_of(own, error), true});
      }
    }
    return scores;
  }

  ScoreTable table() const {
    constexpr int error_decimals = 3;  // millimetres
    ScoreTable table{{{"class"}, {"range"}, {"threshold"}}};
    for (const char* name : {"ap", "precision", "recall"}) table.columns.push_back({name, 2});
    for (const char* name : {"truths", "hits", "misses", "false_alarms"}) {
      table.columns.push_back({name});
    }
    for (const auto& [name, error] : hit_errors) table.columns.push_back({name, error_decimals});
    for (const std::size_t slot : order_) {
      for (const RangeBand& band : bands_) {
        const ClassEvaluation& own = band.classes[slot];
        const std::int64_t hits = own.hits();
        table.rows.push_back({names_[own.label], name_of(band), thresholds_.at(own.label),
                              ap_of(own), 100 * share(hits, hits + own.false_alarms),
                              100 * share(hits, own.gt_count), own.gt_count, hits,
                              own.gt_count - hits, own.false_alarms});
        for (const auto& [name, error] : hit_errors) {
          table.rows.back().emplace_back(error_of(own, error));
        }
      }
    }
    for (const RangeBand& band : bands_) {
      table.rows.push_back({"mean", name_of(band), "", mean_of(band)});
    }
    return table;
  }

  void add_curves(Report& report) const {
    for (const std::size_t slot : order_) {
      const ClassEvaluation& own = whole()[slot];
      if (own.gt_count == 0) continue;
      const std::string name =
          concat(names_[own.label], " at ", Digits(thresholds_.at(own.label)).view());
      report.curves.push_back(curve_of(name, own));
      if (bands_.size() == 1) continue;
      // A band without truth keeps its place, so that colours mean the same in every chart.
      Chart& chart = report.charts.emplace_back(Chart{name});
      for (const RangeBand& band : bands_) {
        chart.curves.push_back(curve_of(name_of(band), band.classes[slot]));
      }
    }
  }

 private:
  const std::vector<ClassEvaluation>& whole() const { return bands_.front().classes; }

  static double mean_of(const RangeBand& band) {
    return 100 * mean_average_precision(band.classes).value_or(NAN);
  }
  std::string name_of(const RangeBand& band) const {
    if (&band == &bands_.front()) return "all";
    const std::string from = Digits(band.from).string();
    return std::isinf(band.to) ? from + "m+" : concat(from, '-', Digits(band.to).view(), 'm');
  }

  std::vector<RangeBand> bands_;
  const std::vector<std::string>& names_;
  const ClassThresholds& thresholds_;
  /// Positions in each band's `classes`: numbers by value, and then names.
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
  return text + ", " + yawbox::detail::counted(frames, "frame");
}

/// Such frames are scored like any other, but are often a sign of names that do not agree.
void note_absent_frames(const BoxSet& set, const std::vector<std::string>& frames,
                        const char* consequence, std::vector<std::string>& notes) {
  std::vector<std::uint8_t> has_box(frames.size());
  for (const std::int32_t frame : set.frames) has_box[frame] = 1;
  const auto first = std::find(has_box.begin(), has_box.end(), 0);
  if (first == has_box.end()) return;
  notes.push_back(concat(set.path, " has no box in ", std::count(first, has_box.end(), 0),
                         " of the ", frames.size(), " frames, starting with ",
                         quote(frames[first - has_box.begin()]), "; ", consequence));
}

/// Such classes are often one class, spelled in two ways.
void note_absent_classes(const BoxSets& all, const BoxSet& found,
                         const std::vector<ClassEvaluation>& classes,
                         std::vector<std::string>& notes) {
  const auto note_where = [&](const auto& holds, const std::string& lack, const char* outcome) {
    const auto first = std::find_if(classes.begin(), classes.end(), holds);
    if (first == classes.end()) return;
    const auto more = std::count_if(first + 1, classes.end(), holds);
    notes.push_back(concat(lack, " of the class ", quote(all.classes.names()[first->label]),
                           more > 0 ? concat(" and ", more, " more") : "", "; such a class ",
                           outcome));
  };
  const auto lacks_truth = [](const ClassEvaluation& own) { return own.gt_count == 0; };
  const std::string no_truth = all.truth().path + " has no box to find";
  if (std::all_of(classes.begin(), classes.end(), lacks_truth)) {
    return notes.push_back("there is no AP, since " + no_truth);
  }
  note_where(lacks_truth, no_truth, "has no AP, and is left out of the mean");

  std::vector<bool> is_predicted(all.classes.names().size());
  for (const std::int32_t label : found.labels) is_predicted[label] = true;
  note_where(
      [&](const ClassEvaluation& own) { return own.gt_count > 0 && !is_predicted[own.label]; },
      found.path + " has no box", "counts as 0 in the mean, unless only others are scored");
}

void describe_mistakes(std::vector<Mistake> mistakes, const BoxSets& all, const BoxSet& found,
                       MistakeList& list) {
  const auto set_of = [&](const Mistake& own) -> const BoxSet& {
    return own.is_miss ? all.truth() : found;
  };
  std::stable_sort(mistakes.begin(), mistakes.end(), [&](const Mistake& a, const Mistake& b) {
    return set_of(a).frames[a.row] < set_of(b).frames[b.row];
  });
  list.frames = all.frames.names();
  list.labels = all.classes.names();
  list.boxes.reserve(mistakes.size());
  for (const Mistake& mistake : mistakes) {
    const auto [is_miss, row, closest] = mistake;
    const BoxSet& set = set_of(mistake);
    list.boxes.push_back({is_miss, 0, set.frames[row], set.labels[row], row,
                          list.by_distance ? distance_of(closest) : closest,
                          is_miss ? 0 : set.scores[row], box_at(set.boxes(), row)});
  }
}

Report score_set(const BoxSets& all, const BoxSet& found, const ClassThresholds& thresholds,
                 const std::vector<double>& edges, const BoxEvaluationOptions& options) {
  const bool by_distance = options.mode == MatchMode::distance;
  MatchOptions matching{options.mode == MatchMode::bev ? Measure::iou_bev : Measure::iou3d,
                        options.progress};
  AveragePrecisionOptions scoring;
  scoring.interpolation = options.interpolation;
  for (auto& [label, value] : scoring.iou_threshold.emplace<ClassThresholds>(thresholds)) {
    if (!by_distance) continue;
    // Twice the threshold, so that the mistakes tell near misses from the rest.
    matching.max_distance = std::max(matching.max_distance.value_or(0), 2 * value);
    value = closeness(value);
  }

  const BoxSet& truth = all.truth();
  const Predictions<double> preds{found.boxes(), found.scores, found.labels, found.frames,
                                  found.ignored};
  const Targets<double> target{truth.boxes(), truth.labels, truth.frames, truth.ignored};
  BoxMatches<double> matches = box_matches(preds, target, matching);
  BoxEvaluation evaluation = evaluate_matches(matches, scoring);
  measure_hits(matches, found.boxes(), truth.boxes(), evaluation);

  Report report;
  report.method = describe_method(options, all.frames.names().size());
  report.title = "AP in percent: " + report.method;
  note_absent_frames(truth, all.frames.names(), "predictions there are false alarms", report.notes);
  note_absent_frames(found, all.frames.names(), "the truth there is missed", report.notes);
  note_absent_classes(all, found, evaluation.classes, report.notes);
  for (const std::string& note : convention_notes(preds, target)) report.notes.push_back(note);
  report.mistakes.by_distance = by_distance;
  report.mistakes.uncalibrated = all.uncalibrated;
  if (options.with_mistakes) {
    describe_mistakes(list_mistakes(matches, evaluation), all, found, report.mistakes);
  }

  std::vector<RangeBand> bands;
  if (!edges.empty()) {
    bands = evaluate_range_bands(std::move(matches), found.boxes(), truth.boxes(), edges, scoring);
  }
  bands.insert(bands.begin(), {0, HUGE_VAL, std::move(evaluation.classes)});
  const Results results(std::move(bands), all.classes.names(), thresholds);
  report.scores = results.scores();
  report.table = results.table();
  results.add_curves(report);
  return report;
}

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
  if (options.threshold) check_threshold("threshold", "", *options.threshold, options.mode);
  for (const auto& [name, value] : options.class_thresholds) {
    check_threshold("class_thresholds", " for " + quote(name), value, options.mode);
  }
  if (std::isnan(options.min_score)) throw Error(Error::mention("min_score") + " is NaN");
  const std::vector<double> edges = band_edges(options.ranges);
  BoxSets all = read_box_sets(truth, predictions, options);
  if (!edges.empty()) refuse_map_coordinates(all.truth(), edges.back());
  const ClassThresholds thresholds = choose_classes(all.classes, options);

  std::vector<Report> reports;
  for (auto found = all.sets.begin() + 1; found != all.sets.end(); ++found) {
    for (std::size_t row = 0; row < found->scores.size(); ++row) {
      if (found->scores[row] < options.min_score) found->ignored[row] = 1;
    }
    reports.push_back(score_set(all, *found, thresholds, edges, options));
  }
  return reports;
}

}  // namespace yawbox::io
