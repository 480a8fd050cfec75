#include "yawbox/workspace.hpp"

#include "core/arguments.hpp"
#include "kernels/dispatch.hpp"

namespace yawbox {

const char* version() { return YAWBOX_VERSION; }

Workspace::Workspace() : tier_(kernels::default_tier()) {}

void Workspace::set_tier(Tier tier) {
  kernels::require_available(tier, "Workspace::set_tier");
  tier_ = tier;
}

void Workspace::set_threads(int threads) {
  constexpr int max_threads = 1024;  // more is a mistake, and each thread takes scratch
  detail::Arguments("Workspace::set_threads")
      .require(threads >= 1 && threads <= max_threads, "threads", "from 1 to 1024", threads);
  threads_ = threads;
}

std::size_t Workspace::capacity() const {
  std::size_t total = 0;
  for (const Block& block : blocks_) total += block.size;
  return total;
}

}  // namespace yawbox
