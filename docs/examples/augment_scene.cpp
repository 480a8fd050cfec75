#include <iostream>
#include <yawbox/yawbox.hpp>

int main() {
  // Two segmented things, of the classes 3 and 8, and a point of neither.
  yawbox::Points points(5, 3);
  points << 9, 0, 0, 11, 2, 1, 20, 5, 0, 21, 6, 2, 30, 0, 0;
  yawbox::Scene source(points);
  source.set_point_column("instance", std::vector<std::int32_t>{7, 7, 40, 40, -1});
  source.set_point_column("segment", std::vector<std::int32_t>{3, 3, 8, 8, 0});
  source = yawbox::InstanceToBox()(std::move(source));

  yawbox::PasteOptions options;
  options.seed = 1;
  yawbox::PasteBoxes paste(yawbox::cut_boxes(source), {{/*label=*/3, /*count=*/5}}, options);

  yawbox::Scene scene(Eigen::RowVector3f(0, 0, 0));
  scene = paste(std::move(scene));
  yawbox::as_array(scene.positions()).col(2) += 100;
  std::cout << "boxes:\n" << yawbox::as_array(scene.boxes()) << '\n';
  std::cout << "points:\n" << yawbox::as_array(scene.positions()) << '\n';
}
