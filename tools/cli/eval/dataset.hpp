#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "yawbox/io/box_file.hpp"

namespace yawbox::tools {

/// The truth or the predictions. Each list has an entry per box, and ids mean the same in both.
struct BoxSet {
  std::string path;
  std::vector<double> values;
  std::vector<double> scores;  ///< of predictions
  std::vector<std::int32_t> labels;
  std::vector<std::int32_t> frames;
  std::vector<std::uint8_t> ignored;

  std::int64_t size() const { return static_cast<std::int64_t>(labels.size()); }
  View<const double> boxes() const { return {values.data(), size(), 7}; }
};

/// The inputs of `eval boxes`.
struct Dataset {
  BoxSet truth;
  std::vector<BoxSet> predictions;
  /// Without a label column there is one class, "all".
  io::Categories classes = io::Categories::for_labels();
  /// Without a frame column there is one frame, "0".
  io::Categories frames = io::Categories::for_frames();
  /// As in `io::BoxFile`.
  bool uncalibrated = false;

  /// The id of a class that `option` names. Throws if neither file has it.
  std::int32_t class_id(const std::string& option, const std::string& name) const;
};

/// Tells the user of frames that only some of the files have.
Dataset read_dataset(const std::string& truth, const std::vector<std::string>& predictions,
                     const io::ReadOptions& options);

}  // namespace yawbox::tools
