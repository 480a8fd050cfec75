// Scenes and their transforms.

#include "scene/parts.hpp"
#include "shared.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox::python {
namespace {

// A result's points stay sealed in a capsule until Python asks for them. Nothing can change them
// meanwhile, so the scenes that a transform leaves them to can share them.

using detail::SceneParts;
constexpr const char* capsule_name = "yawbox.points";

/// The positions, or the point columns.
using Sealed = std::variant<Column, Columns>;

template <class T>
const T* sealed_in(nb::handle value) {
  if (PyCapsule_IsValid(value.ptr(), capsule_name) == 0) return nullptr;
  return std::get_if<T>(static_cast<Sealed*>(PyCapsule_GetPointer(value.ptr(), capsule_name)));
}

nb::object seal(Sealed points) {
  return nb::capsule(new Sealed(std::move(points)), capsule_name,
                     [](void* held) noexcept { delete static_cast<Sealed*>(held); });
}

/// Lets the points be shared, and outlast the call: what was borrowed from an array is copied.
void make_shareable(Scene& scene) {
  const auto change = [](Column& column) {
    if (column.shared().use_count() > 0) return;
    const auto own = std::make_shared<Column>(std::move(column));
    column = {{own, own->bytes()}, own->type(), own->rows(), own->width()};
  };
  change(SceneParts::positions(scene));
  for (auto& named : SceneParts::point_columns(scene)) change(named.second);
}

/// A column of 0 and 1 whose name ends in "mask" is bool, so that it serves as an index.
bool is_mask(std::string_view name, const Column& column) {
  constexpr std::string_view end = "mask";
  return column.type() == ValueType::uint8 && name.size() >= end.size() &&
         name.substr(name.size() - end.size()) == end &&
         std::all_of(column.bytes(), column.bytes() + column.rows() * column.row_bytes(),
                     [](char byte) { return byte == 0 || byte == 1; });
}

/// A writable array. With `may_take` it gets shared values with no copy, if no one else has them.
nb::object array_of(const Column& column, std::string_view name = {}, bool may_take = false) {
  const bool takes = may_take && column.shared().use_count() == 1;
  const char letter = with_value_type(column.type(), [](auto x) { return letter_of<decltype(x)>; });
  Shape shape{column.rows(), column.width()};
  if (column.width() == 1) shape.pop_back();
  return plain_array({takes ? column.shared() : nullptr, column.bytes(), std::move(shape)},
                     is_mask(name, column) ? '?' : letter);
}

nb::object arrays_of(const Columns& columns, bool may_take = false) {
  nb::dict arrays;
  for (const auto& [name, column] : columns)
    arrays[to_python(name)] = array_of(column, name, may_take);
  return std::move(arrays);
}

/// The value of a scene's attribute, which from now on is not sealed.
nb::object open_points(nb::handle attribute, nb::handle scene) {
  nb::object value = nb::getattr(scene, attribute);
  const bool may_take = Py_REFCNT(value.ptr()) == 2;  // no call is about to read the capsule
  const auto* const positions = sealed_in<Column>(value);
  const auto* const columns = sealed_in<Columns>(value);
  if (positions == nullptr && columns == nullptr) return value;
  nb::object opened =
      columns != nullptr ? arrays_of(*columns, may_take) : array_of(*positions, {}, may_take);
  nb::setattr(scene, attribute, opened);
  return opened;
}

}  // namespace

/// Positions, boxes or labels.
template <class T, Content content, std::int64_t least_width>
struct SceneArray {
  Column column{value_type_of<T>(), 0, least_width};
};

template <class T, Content content, std::int64_t least_width>
struct Convert<SceneArray<T, content, least_width>> {
  using Member = SceneArray<T, content, least_width>;
  static constexpr bool of_points = content == Content::point;

  static Member from(nb::handle value, Call& call) {
    if (const Column* sealed = sealed_in<Column>(value)) return {*sealed};
    using Read = Argument<T, std::is_integral_v<T> ? Axes::table : Axes::rows, content>;
    const View<const T> values = Convert<Read>::from(value, call);
    // An empty list has no width of its own.
    if (values.rows() == 0) return {{value_type_of<T>(), 0, std::max(values.cols(), least_width)}};
    return {of_points ? borrowed_column(values) : values};
  }
  static nb::object to(Member member) {
    const bool seals = of_points && member.column.rows() > 0;
    return seals ? seal(std::move(member.column)) : array_of(member.column);
  }
  static std::string annotation(Flow flow) {
    if (flow == Flow::in) return "ArrayLike";
    return std::is_integral_v<T> ? "npt.NDArray[np.int32]" : "npt.NDArray[np.float32]";
  }
};

template <bool of_points>
struct SceneColumns {
  Columns columns;
};

template <bool of_points>
struct Convert<SceneColumns<of_points>> {
  static SceneColumns<of_points> from(nb::handle value, Call& call) {
    if (const Columns* sealed = sealed_in<Columns>(value)) return {*sealed};
    return {read_map<std::string>(
        value, call, [&](nb::handle array) { return read_column(array, call, of_points); })};
  }
  static nb::object to(SceneColumns<of_points> all) {
    return of_points && !all.columns.empty() ? seal(std::move(all.columns))
                                             : arrays_of(all.columns);
  }
  static std::string annotation(Flow flow) {
    return flow == Flow::in ? "Mapping[str, ArrayLike]" : "dict[str, npt.NDArray[Any]]";
  }
};

struct SceneFields {
  SceneArray<float, Content::point, 3> positions;
  SceneArray<float, Content::box, 7> boxes;
  SceneArray<std::int32_t, Content::other, 1> labels;
  std::vector<std::string> label_names;
  SceneColumns<true> point_columns;
  SceneColumns<false> box_columns;
};
YAWBOX_FIELDS(SceneFields, "Scene", Kind::options,
              "Points and labelled boxes in float32, with named columns for either. Every call "
              "checks that the rows line up, and returns a new scene.",
              positions, boxes, labels, label_names, point_columns, box_columns);

Scene Convert<Scene>::from(nb::handle value, Call& call) {
  SceneFields fields = Convert<SceneFields>::from(value, call);
  Scene scene;
  scene.set_points(std::move(fields.positions.column), std::move(fields.point_columns.columns));
  scene.set_boxes(std::move(fields.boxes.column), std::move(fields.labels.column),
                  std::move(fields.box_columns.columns));
  scene.label_names = std::move(fields.label_names);
  return scene;
}

nb::object Convert<Scene>::to(Scene scene) {
  make_shareable(scene);
  return to_python(SceneFields{{std::move(SceneParts::positions(scene))},
                               {std::move(SceneParts::boxes(scene))},
                               {std::move(SceneParts::labels(scene))},
                               std::move(scene.label_names),
                               {std::move(SceneParts::point_columns(scene))},
                               {std::move(SceneParts::box_columns(scene))}});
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
      [](RelabelOptions self, Scene scene) {
        return RelabelBoxes(std::move(self))(std::move(scene));
      });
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
        make_shareable(contents);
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

void bind_scenes(nb::module_& module) {
  module.def("open_points", open_points);
  bind_scene();
  bind_database();
}

}  // namespace yawbox::python
