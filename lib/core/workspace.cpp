#include "yawbox/workspace.hpp"

#include <algorithm>
#include <cstring>

#include "core/arguments.hpp"
#include "core/parallel.hpp"
#include "core/scratch.hpp"
#include "fitting/clusters.hpp"
#include "kernels/dispatch.hpp"

namespace yawbox {
namespace {

/// An upper bound on what any call takes, in double precision and on the worst data.
std::int64_t scratch_bytes(const Limits& limits, int threads) {
  constexpr std::int64_t tables = 480 * std::int64_t{1024};  // of the sorts, and a head's scan
  const std::int64_t per_box = 340 + 5 * threads;
  // The grid of the point queries: its entries, and its table of slots.
  const std::int64_t entries =
      limits.points == 0 ? 0 : 9 * std::max(limits.boxes, limits.points / 128);
  const std::int64_t slots = std::max(4 * entries, std::min(16 * entries, std::int64_t{1} << 19));
  return tables + std::int64_t{512} * threads + per_box * limits.boxes + 32 * limits.anchors +
         8 * entries + 9 * slots;
}

}  // namespace

const char* version() { return YAWBOX_VERSION; }

Workspace::Workspace() : tier_(kernels::default_tier()) {}

void Workspace::set_tier(Tier tier) {
  kernels::require_available(tier, "Workspace::set_tier");
  tier_ = tier;
}

void Workspace::set_threads(int threads) {
  detail::Arguments("Workspace::set_threads")
      .require(threads >= 1 && threads <= 1024, "threads", "from 1 to 1024", threads);
  threads_ = threads;
}

void Workspace::reserve(const Limits& limits) {
  const detail::Arguments check("Workspace::reserve");
  check.count("limits.boxes", limits.boxes);
  check.count("limits.points", limits.points);
  check.count("limits.anchors", limits.anchors);

  const std::int64_t bytes =
      std::max(scratch_bytes(limits, threads_), fitting::scratch_bytes(limits, threads_));
  if (!blocks_.empty() && blocks_.front().size < static_cast<std::size_t>(bytes)) blocks_.clear();
  // Touching the pages and starting the threads now spares the first frame both.
  std::memset(detail::Scratch(*this).take<std::byte>(bytes), 0, static_cast<std::size_t>(bytes));
  detail::parallel_for(*this, 2, 1, [](std::int64_t, std::int64_t, int) {});
}

std::size_t Workspace::capacity() const {
  std::size_t total = 0;
  for (const Block& block : blocks_) total += block.size;
  return total;
}

}  // namespace yawbox
