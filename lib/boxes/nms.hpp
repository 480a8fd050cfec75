#pragma once

#include <cstdint>

#include "jobs/nms.hpp"

namespace yawbox::detail {

/// Runs the job, and writes for each row that is suppressed the best kept row that suppresses it.
std::int64_t suppress_and_tell(const jobs::Nms<float>& job, std::int32_t* suppressors,
                               Workspace& workspace);
std::int64_t suppress_and_tell(const jobs::Nms<double>& job, std::int32_t* suppressors,
                               Workspace& workspace);

}  // namespace yawbox::detail
