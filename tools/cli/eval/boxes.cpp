#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/drawing/precision_plot.hpp"
#include "cli/eval/commands.hpp"
#include "cli/eval/dataset.hpp"
#include "cli/eval/scores.hpp"
#include "cli/input/inputs.hpp"
#include "cli/progress.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

/// The usual IoU for a hit, as in the library.
constexpr double default_iou = 0.5;
/// In metres: that at which nuScenes measures its errors.
constexpr double default_distance = 2;
/// Beyond this a match means nothing, and every box would be compared with every other.
constexpr double greatest_distance = 100;

struct Arguments {
  std::string truth;
  io::ReadOptions read;
  std::vector<std::string> thresholds;
  std::vector<std::string> classes;
  std::vector<std::string> ranges;
  /// Nothing for the distance of the centres.
  std::optional<Measure> measure = Measure::iou3d;
  Interpolation interpolation = Interpolation::all;
  double min_score = -std::numeric_limits<double>::infinity();
  ReportOptions report;
};

struct Thresholds {
  std::optional<double> overall;
  std::vector<std::pair<std::string, double>> by_class;
};

Thresholds parse_thresholds(const Arguments& arguments) {
  Thresholds thresholds;
  for (const std::string& item : arguments.thresholds) {
    const auto [name, text] = split_setting(item);
    const auto value = io::parse_number(text);
    if (arguments.measure && !(value >= 0 && value <= 1)) {
      throw UsageError("--threshold must be an IoU from 0 to 1, as in 0.5 or Car=0.7, but is " +
                       io::quote(item));
    }
    if (!arguments.measure && !(value > 0 && value <= greatest_distance)) {
      throw UsageError("--threshold must be a distance above 0 and up to " +
                       io::Digits(greatest_distance).string() + " m, as in 2 or Car=1, but is " +
                       io::quote(item));
    }
    if (!name.empty()) {
      thresholds.by_class.emplace_back(name, *value);
    } else if (std::exchange(thresholds.overall, value)) {
      throw UsageError("--threshold has two values without a class; give one");
    }
  }
  if (!thresholds.overall) thresholds.overall = arguments.measure ? default_iou : default_distance;
  return thresholds;
}

/// The distances at which bands meet. The first band starts at 0, and the last has no end.
std::vector<double> parse_edges(const std::vector<std::string>& items) {
  // The plot has each colour solid and dashed, and one curve is that of all ranges.
  constexpr std::size_t most_bands = 2 * curve_colour_count - 1;
  std::vector<double> edges;
  double last = -1;
  for (const std::string& item : items) {
    const auto edge = io::parse_number(item);
    if (!edge || !(*edge >= 0 && *edge > last)) {
      throw UsageError("--ranges must be rising distances in metres, as in 30,50, but has " +
                       io::quote(item));
    }
    last = *edge;
    if (last > 0 && std::isfinite(last)) edges.push_back(last);
  }
  if (edges.size() >= most_bands) {
    throw UsageError("--ranges makes more than the limit of " + std::to_string(most_bands) +
                     " bands");
  }
  return edges;
}

/// The classes to score, with their thresholds.
ClassThresholds choose_classes(const Dataset& dataset, const Thresholds& thresholds,
                               const std::vector<std::string>& items) {
  ClassThresholds own;
  for (const auto& [name, value] : thresholds.by_class) {
    if (own.emplace(dataset.class_id("--threshold", name), value).second) continue;
    throw UsageError("--threshold names the class " + io::quote(name) + " twice");
  }
  ClassThresholds chosen;
  const auto choose = [&](std::int32_t label) {
    chosen[label] = own.count(label) != 0 ? own[label] : *thresholds.overall;
  };
  for (const std::string& name : items) choose(dataset.class_id("--classes", name));
  if (items.empty()) {
    const auto count = static_cast<std::int32_t>(dataset.classes.names().size());
    for (std::int32_t label = 0; label < count; ++label) choose(label);
  }
  return chosen;
}

BoxMatches<double> match(const Predictions<double>& found, const Targets<double>& truth,
                         const Arguments& arguments, const ClassThresholds& thresholds) {
  Progress progress("matching boxes");
  MatchOptions options{arguments.measure.value_or(Measure::iou3d), progress.callback()};
  if (!arguments.measure) {
    // Twice the threshold, so that the error list tells near misses from the rest.
    options.max_distance = 0;
    for (const auto [label, metres] : thresholds)
      options.max_distance = std::max(*options.max_distance, 2 * metres);
  }
  return box_matches(found, truth, options);
}

std::string describe_method(const Arguments& arguments, const Dataset& dataset) {
  std::string text = arguments.measure == Measure::iou3d ? "3D" : "BEV";
  if (!arguments.measure) text = "centre distance";
  if (arguments.interpolation != Interpolation::all) {
    text += arguments.interpolation == Interpolation::r40 ? ", R40" : ", R11";
  }
  if (std::isfinite(arguments.min_score)) {
    text += ", scores from " + io::Digits(arguments.min_score).string();
  }
  return text + ", " + frames_text(static_cast<std::int64_t>(dataset.frames.names().size()));
}

/// Such classes are often one class, spelled in two ways.
void note_unshared_classes(const Dataset& dataset, const BoxSet& found,
                           const BoxEvaluation& evaluation) {
  const auto& classes = evaluation.classes;
  const auto note_where = [&](const auto& holds, const std::string& lack, const char* outcome) {
    const auto first = std::find_if(classes.begin(), classes.end(), holds);
    if (first == classes.end()) return;
    const auto more = std::count_if(first + 1, classes.end(), holds);
    note(lack + " of the class " + io::quote(dataset.classes.names()[first->label]) +
         (more > 0 ? " and " + std::to_string(more) + " more" : "") + "; such a class " + outcome);
  };
  const auto lacks_truth = [](const ClassEvaluation& own) { return own.gt_count == 0; };
  const std::string no_truth = dataset.truth.path + " has no box to find";
  if (std::all_of(classes.begin(), classes.end(), lacks_truth)) {
    return note("there is no AP, since " + no_truth);
  }
  note_where(lacks_truth, no_truth, "has no AP, and is left out of the mean");

  std::vector<bool> is_predicted(dataset.classes.names().size());
  for (const std::int32_t label : found.labels) is_predicted[label] = true;
  note_where(
      [&](const ClassEvaluation& own) { return own.gt_count > 0 && !is_predicted[own.label]; },
      found.path + " has no box", "counts as 0 in the mean, unless --classes leaves it out");
}

void list_errors(std::vector<Mistake> mistakes, const Dataset& dataset, const BoxSet& found,
                 bool by_distance, ErrorList& errors) {
  if (by_distance) {
    for (Mistake& mistake : mistakes) mistake.closest = distance_of(mistake.closest);
  }
  // Frames with equally many errors then keep their order.
  const auto set_of = [&](const Mistake& own) -> const BoxSet& {
    return own.is_miss ? dataset.truth : found;
  };
  std::stable_sort(mistakes.begin(), mistakes.end(), [&](const Mistake& a, const Mistake& b) {
    return set_of(a).frames[a.row] < set_of(b).frames[b.row];
  });
  errors.add(mistakes,
             {by_distance ? "distance" : "iou", dataset.uncalibrated ? io::axes_column : nullptr},
             [&](const Mistake& mistake) {
               const BoxSet& set = set_of(mistake);
               const std::int32_t row = mistake.row;
               return ErrorBox{dataset.frames.names()[set.frames[row]],
                               dataset.classes.names()[set.labels[row]],
                               mistake.is_miss ? 0 : set.scores[row],
                               row,
                               box_at(set.boxes(), row),
                               io::renamed_axes};
             });
}

Result score(const Dataset& dataset, const BoxSet& found, const Arguments& arguments,
             const ClassThresholds& thresholds, const std::vector<double>& edges,
             ErrorList* errors) {
  const BoxSet& truth = dataset.truth;
  const Predictions<double> preds{found.boxes(), found.scores, found.labels, found.frames,
                                  found.ignored};
  const Targets<double> target{truth.boxes(), truth.labels, truth.frames, truth.ignored};
  AveragePrecisionOptions options;
  options.interpolation = arguments.interpolation;
  for (auto& [label, value] : options.iou_threshold.emplace<ClassThresholds>(thresholds)) {
    if (!arguments.measure) value = closeness(value);
  }

  BoxMatches<double> matches = match(preds, target, arguments, thresholds);
  BoxEvaluation evaluation = evaluate_matches(matches, options);
  measure_hits(matches, found.boxes(), truth.boxes(), evaluation);
  note_unshared_classes(dataset, found, evaluation);
  if (errors != nullptr)
    list_errors(list_mistakes(matches, evaluation), dataset, found, !arguments.measure, *errors);

  Scores scores{describe_method(arguments, dataset), dataset.classes.names(), thresholds, {}};
  scores.ranges.push_back({"all", std::move(evaluation.classes)});
  if (!edges.empty()) {
    for (RangeBand& band :
         evaluate_range_bands(std::move(matches), found.boxes(), truth.boxes(), edges, options)) {
      scores.ranges.push_back({band_name(band), std::move(band.classes)});
    }
  }
  Result result = result_of(std::move(scores));
  result.notes = convention_notes(preds, target);
  return result;
}

void run(const Arguments& arguments) {
  Report report(arguments.report, Unit::percent, {arguments.truth, arguments.read.calibration});
  const Thresholds thresholds = parse_thresholds(arguments);
  const std::vector<double> edges = parse_edges(arguments.ranges);
  Dataset dataset = read_dataset(arguments.truth, arguments.report.results, arguments.read);
  if (!edges.empty() && seem_map_coordinates(dataset.truth.boxes(), edges.back())) {
    throw Error(arguments.truth +
                ": most boxes lie hundreds of metres from the origin, as on a map, but --ranges "
                "needs them in the sensor's frame");
  }
  const ClassThresholds chosen = choose_classes(dataset, thresholds, arguments.classes);
  for (BoxSet& found : dataset.predictions) {
    for (std::int64_t row = 0; row < found.size(); ++row) {
      if (found.scores[row] < arguments.min_score) found.ignored[row] = 1;
    }
    report.add(score(dataset, found, arguments, chosen, edges, report.errors()));
  }
  report.finish();
}

}  // namespace

void add_eval_boxes(Command& eval) {
  Command command = eval.add_command(
      "boxes", "Score any boxes, with no camera",
      "Prints AP, precision and recall for each class. Boxes are compared within each frame and\n"
      "label. A box of the truth with 1 in an `ignore` column need not be found, and a prediction\n"
      "on it is no false alarm.\n"
      "\n"
      "Example:\n"
      "  yawbox eval boxes truth.csv kept.csv -t 0.5,Car=0.7 --ranges 30,50 --errors errors.csv");
  Arguments& arguments = command.on_run(run);
  command.text("TRUTH", "", arguments.truth, boxes_help).required();
  command
      .texts("PREDICTIONS", "", arguments.report.results,
             "The same, with scores; several are compared")
      .required();
  command.list("-t,--threshold", "[CLASS=]T", arguments.thresholds,
               "The IoU that a hit must exceed, as in 0.5,Car=0.7, or its distance in metres. "
               "Default: 0.5, or 2");
  command.choice<std::optional<Measure>>(
      "--mode", arguments.measure,
      {{"bev", Measure::iou_bev}, {"3d", Measure::iou3d}, {"distance", std::nullopt}},
      "Compare footprints, solids, or centres in x and y. Default: 3d");
  command.list("--classes", "A,B", arguments.classes, "Score only these. Default: all");
  command.list("--ranges", "R1,R2", arguments.ranges,
               "Also score bands that meet at these distances from the origin");
  command.number("--min-score", "S", arguments.min_score, "Discard predictions below this score");
  command.choice<Interpolation>(
      "--interpolation", arguments.interpolation,
      {{"all", Interpolation::all}, {"r40", Interpolation::r40}, {"r11", Interpolation::r11}},
      "The whole curve, or KITTI's samples of it. Default: all");
  add_report_options(command, arguments.report, "the mean AP");
  add_read_options(command, arguments.read, Reads::boxes);
}

}  // namespace yawbox::tools
