#include <string>
#include <vector>

#include "cli/drawing/precision_plot.hpp"
#include "cli/drawing/svg.hpp"
#include "cli/eval/commands.hpp"
#include "cli/eval/report.hpp"
#include "cli/input/inputs.hpp"
#include "cli/progress.hpp"
#include "yawbox/io/kitti_evaluation.hpp"
#include "yawbox/io/table.hpp"

namespace yawbox::tools {
namespace {

struct Arguments {
  std::string labels;
  std::string results;
  std::string frames;
  io::ReadOptions read;
  ReportOptions report;
};

void write_csv(const KittiReport& report, io::Output& output) {
  io::CsvWriter csv(output);
  csv.text("class").text("metric").text("min_overlap").text("recall_points");
  for (const char* difficulty : kitti_difficulties) csv.text(difficulty);
  csv.end_row();
  for (const KittiClassReport& own : report.classes) {
    for (const KittiScore& score : own.scores) {
      for (const int points : {40, 11}) {
        csv.text(own.name)
            .text(metric_name(score.metric))
            .number(score.min_overlap)
            .integer(points);
        for (const KittiCurve& curve : score.curves) {
          csv.text(fixed(points == 40 ? curve.r40 : curve.r11, 6));
        }
        csv.end_row();
      }
    }
  }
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
      row = {std::string("  ") + metric_name(score.metric), fixed(score.min_overlap, 2)};
      for (const auto value : {&KittiCurve::r40, &KittiCurve::r11}) {
        row.emplace_back();
        for (const KittiCurve& curve : score.curves) row.push_back(fixed(curve.*value, 2));
      }
    }
  }
  rows.push_back({"  labels", "", ""});
  for (const std::int64_t count : own.labels) rows.back().push_back(std::to_string(count));
}

void write_table(const KittiReport& report, io::Output& output) {
  TextRows rows;
  for (const KittiClassReport& own : report.classes) add_class_rows(own, rows);
  output.write("KITTI AP in percent, on " + frames_text(report.frames) +
               ". The benchmark ranks by R40 at the higher overlap.\n");
  output.write(align_columns(rows, 1));
}

PlotPanel panel_of(const std::string& name, const KittiScore& score) {
  PlotPanel panel{name + ", " + metric_name(score.metric) + " at " + fixed(score.min_overlap, 2),
                  {}};
  if (score.metric == KittiMetric::aos) panel.y_name = "orientation similarity";
  for (std::size_t level = 0; level < score.curves.size(); ++level) {
    const KittiCurve& curve = score.curves[level];
    const auto steps = static_cast<double>(curve.precision.size() - 1);
    std::vector<CurvePoint> points;
    for (const double precision : curve.precision) {
      points.push_back({static_cast<double>(points.size()) / steps, precision});
    }
    panel.curves.push_back({kitti_difficulties[level], curve.r40, points});
  }
  return panel;
}

std::string plot(const KittiReport& report) {
  std::vector<std::vector<PlotPanel>> rows;
  for (const KittiClassReport& own : report.classes) {
    if (!own.scores.empty()) rows.emplace_back();
    for (const KittiScore& score : own.scores) {
      if (score.is_official) rows.back().push_back(panel_of(own.name, score));
    }
  }
  return draw_precision_plot("KITTI AP R40 in percent, on " + frames_text(report.frames), rows);
}

KittiReport evaluate(const Arguments& arguments) {
  Progress progress("scoring frames");
  io::KittiFolderOptions options;
  options.progress = progress.callback();
  options.read = arguments.read;
  if (!arguments.frames.empty())
    options.frames = io::read_kitti_split(arguments.frames, arguments.read.encoding);
  return io::evaluate_kitti(arguments.labels, arguments.results, options);
}

void run(const Arguments& arguments) {
  check_svg_path(arguments.report.plot);
  check_output("--plot", arguments.report.plot, {arguments.frames});
  const KittiReport report = evaluate(arguments);
  io::Output output;
  if (arguments.report.format == Format::csv) {
    write_csv(report, output);
  } else {
    write_table(report, output);
  }
  output.commit();
  for (const std::string& text : report.notes) note(text);
  if (!arguments.report.plot.empty()) io::write_file(arguments.report.plot, plot(report));
}

}  // namespace

void add_eval_kitti(Command& eval) {
  Command command = eval.add_command(
      "kitti", "Score result files as the KITTI benchmark does",
      "Prints AP for image boxes (bbox), orientation (aos), footprints (bev) and solids (3d).\n"
      "Every frame needs a result file, which may be empty.\n"
      "\n"
      "Example:\n"
      "  yawbox eval kitti training/label_2 results --frames val.txt --plot curves.svg");
  Arguments& arguments = command.on_run(run);
  command.text("LABELS", "", arguments.labels, "A folder of label files, such as 000008.txt")
      .required();
  command.text("RESULTS", "", arguments.results, "A folder of result files, or with them in data/")
      .required();
  command.text("--frames", "LIST", arguments.frames,
               "A file with a frame's name on each line. Default: all label files");
  add_report_options(command, arguments.report);
  add_read_options(command, arguments.read, Reads::camera_labels);
}

}  // namespace yawbox::tools
