#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "queue.hpp"
#include "yawbox/cuda/device_array.hpp"
#include "yawbox/error.hpp"

namespace yawbox::cuda {
namespace {

void require_success(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the application would find it there
  throw Error(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status));
}

cudaError_t read_properties(cudaDeviceProp& properties) {
  int device = 0;
  cudaError_t status = cudaGetDevice(&device);
  if (status == cudaSuccess) status = cudaGetDeviceProperties(&properties, device);
  if (status != cudaSuccess) cudaGetLastError();
  return status;
}

}  // namespace

std::optional<std::string> device_name() {
  cudaDeviceProp properties{};
  if (read_properties(properties) != cudaSuccess) return std::nullopt;
  return properties.name;
}

std::string why_no_device() {
  cudaDeviceProp properties{};
  const cudaError_t status = read_properties(properties);
  return status == cudaSuccess ? "" : cudaGetErrorString(status);
}

void start(const Launch& launch, void* shares, int count, Stream stream) {
  if (launch.blocks <= 0) return;
  if (launch.blocks > INT32_MAX)
    require_success(cudaErrorInvalidConfiguration, "launching a kernel");
  // `<<<...>>>` reports only through `cudaGetLastError`, which may hold an error of the
  // application.
  require_success(cudaLaunchKernel(launch.kernel, dim3(static_cast<unsigned>(launch.blocks), count),
                                   dim3(launch.threads), &shares, 0, stream),
                  "launching a kernel");
}

void Queue::add(const Launch& launch, const void* share) {
  if (step_ != every_step && offered_++ != step_) return;
  if (launch.kernel != launch_.kernel || share_count_ == launch.room) flush();
  if (share_count_ == 0) launch_ = launch;
  launch_.blocks = std::max(launch_.blocks, launch.blocks);
  std::memcpy(shares_ + share_count_++ * launch.share_bytes, share, launch.share_bytes);
  if (step_ == every_step) flush();
}

void Queue::flush() {
  if (share_count_ > 0) start(launch_, shares_, std::exchange(share_count_, 0), stream_);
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
