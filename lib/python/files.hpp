#pragma once

// The options of every reader, and of the tracker that files are given to.

#include "binding/def.hpp"
#include "yawbox/io/read_options.hpp"
#include "yawbox/tracker.hpp"

namespace yawbox::python {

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
               angles, encoding, calibration, axes, scan_width, all_frames, by_drive);

YAWBOX_OPTIONS(BoxFilterOptions, "Metres, seconds and radians.", min_speed, max_width, max_shift,
               position_noise, acceleration, yaw_acceleration);
YAWBOX_OPTIONS(TrackerOptions, "", capacity, memory, coast, min_confidence, max_overlap, filter);

}  // namespace yawbox::python
