#include "yawbox/io/waymo.hpp"

#include <array>
#include <charconv>
#include <string>
#include <utility>
#include <vector>

#include "cli/eval/commands.hpp"
#include "cli/eval/report.hpp"
#include "cli/eval/sheet.hpp"
#include "cli/progress.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/table.hpp"

namespace yawbox::tools {
namespace {

constexpr Unit unit = Unit::fraction;
constexpr std::array<const char*, 3> mode_names = {"3d", "bev", "let"};
/// The part that all boxes take part in.
constexpr std::string_view everywhere = "all";

struct Arguments {
  std::string truth;
  WaymoMode mode = WaymoMode::box3d;
  double errors_at = 0;
  ReportOptions report;
};

const char* name_of(WaymoMode mode) { return mode_names[static_cast<int>(mode)]; }

/// As printf's %g with that precision.
std::string general(float value, int digits) {
  std::array<char, 32> chars{};
  return {chars.data(), std::to_chars(chars.begin(), chars.end(), double{value},
                                      std::chars_format::general, digits)
                            .ptr};
}

void write_official(const WaymoReport& report, WaymoMode mode, io::Output& output) {
  const auto item = [](const std::string& name, float value) {
    return " [" + name + ' ' + general(value, 6) + ']';
  };
  output.write(std::to_string(report.frames) + " examples found.\n\n");
  for (const WaymoGroup& group : report.groups) {
    const auto [ap, aph, apl] = group.scores;
    output.write(group.name + ':' +
                 (mode == WaymoMode::let
                      ? item("LET-mAPL", apl) + item("LET-mAP", ap) + item("LET-mAPH", aph)
                      : item("mAP", ap) + item("mAPH", aph)) +
                 '\n');
  }
}

void write_csv(const WaymoReport& report, WaymoMode mode, io::Output& output) {
  constexpr int float_digits = 9;  // as many as fix a float32
  output.write("mode,group,ap,aph,apl\n");
  io::CsvWriter csv(output);
  for (const WaymoGroup& group : report.groups) {
    const auto [ap, aph, apl] = group.scores;
    csv.text(name_of(mode)).text(group.name);
    for (const float value : {ap, aph, apl}) csv.text(general(value, float_digits));
    csv.end_row();
  }
}

/// A group or a mean.
struct Line {
  std::string type;
  std::string part;
  int level;
  WaymoScores scores;
  const WaymoGroup* group;
};

/// Each type, and then the mean.
std::vector<Line> lines_of(const WaymoReport& report) {
  std::vector<Line> lines;
  for (int type = 1; type < static_cast<int>(waymo_types.size()); ++type) {
    for (const WaymoGroup& group : report.groups) {
      if (group.type != type) continue;
      lines.push_back({waymo_types[type], group.part, group.level, group.scores, &group});
    }
  }
  for (const WaymoMean& mean : report.means) {
    lines.push_back({"mean", mean.part, mean.level, mean.scores, nullptr});
  }
  return lines;
}

/// The names and values that the mode has.
std::vector<std::pair<std::string, double>> scores_of(const WaymoScores& scores, WaymoMode mode) {
  if (mode == WaymoMode::let) return {{"apl", scores.apl}, {"ap", scores.ap}, {"aph", scores.aph}};
  return {{"ap", scores.ap}, {"aph", scores.aph}};
}

/// The levels stand side by side.
void write_table(const WaymoReport& report, WaymoMode mode, io::Output& output) {
  const int first_level = report.groups.front().level;
  Sheet sheet{{"type", mode == WaymoMode::let ? "range_or_camera" : "range"}, 2};
  for (const Line& line : lines_of(report)) {
    if (line.level == first_level) sheet.rows.push_back({line.type, line.part});
    for (const auto& [name, value] : scores_of(line.scores, mode)) {
      sheet.rows.back().emplace_back(value, decimals_of(unit));
      if (sheet.rows.size() == 1)
        sheet.columns.push_back('L' + std::to_string(line.level) + '_' + name);
    }
    if (line.level == 2 && line.group != nullptr) {
      sheet.rows.back().emplace_back(line.group->counts[0].hits + line.group->counts[0].misses);
    }
  }
  sheet.columns.emplace_back("truths");
  sheet.write_table(output);
}

void write_json(const WaymoReport& report, WaymoMode mode, JsonWriter& json) {
  Sheet sheet{
      {"type", "part", "level", "ap", "aph", "apl", "group", "hits", "misses", "false_alarms"}};
  for (const auto& [type, part, level, scores, group] : lines_of(report)) {
    sheet.rows.push_back(
        {type, part, level, exact(scores.ap), exact(scores.aph), exact(scores.apl)});
    if (group == nullptr) continue;
    const WaymoCounts& all = group->counts.front();
    sheet.rows.back().insert(sheet.rows.back().end(),
                             {group->name, all.hits, all.misses, all.false_alarms});
  }
  json.object([&] {
    json.key("mode").text(name_of(mode));
    json.key("frames").number(static_cast<double>(report.frames));
    sheet.write_json(json.key("scores"));
  });
}

PlotCurve curve_of(const std::string& name, const WaymoGroup& group) {
  PlotCurve curve{name, std::nullopt, {}};
  if (group.counts[0].hits + group.counts[0].misses > 0) curve.score = group.scores.ap;
  for (const auto [recall, precision] : group.curve) curve.points.push_back({recall, precision});
  return curve;
}

std::string panel_title(const WaymoGroup& group) {
  return waymo_types[group.type] + (", AP at level " + std::to_string(group.level));
}

/// A row for each level, and a panel for each type.
std::vector<std::vector<PlotPanel>> plot_of(const WaymoReport& report) {
  const int first_level = report.groups.front().level;
  std::vector<std::vector<PlotPanel>> rows(3 - first_level,
                                           std::vector<PlotPanel>(waymo_types.size() - 1));
  for (const WaymoGroup& group : report.groups) {
    PlotPanel& panel = rows[group.level - first_level][group.type - 1];
    panel.title = panel_title(group);
    panel.curves.push_back(curve_of(group.part, group));
  }
  return rows;
}

/// Named as "VEHICLE/L2/aph", or "VEHICLE/L2/aph/0-30m". The leaderboard's score comes first.
std::vector<Figure> figures_of(const WaymoReport& report, WaymoMode mode) {
  const std::string headline = mode == WaymoMode::let ? "mean/L2/apl" : "mean/L2/aph";
  std::vector<Figure> figures;
  const std::vector<Line> lines = lines_of(report);
  for (const bool is_whole : {true, false}) {
    for (const Line& line : lines) {
      if ((line.part == everywhere) != is_whole) continue;
      for (const auto& [score, value] : scores_of(line.scores, mode)) {
        std::string name = line.type + "/L" + std::to_string(line.level) + '/' + score;
        if (!is_whole) name += '/' + line.part;
        figures.insert(name == headline ? figures.begin() : figures.end(), {name, value});
      }
    }
  }
  return figures;
}

Result result_of(const WaymoReport& report, WaymoMode mode) {
  Result result;
  result.title = "Waymo detection, from 0 to 1: " + std::string(name_of(mode)) + ", " +
                 frames_text(report.frames) + ". The mean leaves out signs.";
  result.notes = report.notes;
  result.figures = figures_of(report, mode);
  for (const WaymoGroup& group : report.groups) {
    if (group.part != everywhere || group.level != 2) continue;
    result.main_curves.push_back(curve_of(panel_title(group), group));
  }
  result.write = [report, mode, title = result.title](Format format, io::Output& output) {
    if (format == Format::official) return write_official(report, mode, output);
    if (format == Format::csv) return write_csv(report, mode, output);
    output.write(title + "\n\n");
    write_table(report, mode, output);
  };
  result.write_json = [report, mode](JsonWriter& json) { write_json(report, mode, json); };
  result.plot = [report] { return plot_of(report); };
  return result;
}

void list_errors(const std::vector<Mistake>& mistakes, const WaymoObjects& truth,
                 const WaymoObjects& predictions, ErrorList& errors) {
  const auto frame_names = [](const WaymoObjects& side) {
    std::vector<std::string> names;
    names.reserve(side.frames.size());
    for (const WaymoFrame& frame : side.frames) names.push_back(io::waymo_frame_name(frame));
    return names;
  };
  const std::vector<std::string> of_truth = frame_names(truth);
  const std::vector<std::string> of_predictions = frame_names(predictions);
  errors.add(mistakes, {"iou", "level"}, [&](const Mistake& mistake) {
    const WaymoObject& own = (mistake.is_miss ? truth : predictions).objects[mistake.row];
    ErrorBox box{(mistake.is_miss ? of_truth : of_predictions)[own.frame], waymo_types[own.type],
                 own.score, mistake.row, own.box};
    if (mistake.is_miss) box.further = waymo_level(own) == 1 ? "1" : "2";
    return box;
  });
}

WaymoObjects read(const std::string& path, io::WaymoFields fields) {
  WaymoObjects all = io::read_waymo_objects(path, fields, Progress("reading " + path).callback());
  if (all.objects.empty()) throw Error(path + ": has no objects");
  return all;
}

void run(const Arguments& arguments) {
  if (arguments.errors_at < 0 || arguments.errors_at > 1) {
    throw UsageError("--errors-at must be a score from 0 to 1");
  }
  Report report(arguments.report, unit, {arguments.truth});
  const WaymoMode mode = arguments.mode;
  const WaymoObjects truth = read(
      arguments.truth, mode == WaymoMode::let ? io::WaymoFields::camera : io::WaymoFields::lidar);
  for (const std::string& path : arguments.report.results) {
    const WaymoObjects predictions = read(path, io::WaymoFields::lidar);
    ErrorList* const errors = report.errors();
    WaymoReport scored;
    try {
      Progress progress("scoring frames");
      const auto cutoff = errors != nullptr ? std::optional(arguments.errors_at) : std::nullopt;
      scored = evaluate_waymo(truth, predictions, {mode, cutoff, progress.callback()});
    } catch (const Error& error) {
      throw Error("with the truth " + arguments.truth + " and the predictions " + path + ": " +
                  error.what());
    }
    if (errors != nullptr)
      list_errors(std::exchange(scored.mistakes, {}), truth, predictions, *errors);
    report.add(result_of(scored, mode));
  }
  report.finish();
}

}  // namespace

void add_eval_waymo(Command& eval) {
  Command command =
      eval.add_command("waymo", "Score predictions as the Waymo Open Dataset does",
                       "Prints AP and APH at both levels, by type and range. The truth comes first "
                       "here, and second\n"
                       "for the official tools.\n"
                       "\n"
                       "Example:\n"
                       "  yawbox eval waymo gt.bin predictions.bin --format official");
  Arguments& arguments = command.on_run(run);
  command.text("TRUTH", "", arguments.truth, "A .bin file of Waymo objects").required();
  command.texts("PREDICTIONS", "", arguments.report.results, "The same; several are compared")
      .required();
  std::vector<std::pair<std::string, WaymoMode>> modes;
  for (const WaymoMode mode : {WaymoMode::box3d, WaymoMode::bev, WaymoMode::let}) {
    modes.emplace_back(name_of(mode), mode);
  }
  command.choice("--mode", arguments.mode, modes,
                 "Solids, footprints, or the LET metrics for cameras. Default: 3d");
  add_report_options(command, arguments.report, "mean/L2/aph, or mean/L2/apl for let", true);
  command.number("--errors-at", "S", arguments.errors_at,
                 "The cutoff of the score for --errors. Default: 0");
}

}  // namespace yawbox::tools
