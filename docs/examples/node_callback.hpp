#pragma once

// A node's whole callback: a LiDAR's raw PointCloud2 comes in, and each obstacle goes out with its
// id and its velocity. In ROS 2:
//
//     yawbox::ScanOptions options;
//     options.mount = yawbox::Pose(0.2, 0, 0.6, 0, 0, 0);  // the LiDAR in base_footprint
//     ObstacleTracker<vision_msgs::msg::BoundingBox3D> tracker(options);
//     subscription = create_subscription<sensor_msgs::msg::PointCloud2>(
//         "points", rclcpp::SensorDataQoS(), [this](const sensor_msgs::msg::PointCloud2& cloud) {
//           try {
//             // In base_footprint; without a mount, in the cloud's frame.
//             publish(tracker.on_cloud(cloud, rclcpp::Time(cloud.header.stamp).seconds()));
//           } catch (const yawbox::Error& error) {
//             // Publish nothing: an empty list would say that the way is clear.
//             RCLCPP_ERROR(get_logger(), "%s", error.what());
//           }
//         });

#include <cstdint>
#include <optional>
#include <vector>
#include <yawbox/adapters/boxes.hpp>
#include <yawbox/adapters/point_cloud2.hpp>
#include <yawbox/error.hpp>
#include <yawbox/scan_tracker.hpp>

template <class BoundingBox3D>
class ObstacleTracker {
 public:
  struct Obstacle {
    std::int64_t id;
    BoundingBox3D box;
    yawbox::MotionState motion;        ///< what is `unknown` may be moving
    yawbox::Vector2<double> velocity;  ///< over the ground
  };

  explicit ObstacleTracker(const yawbox::ScanOptions& options = {})
      : options_(options), tracker_(options) {}

  /// Odometry helps where the scene is bare. Throws `yawbox::Error` for a bad message, and for a
  /// floor that cannot be trusted.
  template <class PointCloud2>
  const std::vector<Obstacle>& on_cloud(const PointCloud2& cloud, double seconds,
                                        const std::optional<yawbox::Pose>& odometry = {}) {
    tracker_.update(yawbox::adapters::points_of(cloud, point_buffer_), seconds, odometry);
    yawbox::check_floor(tracker_.floor(), options_);

    obstacles_.clear();
    for (const yawbox::ScanTrack& track : tracker_.tracks()) {
      obstacles_.push_back({track.id, yawbox::adapters::to_bounding_box3d<BoundingBox3D>(track.box),
                            track.motion, track.velocity});
    }
    return obstacles_;
  }

  /// For `yawbox::check_paths`.
  const std::vector<yawbox::ScanTrack>& tracks() const { return tracker_.tracks(); }

 private:
  yawbox::ScanOptions options_;
  yawbox::ScanTracker tracker_;
  std::vector<float> point_buffer_;
  std::vector<Obstacle> obstacles_;
};
