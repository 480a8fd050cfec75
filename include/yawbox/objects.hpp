#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "yawbox/scene.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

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
