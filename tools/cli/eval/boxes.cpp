#include <cmath>
#include <utility>

#include "cli/drawing/precision_plot.hpp"
#include "cli/eval/report.hpp"
#include "cli/inputs.hpp"
#include "cli/progress.hpp"
#include "yawbox/diagnosis.hpp"
#include "yawbox/io/box_evaluation.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

struct EvalBoxesArguments {
  std::string truth;
  io::BoxEvaluationOptions scoring;
  std::vector<std::string> slices;
  std::int64_t seed = 0;
  ReportOptions report;
};

io::SliceColumn parse_slice(const std::string& item) {
  const auto [name, edges] = parse_assignment(item);
  if (name.empty()) return {edges};
  io::SliceColumn column{name, parse_numbers(edges)};
  if (!column.edges.empty()) return column;
  throw UsageError("--slice takes a column, perhaps with edges as in points=10,50, but has " +
                   io::quote(item));
}

/// The scores, and then why they are not better.
std::string text_for_people(const Report& report) {
  const ScoreTable scores =
      part_of(report.table,
              {"class", "range", "slice", "threshold", "ap", "precision", "recall", "truths",
               "hits", "misses", "false_alarms", "position_error", "size_error", "heading_error"});
  std::vector<std::string> columns = {"class", "threshold", "best_f1", "best_f1_score"};
  for (const MistakeKind kind : mistake_kinds)
    columns.push_back(short_name_of(kind) + std::string("_cost"));
  ScoreTable costs = part_of(report.table, columns, {"range", "slice"});
  costs.columns[3].decimals = 4;
  for (auto& row : costs.rows) {
    // Rounded up, it would no longer keep the box that has it.
    if (double* const least = row.size() > 3 ? std::get_if<double>(&row[3]) : nullptr) {
      const double nearest = std::round(*least * 1e4);
      *least = (nearest / 1e4 > *least ? nearest - 1 : nearest) / 1e4;
    }
  }
  return "AP, precision and recall in percent: " + report.method + "\n\n" +
         text_of(scores, scores.columns[2].name == "slice" ? 3 : 2) +
         "\nThe best F1 and the least score for it, and the AP that each kind of error costs\n\n" +
         text_of(costs, 1);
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
  for (const std::string& item : arguments.slices) options.slices.push_back(parse_slice(item));
  options.seed = arguments.seed;
  options.progress = progress.callback();
  return io::evaluate_box_sets(arguments.truth, arguments.report.results, options);
}

void run_boxes(const EvalBoxesArguments& arguments) {
  Reporter reporter(arguments.report, Unit::percent,
                    {arguments.truth, arguments.scoring.read.calibration});
  for (Report& report : score_boxes(arguments, reporter.lists_errors())) {
    Layouts layouts;
    if (arguments.report.format == Format::table) layouts.text = text_for_people(report);
    reporter.add(std::move(report), std::move(layouts));
  }
  reporter.finish();
}

}  // namespace

void add_eval_boxes(Command& eval) {
  Command command = eval.add_command(
      "boxes", "Score any boxes, with no camera",
      "Prints AP, precision and recall for each class, and what each kind of error costs. Boxes\n"
      "are compared within each sequence, frame and label. A box of the truth with 1 in an "
      "`ignore`\n"
      "column need not be found, and a prediction on it is no false positive.\n"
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
      "-t,--threshold", "[CLASS=]T",
      [&](const std::string& item) {
        if (const auto value = take_threshold(item, scoring.class_thresholds))
          scoring.thresholds.push_back(*value);
      },
      "The IoU that a hit must exceed, as in 0.5,Car=0.7 or 0.25,0.5, or its distance in metres. "
      "Default: 0.5, or 2");
  command.named<MatchMode>("--mode", scoring.mode,
                           "Compare footprints, 3D boxes, or centres in x and y. Default: 3d");
  command.list("--classes", "A,B", scoring.classes, "Score only these. Default: all");
  command.values(
      "--ranges", "R1,R2", [&](const std::string& item) { add_range(item, scoring.ranges); },
      "Also score bands that meet at these distances from the origin");
  command.texts("--slice", "COLUMN[=E1,E2]", arguments.slices,
                "Also score each value of a column of the truth, or bands that meet at these");
  command.number("--min-score", "S", scoring.min_score, "Discard predictions below this score");
  command.named<Interpolation>("--interpolation", scoring.interpolation,
                               "The whole curve, or KITTI's samples of it. Default: all",
                               {Interpolation::all, Interpolation::r40, Interpolation::r11});
  add_report_options(command, arguments.report, "the mean AP");
  add_bootstrap_options(command, scoring.resamples, arguments.seed);
  add_read_options(command, scoring.read, Reads::boxes);
}

}  // namespace yawbox::tools
