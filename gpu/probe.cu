// meson.build compiles this to learn whether nvcc and a host compiler can build the kernels, and
// links it to probe_main.cpp. Neither is ever run.

#include <string>

#include "device.cuh"
#include "yawbox/geometry.hpp"

void yawbox::cuda::start(const Launch& launch, void* shares, int count, Stream stream) {
  cudaLaunchKernel(launch.kernel, count, launch.threads, &shares, 0, stream);
}

void probe(float* angles, const std::string& /*name*/) {
  yawbox::cuda::for_each_index(1, yawbox::cuda::Stream{}, [=] __device__(std::int64_t i) {
    angles[i] = yawbox::geometry::sincos(angles[i]).sin;
  });
}
