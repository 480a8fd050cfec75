// A kernel of your own that calls the library's geometry. With `nvcc -std=c++17 --fmad=false` it
// gives the library's bits.

#include <cstdio>
#include <vector>
#include <yawbox/cuda/cuda.hpp>
#include <yawbox/geometry.hpp>

namespace geometry = yawbox::geometry;

/// The share of each obstacle's footprint that lies within a zone.
__global__ void share_in_zone(yawbox::View<const float> obstacles, geometry::Box<float> zone,
                              float* shares) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= obstacles.rows()) return;
  const auto obstacle = geometry::solid_of(geometry::box_at(obstacles, row));
  shares[row] =
      geometry::measure_pair(yawbox::Measure::coverage_bev, obstacle, geometry::solid_of(zone));
}

int main() {
  if (!yawbox::cuda::device_name()) return 77;  // no GPU

  const float rows[] = {5, 0, 0, 4, 2, 1.5, 0.3F, 10, 0, 0, 4, 2, 1.5, 0, 30, 0, 0, 4, 2, 1.5, 0};
  const yawbox::cuda::DeviceArray<float> obstacles({rows, 3, 7});
  const yawbox::cuda::DeviceArray<float> shares(3);
  share_in_zone<<<1, 32>>>(obstacles.view().on_device(), {5, 0, 0, 10, 4, 2, 0}, shares.data());
  for (const float share : shares.download()) std::printf("%g\n", share);
}
