#include <filesystem>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/input/inputs.hpp"
#include "cli/progress.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/objects.hpp"

namespace yawbox::tools {
namespace {

namespace fs = std::filesystem;
using std::int64_t;

struct Arguments {
  std::string folder;
  std::string output;
  std::string split;
  int64_t min_points = 5;
  int64_t scan_width = 4;
};

/// The folder that holds label_2/: the one given or, as in KITTI's download, its training/.
std::string frames_folder(const fs::path& given) {
  std::error_code error;
  if (!fs::is_directory(given, error)) throw Error(given.string() + ": is not a folder");
  for (const fs::path& folder : {given, given / "training"}) {
    if (fs::is_directory(folder / "label_2", error)) return folder;
  }
  throw Error(given.string() +
              ": has no label_2 folder; a KITTI folder holds velodyne, label_2 and calib");
}

/// The frames that have labels: all, or those of a split file. By rising number, each once.
std::vector<std::string> chosen_frames(const std::string& folder, const std::string& split) {
  const std::string labels = fs::path(folder) / "label_2";
  const std::vector<io::KittiFile> files = io::list_kitti_files(labels);
  if (files.empty()) throw Error(labels + ": holds no KITTI label file named like 000008.txt");
  std::vector<bool> is_chosen(files.size(), split.empty());
  if (!split.empty()) {
    for (const std::string& frame : io::read_kitti_split(split)) {
      const io::KittiFile* file = io::find_kitti_file(files, frame);
      if (file == nullptr) throw Error(split + ": frame " + io::quote(frame) + " has no labels");
      is_chosen[file - files.data()] = true;
    }
  }
  std::vector<std::string> frames;
  for (std::size_t k = 0; k < files.size(); ++k) {
    if (is_chosen[k]) frames.push_back(files[k].frame);
  }
  return frames;
}

/// Finds at once what would otherwise end a long run near its end.
void check_files(const std::string& folder, const std::vector<std::string>& frames,
                 const std::string& output) {
  std::error_code error;
  for (const std::string& frame : frames) {
    const io::KittiFramePaths paths = io::kitti_frame_paths(folder, frame);
    for (const std::string& path : {paths.scan, paths.calibration}) {
      if (!fs::exists(path, error)) throw Error(path + ": is missing, though the frame has labels");
    }
  }
  if (!fs::is_fifo(output, error)) const io::Output trial(output);
}

/// What became of each label's boxes.
class Summary {
 public:
  /// Also gives each label the spelling that it had first, so that "bus" joins "Bus".
  void add_labels(std::vector<std::string>& names) {
    for (std::string& name : names) {
      const std::int32_t label = labels_.id(name);
      name = labels_.names()[label];
    }
    rows_.resize(labels_.names().size());
  }

  void add_objects(const ObjectDatabase& objects, int64_t min_points) {
    const Scene& contents = objects.contents();
    for (int64_t object = 0; object < objects.size(); ++object) {
      Row& row = rows_[labels_.id(contents.label_names[contents.labels()(object)])];
      const int64_t points = objects.point_count(object);
      if (points >= min_points) {
        ++row.objects;
        row.points += points;
      } else {
        ++row.too_few_points;
      }
    }
  }

  void print() const {
    io::Output output;
    io::CsvWriter csv(output);
    csv.text("label").text("objects").text("points").text("too_few_points").end_row();
    for (std::size_t label = 0; label < rows_.size(); ++label) {
      const Row& row = rows_[label];
      if (row.objects + row.too_few_points == 0) continue;
      csv.text(labels_.names()[label]).integer(row.objects).integer(row.points);
      csv.integer(row.too_few_points).end_row();
    }
    output.commit();
  }

 private:
  struct Row {
    int64_t objects = 0;
    int64_t points = 0;
    int64_t too_few_points = 0;
  };

  io::Categories labels_ = io::Categories::for_labels();
  std::vector<Row> rows_;
};

ObjectDatabase cut_frames(const std::string& folder, const std::vector<std::string>& frames,
                          const Arguments& arguments, Summary& summary) {
  ObjectDatabase database;
  Workspace workspace;
  Progress progress("cutting frames");
  int64_t done = 0;
  for (const std::string& frame : frames) {
    progress.update(done++, static_cast<int64_t>(frames.size()));
    Scene scene = io::read_kitti_frame(folder, frame, static_cast<int>(arguments.scan_width)).scene;
    if (scene.box_count() == 0) continue;
    summary.add_labels(scene.label_names);
    const ObjectDatabase objects = cut_boxes(scene, {}, workspace);
    summary.add_objects(objects, arguments.min_points);
    try {
      database.append(objects.with_min_points(arguments.min_points));
    } catch (const Error& error) {
      throw Error(io::kitti_frame_paths(folder, frame).labels +
                  ": is unlike the files before it: " + error.what());
    }
    if (database.contents().point_count() * arguments.scan_width * 4 > io::max_file_bytes) {
      throw Error(arguments.output + ": would be larger than the limit of " +
                  std::to_string(io::max_file_bytes >> 30) +
                  " GiB; take fewer frames with --split");
    }
  }
  return database;
}

void run(const Arguments& arguments) {
  if (arguments.output == "-" || arguments.output.empty()) {
    throw UsageError("--output must name a file; standard output gets the summary");
  }
  const std::string folder = frames_folder(arguments.folder);
  // The frames that a split leaves out are the user's data too.
  for (const char* part : {"velodyne", "calib", "label_2"}) {
    std::error_code error;
    for (fs::directory_iterator entry(fs::path(folder) / part, error), end; !error && entry != end;
         entry.increment(error)) {
      protect_input(entry->path(), arguments.output);
    }
  }
  protect_input(arguments.split, arguments.output);
  const std::vector<std::string> frames = chosen_frames(folder, arguments.split);
  check_files(folder, frames, arguments.output);

  Summary summary;
  const ObjectDatabase database = cut_frames(folder, frames, arguments, summary);
  if (database.size() == 0) {
    throw Error(folder + ": has no labelled object with at least " +
                std::to_string(arguments.min_points) + " points, so nothing was written");
  }
  io::Output output(arguments.output);
  io::write_objects(database, output);
  output.close();
  summary.print();
  output.commit();
}

}  // namespace

void add_cut(Command& program) {
  Command command = program.add_command(
      "cut", "Build a database of objects from KITTI frames",
      "Stores each labelled box with the points in it, for paste, and prints what it kept.\n"
      "\n"
      "Example:\n"
      "  yawbox cut kitti/training -o objects.db --split kitti/ImageSets/train.txt");
  Arguments& arguments = command.on_run(run);
  command.text("KITTI_DIR", "", arguments.folder, "A folder with velodyne, label_2 and calib")
      .required();
  command.text("-o,--output", "FILE", arguments.output, "The database to write").required();
  command.integer("--min-points", "N", arguments.min_points, 0, max_count,
                  "Leave out objects with fewer points. Default: 5");
  command.text("--split", "FILE", arguments.split, "Take only these frames, one number a line");
  command.integer("--scan-width", "N", arguments.scan_width, 3, 1024,
                  "Floats per point in the scans. Default: 4");
}

}  // namespace yawbox::tools
