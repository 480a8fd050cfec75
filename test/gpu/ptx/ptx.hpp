#pragma once

// A stand-in for CUDA's runtime that interprets the PTX inside nvcc's objects. Link it in place of
// cudart. This is what tests can ask of it besides CUDA's own calls.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "yawbox/detail/attributes.hpp"

namespace yawbox::ptx {

/// What one launch did.
struct Launch {
  std::string kernel;
  std::int64_t warp_instructions = 0;  ///< of PTX, once for all the lanes that run it together
  /// The most that one block ran one after another: its slowest warp's, from barrier to barrier.
  std::int64_t longest_path = 0;
  std::int64_t barriers = 0;  ///< the most that one block passed
};

/// Runs all queued work, and returns the launches since the last call.
YAWBOX_API std::vector<Launch> take_launches();

/// Runs all queued work, and returns the first fault, if any. Until it is taken, no kernel runs and
/// every wait fails, as on a GPU.
YAWBOX_API std::string take_fault();

/// Makes a piece of an allocation into an allocation of its own, and returns its address. It keeps
/// the piece's content and its record of accesses, and is freed with the whole.
YAWBOX_API void* exact_allocation(void* piece, std::size_t bytes);

/// Reads every kernel of the program, launched or not, and returns what could not be read.
YAWBOX_API std::vector<std::string> unreadable_kernels();

}  // namespace yawbox::ptx
