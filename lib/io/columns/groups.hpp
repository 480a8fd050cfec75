#pragma once

// The frame and the class of a table's rows.

#include <string>
#include <vector>

#include "io/columns/names.hpp"
#include "io/files/reading.hpp"
#include "yawbox/io/table.hpp"

namespace yawbox::io::detail {

using Columns = std::vector<TextColumn>;

ColumnNames names_of(const Columns& columns);

/// Makes the column that holds `ours`, "frame" or "label", go by that name. Returns whether a
/// choice settled it.
bool name_group(Columns& columns, const std::string& ours, Reading& reading);

/// Whether some rows of one frame differ in the column. Without `frames` all rows are of one.
bool splits(const TextColumn& column, const TextColumn* frames);

enum class RowKind { boxes, points };

/// `name_group` for the frame. Unless that settles it, throws if rows of one frame differ in a
/// column that may tell frames apart as well.
void name_frames(Columns& columns, RowKind kind, const std::string& name, Reading& reading);

}  // namespace yawbox::io::detail
