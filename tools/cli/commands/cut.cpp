#include <filesystem>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/inputs.hpp"
#include "cli/progress.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/scene.hpp"

namespace yawbox::tools {
namespace {

namespace fs = std::filesystem;
using std::int64_t;

struct CutArguments {
  std::string folder;
  std::string output;
  std::string split;
  bool all_frames = false;
  int64_t min_points = 5;
  io::ReadOptions read;
};

/// Finds at once what would otherwise end a long run at its end.
void check_output(const io::DataSet& set, const CutArguments& arguments) {
  // The frames that a split leaves out are the user's data too.
  for (const std::string& folder : set.folders()) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      protect_input(entry->path(), arguments.output);
    }
  }
  std::error_code error;
  if (!fs::is_fifo(arguments.output, error)) const io::Output trial(arguments.output);
}

/// Whether the file is a list with one of the set's frames.
bool lists_a_frame(const std::string& path, const io::DataSet& set, const CutArguments& arguments) {
  auto frames = io::Categories::for_frames();
  for (const io::FolderPart& part : set.frames()) frames.id(part.frame);
  try {
    for (const std::string& frame : io::read_kitti_split(path, arguments.read.encoding)) {
      if (static_cast<std::size_t>(frames.id(frame)) < set.frames().size()) return true;
    }
  } catch (const Error&) {  // It is something else, then.
  }
  return false;
}

/// Objects that are pasted from validation frames into training flatter every later score.
void refuse_validation_frames(const io::DataSet& set, const CutArguments& arguments) {
  std::error_code error;
  const fs::path root = fs::canonical(fs::path(set.folders().front()).parent_path(), error);
  for (const fs::path& base : {root, root.filename() == "training" ? root.parent_path() : root}) {
    for (const char* folder : {"ImageSets", "splits", "split", ""}) {
      for (fs::directory_iterator entry(base / folder, error), end; !error && entry != end;
           entry.increment(error)) {
        const std::string path = entry->path();
        const bool is_named =
            equal_ignoring_case(entry->path().stem().string().substr(0, 3), "val") ||
            io::has_extension(path, "_val.txt");
        if (!is_named || !io::has_extension(path, ".txt") || !lists_a_frame(path, set, arguments))
          continue;
        throw UsageError(path +
                         " lists validation frames, whose objects must stay out of training; give "
                         "--split with the list of training frames, or --all-frames to take all");
      }
    }
  }
}

/// What became of each label's boxes.
class Summary {
 public:
  explicit Summary(const std::vector<std::string>& names) : names_(names), rows_(names.size()) {}

  void add_objects(const ObjectDatabase& objects, int64_t min_points) {
    const Scene& contents = objects.contents();
    for (int64_t object = 0; object < objects.size(); ++object) {
      Row& row = rows_[contents.labels()(object)];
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
      csv.text(names_[label]).integer(row.objects).integer(row.points);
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

  const std::vector<std::string>& names_;
  std::vector<Row> rows_;
};

ObjectDatabase cut_frames(const io::DataSet& set, const CutArguments& arguments, Summary& summary) {
  ObjectDatabase database;
  Workspace workspace;
  Progress progress("cutting frames");
  const auto count = static_cast<int64_t>(set.frames().size());
  for (int64_t frame = 0; frame < count; ++frame) {
    progress.update(frame, count);
    const Scene scene = set.scene(frame);
    if (scene.box_count() == 0) continue;
    const ObjectDatabase objects = cut_boxes(scene, {}, workspace);
    summary.add_objects(objects, arguments.min_points);
    try {
      database.append(objects.with_min_points(arguments.min_points));
    } catch (const Error& error) {
      throw Error(set.frames()[frame].path + ": is unlike the files before it: " + error.what());
    }
    int64_t width = 3;
    for (const auto& column : scene.point_columns()) width += column.second.width();
    if (database.contents().point_count() * width * int64_t{sizeof(float)} > io::max_file_bytes) {
      throw Error(arguments.output + ": would be larger than the limit of " +
                  std::to_string(io::max_file_bytes >> 30) +
                  " GiB; take fewer frames with --split");
    }
  }
  return database;
}

void run_cut(const CutArguments& arguments) {
  if (arguments.output == "-" || arguments.output.empty()) {
    throw UsageError("--output must name a file; standard output gets the summary");
  }
  if (arguments.all_frames && !arguments.split.empty())
    throw UsageError("--split and --all-frames exclude each other");
  protect_input(arguments.split, arguments.output);
  protect_input(arguments.read.calibration, arguments.output);
  const io::DataSet set(arguments.folder, arguments.split, arguments.read);
  check_output(set, arguments);
  if (arguments.split.empty() && !arguments.all_frames) refuse_validation_frames(set, arguments);

  Summary summary(set.label_names());
  const ObjectDatabase database = cut_frames(set, arguments, summary);
  if (database.size() == 0) {
    throw Error(arguments.folder + ": has no labelled object with at least " +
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
      "cut", "Build a database of objects from labelled scans",
      "Stores each labelled box with the points in it, for paste, and prints what it kept.\n"
      "\n"
      "Example:\n"
      "  yawbox cut kitti/training -o objects.db --split kitti/ImageSets/train.txt");
  CutArguments& arguments = command.on_run(run_cut);
  command
      .text("FOLDER", "", arguments.folder,
            "With velodyne, label_2 and calib, or points and labels")
      .required();
  command.text("-o,--output", "FILE", arguments.output, "The database to write").required();
  command.integer("--min-points", "N", arguments.min_points, 0, max_count,
                  "Leave out objects with fewer points. Default: 5");
  command.text("--split", "FILE", arguments.split, "Take only these frames, one name a line");
  command.flag("--all-frames", arguments.all_frames, "Take the frames listed for validation too");
  add_read_options(command, arguments.read, Reads::both);
}

}  // namespace yawbox::tools
