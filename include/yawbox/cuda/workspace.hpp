#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "yawbox/detail/attributes.hpp"
#include "yawbox/workspace.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's own

namespace yawbox::cuda {

/// `cudaStream_t`, without CUDA's headers.
using Stream = CUstream_st*;

/// Where calls run. They queue their work on `stream` and return at once: none allocates, waits or
/// copies to the host, so all can be captured in a CUDA graph. Calls on one stream may share their
/// scratch; calls that can run at the same time must not.
struct Workspace {
  Stream stream = nullptr;  ///< null is the legacy default stream, not `cudaStreamPerThread`
  void* scratch = nullptr;  ///< device memory, with any content
  std::size_t scratch_bytes = 0;
};

/// Enough scratch for any call within `limits`, whatever its data. For the heads, `limits.boxes` is
/// `pre_max`, and `limits.anchors` the number of anchors, or of cells times classes;
/// `every_class` multiplies both by the classes. `limits.heads` of them can run together.
/// `sizes_of` works all that out for a model. A call that has too little throws before it queues
/// anything.
YAWBOX_API std::size_t scratch_bytes(const Limits& limits);

/// The name of the calling thread's GPU, or nothing if there is no GPU or no driver.
YAWBOX_API std::optional<std::string> device_name();
/// CUDA's reason when there is no `device_name`, such as a driver that is too old. Otherwise empty.
YAWBOX_API std::string why_no_device();

}  // namespace yawbox::cuda
