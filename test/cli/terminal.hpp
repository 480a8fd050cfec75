#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

namespace yawbox::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;

  /// A column of the CSV in `out`, with no quoted field before it.
  std::vector<double> column(const std::string& name) const;
};

/// A folder in which to run command lines, as a user would type them.
class Terminal : public TemporaryFolder {
 public:
  /// In `command`, `yawbox` is the program that was built.
  Outcome run(const std::string& command) const;
  /// Checks that the command prints nothing, and ends with that status and message.
  void check_fails(const std::string& command, int status, const std::string& message) const;
};

std::vector<std::string> split(const std::string& text, char separator);

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace yawbox::test
