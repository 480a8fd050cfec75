#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "cli/compute.hpp"
#include "cli/gpu.hpp"
#include "cli/inputs.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/scene_pairs.hpp"

namespace yawbox::tools {
namespace {

struct IouArguments {
  std::string a;
  std::string b;
  io::ReadOptions read;
  Measure measure = Measure::iou3d;
  bool aligned = false;
  ComputeOptions compute;
};

/// One of the two files, with a frame id per row that means the same in both.
struct Side {
  std::string path;
  io::BoxTable table;
  std::vector<std::int32_t> frames;
};

void number_frames(Side& a, Side& b) {
  auto frames = io::Categories::for_frames();
  for (Side* side : {&a, &b}) {
    const io::TableColumn* column = side->table.frames();
    side->frames =
        column != nullptr ? frames.ids(*column) : std::vector<std::int32_t>(side->table.size());
  }
  for (const Side* side : {&a, &b}) {
    if (side->table.frames() == nullptr && side->table.size() > 0 && frames.names().size() > 1) {
      throw Error(side->path + ": has no frame column, but " + (side == &a ? b : a).path +
                  " holds " + std::to_string(frames.names().size()) +
                  " frames; give both a frame column, or neither");
    }
  }
  // A's frames have the lowest ids.
  if (!a.frames.empty() && !b.frames.empty() &&
      *std::max_element(a.frames.begin(), a.frames.end()) <
          *std::min_element(b.frames.begin(), b.frames.end())) {
    note(a.path + " and " + b.path + " have no frame in common");
  }
}

void check_aligned(const Side& a, const Side& b) {
  if (a.table.size() != b.table.size()) {
    throw Error("--aligned needs as many boxes in one file as in the other, but " + a.path +
                " has " + std::to_string(a.table.size()) + " and " + b.path + " has " +
                std::to_string(b.table.size()));
  }
  const auto row =
      std::mismatch(a.frames.begin(), a.frames.end(), b.frames.begin()).first - a.frames.begin();
  if (row == a.table.size()) return;
  throw Error("--aligned compares within frames, but row " + std::to_string(row) + " is in frame " +
              io::quote((*a.table.frames())[row]) + " in " + a.path + " and in frame " +
              io::quote((*b.table.frames())[row]) + " in " + b.path);
}

template <class T>
std::vector<T> values_by_row(View<const T> a, View<const T> b, const IouArguments& arguments) {
  if constexpr (std::is_same_v<T, float>) {
    if (arguments.compute.device == Device::cuda)
      return gpu::measure_aligned(a, b, arguments.measure);
  }
  std::vector<T> values(a.rows());
  Workspace workspace;
  measure_boxes_aligned(a, b, arguments.measure, values, workspace);
  return values;
}

template <class T>
std::vector<BoxPair<T>> overlapping_pairs(const Side& a, const Side& b,
                                          const IouArguments& arguments) {
  const Rounded<T> first(a.table.boxes());
  const Rounded<T> second(b.table.boxes());
  if constexpr (std::is_same_v<T, float>) {
    if (arguments.compute.device == Device::cuda) {
      const auto on_gpu = [&](View<const float> p, View<const float> q) {
        return gpu::sparse_pairs(p, q, arguments.measure);
      };
      return pairs_within_scenes(first.view(), a.frames, second.view(), b.frames, on_gpu);
    }
  }
  return pairs_within_scenes(first.view(), a.frames, second.view(), b.frames, arguments.measure);
}

template <class T>
std::vector<BoxPair<T>> aligned_pairs(const Side& a, const Side& b, const IouArguments& arguments) {
  const std::vector<T> values = values_by_row(Rounded<T>(a.table.boxes()).view(),
                                              Rounded<T>(b.table.boxes()).view(), arguments);
  std::vector<BoxPair<T>> pairs;
  pairs.reserve(values.size());
  for (const T value : values) {
    const auto row = static_cast<std::int32_t>(pairs.size());
    pairs.push_back({row, row, value});
  }
  return pairs;
}

template <class T>
void print_pairs(const Side& a, const Side& b, const IouArguments& arguments) {
  const auto pairs =
      arguments.aligned ? aligned_pairs<T>(a, b, arguments) : overlapping_pairs<T>(a, b, arguments);
  io::Output output;
  io::CsvWriter csv(output);
  csv.text("a").text("b").text("iou").end_row();
  for (const BoxPair<T>& pair : pairs)
    csv.integer(pair.a).integer(pair.b).number(pair.value).end_row();
  output.commit();
}

void run_iou(const IouArguments& arguments) {
  std::vector<io::BoxFile> files = read_box_files({arguments.a, arguments.b}, arguments.read);
  Side a{arguments.a, std::move(files[0].table), {}};
  Side b{arguments.b, std::move(files[1].table), {}};
  number_frames(a, b);
  if (arguments.aligned) check_aligned(a, b);
  if (uses_float(arguments.compute, {a.table.boxes(), b.table.boxes()})) {
    print_pairs<float>(a, b, arguments);
  } else {
    print_pairs<double>(a, b, arguments);
  }
}

}  // namespace

void add_iou(Command& program) {
  Command command = program.add_command(
      "iou", "Print the IoU of overlapping boxes",
      "Prints a,b,iou for each pair that overlaps; a and b are row numbers from 0.\n"
      "Boxes of different frames are never compared.\n"
      "\n"
      "Example:\n"
      "  yawbox iou proposals.csv truth.csv --mode bev");
  IouArguments& arguments = command.on_run(run_iou);
  command.text("A", "", arguments.a, boxes_help).required();
  command.text("B", "", arguments.b, "The boxes to compare them with").required();
  add_measure_option(command, arguments.measure);
  command.flag("--aligned", arguments.aligned, "Compare row i with row i, and print every row");
  add_read_options(command, arguments.read, Reads::boxes);
  add_precision_option(command, arguments.compute);
  add_device_option(command, arguments.compute);
}

}  // namespace yawbox::tools
