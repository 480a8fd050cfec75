// `Workspace::reserve`, which alone knows every topic that takes scratch.

#include <algorithm>
#include <cstring>

#include "core/arguments.hpp"
#include "core/parallel.hpp"
#include "core/scratch.hpp"
#include "reserve.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

void Workspace::reserve(const Limits& limits) {
  const detail::Arguments check("Workspace::reserve");
  check.count("limits.boxes", limits.boxes);
  check.count("limits.points", limits.points);
  check.count("limits.anchors", limits.anchors);

  // A workspace serves one call at a time, so the greatest need covers them all.
  using namespace detail;
  const std::int64_t bytes = std::max(
      {overlap_bytes(limits), paths_bytes(limits), matching_bytes(limits), nms_bytes(limits),
       fusion_bytes(limits), points_bytes(limits, threads_), assignment_bytes(limits),
       head_bytes(limits), cluster_bytes(limits, threads_), scan_bytes(limits, threads_)});
  if (!blocks_.empty() && blocks_.front().size < static_cast<std::size_t>(bytes)) blocks_.clear();
  // Touching the pages and starting the threads now spares the first frame both.
  std::memset(Scratch(*this).take<std::byte>(bytes), 0, static_cast<std::size_t>(bytes));
  parallel_for(*this, threads_, 1, [](std::int64_t, std::int64_t, int) {});
  seconds_alone_ = 0;
  is_reserved_ = true;
}

}  // namespace yawbox
