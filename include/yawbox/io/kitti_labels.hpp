#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yawbox/io/file.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {

/// A rectangle in pixels.
struct ImageBox {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
};

/// One line of a label or result file, exactly as written, in the rectified camera frame.
struct KittiObject {
  std::string type;
  double truncation = -1;
  double occlusion = -1;
  double alpha = -10;  ///< the viewing angle; -10 means "not given"
  ImageBox image_box;
  double height = 0;
  double width = 0;
  double length = 0;
  std::array<double, 3> location{};  ///< the centre of the bottom face
  double rotation_y = 0;
  std::optional<double> score;
  std::int64_t line = 0;  ///< where it was read, from 1

  bool is_dont_care() const { return equal_ignoring_case(type, "DontCare"); }
};

/// Every line in order, DontCare included. `name` stands for the text in messages.
YAWBOX_API std::vector<KittiObject> parse_kitti_labels(std::string_view text,
                                                       const std::string& name);
YAWBOX_API std::vector<KittiObject> read_kitti_labels(const std::string& path);

/// Throws, before it writes anything, for a type that is not one word or a number not finite.
YAWBOX_API void write_kitti_labels(const std::vector<KittiObject>& objects, Output& output);

}  // namespace yawbox::io
