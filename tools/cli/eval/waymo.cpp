#include "yawbox/io/waymo.hpp"

#include <array>
#include <charconv>
#include <utility>

#include "cli/eval/report.hpp"
#include "cli/progress.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/error.hpp"

namespace yawbox::tools {
namespace {

using detail::concat;

struct WaymoArguments {
  std::string truth;
  WaymoMode mode = WaymoMode::box3d;
  double errors_at = 0;
  ReportOptions report;
};

/// As printf's %g with that precision.
std::string general(float value, int digits) {
  std::array<char, 32> chars{};
  return {chars.data(), std::to_chars(chars.begin(), chars.end(), double{value},
                                      std::chars_format::general, digits)
                            .ptr};
}

std::string official_text(const WaymoReport& scored) {
  const auto item = [](const char* name, float value) {
    return concat(" [", name, ' ', general(value, 6), ']');
  };
  std::string text = concat(scored.frames, " examples found.\n\n");
  for (const WaymoGroup& group : scored.groups) {
    const auto [ap, aph, apl] = group.scores;
    text += concat(group.name, ':',
                   scored.mode == WaymoMode::let
                       ? item("LET-mAPL", apl) + item("LET-mAP", ap) + item("LET-mAPH", aph)
                       : item("mAP", ap) + item("mAPH", aph),
                   '\n');
  }
  return text;
}

ScoreTable waymo_csv(const WaymoReport& scored) {
  constexpr int digits = 9;  // as many as fix a float32
  ScoreTable table{{{"mode"}, {"group"}, {"ap"}, {"aph"}, {"apl"}}};
  for (const WaymoGroup& group : scored.groups) {
    const auto [ap, aph, apl] = group.scores;
    table.rows.push_back({short_name_of(scored.mode), group.name, general(ap, digits),
                          general(aph, digits), general(apl, digits)});
  }
  return table;
}

/// The levels side by side, as the leaderboard has them.
ScoreTable by_level(const WaymoReport& scored) {
  constexpr int decimals = 4;
  const bool is_let = scored.mode == WaymoMode::let;
  std::vector<std::pair<const char*, float WaymoScores::*>> shown = {{"ap", &WaymoScores::ap},
                                                                     {"aph", &WaymoScores::aph}};
  if (is_let) shown.insert(shown.begin(), {"apl", &WaymoScores::apl});
  ScoreTable table{{{"type"}, {is_let ? "range_or_camera" : "range"}}};
  for (int level = scored.groups.front().level; level <= 2; ++level) {
    for (const auto& score : shown)
      table.columns.push_back({concat('L', level, '_', score.first), decimals});
  }
  table.columns.push_back({"truths"});

  const auto add = [&](const char* type, const auto& line) {
    if (line.level == scored.groups.front().level) table.rows.push_back({type, line.part});
    for (const auto& score : shown)
      table.rows.back().emplace_back(double{line.scores.*score.second});
  };
  for (int type = 1; type < static_cast<int>(waymo_types.size()); ++type) {
    for (const WaymoGroup& group : scored.groups) {
      if (group.type != type) continue;
      add(waymo_types[type], group);
      const WaymoCounts& all = group.counts.front();
      if (group.level == 2) table.rows.back().emplace_back(all.hits + all.misses);
    }
  }
  for (const WaymoMean& mean : scored.means) add("mean", mean);
  return table;
}

Layouts waymo_layouts(const WaymoReport& scored, const Report& report, Format format) {
  if (format == Format::official) return {official_text(scored)};
  if (format == Format::csv) return {{}, waymo_csv(scored)};
  if (format == Format::table) return {report.title + "\n\n" + text_of(by_level(scored), 2)};
  return {{},
          {},
          Json::object({{"mode", short_name_of(scored.mode)},
                        {"frames", static_cast<double>(scored.frames)},
                        {"scores", report.table}})};
}

WaymoObjects read_waymo(const std::string& path, io::WaymoFields fields) {
  WaymoObjects all = io::read_waymo_objects(path, fields, Progress("reading " + path).callback());
  if (all.objects.empty()) throw Error::bad_file(path, "has no objects");
  return all;
}

void run_waymo(const WaymoArguments& arguments) {
  Reporter reporter(arguments.report, Unit::fraction, {arguments.truth});
  const WaymoMode mode = arguments.mode;
  // The library checks the cutoff, so it gets any that was given.
  std::optional<double> cutoff;
  if (reporter.lists_errors() || arguments.errors_at != 0) cutoff = arguments.errors_at;
  const WaymoObjects truth = read_waymo(
      arguments.truth, mode == WaymoMode::let ? io::WaymoFields::camera : io::WaymoFields::lidar);
  for (const std::string& path : arguments.report.results) {
    const WaymoObjects predictions = read_waymo(path, io::WaymoFields::lidar);
    WaymoReport scored;
    try {
      Progress progress("scoring frames");
      scored = evaluate_waymo(truth, predictions, {mode, cutoff, progress.callback()});
    } catch (const Error& error) {
      if (!error.option().empty()) throw;
      // The library knows no paths, and it is the two files together that are at fault.
      throw std::runtime_error(concat("with the truth ", arguments.truth, " and the predictions ",
                                      path, ": ", error.what()));
    }
    Report report = report_of(scored, truth, predictions);
    Layouts layouts = waymo_layouts(scored, report, arguments.report.format);
    reporter.add(std::move(report), std::move(layouts));
  }
  reporter.finish();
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
  WaymoArguments& arguments = command.on_run(run_waymo);
  command.text("TRUTH", "", arguments.truth, "A .bin file of Waymo objects").required();
  command.texts("PREDICTIONS", "", arguments.report.results, "The same; several are compared")
      .required();
  command.named<WaymoMode>("--mode", arguments.mode,
                           "Solids, footprints, or the LET metrics for cameras. Default: 3d");
  add_report_options(command, arguments.report, "mean/L2/aph, or mean/L2/apl for let", true);
  command.number("--errors-at", "S", arguments.errors_at,
                 "The cutoff of the score for --errors. Default: 0");
}

}  // namespace yawbox::tools
