// Whole runs of the program, from start to exit, with their files in the page cache.

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness.hpp"
#include "support/workloads.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::bench {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Runs a command with its stdout sent to `output`. Returns its peak memory in bytes.
std::int64_t run(Words words, const std::string& output = "/dev/null") {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0666);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  rusage usage{};
  if (error != 0 || wait4(child, &status, 0, &usage) != child || status != 0) {
    throw std::runtime_error(words.front() + " failed");
  }
  return usage.ru_maxrss * 1024;
}

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(fs::temp_directory_path() / "yawbox-bench-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code error;
    fs::remove_all(path_, error);
  }

  std::string operator/(const std::string& name) const { return path_ + '/' + name; }

 private:
  std::string path_;
};

void real_kitti(const TemporaryFolder& folder) {
  const std::string work = "`eval kitti`, 1885 real frames, all metrics";
  const auto archive = real_file("kitti/kitti_open.tar.xz", work);
  if (!archive) return;
  const std::string set = archive->substr(0, archive->rfind(".tar.xz"));
  run({"tar", "xf", *archive, "-C", folder / "."});
  Words cat = {"cat"};
  for (const char* part : {"label_2", "results"}) {
    for (const io::KittiFile& file : io::list_kitti_files(folder / part)) cat.push_back(file.path);
  }
  const Words eval = {YAWBOX_PROGRAM,     "eval",     "kitti", folder / "label_2",
                      folder / "results", "--format", "csv"};
  compare(
      work, [&] { run(eval); }, {"`cat` of the files to /dev/null", [&] { run(cat); }}, within(4));
  run(eval, folder / "kitti.csv");
  require_agreement(io::read_file(folder / "kitti.csv") == io::read_file(set + "_expected.csv"),
                    work);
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

/// The AP in the last row of a CSV report.
double mean_ap(const std::string& path) {
  const std::string text = io::read_file(path);
  return std::stod(text.substr(text.find("mean,all,,") + 10));
}

void long_drive(const TemporaryFolder& folder) {
  const std::string work = "`eval boxes`, 100,000 frames, 5 million predictions";
  const Words whole = write_drive(folder, 100'000);
  const Words tenth = write_drive(folder, 10'000);
  std::int64_t peak = 0;
  compare(
      work, [&] { peak = run(whole, folder / "whole.csv"); },
      {"ours on a tenth", [&] { run(tenth, folder / "tenth.csv"); }}, within(13));
  // Both are drawn from one distribution.
  require_agreement(std::abs(mean_ap(folder / "whole.csv") - mean_ap(folder / "tenth.csv")) < 1,
                    work);
  const double gigabytes = static_cast<double>(peak) / 1e9;
  std::printf("| the same, peak memory | %.2f GB | | | | 2 GB, %s |\n", gigabytes,
              gigabytes < 2 ? "met" : "MISSED");
}

}  // namespace

void evaluation() {
  const TemporaryFolder folder;
  real_kitti(folder);
  long_drive(folder);
}

}  // namespace yawbox::bench
