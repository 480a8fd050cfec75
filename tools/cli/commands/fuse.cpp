#include <filesystem>
#include <string>
#include <vector>

#include "cli/inputs.hpp"
#include "cli/progress.hpp"
#include "yawbox/io/box_fusion.hpp"
#include "yawbox/io/nuscenes.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

struct FuseArguments {
  std::vector<std::string> files;
  std::string output = "-";
  bool writes_nuscenes = false;
  io::FileFusionOptions fusion;
};

io::BoxTable fuse_with_progress(const FuseArguments& arguments) {
  Progress progress("reading boxes");
  io::FileFusionOptions options = arguments.fusion;
  options.progress = progress.callback();
  return io::fuse_files(arguments.files, options);
}

void run_fuse(const FuseArguments& arguments) {
  for (const std::string& path : arguments.files) protect_input(path, arguments.output);
  protect_input(arguments.fusion.read.calibration, arguments.output);
  if (!arguments.writes_nuscenes)
    return print_table(fuse_with_progress(arguments), "", arguments.output);
  const std::string& model = arguments.files.front();
  if (!std::filesystem::is_regular_file(model) || !io::has_extension(model, ".json"))
    throw UsageError("--format nuscenes needs JSON files of nuScenes results");
  io::Output output(arguments.output);
  io::write_nuscenes_table(fuse_with_progress(arguments), model, output);
  output.commit();
}

}  // namespace

void add_fuse(Command& program) {
  Command command = program.add_command(
      "fuse", "Merge the boxes of several models",
      "Weighted box fusion, within each frame and label. Boxes of one object become their mean,\n"
      "and it scores the mean of the files' best scores, with 0 for a file that missed it. The\n"
      "other columns are those of the best box, which is the row index of the file best_input.\n"
      "\n"
      "Example:\n"
      "  yawbox fuse pillars.csv voxels.csv --weights 1,2 > fused.csv");
  FuseArguments& arguments = command.on_run(run_fuse);
  io::FileFusionOptions& fusion = arguments.fusion;
  command.texts("BOXES", "", arguments.files, boxes_help + std::string(", with scores")).required();
  command.number("-t,--threshold", "T", fusion.threshold,
                 "Boxes are of one object above this IoU, or within this radius. Default: 0.4");
  command.named<NmsMode>("--mode", fusion.mode,
                         "Compare 3D boxes, footprints, bounds or centres. Default: 3d");
  const auto take_weights = [&](const std::string& given) {
    fusion.weights = parse_numbers(given);
    if (fusion.weights.empty())
      throw UsageError("--weights takes numbers such as 1,2, but has " + io::quote(given));
  };
  command.value("--weights", "W1,W2", take_weights, "How much each file counts. Default: alike");
  command.choice<bool>("--format", arguments.writes_nuscenes, {{"csv", false}, {"nuscenes", true}},
                       "A box table, or for nuScenes results a submission. Default: csv");
  command.text("-o,--output", "FILE", arguments.output, "Default: stdout");
  add_read_options(command, fusion.read, Reads::boxes);
}

}  // namespace yawbox::tools
