#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "cli/inputs.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox::tools {
namespace {

using std::int32_t;
using std::int64_t;
using std::to_string;

struct PasteArguments {
  std::string scan;
  std::string boxes;
  std::string objects;
  std::vector<std::string> targets;
  std::string output;
  int64_t seed = -1;
  bool ignore_existing = false;
  SceneOptions scene;
};

struct Target {
  std::string label;
  int64_t count;
};

/// Between the labels of a database and the texts of a table.
class ObjectLabels {
 public:
  explicit ObjectLabels(const Scene& objects) : objects_(objects) {
    for (int64_t row = 0; row < objects.box_count(); ++row) {
      const int32_t label = objects.labels()(row);
      if (row > 0 && label == objects.labels()(row - 1)) continue;
      if (static_cast<std::size_t>(texts_.id(name(label))) == labels_.size())
        labels_.push_back(label);
    }
  }

  std::string name(int32_t label) const {
    const std::vector<std::string>& names = objects_.label_names;
    return static_cast<std::size_t>(label) < names.size() ? names[label] : to_string(label);
  }
  /// Nothing if no object has such a label.
  std::optional<int32_t> find(std::string_view text) {
    const std::size_t id = texts_.id(text);
    return id < labels_.size() ? std::optional(labels_[id]) : std::nullopt;
  }
  /// Whether no label is a number, so that what a table's number means is anyone's guess.
  bool are_words() const {
    return std::none_of(labels_.begin(), labels_.end(),
                        [&](int32_t label) { return io::parse_number(name(label)); });
  }
  /// For messages.
  std::string list() const {
    std::vector<std::string> names(labels_.size());
    std::transform(labels_.begin(), labels_.end(), names.begin(),
                   [&](int32_t label) { return io::quote(name(label)); });
    return detail::join(names);
  }

 private:
  const Scene& objects_;
  io::Categories texts_ = io::Categories::for_labels();
  std::vector<int32_t> labels_;
};

std::vector<Target> parse_targets(const std::vector<std::string>& texts) {
  std::vector<Target> targets;
  for (const std::string& text : texts) {
    // A label may hold a comma, so an item ends at the first one after its sign.
    for (std::size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
      end = std::min(text.find(',', text.find('=', begin)), text.size());
      const auto [label, value] = parse_assignment(text.substr(begin, end - begin));
      const double count = io::parse_number(value).value_or(-1);
      if (label.empty() || !(count >= 0 && count <= max_count) || count != std::floor(count)) {
        throw UsageError("--target takes a label and a count, such as Car=15, but is " +
                         io::quote(text));
      }
      targets.push_back({label, static_cast<int64_t>(count)});
    }
  }
  return targets;
}

std::vector<PasteTarget> resolve(const std::vector<Target>& targets, ObjectLabels& labels,
                                 const std::string& path) {
  std::vector<PasteTarget> resolved;
  for (const Target& target : targets) {
    const std::optional<int32_t> label = labels.find(target.label);
    if (!label) {
      throw Error(path + ": has no object labelled " + io::quote(target.label) + ", only " +
                  labels.list());
    }
    for (const PasteTarget& earlier : resolved) {
      if (earlier.label != *label) continue;
      throw UsageError("--target names " + io::quote(target.label) + " twice");
    }
    resolved.push_back({*label, target.count});
  }
  return resolved;
}

Scene scene_of(const io::PointTable& table, const std::string& path) {
  const io::Scan scan = io::scan_of(table, path);
  for (const io::TableColumn& column : table.columns) {
    if (table.is_array || &column == io::intensity_of(table) ||
        equal_ignoring_case(column.name(), "frame"))
      continue;
    note(path + ": a .bin scan has no place for the column " + io::quote(column.name()));
  }
  return io::scene_of(scan);
}

/// A table's boxes are all obstacles, but count towards a target only by their label.
void set_boxes(const io::BoxTable& table, const PasteArguments& arguments, const Scene& objects,
               ObjectLabels& labels, Scene& scene) {
  if (table.size() > 0 && table.labels() == nullptr && !arguments.ignore_existing) {
    throw UsageError(arguments.boxes +
                     " has no label column, so its boxes cannot count towards a target; add one, "
                     "or give --ignore-existing");
  }
  std::vector<int32_t> ids(table.size(), std::numeric_limits<int32_t>::min());
  for (int64_t row = 0; table.labels() != nullptr && row < table.size(); ++row) {
    const std::string_view text = (*table.labels())[row];
    const std::optional<int32_t> label = labels.find(text);
    if (label) ids[row] = *label;
    if (label || arguments.ignore_existing || !labels.are_words() || !io::parse_number(text))
      continue;
    throw UsageError(arguments.boxes + ": row " + to_string(row) + " has the label " +
                     io::quote(text) + ", but the objects have names (" + labels.list() +
                     "); use names, or give --ignore-existing");
  }
  // A table has no place for the further numbers of wide boxes.
  io::check_fits_float32(table.boxes(), arguments.boxes);
  Column boxes(ValueType::float32, table.size(), objects.boxes().cols());
  for (int64_t row = 0; row < table.size(); ++row) {
    set_box(boxes.view<float>(), row, box_cast<float>(box_at(table.boxes(), row)));
  }
  scene.set_boxes(std::move(boxes), ids);
}

/// Adds a row for each object of the last paste, in the scene's frame, and the column `pasted`.
void add_pasted(const PasteBoxes& paste, const ObjectLabels& labels, const SceneOptions& options,
                io::BoxTable& table) {
  std::string frame = options.frame.empty() ? "0" : options.frame;
  if (table.frames() != nullptr && table.size() > 0) frame = table.frames()->text(0);
  if (table.labels() == nullptr) {
    io::TableColumn& column = table.columns.emplace_back("label");
    while (column.size() < table.size()) column.push_back("");
  }
  const Scene& objects = paste.objects().contents();
  io::TableColumns known;
  for (const auto& [name, values] : objects.box_columns()) {
    if (values.width() == 1) known.emplace_back(name, values.select(paste.pasted()));
  }

  std::vector<int32_t> is_pasted(table.size());
  int64_t row = 0;
  for (const int32_t object : paste.pasted()) {
    const auto cell = [&](const std::string& name) {
      const io::TableColumn* const column = io::find_column(known, name);
      return column != nullptr ? column->text(row) : "";
    };
    table.add_box(box_at(objects.boxes(), object));
    if (table.scores) table.scores->push_back(io::parse_number(cell("score")).value_or(1));
    for (io::TableColumn& column : table.columns) {
      column.push_back(&column == table.labels()   ? labels.name(objects.labels()(object))
                       : &column == table.frames() ? frame
                                                   : cell(column.name()));
    }
    is_pasted.push_back(1);
    ++row;
  }
  table.add_column({"pasted", is_pasted});
}

void print_summary(const std::vector<PasteTarget>& targets, const ObjectLabels& labels,
                   View<const int32_t> all, int64_t existing) {
  io::Output output;
  io::CsvWriter csv(output);
  csv.text("label").text("target").text("existing").text("pasted").end_row();
  for (const PasteTarget& target : targets) {
    int64_t counts[2] = {};
    for (int64_t row = 0; row < all.rows(); ++row) {
      if (all(row) == target.label) ++counts[row < existing ? 0 : 1];
    }
    csv.text(labels.name(target.label)).integer(target.count);
    csv.integer(counts[0]).integer(counts[1]).end_row();
  }
  output.commit();
}

/// The scan's and the table's. They are named after the scan, so that many can share a folder.
std::pair<std::string, std::string> output_paths(const PasteArguments& arguments, int width) {
  std::filesystem::path stem = std::filesystem::path(arguments.scan).stem();
  if (io::has_extension(arguments.scan, ".pcd.bin")) stem = stem.stem();
  if (arguments.scan == "-") stem = "scan";
  const std::string base = arguments.output / stem;
  std::pair paths(base + (width == 5 ? ".pcd.bin" : ".bin"), base + ".csv");
  for (const std::string& input :
       {arguments.scan, arguments.boxes, arguments.objects, arguments.scene.calibration}) {
    for (const std::string& path : {paths.first, paths.second}) protect_input(input, path);
  }
  return paths;
}

void run_paste(const PasteArguments& arguments) {
  if (arguments.output == "-" || arguments.output.empty()) {
    throw UsageError("--output must name a folder");
  }
  const std::vector<Target> given = parse_targets(arguments.targets);
  auto [points, tables] = read_scene(arguments.scan, {arguments.boxes}, arguments.scene);
  Scene scene = scene_of(points, arguments.scan);
  io::BoxTable& table = tables.front();
  const auto database = std::make_shared<const ObjectDatabase>(io::read_objects(arguments.objects));
  if (database->size() == 0) throw Error(arguments.objects + ": holds no objects");
  ObjectLabels labels(database->contents());
  const std::vector<PasteTarget> targets = resolve(given, labels, arguments.objects);
  set_boxes(table, arguments, database->contents(), labels, scene);

  PasteOptions options;
  options.count_existing = !arguments.ignore_existing;
  options.seed = arguments.seed >= 0 ? arguments.seed : std::random_device()();
  PasteBoxes paste(database, targets, options);
  try {
    scene = paste(std::move(scene));
  } catch (const Error& error) {
    throw Error(arguments.objects + ": does not fit " + arguments.scan + ": " + error.what());
  }
  const int64_t existing = table.size();
  add_pasted(paste, labels, arguments.scene, table);

  if (scene.point_columns().count(io::intensity_column) == 0) {
    note(arguments.scan + " has no intensity, so all points get 0, the pasted ones too");
  }
  const io::Scan scan = io::scan_of(scene);
  const auto [scan_path, table_path] = output_paths(arguments, scan.width);
  io::OutputFiles files;
  io::write_scan(scan.points(), files.add(scan_path));
  io::write_box_table(table, files.add(table_path));
  files.close();
  print_summary(targets, labels, scene.labels(), existing);
  files.commit();
  note("wrote " + scan_path + " and " + table_path + ", with --seed " + to_string(paste.seed()));
}

}  // namespace

void add_paste(Command& program) {
  Command command = program.add_command(
      "paste", "Add objects from a database to a scene",
      "Each object keeps its own place, and is left out if it would overlap another box, so a\n"
      "target may be missed. Writes NAME.bin and NAME.csv, where NAME is the scan's.\n"
      "\n"
      "Example:\n"
      "  yawbox paste velodyne/000001.bin label_2/000001.txt --calib calib \\\n"
      "    --objects objects.db --target Car=15 --target Cyclist=5 --seed 1 -o pasted");
  PasteArguments& arguments = command.on_run(run_paste);
  command.text("SCAN", "", arguments.scan, points_help).required();
  command.text("BOXES", "", arguments.boxes, boxes_help).required();
  command.text("--objects", "FILE", arguments.objects, "A database that cut wrote").required();
  command
      .texts("--target", "LABEL=N", arguments.targets,
             "Fill the scene up to N boxes of this label. Repeat it; earlier labels go first")
      .required();
  command.text("-o,--output", "FOLDER", arguments.output, "Where to write the scan and the boxes")
      .required();
  command.integer("--seed", "S", arguments.seed, 0, std::numeric_limits<int64_t>::max(),
                  "Gives the same scene every time. Default: a new one, which is printed");
  command.flag("--ignore-existing", arguments.ignore_existing,
               "Draw N objects, however many boxes of the label the scene has");
  add_scene_options(command, arguments.scene);
}

}  // namespace yawbox::tools
