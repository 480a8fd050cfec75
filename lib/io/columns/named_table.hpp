#pragma once

// Text tables whose columns go by any of their usual names.

#include <string>
#include <vector>

#include "io/columns/names.hpp"
#include "io/files/reading.hpp"
#include "io/text/table_reader.hpp"

namespace yawbox::io::detail {

/// `find_header`, by the usual names and the choices. A quaternion stands in for a yaw.
TableHeader find_named_header(const Cursor& cursor, const Names& required, const Reading& reading);

/// Gives the columns that hold `numbers` those names, and returns the unit of each.
std::vector<std::string> name_numbers(TableHeader& header, const Names& numbers, Reading& reading);

/// Names the columns of a table without a header: `usual` in their order, unless a choice says
/// otherwise. The rest are called field_N. Returns whether a choice applied.
bool name_fields(TableHeader& header, const Names& usual, Reading& reading);

RowRules row_rules(const TableHeader& header, std::size_t first_optional);

/// Turns three lengths of each row, from the one at `first`, into metres.
void convert_lengths(std::vector<double>& values, std::size_t width, std::size_t first,
                     const std::vector<std::string>& units, const TableHeader& header);

}  // namespace yawbox::io::detail
