#include <utility>

#include "cli/drawing/precision_plot.hpp"
#include "cli/eval/report.hpp"
#include "cli/inputs.hpp"
#include "cli/progress.hpp"
#include "yawbox/io/box_evaluation.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

struct EvalBoxesArguments {
  std::string truth;
  io::BoxEvaluationOptions scoring;
  ReportOptions report;
};

void add_threshold(const std::string& item, io::BoxEvaluationOptions& options) {
  const auto [name, text] = parse_assignment(item);
  const auto value = io::parse_number(text);
  if (!value) {
    throw UsageError("--threshold takes items such as 0.5 or Car=0.7, but has " + io::quote(item));
  }
  if (name.empty() && std::exchange(options.threshold, value)) {
    throw UsageError("--threshold has two values without a class; give one");
  }
  if (!name.empty() && !options.class_thresholds.emplace(name, *value).second) {
    throw UsageError("--threshold names the class " + io::quote(name) + " twice");
  }
}

void add_range(const std::string& item, std::vector<double>& ranges) {
  // The plot has each colour solid and dashed, and one curve is that of all ranges.
  constexpr std::size_t most_bands = 2 * curve_colour_count - 1;
  const auto range = io::parse_number(item);
  if (!range)
    throw UsageError("--ranges takes distances such as 30,50, but has " + io::quote(item));
  ranges.push_back(*range);
  if (io::band_edges(ranges).size() < most_bands) return;
  throw UsageError("--ranges makes more than the limit of " + std::to_string(most_bands) +
                   " bands");
}

std::vector<Report> score_boxes(const EvalBoxesArguments& arguments, bool with_mistakes) {
  Progress progress("reading and matching boxes");
  io::BoxEvaluationOptions options = arguments.scoring;
  options.with_mistakes = with_mistakes;
  options.progress = progress.callback();
  return io::evaluate_box_sets(arguments.truth, arguments.report.results, options);
}

void run_boxes(const EvalBoxesArguments& arguments) {
  Reporter reporter(arguments.report, Unit::percent,
                    {arguments.truth, arguments.scoring.read.calibration});
  for (Report& report : score_boxes(arguments, reporter.lists_errors())) {
    Layouts layouts;
    if (arguments.report.format == Format::table) {
      layouts.text = "AP, precision and recall in percent: " + report.method + "\n\n" +
                     text_of(report.table, 2);
    }
    reporter.add(std::move(report), std::move(layouts));
  }
  reporter.finish();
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
  EvalBoxesArguments& arguments = command.on_run(run_boxes);
  command.text("TRUTH", "", arguments.truth, boxes_help).required();
  command
      .texts("PREDICTIONS", "", arguments.report.results,
             "The same, with scores; several are compared")
      .required();
  io::BoxEvaluationOptions& scoring = arguments.scoring;
  command.values(
      "-t,--threshold", "[CLASS=]T", [&](const std::string& item) { add_threshold(item, scoring); },
      "The IoU that a hit must exceed, as in 0.5,Car=0.7, or its distance in metres. "
      "Default: 0.5, or 2");
  command.named<MatchMode>("--mode", scoring.mode,
                           "Compare footprints, solids, or centres in x and y. Default: 3d");
  command.list("--classes", "A,B", scoring.classes, "Score only these. Default: all");
  command.values(
      "--ranges", "R1,R2", [&](const std::string& item) { add_range(item, scoring.ranges); },
      "Also score bands that meet at these distances from the origin");
  command.number("--min-score", "S", scoring.min_score, "Discard predictions below this score");
  command.named<Interpolation>("--interpolation", scoring.interpolation,
                               "The whole curve, or KITTI's samples of it. Default: all",
                               {Interpolation::all, Interpolation::r40, Interpolation::r11});
  add_report_options(command, arguments.report, "the mean AP");
  add_read_options(command, scoring.read, Reads::boxes);
}

}  // namespace yawbox::tools
