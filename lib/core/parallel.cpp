#include "core/parallel.hpp"

#include <algorithm>

#ifdef _OPENMP
#include <fcntl.h>
#include <omp.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <utility>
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

#ifdef YAWBOX_ALWAYS_THREADS  // for ThreadSanitizer, which must see them in every call
constexpr double spell_per_loss = 0;
#else
constexpr double spell_per_loss = 16;  // so the losses add a sixteenth at most
#endif

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

/// OpenMP waits for every thread of a team, and a busy machine can keep one from starting for many
/// times the length of a call. So each loss is followed by a spell of work on one thread.
class detail::Team {
 public:
  static void run(const Workspace& workspace, std::int64_t count, std::int64_t grain,
                  RangeBody body) {
    constexpr double longest_loss = 0.02;  // more is no time slice, but a debugger or the like
    constexpr double waking = 1e-4;  // what a sleeping thread may take even on an idle machine
    std::int64_t first = 0;
    double start = seconds_now();
    for (; first < count && workspace.seconds_alone_ > 0; first += grain) {
      body(first, std::min(first + grain, count), 0);
      const double end = seconds_now();
      workspace.seconds_alone_ -= end - std::exchange(start, end);
    }
    if (first >= count) return;
    const double alone = share_out(workspace.threads(), first, count, grain, body);
    const double loss = seconds_now() - start - alone - waking;
    workspace.seconds_alone_ = spell_per_loss * std::min(loss, longest_loss);
  }

 private:
  /// Returns about the time that one thread would have taken, at the pace of the busiest.
  /// Apart, since clang starts the OpenMP runtime on entry to any function with a parallel region.
  /// That allocates, and writes to /dev/shm.
  [[gnu::noinline]] static double share_out(int threads, std::int64_t first, std::int64_t count,
                                            std::int64_t grain, RangeBody body) {
    double alone = 0;
    std::int64_t most_done = 0;
    // Always the whole team: OpenMP allocates when a team changes size.
#pragma omp parallel num_threads(threads)
    {
      const double start = seconds_now();
      std::int64_t done = 0;
#pragma omp for schedule(dynamic) nowait
      for (std::int64_t begin = first; begin < count; begin += grain) {
        const std::int64_t end = std::min(begin + grain, count);
        body(begin, end, omp_get_thread_num());
        done += end - begin;
      }
      const double spent = seconds_now() - start;
#pragma omp critical(yawbox_team)
      if (done > most_done) {
        most_done = done;
        alone = spent * static_cast<double>(count - first) / static_cast<double>(done);
      }
    }
    return alone;
  }
};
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
    Team::run(workspace, count, grain, body);
    return;
  }
#endif
  if (count > 0) body(0, count, 0);
}

}  // namespace yawbox
