#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "yawbox/column.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {
namespace detail {
struct SceneParts;
}

/// Points and labelled boxes in float32, with named columns for either.
///
/// Every point column has a row per position, and every box column a row per box. Views may change
/// values but not row counts, and a call that would break the rule throws and changes nothing. A
/// view is valid until its rows are replaced, selected or added to.
class YAWBOX_API Scene {
 public:
  Scene() = default;
  explicit Scene(Column positions) { set_points(std::move(positions)); }
  Scene(Column positions, Column boxes, Column labels) : Scene(std::move(positions)) {
    set_boxes(std::move(boxes), std::move(labels));
  }

  std::int64_t point_count() const { return positions_.rows(); }
  std::int64_t box_count() const { return boxes_.rows(); }

  /// N x 3.
  View<float> positions() { return positions_.view<float>(); }
  View<const float> positions() const { return positions_.view<float>(); }
  /// K x 7, or wider.
  View<float> boxes() { return boxes_.view<float>(); }
  View<const float> boxes() const { return boxes_.view<float>(); }
  /// K x 1.
  View<std::int32_t> labels() { return labels_.view<std::int32_t>(); }
  View<const std::int32_t> labels() const { return labels_.view<std::int32_t>(); }

  /// What the labels 0, 1, 2, ... are called, if that is known. Where boxes go from one scene with
  /// names to another, the name decides their label there.
  std::vector<std::string> label_names;

  /// The label of that name. Throws if there is none.
  std::int32_t label(const std::string& name) const;

  /// Replaces all points and point columns.
  void set_points(Column positions, Columns columns = {});
  /// Replaces all boxes and box columns.
  void set_boxes(Column boxes, Column labels, Columns columns = {});

  const Columns& point_columns() const { return point_columns_; }
  const Columns& box_columns() const { return box_columns_; }

  /// These throw unless there is such a column, and it holds `T`.
  template <class T>
  View<T> point_column(const std::string& name) {
    return typed<T>(point_columns_, "point", name);
  }
  template <class T>
  View<const T> point_column(const std::string& name) const {
    return typed<T>(point_columns_, "point", name);
  }
  template <class T>
  View<T> box_column(const std::string& name) {
    return typed<T>(box_columns_, "box", name);
  }
  template <class T>
  View<const T> box_column(const std::string& name) const {
    return typed<T>(box_columns_, "box", name);
  }

  /// Adds or replaces a column.
  void set_point_column(const std::string& name, Column values);
  void set_box_column(const std::string& name, Column values);

  /// Removes the column, if there is one.
  void erase_point_column(const std::string& name) { point_columns_.erase(name); }
  void erase_box_column(const std::string& name) { box_columns_.erase(name); }

  /// Keeps the given rows, in the given order.
  void select_points(View<const std::int32_t> rows);
  void select_boxes(View<const std::int32_t> rows);

  /// Adds the points and boxes of a scene with the same columns. A blank scene, as the default
  /// constructor makes it, goes with any other.
  void append(const Scene& other);

  /// Equal to the last bit.
  bool operator==(const Scene& other) const;
  bool operator!=(const Scene& other) const { return !(*this == other); }

 private:
  friend struct detail::SceneParts;

  static void require_column(const Columns& columns, const char* kind, const std::string& name,
                             ValueType type);

  template <class T, class Map>
  static auto typed(Map& columns, const char* kind, const std::string& name)
      -> decltype(columns.at(name).template view<T>()) {
    require_column(columns, kind, name, value_type_of<T>());
    return columns.at(name).template view<T>();
  }

  Column positions_{ValueType::float32, 0, 3};
  Column boxes_{ValueType::float32, 0, 7};
  Column labels_{ValueType::int32, 0};
  Columns point_columns_;
  Columns box_columns_;
};

/// Objects cut from scenes, packed end to end. An object is a box in its scene's coordinates, and
/// the points in that box less its centre, each with their columns.
class YAWBOX_API ObjectDatabase {
 public:
  ObjectDatabase() = default;
  /// Object k is box k, with the points from `ends[k - 1]`, or 0, up to `ends[k]`. Throws unless
  /// that shares out all the points.
  ObjectDatabase(Scene contents, std::vector<std::int64_t> ends);

  std::int64_t size() const { return contents_.box_count(); }

  /// All objects' rows.
  const Scene& contents() const { return contents_; }
  const std::vector<std::int64_t>& ends() const { return ends_; }

  /// Where an object's points lie in `contents()`. `object` must be below `size()`.
  std::int64_t first_point(std::int64_t object) const {
    return object == 0 ? 0 : ends_[object - 1];
  }
  std::int64_t point_count(std::int64_t object) const {
    return ends_[object] - first_point(object);
  }

  /// The given objects, in the given order.
  ObjectDatabase select(View<const std::int32_t> objects) const;
  /// The objects that have at least `count` points.
  ObjectDatabase with_min_points(std::int64_t count) const;

  /// Adds objects that have the same columns. See `Scene::append`.
  void append(const ObjectDatabase& other);

  bool operator==(const ObjectDatabase& other) const {
    return ends_ == other.ends_ && contents_ == other.contents_;
  }
  bool operator!=(const ObjectDatabase& other) const { return !(*this == other); }

 private:
  Scene contents_;
  std::vector<std::int64_t> ends_;
};

/// The columns that objects take along: all, unless they are listed.
struct CutOptions {
  std::optional<std::vector<std::string>> keys;            ///< point columns
  std::optional<std::vector<std::string>> attribute_keys;  ///< box columns
};

/// An object for each box, in order, with the points that `points_in_boxes` finds, in order. They
/// are shifted but not turned. Overlapping boxes each get the points that they share.
YAWBOX_API ObjectDatabase cut_boxes(const Scene& scene, const CutOptions& options,
                                    Workspace& workspace);

inline ObjectDatabase cut_boxes(const Scene& scene, const CutOptions& options = {}) {
  return cut_boxes(scene, options, *OptionalWorkspace());
}

}  // namespace yawbox
