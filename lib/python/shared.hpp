#pragma once

// The types that more than one of the sources take or return.

#include "binding/def.hpp"
#include "yawbox/io/file.hpp"
#include "yawbox/io/read_options.hpp"
#include "yawbox/kitti.hpp"
#include "yawbox/scan_tracker.hpp"
#include "yawbox/scene.hpp"
#include "yawbox/tracker.hpp"

namespace yawbox::python {

template <class Write>
void write_whole(const Path& path, const Write& write) {
  io::Output output(path);
  write(output);
  output.commit();
}

/// A dict from our name to the file's, or to a list of them.
template <>
struct ConvertVector<io::ColumnChoice> {
  static std::vector<io::ColumnChoice> from(nb::handle value, Call& call) {
    std::vector<io::ColumnChoice> choices;
    for (auto& [name, sources] : Convert<Choices>::from(support("as_lists")(value), call)) {
      choices.push_back({name, std::move(sources)});
    }
    return choices;
  }
  static nb::object to(const std::vector<io::ColumnChoice>& choices) {
    Choices by_name;
    for (const io::ColumnChoice& choice : choices) by_name[choice.name] = choice.sources;
    return to_python(std::move(by_name));
  }
  static std::string annotation(Flow flow) { return Convert<Choices>::annotation(flow); }

 private:
  using Choices = std::map<std::string, std::vector<std::string>>;
};

YAWBOX_OPTIONS(io::ReadOptions, "What a file cannot say about itself: see `read_boxes`.", columns,
               angles, encoding, calibration, axes, scan_width, all_frames, by_drive, tables);

YAWBOX_OPTIONS(BoxFilterOptions, "Metres, seconds and radians.", min_speed, max_width, max_shift,
               position_noise, acceleration, yaw_acceleration);
YAWBOX_OPTIONS(TrackerOptions, "", capacity, memory, coast, min_confidence, max_overlap, filter);
YAWBOX_NATIVE(ScanTracker, true,
              "Follows the obstacles around one LiDAR, and tells those that move from those that "
              "stand. It takes the options of `detect_objects`.");

YAWBOX_NATIVE(ObjectDatabase, false,
              "Objects cut from scenes, each a box and its points less the box's centre.");

/// As an argument it may borrow its points from arrays, so it must not outlast the call.
template <>
struct Convert<Scene> {
  static Scene from(nb::handle value, Call& call);
  static nb::object to(Scene scene);
  static std::string annotation(Flow flow);
};

YAWBOX_OPTIONS(ImageBox, "A rectangle in pixels.", left, top, right, bottom);
YAWBOX_OPTIONS(KittiObject, "A line of KITTI's labels or results, in the rectified camera frame.",
               type, truncation, occlusion, alpha, image_box, height, width, length, location,
               rotation_y, score, line);

}  // namespace yawbox::python
