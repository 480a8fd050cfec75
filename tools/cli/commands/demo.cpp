#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/commands/street.hpp"
#include "cli/compute.hpp"
#include "cli/drawing/birds_eye.hpp"
#include "cli/inputs.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/names.hpp"
#include "yawbox/nms.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/points.hpp"
#include "yawbox/scan_tracker.hpp"

namespace yawbox::tools {
namespace {

using std::to_string;

constexpr float nms_threshold = 0.01F;   // solid objects do not overlap at all
constexpr float match_threshold = 0.5F;  // the usual IoU for a hit
constexpr std::int64_t min_points = 10;  // fewer show no shape to fit

struct DemoArguments {
  std::string output = "yawbox-demo.svg";
  std::string folder;
  std::int64_t seed = 1;
};

using PointIds = std::vector<std::int32_t>;

/// Runs the steps on one workspace, and keeps a line of summary for each.
class Pipeline {
 public:
  explicit Pipeline(const Street& street) : street_(street) {}

  PointIds detect() {
    ScanOptions options;
    options.min_points = min_points;
    std::vector<Observation<float>> objects;
    PointIds point_ids(street_.scan().size());
    time("detect", [&] {
      const Floor floor =
          detect_objects(street_.scan().points(), options, objects, point_ids, workspace_);
      check_floor(floor, options);
    });
    summary_ += to_string(std::count(point_ids.begin(), point_ids.end(), ground_id)) +
                " points are ground; " + to_string(objects.size()) + " clusters of " +
                to_string(min_points) + " or more points\n";

    CompletionOptions completion;
    completion.priors = usual_sizes();
    std::vector<Completion<float>> results(objects.size());
    time("complete", [&] {
      for (std::size_t k = 0; k < objects.size(); ++k)
        results[k] = complete_box(objects[k], completion);
    });
    io::BoxTable measured;
    io::BoxTable completed;  // those that are of a usual size
    for (const Completion<float>& result : results) {
      measured.add_box(result.measured);
      if (result.fits_prior) completed.add_box(result.completed);
    }
    summary_ += to_string(completed.size()) + " have a usual size; mean IoU " + mean_iou(measured) +
                " as measured, " + mean_iou(completed) + " completed\n";
    return point_ids;
  }

  /// Without poses. Returns the tracks of the last scan.
  io::BoxTable track() {
    ScanTracker tracker;
    std::size_t k = 0;
    static_assert(repeats == Street::scans);
    time("track", [&] {
      tracker.update(street_.drive[k].points(), static_cast<double>(k) * Street::period);
      ++k;
    });
    io::BoxTable table;
    table.columns.emplace_back("motion");
    std::vector<double> vx;
    std::vector<double> vy;
    int movers = 0;
    double errors = 0;
    for (const ScanTrack& track : tracker.tracks()) {
      table.add_box(track.box);
      table.columns[0].push_back(name_of(track.motion));
      vx.push_back(track.velocity.x);
      vy.push_back(track.velocity.y);
      if (track.motion != MotionState::moving) continue;
      const Vector2<double> truth = true_velocity(track.box);
      errors += std::hypot(vx.back() - truth.x, vy.back() - truth.y);
      ++movers;
    }
    table.columns.emplace_back("vx", vx);
    table.columns.emplace_back("vy", vy);
    summary_ += to_string(movers) + " of " + to_string(table.size()) + " tracks move; mean error " +
                fixed(errors / std::max(movers, 1), 2) + " m/s\n";
    return table;
  }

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
                "); false positives: " + to_string(kept.size() - found) + '\n';
  }

  void count_points(const io::BoxTable& kept) {
    const Rounded<float> boxes(kept.boxes());
    std::vector<std::int32_t> counts(kept.size());
    time("count", [&] {
      count_points_in_boxes(street_.scan().points(), boxes.view(), {}, counts, workspace_);
    });
    std::int64_t inside = 0;
    for (const std::int32_t count : counts) inside += count;
    summary_ += to_string(inside) + " points lie in the kept boxes; empty boxes: " +
                to_string(std::count(counts.begin(), counts.end(), 0)) + '\n';
  }

  std::string summary() const {
    return summary_ + "\nTimes are the best of " + to_string(repeats) + " calls on one thread (" +
           name_of(workspace_.tier()) + ").\n";
  }

 private:
  static constexpr int repeats = 10;  // the best of these has warm caches

  /// That of the object that a box overlaps most, or else of a building.
  Vector2<double> true_velocity(const Box<double>& box) const {
    Vector2<double> velocity{0, 0};
    double most = 0;
    for (std::int64_t row = 0; row < street_.truth.size(); ++row) {
      const double overlap = boxes_iou_bev(box, box_at(street_.truth.boxes(), row));
      if (overlap > most) velocity = street_.velocities[row];
      most = std::max(most, overlap);
    }
    return velocity;
  }

  /// Of each true object with its best box, among the objects that have one.
  std::string mean_iou(const io::BoxTable& boxes) {
    std::vector<BoxPair<double>> pairs;
    sparse_pairs(street_.truth.boxes(), boxes.boxes(), Measure::iou3d, 0, pairs, workspace_);
    std::map<std::int32_t, double> best;
    for (const BoxPair<double>& pair : pairs) best[pair.a] = std::max(best[pair.a], pair.value);
    double sum = 0;
    for (const auto& [object, iou] : best) sum += iou;
    return fixed(sum / std::max(1.0, static_cast<double>(best.size())), 2);
  }

  /// Starts the step's line with its name and time.
  template <class Step>
  void time(const std::string& name, const Step& step) {
    auto best = std::chrono::duration<double, std::micro>::max();
    for (int k = 0; k < repeats; ++k) {
      const auto start = std::chrono::steady_clock::now();
      step();
      best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    const std::string figure = fixed(best.count(), 0);
    const std::size_t used = std::min<std::size_t>(name.size() + figure.size(), 12);
    summary_ += "  " + name + std::string(13 - used, ' ') + figure + " us   ";
  }

  const Street& street_;
  Workspace workspace_;
  std::string summary_;
};

std::string draw_street(const Street& street, const io::BoxTable& tracks) {
  const Rounded<double> points(street.scan().points());
  BirdsEye picture;
  picture.title = "A simulated drive: what moves and how fast, from one second of LiDAR scans";
  picture.points = points.view();
  picture.window = Window{-31, -16.5, 31, 16.5};
  picture.layers = layers_by_label("tracks", tracks);
  picture.layers.push_back({"truth", street.truth, BoxLayer::Style::dashed, false});
  for (BoxLayer& layer : picture.layers) layer.has_headings = false;
  return draw(picture);
}

void write_clusters(const Street& street, const PointIds& point_ids, io::Output& output) {
  io::CsvWriter csv(output);
  csv.text("x").text("y").text("z").text("cluster").end_row();
  const View<const float> points = street.scan().points();
  for (std::int64_t row = 0; row < points.rows(); ++row) {
    if (point_ids[row] < 0) continue;
    for (const int axis : {0, 1, 2}) csv.number(points(row, axis));
    csv.integer(point_ids[row]).end_row();
  }
}

void save_street(const Street& street, const PointIds& point_ids, const std::string& folder,
                 io::OutputFiles& files) {
  std::error_code error;
  // These are names that a user's own data may have.
  for (const char* name :
       {"/scan.bin", "/clusters.csv", "/truth.csv", "/proposals.csv", "/drive"}) {
    if (std::filesystem::exists(io::through_new_folders(folder + name), error)) {
      throw Error(folder + name + ": exists already; give --save a new folder");
    }
  }
  io::write_scan(street.scan().points(), files.add(folder + "/scan.bin"));
  write_clusters(street, point_ids, files.add(folder + "/clusters.csv"));
  io::write_box_table(street.truth, files.add(folder + "/truth.csv"));
  io::write_box_table(street.proposals, files.add(folder + "/proposals.csv"));
  for (std::size_t k = 0; k < street.drive.size(); ++k)
    io::write_scan(street.drive[k].points(), files.add(folder + "/drive/" + to_string(k) + ".bin"));
  files.close();
}

void run_demo(const DemoArguments& arguments) {
  check_svg_path(arguments.output);
  const Street street = simulate_street(static_cast<std::uint32_t>(arguments.seed));
  Pipeline pipeline(street);
  const PointIds point_ids = pipeline.detect();
  const io::BoxTable tracks = pipeline.track();
  const io::BoxTable kept = pipeline.suppress();
  pipeline.score(kept);
  pipeline.count_points(kept);

  std::string report = "A simulated street: " + to_string(street.truth.size()) + " objects, " +
                       to_string(street.scan().size()) + " LiDAR points.\n\n" + pipeline.summary();
  io::OutputFiles files;
  if (!arguments.folder.empty()) {
    save_street(street, point_ids, arguments.folder, files);
    report += "Wrote scan.bin, clusters.csv, truth.csv, proposals.csv and drive/ in " +
              arguments.folder + ".\n";
  }
  io::write_file(arguments.output, draw_street(street, tracks));
  files.commit();
  if (arguments.output == "-") return;
  io::write_file("-", report + "Wrote " + arguments.output + "; open it in a browser.\n");
}

}  // namespace

void add_demo(Command& program) {
  Command command = program.add_command(
      "demo", "Run a simulated street from end to end",
      "Drives down a street with a simulated LiDAR, and draws what moves. In the last scan it "
      "also\n"
      "completes each object's box, suppresses a detector's noisy proposals and scores the rest.\n"
      "It needs no files.\n"
      "\n"
      "Example:\n"
      "  yawbox demo --save street");
  DemoArguments& arguments = command.on_run(run_demo);
  command.text("-o,--output", "FILE", arguments.output,
               "The SVG to write. Default: yawbox-demo.svg");
  command.text("--save", "FOLDER", arguments.folder,
               "Also write the scene's files, to try the other commands on");
  command.integer("--seed", "N", arguments.seed, 0, std::numeric_limits<std::uint32_t>::max(),
                  "Another number makes another street. Default: 1");
}

}  // namespace yawbox::tools
