// Reading and writing tables, scans, KITTI's files and object databases.

#include "io/columns.hpp"
#include "shared.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::python {

YAWBOX_OPTIONS(io::FileFusionOptions, "", threshold, mode, weights, progress, read);

/// An array of numbers, or of `str`.
template <>
struct Convert<io::TableColumn> {
  static io::TableColumn from(nb::handle value, Call& call) {
    const nb::object texts = support("as_texts")(value);
    if (texts.is_none()) return {"", read_column(value, call)};
    io::TableColumn column;
    for (const nb::handle text : texts) column.push_back(Convert<std::string>::from(text, call));
    return column;
  }
  static nb::object to(const io::TableColumn& column) {
    if (std::optional<Column> numbers = column.numbers()) {
      const auto own = std::make_shared<const Column>(std::move(*numbers));
      const char letter =
          with_value_type(own->type(), [](auto zero) { return letter_of<decltype(zero)>; });
      return result_array({own, own->bytes(), {own->rows()}}, letter);
    }
    std::vector<std::string_view> texts(column.size());
    for (std::int64_t row = 0; row < column.size(); ++row) texts[row] = column[row];
    return text_array(texts);
  }
  static std::string annotation(Flow flow) {
    return flow == Flow::in ? "Iterable[object]" : "npt.NDArray[Any]";
  }
};

/// A dict, in the file's order.
template <>
struct ConvertVector<io::TableColumn> {
  static io::TableColumns from(nb::handle value, Call& call) {
    io::TableColumns columns;
    for (const auto [key, values] : nb::borrow<nb::dict>(support("as_dict")(value))) {
      const std::string name = Convert<std::string>::from(key, call);
      columns.emplace_back(from_part<io::TableColumn>(values, "['" + name + "']", call))
          .rename(name);
    }
    return columns;
  }
  static nb::object to(const io::TableColumns& columns) {
    nb::dict dict;
    for (const io::TableColumn& column : columns)
      dict[to_python(column.name())] = Convert<io::TableColumn>::to(column);
    return std::move(dict);
  }
  static std::string annotation(Flow flow) {
    return Convert<std::map<std::string, io::TableColumn>>::annotation(flow);
  }
};

YAWBOX_RECORD(io::FolderPart, "One file of a folder, and its rows in the table.", frame, path,
              first_row, end_row);

/// An `io::BoxFile` with its table's members beside its own.
struct BoxTable {
  std::vector<Box<double>> boxes;
  std::optional<std::vector<double>> scores;
  io::TableColumns columns;
  bool uncalibrated = false;
  std::string path;
  std::vector<io::FolderPart> parts;
  bool is_in_time_order = true;
  std::vector<io::ColumnChoice> choices;
};
YAWBOX_OPTIONS(
    BoxTable,
    "Boxes with what a file says about them. `columns` has 'label', 'frame' and all "
    "others, as numbers or text. `uncalibrated` marks KITTI labels whose axes were only renamed, "
    "and which do not line up with a scan. `parts` lists a folder's files, with or without boxes.",
    boxes, scores, columns, uncalibrated, path, parts, is_in_time_order, choices);

template <>
struct Convert<io::BoxFile> : ConvertAs<io::BoxFile, BoxTable> {
  static BoxTable pack(io::BoxFile file) {
    io::BoxTable& table = file.table;
    std::vector<Box<double>> boxes(table.size());
    for (std::int64_t row = 0; row < table.size(); ++row) boxes[row] = box_at(table.boxes(), row);
    return {std::move(boxes),
            std::move(table.scores),
            std::move(table.columns),
            file.uncalibrated,
            file.path,
            file.parts,
            table.is_in_time_order,
            table.choices};
  }
  static io::BoxFile unpack(BoxTable given) {
    io::BoxTable table{{}, std::move(given.scores), {}, given.is_in_time_order, given.choices};
    for (const Box<double>& box : given.boxes) table.add_box(box);
    for (io::TableColumn& column : given.columns) table.add_column(std::move(column));
    table.check("BoxTable");
    return {std::move(table),
            given.uncalibrated,
            {},
            given.path.empty() ? "table" : given.path,
            given.parts};
  }
};

struct PointTable {
  Array<double> points;
  io::TableColumns columns;
  std::array<double, 3> sensor;
};
YAWBOX_RECORD(PointTable,
              "Points, a file's other columns as numbers or text, and the sensor's position.",
              points, columns, sensor);

struct PcdCloud {
  std::map<std::string, Array<double>> fields;
  std::int64_t width;
  std::int64_t height;
  std::array<double, 7> viewpoint;
};
YAWBOX_RECORD(PcdCloud, "Each field of a PCD file as numbers, and (x, y, z, qw, qx, qy, qz).",
              fields, width, height, viewpoint);

YAWBOX_OPTIONS(io::PoseTable,
               "A file's 4 x 4 poses, and their frames, times and drives if it has them.", name,
               poses, frames, times, drives);
YAWBOX_RECORD(
    io::TimedFrame,
    "A frame's rows of a table, its time in seconds, its pose, and its own and its drive's name.",
    rows, time, pose, name, drive);

/// It keeps its arguments, to be pickled.
struct DataSet {
  std::tuple<Path, Path, io::ReadOptions> arguments;
  io::DataSet set;
};
YAWBOX_NATIVE(DataSet, false,
              "A folder of labelled scans, as a sequence of scenes: in KITTI's layout, in that of "
              "OpenPCDet's and mmdetection3d's own data sets, or in an annotation tool's.");

YAWBOX_NATIVE(io::Categories, true,
              "Gives texts the ids 0, 1, 2, ... in order of first appearance. Use one object for "
              "all tables whose ids must agree.");
YAWBOX_NATIVE(io::KittiCalibration, false,
              "The maps between the LiDAR frame, the rectified camera frame and the image.");
YAWBOX_OPTIONS(io::KittiFrame,
               "A scan with its labels in the LiDAR frame, its DontCare lines, and the text of its "
               "calibration file.",
               scene, dont_care, calibration, image_width, image_height);
YAWBOX_RECORD(io::FrameFile, "A frame's name and its file.", frame, path);

namespace {

PcdCloud from_library(const io::PcdCloud& cloud) {
  PcdCloud result{{}, cloud.width, cloud.height, cloud.viewpoint};
  for (const io::PcdField& field : cloud.fields) {
    const Shape shape = field.count == 1 ? Shape{cloud.size()} : Shape{cloud.size(), field.count};
    result.fields.emplace(field.name, shaped(cloud.values(field), shape));
  }
  return result;
}

/// Where a table in memory has one of our columns, by the names that files may give it.
std::optional<std::size_t> place_of_column(const std::string& ours,
                                           const std::vector<std::string>& header) {
  const io::detail::ColumnNames names(header.begin(), header.end());
  const io::detail::Source source = io::detail::find_source(ours, names, {});
  if (source.columns.empty()) return std::nullopt;
  const io::detail::ColumnName& name = names[source.columns[0]];
  if (source.rival) {
    throw Error("both '" + name.text + "' and '" + header[*source.rival] + "' may be " + ours +
                ": rename one to '" + ours + "'");
  }
  if (ours != "time" && !name.unit.empty() &&
      !io::detail::ColumnName(name.unit).place_in(" m meter meters metre metres rad radians "))
    throw Error("'" + name.text + "' must be converted to metres or radians, and renamed");
  return source.columns[0];
}

void bind_tables() {
  def("_column_of(ours, header)", "", place_of_column);
  def("read_boxes(path, *, progress=None, **options)",
      "Reads a file or a folder of boxes in any format that the command takes, as float64.\n\n"
      "`columns` maps our names to the file's, as in {'label': 'category'}. `calibration` is a "
      "file or a folder, for a camera's axes. `all_frames` accepts a column that may tell frames "
      "apart. `tables` is the folder that gives nuScenes results their scenes and times.",
      [](const Path& path, const ProgressCallback& progress, const io::ReadOptions& options) {
        return io::read_boxes(path, options, progress);
      });
  def("check_scorable(truth, predictions, **options)",
      "Raises ValueError if two tables that were read with these options seem to differ in their "
      "axes, frames or classes.",
      io::check_scorable);
  def("write_box_table(table, path)", "Writes CSV. The file is either whole or as it was.",
      [](const io::BoxFile& file, const Path& path) {
        write_whole(path, [&](io::Output& output) { io::write_box_table(file.table, output); });
      });
  def("read_poses(path, mount=None, **options)",
      "Reads 12 numbers a line, or a table. KITTI's odometry files need `calibration`.\n\n"
      "Given the `mount` of `detect_objects`, it turns the sensor's poses into the level frame's.",
      [](const Path& path, const std::optional<Pose>& mount, const io::ReadOptions& options) {
        return io::Reader(options).poses(path, mount);
      });
  def("frames_in_time(table, poses=None, rate=None)",
      "A table's frames, drive by drive and in order of time, as a `Tracker` takes them. `rate` is "
      "in hertz.",
      [](const io::BoxFile& file, const std::optional<io::PoseTable>& poses,
         std::optional<double> rate) {
        return io::frames_in_time(file, poses ? &*poses : nullptr, rate);
      });
  def("track_table(table, poses=None, rate=None, sensor=None, *, offline=False, **options)",
      "Tracks a table's boxes, each drive by itself, and returns the table that the command "
      "prints. The options are those of `Tracker`.",
      [](const io::BoxFile& file, const std::optional<io::PoseTable>& poses,
         std::optional<double> rate, const std::optional<Vector2<double>>& sensor, bool offline,
         const TrackerOptions& options) {
        return io::BoxFile{
            io::track_table(
                file,
                {poses, rate, sensor.value_or(Vector2<double>{0, 0}), options, warn, {}, offline}),
            file.uncalibrated};
      });
  def("write_nuscenes_table(table, model, path)",
      "Writes what `fuse_files` or `track_table` made of the result file `model` as a submission. "
      "AMOTA gains from tracking with min_confidence=0.",
      [](const io::BoxFile& file, const Path& model, const Path& path) {
        write_whole(
            path, [&](io::Output& output) { io::write_nuscenes_table(file.table, model, output); });
      });
  def("fuse_files(paths, **options)",
      "`fuse_boxes` for files or folders, as `yawbox fuse` does it.",
      [](const std::vector<Path>& paths, const io::FileFusionOptions& options) {
        io::BoxFile fused{io::fuse_files({paths.begin(), paths.end()}, options)};
        const io::TableColumn* const axes = io::find_column(fused.table.columns, io::axes_column);
        fused.uncalibrated =
            axes != nullptr && axes->size() > 0 && axes->text(0) == io::renamed_axes;
        return fused;
      });
  def("Categories.for_labels()", "'Car' and 'car' are one class.", io::Categories::for_labels);
  def("Categories.for_frames()", "Letter case matters, as in tokens.", io::Categories::for_frames);
  def("Categories.ids(self, texts)", "Each text's id. Numbers of equal value share one.",
      [](io::Categories& self, const io::TableColumn& texts) { return self.ids(texts); });
  def("property Categories.names(self)", "The first spelling of each id.",
      [](io::Categories& self) { return self.names(); });
}

void bind_points() {
  def("read_points(path, **options)",
      "Reads a point file in any format that the command takes. The positions are float64.",
      [](const Path& path, const io::ReadOptions& options) {
        io::PointTable table = io::read_points(path, options);
        const Shape shape{table.size(), 3};
        return PointTable{shaped(std::move(table.values), shape), std::move(table.columns),
                          table.sensor};
      });
  def("read_pcd(path)", "Reads every field of a PCD file.",
      [](const Path& path) { return from_library(io::read_pcd(path)); });
  def("read_scan(path, width=None)",
      "Reads any point file as rows of float32. A .bin file's width is by default "
      "4, or 5 for .pcd.bin.",
      [](const Path& path, std::optional<int> width) {
        io::Scan scan = io::read_scan(path, width);
        const Shape shape{scan.size(), scan.width};
        return shaped(std::move(scan.values), shape);
      });
  def("write_scan(points, path)", "Writes the rows as a .bin file.",
      [](const PointRows<float>& points, const Path& path) {
        write_whole(path, [&](io::Output& output) { io::write_scan(points, output); });
      });
  def("read_objects(path)", "Reads an object database.",
      [](const Path& path) { return io::read_objects(path); });
  def("write_objects(objects, path)", "Writes an object database.",
      [](const ObjectDatabase& objects, const Path& path) { io::write_objects(objects, path); });
}

void bind_data_set() {
  def("DataSet.__init__(self, folder, split='', read=None)",
      "Reads the labels of the frames that the file `split` lists, or of all.",
      [](const Path& folder, const Path& split, const std::optional<io::ReadOptions>& read) {
        const io::ReadOptions options = read.value_or(io::ReadOptions{});
        return DataSet{{folder, split, options}, io::DataSet(folder, split, options)};
      });
  def("DataSet._arguments(self)", "", [](const DataSet& self) { return self.arguments; });
  def("DataSet.__len__(self)", "", [](const DataSet& self) { return self.set.frames().size(); });
  def("DataSet.__getitem__(self, index)", "Reads one frame's scan.",
      [](const DataSet& self, std::int64_t index) {
        const auto count = static_cast<std::int64_t>(self.set.frames().size());
        if (index < -count || index >= count)
          throw nb::index_error("the data set has no such frame");
        return self.set.scene(index < 0 ? index + count : index);
      });
  def("property DataSet.label_names(self)", "The classes of all scenes.",
      [](const DataSet& self) { return self.set.label_names(); });
  def("property DataSet.frames(self)", "The label file of each frame.",
      [](const DataSet& self) { return self.set.frames(); });
}

void bind_kitti() {
  using Calibration = io::KittiCalibration;
  def("read_kitti_labels(path)", "Every line in order, DontCare included.",
      [](const Path& path) { return io::read_kitti_labels(path); });
  def("write_kitti_labels(objects, path)", "Writes labels, or with scores results.",
      [](const std::vector<KittiObject>& objects, const Path& path) {
        write_whole(path, [&](io::Output& output) { io::write_kitti_labels(objects, output); });
      });
  def("read_kitti_frame(folder, frame, scan_width=None, *, angles=None, axes=None, encoding='')",
      "Reads a frame, such as '000008', of a folder that holds velodyne/, calib/ and label_2/.",
      [](const Path& folder, const std::string& frame, std::optional<int> scan_width,
         std::optional<io::AngleUnit> angles, std::optional<io::KittiAxes> axes,
         const std::string& encoding) {
        return io::read_kitti_frame(folder, frame, {{}, angles, encoding, {}, axes, scan_width});
      });
  def("list_scan_files(folder)", "The scans of a folder, in order.",
      [](const Path& folder) { return io::list_scan_files(folder); });
  def("write_kitti_frame(kitti, folder, frame)", "Writes the frame's three files.",
      [](const io::KittiFrame& kitti, const Path& folder, const std::string& frame) {
        io::write_kitti_frame(kitti, folder, frame);
      });
  def("list_kitti_files(folder)", "The label files of a folder, in order.",
      [](const Path& folder) { return io::list_kitti_files(folder); });
  def("read_kitti_split(path, encoding='')",
      "Reads a list of frame numbers, such as ImageSets/val.txt.",
      [](const Path& path, const std::string& encoding) {
        return io::read_kitti_split(path, encoding);
      });

  def("read_kitti_calibration(path)", "Reads a calibration file.",
      [](const Path& path) { return io::read_kitti_calibration(path); });
  def("parse_kitti_calibration(text, name='calibration')",
      "The same from text, such as a KittiFrame's. `name` stands for it in messages.",
      [](const std::string& text, const std::string& name) {
        return io::parse_kitti_calibration(text, name);
      });
  def("KittiCalibration.__init__(self, lidar_to_camera, camera_to_image=None)",
      "Each is a 3 x 4 matrix as 12 numbers, row by row: R0_rect times Tr_velo_to_cam, and P2.",
      [](const io::Matrix3x4& to_camera, const std::optional<io::Matrix3x4>& to_image) {
        return Calibration(to_camera, to_image);
      });
  def("KittiCalibration._arguments(self)", "",
      [](const Calibration& self) { return std::tuple(self.lidar_to_camera(), self.p2()); });
  def("KittiCalibration.axes_only()", "Only renames the axes, which keeps every overlap.",
      Calibration::axes_only);
  def("KittiCalibration.to_camera(self, point)", "One point, from the LiDAR frame.",
      [](const Calibration& self, const io::Point& point) { return self.to_camera(point); });
  def("KittiCalibration.to_lidar(self, point)", "One point, from the camera frame.",
      [](const Calibration& self, const io::Point& point) { return self.to_lidar(point); });
  def("KittiCalibration.to_image(self, point)",
      "(u, v, s) of a point in the camera frame, whose pixel is (u / s, v / s).",
      [](const Calibration& self, const io::Point& point) { return self.to_image(point); });
  def("KittiCalibration.lidar_to_image(self)", "The `calib` of `projected_ignore_mask`.",
      [](const Calibration& self) {
        return shaped(self.lidar_to_image(), {3, 4});
      });
  def("to_lidar_box(label, calibration)", "A label's box in the LiDAR frame.", io::to_lidar_box);
  def("to_kitti_object(box, calibration)",
      "Undoes `to_lidar_box`. The type, score and image box are left to the caller.",
      io::to_kitti_object);
  def("project_to_image(label, calibration, image_width, image_height)",
      "The bounds in the image of the object's part in front of the camera.", io::project_to_image);
}

}  // namespace

void bind_files() {
  bind_tables();
  bind_points();
  bind_data_set();
  bind_kitti();
}

}  // namespace yawbox::python
