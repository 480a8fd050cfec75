#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/compute.hpp"
#include "cli/gpu.hpp"
#include "cli/inputs.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/points.hpp"

namespace yawbox::tools {
namespace {

struct CountArguments {
  std::string scan;
  std::string boxes;
  SceneOptions scene;
  ComputeOptions compute;
};

template <class T>
std::vector<std::int32_t> count(const io::PointTable& scan, const io::BoxTable& table,
                                [[maybe_unused]] Device device) {
  const Rounded<T> points(scan.points());
  const Rounded<T> boxes(table.boxes());
  if constexpr (std::is_same_v<T, float>) {
    if (device == Device::cuda) return gpu::count_points(points.view(), boxes.view());
  }
  std::vector<std::int32_t> counts(table.size());
  Workspace workspace;
  count_points_in_boxes(points.view(), boxes.view(), {}, counts, workspace);
  return counts;
}

void run_count(const CountArguments& arguments) {
  auto [scan, boxes] = read_scene(arguments.scan, {arguments.boxes}, arguments.scene);
  io::BoxTable& table = boxes.front();
  const bool is_float = uses_float(arguments.compute, {scan.points(), table.boxes()});
  table.add_column(
      {"points", (is_float ? count<float> : count<double>)(scan, table, arguments.compute.device)});
  print_table(table);
}

}  // namespace

void add_count(Command& program) {
  Command command = program.add_command(
      "count", "Count the points in each box",
      "Prints the boxes with a points column. A box's surface counts as inside.\n"
      "\n"
      "Example:\n"
      "  yawbox count velodyne/000008.bin label_2/000008.txt --calib calib/000008.txt");
  CountArguments& arguments = command.on_run(run_count);
  command.text("SCAN", "", arguments.scan, points_help).required();
  command.text("BOXES", "", arguments.boxes, boxes_help).required();
  add_mount_option(command, arguments.scene.mount, "Move the points as detect's --mount did");
  add_scene_options(command, arguments.scene);
  add_precision_option(command, arguments.compute);
  add_device_option(command, arguments.compute);
}

}  // namespace yawbox::tools
