// The adapters against ROS's and PCL's own headers. Debian has no vision_msgs, so BoundingBox3D is
// put together here from the real messages that it consists of.

#include <geometry_msgs/Pose.h>
#include <geometry_msgs/Vector3.h>
#include <pcl/point_cloud.h>
#include <pcl/point_types.h>
#include <sensor_msgs/PointCloud2.h>
#include <sensor_msgs/point_cloud2_iterator.h>

#include <cstdio>
#include <yawbox/adapters/pcl.hpp>

#include "../../docs/examples/node_callback.hpp"

namespace {

struct BoundingBox3D {
  geometry_msgs::Pose center;
  geometry_msgs::Vector3 size;
};

}  // namespace

int main() {
  // A road, and the two near faces of a 4 x 2 m car centred on (12, 4).
  pcl::PointCloud<pcl::PointXYZI> scan;
  for (float x = 3; x < 20; x += 0.25F) {
    for (float y = -8; y < 8; y += 0.25F) scan.push_back({x, y, -1.5F, 0});
  }
  for (int i = 0; i <= 40; ++i) {
    const float share = static_cast<float>(i) / 40;
    for (float z = -1; z <= 0; z += 0.125F) {
      scan.push_back({10 + 4 * share, 3, z, 0});
      scan.push_back({10, 3 + 2 * share, z, 0});
    }
  }
  const yawbox::View<const float> points = yawbox::adapters::points_of(scan);

  using Field = sensor_msgs::PointField;
  sensor_msgs::PointCloud2 cloud;
  sensor_msgs::PointCloud2Modifier layout(cloud);
  layout.setPointCloud2Fields(4, "ring", 1, Field::UINT16, "x", 1, Field::FLOAT32, "y", 1,
                              Field::FLOAT32, "z", 1, Field::FLOAT32);
  layout.resize(scan.size());
  const yawbox::View<float> xyz(cloud.data.data() + 2, points.rows(), 3, cloud.point_step, 4);
  for (int i = 0; i < points.size(); ++i) xyz.set(i / 3, i % 3, points(i / 3, i % 3));

  ObstacleTracker<BoundingBox3D> node;
  node.on_cloud(cloud, 0, yawbox::Pose());
  const auto& obstacles = node.on_cloud(cloud, 0.5, yawbox::Pose());
  const double expected[] = {12, 4, -0.5, 4, 2, 1, 0};
  if (obstacles.size() != 1 || obstacles[0].motion != yawbox::MotionState::still) return 1;
  const yawbox::Box<double> box = yawbox::adapters::from_bounding_box3d(obstacles[0].box).box;
  for (int col = 0; col < 7; ++col) {
    if (std::abs(yawbox::row_of(box)(0, col) - expected[col]) < 0.01) continue;
    std::printf("column %d is %g\n", col, yawbox::row_of(box)(0, col));
    return 1;
  }
}
