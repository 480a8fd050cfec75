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
  protect_input(arguments.split, arguments.output);
  protect_input(arguments.read.calibration, arguments.output);
  const io::DataSet set(arguments.folder, arguments.split, arguments.read);
  check_output(set, arguments);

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
  add_read_options(command, arguments.read, Reads::both);
}

}  // namespace yawbox::tools
