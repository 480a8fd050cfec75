// meson.build compiles this to learn whether nvcc and a host compiler can build the kernels.

#include "device.cuh"
#include "yawbox/geometry.hpp"

void probe(float* angles, const yawbox::cuda::Workspace& workspace) {
  yawbox::cuda::for_each_index(1, workspace.stream, [=] __device__(std::int64_t i) {
    angles[i] = yawbox::geometry::sincos(angles[i]).sin;
  });
}
