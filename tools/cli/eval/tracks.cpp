#include <utility>

#include "cli/eval/report.hpp"
#include "cli/inputs.hpp"
#include "cli/progress.hpp"
#include "yawbox/io/track_evaluation.hpp"

namespace yawbox::tools {
namespace {

struct EvalTracksArguments {
  std::string truth;
  std::optional<double> threshold;
  io::TrackEvaluationOptions scoring;
  ReportOptions report;
};

std::vector<Report> score_tracks(const EvalTracksArguments& arguments, bool with_mistakes) {
  Progress progress("reading tracks");
  io::TrackEvaluationOptions options = arguments.scoring;
  options.threshold = arguments.threshold.value_or(options.threshold);
  options.with_mistakes = with_mistakes;
  options.progress = progress.callback();
  return io::evaluate_track_sets(arguments.truth, arguments.report.results, options);
}

void run_tracks(const EvalTracksArguments& arguments) {
  Reporter reporter(arguments.report, Unit::percent,
                    {arguments.truth, arguments.scoring.read.calibration});
  for (Report& report : score_tracks(arguments, reporter.lists_errors())) {
    const ScoreTable pooled =
        part_of(report.table,
                {"class", "hota", "deta", "assa", "mota", "idf1", "idsw", "frag", "clr_tp",
                 "clr_fn", "clr_fp", "motp", "mt", "pt", "ml"},
                {"sequence"});
    Layouts layouts{report.title + "\n\n" + text_of(pooled, 1)};
    reporter.add(std::move(report), std::move(layouts));
  }
  reporter.finish();
}

}  // namespace

void add_eval_tracks(Command& eval) {
  Command command = eval.add_command(
      "tracks", "Score tracks by HOTA, CLEAR and Identity",
      "Prints TrackEval's numbers for each class; CSV and JSON have more of them, and each "
      "sequence.\n"
      "Both files need `frame` and `track`, and may have `label`, `sequence` and `ignore`. Every\n"
      "row counts, whatever its score.\n"
      "\n"
      "Example:\n"
      "  yawbox eval tracks truth.csv tracks.csv -t 0.25 --errors errors.csv");
  EvalTracksArguments& arguments = command.on_run(run_tracks);
  command.text("TRUTH", "", arguments.truth, boxes_help).required();
  command.texts("TRACKS", "", arguments.report.results, "The same; several are compared")
      .required();
  io::TrackEvaluationOptions& scoring = arguments.scoring;
  const auto add_threshold = [&](const std::string& item) {
    const std::optional<double> value = take_threshold(item, scoring.class_thresholds);
    if (value && std::exchange(arguments.threshold, value))
      throw UsageError("--threshold has two values without a class; give one");
  };
  command.values("-t,--threshold", "[CLASS=]T", add_threshold,
                 "The least similarity of a hit, as in 0.25,Car=0.5. Default: 0.5");
  command.named<MatchMode>("--mode", scoring.mode,
                           "The similarity: an IoU, or 1 less the distance over 2 m. Default: 3d");
  command.list("--classes", "A,B", scoring.classes, "Score only these. Default: all");
  add_report_options(command, arguments.report, "the mean HOTA");
  add_read_options(command, scoring.read, Reads::boxes);
}

}  // namespace yawbox::tools
