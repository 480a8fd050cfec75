#include <algorithm>
#include <chrono>
#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "common/birds_eye.hpp"
#include "common/command.hpp"
#include "common/compute.hpp"
#include "common/inputs.hpp"
#include "common/street.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/nms.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/points.hpp"

namespace yawbox::tools {
namespace {

using std::to_string;

constexpr float nms_threshold = 0.01F;
constexpr float match_threshold = 0.5F;

struct Arguments {
  std::string output = "yawbox-demo.svg";
  std::string folder;
  std::int64_t seed = 1;
};

/// Runs the steps on one workspace, and keeps a line of summary for each.
class Pipeline {
 public:
  explicit Pipeline(const Street& street) : street_(street) {}

  io::BoxTable suppress() {
    const io::BoxTable& proposals = street_.proposals;
    const Rounded<float> boxes(proposals.boxes());
    const Rounded<float> scores(*proposals.scores);
    NmsOptions options;
    options.mode = NmsMode::bev;
    std::vector<std::int32_t> keep(proposals.size());
    std::int64_t count = 0;
    time("NMS", [&] {
      count = nms3d(boxes.view(), scores.view(), nms_threshold, options, keep, workspace_);
    });
    keep.resize(count);
    summary_ += "kept " + to_string(count) + " of " + to_string(proposals.size()) + " proposals\n";
    return io::select_rows(proposals, keep);
  }

  /// Kept boxes do not overlap, so no object is found twice.
  void score(const io::BoxTable& kept) {
    const Rounded<float> boxes(kept.boxes());
    const Rounded<float> truth(street_.truth.boxes());
    std::vector<BoxPair<float>> matches;
    time("3D IoU", [&] {
      sparse_pairs(boxes.view(), truth.view(), Measure::iou3d, match_threshold, matches,
                   workspace_);
    });
    const auto found = static_cast<std::int64_t>(matches.size());
    double sum = 0;
    for (const BoxPair<float>& match : matches) sum += match.value;
    summary_ += "found " + to_string(found) + " of " + to_string(street_.truth.size()) +
                " objects (mean IoU " + fixed(sum / std::max(1.0, static_cast<double>(found)), 2) +
                "); false alarms: " + to_string(kept.size() - found) + '\n';
  }

  void count_points(const io::BoxTable& kept) {
    const Rounded<float> boxes(kept.boxes());
    std::vector<std::int32_t> counts(kept.size());
    time("count", [&] {
      count_points_in_boxes(street_.scan.points(), boxes.view(), {}, counts, workspace_);
    });
    std::int64_t inside = 0;
    for (const std::int32_t count : counts) inside += count;
    summary_ += to_string(inside) + " points lie in the kept boxes; empty boxes: " +
                to_string(std::count(counts.begin(), counts.end(), 0)) + '\n';
  }

  std::string summary() const {
    return summary_ + "\nTimes are the best of " + to_string(repeats) + " calls on one thread (" +
           tier_name(workspace_.tier()) + ").\n";
  }

 private:
  static constexpr int repeats = 10;

  /// Starts the step's line with its name and time.
  template <class Step>
  void time(const std::string& name, const Step& step) {
    using Clock = std::chrono::steady_clock;
    auto best = std::chrono::duration<double, std::micro>::max();
    for (int k = 0; k < repeats; ++k) {
      const auto start = Clock::now();
      step();
      best = std::min<decltype(best)>(best, Clock::now() - start);
    }
    const std::string figure = fixed(best.count(), 0);
    const std::size_t used = std::min<std::size_t>(name.size() + figure.size(), 12);
    summary_ += "  " + name + std::string(13 - used, ' ') + figure + " us   ";
  }

  const Street& street_;
  Workspace workspace_;
  std::string summary_;
};

std::string draw_street(const Street& street, const io::BoxTable& kept) {
  const io::PointTable points = io::positions_of(street.scan);
  BirdsEye picture;
  picture.title = "A simulated street: proposals, what NMS kept, and the truth";
  picture.points = points.points();
  picture.window = Window{-31, -16.5, 31, 16.5};
  picture.layers = {{"proposals", street.proposals, BoxLayer::Style::faint},
                    {"kept by NMS", kept},
                    {"truth", street.truth, BoxLayer::Style::dashed, false}};
  return draw(picture);
}

void save_street(const Street& street, const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw Error(folder + ": cannot create: " + error.message());
  // These are names that a user's own data may have.
  for (const char* name : {"/scan.bin", "/truth.csv", "/proposals.csv"}) {
    if (std::filesystem::exists(folder + name, error)) {
      throw Error(folder + name + ": exists already; give --save a new folder");
    }
  }
  io::Output scan(folder + "/scan.bin");
  io::Output truth(folder + "/truth.csv");
  io::Output proposals(folder + "/proposals.csv");
  io::write_scan(street.scan.points(), scan);
  io::write_box_table(street.truth, truth);
  io::write_box_table(street.proposals, proposals);
  for (io::Output* output : {&scan, &truth, &proposals}) output->commit();
}

void run(const Arguments& arguments) {
  check_svg_path(arguments.output);
  const Street street = simulate_street(static_cast<std::uint32_t>(arguments.seed));
  Pipeline pipeline(street);
  const io::BoxTable kept = pipeline.suppress();
  pipeline.score(kept);
  pipeline.count_points(kept);

  std::string report = "A simulated street: " + to_string(street.truth.size()) + " objects, " +
                       to_string(street.scan.size()) + " LiDAR points.\n\n" + pipeline.summary();
  if (!arguments.folder.empty()) {
    save_street(street, arguments.folder);
    report += "Wrote scan.bin, truth.csv and proposals.csv in " + arguments.folder + ".\n";
  }
  io::write_file(arguments.output, draw_street(street, kept));
  if (arguments.output == "-") return;
  io::write_file("-", report + "Wrote " + arguments.output + "; open it in a browser.\n");
}

}  // namespace

void add_demo(Command& program) {
  Command command = program.add_command(
      "demo", "Run a simulated street from end to end",
      "Makes a street with a LiDAR scan and noisy proposals, suppresses them, scores the rest\n"
      "against the truth, counts their points and draws the scene. It needs no files.\n"
      "\n"
      "Example:\n"
      "  yawbox demo --save street");
  Arguments& arguments = command.on_run(run);
  command.text("-o,--output", "FILE", arguments.output,
               "The SVG to write. Default: yawbox-demo.svg");
  command.text("--save", "FOLDER", arguments.folder,
               "Also write the scene's files, to try the other commands on");
  command.integer("--seed", "N", arguments.seed, 0, std::numeric_limits<std::uint32_t>::max(),
                  "Another number makes another street. Default: 1");
}

}  // namespace yawbox::tools
