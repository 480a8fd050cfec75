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

/// The report's table with the levels side by side, as the leaderboard has them.
ScoreTable by_level(const ScoreTable& all, bool is_let) {
  enum Column { type, part, level, ap, aph, apl, group, hits, misses };
  ScoreTable table{{{"type"}, {is_let ? "range_or_camera" : "range"}}};
  for (const auto& row : all.rows) {
    const auto count = [&](Column column) { return std::get<std::int64_t>(row[column]); };
    if (row[level] == all.rows.front()[level]) table.rows.push_back({row[type], row[part]});
    for (const Column score : is_let ? std::vector{apl, ap, aph} : std::vector{ap, aph}) {
      table.rows.back().push_back(row[score]);
      if (table.rows.size() > 1) continue;
      const auto& [name, decimals] = all.columns[score];
      table.columns.push_back({concat('L', count(level), '_', name), decimals});
    }
    if (count(level) == 2 && row.size() > group) {
      table.rows.back().emplace_back(count(hits) + count(misses));
    }
  }
  table.columns.push_back({"truths"});
  return table;
}

Layouts waymo_layouts(const WaymoReport& scored, const Report& report, Format format) {
  if (format == Format::official) return {official_text(scored)};
  if (format == Format::csv) return {{}, waymo_csv(scored)};
  if (format == Format::table) {
    const ScoreTable table = by_level(report.table, scored.mode == WaymoMode::let);
    return {report.title + "\n\n" + text_of(table, 2)};
  }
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
