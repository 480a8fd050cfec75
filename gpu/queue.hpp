#pragma once

// The host's side of a launch. A kernel's one argument is a list of shares, each of which is the
// work for one input. Row y of the grid takes share y.

#include <cstddef>
#include <cstdint>

#include "yawbox/cuda/workspace.hpp"

namespace yawbox::cuda {

/// Before CUDA 12.1, a kernel's arguments have no more.
inline constexpr int max_argument_bytes = 4096;
/// The most inputs that share a launch.
inline constexpr int max_shares = 8;

struct Launch {
  const void* kernel;
  int room;  ///< for shares, in the kernel's argument
  std::size_t share_bytes;
  int threads;
  std::int64_t blocks;  ///< for each share
};

/// Queues the first `count` of the `launch.room` shares at `shares`. Throws if CUDA refuses.
void start(const Launch& launch, void* shares, int count, Stream stream);

/// Passes launches on to a stream, and can join those of independent inputs.
class Queue {
 public:
  explicit Queue(Stream stream) : stream_(stream) {}

  void add(const Launch& launch, const void* share);

  /// Has the effect of `add_all(i)` for each i below `count`, but their n-th launches become one
  /// where they have the same kernel. To store none of them, it calls `add_all(i)` again for each
  /// n, so that must add the same launches every time.
  template <class AddAll>
  void add_together(int count, const AddAll& add_all) {
    if (count == 1) return add_all(0);
    int steps = 1;
    for (step_ = 0; step_ < steps; ++step_) {
      for (int i = 0; i < count; ++i) {
        offered_ = 0;
        add_all(i);
        if (offered_ > steps) steps = offered_;
      }
      flush();
    }
    step_ = every_step;
  }

 private:
  static constexpr int every_step = -1;

  void flush();

  Stream stream_;
  int step_ = every_step;
  int offered_ = 0;
  Launch launch_{};
  int share_count_ = 0;
  char shares_[max_argument_bytes]{};
};

}  // namespace yawbox::cuda
