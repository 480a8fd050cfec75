#include "scene/parts.hpp"

#include <algorithm>
#include <utility>

namespace yawbox::detail {

std::string describe_row(const Column& column) {
  return std::to_string(column.width()) + " x " + type_name(column.type());
}

std::string describe_column(const char* kind, const std::string& name) {
  return std::string("the ") + kind + " column \"" + name + '"';
}

const Column& column_named(const Arguments& check, const Columns& columns, const char* kind,
                           const std::string& name) {
  const auto found = columns.find(name);
  if (found != columns.end()) return found->second;
  std::string others;
  for (const auto& entry : columns) others += (others.empty() ? "" : ", ") + entry.first;
  check.fail("the scene lacks " + describe_column(kind, name) + "; it has " +
             (others.empty() ? "none" : others));
}

void require_columns(const Arguments& check, const char* kind, const Columns& columns,
                     const char* owner, const Columns& source, const char* source_owner) {
  for (const auto& [name, column] : columns) {
    const auto found = source.find(name);
    if (found == source.end()) {
      check.fail(describe_column(kind, name) + " is in " + owner + ", but not in " + source_owner);
    }
    const Column& other = found->second;
    if (other.type() != column.type() || other.width() != column.width()) {
      check.fail(describe_column(kind, name) + " has rows of " + describe_row(column) + " in " +
                 owner + ", but of " + describe_row(other) + " in " + source_owner);
    }
  }
}

Columns select_rows(const Columns& columns, View<const std::int32_t> rows) {
  Columns selected;
  for (const auto& [name, column] : columns) selected.emplace(name, column.select(rows));
  return selected;
}

LabelTranslation::LabelTranslation(const std::vector<std::string>& from,
                                   std::vector<std::string> to)
    : names_(std::move(to)) {
  if (names_.empty() || names_ == from) return;
  for (const std::string& name : from) {
    const auto found = std::find(names_.begin(), names_.end(), name);
    labels_.push_back(static_cast<std::int32_t>(found - names_.begin()));
    if (found == names_.end()) names_.push_back(name);
  }
}

Column LabelTranslation::operator()(Column labels) const {
  const View<std::int32_t> values = labels.view<std::int32_t>();
  for (std::int64_t row = 0; row < values.rows(); ++row) values.set(row, (*this)(values(row)));
  return labels;
}

}  // namespace yawbox::detail
