#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "yawbox/io/box_table.hpp"
#include "yawbox/io/point_table.hpp"

namespace yawbox::tools {

/// Points with the ids that `fit_boxes` takes.
struct Clusters {
  std::int64_t count() const { return rows.size(); }
  View<const double> points() const { return table.points(); }

  io::PointTable table;
  std::vector<std::int32_t> ids;
  /// What is known of each cluster: its value, or the box that it was cut from.
  io::BoxTable rows;
};

Clusters one_cluster(io::PointTable scan);

/// In order of first appearance. -1, as clustering marks noise, an empty value and the `ignored`
/// are no cluster. `path` stands for the scan in messages.
Clusters clusters_by_column(io::PointTable scan, const std::string& name,
                            const std::vector<std::string>& ignored, const std::string& path);

/// A point in several boxes is in each one's cluster. `T` is the precision of that test.
template <class T>
Clusters clusters_inside(const io::PointTable& scan, const io::BoxTable& boxes, double skip_bottom);

}  // namespace yawbox::tools
