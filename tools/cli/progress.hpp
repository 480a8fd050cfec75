#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "yawbox/workspace.hpp"

namespace yawbox::tools {

/// Shows how far a long step has got, on one line of stderr that is wiped when the step ends.
/// It is silent unless stderr is a terminal, and for a step that is over at once.
class Progress {
 public:
  explicit Progress(std::string step);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// `done` of `total`, in any unit. Reads the clock, and redraws ten times a second at most.
  void update(std::int64_t done, std::int64_t total);
  /// `update`, for the library's calls. It must not outlive this object.
  ProgressCallback callback() {
    return [this](std::int64_t done, std::int64_t total) { update(done, total); };
  }

 private:
  std::string step_;
  bool on_terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace yawbox::tools
