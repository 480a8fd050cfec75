// A user's program, built against an installed or vendored yawbox. It exits with 0 if the main job
// gives the right answers, whatever flags it was built with.

#include <cstdio>
#include <yawbox/yawbox.hpp>

#ifdef WITH_IO
#include <yawbox/io/io.hpp>
#endif
#ifdef WITH_CUDA
#include <yawbox/cuda/cuda.hpp>
#endif

namespace {

int failures = 0;

void expect(bool holds, const char* what) {
  if (!holds) std::printf("wrong: %s\n", what), ++failures;
}

}  // namespace

int main() try {
  yawbox::Boxes cars{{0, 0, 0, 4, 2, 1.5, 0}, {1, 0, 0, 4, 2, 1.5, 0}, {9, 3, 0, 4, 2, 2, 1}};
#ifdef WITH_IO
  const auto table = yawbox::io::parse_box_table("x,y,z,dx,dy,dz,yaw\n9,3,0,4,2,2,1\n", "cars");
  expect(yawbox::boxes_iou3d(table.boxes(), cars)(0, 2) == 1, "a table");
#endif
  const yawbox::Scores scores{{0.7F, 0.9F, 0.8F}};
  yawbox::NmsOptions options;
  options.rotated = true;

  expect(yawbox::boxes_iou_bev(cars, cars)(0, 1) == 0.6F, "IoU");
  const yawbox::Indices kept = yawbox::nms3d(cars, scores, 0.1F, options);
  expect(kept.size() == 2 && kept(0) == 1 && kept(1) == 2, "NMS");
  expect(yawbox::count_points_in_boxes(yawbox::Points{{0, 0, 0}, {2.5, 0, 0}}, cars).sum() == 3,
         "points");

  // The library still sees NaN when this program is built with -ffast-math.
  const std::uint32_t nan_bits = 0x7fc00000;
  yawbox::View<std::uint32_t>(cars.data(), 3, 7, 28, 4).set(1, 6, nan_bits);
  expect(yawbox::nms3d(cars, scores, 0.1F, options)(0) == 2, "an invalid box");

  try {
    yawbox::boxes_iou_bev(cars.leftCols(3), cars);
    expect(false, "a bad shape passed");
  } catch (const yawbox::Error&) {
    std::puts("errors cross from the library");
  }
#ifdef WITH_CUDA
  expect(yawbox::cuda::scratch_bytes({1000}) > 0, "CUDA's scratch");
  std::printf("GPU: %s\n", yawbox::cuda::device_name().value_or("none").c_str());
#endif
  return failures;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
