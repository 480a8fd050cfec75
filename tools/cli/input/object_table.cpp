#include "cli/input/object_table.hpp"

#include <algorithm>

#include "cli/input/append_box.hpp"
#include "cli/input/inputs.hpp"

namespace yawbox::tools {
namespace {

using std::int32_t;
using std::to_string;

/// An object's value for a table's column; empty if it has none.
std::string cell(const Scene& objects, const std::string& name, int32_t object) {
  for (const auto& entry : objects.box_columns()) {
    const Column& column = entry.second;
    if (!io::equal_ignoring_case(entry.first, name) || column.width() != 1) continue;
    return with_value_type(column.type(), [&](auto zero) {
      const auto value = column.view<decltype(zero)>()(object);
      if constexpr (std::is_integral_v<decltype(zero)>) {
        return to_string(value);
      } else {
        return io::Digits(value).string();
      }
    });
  }
  return "";
}

}  // namespace

ObjectLabels::ObjectLabels(const Scene& objects) : objects_(objects) {
  for (std::int64_t row = 0; row < objects.box_count(); ++row) {
    const int32_t label = objects.labels()(row);
    if (row > 0 && label == objects.labels()(row - 1)) continue;
    const std::size_t id = texts_.id(name(label));
    if (id == labels_.size()) labels_.push_back(label);
  }
}

std::string ObjectLabels::name(int32_t label) const {
  const std::vector<std::string>& names = objects_.label_names;
  return static_cast<std::size_t>(label) < names.size() ? names[label] : to_string(label);
}

std::optional<int32_t> ObjectLabels::find(std::string_view text) {
  const std::size_t id = texts_.id(text);
  return id < labels_.size() ? std::optional(labels_[id]) : std::nullopt;
}

bool ObjectLabels::are_words() const {
  const auto is_number = [&](int32_t label) { return io::parse_number(name(label)).has_value(); };
  return std::none_of(labels_.begin(), labels_.end(), is_number);
}

std::string ObjectLabels::list() const {
  std::string all;
  for (const int32_t label : labels_) all += (all.empty() ? "" : ", ") + io::quote(name(label));
  return all;
}

void append_objects(const PasteBoxes& paste, const ObjectLabels& labels, const std::string& frame,
                    io::BoxTable& table) {
  if (table.labels() == nullptr) {
    io::TextColumn& column = table.columns.emplace_back("label");
    while (column.size() < table.size()) column.push_back("");
  }
  const Scene& objects = paste.objects().contents();
  std::vector<int32_t> is_pasted(table.size());
  for (const int32_t object : paste.pasted()) {
    append_box(table, box_at(objects.boxes(), object));
    if (table.scores) {
      table.scores->push_back(io::parse_number(cell(objects, "score", object)).value_or(1));
    }
    for (io::TextColumn& column : table.columns) {
      column.push_back(&column == table.labels()   ? labels.name(objects.labels()(object))
                       : &column == table.frames() ? frame
                                                   : cell(objects, column.name(), object));
    }
    is_pasted.push_back(1);
  }
  add_column(table, "pasted", is_pasted);
}

}  // namespace yawbox::tools
