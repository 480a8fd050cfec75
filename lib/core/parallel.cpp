#include "core/parallel.hpp"

#include <algorithm>

#ifdef _OPENMP
#include <fcntl.h>
#include <omp.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#endif

namespace yawbox {
#ifdef _OPENMP
namespace {

/// Whether Linux says that this process was forked, and has run no other program since.
bool is_fork() noexcept {
  char stat[256] = {};
  const int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool was_read = read(file, stat, sizeof stat - 1) > 0;
  close(file);
  // The flags are the seventh field after the name, which is in brackets.
  const char* field = was_read ? std::strrchr(stat, ')') : nullptr;
  for (int k = 0; k < 7 && field != nullptr; ++k) field = std::strchr(field + 1, ' ');
  constexpr unsigned long forked_without_exec = 0x40;
  return field != nullptr && (std::strtoul(field, nullptr, 10) & forked_without_exec) != 0;
}

/// The one process that may use threads. In a fork, GCC's OpenMP waits for ever for the threads
/// that any library started in the parent, even if this one was loaded after the fork.
const pid_t unforked_process = is_fork() ? 0 : getpid();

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
  return getpid() == unforked_process;
#else
  return false;
#endif
}

void detail::parallel_for([[maybe_unused]] const Workspace& workspace, std::int64_t count,
                          [[maybe_unused]] std::int64_t grain, RangeBody body) {
#ifdef _OPENMP
  if (workspace.threads() > 1 && count >= 2 * grain && has_threads()) {
    share_out(workspace.threads(), count, grain, body);
    return;
  }
#endif
  if (count > 0) body(0, count, 0);
}

}  // namespace yawbox
