// Whole runs of the program, from start to exit, with their files in the page cache.

#include <cmath>
#include <string>
#include <vector>

#include "benchmark_files.hpp"
#include "harness.hpp"
#include "processes.hpp"
#include "support/workloads.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::bench {
namespace {

void real_kitti(const TemporaryFolder& folder) {
  const std::string work = "`eval kitti`, 1885 real frames, all metrics";
  const auto archive = real_file("kitti/kitti_open.tar.xz", work);
  if (!archive) return;
  const std::string set = archive->substr(0, archive->rfind(".tar.xz"));
  run({"tar", "xf", *archive, "-C", folder / "."});
  Words cat = {"cat"};
  for (const char* part : {"label_2", "results"}) {
    for (const io::FrameFile& file : io::list_kitti_files(folder / part)) cat.push_back(file.path);
  }
  const Words eval = {YAWBOX_PROGRAM,     "eval",     "kitti", folder / "label_2",
                      folder / "results", "--format", "csv"};
  compare(
      work, [&] { run(eval); }, {"`cat` of the files to /dev/null", [&] { run(cat); }}, within(4));
  run(eval, folder / "kitti.csv");
  require_agreement(io::read_file(folder / "kitti.csv") == io::read_file(set + "_expected.csv"),
                    work);

  for (const char* kind : {"kitti", "boxes"}) {
    const Words two = {YAWBOX_PROGRAM,    "eval", kind, folder / "label_2", folder / "results",
                       folder / "results"};
    Words plain = two;
    plain.emplace_back("--resamples=0");
    compare(std::string("`eval ") + kind + "`, two sets of them, with 1,000 resamples",
            [&] { run(two); }, {"without", [&] { run(plain); }});
  }
}

/// 100 cars that drive round and round, and tracks that are a little off and change their ids now
/// and then. Returns the command that scores them.
Words write_tracks(const TemporaryFolder& folder, int frames) {
  const test::Table<float> cars = test::parked_cars(100, 139, 1);
  Words command = {YAWBOX_PROGRAM, "eval", "tracks", "--format", "csv"};
  for (const int side : {0, 1}) {
    io::Output file(
        command.emplace_back(folder / ("tracks" + std::to_string(frames + side) + ".csv")));
    file.write("frame,track,x,y,z,dx,dy,dz,yaw\n");
    io::CsvWriter csv(file);
    test::Random random(1);
    for (int frame = 0; frame < frames; ++frame) {
      for (int i = 0; i < cars.rows; ++i) {
        csv.integer(frame).integer(i + cars.rows * ((frame + i) / (side == 0 ? 200 : 70)));
        for (int col = 0; col < 7; ++col) {
          const double way = col < 2 ? 5 * std::sin(0.1 * frame + i + col) : 0;
          csv.number(static_cast<float>(cars[i][col] + way + side * random.uniform(-0.2, 0.2)));
        }
        csv.end_row();
      }
    }
    file.commit();
  }
  return command;
}

/// Frames of 20 objects in three classes and 50 predictions, a third of them near an object. The
/// numbers have all the digits of float32. Returns the command that scores them.
Words write_drive(const TemporaryFolder& folder, int frames) {
  constexpr int objects = 20;
  constexpr const char* labels[] = {"Car", "Van", "Truck"};
  const std::string name = folder / std::to_string(frames);
  io::Output truth_file(name + "-truth.csv");
  io::Output found_file(name + "-predictions.csv");
  truth_file.write("frame,label,x,y,z,dx,dy,dz,yaw\n");
  found_file.write("frame,label,x,y,z,dx,dy,dz,yaw,score\n");
  io::CsvWriter truth(truth_file);
  io::CsvWriter found(found_file);
  test::Random random(1);
  for (int frame = 0; frame < frames; ++frame) {
    const test::Table<float> cars = test::parked_cars(50 + objects, 139, frame);
    for (int i = 0; i < objects; ++i) {
      truth.integer(frame).text(labels[i % 3]);
      for (int col = 0; col < 7; ++col) truth.number(cars[i][col]);
      truth.end_row();
    }
    for (int i = objects; i < cars.rows; ++i) {
      const bool is_near = random.below(3) == 0;
      const int source = is_near ? random.below(objects) : i;
      found.integer(frame).text(labels[source % 3]);
      for (int col = 0; col < 7; ++col) {
        found.number(static_cast<float>(cars[source][col] + random.uniform(-0.2, 0.2)));
      }
      found.number(static_cast<float>(random.uniform(0, is_near ? 1 : 0.5))).end_row();
    }
  }
  truth_file.commit();
  found_file.commit();
  return {YAWBOX_PROGRAM, "eval", "boxes", name + "-truth.csv", name + "-predictions.csv",
          "--format",     "csv"};
}

/// The number that follows `label` in a file.
double number_after(const std::string& label, const std::string& path) {
  const std::string text = io::read_file(path);
  return std::stod(text.substr(text.find(label) + label.size()));
}

/// Times a command against itself on a tenth of the input, and returns its peak memory. Both inputs
/// are drawn from one distribution, so the scores after `label` must be within `tolerance`.
std::int64_t compare_with_tenth(const std::string& work, const Words& whole, const Words& tenth,
                                const char* label, double tolerance,
                                const TemporaryFolder& folder) {
  std::int64_t peak = 0;
  compare(
      work, [&] { peak = run(whole, folder / "whole.csv").peak_bytes; },
      {"ours on a tenth", [&] { run(tenth, folder / "tenth.csv"); }}, within(13));
  const auto score = [&](const char* file) { return number_after(label, folder / file); };
  require_agreement(std::abs(score("whole.csv") - score("tenth.csv")) < tolerance, work);
  return peak;
}

void long_drive(const TemporaryFolder& folder) {
  const std::int64_t peak = compare_with_tenth(
      "`eval boxes`, 100,000 frames, 5 million predictions", write_drive(folder, 100'000),
      write_drive(folder, 10'000), "mean,all,,", 1, folder);
  report_memory(peak, 2);
}

void long_tracks(const TemporaryFolder& folder) {
  const std::int64_t peak = compare_with_tenth("`eval tracks`, 10,000 frames of 100 objects",
                                               write_tracks(folder, 10'000),
                                               write_tracks(folder, 1'000), "mean,all,", 3, folder);
  report_memory(peak, 0.5);
}

/// One frame of boxes in a line along y, each of which is its own prediction.
void long_frame(const TemporaryFolder& folder) {
  const auto write = [&](int count) -> Words {
    const std::string path = folder / ("line" + std::to_string(count) + ".csv");
    std::string text = "x,y,z,dx,dy,dz,yaw\n";
    for (int k = 0; k < count; ++k) text += "0," + std::to_string(6 * k) + ",0,4,2,2,0\n";
    io::write_file(path, text);
    return {YAWBOX_PROGRAM, "eval", "boxes", path, path, "--mode=distance", "--format=csv"};
  };
  compare_with_tenth("`eval boxes --mode distance`, 200,000 in a line", write(200'000),
                     write(20'000), "mean,all,,", 1, folder);
}

/// The best of three runs of each, in turns: these are too long for more. Command k writes to
/// `output` with k appended.
std::vector<Cost> measure(const std::vector<Words>& commands, const std::string& output) {
  std::vector<Cost> costs(commands.size(), {HUGE_VAL, 0});
  for (int round = 0; round < 3; ++round) {
    for (std::size_t k = 0; k < commands.size(); ++k) {
      const Cost cost = run(commands[k], output + std::to_string(k));
      if (cost.seconds < costs[k].seconds) costs[k] = cost;
    }
  }
  return costs;
}

void nuscenes() {
  const TemporaryFolder folder;
  const auto write = [&](int samples) -> Words {
    const std::string root = folder / std::to_string(samples);
    write_nuscenes_files(root, samples);
    return {YAWBOX_PROGRAM, "eval", "nuscenes", root + "/v1.0-trainval", root + "/results.json"};
  };
  const std::vector<Cost> costs = measure({write(6019), write(600)}, folder / "out");
  const std::string work = "`eval nuscenes`, 6,019 samples x 500 predictions, with the tables";
  report(work, costs[0].seconds, "ours on 600 samples", costs[1].seconds, within(12));
  report_memory(costs[0].peak_bytes, 3);
  // Both are drawn from one distribution.
  require_agreement(
      std::abs(number_after("NDS", folder / "out0") - number_after("NDS", folder / "out1")) < 0.02,
      work);
}

void waymo() {
  const TemporaryFolder folder;
  const auto write = [&](int frames, int predictions, bool with_tables) -> Words {
    const std::string name = folder / (std::to_string(frames) + 'x' + std::to_string(predictions));
    write_waymo_files(name, frames, predictions, with_tables);
    return {YAWBOX_PROGRAM, "eval", "waymo", name + "-truth.bin", name + "-predictions.bin"};
  };
  const Words whole = write(40'000, 100, true);
  Words let = whole;
  let.emplace_back("--mode=let");
  const Words boxes = {YAWBOX_PROGRAM,
                       "eval",
                       "boxes",
                       folder / "40000x100-truth.csv",
                       folder / "40000x100-predictions.csv",
                       "-t0.5,VEHICLE=0.7"};
  const std::vector<Cost> costs = measure(
      {whole, boxes, write(40'000, 500, false), write(4'000, 100, false), let}, folder / "out");
  const std::string work = "`eval waymo`, 40,000 frames x 100 predictions";
  report(work, costs[0].seconds, "`eval boxes` on them as tables", costs[1].seconds, within(2));
  report_memory(costs[0].peak_bytes, 1.5);
  report(work, costs[0].seconds, "ours on a tenth", costs[3].seconds, within(12));
  report("the same with 500 predictions a frame", costs[2].seconds, "100", costs[0].seconds,
         within(6));
  report("the same with 100, `--mode let`", costs[4].seconds, "`3d`", costs[0].seconds, {});
  const auto mean_ap = [&](const char* file) {
    return number_after("mean        all", folder / file);
  };
  require_agreement(std::abs(mean_ap("out0") - mean_ap("out3")) < 0.02, work);
}

}  // namespace

void evaluation() {
  const TemporaryFolder folder;
  real_kitti(folder);
  long_drive(folder);
  long_tracks(folder);
  long_frame(folder);
  nuscenes();
  waymo();
}

}  // namespace yawbox::bench
