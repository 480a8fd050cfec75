// Moving, mirroring and scaling a scene.

#include <cmath>
#include <utility>

#include "boxes/similarity.hpp"
#include "scene/parts.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using detail::Similarity;

/// The named column after `map`, if there is one.
std::optional<Column> mapped_vectors(const Arguments& check, const Columns& columns,
                                     const char* kind, const std::string& name,
                                     const Similarity& map) {
  const auto found = columns.find(name);
  if (found == columns.end()) return std::nullopt;
  Column column = found->second;
  const bool is_vector = column.width() == 2 || column.width() == 3;
  if (is_vector && column.type() == ValueType::float32) {
    detail::map_vectors(map, column.view<float>());
  } else if (is_vector && column.type() == ValueType::float64) {
    detail::map_vectors(map, column.view<double>());
  } else if (column.rows() > 0) {
    check.fail(detail::describe_column(kind, name), " must have two or three reals a row, but has ",
               detail::describe_row(column));
  }
  return column;
}

/// Moves all but the positions.
Scene mapped(const Arguments& check, Scene scene, const Similarity& map,
             std::optional<FurtherColumns> further) {
  detail::map_boxes(map, detail::has_velocity(check, scene.boxes().cols(), further), scene.boxes());
  if (auto velocity = mapped_vectors(check, scene.box_columns(), "box", "velocity", map)) {
    scene.set_box_column("velocity", std::move(*velocity));
  }
  // A normal turns, but keeps its length.
  Similarity turn{map.matrix};
  for (double& value : turn.matrix) value /= map.scale;
  if (auto normal = mapped_vectors(check, scene.point_columns(), "point", "normal", turn)) {
    scene.set_point_column("normal", std::move(*normal));
  }
  return scene;
}

std::array<double, 12> diagonal(double x, double y, double z) {
  return {x, 0, 0, 0, 0, y, 0, 0, 0, 0, z, 0};
}

}  // namespace

Scene transform_scene(Scene scene, const Pose& pose, std::optional<FurtherColumns> further) {
  const Arguments check("transform_scene");
  detail::check_precision<float>(check, pose);
  detail::map_points({pose.matrix()}, scene.positions());
  return mapped(check, std::move(scene), {pose.matrix()}, further);
}

Scene mirror_scene(Scene scene, Mirror mirror, std::optional<FurtherColumns> further) {
  const bool of_y = mirror == Mirror::left_right;
  const View<float> axis = scene.positions().middle_cols(of_y ? 1 : 0, 1);
  for (std::int64_t row = 0; row < axis.rows(); ++row) axis.set(row, 0 - axis(row));  // never -0
  const Similarity map{of_y ? diagonal(1, -1, 1) : diagonal(-1, 1, 1)};
  return mapped(Arguments("mirror_scene"), std::move(scene), map, further);
}

Scene scale_scene(Scene scene, double factor, std::optional<FurtherColumns> further) {
  const Arguments check("scale_scene");
  check.require(factor > 0 && std::isfinite(factor), "factor", "finite and above 0", factor);
  // As one list, which the compiler vectorises. The products round as the boxes' centres do.
  const View<float> all(scene.positions().address(0), 3 * scene.point_count(), 1, sizeof(float),
                        sizeof(float));
  for (std::int64_t k = 0; k < all.rows(); ++k) all.set(k, static_cast<float>(all(k) * factor));
  return mapped(check, std::move(scene), {diagonal(factor, factor, factor), factor}, further);
}

}  // namespace yawbox
