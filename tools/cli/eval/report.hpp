#pragma once

// What all evaluations do alike with their results: print them or compare them, plot them, list
// their mistakes, and hold them against --fail-under.

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "cli/drawing/precision_plot.hpp"
#include "cli/eval/error_list.hpp"
#include "cli/eval/json_writer.hpp"
#include "yawbox/io/file.hpp"

namespace yawbox::tools {

/// A score is below its --fail-under: exit status 3.
class ScoreTooLow : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Format { table, csv, json, official };

/// The unit in which a benchmark gives its scores.
enum class Unit { percent, fraction };

inline int decimals_of(Unit unit) { return unit == Unit::percent ? 2 : 4; }

struct ReportOptions {
  /// The files or folders to score.
  std::vector<std::string> results;
  Format format = Format::table;
  std::string plot;
  std::string errors;
  std::vector<std::string> fail_under;
};

/// Declares --format, --plot, --errors and --fail-under. `headline` describes the score that the
/// last one takes by default.
void add_report_options(Command& command, ReportOptions& options, const std::string& headline,
                        bool has_official_format = false);

/// A score by which result sets are compared.
struct Figure {
  std::string name;
  std::optional<double> value;
  /// Lower is better, and it has a unit of its own.
  bool is_error = false;
};

/// One set of results, scored.
struct Result {
  /// What was measured, and in which unit.
  std::string title;
  std::vector<std::string> notes;
  /// The headline first.
  std::vector<Figure> figures;

  /// In any format but JSON.
  std::function<void(Format, io::Output&)> write;
  std::function<void(JsonWriter&)> write_json;

  /// Gives rows of panels.
  std::function<std::vector<std::vector<PlotPanel>>()> plot;
  /// For a plot of several sets, in which each of these names a panel.
  std::vector<PlotCurve> main_curves;
};

/// Fills rows of a plot with panels.
std::vector<std::vector<PlotPanel>> in_rows(std::vector<PlotPanel> panels);

class Report {
 public:
  /// Throws for options that cannot work, and for an output that would replace one of the `inputs`
  /// or of the results.
  Report(const ReportOptions& options, Unit unit, std::vector<std::string> inputs);

  /// For the next set. Null without --errors.
  ErrorList* errors();
  /// In the order of the options' `results`.
  void add(Result result);
  /// Writes everything, and only then throws `ScoreTooLow`.
  void finish();

 private:
  struct Gate {
    std::string figure;  ///< empty for the headline
    double least;
  };

  Gate parse_gate(const std::string& item) const;
  std::string failed_gates() const;
  void write_scores(io::Output& output) const;

  const ReportOptions& options_;
  Unit unit_;
  std::vector<Gate> gates_;
  std::optional<ErrorList> errors_;
  std::vector<Result> results_;
};

/// The name and the value of "NAME=VALUE". A bare value has an empty name.
std::pair<std::string, std::string> split_setting(const std::string& item);

/// "1 frame", "2 frames".
std::string frames_text(std::int64_t count);

}  // namespace yawbox::tools
