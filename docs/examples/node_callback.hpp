#pragma once

// A node's whole callback: a PointCloud2 whose points carry a cluster id comes in, and a
// BoundingBox3D for each cluster goes out. In ROS 2:
//
//     ClusterBoxer<vision_msgs::msg::BoundingBox3D> boxer;
//     subscription = create_subscription<sensor_msgs::msg::PointCloud2>(
//         "clusters", rclcpp::SensorDataQoS(), [this](const sensor_msgs::msg::PointCloud2& cloud) {
//           message.header = cloud.header;
//           message.boxes = boxer.on_cloud(cloud);
//           publisher->publish(message);
//         });

#include <algorithm>
#include <cstdint>
#include <vector>
#include <yawbox/adapters/boxes.hpp>
#include <yawbox/adapters/point_cloud2.hpp>
#include <yawbox/fitting.hpp>

template <class BoundingBox3D>
class ClusterBoxer {
 public:
  /// Allocates only for a cloud larger than any before. Throws `yawbox::Error` for a bad message.
  template <class PointCloud2>
  const std::vector<BoundingBox3D>& on_cloud(const PointCloud2& cloud) {
    const yawbox::View<const float> points = yawbox::adapters::points_of(cloud, point_buffer_);
    const yawbox::View<const std::int32_t> ids =
        yawbox::adapters::field_of(cloud, "cluster", id_buffer_);

    std::int64_t clusters = 0;
    for (std::int64_t i = 0; i < ids.rows(); ++i)
      clusters = std::max(clusters, ids(i) + std::int64_t{1});
    fits_.resize(7 * clusters);
    const yawbox::View<float> fits(fits_.data(), clusters, 7);
    yawbox::fit_boxes(points, ids, {}, fits, workspace_);

    boxes_.clear();
    for (std::int64_t k = 0; k < clusters; ++k) {
      const yawbox::Box<float> box = yawbox::box_at(fits, k);
      if (is_valid(box)) boxes_.push_back(yawbox::adapters::to_bounding_box3d<BoundingBox3D>(box));
    }
    return boxes_;
  }

 private:
  yawbox::Workspace workspace_;
  std::vector<float> point_buffer_;
  std::vector<std::int32_t> id_buffer_;
  std::vector<float> fits_;
  std::vector<BoundingBox3D> boxes_;
};
