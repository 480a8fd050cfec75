// The speed of matching and tracking, and the accuracy of `BoxFilter` on fits.

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <vector>

#include "harness.hpp"
#include "support/traffic.hpp"
#include "yawbox/fitting.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/matching.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/tracker.hpp"

namespace yawbox::bench {
namespace {

using Solid = Box<double>;

/// What a shell command prints.
std::string output_of(const std::string& command) {
  std::FILE* const pipe = ::popen(command.c_str(), "r");  // NOLINT(cert-env33-c): it needs pipes
  if (pipe == nullptr) throw std::runtime_error("cannot run " + command);
  std::string text = io::read_file("/dev/fd/" + std::to_string(::fileno(pipe)));
  if (::pclose(pipe) != 0) throw std::runtime_error(command + " failed");
  return text;
}

std::string shell_word(const std::string& path) {
  std::string word = "'";
  for (const char c : path) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + '\'';
}

/// Cars that circle on the spot at 3 m/s, one to 100 square metres. A twentieth are missed.
class Traffic {
 public:
  explicit Traffic(int count) : scores_(test::uniform_scores(count, 1)) {
    const test::Table<float> cars = test::parked_cars(count, 10 * std::sqrt(count), 1);
    test::Random random(1);
    for (int frame = 0; frame < period; ++frame) {
      for (int row = 0; row < count; ++row) {
        Solid car = box_cast<double>(box_at(cars.view(), row));
        car.yaw += 2 * pi * frame / period;
        car.x += radius * std::sin(car.yaw) + random.normal(0.1);
        car.y -= radius * std::cos(car.yaw) + random.normal(0.1);
        if (random.below(20) == 0) car.x = NAN;
        frames_[frame].push_back(box_cast<float>(car));
      }
    }
  }

  const std::vector<Box<float>>& frame(int index) const { return frames_[index % period]; }

  /// A whole round, so that each timed call holds its share of the work that is done now and then.
  void track() {
    for (int k = 0; k < period; ++k, ++next_) {
      keep(tracker_.update(frame(next_), {0.1 * next_, Pose(), scores_, {}}).data());
    }
  }

 private:
  static constexpr int period = 100;
  static constexpr double radius = 5;

  std::array<std::vector<Box<float>>, period> frames_;
  std::vector<float> scores_;
  Tracker tracker_;
  int next_ = 0;
};

/// People who walk `spacing` metres apart, and are out of sight for two seconds.
void frame_after_gap(int spacing) {
  constexpr int side = 32;
  constexpr int gap_frame = 28;
  const std::vector<float> scores = test::uniform_scores(std::int64_t{side} * side, 1);
  Tracker tracker;
  double usual = HUGE_VAL, after_gap = HUGE_VAL;
  for (int trial = 0; trial < 20; ++trial, tracker.reset()) {
    for (int frame = 0; frame <= gap_frame; frame = frame == 8 ? gap_frame : frame + 1) {
      test::Random walks(1), noise(frame);
      std::vector<Box<float>> boxes;
      for (int k = 0; k < side * side; ++k) {
        const auto place = [&](int cell) {
          return spacing * cell + walks.normal(0.03) * frame + noise.normal(0.05);
        };
        boxes.push_back(
            box_cast<float>(Solid{place(k % side), place(k / side), 0, 0.6, 0.6, 1.7, 0}));
      }
      const auto start = std::chrono::steady_clock::now();
      keep(tracker.update(boxes, {0.1 * frame, {}, scores, {}}).data());
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      if (frame == 8) usual = std::min(usual, time.count());
      if (frame == gap_frame) after_gap = std::min(after_gap, time.count());
    }
  }
  report("`Tracker`, 1,024 people " + std::to_string(spacing) + " m apart, after a gap of 2 s",
         after_gap, "a usual frame", usual, within(5));
}

void speed() {
  Traffic many(1000);
  Traffic few(100);
  compare(
      "`Tracker`, 100 frames of 1,000 objects", [&] { many.track(); },
      {"100 objects", [&] { few.track(); }}, within(13));
  for (const int spacing : {1, 3, 10}) frame_after_gap(spacing);

  Workspace workspace;
  std::vector<std::int32_t> partners(1000);
  std::vector<float> matrix(partners.size() * partners.size());
  const MatchBoxesOptions options{Measure::giou3d, -0.2, MatchMethod::optimal, {}, {}};
  compare("`match_boxes`, 1,000 x 1,000, optimal by GIoU",
          [&] { match_boxes(many.frame(0), many.frame(1), options, partners, workspace); },
          {"our GIoU matrix alone", [&] {
             measure_boxes(many.frame(0), many.frame(1), Measure::giou3d,
                           View<float>(matrix.data(), 1000, 1000), workspace);
           }});
}

void whole_command() {
  const std::string work = "`yawbox track`, KITTI tracking 0020";
  const auto archive = real_file("tracking/kitti-tracking.tar.xz", work);
  if (!archive) return;
  std::string folder = output_of("mktemp -d");
  folder.pop_back();
  output_of("tar xf " + shell_word(*archive) + " -C " + shell_word(folder));
  const auto command = [&](const std::string& words) {
    return [line = "cd " + shell_word(folder) + "/0020 && exec " + shell_word(YAWBOX_PROGRAM) +
                   words] { output_of(line + " > /dev/null"); };
  };
  compare(work, command(" track detections.csv --poses poses.txt --rate 10"),
          {"`yawbox nms`", command(" nms detections.csv -t 0.1")}, within(3));
  std::filesystem::remove_all(folder);
}

void drive_bys() {
  using test::DriveByErrors;
  std::printf(
      "\n| worst of 100 simulated drives | yaw step | yaw error | centre step | centre step of the "
      "fits | speed error |\n|---|---|---|---|---|---|\n");
  std::uint64_t seed = 1;
  for (const test::Manoeuvre manoeuvre : test::all_manoeuvres) {
    std::vector<DriveByErrors> drives(100);
    for (DriveByErrors& drive : drives) drive = test::drive_by(manoeuvre, seed++);
    std::printf("| %s |", test::name_of(manoeuvre));
    for (const auto figure :
         {&DriveByErrors::yaw_step, &DriveByErrors::yaw, &DriveByErrors::centre_step,
          &DriveByErrors::raw_centre_step, &DriveByErrors::speed}) {
      double worst = 0;
      for (const DriveByErrors& drive : drives) worst = std::max(worst, drive.*figure);
      std::printf(" %.2f |", worst);
    }
    std::printf("\n");
  }
}

/// One frame of a labelled vehicle, in the fixed frame.
struct Sighting {
  double time;
  int scan;
  bool is_car;
  SizePrior prior;
  Solid label;
  Observation<double> seen;
};
using Tracks = std::map<std::string, std::vector<Sighting>>;

std::map<std::string, Pose> read_scan_poses(const std::string& path) {
  // As points, the translations are numbers and the rest is text.
  io::ReadOptions options;
  options.columns = {{"x", {"tx"}}, {"y", {"ty"}}, {"z", {"tz"}}, {"frame", {"sequence", "scan"}}};
  const io::PointTable table = io::read_points(path, options);
  std::map<std::string, Pose> poses;
  for (std::int64_t row = 0; row < table.size(); ++row) {
    std::array<double, 12> matrix{};
    for (int k = 0; k < 12; ++k) {
      const std::string name = 'r' + std::to_string(k / 4) + std::to_string(k % 4);
      matrix[k] = k % 4 == 3
                      ? table.points()(row, k / 4)
                      : io::parse_number((*io::find_column(table.columns, name))[row]).value();
    }
    poses.emplace((*io::find_column(table.columns, "frame"))[row], matrix);
  }
  return poses;
}

Tracks read_tracks(const std::string& folder) {
  const auto unpacked = [&](const char* name) {
    return output_of("xz -dc " + shell_word(folder + name));
  };
  const io::PointTable cloud = io::parse_point_table(unpacked("/points.csv.xz"), "points");
  io::ReadOptions options;
  options.all_frames = true;
  const io::BoxTable truth = io::parse_box_table(unpacked("/truth.csv.xz"), "truth", options);
  const std::map<std::string, Pose> poses = read_scan_poses(folder + "/poses.csv");
  Workspace workspace;
  Tracks tracks;
  std::int64_t end = 0;
  for (std::int64_t row = 0; row < truth.size(); ++row) {
    const auto field = [&](const char* name) {
      return std::string((*io::find_column(truth.columns, name))[row]);
    };
    const View<const double> points = cloud.points().middle_rows(end, std::stoi(field("points")));
    end += points.rows();
    if (field("time").empty()) continue;
    const Pose& pose = poses.at(field("sequence") + '/' + field("scan"));
    Observation<double> seen =
        observe_box(points, fit_box(points, {}, workspace).value(), {}, workspace);
    seen.box = transform_box(seen.box, pose);
    seen.body = transform_box(seen.body, pose);
    seen.sensor = {pose.translation().x, pose.translation().y};
    // Europe's cars are smaller than America's.
    const SizePrior prior = field("source") == "kitti_drive" ? SizePrior{3.9, 1.6} : SizePrior{};
    tracks[field("track")].push_back({std::stod(field("time")), std::stoi(field("scan")),
                                      field("label") == "car", prior,
                                      transform_box(box_at(truth.boxes(), row), pose), seen});
  }
  return tracks;
}

/// `start` makes a function that gives a box for each sighting of one track in turn.
template <class Start>
void report_tracks(const char* name, const Tracks& tracks, const Start& start) {
  constexpr std::size_t settling_frames = 5;
  constexpr double small_move = 0.36;
  constexpr double small_turn = 4 * pi / 180;
  double cars = 0, iou = 0, sideways = 0, steps = 0, small_moves = 0, small_turns = 0;
  for (const auto& [id, sightings] : tracks) {
    auto box_for = start();
    std::array<double, 3> last_error{};
    for (std::size_t k = 0; k < sightings.size(); ++k) {
      const Sighting& now = sightings[k];
      CompletionOptions options;
      options.sensor = now.seen.sensor;
      options.prior = now.prior;
      const Solid box = complete_box(box_for(now), options).completed;
      const std::array error{box.x - now.label.x, box.y - now.label.y, box.yaw - now.label.yaw};
      if (now.is_car) {
        ++cars;
        iou += boxes_iou_bev(box, now.label);
        sideways += std::abs(std::remainder(error[2], pi)) > pi / 4 ? 1 : 0;
      }
      // A step of the error is a step of the box, less the label's own.
      if (k >= settling_frames && now.scan == sightings[k - 1].scan + 1) {
        ++steps;
        small_moves +=
            std::hypot(error[0] - last_error[0], error[1] - last_error[1]) < small_move ? 1 : 0;
        small_turns += std::abs(std::remainder(error[2] - last_error[2], pi)) < small_turn ? 1 : 0;
      }
      last_error = error;
    }
  }
  std::printf("| %s | %.3f | %.1f%% | %.1f%% | %.1f%% |\n", name, iou / cars, 100 * sideways / cars,
              100 * small_moves / steps, 100 * small_turns / steps);
}

void real_clusters() {
  const auto folder = real_file("lidar/clusters", "`BoxFilter` on real clusters");
  if (!folder) return;
  const Tracks tracks = read_tracks(*folder);
  std::printf(
      "\n| real clusters, completed | cars' BEV IoU | cars sideways | centre steps under 0.36 m | "
      "yaw steps under 4 degrees |\n|---|---|---|---|---|\n");
  report_tracks("single frames", tracks,
                [] { return [](const Sighting& now) { return now.seen.box; }; });
  report_tracks("`BoxFilter`", tracks, [] {
    return [filter = BoxFilter()](const Sighting& now) mutable {
      return filter.update(now.time, now.seen).value().box;
    };
  });
}

}  // namespace

void tracking() {
  speed();
  whole_command();
  real_clusters();
  drive_bys();
}

}  // namespace yawbox::bench
