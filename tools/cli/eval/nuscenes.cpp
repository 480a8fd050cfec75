#include "yawbox/io/nuscenes.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "cli/eval/report.hpp"
#include "cli/progress.hpp"
#include "yawbox/nuscenes_tracking.hpp"

namespace yawbox::tools {
namespace {

struct NuScenesArguments {
  std::string tables;
  std::string split;
  double errors_at = nuscenes_distances[nuscenes_error_distance];
  bool wants_tracks = false;
  ReportOptions report;
};

/// An object with a member for each name, whose value is `value_at(its position)`.
template <class Names, class ValueAt>
Json by_name(const Names& names, const ValueAt& value_at) {
  Json::Members members;
  for (std::size_t k = 0; k < names.size(); ++k) members.emplace_back(names[k], value_at(k));
  return Json::object(members);
}

Json by_error(const std::array<double, 5>& values) {
  return by_name(nuscenes_errors, [&](auto k) { return values[k]; });
}

/// The layout of the devkit's metrics_summary.json.
Json summary_of(const NuScenesReport& scored, double seconds, const std::string& meta) {
  // The devkit makes its keys of the distances, so they keep their decimal point.
  std::vector<std::string> keys;
  std::vector<Json> distances;
  distances.reserve(nuscenes_distances.size());
  for (const double distance : nuscenes_distances) {
    distances.push_back(Json::raw(keys.emplace_back(text_of(distance, 1))));
  }
  const auto by_class = [&](const auto& value_of) {
    return by_name(nuscenes_classes, [&](auto label) { return value_of(scored.classes[label]); });
  };
  const auto by_distance = [&](const NuScenesClassReport& own) {
    return by_name(keys, [&](auto d) { return own.ap[d]; });
  };
  const Json configuration = Json::object({
      {"class_range", by_name(nuscenes_classes, [](auto label) { return nuscenes_ranges[label]; })},
      {"dist_fcn", "center_distance"},
      {"dist_ths", Json::list(distances)},
      {"dist_th_tp", distances[nuscenes_error_distance]},
      {"min_recall", 0.1},
      {"min_precision", 0.1},
      {"max_boxes_per_sample", io::max_nuscenes_sample_boxes},
      {"mean_ap_weight", 5},
  });
  return Json::object({
      {"label_aps", by_class(by_distance)},
      {"mean_dist_aps", by_class([](const auto& own) { return own.mean_ap; })},
      {"mean_ap", scored.mean_ap},
      {"label_tp_errors", by_class([](const auto& own) { return by_error(own.errors); })},
      {"tp_errors", by_error(scored.errors)},
      {"tp_scores", by_error(scored.error_scores)},
      {"nd_score", scored.nds},
      {"eval_time", seconds},
      {"cfg", configuration},
      {"meta", Json::raw(meta)},
  });
}

/// All that the rules can still refuse is a fault of the file.
NuScenesTrackReport score_submission(const NuScenesTruth& truth, const io::NuScenesResults& results,
                                     const std::string& path, bool with_mistakes) {
  try {
    return evaluate_nuscenes_tracks(truth, results.boxes, with_mistakes, results.tracks);
  } catch (const Error& error) {
    throw Error::bad_file(path,
                          error.problem([](auto option, auto) { return std::string(option); }));
  }
}

/// The same layout for tracks.
Json summary_of(const NuScenesTrackReport& scored, double seconds, const std::string& meta) {
  std::vector<std::string> names;
  std::vector<Json> listed;
  listed.reserve(nuscenes_track_labels.size());
  for (const std::int8_t label : nuscenes_track_labels)
    listed.emplace_back(names.emplace_back(nuscenes_classes[label]));
  const auto pretty = [&](std::size_t k) {
    return static_cast<char>(names[k][0] - 'a' + 'A') + names[k].substr(1);
  };
  constexpr const char* colours[] = {"C9", "C2", "C0", "C6", "C5", "C3", "C1"};
  std::array<std::int8_t, 7> labels = nuscenes_track_labels;
  std::sort(labels.begin(), labels.end());
  Json::Members ranges;
  for (const std::int8_t label : labels)
    ranges.emplace_back(nuscenes_classes[label], nuscenes_ranges[label]);
  const Json worst = Json::object({{"amota", 0.0},
                                   {"amotp", 2},
                                   {"recall", 0.0},
                                   {"motar", 0.0},
                                   {"mota", 0.0},
                                   {"motp", 2},
                                   {"mt", 0.0},
                                   {"ml", -1},
                                   {"faf", 500},
                                   {"gt", -1},
                                   {"tp", 0.0},
                                   {"fp", -1},
                                   {"fn", -1},
                                   {"ids", -1},
                                   {"frag", -1},
                                   {"tid", 20},
                                   {"lgd", 20}});
  const Json configuration = Json::object({
      {"tracking_names", Json::list(listed)},
      {"pretty_tracking_names", by_name(names, pretty)},
      {"tracking_colors", by_name(names, [&](auto k) { return colours[k]; })},
      {"class_range", Json::object(ranges)},
      {"dist_fcn", "center_distance"},
      {"dist_th_tp", Json::raw("2.0")},
      {"min_recall", 0.1},
      {"max_boxes_per_sample", io::max_nuscenes_sample_boxes},
      {"metric_worst", worst},
      {"num_thresholds", static_cast<double>(scored.classes.front().motar.size())},
  });
  Json::Members by_class, overall;
  for (std::size_t metric = 0; metric < scored.metrics.size(); ++metric) {
    const char* const name = nuscenes_track_metrics[metric].name;
    by_class.emplace_back(
        name, by_name(names, [&](auto k) { return scored.classes[k].metrics[metric]; }));
    overall.emplace_back(name, scored.metrics[metric]);
  }
  Json::Members members = {
      {"label_metrics", Json::object(by_class)}, {"eval_time", seconds}, {"cfg", configuration}};
  members.insert(members.end(), overall.begin(), overall.end());
  members.emplace_back("meta", Json::raw(meta));
  return Json::object(members);
}

void run_nuscenes(const NuScenesArguments& arguments) {
  std::vector<std::string> tables;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(arguments.tables, error)) {
    if (file.path().extension() == ".json") tables.push_back(file.path());
  }
  Reporter reporter(arguments.report, Unit::fraction, tables);
  NuScenesOptions options;
  if (reporter.lists_errors()) options.mistakes_at = arguments.errors_at;
  const io::NuScenesSplit split = io::read_nuscenes_split(arguments.tables, arguments.split,
                                                          Progress("reading tables").callback());
  std::optional<bool> are_tracks;
  if (arguments.wants_tracks) are_tracks = true;
  for (const std::string& path : arguments.report.results) {
    const io::NuScenesResults results = io::read_nuscenes_results(
        path, split, Progress("reading results").callback(), are_tracks.value_or(false));
    const bool has_tracks = !results.tracks.empty();
    if (!are_tracks) are_tracks = has_tracks;
    if (has_tracks != *are_tracks && !results.boxes.empty())
      throw Error::bad_file(
          path, "has tracks, but the first set was scored as detections; give --tracks");
    const auto start = std::chrono::steady_clock::now();
    const auto seconds = [&] {
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    if (!*are_tracks) {
      const NuScenesReport scored = evaluate_nuscenes(split.truth, results.boxes, options);
      reporter.add(report_of(scored, split.truth, results.boxes, split.name),
                   {{}, {}, summary_of(scored, seconds(), results.meta)});
      continue;
    }
    if (arguments.errors_at != nuscenes_distances[nuscenes_error_distance])
      throw UsageError("--errors-at is for detections; tracks are matched at 2 m");
    const NuScenesTrackReport scored =
        score_submission(split.truth, results, path, reporter.lists_errors());
    reporter.add(report_of(scored, split.truth, split.name),
                 {{}, {}, summary_of(scored, seconds(), results.meta)});
  }
  reporter.finish();
}

}  // namespace

void add_eval_nuscenes(Command& eval) {
  Command command = eval.add_command(
      "nuscenes", "Score result files as the nuScenes benchmark does",
      "Prints each class's AP and five errors, their means, and NDS; or for tracks AMOTA and the\n"
      "CLEAR metrics. JSON has the layout of the devkit's metrics_summary.json.\n"
      "\n"
      "Example:\n"
      "  yawbox eval nuscenes nuscenes/v1.0-trainval results.json --split val");
  NuScenesArguments& arguments = command.on_run(run_nuscenes);
  command.text("TABLES", "", arguments.tables, "The folder of the tables, such as v1.0-trainval")
      .required();
  command.texts("RESULTS", "", arguments.report.results, "A JSON result file; several are compared")
      .required();
  command.text("--split", "NAME", arguments.split,
               "A built-in split, or one in splits.json. Default: val, or mini_val for v1.0-mini");
  command.flag("--tracks", arguments.wants_tracks,
               "Score tracks, even if the boxes have the keys of detections too");
  add_report_options(command, arguments.report, "NDS, or AMOTA");
  command.choice<double>("--errors-at", arguments.errors_at,
                         {{"0.5", 0.5}, {"1", 1}, {"2", 2}, {"4", 4}},
                         "The distance for --errors, in metres. Default: 2");
}

}  // namespace yawbox::tools
