#include "cli/eval/report.hpp"

#include <algorithm>

#include "cli/input/inputs.hpp"

namespace yawbox::tools {
namespace {

std::size_t characters(const std::string& text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

void add_report_options(Command& command, ReportOptions& options) {
  command.choice<Format>("--format", options.format,
                         {{"table", Format::table}, {"csv", Format::csv}}, "Default: table");
  command.text("--plot", "FILE", options.plot, "Draw precision against recall, as SVG");
}

void check_output(const std::string& option, const std::string& output,
                  const std::vector<std::string>& inputs) {
  if (output == "-") throw UsageError(option + " needs a file, since the scores go to stdout");
  for (const std::string& input : inputs) protect_input(input, output);
}

std::string frames_text(std::int64_t count) {
  return std::to_string(count) + (count == 1 ? " frame" : " frames");
}

std::string align_columns(const TextRows& rows, std::size_t left_columns) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t k = 0; k < row.size(); ++k)
      widths[k] = std::max(widths[k], characters(row[k]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t k = 0; k < row.size(); ++k) {
      const std::string padding(widths[k] - characters(row[k]), ' ');
      line.append(k < left_columns ? row[k] + padding : padding + row[k]).append("  ");
    }
    line.erase(line.find_last_not_of(' ') + 1);
    // A name from a file must not steer the terminal.
    const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
    std::replace_if(line.begin(), line.end(), is_control, ' ');
    text.append(line).append("\n");
  }
  return text;
}

}  // namespace yawbox::tools
