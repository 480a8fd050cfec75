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
  seconds_alone_ = 0;
}

std::size_t Workspace::capacity() const {
  std::size_t total = 0;
  for (const Block& block : blocks_) total += block.size;
  return total;
}

std::vector<Workspace::Block>* OptionalWorkspace::kept_blocks() {
  // The destructor of another static or thread-local object may still make a call.
  thread_local bool is_destroyed = false;
  if (is_destroyed) return nullptr;
  thread_local struct Kept {
    ~Kept() { is_destroyed = true; }
    std::vector<Workspace::Block> blocks;
  } kept;
  return &kept.blocks;
}

OptionalWorkspace::OptionalWorkspace() : own_(std::in_place) {
  // Taken, and not shared, since a callback may make a call of its own.
  if (auto* kept = kept_blocks()) own_->blocks_.swap(*kept);
}

OptionalWorkspace::~OptionalWorkspace() {
  if (!own_) return;
  while (own_->capacity() > kept_bytes) own_->blocks_.pop_back();
  auto* kept = kept_blocks();
  if (kept != nullptr && !own_->blocks_.empty()) kept->swap(own_->blocks_);
}

}  // namespace yawbox
