#include <algorithm>
#include <cmath>
#include <utility>

#include "cli/eval/report.hpp"
#include "cli/inputs.hpp"
#include "cli/progress.hpp"
#include "yawbox/io/kitti_evaluation.hpp"

namespace yawbox::tools {
namespace {

struct KittiArguments {
  std::string labels;
  std::string frames;
  std::vector<std::string> classes;
  KittiMetric errors_metric = KittiMetric::box3d;
  io::KittiFolderOptions scoring;
  std::int64_t seed = 0;
  ReportOptions report;
};

ScoreTable::Cell overlap_of(const KittiScore& score) {
  if (!std::isnan(score.min_overlap)) return score.min_overlap;
  return score.is_official ? "higher" : "lower";  // the classes of a mean have different overlaps
}

void add_class_rows(const KittiClassReport& own, TextRows& rows) {
  rows.emplace_back();
  rows.push_back({own.name, "overlap"});
  for (const char* sampling : {"R40", "R11"}) {
    rows.back().push_back(std::string("  ") + sampling + ':');
    rows.back().insert(rows.back().end(), kitti_difficulties.begin(), kitti_difficulties.end());
  }
  for (const bool is_official : {true, false}) {
    for (const KittiScore& score : own.scores) {
      if (score.is_official != is_official) continue;
      auto& row = rows.emplace_back();
      row = {std::string("  ") + metric_name(score.metric), text_of(overlap_of(score), 2)};
      for (const auto value : {&KittiCurve::r40, &KittiCurve::r11}) {
        row.emplace_back();
        for (const KittiCurve& curve : score.curves) row.push_back(text_of(curve.*value, 2));
      }
    }
  }
  rows.push_back({"  labels", "", ""});
  for (const std::int64_t count : own.labels) rows.back().push_back(std::to_string(count));
}

/// With the devkit's decimals.
void add_csv_rows(const KittiClassReport& own, ScoreTable& table) {
  constexpr int decimals = 6;
  for (const KittiScore& score : own.scores) {
    for (const std::int64_t points : {40, 11}) {
      table.rows.push_back({own.name, metric_name(score.metric), overlap_of(score), points});
      for (const KittiCurve& curve : score.curves) {
        table.rows.back().emplace_back(text_of(points == 40 ? curve.r40 : curve.r11, decimals));
      }
    }
  }
}

Layouts kitti_layouts(const KittiReport& scored, const Report& report,
                      const std::vector<std::string>& classes) {
  TextRows rows;
  ScoreTable labels{{{"class"}}};
  for (const char* level : kitti_difficulties) labels.columns.push_back({level});
  ScoreTable csv{report.table.columns};
  const std::vector<KittiClassReport> chosen = kitti_classes_and_mean(scored, classes);
  for (const KittiClassReport& own : chosen) {
    const bool is_mean = &own == &chosen.back();
    add_class_rows(own, rows);
    // Without --classes, the CSV has just the rows of the devkit and its ports.
    if (!is_mean || !classes.empty()) add_csv_rows(own, csv);
    if (!is_mean) labels.rows.push_back({own.name, own.labels[0], own.labels[1], own.labels[2]});
  }
  return {"KITTI AP in percent, on " + report.method +
              ". The benchmark ranks by R40 at the higher overlap.\n" + align_columns(rows, 1),
          csv,
          Json::object({{"frames", static_cast<double>(scored.frames)},
                        {"labels", labels},
                        {"scores", report.table}})};
}

std::vector<KittiReport> score_kitti(const KittiArguments& arguments,
                                     io::KittiFolderOptions options) {
  Progress progress("scoring frames");
  options.progress = progress.callback();
  options.seed = arguments.seed;
  return io::evaluate_kitti_sets(arguments.labels, arguments.report.results, options);
}

void run_kitti(const KittiArguments& arguments) {
  Reporter reporter(arguments.report, Unit::percent, {arguments.labels, arguments.frames});
  io::KittiFolderOptions options = arguments.scoring;
  if (!arguments.frames.empty()) {
    options.frames = io::read_kitti_split(arguments.frames, options.read.encoding);
  }
  if (reporter.lists_errors()) options.mistakes_at = arguments.errors_metric;
  for (const KittiReport& scored : score_kitti(arguments, options)) {
    Report report = report_of(scored, arguments.classes);
    Layouts layouts = kitti_layouts(scored, report, arguments.classes);
    reporter.add(std::move(report), std::move(layouts));
  }
  reporter.finish();
}

void choose_errors(const std::string& word, KittiArguments& arguments) {
  const auto metric = find_named<KittiMetric>(word);
  const auto level = std::find_if(kitti_difficulties.begin(), kitti_difficulties.end(),
                                  [&](const char* own) { return equal_ignoring_case(word, own); });
  if (metric && metric != KittiMetric::aos) {
    arguments.errors_metric = *metric;
  } else if (level != kitti_difficulties.end()) {
    arguments.scoring.mistakes_difficulty = static_cast<int>(level - kitti_difficulties.begin());
  } else {
    throw UsageError("--errors-at takes bbox, bev or 3d, and easy, moderate or hard, but has " +
                     io::quote(word));
  }
}

}  // namespace

void add_eval_kitti(Command& eval) {
  Command command = eval.add_command(
      "kitti", "Score result files as the KITTI benchmark does",
      "Prints AP for image boxes (bbox), orientation (aos), footprints (bev) and 3D boxes (3d).\n"
      "Every frame needs a result file, which may be empty.\n"
      "\n"
      "Example:\n"
      "  yawbox eval kitti training/label_2 results --frames val.txt --plot curves.svg");
  KittiArguments& arguments = command.on_run(run_kitti);
  command.text("LABELS", "", arguments.labels, "A folder of label files, such as 000008.txt")
      .required();
  command
      .texts("RESULTS", "", arguments.report.results,
             "A folder of result files, or with them in data/; several are compared")
      .required();
  command.text("--frames", "LIST", arguments.frames,
               "A file with a frame's name on each line. Default: all label files");
  command.list("--classes", "A,B", arguments.classes,
               "Report only these. Default: Car,Pedestrian,Cyclist");
  add_report_options(command, arguments.report, "mean/3d/moderate");
  command.values(
      "--errors-at", "METRIC,LEVEL",
      [&](const std::string& word) { choose_errors(word, arguments); },
      "What --errors explains. Default: 3d,moderate");
  add_bootstrap_options(command, arguments.scoring.resamples, arguments.seed);
  add_read_options(command, arguments.scoring.read, Reads::camera_labels);
}

}  // namespace yawbox::tools
