#include <cuda_runtime_api.h>

#include <cstdlib>
#include <cstring>
#include <set>
#include <utility>

namespace {

CUstream_st default_stream;
std::set<cudaStream_t> streams{&default_stream};
cudaStream_t capturing = nullptr;

/// What would allocate, wait or use another stream breaks a capture.
template <class Action>
cudaError_t unless_capturing(const Action& action) {
  if (capturing != nullptr) return cudaErrorStreamCaptureImplicit;
  action();
  return cudaSuccess;
}

}  // namespace

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  if (capturing != nullptr && stream != capturing) return cudaErrorStreamCaptureImplicit;
  (stream != nullptr ? stream : &default_stream)->work.push_back(std::move(work));
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorMemoryAllocation ? "out of memory" : "not permitted during capture";
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  properties->name = "host emulation";
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  return unless_capturing([] {
    for (cudaStream_t stream : streams) cudaStreamSynchronize(stream);
  });
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  if (bytes > std::size_t{1} << 32) return cudaErrorMemoryAllocation;
  return unless_capturing([&] { *memory = std::malloc(bytes); });
}

cudaError_t cudaFree(void* memory) {
  const cudaError_t status = cudaDeviceSynchronize();
  std::free(memory);
  return status;
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/) {
  return unless_capturing([&] { std::memcpy(to, from, bytes); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  streams.insert(*stream = new CUstream_st);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return unless_capturing([&] {
    for (const auto& work : std::exchange((stream != nullptr ? stream : &default_stream)->work, {}))
      work();
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const cudaError_t status = cudaStreamSynchronize(stream);
  streams.erase(stream);
  delete stream;
  return status;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  const cudaError_t status = cudaStreamSynchronize(stream);
  capturing = stream;
  return status;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = new CUstream_st{std::exchange(stream->work, {})};
  capturing = nullptr;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  *executable = new CUstream_st(*graph);
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return enqueue(stream, [graph = *executable] {
    for (const auto& work : graph.work) work();
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return cudaGraphDestroy(executable);
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}
