#pragma once

// What both evaluations do alike to present their results.

#include <cstdint>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace yawbox::tools {

enum class Format { table, csv };

struct ReportOptions {
  Format format = Format::table;
  std::string plot;
};

void add_report_options(Command& command, ReportOptions& options);

/// Throws if `output`, the value of `option`, is stdout or would replace one of the inputs.
void check_output(const std::string& option, const std::string& output,
                  const std::vector<std::string>& inputs);

/// "1 frame", "2 frames".
std::string frames_text(std::int64_t count);

using TextRows = std::vector<std::vector<std::string>>;

/// Lines of aligned columns: the first `left_columns` to the left, and the others to the right.
std::string align_columns(const TextRows& rows, std::size_t left_columns);

}  // namespace yawbox::tools
