// As much of CUDA's runtime as the library, its tests and nvcc's start-up code call.

#include <cstring>
#include <deque>
#include <utility>

#include "device.hpp"

using yawbox::ptx::Bits;
using yawbox::ptx::Device;
using yawbox::ptx::Memory;

// NOLINTBEGIN(readability-identifier-naming): these are CUDA's names

struct CUgraph_st : CUstream_st {};
struct CUgraphExec_st : CUstream_st {};

namespace {

Device& device() { return Device::instance(); }

/// What stands between `<<<` and `>>>`.
struct {
  dim3 grid, block;
  cudaStream_t stream = nullptr;
} configuration;

/// The PTX among the machine code of an object.
std::string_view ptx_of(const void* wrapper) {
  struct Header {
    std::uint32_t magic;
    std::uint16_t version, header_size;
    std::uint64_t size;
  };
  struct Wrapper {
    std::uint32_t magic, version;
    const Header* header;
  };
  const Header* header = static_cast<const Wrapper*>(wrapper)->header;
  const std::string_view all(reinterpret_cast<const char*>(header) + header->header_size,
                             header->size);
  const std::string_view text = all.substr(std::min(all.find("\n.version "), all.size()));
  return text.substr(0, text.find('\0'));
}

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  static std::deque<std::string_view> modules;
  return reinterpret_cast<void**>(&modules.emplace_back(ptx_of(wrapper)));
}
void __cudaRegisterFatBinaryEnd(void** /*module*/) {}
void __cudaUnregisterFatBinary(void** /*module*/) {}
char __cudaInitModule(void** /*module*/) { return 1; }

void __cudaRegisterFunction(void** module, const char* stub, char* /*device_function*/,
                            const char* name, ...) {
  device().functions[stub] = {*reinterpret_cast<std::string_view*>(module), name, {}};
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t /*shared*/,
                                     cudaStream_t stream) {
  configuration = {grid, block, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared,
                                       cudaStream_t* stream) {
  *grid = configuration.grid;
  *block = configuration.block;
  *shared = 0;
  *stream = configuration.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               std::size_t /*shared*/, cudaStream_t stream) {
  return device().launch(kernel, grid, block, arguments, stream);
}

cudaError_t cudaLaunchKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args,
                             std::size_t /*sharedMem*/, cudaStream_t stream) {
  return device().launch(func, gridDim, blockDim, args, stream);
}

cudaError_t cudaGetLastError() { return std::exchange(device().last_error, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaErrorLaunchFailure:
      return device().fault.c_str();
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorInvalidConfiguration:
      return "invalid configuration argument";
    case cudaErrorInvalidResourceHandle:
      return "invalid resource handle";
    default:
      return "operation not permitted when stream is capturing";
  }
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int /*device*/) {
  std::strcpy(prop->name, "PTX interpreter");
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() { return device().wait_for_all(); }

cudaError_t cudaMalloc(void** devPtr, std::size_t size) {
  if (device().capturing != nullptr) return device().fail(cudaErrorStreamCaptureUnsupported);
  if (size > Memory::largest_allocation) return device().fail(cudaErrorMemoryAllocation);
  const Bits address = device().machine.memory.allocate(size);
  std::memcpy(devPtr, &address, sizeof address);
  return cudaSuccess;
}

cudaError_t cudaFree(void* devPtr) {
  if (devPtr == nullptr) return cudaSuccess;
  const cudaError_t status = device().wait_for_all();
  device().machine.memory.release(reinterpret_cast<Bits>(devPtr));
  return status;
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, std::size_t count, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return device().enqueue(stream, [=] { device().copy(dst, src, count); });
}

cudaError_t cudaMemcpy(void* dst, const void* src, std::size_t count, cudaMemcpyKind kind) {
  const cudaError_t status = cudaMemcpyAsync(dst, src, count, kind, nullptr);
  return status != cudaSuccess ? status : device().wait(nullptr);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned /*flags*/) {
  device().streams.insert(*pStream = new CUstream_st);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return device().wait(stream); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const cudaError_t status = device().wait(stream);
  device().streams.erase(stream);
  delete stream;
  return status;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  const cudaError_t status = device().wait(stream);
  device().capturing = stream;
  return status;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  *pGraph = new CUgraph_st{std::exchange(*stream, {})};
  device().capturing = nullptr;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  *pGraphExec = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  return device().enqueue(stream, [graph = *graphExec] {
    for (const auto& work : graph.work) work();
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
  delete graphExec;
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

}  // extern "C"

// NOLINTEND(readability-identifier-naming)
