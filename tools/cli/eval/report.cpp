#include "cli/eval/report.hpp"

#include <filesystem>
#include <utility>

#include "cli/eval/comparison.hpp"
#include "cli/input/inputs.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

/// The plot has each colour solid and dashed.
constexpr std::size_t most_sets = 2 * curve_colour_count;

void check_outputs(const ReportOptions& options, const std::vector<std::string>& inputs) {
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
void check_figure(const std::vector<Result>& results, const std::string& name) {
  for (const Result& result : results) {
    const Figure* const figure = find_figure(result, name);
    if (figure == nullptr) continue;
    if (!figure->is_error) return;
    throw UsageError("--fail-under names " + io::quote(name) +
                     ", an error, of which less is better");
  }
  constexpr std::size_t most_shown = 12;  // enough to show how they are formed
  std::string known;
  std::size_t count = 0;
  for (const Figure& figure : results.front().figures) {
    if (!figure.is_error && count++ < most_shown) known += ", " + io::quote(figure.name);
  }
  throw UsageError("--fail-under names " + io::quote(name) + ", but the scores are" +
                   known.substr(1) + (count > most_shown ? ", ..." : ""));
}

}  // namespace

void add_report_options(Command& command, ReportOptions& options, const std::string& headline,
                        bool has_official_format) {
  std::vector<std::pair<std::string, Format>> formats = {
      {"table", Format::table}, {"csv", Format::csv}, {"json", Format::json}};
  if (has_official_format) formats.emplace_back("official", Format::official);
  command.choice("--format", options.format, formats, "Default: table");
  command.text("--plot", "FILE", options.plot, "Draw precision against recall, as SVG");
  command.text("--errors", "FILE", options.errors,
               "List misses and false alarms as a box table, worst frame first");
  command.list("--fail-under", "[SCORE=]V", options.fail_under,
               "End with status 3 if a score is below V. Default score: " + headline);
}

std::vector<std::vector<PlotPanel>> in_rows(std::vector<PlotPanel> panels) {
  constexpr std::size_t columns = 4;        // as many as fit a screen
  constexpr std::size_t most_panels = 100;  // nobody reads more, and viewers slow down
  if (panels.size() > most_panels) {
    note("the plot shows only the first " + std::to_string(most_panels) + " of " +
         std::to_string(panels.size()) + " panels; choose classes with --classes");
    panels.resize(most_panels);
  }
  std::vector<std::vector<PlotPanel>> rows((panels.size() + columns - 1) / columns);
  for (std::size_t k = 0; k < panels.size(); ++k) rows[k / columns].push_back(std::move(panels[k]));
  return rows;
}

Report::Report(const ReportOptions& options, Unit unit, std::vector<std::string> inputs)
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
  for (const std::string& item : options.fail_under) gates_.push_back(parse_gate(item));
  if (!options.errors.empty()) errors_.emplace(options.errors);
}

Report::Gate Report::parse_gate(const std::string& item) const {
  auto [figure, text] = split_setting(item);
  const bool has_percent_sign = !text.empty() && text.back() == '%';
  if (has_percent_sign) text.pop_back();
  const bool is_percent = has_percent_sign || unit_ == Unit::percent;
  const std::optional<double> value = io::parse_number(text);
  if (!value || !(*value >= 0 && *value <= (is_percent ? 100 : 1))) {
    throw UsageError(std::string("--fail-under must be a score from 0 to ") +
                     (unit_ == Unit::percent ? "100" : "1, or a percentage such as 45%") +
                     ", but is " + io::quote(item));
  }
  // Taken as it stands, such a gate would let nearly everything pass.
  if (is_percent && !has_percent_sign && *value > 0 && *value < 1) {
    throw UsageError("--fail-under is in percent here; if you do mean so little, write " + text +
                     '%');
  }
  return {figure, unit_ == Unit::fraction && has_percent_sign ? *value / 100 : *value};
}

ErrorList* Report::errors() {
  if (!errors_) return nullptr;
  if (options_.results.size() > 1) errors_->name_set(options_.results[results_.size()]);
  return &*errors_;
}

void Report::add(Result result) {
  const std::string prefix =
      options_.results.size() > 1 ? options_.results[results_.size()] + ": " : "";
  for (const std::string& text : result.notes) {
    note(prefix + text);
  }
  results_.push_back(std::move(result));
}

std::string Report::failed_gates() const {
  std::string failures;
  for (const Gate& gate : gates_) {
    const std::string& name =
        gate.figure.empty() ? results_.front().figures.front().name : gate.figure;
    check_figure(results_, name);
    for (std::size_t set = 0; set < results_.size(); ++set) {
      const Figure* const figure = find_figure(results_[set], name);
      const bool has_value = figure != nullptr && figure->value;
      if (has_value && *figure->value >= gate.least) continue;
      if (!failures.empty()) failures += "; ";
      failures.append(options_.results[set]).append(": ").append(name);
      failures += has_value ? " is " + io::Digits(*figure->value).string() : " has no value";
      failures.append(", but must be at least ").append(io::Digits(gate.least).view());
    }
  }
  return failures;
}

void Report::write_scores(io::Output& output) const {
  const Result& first = results_.front();
  if (options_.format == Format::json) {
    JsonWriter json;
    if (results_.size() == 1) {
      first.write_json(json);
    } else {
      write_comparison(options_.results, results_, json);
    }
    return output.write(json.finish());
  }
  if (results_.size() == 1) return first.write(options_.format, output);
  const Sheet sheet = compare_figures(options_.results, results_, unit_);
  if (options_.format == Format::csv) return sheet.write_csv(output);
  output.write(first.title + "\n\n");
  sheet.write_table(output);
}

void Report::finish() {
  const std::string failures = failed_gates();
  io::Output output;
  write_scores(output);
  output.commit();
  if (errors_) errors_->commit();
  if (!options_.plot.empty()) {
    const Result& first = results_.front();
    const auto rows =
        results_.size() == 1 ? first.plot() : in_rows(compare_curves(options_.results, results_));
    io::write_file(options_.plot, draw_precision_plot(first.title, rows, decimals_of(unit_)));
  }
  if (!failures.empty()) throw ScoreTooLow(failures);
}

std::pair<std::string, std::string> split_setting(const std::string& item) {
  const auto trimmed = [](std::string text) {
    text.erase(text.find_last_not_of(' ') + 1);
    return text.erase(0, text.find_first_not_of(' '));
  };
  const std::size_t equals = item.rfind('=');
  return {equals == std::string::npos ? "" : trimmed(item.substr(0, equals)),
          trimmed(item.substr(equals + 1))};
}

std::string frames_text(std::int64_t count) {
  return std::to_string(count) + (count == 1 ? " frame" : " frames");
}

}  // namespace yawbox::tools
