// `Workspace::reserve`, which alone knows every topic that takes scratch.

#include <algorithm>
#include <cstring>

#include "boxes/scratch.hpp"
#include "core/arguments.hpp"
#include "core/parallel.hpp"
#include "core/scratch.hpp"
#include "detection/scratch.hpp"
#include "fitting/clusters.hpp"
#include "scan/steps.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {
namespace {

/// The most bytes that one of a topic's calls takes: in double precision, on the worst data, and
/// with all that it calls in turn.
using ScratchNeed = std::int64_t (*)(const Limits& limits, int threads);

constexpr ScratchNeed scratch_needs[] = {
    detail::overlap_bytes,     // matrices, sparse pairs and prisms
    detail::nms_bytes,         // NMS
    detail::points_bytes,      // points in boxes
    detail::assignment_bytes,  // anchor targets
    detail::head_bytes,        // detection heads
    fitting::cluster_bytes,    // fits, hulls, observations and footprints
    scan::scan_bytes,          // ground, clusters and the call that joins them
};

}  // namespace

void Workspace::reserve(const Limits& limits) {
  const detail::Arguments check("Workspace::reserve");
  check.count("limits.boxes", limits.boxes);
  check.count("limits.points", limits.points);
  check.count("limits.anchors", limits.anchors);

  // A workspace serves one call at a time, so the greatest need covers them all.
  std::int64_t bytes = 0;
  for (const ScratchNeed need : scratch_needs) bytes = std::max(bytes, need(limits, threads_));
  if (!blocks_.empty() && blocks_.front().size < static_cast<std::size_t>(bytes)) blocks_.clear();
  // Touching the pages and starting the threads now spares the first frame both.
  std::memset(detail::Scratch(*this).take<std::byte>(bytes), 0, static_cast<std::size_t>(bytes));
  detail::parallel_for(*this, threads_, 1, [](std::int64_t, std::int64_t, int) {});
}

}  // namespace yawbox
