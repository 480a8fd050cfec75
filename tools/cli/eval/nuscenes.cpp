#include "yawbox/io/nuscenes.hpp"

#include <chrono>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "cli/drawing/svg.hpp"
#include "cli/eval/commands.hpp"
#include "cli/eval/report.hpp"
#include "cli/eval/sheet.hpp"
#include "cli/progress.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

constexpr Unit unit = Unit::fraction;

struct Arguments {
  std::string tables;
  std::string split;
  std::size_t errors_at = nuscenes_error_distance;  ///< a position in `nuscenes_distances`
  ReportOptions report;
};

struct Summary {
  NuScenesReport report;
  std::string meta;
  double seconds = 0;
};

std::string metres(double distance) { return io::Digits(distance).string() + 'm'; }

Sheet sheet_of(const NuScenesReport& report) {
  const int decimals = decimals_of(unit);
  Sheet sheet{{"class", "ap"}};
  for (const double distance : nuscenes_distances)
    sheet.columns.push_back("ap_" + metres(distance));
  sheet.columns.insert(sheet.columns.end(), nuscenes_errors.begin(), nuscenes_errors.end());
  sheet.columns.insert(sheet.columns.end(), {"truths", "predictions"});
  for (std::size_t label = 0; label < report.classes.size(); ++label) {
    const NuScenesClassReport& own = report.classes[label];
    std::vector<Cell> row = {nuscenes_classes[label], {own.mean_ap, decimals}};
    for (const double ap : own.ap) row.emplace_back(ap, decimals);
    for (const double error : own.errors) row.emplace_back(error, decimals);
    row.insert(row.end(), {own.truths, own.predictions});
    sheet.rows.push_back(std::move(row));
  }
  std::vector<Cell> mean = {"mean", {report.mean_ap, decimals}};
  mean.resize(mean.size() + nuscenes_distances.size());
  for (const double error : report.errors) mean.emplace_back(error, decimals);
  sheet.rows.push_back(std::move(mean));
  sheet.rows.push_back({"NDS", {report.nds, decimals}});
  return sheet;
}

/// The layout of the devkit's metrics_summary.json.
void write_summary(const Summary& summary, JsonWriter& json) {
  const NuScenesReport& report = summary.report;
  const auto by_class = [&](const char* key, const auto& write_value) {
    json.key(key).object([&] {
      for (std::size_t label = 0; label < nuscenes_classes.size(); ++label) {
        json.key(nuscenes_classes[label]);
        write_value(label);
      }
    });
  };
  const auto by_error = [&](const std::array<double, 5>& values) {
    json.object([&] {
      for (std::size_t k = 0; k < values.size(); ++k)
        json.key(nuscenes_errors[k]).number(values[k]);
    });
  };
  const auto by_distance = [&](const std::array<double, 4>& values) {
    json.object([&] {
      for (std::size_t d = 0; d < values.size(); ++d) {
        json.key(fixed(nuscenes_distances[d], 1)).number(values[d]);
      }
    });
  };
  json.object([&] {
    by_class("label_aps", [&](auto label) { by_distance(report.classes[label].ap); });
    by_class("mean_dist_aps", [&](auto label) { json.number(report.classes[label].mean_ap); });
    json.key("mean_ap").number(report.mean_ap);
    by_class("label_tp_errors", [&](auto label) { by_error(report.classes[label].errors); });
    json.key("tp_errors");
    by_error(report.errors);
    json.key("tp_scores");
    by_error(report.error_scores);
    json.key("nd_score").number(report.nds);
    json.key("eval_time").number(summary.seconds);
    json.key("cfg").object([&] {
      by_class("class_range", [&](auto label) { json.number(nuscenes_ranges[label]); });
      json.key("dist_fcn").text("center_distance");
      // The devkit makes its keys of these, so they keep their decimal point.
      json.key("dist_ths").list([&] {
        for (const double distance : nuscenes_distances) json.raw(fixed(distance, 1));
      });
      json.key("dist_th_tp").raw(fixed(nuscenes_distances[nuscenes_error_distance], 1));
      json.key("min_recall").number(0.1);
      json.key("min_precision").number(0.1);
      json.key("max_boxes_per_sample").number(io::max_nuscenes_sample_boxes);
      json.key("mean_ap_weight").number(5);
    });
    json.key("meta").raw(summary.meta);
  });
}

PlotCurve curve_of(const std::string& name, const NuScenesClassReport& own, std::size_t distance) {
  return {name, own.ap[distance], evenly_sampled(own.precision[distance])};
}

std::vector<std::vector<PlotPanel>> plot_of(const NuScenesReport& report) {
  std::vector<PlotPanel> panels;
  for (std::size_t label = 0; label < report.classes.size(); ++label) {
    if (report.classes[label].truths == 0) continue;
    PlotPanel& panel = panels.emplace_back(PlotPanel{nuscenes_classes[label], {}});
    for (std::size_t d = 0; d < nuscenes_distances.size(); ++d) {
      panel.curves.push_back(curve_of(metres(nuscenes_distances[d]), report.classes[label], d));
    }
  }
  return in_rows(std::move(panels));
}

Result result_of(const Summary& summary, const io::NuScenesSplit& split) {
  const NuScenesReport& report = summary.report;
  Result result;
  result.title = "nuScenes detection, from 0 to 1: " + split.name + ", " +
                 frames_text(static_cast<std::int64_t>(split.truth.samples.size()));
  result.notes = report.notes;
  result.figures = {{"NDS", report.nds}, {"mAP", report.mean_ap}};
  for (std::size_t k = 0; k < report.errors.size(); ++k) {
    result.figures.push_back({nuscenes_errors[k], report.errors[k], true});
  }
  for (std::size_t label = 0; label < report.classes.size(); ++label) {
    const NuScenesClassReport& own = report.classes[label];
    const std::string name = nuscenes_classes[label];
    result.figures.push_back({name, own.mean_ap});
    if (own.truths == 0) continue;
    const std::size_t d = nuscenes_error_distance;
    result.main_curves.push_back(curve_of(name + " at " + metres(nuscenes_distances[d]), own, d));
  }
  result.write = [sheet = sheet_of(report), title = result.title](Format format,
                                                                  io::Output& output) {
    if (format == Format::csv) return sheet.write_csv(output);
    output.write(title + "\n\n");
    sheet.write_table(output);
  };
  result.write_json = [summary](JsonWriter& json) { write_summary(summary, json); };
  result.plot = [report] { return plot_of(report); };
  return result;
}

void list_errors(const std::vector<Mistake>& mistakes, const NuScenesTruth& truth,
                 const std::vector<NuScenesBox>& predictions, ErrorList& errors) {
  const auto places_in_samples = [&](const std::vector<NuScenesBox>& boxes) {
    std::vector<std::int32_t> counts(truth.samples.size());
    std::vector<std::int32_t> places;
    places.reserve(boxes.size());
    for (const NuScenesBox& own : boxes) places.push_back(counts[own.sample]++);
    return places;
  };
  const std::vector<std::int32_t> of_truth = places_in_samples(truth.boxes);
  const std::vector<std::int32_t> of_predictions = places_in_samples(predictions);
  errors.add(mistakes, {"distance"}, [&](const Mistake& mistake) {
    const NuScenesBox& own = (mistake.is_miss ? truth.boxes : predictions)[mistake.row];
    return ErrorBox{truth.samples[own.sample].token, nuscenes_classes[own.label], own.score,
                    (mistake.is_miss ? of_truth : of_predictions)[mistake.row], own.box};
  });
}

void run(const Arguments& arguments) {
  std::vector<std::string> tables;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(arguments.tables, error)) {
    if (file.path().extension() == ".json") tables.push_back(file.path());
  }
  Report report(arguments.report, unit, tables);
  const io::NuScenesSplit split = io::read_nuscenes_split(arguments.tables, arguments.split,
                                                          Progress("reading tables").callback());
  for (const std::string& path : arguments.report.results) {
    const io::NuScenesResults results =
        io::read_nuscenes_results(path, split, Progress("reading results").callback());
    ErrorList* const errors = report.errors();
    NuScenesOptions options;
    if (errors != nullptr) options.mistakes_at = nuscenes_distances[arguments.errors_at];
    const auto start = std::chrono::steady_clock::now();
    Summary summary{evaluate_nuscenes(split.truth, results.boxes, options), results.meta};
    summary.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (errors != nullptr) {
      list_errors(std::exchange(summary.report.mistakes, {}), split.truth, results.boxes, *errors);
    }
    report.add(result_of(summary, split));
  }
  report.finish();
}

}  // namespace

void add_eval_nuscenes(Command& eval) {
  Command command = eval.add_command(
      "nuscenes", "Score result files as the nuScenes benchmark does",
      "Prints each class's AP and five errors, their means, and NDS. JSON has the layout of the\n"
      "devkit's metrics_summary.json.\n"
      "\n"
      "Example:\n"
      "  yawbox eval nuscenes nuscenes/v1.0-trainval results.json --split val");
  Arguments& arguments = command.on_run(run);
  command.text("TABLES", "", arguments.tables, "The folder of the tables, such as v1.0-trainval")
      .required();
  command.texts("RESULTS", "", arguments.report.results, "A JSON result file; several are compared")
      .required();
  command.text("--split", "NAME", arguments.split,
               "A built-in split, or one in splits.json. Default: val, or mini_val for v1.0-mini");
  add_report_options(command, arguments.report, "NDS");
  command.choice<std::size_t>("--errors-at", arguments.errors_at,
                              {{"0.5", 0}, {"1", 1}, {"2", 2}, {"4", 3}},
                              "The distance for --errors, in metres. Default: 2");
}

}  // namespace yawbox::tools
