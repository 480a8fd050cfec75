#include <algorithm>
#include <cmath>
#include <type_traits>

#include "scene/parts.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox {
namespace {

using detail::Arguments;

template <class T>
void flag_outside(View<const T> values, const ValueRange& range, std::vector<std::uint8_t>& flags) {
  using Bound = std::conditional_t<std::is_same_v<T, float>, float, double>;
  for (std::int64_t row = 0; row < values.rows(); ++row) {
    const auto value = static_cast<Bound>(values(row));
    const bool is_within = (!range.low || value >= static_cast<Bound>(*range.low)) &&
                           (!range.high || value <= static_cast<Bound>(*range.high));
    if (!is_within) flags[row] = 1;
  }
}

std::vector<std::uint8_t> hard_boxes(const Scene& scene, const RelabelOptions& options) {
  const Arguments check("RelabelBoxes");
  std::vector<std::uint8_t> flags(scene.box_count());
  for (const auto& field : options.ignore_fields) {
    if (options.allow_missing_keys && scene.box_columns().count(field.first) == 0) continue;
    const Column& column = detail::column_named(check, scene.box_columns(), "box", field.first);
    if (column.width() != 1) {
      check.fail("a range needs one value a box, but ", detail::describe_column("box", field.first),
                 " has rows of ", detail::describe_row(column));
    }
    with_value_type(column.type(), [&](auto value) {
      flag_outside(column.view<decltype(value)>(), field.second, flags);
    });
  }
  return flags;
}

/// Numbers of another scheme, as after an earlier relabelling, would become the wrong classes.
void require_names(const std::vector<std::string>& names,
                   const std::vector<std::string>& expected) {
  const auto [own, other] =
      std::mismatch(names.begin(), names.end(), expected.begin(), expected.end());
  if (own == names.end() || other == expected.end()) return;
  Arguments("RelabelBoxes")
      .fail("the raw label ", own - names.begin(), " must be \"", *other,
            "\", but in the scene it is \"", *own, '"');
}

RelabelBoxes kitti(double least_height, double most_occlusion, double most_truncation) {
  enum : std::int32_t { car, van, truck, pedestrian, person_sitting, cyclist };
  RelabelOptions options;
  options.raw_label_names = {"Car", "Van", "Truck", "Pedestrian", "Person_sitting", "Cyclist"};
  options.label_names = {"Car", "Pedestrian", "Cyclist"};
  options.mapping = {{car, 0}, {pedestrian, 1}, {cyclist, 2}};
  options.ignore_mapping = {{van, 0}, {person_sitting, 1}};
  options.ignore_fields = {{"bbox_height", {least_height, {}}},
                           {"occlusion", {{}, most_occlusion}},
                           {"truncation", {{}, most_truncation}}};
  return RelabelBoxes(std::move(options));
}

}  // namespace

RelabelBoxes::RelabelBoxes(RelabelOptions options) : options_(std::move(options)) {
  const Arguments check("RelabelBoxes");
  if (options_.mapping.empty() && options_.ignore_mapping.empty()) {
    check.fail("mapping and ignore_mapping are both empty, so no box could be kept");
  }
  if (options_.dst_ignore_mask_key.empty()) check.fail("dst_ignore_mask_key is empty");
  for (const auto& [name, range] : options_.ignore_fields) {
    if (range.low.value_or(-HUGE_VAL) <= range.high.value_or(HUGE_VAL)) continue;
    check.fail("the range of \"", name, "\" is reversed or NaN");
  }
}

RelabelBoxes RelabelBoxes::kitti_easy() { return kitti(40, 0, 0.15); }
RelabelBoxes RelabelBoxes::kitti_moderate() { return kitti(25, 1, 0.3); }
RelabelBoxes RelabelBoxes::kitti_hard() { return kitti(25, 2, 0.5); }

Scene RelabelBoxes::operator()(Scene scene) const {
  require_names(scene.label_names, options_.raw_label_names);
  std::vector<std::uint8_t> flags = hard_boxes(scene, options_);
  const View<std::int32_t> labels = scene.labels();
  std::vector<std::int32_t> kept;
  kept.reserve(labels.rows());
  for (std::int32_t row = 0; row < labels.rows(); ++row) {
    const auto counted = options_.mapping.find(labels(row));
    const auto ignored = options_.ignore_mapping.find(labels(row));
    const bool is_counted = counted != options_.mapping.end();
    const bool is_ignored = ignored != options_.ignore_mapping.end();
    if (!is_counted && !is_ignored) continue;
    labels.set(row, is_counted ? counted->second : ignored->second);
    if (is_ignored) flags[row] = 1;
    kept.push_back(row);
  }
  scene.set_box_column(options_.dst_ignore_mask_key, flags);
  scene.select_boxes(kept);
  scene.label_names = options_.label_names;
  return scene;
}

}  // namespace yawbox
