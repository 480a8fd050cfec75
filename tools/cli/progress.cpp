#include "cli/progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace yawbox::tools {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds redraw_interval(100);  // smooth enough to the eye
constexpr int bar_width = 20;  // leaves most of an 80-column line to the step's name

}  // namespace

Progress::Progress(std::string step)
    : step_(std::move(step)),
      on_terminal_(isatty(STDERR_FILENO) == 1),
      next_draw_(Clock::now() + redraw_interval) {}

Progress::~Progress() {
  if (drawn_) std::fputs("\r\033[K", stderr);
}

void Progress::update(std::int64_t done, std::int64_t total) {
  if (!on_terminal_ || total <= 0 || Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + redraw_interval;
  const double share = std::clamp(static_cast<double>(done) / static_cast<double>(total), 0.0, 1.0);
  const std::string bar(static_cast<std::size_t>(share * bar_width), '#');
  std::fprintf(stderr, "\r[%-*s] %3d%% %s\033[K", bar_width, bar.c_str(),
               static_cast<int>(share * 100), step_.c_str());
  drawn_ = true;
}

}  // namespace yawbox::tools
