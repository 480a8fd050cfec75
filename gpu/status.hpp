#pragma once

#include <cuda_runtime_api.h>

namespace yawbox::cuda {

/// Throws an `Error` that tells what was being done, unless `status` is success.
void require_success(cudaError_t status, const char* doing);

}  // namespace yawbox::cuda
