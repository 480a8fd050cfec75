#pragma once

#include <cstdint>

#include "core/callback.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::detail {

/// Takes the range [begin, end) and the number of the thread, below `Workspace::threads()`.
using RangeBody = Callback<std::int64_t, std::int64_t, int>;

/// Runs `body` over [0, count) in pieces that start at multiples of `grain`: enough work, some tens
/// of microseconds, to be worth a thread. `body` must neither throw nor take scratch memory.
void parallel_for(const Workspace& workspace, std::int64_t count, std::int64_t grain,
                  RangeBody body);

}  // namespace yawbox::detail
