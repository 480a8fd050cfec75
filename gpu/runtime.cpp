#include <string>

#include "status.hpp"
#include "yawbox/cuda/device_array.hpp"
#include "yawbox/cuda/workspace.hpp"
#include "yawbox/error.hpp"

namespace yawbox::cuda {

void require_success(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report it again
  throw Error(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status));
}

std::optional<std::string> device_name() {
  int device = 0;
  cudaDeviceProp properties{};
  if (cudaGetDevice(&device) == cudaSuccess &&
      cudaGetDeviceProperties(&properties, device) == cudaSuccess)
    return properties.name;
  cudaGetLastError();
  return std::nullopt;
}

void* memory::allocate(std::size_t bytes) {
  void* memory = nullptr;
  if (bytes > 0) require_success(cudaMalloc(&memory, bytes), "allocating memory");
  return memory;
}

void memory::release(void* memory) noexcept { cudaFree(memory); }

void memory::copy(void* to, const void* from, std::size_t bytes) {
  // A plain copy neither waits for streams that do not block, nor makes them wait.
  require_success(cudaDeviceSynchronize(), "waiting for the device");
  if (bytes > 0) require_success(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying memory");
  require_success(cudaDeviceSynchronize(), "copying memory");
}

}  // namespace yawbox::cuda
