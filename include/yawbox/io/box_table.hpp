#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yawbox/box.hpp"
#include "yawbox/io/file.hpp"
#include "yawbox/io/read_options.hpp"
#include "yawbox/io/table.hpp"
#include "yawbox/view.hpp"

namespace yawbox::io {

/// Boxes with what a file says about them. Every member has one entry per box.
struct YAWBOX_API BoxTable {
  /// Packed rows of (x, y, z, dx, dy, dz, yaw).
  std::vector<double> values;
  std::optional<std::vector<double>> scores;
  /// `label`, `frame` and all other columns.
  TableColumns columns;
  /// False if the order of the rows says nothing of time, as that of a folder's files does not.
  bool is_in_time_order = true;
  /// Those under which it was read. They also say which columns are its `time` and its `drive`.
  std::vector<ColumnChoice> choices{};

  std::int64_t size() const { return static_cast<std::int64_t>(values.size() / 7); }
  View<const double> boxes() const { return {values.data(), size(), 7}; }
  /// Null if there is no such column.
  const TableColumn* labels() const { return find_column(columns, "label"); }
  const TableColumn* frames() const { return find_column(columns, "frame"); }

  /// Adds the seven numbers alone.
  void add_box(const Box<double>& box) {
    values.insert(values.end(), {box.x, box.y, box.z, box.dx, box.dy, box.dz, box.yaw});
  }
  /// A float32 becomes the double with its fewest digits, which prints short and rounds back to it.
  void add_box(const Box<float>& box);
  /// A column that had its name gets "input_" before that, and is not lost.
  void add_column(TableColumn column);

  /// Throws, in the name of `function`, unless every member has an entry for each box.
  void check(const char* function) const;
};

/// Reads a text table of x, y, z, dx, dy, dz and yaw, under any of their usual names. Throws for a
/// number that is not finite, a negative side or an empty frame. The text must be UTF-8, and `name`
/// stands for it in messages.
YAWBOX_API BoxTable parse_box_table(std::string_view text, const std::string& name,
                                    const ReadOptions& options = {});

/// Writes CSV: the box, `score`, `label`, `frame`, then the other columns. Any that `first` names,
/// with commas between them, go before them all.
YAWBOX_API void write_box_table(const BoxTable& table, Output& output, std::string_view first = {},
                                bool has_header = true);

/// The given rows, in the given order.
YAWBOX_API BoxTable select_rows(const BoxTable& table, View<const std::int32_t> rows);

}  // namespace yawbox::io
