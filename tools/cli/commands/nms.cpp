#include "yawbox/nms.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "cli/compute.hpp"
#include "cli/gpu.hpp"
#include "cli/inputs.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::tools {
namespace {

struct NmsArguments {
  std::string boxes;
  io::ReadOptions read;
  double threshold = 0;
  NmsMode mode = NmsOptions().mode;
  bool per_class = false;
  std::int64_t max_keep = -1;
  bool writes_kitti = false;
  std::string output = "-";
  ComputeOptions compute;
};

void check_threshold(const NmsArguments& arguments) {
  const bool is_radius = arguments.mode == NmsMode::circle;
  if (arguments.threshold >= 0 && (is_radius || arguments.threshold <= 1)) return;
  throw UsageError(std::string("--threshold must be ") +
                   (is_radius ? "a radius of at least 0" : "an IoU from 0 to 1") + ", but is " +
                   io::Digits(arguments.threshold).string());
}

/// Floats that sort exactly as the scores do. Rounding would make ties of 0.99999998 and
/// 0.99999999.
std::vector<float> float_ranks(const std::vector<double>& scores) {
  std::vector<std::pair<double, std::size_t>> order(scores.size());
  for (std::size_t row = 0; row < scores.size(); ++row) order[row] = {scores[row], row};
  std::sort(order.begin(), order.end(),
            [](const auto& a, const auto& b) { return a.first < b.first; });

  // Positive floats sort like their bits, and two billion of them are normal.
  std::uint32_t bits = 0x00800000;
  std::vector<float> ranks(scores.size());
  for (std::size_t k = 0; k < order.size(); ++k) {
    if (k > 0 && order[k].first != order[k - 1].first) ++bits;
    std::memcpy(&ranks[order[k].second], &bits, sizeof bits);
  }
  return ranks;
}

std::vector<std::int32_t> suppress(const io::BoxTable& table, const NmsArguments& arguments) {
  NmsOptions options;
  options.mode = arguments.mode;
  if (arguments.max_keep >= 0) options.max_keep = arguments.max_keep;
  std::vector<std::int32_t> labels;
  std::vector<std::int32_t> frames;
  if (arguments.per_class) {
    labels = io::Categories::for_labels().ids(*table.labels());
    options.labels = labels;
  }
  if (table.frames() != nullptr) {
    frames = io::Categories::for_frames().ids(*table.frames());
    options.batch = frames;
  }

  std::vector<std::int32_t> keep(table.size());
  Workspace workspace;
  if (uses_float(arguments.compute, {table.boxes()})) {
    const Rounded<float> boxes(table.boxes());
    const std::vector<float> scores = float_ranks(*table.scores);
    const auto threshold = static_cast<float>(arguments.threshold);
    if (arguments.compute.device == Device::cuda)
      return gpu::nms(boxes.view(), scores, threshold, options);
    keep.resize(nms3d(boxes.view(), scores, threshold, options, keep, workspace));
  } else {
    keep.resize(nms3d(table.boxes(), *table.scores, arguments.threshold, options, keep, workspace));
  }
  return keep;
}

void check_output(const io::BoxFile& file, const NmsArguments& arguments) {
  if (arguments.writes_kitti && !file.parts.empty() && arguments.output == "-") {
    throw UsageError(
        "--format kitti writes a file for each of the folder's, so it needs -o FOLDER");
  }
  protect_input(arguments.boxes, arguments.output);
  protect_input(arguments.read.calibration, arguments.output);
  // Nothing can be overwritten in a folder that is new.
  if (std::error_code error;
      !std::filesystem::is_directory(io::through_new_folders(arguments.output), error))
    return;
  for (const io::FolderPart& part : file.parts) {
    const std::string path = arguments.output + '/' + part.frame + ".txt";
    protect_input(part.path, path);
    protect_input(arguments.read.calibration, path);
  }
}

void run_nms(const NmsArguments& arguments) {
  check_threshold(arguments);
  io::BoxFile file = std::move(read_box_files({arguments.boxes}, arguments.read).front());
  check_output(file, arguments);
  io::BoxTable& table = file.table;
  // An empty result file cannot show that it is one.
  if (table.size() == 0) table.scores.emplace();
  if (!table.scores) {
    throw Error(arguments.boxes +
                ": has no scores; nms needs a score column, or a 16th field in KITTI labels, or "
                "--columns score=NAME");
  }
  if (arguments.per_class && table.labels() == nullptr) {
    throw Error(
        arguments.boxes +
        ": has no label column, which --per-class needs; name it with --columns label=NAME");
  }

  const std::vector<std::int32_t> keep = suppress(table, arguments);
  if (arguments.writes_kitti) return io::write_label_lines(file, keep, arguments.output);
  io::BoxTable kept = io::select_rows(table, keep);
  kept.add_column({"index", keep});
  print_table(kept, "index", arguments.output);
}

}  // namespace

void add_nms(Command& program) {
  Command command = program.add_command(
      "nms", "Keep the best of overlapping boxes",
      "Prints the kept rows, frame by frame and best first; index is the row number from 0.\n"
      "A box goes if its IoU with a kept one is above the threshold. Ties keep the earlier row.\n"
      "\n"
      "Example:\n"
      "  yawbox nms proposals.csv --threshold 0.1 > kept.csv");
  NmsArguments& arguments = command.on_run(run_nms);
  command.text("BOXES", "", arguments.boxes, boxes_help).required();
  command
      .number("-t,--threshold", "T", arguments.threshold,
              "An IoU from 0 to 1, or for circle a radius in metres")
      .required();
  command.named<NmsMode>("--mode", arguments.mode,
                         "Compare 3D boxes, footprints, bounds or centres. Default: 3d");
  command.flag("--per-class", arguments.per_class, "Only boxes of equal label affect each other");
  command.integer("--max-keep", "N", arguments.max_keep, 0, 2'000'000'000,
                  "Keep at most N boxes of each frame");
  command.choice<bool>("--format", arguments.writes_kitti, {{"csv", false}, {"kitti", true}},
                       "A box table, or the kept lines of KITTI results. Default: csv");
  command.text("-o,--output", "PATH", arguments.output,
               "A file, or a folder for KITTI results. Default: stdout");
  add_read_options(command, arguments.read, Reads::boxes);
  add_precision_option(command, arguments.compute);
  add_device_option(command, arguments.compute);
}

}  // namespace yawbox::tools
