#include "cli/eval/report.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "cli/drawing/precision_plot.hpp"
#include "cli/drawing/svg.hpp"
#include "cli/inputs.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

using detail::concat;
using Names = std::vector<std::string>;
using Reports = std::vector<Report>;

/// The plot has each colour solid and dashed.
constexpr std::size_t most_sets = 2 * curve_colour_count;

std::string gate_option(bool is_on_drop) { return is_on_drop ? "--max-drop" : "--fail-under"; }

int decimals_of(Unit unit) { return unit == Unit::percent ? 2 : 4; }

void check_outputs(const ReportOptions& options, const Names& inputs) {
  check_svg_path(options.plot);
  for (const auto& [option, output] :
       {std::pair("--plot", options.plot), {"--errors", options.errors}}) {
    if (output == "-") {
      throw UsageError(std::string(option) + " needs a file, since the scores go to stdout");
    }
    for (const std::string& input : inputs) protect_input(input, output);
  }
  const auto place = [](const std::string& path) {
    return std::filesystem::absolute(path).lexically_normal();
  };
  if (!options.errors.empty() && !options.plot.empty() &&
      place(options.errors) == place(options.plot)) {
    throw UsageError("--errors and --plot name the same file");
  }
}

/// Throws unless some set has a score of that name.
void check_score(const Reports& reports, const std::string& name, const std::string& option) {
  for (const Report& report : reports) {
    const Score* const score = report.find(name);
    if (score == nullptr) continue;
    if (!score->is_error) return;
    throw UsageError(option + " names " + io::quote(name) + ", an error, of which less is better");
  }
  constexpr std::size_t most_shown = 12;  // enough to show how they are formed
  Names known;
  for (const Score& score : reports.front().scores) {
    if (!score.is_error) known.push_back(io::quote(score.name));
  }
  if (known.size() > most_shown) {
    known.resize(most_shown);
    known.emplace_back("...");
  }
  throw UsageError(option + " names " + io::quote(name) + ", but the scores are " +
                   detail::join(known));
}

/// One score or curve in every set.
template <class Item>
struct Series {
  const Item* first;
  /// By set; null where one lacks it.
  std::vector<const Item*> items;
};

/// In order of first appearance.
template <class Item>
std::vector<Series<Item>> line_up(const Reports& reports, std::vector<Item> Report::*list) {
  std::vector<Series<Item>> all;
  std::map<std::string, std::size_t> positions;
  for (std::size_t set = 0; set < reports.size(); ++set) {
    for (const Item& item : reports[set].*list) {
      const auto [entry, is_new] = positions.emplace(item.name, all.size());
      if (is_new) all.push_back({&item, std::vector<const Item*>(reports.size())});
      all[entry->second].items[set] = &item;
    }
  }
  return all;
}

double value_of(const Score* score) { return score != nullptr ? score->value : NAN; }

bool is_resampled(const Reports& reports) { return reports.front().resampling.count > 0; }

/// Of a later set. It has no value if that lacks the score.
Difference difference_in(const Reports& reports, std::size_t set, const Series<Score>& series) {
  const Score* const score = series.items[set];
  if (score == nullptr) return {series.first->name, NAN, NAN, NAN};
  return reports[set].differences[score - reports[set].scores.data()];
}

/// A row for each score. Its numbers are texts if it is `for_people`, as the decimals go by row.
ScoreTable compare_scores(const Names& names, const Reports& reports, Unit unit, bool for_people) {
  ScoreTable table{{{"score"}, {names.front()}}};
  for (std::size_t set = 1; set < names.size(); ++set) {
    const std::string number = names.size() == 2 ? "" : concat('_', set + 1);
    table.columns.insert(table.columns.end(), {{names[set]}, {"difference" + number}});
    if (is_resampled(reports))
      table.columns.insert(table.columns.end(), {{"low" + number}, {"high" + number}});
  }
  for (const Series<Score>& series : line_up(reports, &Report::scores)) {
    const Score& model = *series.first;
    auto& row = table.rows.emplace_back(1, model.name);
    const auto add = [&](double value, bool is_signed) {
      const int decimals =
          model.decimals.value_or(decimals_of(model.is_error ? Unit::fraction : unit));
      const char* const sign = is_signed && value > 0 ? "+" : "";
      row.push_back(for_people ? ScoreTable::Cell(sign + text_of(value, decimals)) : value);
    };
    for (std::size_t set = 0; set < names.size(); ++set) {
      add(value_of(series.items[set]), false);
      if (set == 0) continue;
      const Difference own = difference_in(reports, set, series);
      add(own.value, true);
      if (!is_resampled(reports)) continue;
      add(own.low, true);
      add(own.high, true);
    }
  }
  return table;
}

/// Without the folders that all share, since a legend is narrow.
std::string legend_name(const Names& names, std::size_t set) {
  const std::string& own = names[set];
  std::size_t start = 0;
  for (std::size_t slash = 0; (slash = own.find('/', start)) < own.size() - 1; start = slash + 1) {
    const auto differs = [&](const std::string& name) {
      return name.compare(0, slash + 1, own, 0, slash + 1) != 0;
    };
    if (std::any_of(names.begin(), names.end(), differs)) break;
  }
  return own.substr(start);
}

/// Cuts a long class short in "CLASS at THRESHOLD", so that the threshold stays in sight.
std::string short_title(const std::string& title) {
  constexpr std::size_t longest_class = 20;
  const std::size_t at = std::min(title.rfind(" at "), title.size());
  return Svg::shorten(title.substr(0, at), longest_class) + title.substr(at);
}

std::vector<Chart> charts_of(const Names& names, const Reports& reports) {
  const auto& [x_name, y_name] = reports.front().axes;
  std::vector<Chart> charts;
  if (reports.size() > 1) {
    for (const Series<PrecisionCurve>& series : line_up(reports, &Report::curves)) {
      Chart& chart = charts.emplace_back(Chart{series.first->name, {}, {}, y_name, x_name});
      for (std::size_t set = 0; set < names.size(); ++set) {
        const PrecisionCurve* const own = series.items[set];
        chart.curves.push_back(own != nullptr ? *own : PrecisionCurve{});
        chart.curves.back().name = legend_name(names, set);
      }
    }
  } else if (!reports.front().charts.empty()) {
    charts = reports.front().charts;
  } else {
    // As few charts as keep the colours apart.
    for (const PrecisionCurve& curve : reports.front().curves) {
      if (charts.empty() || charts.back().curves.size() == curve_colour_count)
        charts.push_back({{}, {}, {}, y_name, x_name});
      charts.back().curves.emplace_back(curve).name = short_title(curve.name);
    }
  }
  constexpr std::size_t most_charts = 100;  // nobody reads more, and viewers slow down
  if (charts.size() > most_charts) {
    note(concat("the plot shows only the first ", most_charts, " of ", charts.size(),
                " panels; choose classes with --classes"));
    charts.resize(most_charts);
  }
  for (Chart& chart : charts) chart.title = short_title(chart.title);
  return charts;
}

/// A note that all sets have, as those about the truth, comes once. The others name their set.
void print_notes(const std::vector<std::string>& sets, const std::vector<Report>& reports) {
  for (std::size_t set = 0; set < reports.size(); ++set) {
    for (const std::string& text : reports[set].notes) {
      const auto has_it = [&](const Report& own) {
        return std::find(own.notes.begin(), own.notes.end(), text) != own.notes.end();
      };
      if (!std::all_of(reports.begin(), reports.end(), has_it)) {
        note(text.find(sets[set] + ' ') == 0 ? text : concat(sets[set], ": ", text));
      } else if (set == 0) {
        note(text);
      }
    }
  }
}

}  // namespace

void add_report_options(Command& command, ReportOptions& options, const std::string& headline,
                        bool has_official_format) {
  std::vector<std::pair<std::string, Format>> formats = {
      {"table", Format::table}, {"csv", Format::csv}, {"json", Format::json}};
  if (has_official_format) formats.emplace_back("official", Format::official);
  command.choice("--format", options.format, formats, "Default: table");
  command.text("--plot", "FILE", options.plot, "Draw the curves behind the scores, as SVG");
  command.text("--errors", "FILE", options.errors,
               "List misses and false positives as a box table, worst frame first");
  command.list("--fail-under", "[SCORE=]V", options.fail_under,
               "End with status 3 if a score is below V. Default score: " + headline);
  command.list("--max-drop", "[SCORE=]V", options.max_drop,
               "The same if a later set is more than V below the first");
}

void add_bootstrap_options(Command& command, std::int64_t& resamples, std::int64_t& seed) {
  command.integer("--resamples", "N", resamples, 0, max_resamples,
                  "For the intervals of the differences between sets. Default: 1000");
  command.integer("--seed", "N", seed, 0, max_count, "Of those resamples. Default: 0");
}

std::optional<double> take_threshold(const std::string& item,
                                     std::map<std::string, double>& by_class) {
  const auto [name, text] = parse_assignment(item);
  const std::optional<double> value = io::parse_number(text);
  if (!value) {
    throw UsageError("--threshold takes items such as 0.5 or Car=0.7, but has " + io::quote(item));
  }
  if (name.empty()) return value;
  if (by_class.emplace(name, *value).second) return std::nullopt;
  throw UsageError("--threshold names the class " + io::quote(name) + " twice");
}

Reporter::Reporter(const ReportOptions& options, Unit unit, std::vector<std::string> inputs)
    : options_(options), unit_(unit) {
  if (options.results.size() > most_sets) {
    throw UsageError("there are more than the limit of " + std::to_string(most_sets) +
                     " sets of results");
  }
  if (options.format == Format::official && options.results.size() > 1) {
    throw UsageError("--format official has room for one set of results");
  }
  inputs.insert(inputs.end(), options.results.begin(), options.results.end());
  check_outputs(options, inputs);
  for (const std::string& item : options.fail_under) gates_.push_back(parse_gate(item, false));
  for (const std::string& item : options.max_drop) gates_.push_back(parse_gate(item, true));
  if (!options.max_drop.empty() && options.results.size() < 2) {
    throw UsageError("--max-drop needs two sets of results: the old one, and then the new");
  }
  if (!options.errors.empty()) errors_.emplace(options.errors);
}

Reporter::Gate Reporter::parse_gate(const std::string& item, bool is_on_drop) const {
  auto [score, text] = parse_assignment(item);
  const bool has_percent_sign = !text.empty() && text.back() == '%';
  if (has_percent_sign) text.pop_back();
  const bool is_percent = has_percent_sign || unit_ == Unit::percent;
  const std::optional<double> value = io::parse_number(text);
  if (!value || !(*value >= 0 && *value <= (is_percent ? 100 : 1))) {
    throw UsageError(gate_option(is_on_drop) + " must be a score from 0 to " +
                     (unit_ == Unit::percent ? "100" : "1, or a percentage such as 45%") +
                     ", but is " + io::quote(item));
  }
  // Taken as it stands, such a gate would let nearly everything pass.
  if (!is_on_drop && is_percent && !has_percent_sign && *value > 0 && *value < 1) {
    throw UsageError("--fail-under is in percent here; if you do mean so little, write " + text +
                     '%');
  }
  constexpr double likeliest_drop = 0.2;
  if (is_on_drop && !is_percent && *value >= likeliest_drop) {
    throw UsageError("--max-drop is on scores from 0 to 1 here; for so many points, write " + text +
                     '%');
  }
  return {score, unit_ == Unit::fraction && has_percent_sign ? *value / 100 : *value, is_on_drop};
}

void Reporter::add(Report report, Layouts layouts) {
  std::optional<std::string> set;
  if (options_.results.size() > 1) set = options_.results[reports_.size()];
  if (errors_) write_csv(std::exchange(report.mistakes, {}), set, reports_.empty(), *errors_);
  reports_.push_back(std::move(report));
  layouts_.push_back(std::move(layouts));
}

std::string Reporter::failed_gates() const {
  Names failures;
  for (const Gate& gate : gates_) {
    const std::string& name =
        gate.score.empty() ? reports_.front().scores.front().name : gate.score;
    check_score(reports_, name, gate_option(gate.is_on_drop));
    const double first = value_of(reports_.front().find(name));
    const double least = gate.is_on_drop ? first - gate.limit : gate.limit;
    // Without a value in the first set there is nothing to compare with, and the gate stays shut.
    for (std::size_t set = 0; set < reports_.size(); ++set) {
      const double value = value_of(reports_[set].find(name));
      if (value >= least || (std::isnan(least) && set > 0)) continue;
      failures.push_back(
          concat(options_.results[set], ": ", name,
                 std::isnan(value) ? " has no value" : " is " + text_of(value),
                 std::isnan(least) ? "" : ", but must be at least " + text_of(least)));
    }
  }
  return detail::join(failures, "; ");
}

Json Reporter::json() const {
  const auto json_of = [&](std::size_t set) {
    if (const auto& own = layouts_[set].json) return *own;
    return Json::object({{"method", reports_[set].method}, {"scores", reports_[set].table}});
  };
  if (reports_.size() == 1) return json_of(0);
  const std::vector<Series<Score>> all = line_up(reports_, &Report::scores);
  std::vector<Json> sets;
  for (std::size_t set = 0; set < reports_.size(); ++set) {
    Json::Members members = {{"results", options_.results[set]}, {"report", json_of(set)}};
    Json::Members differences, intervals;
    for (std::size_t k = 0; set > 0 && k < all.size(); ++k) {
      const auto [name, value, low, high] = difference_in(reports_, set, all[k]);
      differences.emplace_back(name, value);
      if (!std::isnan(low)) intervals.emplace_back(name, Json::list({low, high}));
    }
    if (set > 0) members.emplace_back("differences", Json::object(differences));
    if (!intervals.empty()) members.emplace_back("intervals", Json::object(intervals));
    sets.push_back(Json::object(members));
  }
  return Json::list(sets);
}

void Reporter::write_scores(io::Output& output) const {
  if (options_.format == Format::json) return output.write(json().text() + '\n');
  const bool is_csv = options_.format == Format::csv;
  const Report& first = reports_.front();
  const Layouts& own = layouts_.front();
  if (reports_.size() > 1) {
    const ScoreTable table = compare_scores(options_.results, reports_, unit_, !is_csv);
    if (is_csv) return write_csv(table, output);
    std::string title = first.title + '\n';
    if (is_resampled(reports_)) {
      title += concat("low and high bound the middle 95% of the differences in ",
                      detail::counted(first.resampling.count, "resample"), " of the ",
                      detail::counted(first.resampling.units, first.resampled_unit), ".\n");
    }
    return output.write(title + '\n' + text_of(table, 1));
  }
  if (is_csv) return write_csv(own.csv ? *own.csv : first.table, output);
  output.write(own.text ? *own.text : first.title + "\n\n" + text_of(first.table, 1));
}

void Reporter::finish() {
  if (reports_.back().differences.empty()) compare_reports(reports_);  // or the library has
  print_notes(options_.results, reports_);
  const std::string failures = failed_gates();
  io::Output output;
  write_scores(output);
  output.commit();
  if (errors_) errors_->commit();
  if (!options_.plot.empty()) {
    const std::vector<Chart> charts = charts_of(options_.results, reports_);
    io::write_file(options_.plot,
                   draw_precision_plot(reports_.front().title, charts, decimals_of(unit_)));
  }
  if (!failures.empty()) throw ScoreTooLow(failures);
}

}  // namespace yawbox::tools
