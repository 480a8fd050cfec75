#include "cli/input/clusters.hpp"

#include <algorithm>

#include "cli/command.hpp"
#include "cli/compute.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"
#include "yawbox/points.hpp"

namespace yawbox::tools {
namespace {

using std::int32_t;

const io::TextColumn& column_named(const io::PointTable& scan, const std::string& name,
                                   const std::string& path) {
  if (const io::TextColumn* column = io::find_column(scan.columns, name)) return *column;
  std::string others;
  for (const io::TextColumn& column : scan.columns)
    others += (others.empty() ? "" : ", ") + io::quote(column.name());
  throw Error(path + ": there is no column " + io::quote(name) +
              " to cluster by; beside x, y and z it has " + (others.empty() ? "none" : others));
}

/// A column of a box table cannot have the name of one of its numbers.
std::string name_among_boxes(const std::string& name) {
  for (const char* taken : {"dx", "dy", "dz", "yaw", "score"}) {
    if (io::equal_ignoring_case(name, taken)) return "input_" + name;
  }
  return name;
}

}  // namespace

Clusters one_cluster(io::PointTable scan) {
  Clusters clusters{std::move(scan), {}, {}};
  clusters.ids.resize(clusters.table.size());
  clusters.rows.values.resize(7);
  return clusters;
}

Clusters clusters_by_column(io::PointTable scan, const std::string& name,
                            const std::vector<std::string>& ignored, const std::string& path) {
  io::spell_out_channels(scan);
  const io::TextColumn& column = column_named(scan, name, path);
  auto values = io::equal_ignoring_case(name, "label") ? io::Categories::for_labels()
                                                       : io::Categories::for_frames();
  // What is no cluster takes the first ids, which then become negative.
  for (const std::string& value : ignored) values.id(value);
  const auto asked = static_cast<int32_t>(values.names().size());
  for (const char* value : {"-1", ""}) values.id(value);
  const auto first = static_cast<int32_t>(values.names().size());
  Clusters clusters;
  clusters.ids = values.ids(column);
  std::int64_t noise = 0;
  for (int32_t& id : clusters.ids) {
    noise += id >= asked && id < first ? 1 : 0;
    id -= first;
  }
  if (noise > 0) {
    note("left out " + std::to_string(noise) + " of " + std::to_string(scan.size()) +
         " points, whose " + io::quote(column.name()) + " is -1 or empty");
  }

  io::TextColumn& names = clusters.rows.columns.emplace_back(name_among_boxes(column.name()));
  for (auto value = values.names().begin() + first; value != values.names().end(); ++value)
    names.push_back(*value);
  clusters.rows.values.resize(7 * names.size());
  clusters.table = std::move(scan);
  return clusters;
}

template <class T>
Clusters clusters_inside(const io::PointTable& scan, const io::BoxTable& boxes,
                         double skip_bottom) {
  std::vector<double> raised = boxes.values;
  for (std::size_t first = 0; first < raised.size(); first += 7) {
    raised[first + 2] += skip_bottom / 2;
    raised[first + 5] -= skip_bottom;  // a box with nothing left is invalid, and holds no point
  }
  const Rounded<T> solids(View<const double>(raised.data(), boxes.size(), 7));
  const Rounded<T> points(scan.points());
  Workspace workspace;
  std::vector<PointInBox> pairs;
  sparse_points_in_boxes(points.view(), solids.view(), pairs, workspace);

  Clusters clusters{{}, {}, boxes};
  for (const auto [point, box] : pairs) {
    for (const int axis : {0, 1, 2}) clusters.table.values.push_back(scan.points()(point, axis));
    clusters.ids.push_back(box);
  }
  return clusters;
}

template Clusters clusters_inside<float>(const io::PointTable&, const io::BoxTable&, double);
template Clusters clusters_inside<double>(const io::PointTable&, const io::BoxTable&, double);

}  // namespace yawbox::tools
