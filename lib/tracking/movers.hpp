#pragma once

// Which of a scan's clusters move, and which points belong to each thing that does.

#include "tracking/history.hpp"

namespace yawbox::tracking {

/// Gives each cluster its flow, cuts what moves out of clusters that stand, and names the `whole`
/// of each part of a mover. `now` must have its pose, and the history must not be empty.
void find_movers(Snapshot& now, const History& history, Workspace& workspace);

inline constexpr int most_cuts = 64;
std::int64_t movers_bytes(std::int64_t clusters, std::int64_t points);

}  // namespace yawbox::tracking
