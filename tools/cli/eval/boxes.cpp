#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/compute.hpp"
#include "cli/drawing/precision_plot.hpp"
#include "cli/eval/commands.hpp"
#include "cli/eval/dataset.hpp"
#include "cli/eval/error_list.hpp"
#include "cli/eval/scores.hpp"
#include "cli/input/inputs.hpp"
#include "cli/progress.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

/// The usual IoU for a hit, as in the library.
constexpr double default_threshold = 0.5;

struct Arguments {
  std::string truth;
  std::string predictions;
  io::ReadOptions read;
  std::vector<std::string> thresholds;
  std::vector<std::string> classes;
  std::vector<std::string> ranges;
  Measure measure = Measure::iou3d;
  Interpolation interpolation = Interpolation::all;
  double min_score = -std::numeric_limits<double>::infinity();
  std::string errors;
  ReportOptions report;
};

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

struct Thresholds {
  std::optional<double> overall;
  std::vector<std::pair<std::string, double>> by_class;
};

Thresholds parse_thresholds(const std::vector<std::string>& items) {
  Thresholds thresholds;
  for (const std::string& item : items) {
    const std::size_t equals = item.rfind('=');
    const auto value = io::parse_number(trimmed(item.substr(equals + 1)));
    if (!value || !(*value >= 0 && *value <= 1)) {
      throw UsageError("--threshold must be an IoU from 0 to 1, as in 0.5 or Car=0.7, but is " +
                       io::quote(item));
    }
    if (equals != std::string::npos) {
      thresholds.by_class.emplace_back(trimmed(item.substr(0, equals)), *value);
    } else if (std::exchange(thresholds.overall, value)) {
      throw UsageError("--threshold has two values without a class; give one");
    }
  }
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
    chosen[label] =
        own.count(label) != 0 ? own[label] : thresholds.overall.value_or(default_threshold);
  };
  for (const std::string& name : items) choose(dataset.class_id("--classes", name));
  if (items.empty()) {
    const auto count = static_cast<std::int32_t>(dataset.classes.names().size());
    for (std::int32_t label = 0; label < count; ++label) choose(label);
  }
  return chosen;
}

BoxMatches<double> match(const Dataset& dataset, Measure measure) {
  const BoxSet& found = dataset.predictions;
  const BoxSet& truth = dataset.truth;
  Progress progress("matching boxes");
  return box_matches<double>(
      {found.boxes(), found.scores, found.labels, found.frames, found.ignored},
      {truth.boxes(), truth.labels, truth.frames, truth.ignored}, {measure, progress.callback()});
}

std::string describe_method(const Arguments& arguments, const Dataset& dataset) {
  std::string text = arguments.measure == Measure::iou3d ? "3D" : "BEV";
  if (arguments.interpolation != Interpolation::all) {
    text += arguments.interpolation == Interpolation::r40 ? ", R40" : ", R11";
  }
  if (std::isfinite(arguments.min_score)) {
    text += ", scores from " + io::Digits(arguments.min_score).string();
  }
  return text + ", " + frames_text(static_cast<std::int64_t>(dataset.frames.names().size()));
}

/// Such classes are often one class, spelled in two ways.
void note_unshared_classes(const Dataset& dataset, const BoxEvaluation& evaluation) {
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
  for (const std::int32_t label : dataset.predictions.labels) is_predicted[label] = true;
  note_where(
      [&](const ClassEvaluation& own) { return own.gt_count > 0 && !is_predicted[own.label]; },
      dataset.predictions.path + " has no box",
      "counts as 0 in the mean, unless --classes leaves it out");
}

void check_outputs(const Arguments& arguments) {
  const std::vector<std::string> inputs = {arguments.truth, arguments.predictions,
                                           arguments.read.calibration};
  check_svg_path(arguments.report.plot);
  check_output("--plot", arguments.report.plot, inputs);
  check_output("--errors", arguments.errors, inputs);
  const auto place = [](const std::string& path) {
    return std::filesystem::absolute(path).lexically_normal();
  };
  if (arguments.errors.empty() || arguments.report.plot.empty()) return;
  if (place(arguments.errors) == place(arguments.report.plot)) {
    throw UsageError("--errors and --plot name the same file");
  }
}

void run(const Arguments& arguments) {
  check_outputs(arguments);
  const Thresholds thresholds = parse_thresholds(arguments.thresholds);
  const std::vector<double> edges = parse_edges(arguments.ranges);
  Dataset dataset = read_dataset(arguments.truth, arguments.predictions, arguments.read);
  BoxSet& predictions = dataset.predictions;
  for (std::int64_t row = 0; row < predictions.size(); ++row) {
    if (predictions.scores[row] < arguments.min_score) predictions.ignored[row] = 1;
  }
  AveragePrecisionOptions options;
  options.iou_threshold = choose_classes(dataset, thresholds, arguments.classes);
  options.interpolation = arguments.interpolation;

  BoxMatches<double> matches = match(dataset, arguments.measure);
  BoxEvaluation evaluation = evaluate_matches(matches, options);
  note_unshared_classes(dataset, evaluation);
  if (!arguments.errors.empty()) {
    io::Output errors(arguments.errors);
    write_error_list(dataset, matches, evaluation, errors);
    errors.commit();
  }

  Scores scores{describe_method(arguments, dataset), dataset.classes.names(), {}};
  scores.ranges.push_back({"all", std::move(evaluation.classes)});
  if (!edges.empty()) {
    for (RangeBand& band : evaluate_range_bands(std::move(matches), predictions.boxes(),
                                                dataset.truth.boxes(), edges, options)) {
      scores.ranges.push_back({band_name(band), std::move(band.classes)});
    }
  }
  io::Output output;
  write_scores(scores, arguments.report.format, output);
  output.commit();
  if (!arguments.report.plot.empty()) io::write_file(arguments.report.plot, plot_scores(scores));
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
  command.text("PREDICTIONS", "", arguments.predictions, "The same, with scores").required();
  command.list("-t,--threshold", "[CLASS=]T", arguments.thresholds,
               "The IoU that a hit must exceed, as in 0.5,Car=0.7. Default: 0.5");
  add_measure_option(command, arguments.measure);
  command.list("--classes", "A,B", arguments.classes, "Score only these. Default: all");
  command.list("--ranges", "R1,R2", arguments.ranges,
               "Also score bands that meet at these distances from the origin");
  command.number("--min-score", "S", arguments.min_score, "Discard predictions below this score");
  command.choice<Interpolation>(
      "--interpolation", arguments.interpolation,
      {{"all", Interpolation::all}, {"r40", Interpolation::r40}, {"r11", Interpolation::r11}},
      "The whole curve, or KITTI's samples of it. Default: all");
  command.text("--errors", "FILE", arguments.errors,
               "List misses and false alarms as a box table, worst frame first");
  add_report_options(command, arguments.report);
  add_read_options(command, arguments.read, Reads::boxes);
}

}  // namespace yawbox::tools
