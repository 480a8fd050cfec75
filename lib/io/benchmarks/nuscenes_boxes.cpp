#include "io/benchmarks/nuscenes_boxes.hpp"

#include <algorithm>
#include <cmath>

#include "yawbox/io/text.hpp"

namespace yawbox::io::detail {
namespace {

template <class Names>
std::int8_t position_of(std::string_view name, const Names& names, const char* what,
                        const JsonReader& json) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) return static_cast<std::int8_t>(found - names.begin());
  std::string known;
  for (const char* each : names) known += (known.empty() ? "" : ", ") + std::string(each);
  json.fail(std::string("the ") + what + ' ' + quote(name) + " is unknown; there are " + known);
}

}  // namespace

NuScenesRack read_solid(const JsonReader& json) {
  const auto [x, y, z] = json.numbers<3>("translation");
  const auto [width, length, height] = json.numbers<3>("size");
  if (width < 0 || length < 0 || height < 0) json.fail("size has a negative side");
  return {{x, y, z}, {length, width, height}, json.numbers<4>("rotation")};
}

Box<double> upright_box(const NuScenesRack& solid) {
  const auto& [centre, sides, rotation] = solid;
  return {centre.x, centre.y, centre.z, sides.x, sides.y, sides.z, nuscenes_yaw(rotation)};
}

std::int8_t label_named(std::string_view name, const JsonReader& json) {
  return position_of(name, nuscenes_classes, "class", json);
}

std::int8_t attribute_named(std::string_view name, const JsonReader& json) {
  if (name.empty()) return -1;
  return position_of(name, nuscenes_attributes, "attribute", json);
}

NuScenesTable::NuScenesTable(bool has_scores) {
  if (has_scores) table.scores.emplace();
  for (const char* name : {"label", "frame", "vx", "vy", "attribute"}) {
    table.columns.emplace_back(name);
  }
}

void NuScenesTable::add(const NuScenesBox& box, std::string_view sample_token) {
  const auto [x, y, z, dx, dy, dz, yaw] = box.box;
  table.values.insert(table.values.end(), {x, y, z, dx, dy, dz, yaw});
  if (table.scores) table.scores->push_back(box.score);
  auto column = table.columns.begin();
  (column++)->push_back(nuscenes_classes[box.label]);
  (column++)->push_back(sample_token);
  for (const double speed : {box.velocity.x, box.velocity.y}) {
    (column++)->push_back(std::isnan(speed) ? "" : Digits(speed).view());
  }
  column->push_back(box.attribute < 0 ? "" : nuscenes_attributes[box.attribute]);
}

}  // namespace yawbox::io::detail
