#include "parallel.hpp"

#include <algorithm>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace yawbox {

bool has_threads() {
#ifdef _OPENMP
  return true;
#else
  return false;
#endif
}

void detail::parallel_for([[maybe_unused]] const Workspace& workspace, std::int64_t count,
                          [[maybe_unused]] std::int64_t grain, RangeBody body) {
#ifdef _OPENMP
  if (workspace.threads() > 1 && count >= 2 * grain) {
    // Always the whole team: OpenMP allocates when a team changes size.
#pragma omp parallel for schedule(dynamic) num_threads(workspace.threads())
    for (std::int64_t begin = 0; begin < count; begin += grain) {
      body(begin, std::min(begin + grain, count), omp_get_thread_num());
    }
    return;
  }
#endif
  if (count > 0) body(0, count, 0);
}

}  // namespace yawbox
