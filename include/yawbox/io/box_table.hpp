#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yawbox/io/file.hpp"
#include "yawbox/io/read_options.hpp"
#include "yawbox/io/table.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::io {

/// Boxes with what a file says about them. Every member has one entry per box.
struct BoxTable {
  /// Packed rows of (x, y, z, dx, dy, dz, yaw).
  std::vector<double> values;
  std::optional<std::vector<double>> scores;
  /// `label`, `frame` and all other columns, as text.
  std::vector<TextColumn> columns;

  std::int64_t size() const { return static_cast<std::int64_t>(values.size() / 7); }
  View<const double> boxes() const { return {values.data(), size(), 7}; }
  /// Null if there is no such column.
  const TextColumn* labels() const { return find_column(columns, "label"); }
  const TextColumn* frames() const { return find_column(columns, "frame"); }
};

/// The line on which each row of a table starts, for messages about its text columns.
class YAWBOX_API RowLines {
 public:
  /// Rows come in order, from 0.
  void add(std::int64_t row, std::int64_t line) {
    if (runs_.empty() || line - row != runs_.back().offset) runs_.push_back({row, line - row});
  }
  /// From 1; 0 if no row was added.
  std::int64_t line_of(std::int64_t row) const;

 private:
  /// Rows on consecutive lines.
  struct Run {
    std::int64_t first_row;
    std::int64_t offset;
  };
  std::vector<Run> runs_;
};

/// Reads a text table of x, y, z, dx, dy, dz and yaw, under any of their usual names. Throws for a
/// number that is not finite, a negative side or an empty frame. The text must be UTF-8, and `name`
/// stands for it in messages.
YAWBOX_API BoxTable parse_box_table(std::string_view text, const std::string& name,
                                    const ReadOptions& options = {});
/// The same, but it also fills `lines`, and tells `progress` the bytes read.
YAWBOX_API BoxTable parse_box_table(std::string_view text, const std::string& name, RowLines& lines,
                                    const ProgressCallback& progress);

/// Writes CSV: the box, `score`, `label`, `frame`, then the other columns. The one that
/// `leading_column` names, if any, goes before them all.
YAWBOX_API void write_box_table(const BoxTable& table, Output& output,
                                std::string_view leading_column = {});

/// The given rows, in the given order.
YAWBOX_API BoxTable select_rows(const BoxTable& table, View<const std::int32_t> rows);

}  // namespace yawbox::io
