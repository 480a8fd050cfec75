#pragma once

// Other conventions for a box, both ways. This header needs nothing from ROS.

#include <array>
#include <cmath>

#include "yawbox/box.hpp"

namespace yawbox::adapters {

/// A box that has been stood upright, keeping its centre and the bearing of its x axis.
struct UprightBox {
  Box<double> box;
  double tilt;  ///< the angle that was dropped, between its z axis and the vertical, in radians
};

/// A nuScenes annotation or detection.
struct NuScenesBox {
  std::array<double, 3> translation;  ///< the centre
  std::array<double, 3> size;         ///< width, length, height
  std::array<double, 4> rotation;     ///< w, x, y, z
};

/// The quaternion need not be normalised. All zeros, as in a message never filled in, is no
/// rotation.
inline UprightBox from_nuscenes(const NuScenesBox& source) {
  const auto& [w, x, y, z] = source.rotation;
  const auto& [width, length, height] = source.size;
  const std::array<double, 3>& centre = source.translation;
  const double yaw = std::atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z);
  return {{centre[0], centre[1], centre[2], length, width, height, yaw},
          2 * std::atan2(std::hypot(x, y), std::hypot(w, z))};
}

template <class T>
NuScenesBox to_nuscenes(const Box<T>& box) {
  return {{box.x, box.y, box.z},
          {box.dy, box.dx, box.dz},
          {std::cos(box.yaw / 2.0), 0, 0, std::sin(box.yaw / 2.0)}};
}

/// From a vision_msgs BoundingBox3D.
template <class Message>
UprightBox from_bounding_box3d(const Message& message) {
  const auto& centre = message.center.position;
  const auto& q = message.center.orientation;
  return from_nuscenes({{centre.x, centre.y, centre.z},
                        {message.size.y, message.size.x, message.size.z},
                        {q.w, q.x, q.y, q.z}});
}

template <class Message, class T>
Message to_bounding_box3d(const Box<T>& box) {
  const auto set = [](auto& vector, double x, double y, double z) {
    vector.x = x;
    vector.y = y;
    vector.z = z;
  };
  const auto [w, x, y, z] = to_nuscenes(box).rotation;
  Message message;
  set(message.center.position, box.x, box.y, box.z);
  set(message.center.orientation, x, y, z);
  message.center.orientation.w = w;
  set(message.size, box.dx, box.dy, box.dz);
  return message;
}

/// From and to boxes whose z is that of the bottom face, as in mmdetection3d.
template <class T>
Box<T> from_bottom_centred(Box<T> box) {
  box.z += box.dz / 2;
  return box;
}
template <class T>
Box<T> to_bottom_centred(Box<T> box) {
  box.z -= box.dz / 2;
  return box;
}

}  // namespace yawbox::adapters
