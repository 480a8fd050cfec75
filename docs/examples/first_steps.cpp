#include <iostream>
#include <yawbox/yawbox.hpp>

int main() {  // NOLINT(bugprone-exception-escape)
  // x, y, z, dx, dy, dz, yaw
  const yawbox::Boxes cars{{0, 0, 0, 4, 2, 1.5, 0}, {1, 0, 0, 4, 2, 1.5, 0}, {9, 3, 0, 4, 2, 2, 1}};
  const yawbox::Scores scores{{0.7F, 0.9F, 0.8F}};
  const yawbox::Points points{{0, 0, 0}, {2.5, 0, 0}, {9, 4, 0}};

  std::cout << "IoU " << yawbox::boxes_iou_bev(cars, cars)(0, 1) << '\n';
  std::cout << "kept " << yawbox::nms3d(cars, scores, 0.1F).transpose() << '\n';
  std::cout << "points " << yawbox::count_points_in_boxes(points, cars).transpose() << '\n';
}
