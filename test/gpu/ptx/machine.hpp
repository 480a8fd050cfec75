#pragma once

#include <random>
#include <vector>

#include "kernel.hpp"
#include "memory.hpp"
#include "ptx.hpp"

namespace yawbox::ptx {

/// Runs kernels: a block at a time, and in it a warp at a time up to the next barrier. Blocks and
/// warps go in a shuffled order, so that a result which depends on the order of atomics shows.
class Machine {
 public:
  /// Throws a `Fault` that names the instruction, the block and the warp.
  Launch run(Kernel& kernel, unsigned columns, unsigned rows, int threads,
             const std::vector<std::vector<char>>& arguments);

  Memory memory;

 private:
  std::vector<Register> registers_;
  std::minstd_rand random_;
};

}  // namespace yawbox::ptx
