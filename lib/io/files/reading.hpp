#pragma once

#include <optional>
#include <string>
#include <vector>

#include "yawbox/io/read_options.hpp"

namespace yawbox::io::detail {

/// The options under which some files are read, and which of them have had a bearing.
struct Reading {
  /// Throws for options that are wrong whatever the files.
  explicit Reading(ReadOptions given);

  /// A text file's bytes in UTF-8, if the options say how. Otherwise its parser refuses them.
  std::string decode(std::string bytes, const std::string& name);
  std::string read_text(const std::string& path);

  /// A message about the first option that has had no bearing.
  std::optional<std::string> idle_option() const;
  /// Throws that message, about the file `name`.
  void refuse_idle_option(const std::string& name) const;

  ReadOptions options;
  std::vector<bool> used_columns;
  bool used_angles = false;
  bool used_encoding = false;
  bool used_calibration = false;
  bool used_axes = false;
  bool used_scan_width = false;

  /// Of the files that `options.angles` made degrees: one that plainly is, and one that is not.
  std::string plainly_degrees;
  std::string like_radians;
};

}  // namespace yawbox::io::detail
