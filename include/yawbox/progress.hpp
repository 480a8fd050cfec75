#pragma once

#include <cstdint>
#include <functional>

namespace yawbox {

/// Hears now and then, on the caller's thread, how far a long call has got. It may be empty, and
/// may throw to end the call.
using ProgressCallback = std::function<void(std::int64_t done, std::int64_t total)>;

}  // namespace yawbox
