#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "machine.hpp"

/// A stream only queues. Its work runs when it is waited for, so a result that is read too early is
/// wrong here too. A graph is the same list of work.
struct CUstream_st {  // NOLINT(readability-identifier-naming): CUDA's own
  std::vector<std::function<void()>> work;
};

namespace yawbox::ptx {

/// A kernel that nvcc's start-up code has registered. It is read when it is first needed.
struct Function {
  Kernel& kernel();

  std::string_view module;
  std::string name;
  std::optional<Kernel> parsed;
};

/// The state behind CUDA's calls.
class Device {
 public:
  static Device& instance();

  /// Notes an error for `cudaGetLastError`.
  cudaError_t fail(cudaError_t error) { return last_error = error; }

  cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);
  cudaError_t launch(const void* stub, dim3 grid, dim3 block, void** arguments,
                     cudaStream_t stream);
  cudaError_t wait(cudaStream_t stream);
  cudaError_t wait_for_all();
  void copy(void* to, const void* from, std::size_t bytes);

  Machine machine;
  std::map<const void*, Function> functions;  ///< by the address of the stub on the host
  std::set<cudaStream_t> streams{nullptr};
  cudaStream_t capturing = nullptr;
  cudaError_t last_error = cudaSuccess;
  std::string fault;
  std::vector<Launch> launches;

 private:
  CUstream_st default_stream_;
};

}  // namespace yawbox::ptx
