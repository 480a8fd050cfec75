#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "cli/drawing/svg.hpp"
#include "cli/eval/commands.hpp"
#include "cli/eval/report.hpp"
#include "cli/eval/sheet.hpp"
#include "cli/input/inputs.hpp"
#include "cli/progress.hpp"
#include "yawbox/io/kitti_boxes.hpp"
#include "yawbox/io/kitti_evaluation.hpp"

namespace yawbox::tools {
namespace {

constexpr Unit unit = Unit::percent;
/// The difficulty by which the benchmark ranks.
constexpr int moderate = 1;
constexpr const char* headline = "mean/3d/moderate";

struct Arguments {
  std::string labels;
  std::string frames;
  std::vector<std::string> classes;
  KittiMetric errors_metric = KittiMetric::box3d;
  int errors_difficulty = moderate;
  io::ReadOptions read;
  ReportOptions report;

  bool chooses(std::string_view name) const {
    return classes.empty() || std::any_of(classes.begin(), classes.end(), [&](const auto& own) {
             return equal_ignoring_case(own, name);
           });
  }
};

/// The chosen classes, and then their mean.
using Classes = std::vector<KittiClassReport>;

/// The classes of a mean have different overlaps.
Cell overlap_of(const KittiScore& score) {
  if (std::isnan(score.min_overlap)) return score.is_official ? "higher" : "lower";
  return {score.min_overlap, 2};
}

Sheet sheet_of(Classes::const_iterator first, Classes::const_iterator end, bool has_all_digits) {
  constexpr int devkit_decimals = 6;
  Sheet sheet{{"class", "metric", "min_overlap", "recall_points"}};
  sheet.columns.insert(sheet.columns.end(), kitti_difficulties.begin(), kitti_difficulties.end());
  for (auto own = first; own != end; ++own) {
    for (const KittiScore& score : own->scores) {
      for (const int points : {40, 11}) {
        std::vector<Cell> row = {own->name, metric_name(score.metric), overlap_of(score), points};
        for (const KittiCurve& curve : score.curves) {
          const Cell ap(points == 40 ? curve.r40 : curve.r11, devkit_decimals);
          row.push_back(has_all_digits ? ap : ap.text);
        }
        sheet.rows.push_back(std::move(row));
      }
    }
  }
  return sheet;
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
      row = {std::string("  ") + metric_name(score.metric), overlap_of(score).text};
      for (const auto value : {&KittiCurve::r40, &KittiCurve::r11}) {
        row.emplace_back();
        for (const KittiCurve& curve : score.curves) row.push_back(fixed(curve.*value, 2));
      }
    }
  }
  rows.push_back({"  labels", "", ""});
  for (const std::int64_t count : own.labels) rows.back().push_back(std::to_string(count));
}

void write_table(const Classes& classes, std::int64_t frames, io::Output& output) {
  TextRows rows;
  for (const KittiClassReport& own : classes) add_class_rows(own, rows);
  output.write("KITTI AP in percent, on " + frames_text(frames) +
               ". The benchmark ranks by R40 at the higher overlap.\n");
  output.write(align_columns(rows, 1));
}

void write_json(const Classes& classes, std::int64_t frames, JsonWriter& json) {
  Sheet labels{{"class"}};
  labels.columns.insert(labels.columns.end(), kitti_difficulties.begin(), kitti_difficulties.end());
  for (auto own = classes.begin(); own + 1 != classes.end(); ++own) {
    labels.rows.push_back({own->name, own->labels[0], own->labels[1], own->labels[2]});
  }
  json.object([&] {
    json.key("frames").number(static_cast<double>(frames));
    labels.write_json(json.key("labels"));
    sheet_of(classes.begin(), classes.end(), true).write_json(json.key("scores"));
  });
}

PlotPanel panel_of(const std::string& name, const KittiScore& score) {
  PlotPanel panel{name + ", " + metric_name(score.metric) + " at " + fixed(score.min_overlap, 2),
                  {}};
  if (score.metric == KittiMetric::aos) panel.y_name = "orientation similarity";
  for (std::size_t level = 0; level < score.curves.size(); ++level) {
    const KittiCurve& curve = score.curves[level];
    panel.curves.push_back({kitti_difficulties[level], curve.r40, evenly_sampled(curve.precision)});
  }
  return panel;
}

std::vector<std::vector<PlotPanel>> plot_of(const Classes& classes) {
  std::vector<std::vector<PlotPanel>> rows;
  for (auto own = classes.begin(); own + 1 != classes.end(); ++own) {
    if (!own->scores.empty()) rows.emplace_back();
    for (const KittiScore& score : own->scores) {
      if (score.is_official) rows.back().push_back(panel_of(own->name, score));
    }
  }
  return rows;
}

/// R40 at the official overlaps, named as "Car/3d/moderate". A class that is never detected has
/// them too, without values.
std::vector<Figure> figures_of(const Classes& classes) {
  std::vector<Figure> figures;
  for (const KittiClassReport& own : classes) {
    for (const KittiMetric metric :
         {KittiMetric::box3d, KittiMetric::bev, KittiMetric::bbox, KittiMetric::aos}) {
      const auto score = std::find_if(own.scores.begin(), own.scores.end(), [&](const auto& each) {
        return each.is_official && each.metric == metric;
      });
      for (std::size_t level = 0; level < kitti_difficulties.size(); ++level) {
        Figure figure{own.name + '/' + metric_name(metric) + '/' + kitti_difficulties[level], {}};
        if (score != own.scores.end()) figure.value = score->curves[level].r40;
        figures.insert(figure.name == headline ? figures.begin() : figures.end(), figure);
      }
    }
  }
  return figures;
}

Result result_of(const KittiReport& report, const Arguments& arguments) {
  Result result;
  result.title = "KITTI AP R40 in percent, on " + frames_text(report.frames);
  result.notes = report.notes;
  Classes classes;
  KittiClassReport mean;
  for (const KittiClassReport& own : report.classes) {
    if (!arguments.chooses(own.name)) {
      const auto is_about_it = [&](const std::string& text) {
        return text.find(own.name + ':') == 0;
      };
      result.notes.erase(std::remove_if(result.notes.begin(), result.notes.end(), is_about_it),
                         result.notes.end());
      continue;
    }
    classes.push_back(own);
    for (std::size_t level = 0; level < own.labels.size(); ++level)
      mean.labels[level] += own.labels[level];
    for (const KittiScore& score : own.scores) {
      if (!score.is_official || score.metric == KittiMetric::aos) continue;
      PlotPanel panel = panel_of(own.name, score);
      result.main_curves.push_back(std::move(panel.curves[moderate]));
      result.main_curves.back().name = panel.title + ", moderate";
    }
  }
  mean.name = "mean";
  mean.scores = kitti_means(classes);
  classes.push_back(mean);

  result.figures = figures_of(classes);
  // Without --classes, the CSV has just the rows of the devkit and its ports.
  const int left_out = arguments.classes.empty() ? 1 : 0;
  result.write = [classes, left_out, frames = report.frames](Format format, io::Output& output) {
    if (format == Format::table) return write_table(classes, frames, output);
    sheet_of(classes.begin(), classes.end() - left_out, false).write_csv(output);
  };
  result.write_json = [classes, frames = report.frames](JsonWriter& json) {
    write_json(classes, frames, json);
  };
  result.plot = [classes] { return plot_of(classes); };
  return result;
}

/// The mistakes of all frames. Their rows are positions in `objects_`.
class Mistakes {
 public:
  explicit Mistakes(const Arguments& arguments) : arguments_(arguments) {}

  void add_frame(const std::string& frame, const std::vector<KittiObject>& labels,
                 const std::vector<KittiObject>& detections) {
    for (Mistake mistake : kitti_mistakes(labels, detections, arguments_.errors_metric,
                                          arguments_.errors_difficulty)) {
      const KittiObject& object = (mistake.is_miss ? labels : detections)[mistake.row];
      if (!arguments_.chooses(object.type)) continue;
      mistake.row = static_cast<std::int32_t>(objects_.size());
      mistakes_.push_back(mistake);
      objects_.emplace_back(frame, object);
    }
  }

  void list(ErrorList& errors) const {
    const io::KittiCalibration axes = io::KittiCalibration::axes_only();
    errors.add(mistakes_, {"iou", io::axes_column}, [&](const Mistake& mistake) {
      const auto& [frame, object] = objects_[mistake.row];
      return ErrorBox{frame,
                      object.type,
                      object.score.value_or(0),
                      object.line - 1,
                      io::to_lidar_box(object, axes),
                      io::renamed_axes};
    });
  }

 private:
  const Arguments& arguments_;
  std::vector<Mistake> mistakes_;
  std::vector<std::pair<std::string, KittiObject>> objects_;
};

void run(const Arguments& arguments) {
  Report report(arguments.report, unit, {arguments.labels, arguments.frames});
  io::KittiFolderOptions options;
  options.read = arguments.read;
  if (!arguments.frames.empty()) {
    options.frames = io::read_kitti_split(arguments.frames, arguments.read.encoding);
  }
  for (const std::string& folder : arguments.report.results) {
    ErrorList* const errors = report.errors();
    Mistakes mistakes(arguments);
    if (errors != nullptr)
      options.on_frame = [&](const auto&... frame) { mistakes.add_frame(frame...); };
    const KittiReport scored = [&] {
      Progress progress("scoring frames");
      options.progress = progress.callback();
      return io::evaluate_kitti(arguments.labels, folder, options);
    }();
    if (errors != nullptr) mistakes.list(*errors);
    report.add(result_of(scored, arguments));
  }
  report.finish();
}

void choose_class(const std::string& name, Arguments& arguments) {
  const auto is_it = [&](const char* own) { return equal_ignoring_case(name, own); };
  if (!is_it("Car") && !is_it("Pedestrian") && !is_it("Cyclist")) {
    throw UsageError("--classes takes Car, Pedestrian and Cyclist, but has " + io::quote(name));
  }
  arguments.classes.push_back(name);
}

void choose_errors(const std::string& word, Arguments& arguments) {
  for (const KittiMetric metric : {KittiMetric::bbox, KittiMetric::bev, KittiMetric::box3d}) {
    if (!equal_ignoring_case(word, metric_name(metric))) continue;
    arguments.errors_metric = metric;
    return;
  }
  for (int level = 0; level < static_cast<int>(kitti_difficulties.size()); ++level) {
    if (!equal_ignoring_case(word, kitti_difficulties[level])) continue;
    arguments.errors_difficulty = level;
    return;
  }
  throw UsageError("--errors-at takes bbox, bev or 3d, and easy, moderate or hard, but has " +
                   io::quote(word));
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
  command
      .texts("RESULTS", "", arguments.report.results,
             "A folder of result files, or with them in data/; several are compared")
      .required();
  command.text("--frames", "LIST", arguments.frames,
               "A file with a frame's name on each line. Default: all label files");
  command.values(
      "--classes", "A,B", [&](const std::string& name) { choose_class(name, arguments); },
      "Report only these. Default: Car,Pedestrian,Cyclist");
  add_report_options(command, arguments.report, headline);
  command.values(
      "--errors-at", "METRIC,LEVEL",
      [&](const std::string& word) { choose_errors(word, arguments); },
      "What --errors explains. Default: 3d,moderate");
  add_read_options(command, arguments.read, Reads::camera_labels);
}

}  // namespace yawbox::tools
