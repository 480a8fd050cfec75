#include "backends.hpp"

#include <cstdlib>

namespace yawbox::test {

bool has_gpu() {
  if (cuda::device_name()) return true;
  skip("no GPU: " + cuda::why_no_device());
  return false;
}

bool wants_small_cases() { return std::getenv("YAWBOX_SMALL_CASES") != nullptr; }

void require_ok(cudaError_t status) {
  if (status != cudaSuccess) FAIL(cudaGetErrorString(status));
}

Gpu::Gpu(const Limits& limits, bool by_columns)
    : Backend(by_columns), scratch_(static_cast<std::int64_t>(cuda::scratch_bytes(limits))) {
  const std::string rubbish(scratch_.bytes(), '\xa5');
  cuda::memory::copy(scratch_.data(), rubbish.data(), rubbish.size());
  workspace = {nullptr, scratch_.data(), scratch_.bytes()};
  require_ok(cudaStreamCreateWithFlags(&workspace.stream, cudaStreamNonBlocking));
}

Gpu::~Gpu() { cudaStreamDestroy(workspace.stream); }

void check_same_bits(const Results& cpu, const Results& gpu) {
  REQUIRE(!cpu.empty());
  REQUIRE(cpu.size() == gpu.size());
  for (std::size_t output = 0; output < cpu.size(); ++output) {
    INFO("output " << output);
    CHECK(same_bits(cpu[output], gpu[output]));
  }
}

}  // namespace yawbox::test
