#pragma once

// What the tables and the result files of nuScenes have in common.

#include <cstdint>
#include <string_view>

#include "io/benchmarks/json.hpp"
#include "yawbox/io/nuscenes.hpp"

namespace yawbox::io::detail {

/// The translation, size and rotation of the last record.
NuScenesRack read_solid(const JsonReader& json);
Box<double> upright_box(const NuScenesRack& solid);

/// These throw for a name that the benchmark does not have. An empty attribute gives -1.
std::int8_t label_named(std::string_view name, const JsonReader& json);
std::int8_t attribute_named(std::string_view name, const JsonReader& json);

/// Gathers boxes in a box table.
class NuScenesTable {
 public:
  explicit NuScenesTable(bool has_scores);

  void add(const NuScenesBox& box, std::string_view sample_token);

  BoxTable table;
};

}  // namespace yawbox::io::detail
