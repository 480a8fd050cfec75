#pragma once

#include <cuda_runtime_api.h>

#include "support/backend.hpp"
#include "support/catch.hpp"
#include "yawbox/cuda/cuda.hpp"

namespace yawbox::test {

/// Returns false, and marks the test as skipped, if there is no GPU.
bool has_gpu();
/// The largest cases take too long on the interpreter and under compute-sanitizer, which therefore
/// set `YAWBOX_SMALL_CASES`.
bool wants_small_cases();
void require_ok(cudaError_t status);

class Gpu : public Backend<cuda::DeviceView, Gpu> {
 public:
  template <class T>
  using Array = cuda::DeviceArray<T>;
  using NmsOptions = cuda::NmsOptions;
  using PointsOptions = cuda::PointsOptions;
  using AssignOptions = cuda::AssignOptions;
  using DetectionViews = cuda::DetectionViews;

  /// With a stream of its own, and just enough scratch for `limits`, full of rubbish.
  explicit Gpu(const Limits& limits, bool by_columns = false);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  template <class Call>
  void counted(const Call& call) {
    call(integers(1), workspace);
  }

  cuda::Workspace workspace;

 private:
  cuda::DeviceArray<std::uint8_t> scratch_;
};

void check_same_bits(const Results& cpu, const Results& gpu);

/// Runs `body` on each back end, and checks that all its outputs have the same bits.
template <class Body>
void check_both(const Limits& limits, const Body& body, bool by_columns = false) {
  Cpu cpu(by_columns);
  body(cpu);
  Gpu gpu(limits, by_columns);
  body(gpu);
  check_same_bits(cpu.results(), gpu.results());
}

}  // namespace yawbox::test
