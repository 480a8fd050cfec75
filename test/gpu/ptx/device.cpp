#include "device.hpp"

#include <cstring>
#include <utility>

namespace yawbox::ptx {

Kernel& Function::kernel() {
  if (!parsed) parsed = parse_kernel(module, name);
  return *parsed;
}

Device& Device::instance() {
  static Device device;
  return device;
}

cudaError_t Device::enqueue(cudaStream_t stream, std::function<void()> work) {
  if (streams.count(stream) == 0) return fail(cudaErrorInvalidResourceHandle);
  if (capturing != nullptr && stream != capturing) return fail(cudaErrorStreamCaptureImplicit);
  (stream != nullptr ? *stream : default_stream_).work.push_back(std::move(work));
  return cudaSuccess;
}

cudaError_t Device::launch(const void* stub, dim3 grid, dim3 block, void** arguments,
                           cudaStream_t stream) {
  constexpr unsigned most_threads = 1024;
  const bool is_row_of_warps = grid.z * block.y * block.z == 1 && block.x % warp_size == 0;
  if (!is_row_of_warps || grid.x == 0 || grid.y == 0 || block.x == 0 || block.x > most_threads)
    return fail(cudaErrorInvalidConfiguration);

  Function& function = functions.at(stub);
  std::vector<std::vector<char>> values;
  try {
    for (const Variable& variable : function.kernel().variables) {
      if (variable.space != Space::param) break;
      const char* bytes = static_cast<const char*>(arguments[values.size()]);
      values.emplace_back(bytes, bytes + variable.size);
    }
  } catch (const Fault& unknown) {
    fault = unknown.what() + (", in " + function.name);
    return fail(cudaErrorLaunchFailure);
  }
  return enqueue(stream, [=, &function] {
    try {
      launches.push_back(
          machine.run(function.kernel(), grid.x, grid.y, static_cast<int>(block.x), values));
    } catch (const Fault& found) {
      throw Fault(found.what() + (", in " + function.name));
    }
  });
}

cudaError_t Device::wait(cudaStream_t stream) {
  if (capturing != nullptr) return fail(cudaErrorStreamCaptureUnsupported);
  try {
    for (const auto& work :
         std::exchange((stream != nullptr ? *stream : default_stream_).work, {})) {
      if (fault.empty()) work();
    }
  } catch (const Fault& found) {
    fault = found.what();
  }
  return fault.empty() ? cudaSuccess : fail(cudaErrorLaunchFailure);
}

cudaError_t Device::wait_for_all() {
  cudaError_t status = cudaSuccess;
  for (cudaStream_t stream : streams) status = wait(stream);
  return status;
}

void Device::copy(void* to, const void* from, std::size_t bytes) {
  const auto on_host = [&](auto* pointer) -> decltype(pointer) {
    const auto address = reinterpret_cast<Bits>(pointer);
    if (!Memory::is_global(address)) return pointer;
    const Place place = machine.memory.find(address, bytes, Space::global);
    return place.region->bytes.data() + place.offset;
  };
  std::memcpy(on_host(to), on_host(from), bytes);
}

std::vector<Launch> take_launches() {
  Device::instance().wait_for_all();
  return std::exchange(Device::instance().launches, {});
}

std::string take_fault() {
  Device& device = Device::instance();
  device.wait_for_all();
  device.last_error = cudaSuccess;
  return std::exchange(device.fault, {});
}

void* exact_allocation(void* piece, std::size_t bytes) {
  const Bits address =
      Device::instance().machine.memory.fence(reinterpret_cast<Bits>(piece), bytes);
  std::memcpy(&piece, &address, sizeof address);
  return piece;
}

std::vector<std::string> unreadable_kernels() {
  std::vector<std::string> problems;
  for (auto& [stub, function] : Device::instance().functions) {
    try {
      function.kernel();
    } catch (const Fault& unknown) {
      problems.push_back(unknown.what() + (", in " + function.name));
    }
  }
  return problems;
}

}  // namespace yawbox::ptx
