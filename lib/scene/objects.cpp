#include "yawbox/scene.hpp"

#include <algorithm>
#include <utility>

#include "scene/members.hpp"
#include "scene/parts.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using detail::SceneParts;
using std::int32_t;
using std::int64_t;

/// `copy(column)` for the columns that `names` lists, or for all.
template <class Copy>
Columns copy_columns(const Arguments& check, const Columns& columns, const char* kind,
                     const std::optional<std::vector<std::string>>& names, const Copy& copy) {
  Columns copies;
  if (names) {
    for (const std::string& name : *names) {
      copies.emplace(name, copy(detail::column_named(check, columns, kind, name)));
    }
  } else {
    for (const auto& [name, column] : columns) copies.emplace(name, copy(column));
  }
  return copies;
}

}  // namespace

ObjectDatabase::ObjectDatabase(Scene contents, std::vector<int64_t> ends)
    : contents_(std::move(contents)), ends_(std::move(ends)) {
  const Arguments check("ObjectDatabase");
  check.list("ends", View<const int64_t>(ends_), size());
  int64_t last = 0;
  for (int64_t object = 0; object < size(); ++object) {
    check.element(ends_[object] >= last, "ends", object, "at least 0 and the one before",
                  static_cast<double>(ends_[object]));
    last = ends_[object];
  }
  if (last != contents_.point_count()) {
    check.fail("the objects own " + std::to_string(last) + " points, but there are " +
               std::to_string(contents_.point_count()));
  }
}

ObjectDatabase ObjectDatabase::select(View<const int32_t> objects) const {
  const Arguments check("ObjectDatabase::select");
  objects = check.list("objects", objects, objects.size());
  Scene selected;
  selected.label_names = contents_.label_names;
  selected.set_boxes(SceneParts::boxes(contents_).select(objects),
                     SceneParts::labels(contents_).select(objects),
                     detail::select_rows(contents_.box_columns(), objects));

  std::vector<int64_t> ends(objects.rows());
  int64_t total = 0;
  for (int64_t i = 0; i < objects.rows(); ++i) ends[i] = total += point_count(objects(i));
  const auto copy = [&](const Column& column) {
    Column rows(column.type(), 0, column.width());
    rows.reserve(total);
    for (int64_t i = 0; i < objects.rows(); ++i) {
      rows.append(column, first_point(objects(i)), point_count(objects(i)));
    }
    return rows;
  };
  selected.set_points(copy(SceneParts::positions(contents_)),
                      copy_columns(check, contents_.point_columns(), "point", {}, copy));
  return {std::move(selected), std::move(ends)};
}

ObjectDatabase ObjectDatabase::with_min_points(int64_t count) const {
  std::vector<int32_t> kept;
  for (int32_t object = 0; object < size(); ++object) {
    if (point_count(object) >= count) kept.push_back(object);
  }
  return select(kept);
}

void ObjectDatabase::append(const ObjectDatabase& other) {
  const int64_t earlier_points = contents_.point_count();
  const std::size_t added = other.ends_.size();
  if (ends_.capacity() < ends_.size() + added) ends_.reserve(2 * ends_.size() + added);
  contents_.append(other.contents_);
  for (std::size_t i = 0; i < added; ++i) ends_.push_back(earlier_points + other.ends_[i]);
}

ObjectDatabase cut_boxes(const Scene& scene, const CutOptions& options, Workspace& workspace) {
  const Arguments check("cut_boxes");
  Scene contents;
  contents.label_names = scene.label_names;
  contents.set_boxes(SceneParts::boxes(scene), SceneParts::labels(scene),
                     copy_columns(check, scene.box_columns(), "box", options.attribute_keys,
                                  [](const Column& column) { return column; }));

  // A counting sort by box, which turns each box's size into its start and then into its end.
  const auto members = detail::find_members(scene.positions(), scene.boxes(), workspace);
  std::vector<int64_t> ends(scene.box_count());
  for (const detail::Member& member : members) ++ends[member.index];
  int64_t total = 0;
  for (int64_t& end : ends) total += std::exchange(end, total);
  std::vector<int32_t> rows(total);
  for (const detail::Member& member : members) {
    rows[ends[member.index]++] = static_cast<int32_t>(member.key);
  }

  const auto copy = [&](const Column& column) { return column.select(rows); };
  contents.set_points(copy(SceneParts::positions(scene)),
                      copy_columns(check, scene.point_columns(), "point", options.keys, copy));
  detail::shift_by_centres(contents.positions(), scene.boxes(), ends, -1);
  return {std::move(contents), std::move(ends)};
}

}  // namespace yawbox
