#pragma once

// What nuScenes' tables and its result files have in common.

#include <algorithm>
#include <cmath>
#include <deque>
#include <unordered_map>
#include <utility>

#include "io/json.hpp"
#include "io/sources.hpp"
#include "yawbox/io/nuscenes.hpp"

namespace yawbox::io::detail {

/// A record's translation, size and rotation.
inline NuScenesRack read_solid(const Node& record) {
  const auto [x, y, z] = record["translation"].numbers<3>();
  const auto [width, length, height] = record["size"].numbers<3>();
  if (width < 0 || length < 0 || height < 0) record["size"].fail("has a negative side");
  return {{x, y, z}, {length, width, height}, record["rotation"].numbers<4>()};
}

inline Box<double> upright_box(const Node& record) {
  const auto [centre, sides, rotation] = read_solid(record);
  return {centre.x, centre.y, centre.z, sides.x, sides.y, sides.z, nuscenes_yaw(rotation)};
}

inline Box<double> finite_box(const Node& record) {
  const Box<double> box = upright_box(record);
  if (!is_valid(box)) record.fail("has an infinite number");
  return box;
}

/// Names that know their sizes, which spares most comparisons.
template <const auto& names>
const std::vector<std::string_view>& sized_names() {
  static const std::vector<std::string_view> views(names.begin(), names.end());
  return views;
}

inline std::int8_t position_of(std::string_view name, const std::vector<std::string_view>& names,
                               const char* what, const Node& record) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) return static_cast<std::int8_t>(found - names.begin());
  record.fail(concat("the ", what, ' ', quote(name), " is unknown; there are ", join(names)));
}

inline std::int8_t attribute_named(std::string_view name, const Node& record) {
  if (name.empty()) return -1;
  return position_of(name, sized_names<nuscenes_attributes>(), "attribute", record);
}

/// What is wanted of a table's records, by their tokens.
template <class Value>
class Index {
 public:
  explicit Index(const char* table) : table_(table) {
    values_.max_load_factor(0.25F);  // most tokens are absent, which an empty bucket shows at once
  }

  /// Of all records.
  template <class Tables, class ValueOf>
  Index(const Tables& tables, const char* table, const ValueOf& value_of) : Index(table) {
    tables.for_each(table, [&](const Node& row) { add(row["token"].text()) = value_of(row); });
  }

  /// The place for that token's value, which stays where it is.
  Value& add(std::string_view token) { return values_[tokens_.emplace_back(token)]; }

  Value* find(std::string_view token) {
    const auto found = values_.find(token);
    return found == values_.end() ? nullptr : &found->second;
  }

  /// The record that a token names.
  const Value& follow(const Node& token) {
    if (const Value* const value = find(token.text())) return *value;
    token.fail(concat("has ", quote(token.text()), ", which ", table_, ".json lacks"));
  }

 private:
  const char* table_;
  std::deque<std::string> tokens_;
  std::unordered_map<std::string_view, Value> values_;
};

/// The columns that follow the box and its score.
struct BoxColumns {
  void add_velocity(double x, double y) {
    vx.push_back(std::isnan(x) ? "" : Digits(x).view());
    vy.push_back(std::isnan(y) ? "" : Digits(y).view());
  }
  void move_to(BoxTable& table) {
    for (TableColumn* column : {&label, &frame, &vx, &vy, &attribute})
      table.columns.push_back(std::move(*column));
    if (track.size() > 0) table.columns.push_back(std::move(track));
  }

  TableColumn label{"label"}, frame{"frame"}, vx{"vx"}, vy{"vy"}, attribute{"attribute"};
  TableColumn track{"track"};
};

}  // namespace yawbox::io::detail
