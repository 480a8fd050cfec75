#include "core/parallel.hpp"

#include <algorithm>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace yawbox {
#ifdef _OPENMP
namespace {

/// Apart, since clang starts the OpenMP runtime on entry to any function with a parallel region.
/// That allocates, and writes to /dev/shm.
[[gnu::noinline]] void share_out(int threads, std::int64_t count, std::int64_t grain,
                                 detail::RangeBody body) {
  // Always the whole team: OpenMP allocates when a team changes size.
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (std::int64_t begin = 0; begin < count; begin += grain) {
    body(begin, std::min(begin + grain, count), omp_get_thread_num());
  }
}

}  // namespace
#endif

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
    share_out(workspace.threads(), count, grain, body);
    return;
  }
#endif
  if (count > 0) body(0, count, 0);
}

}  // namespace yawbox
