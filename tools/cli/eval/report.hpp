#pragma once

// What all evaluations do alike with their reports: print them or compare them, plot them, list
// their mistakes, and hold them against the gates.

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "cli/eval/layout.hpp"

namespace yawbox::tools {

/// A score is below its --fail-under, or has fallen by more than its --max-drop: exit status 3.
class ScoreTooLow : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Format { table, csv, json, official };

/// The unit in which a benchmark gives its scores.
enum class Unit { percent, fraction };

struct ReportOptions {
  /// The files or folders to score.
  std::vector<std::string> results;
  Format format = Format::table;
  std::string plot;
  std::string errors;
  std::vector<std::string> fail_under;
  std::vector<std::string> max_drop;
};

/// Declares --format, --plot, --errors, and the gates --fail-under and --max-drop. `headline`
/// describes the score that those take by default.
void add_report_options(Command& command, ReportOptions& options, const std::string& headline,
                        bool has_official_format = false);

/// Declares --resamples and --seed.
void add_bootstrap_options(Command& command, std::int64_t& resamples, std::int64_t& seed);

/// Takes an item of --threshold. Returns its value, unless it is for a class.
std::optional<double> take_threshold(const std::string& item,
                                     std::map<std::string, double>& by_class);

/// A benchmark's own layouts of one report. The report's table stands in for each that it lacks.
struct Layouts {
  /// For `Format::table` or `Format::official`.
  std::optional<std::string> text{};
  std::optional<ScoreTable> csv{};
  std::optional<Json> json{};
};

class Reporter {
 public:
  /// Throws for options that cannot work, and for an output that would replace one of the `inputs`
  /// or of the results.
  Reporter(const ReportOptions& options, Unit unit, std::vector<std::string> inputs);

  bool lists_errors() const { return errors_.has_value(); }
  /// In the order of the options' `results`.
  void add(Report report, Layouts layouts = {});
  /// Writes everything, and only then throws `ScoreTooLow`.
  void finish();

 private:
  struct Gate {
    std::string score;  ///< empty for the headline
    double limit;
    bool is_on_drop;  ///< from the first set
  };

  Gate parse_gate(const std::string& item, bool is_on_drop) const;
  std::string failed_gates() const;
  Json json() const;
  void write_scores(io::Output& output) const;

  const ReportOptions& options_;
  Unit unit_;
  std::vector<Gate> gates_;
  std::optional<io::Output> errors_;
  // By set.
  std::vector<Report> reports_;
  std::vector<Layouts> layouts_;
};

}  // namespace yawbox::tools
