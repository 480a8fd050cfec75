// Scenes and their transforms.

#include "shared.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox::python {

/// A scene's column: what came from Python, or else what goes to it.
struct SceneColumn {
  std::optional<Column> given;
  Memory memory;
  char letter = 0;
};

template <>
struct Convert<SceneColumn> {
  static SceneColumn from(nb::handle value, Call& call) { return {read_column(value, call), {}}; }
  static nb::object to(const SceneColumn& column) {
    return plain_array(column.memory, column.letter);
  }
  static std::string annotation(Flow flow) {
    return flow == Flow::in ? "ArrayLike" : "npt.NDArray[Any]";
  }
};

/// Positions, boxes or labels, likewise.
template <class T, Content content = Content::other>
struct SceneArray {
  View<const T> given;
  Memory memory{nullptr, nullptr, {0}};
};

template <class T, Content content>
struct Convert<SceneArray<T, content>> {
  static SceneArray<T, content> from(nb::handle value, Call& call) {
    using Read = Argument<T, std::is_integral_v<T> ? Axes::table : Axes::rows, content>;
    return {Convert<Read>::from(value, call)};
  }
  static nb::object to(const SceneArray<T, content>& array) {
    return plain_array(array.memory, letter_of<T>);
  }
  static std::string annotation(Flow flow) {
    if (flow == Flow::in) return "ArrayLike";
    return std::is_integral_v<T> ? "npt.NDArray[np.int32]" : "npt.NDArray[np.float32]";
  }
};

using SceneColumns = std::map<std::string, SceneColumn>;

struct SceneFields {
  SceneArray<float, Content::point> positions{{}, {nullptr, nullptr, {0, 3}}};
  SceneArray<float, Content::box> boxes{{}, {nullptr, nullptr, {0, 7}}};
  SceneArray<std::int32_t> labels;
  std::vector<std::string> label_names;
  SceneColumns point_columns;
  SceneColumns box_columns;
};
YAWBOX_FIELDS(SceneFields, "Scene", Kind::options,
              "Points and labelled boxes in float32, with named columns for either. Every call "
              "checks that the rows line up, and returns a new scene.",
              positions, boxes, labels, label_names, point_columns, box_columns);

namespace {

/// An empty list has no width of its own.
template <class T>
Column column_of(View<const T> values, std::int64_t least_width) {
  if (values.rows() > 0) return values;
  return {value_type_of<T>(), 0, std::max(values.cols(), least_width)};
}

Columns given_columns(SceneColumns& columns) {
  Columns given;
  for (auto& [name, column] : columns) given.emplace(name, std::move(*column.given));
  return given;
}

template <class T>
Memory memory_of(const std::shared_ptr<const Scene>& scene, View<const T> view) {
  return {scene, view.address(0),
          view.cols() == 1 ? Shape{view.rows()} : Shape{view.rows(), view.cols()}};
}

/// A column of 0 and 1 whose name ends in "mask" is bool, so that it serves as an index.
bool is_mask(std::string_view name, const Column& column) {
  constexpr std::string_view end = "mask";
  return column.type() == ValueType::uint8 && name.size() >= end.size() &&
         name.substr(name.size() - end.size()) == end &&
         std::all_of(column.bytes(), column.bytes() + column.rows() * column.row_bytes(),
                     [](char byte) { return byte == 0 || byte == 1; });
}

SceneColumns shared_columns(const std::shared_ptr<const Scene>& scene, const Columns& columns) {
  SceneColumns shared;
  for (const auto& named : columns) {
    shared[named.first] = with_value_type(named.second.type(), [&](auto zero) {
      using T = decltype(zero);
      const char letter = is_mask(named.first, named.second) ? '?' : letter_of<T>;
      return SceneColumn{{}, memory_of(scene, named.second.view<T>()), letter};
    });
  }
  return shared;
}

}  // namespace

Scene Convert<Scene>::from(nb::handle value, Call& call) {
  SceneFields fields = Convert<SceneFields>::from(value, call);
  Scene scene;
  scene.set_points(column_of(fields.positions.given, 3), given_columns(fields.point_columns));
  scene.set_boxes(column_of(fields.boxes.given, 7), column_of(fields.labels.given, 1),
                  given_columns(fields.box_columns));
  scene.label_names = std::move(fields.label_names);
  return scene;
}

nb::object Convert<Scene>::to(Scene scene) {
  const auto own = std::make_shared<const Scene>(std::move(scene));
  return to_python(SceneFields{{{}, memory_of(own, own->positions())},
                               {{}, memory_of(own, own->boxes())},
                               {{}, memory_of(own, own->labels())},
                               own->label_names,
                               shared_columns(own, own->point_columns()),
                               shared_columns(own, own->box_columns())});
}

std::string Convert<Scene>::annotation(Flow flow) { return Convert<SceneFields>::annotation(flow); }

YAWBOX_OPTIONS(CutOptions, "", keys, attribute_keys);
YAWBOX_OPTIONS(ValueRange, "Both ends belong to it, and either may be None.", low, high);
YAWBOX_FIELDS(RelabelOptions, "RelabelBoxes", Kind::options,
              "Turns raw annotations into ground truth. `mapping` takes raw labels to classes, and "
              "a box whose label is in neither table is dropped.\n\n"
              "A box is flagged in the column `dst_ignore_mask_key` if its label is in "
              "`ignore_mapping`, or a column of `ignore_fields` is out of its (low, high).",
              mapping, ignore_mapping, ignore_fields, dst_ignore_mask_key, allow_missing_keys,
              raw_label_names, label_names);
YAWBOX_FIELDS(InstanceOptions, "InstanceToBox", Kind::options,
              "Replaces a scene's boxes with one around each instance of a point column, labelled "
              "with the instance's most frequent class.",
              instance_key, semantic_key, ignore_index, allow_missing_keys, method,
              dst_instance_key);
YAWBOX_FIELDS(PasteTarget, "_PasteTarget", Kind::record, "", label, count);

namespace {

/// Scenes, or databases.
template <class Part>
Part concatenate(const std::vector<Part>& parts) {
  Part all;
  for (const Part& part : parts) all.append(part);
  return all;
}

void bind_scene() {
  def("Scene.__post_init__(self)", "", [](Scene self) { return self; });
  def("Scene.label(self, name)", "The label of that name.",
      [](const Scene& self, const std::string& name) { return self.label(name); });
  def("Scene.select_points(self, rows)", "A new scene with the given points, by number or by mask.",
      [](Scene self, const RowList& rows) {
        self.select_points(rows.among(self.point_count()));
        return self;
      });
  def("Scene.select_boxes(self, rows)", "A new scene with the given boxes, by number or by mask.",
      [](Scene self, const RowList& rows) {
        self.select_boxes(rows.among(self.box_count()));
        return self;
      });
  def("Scene.concatenate(scenes)", "The points and boxes of scenes that have the same columns.",
      concatenate<Scene>);

  def("transform_scene(scene, pose, further=None)",
      "Moves the points and boxes, and turns the columns `velocity` and `normal`. `further` is as "
      "in `transform_boxes`. A scene is float32, so it cannot go to UTM coordinates.",
      transform_scene);
  def("mirror_scene(scene, mirror='left_right', further=None)",
      "Takes y to -y, or under 'front_back' x to -x.", mirror_scene);
  def("scale_scene(scene, factor, further=None)",
      "Scales about the origin, sizes and velocities too.", scale_scene);

  def("RelabelBoxes.__post_init__(self)", "",
      [](const RelabelOptions& self) { return RelabelBoxes(self).options(); });
  def("RelabelBoxes.__call__(self, scene)", "The relabelled scene.",
      [](const RelabelOptions& self, Scene scene) { return RelabelBoxes(self)(std::move(scene)); });
  def("RelabelBoxes.kitti_easy()", "Car, Pedestrian and Cyclist at KITTI's easy level.",
      [] { return RelabelBoxes::kitti_easy().options(); });
  def("RelabelBoxes.kitti_moderate()", "Car, Pedestrian and Cyclist at KITTI's moderate level.",
      [] { return RelabelBoxes::kitti_moderate().options(); });
  def("RelabelBoxes.kitti_hard()", "Car, Pedestrian and Cyclist at KITTI's hard level.",
      [] { return RelabelBoxes::kitti_hard().options(); });
  def("InstanceToBox.__call__(self, scene)", "The scene with the new boxes.",
      [](const InstanceOptions& self, Scene scene, Workspace& workspace) {
        return InstanceToBox(self)(std::move(scene), workspace);
      });
}

void bind_database() {
  def("cut_boxes(scene, **options)",
      "An object for each box, with the points in it. `keys` and `attribute_keys` name the point "
      "and box columns to take along: by default all.",
      [](const Scene& scene, const CutOptions& options, Workspace& workspace) {
        return cut_boxes(scene, options, workspace);
      });
  def("ObjectDatabase.__init__(self, contents, ends)",
      "Object k is box k of the scene, with the points from `ends[k - 1]`, or 0, up to `ends[k]`.",
      [](Scene contents, std::vector<std::int64_t> ends) {
        return ObjectDatabase(std::move(contents), std::move(ends));
      });
  def("ObjectDatabase._arguments(self)", "",
      [](const ObjectDatabase& self) { return std::tuple(self.contents(), self.ends()); });
  def("ObjectDatabase.__len__(self)", "", [](const ObjectDatabase& self) { return self.size(); });
  def("property ObjectDatabase.contents(self)", "A copy of all objects' rows.",
      [](const ObjectDatabase& self) { return self.contents(); });
  def("property ObjectDatabase.ends(self)", "Where each object's points end in `contents`.",
      [](const ObjectDatabase& self) { return self.ends(); });
  def("ObjectDatabase.select(self, objects)", "The given objects, by number or by mask.",
      [](const ObjectDatabase& self, const RowList& objects) {
        return self.select(objects.among(self.size()));
      });
  def("ObjectDatabase.with_min_points(self, count)", "The objects that have at least so many.",
      [](const ObjectDatabase& self, std::int64_t count) { return self.with_min_points(count); });
  def("ObjectDatabase.concatenate(databases)", "The objects of databases with the same columns.",
      concatenate<ObjectDatabase>);

  def("_paste(scene, objects, num_samples, count_existing, seed)", "",
      [](Scene scene, const ObjectDatabase& objects, const std::vector<PasteTarget>& targets,
         bool count_existing, std::uint64_t seed, Workspace& workspace) {
        // The call keeps the database alive, so this pointer owns nothing.
        const std::shared_ptr<const ObjectDatabase> lent(std::shared_ptr<void>(), &objects);
        PasteBoxes paste(lent, targets, {count_existing, seed});
        scene = paste(std::move(scene), workspace);
        return std::tuple(std::move(scene), paste.pasted());
      });
}

}  // namespace

void bind_scenes() {
  bind_scene();
  bind_database();
}

}  // namespace yawbox::python
