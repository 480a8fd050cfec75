#pragma once

// A node's whole callback: a LiDAR's raw PointCloud2 comes in, and a BoundingBox3D for each
// obstacle goes out. In ROS 2:
//
//     yawbox::ScanOptions options;
//     options.mount = yawbox::Pose(0.2, 0, 0.6, 0, 0, 0);  // the LiDAR in base_footprint
//     ObstacleFinder<vision_msgs::msg::BoundingBox3D> finder(options);
//     subscription = create_subscription<sensor_msgs::msg::PointCloud2>(
//         "points", rclcpp::SensorDataQoS(), [this](const sensor_msgs::msg::PointCloud2& cloud) {
//           message.header.stamp = cloud.header.stamp;
//           message.header.frame_id = "base_footprint";  // without a mount, the cloud's frame
//           try {
//             message.boxes = finder.on_cloud(cloud);
//             publisher->publish(message);
//           } catch (const yawbox::Error& error) {
//             // Publish nothing: an empty list would say that the way is clear.
//             RCLCPP_ERROR(get_logger(), "%s", error.what());
//           }
//         });

#include <cstdint>
#include <vector>
#include <yawbox/adapters/boxes.hpp>
#include <yawbox/adapters/point_cloud2.hpp>
#include <yawbox/error.hpp>
#include <yawbox/scan.hpp>

template <class BoundingBox3D>
class ObstacleFinder {
 public:
  explicit ObstacleFinder(const yawbox::ScanOptions& options = {}) : options_(options) {}

  /// Allocates only for more points or obstacles than any cloud before. Throws `yawbox::Error` for
  /// a bad message, and for a floor that cannot be trusted.
  template <class PointCloud2>
  const std::vector<BoundingBox3D>& on_cloud(const PointCloud2& cloud) {
    const yawbox::View<const float> points = yawbox::adapters::points_of(cloud, point_buffer_);
    point_ids_.resize(points.rows());
    const yawbox::Floor floor =
        yawbox::detect_objects(points, options_, objects_, point_ids_, workspace_);
    yawbox::check_floor(floor, options_);

    boxes_.clear();
    for (const yawbox::Observation<float>& object : objects_)
      boxes_.push_back(yawbox::adapters::to_bounding_box3d<BoundingBox3D>(object.box));
    return boxes_;
  }

 private:
  yawbox::ScanOptions options_;
  yawbox::Workspace workspace_;
  std::vector<float> point_buffer_;
  std::vector<std::int32_t> point_ids_;
  std::vector<yawbox::Observation<float>> objects_;
  std::vector<BoundingBox3D> boxes_;
};
