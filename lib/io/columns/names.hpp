#pragma once

// What people call the columns of a table.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yawbox/io/read_options.hpp"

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

// Lists of keys, with a space before and after each.

/// The plain names of one of our columns, the likeliest first.
std::string_view usual_names(std::string_view ours);
/// Names that may or may not tell frames apart: of a time, and of anything else.
extern const std::string_view time_names;
extern const std::string_view sequence_names;
/// Names that may or may not be a class.
extern const std::string_view doubtful_label_names;
/// Names that are known to be neither a frame nor a class, among them all that yawbox writes.
extern const std::string_view attribute_names;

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

/// Whether a choice says what the column is.
bool is_chosen(const ColumnName& name, const std::vector<ColumnChoice>& choices);

/// The name with "input_" before it as often as it takes to be none of `names`.
std::string set_aside(std::string name, const ColumnNames& names);

}  // namespace yawbox::io::detail
