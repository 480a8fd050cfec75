#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/lines.hpp"

namespace yawbox::io::detail {

using Names = std::vector<std::string_view>;

std::string join(const Names& names);

struct TableHeader {
  bool is_absent() const { return line.empty(); }

  /// Where there is no header, the columns' numbers from "1".
  std::vector<std::string> names;
  char separator;
  std::string_view line;
  /// At the header, or at the first row if there is none.
  Cursor start;
  /// At the line after the header.
  Cursor rows;
};

/// Those of the required columns that a line with these fields would not name.
using Lacking = std::function<Names(const std::vector<std::string>& fields)>;

/// The header is the last line above the first row of data that names the required columns, and
/// the separator is the one under which it does. It is absent if only comments precede the data.
TableHeader find_header(Cursor cursor, const Names& required, const Lacking& lacking);

/// For a table that cannot do without a header, and starts at the cursor.
[[noreturn]] void fail_without_header(const Cursor& cursor, const Names& required,
                                      const std::string& advice = {});

}  // namespace yawbox::io::detail
