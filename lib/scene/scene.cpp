#include "yawbox/scene.hpp"
#include "yawbox/names.hpp"

#include <algorithm>
#include <utility>

#include "scene/parts.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using std::int64_t;

void require_rows(const Arguments& check, const char* kind, const std::string& name,
                  const Column& column, int64_t count) {
  if (name.empty()) check.fail("a column needs a name");
  if (column.rows() == count) return;
  check.fail(detail::describe_column(kind, name), " must have ", count, " rows, one per ", kind,
             ", but has ", column.rows());
}

/// Checks the rows of a member. An empty one, which may have come with no shape, is given one.
void shape_member(const Arguments& check, const char* name, Column& column, ValueType type,
                  int64_t width, bool may_be_wider) {
  const bool is_wide_enough = may_be_wider ? column.width() >= width : column.width() == width;
  if (column.type() == type && is_wide_enough) return;
  const Column empty(type, 0, width);
  if (column.rows() > 0) {
    check.fail(name, " must have rows of ", detail::describe_row(empty),
               may_be_wider ? " or wider" : "", ", but have rows of ",
               detail::describe_row(column));
  }
  column = empty;
}

}  // namespace

namespace detail {

std::string describe_row(const Column& column) {
  return concat(column.width(), " x ", name_of(column.type()));
}

std::string describe_column(const char* kind, const std::string& name) {
  return concat("the ", kind, " column \"", name, '"');
}

const Column& column_named(const Arguments& check, const Columns& columns, const char* kind,
                           const std::string& name) {
  const auto found = columns.find(name);
  if (found != columns.end()) return found->second;
  std::vector<std::string_view> others;
  for (const auto& entry : columns) others.emplace_back(entry.first);
  check.fail("the scene lacks ", describe_column(kind, name), "; it has ",
             others.empty() ? "none" : join(others));
}

void require_columns(const Arguments& check, const char* kind, const Columns& columns,
                     const char* owner, const Columns& source, const char* source_owner) {
  for (const auto& [name, column] : columns) {
    const auto found = source.find(name);
    if (found == source.end()) {
      check.fail(describe_column(kind, name), " is in ", owner, ", but not in ", source_owner);
    }
    const Column& other = found->second;
    if (other.type() != column.type() || other.width() != column.width()) {
      check.fail(describe_column(kind, name), " has rows of ", describe_row(column), " in ", owner,
                 ", but of ", describe_row(other), " in ", source_owner);
    }
  }
}

Columns select_rows(const Columns& columns, View<const std::int32_t> rows) {
  Columns selected;
  for (const auto& [name, column] : columns) selected.emplace(name, column.select(rows));
  return selected;
}

LabelTranslation::LabelTranslation(const std::vector<std::string>& from,
                                   std::vector<std::string> to)
    : names_(std::move(to)) {
  if (names_.empty() || names_ == from) return;
  for (const std::string& name : from) {
    const auto found = std::find(names_.begin(), names_.end(), name);
    labels_.push_back(static_cast<std::int32_t>(found - names_.begin()));
    if (found == names_.end()) names_.push_back(name);
  }
}

Column LabelTranslation::operator()(Column labels) const {
  const View<std::int32_t> values = labels.view<std::int32_t>();
  for (std::int64_t row = 0; row < values.rows(); ++row) values.set(row, (*this)(values(row)));
  return labels;
}

}  // namespace detail

std::int32_t Scene::label(const std::string& name) const {
  const auto found = std::find(label_names.begin(), label_names.end(), name);
  if (found == label_names.end()) Arguments("Scene::label").fail("none is named \"", name, '"');
  return static_cast<std::int32_t>(found - label_names.begin());
}

void Scene::set_points(Column positions, Columns columns) {
  const Arguments check("Scene::set_points");
  shape_member(check, "positions", positions, ValueType::float32, 3, false);
  for (const auto& [name, column] : columns) {
    require_rows(check, "point", name, column, positions.rows());
  }
  positions_ = std::move(positions);
  point_columns_ = std::move(columns);
}

void Scene::set_boxes(Column boxes, Column labels, Columns columns) {
  const Arguments check("Scene::set_boxes");
  shape_member(check, "boxes", boxes, ValueType::float32, 7, true);
  shape_member(check, "labels", labels, ValueType::int32, 1, false);
  check.rows("labels", labels.view<std::int32_t>(), boxes.rows());
  for (const auto& [name, column] : columns) require_rows(check, "box", name, column, boxes.rows());
  boxes_ = std::move(boxes);
  labels_ = std::move(labels);
  box_columns_ = std::move(columns);
}

void Scene::require_column(const Columns& columns, const char* kind, const std::string& name,
                           ValueType type) {
  const Arguments check("Scene");
  const ValueType actual = detail::column_named(check, columns, kind, name).type();
  if (actual == type) return;
  check.fail(detail::describe_column(kind, name), " holds ", name_of(actual), ", not ",
             name_of(type));
}

void Scene::set_point_column(const std::string& name, Column values) {
  require_rows(Arguments("Scene::set_point_column"), "point", name, values, point_count());
  point_columns_.insert_or_assign(name, std::move(values));
}

void Scene::set_box_column(const std::string& name, Column values) {
  require_rows(Arguments("Scene::set_box_column"), "box", name, values, box_count());
  box_columns_.insert_or_assign(name, std::move(values));
}

void Scene::select_points(View<const std::int32_t> rows) {
  set_points(positions_.select(rows), detail::select_rows(point_columns_, rows));
}

void Scene::select_boxes(View<const std::int32_t> rows) {
  set_boxes(boxes_.select(rows), labels_.select(rows), detail::select_rows(box_columns_, rows));
}

void Scene::append(const Scene& other) {
  if (&other == this) return append(Scene(other));
  const auto is_blank = [](const Scene& s) {
    return s.point_count() == 0 && s.box_count() == 0 && s.point_columns_.empty() &&
           s.box_columns_.empty() && s.label_names.empty();
  };
  if (is_blank(other)) return;
  if (is_blank(*this)) {
    *this = Scene(other);
    return;
  }

  const Arguments check("append");
  const auto require_same = [&](const char* kind, const Columns& own, const Columns& added) {
    detail::require_columns(check, kind, own, "the earlier rows", added, "the new ones");
    detail::require_columns(check, kind, added, "the new rows", own, "the earlier ones");
  };
  require_same("point", point_columns_, other.point_columns_);
  require_same("box", box_columns_, other.box_columns_);
  if (other.boxes_.width() != boxes_.width()) {
    check.fail("boxes of ", other.boxes_.width(), " numbers cannot follow boxes of ",
               boxes_.width());
  }

  const detail::LabelTranslation translate(other.label_names, label_names);
  const Column labels = translate(other.labels_);
  std::vector<std::string> names = translate.names();
  const auto for_each_pair = [&](const auto& visit) {
    visit(positions_, other.positions_);
    visit(boxes_, other.boxes_);
    visit(labels_, labels);
    for (auto& [name, column] : point_columns_) visit(column, other.point_columns_.at(name));
    for (auto& [name, column] : box_columns_) visit(column, other.box_columns_.at(name));
  };
  // With all the memory in hand, no column can be left behind.
  for_each_pair([](Column& own, const Column& added) { own.reserve(own.rows() + added.rows()); });
  for_each_pair([](Column& own, const Column& added) { own.append(added, 0, added.rows()); });
  label_names = std::move(names);
}

bool Scene::operator==(const Scene& other) const {
  return positions_ == other.positions_ && boxes_ == other.boxes_ && labels_ == other.labels_ &&
         point_columns_ == other.point_columns_ && box_columns_ == other.box_columns_ &&
         label_names == other.label_names;
}

}  // namespace yawbox
