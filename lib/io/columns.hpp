#pragma once

// What the columns of a table mean, under whatever names people give them.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/table_reader.hpp"
#include "yawbox/io/reader.hpp"

namespace yawbox::io::detail {

/// A header's field, such as "Center X (m)" or "yaw_deg".
struct ColumnName {
  explicit ColumnName(std::string_view field);

  /// Whether it is on one of the lists below. Returns its place there.
  std::optional<std::size_t> place_in(std::string_view list) const;

  std::string text;
  /// In lower case, without the unit and without what separates words.
  std::string key;
  std::string unit;
};

using ColumnNames = std::vector<ColumnName>;
using Choices = std::vector<ColumnChoice>;

// Lists of keys, with a space before and after each.

/// The plain names of one of our columns, the likeliest first.
std::string_view usual_names(std::string_view ours);
/// Names, beside those of a time or a drive, that may tell frames apart where the data cannot show
/// it: among points, whose rings look like frames, and with one box in each frame.
extern const std::string_view doubtful_frame_names;
/// Names that may or may not be a class.
extern const std::string_view doubtful_label_names;
/// Names that are known to be neither a frame nor a class, among them all that yawbox writes.
extern const std::string_view attribute_names;

/// A choice as a message mentions it.
std::string mention_choice(std::string_view ours, std::string_view sources);

/// Throws if it names no column of ours, or joins columns that cannot be joined.
void check_choice(const ColumnChoice& choice);

/// Where one of our columns is in a table.
struct Source {
  /// Several are to be joined.
  std::vector<std::size_t> columns;
  /// The choice that settled it, if any.
  std::optional<std::size_t> choice;
  /// Another column that has as good a claim.
  std::optional<std::size_t> rival;
};

/// The first choice that fits the table, and otherwise the likeliest name that no choice takes.
Source find_source(std::string_view ours, const ColumnNames& names,
                   const std::vector<ColumnChoice>& choices);

/// Whether a choice says what the column is: any, or one for a column of ours in the list `among`.
bool is_chosen(const ColumnName& name, const Choices& choices, std::string_view among = {});

/// The name with "input_" before it as often as it takes to be none of `names`.
std::string set_aside(std::string name, const ColumnNames& names);

/// `find_header`, by the usual names and the choices. A quaternion stands in for a yaw.
TableHeader find_named_header(const Cursor& cursor, const Names& required, const Reader& reader);

/// The same, or nothing unless there is a header that names them all.
std::optional<TableHeader> header_naming(const Cursor& cursor, const Names& required,
                                         const Reader& reader);

/// Gives the columns that hold `numbers` those names, and returns the unit of each. Throws if the
/// choices leave none for one of the first `required`.
std::vector<std::string> name_numbers(TableHeader& header, const Names& numbers,
                                      std::size_t required, Reader& reader);

/// Names the columns of a table without a header: `usual` in their order, unless a choice says
/// otherwise. The rest are called field_N. Returns whether a choice applied.
bool name_fields(TableHeader& header, const Names& usual, Reader& reader);

RowRules row_rules(const TableHeader& header, std::size_t first_optional);

/// Turns three lengths of each row, from the one at `first`, into metres.
void convert_lengths(std::vector<double>& values, std::size_t width, std::size_t first,
                     const std::vector<std::string>& units, const TableHeader& header);

ColumnNames names_of(const TableColumns& columns);

/// Makes the column that holds `ours`, "frame" or "label", go by that name. Returns whether a
/// choice settled it.
bool name_group(TableColumns& columns, const std::string& ours, Reader& reader);

/// Whether some rows of one frame differ in the column. Without `frames` all rows are of one.
bool splits(const TableColumn& column, const TableColumn* frames);

/// What tells frames apart. A caller that keeps drives apart also takes times for frames.
std::optional<TableColumn> frame_keys(const TableColumns& columns, const ReadOptions& options);

enum class RowKind { boxes, points };

/// `name_group` for the frame. Unless that settles it, throws if rows of one frame differ in a
/// column that may tell frames apart as well.
void name_frames(TableColumns& columns, RowKind kind, const std::string& name, Reader& reader);

inline bool holds_names(const TableColumn& column) {
  return equal_ignoring_case(column.name(), "frame") || equal_ignoring_case(column.name(), "label");
}

/// The values of some columns, with a slash between them.
TableColumn joined(const std::vector<const TableColumn*>& parts, const std::string& name);

/// The columns, such as `sequence`, that say which drive a row is of.
std::vector<const TableColumn*> drive_columns(const TableColumns& columns, const Choices& choices);

/// Counts the choices of a time and of a drive as used, if they fit these columns.
void note_timing_choices(const TableColumns& columns, Reader& reader);

/// Whether nothing says what a column is: neither a usual name nor a choice.
bool is_unknown(const TableColumn& column, const Choices& choices);

/// Each row's place among the runs of equal values, from 0. Nothing if a value has several runs.
std::optional<std::vector<std::int32_t>> runs_of(const TableColumn& column);

/// Throws if a column, whatever its name, groups the boxes of one frame as frames or drives would.
void refuse_pooled_frames(const BoxTable& table, const std::string& name,
                          const ReadOptions& options);

/// In seconds, if the number counts from 1970 to this century in s, ms, us or ns. Otherwise NaN.
double stamp_of(double number);

/// Whether the name is that of a time, or of a part of one such as `nanosec`.
bool names_time(const ColumnName& name);

/// A table's times. Their unit is the header's, or else the one in which they count from 1970, or
/// else seconds. They may also be dates, as in 2024-01-31 12:00:00.05.
class Clock {
 public:
  Clock(const TableColumns& columns, const Choices& choices);

  /// Null if there is none.
  const TableColumn* column() const { return column_; }
  /// That one, and the fractions of a second if they are apart.
  std::vector<const TableColumn*> parts() const;
  /// In seconds. NaN for a row without a finite time, and then `problem` says why.
  double time(std::int64_t row) const;
  std::string problem(std::int64_t row) const;

 private:
  const TableColumn* column_ = nullptr;
  /// Where a time is split in two, as ROS does.
  const TableColumn* fractions_ = nullptr;
  double fractions_per_second_ = 0;
  /// 0 unless the header gives a unit.
  double ticks_per_second_ = 0;
};

/// Checks that the members of a table agree on its number of rows.
class TableShape {
 public:
  TableShape(const char* function, std::int64_t rows) : function_(function), rows_(rows) {}

  void check(const std::string& name, std::size_t size, int width = 1) const;
  void check(const TableColumns& columns) const;
  /// Returns the rows' numbers as one column.
  View<const std::int32_t> check_rows(View<const std::int32_t> rows) const;

 private:
  const char* function_;
  std::int64_t rows_;
};

/// For rows that have been checked.
std::vector<double> select_values(const std::vector<double>& values, int width,
                                  View<const std::int32_t> rows);
TableColumns select_columns(const TableColumns& columns, View<const std::int32_t> rows);

}  // namespace yawbox::io::detail
