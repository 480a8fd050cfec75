#pragma once

// Small kernels that show the interpreter to find what it is meant to find.

#include <cstdint>

#include "yawbox/detail/attributes.hpp"

namespace yawbox::test {

enum class Planted {
  nothing,
  writes_of_two_threads,
  writes_of_two_blocks,
  read_before_barrier,
  write_after_reads,
  read_within_warp,
  write_within_warp,
  read_beside_atomics,
  past_allocation,
  past_shared_array,
  misaligned,
  unset_shared,
  barrier_in_half_a_warp,
  barrier_in_one_warp,
  ballot_in_half_a_warp,
};

/// Two blocks of two warps.
inline constexpr int planted_threads = 128;

/// Each queues a kernel on the default stream. `values` has a number for each thread.
void run_planted(Planted fault, std::int32_t* values);
void run_collectives(std::int32_t* values);
void run_approximate_sine(float* values);

/// A piece of `scratch`, as the back end takes one.
YAWBOX_API std::int32_t* first_piece(void* scratch, std::int64_t count);

}  // namespace yawbox::test
