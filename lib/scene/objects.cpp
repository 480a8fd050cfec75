// Cutting objects out of scenes, and pasting them into others.

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <new>
#include <random>
#include <utility>
#include <vector>

#include "core/radix_sort.hpp"
#include "core/split_mix.hpp"
#include "kernels/dispatch.hpp"
#include "scene/parts.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/scene.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using detail::SceneParts;
using std::int32_t;
using std::int64_t;
using std::uint64_t;

/// A point, as `key`, and a box that holds it, as `index`.
using Member = detail::Keyed<std::uint32_t>;

/// Every point in every box, by increasing point.
std::vector<Member> find_members(View<const float> points, View<const float> boxes,
                                 Workspace& workspace) {
  std::vector<Member> members;
  if (points.rows() == 0 || boxes.rows() == 0) return members;
  std::mutex mutex;
  bool is_out_of_memory = false;
  const auto collect = [&](const kernels::PointInBox* pairs, int64_t count) {
    const std::lock_guard lock(mutex);
    if (is_out_of_memory) return;
    try {
      members.resize(members.size() + count);
    } catch (const std::bad_alloc&) {  // no exception may leave a thread
      is_out_of_memory = true;
      return;
    }
    Member* const added = members.data() + members.size() - count;
    for (int64_t i = 0; i < count; ++i) {
      added[i] = {static_cast<std::uint32_t>(pairs[i].point), pairs[i].box};
    }
  };
  kernels::kernels_for<float>(workspace).find_points({{points, boxes, {}, {}}, collect}, workspace);
  if (is_out_of_memory) throw std::bad_alloc();
  detail::radix_sort(members.data(), static_cast<int64_t>(members.size()), workspace);
  return members;
}

/// Adds `sign`, 1 or -1, times the centre of box k to the points that end at `ends[k]`.
void shift_by_centres(View<float> points, View<const float> boxes, const std::vector<int64_t>& ends,
                      float sign) {
  int64_t row = 0;
  for (int64_t box = 0; box < boxes.rows(); ++box) {
    const float shift[] = {sign * boxes(box, 0), sign * boxes(box, 1), sign * boxes(box, 2)};
    for (const int64_t end = ends[box]; row < end; ++row) {
      for (int axis = 0; axis < 3; ++axis) points.set(row, axis, points(row, axis) + shift[axis]);
    }
  }
}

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

uint64_t system_seed() {
  std::random_device device;
  const uint64_t high = device();
  return high << 32 | device();
}

/// Uniform from 0 to `count - 1`, by SplitMix64. The standard's distributions differ from one
/// library to the next.
uint64_t draw_below(uint64_t count, uint64_t& stream) {
  const uint64_t surplus = -count % count;  // of 2^64 over a multiple of `count`
  for (;;) {
    const uint64_t z = detail::split_mix(stream += detail::split_mix_step);
    if (z >= surplus) return z % count;
  }
}

/// The first steps of a shuffle. They are uniform from any order, so the pool is never put back.
View<const int32_t> draw(std::vector<int32_t>& pool, int64_t wanted, uint64_t& stream) {
  const int64_t count = std::min(wanted, static_cast<int64_t>(pool.size()));
  for (int64_t i = 0; i < count; ++i) {
    std::swap(pool[i], pool[i + draw_below(pool.size() - i, stream)]);
  }
  return {pool.data(), count};
}

/// Calls `visit(i, j)` wherever row i of `a` has a BEV IoU above 0 with row j of `b`.
template <class Visit>
void for_each_overlap(View<const float> a, View<const float> b, Workspace& workspace,
                      const Visit& visit) {
  constexpr int64_t step = 1024;  // bounds the memory if a whole database is drawn
  std::vector<BoxPair<float>> pairs;
  for (int64_t first = 0; first < a.rows(); first += step) {
    const View<const float> some = a.middle_rows(first, std::min(step, a.rows() - first));
    sparse_pairs(some, b, Measure::iou_bev, 0, pairs, workspace);
    for (const BoxPair<float>& pair : pairs) visit(first + pair.a, pair.b);
  }
}

/// Whether each drawn box overlaps another or an obstacle. Rounding can make boxes that touch
/// overlap in one order of the arguments alone, so both orders count.
std::vector<bool> find_collisions(View<const float> drawn, View<const float> obstacles,
                                  Workspace& workspace) {
  std::vector<bool> collides(drawn.rows());
  for_each_overlap(drawn, drawn, workspace, [&](int64_t i, int64_t j) {
    if (i != j) collides[i] = collides[j] = true;
  });
  for_each_overlap(drawn, obstacles, workspace, [&](int64_t i, int64_t) { collides[i] = true; });
  for_each_overlap(obstacles, drawn, workspace, [&](int64_t, int64_t j) { collides[j] = true; });
  return collides;
}

int64_t count_of(View<const int32_t> labels, int32_t label) {
  int64_t count = 0;
  for (int64_t row = 0; row < labels.rows(); ++row) count += labels(row) == label ? 1 : 0;
  return count;
}

void require_extensible(const Scene& scene, const Scene& objects) {
  const Arguments check("PasteBoxes");
  detail::require_columns(check, "point", scene.point_columns(), "the scene",
                          objects.point_columns(), "the objects");
  detail::require_columns(check, "box", scene.box_columns(), "the scene", objects.box_columns(),
                          "the objects");
  if (scene.box_count() > 0 && scene.boxes().cols() != objects.boxes().cols()) {
    check.fail("a box has ", scene.boxes().cols(), " numbers in the scene, but ",
               objects.boxes().cols(), " in the objects");
  }
}

/// `join(own, added)` for each of the scene's columns.
template <class Join>
Columns join_columns(const Columns& own, const Columns& added, const Join& join) {
  Columns joined;
  for (const auto& [name, column] : own) joined.emplace(name, join(column, added.at(name)));
  return joined;
}

/// The objects' points, put in place, and then the scene's that lie in none of their boxes.
void join_points(const Scene& scene, const ObjectDatabase& objects, Scene& result,
                 Workspace& workspace) {
  const Scene& added = objects.contents();
  const auto covered = find_members(scene.positions(), added.boxes(), workspace);
  const auto join = [&](const Column& own, const Column& front) {
    Column joined(own.type(), 0, own.width());
    joined.reserve(front.rows() + own.rows());
    joined.append(front, 0, front.rows());
    int64_t first = 0;
    for (const Member& member : covered) {
      if (member.key > first) joined.append(own, first, member.key - first);
      first = int64_t{member.key} + 1;
    }
    joined.append(own, first, own.rows() - first);
    return joined;
  };
  result.set_points(join(SceneParts::positions(scene), SceneParts::positions(added)),
                    join_columns(scene.point_columns(), added.point_columns(), join));
  shift_by_centres(result.positions(), added.boxes(), objects.ends(), 1);
}

Column followed_by(Column own, const Column& added) {
  own.append(added, 0, added.rows());
  return own;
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
    check.fail("the objects own ", last, " points, but there are ", contents_.point_count());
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
  const auto members = find_members(scene.positions(), scene.boxes(), workspace);
  std::vector<int64_t> ends(scene.box_count());
  for (const Member& member : members) ++ends[member.index];
  int64_t total = 0;
  for (int64_t& end : ends) total += std::exchange(end, total);
  std::vector<int32_t> rows(total);
  for (const Member& member : members) {
    rows[ends[member.index]++] = static_cast<int32_t>(member.key);
  }

  const auto copy = [&](const Column& column) { return column.select(rows); };
  contents.set_points(copy(SceneParts::positions(scene)),
                      copy_columns(check, scene.point_columns(), "point", options.keys, copy));
  shift_by_centres(contents.positions(), scene.boxes(), ends, -1);
  return {std::move(contents), std::move(ends)};
}

PasteBoxes::PasteBoxes(std::shared_ptr<const ObjectDatabase> objects,
                       const std::vector<PasteTarget>& num_samples, const PasteOptions& options)
    : objects_(std::move(objects)),
      count_existing_(options.count_existing),
      seed_(options.seed ? *options.seed : system_seed()),
      stream_(seed_) {
  const Arguments check("PasteBoxes");
  if (objects_ == nullptr || objects_->size() == 0) check.fail("there are no objects to paste");
  std::map<int32_t, std::size_t> pool_of;
  for (const PasteTarget& target : num_samples) {
    const std::string label = "the label " + std::to_string(target.label);
    if (!pool_of.emplace(target.label, pools_.size()).second) {
      check.fail("num_samples lists ", label, " twice");
    }
    check.require(target.count >= 0, ("the target of " + label).c_str(), "at least 0",
                  static_cast<double>(target.count));
    pools_.push_back({target, {}});
  }
  const View<const int32_t> labels = objects_->contents().labels();
  for (int32_t object = 0; object < labels.rows(); ++object) {
    const auto found = pool_of.find(labels(object));
    if (found != pool_of.end()) pools_[found->second].objects.push_back(object);
  }
}

std::optional<Scene> PasteBoxes::paste(const Scene& scene, Workspace& workspace) {
  const Scene& stored = objects_->contents();
  pasted_.clear();
  require_extensible(scene, stored);
  const detail::LabelTranslation translate(stored.label_names, scene.label_names);

  Column boxes = scene.box_count() > 0 ? SceneParts::boxes(scene)
                                       : Column(ValueType::float32, 0, stored.boxes().cols());
  for (Pool& pool : pools_) {
    const int64_t existing =
        count_existing_ ? count_of(scene.labels(), translate(pool.target.label)) : 0;
    if (existing >= pool.target.count) continue;
    const View<const int32_t> drawn = draw(pool.objects, pool.target.count - existing, stream_);
    const Column drawn_boxes = SceneParts::boxes(stored).select(drawn);
    const std::vector<bool> collides =
        find_collisions(drawn_boxes.view<float>(), boxes.view<float>(), workspace);
    for (int64_t i = 0; i < drawn.rows(); ++i) {
      if (collides[i]) continue;
      pasted_.push_back(drawn(i));
      boxes.append(drawn_boxes, i, 1);
    }
  }
  if (pasted_.empty()) return std::nullopt;

  const ObjectDatabase accepted = objects_->select(pasted_);
  const Scene& added = accepted.contents();
  Scene result;
  join_points(scene, accepted, result, workspace);
  result.set_boxes(std::move(boxes),
                   followed_by(SceneParts::labels(scene), translate(SceneParts::labels(added))),
                   join_columns(scene.box_columns(), added.box_columns(), followed_by));
  // A scene with no labels of its own has none that the objects' names could misname.
  const bool takes_names = scene.box_count() == 0 && scene.label_names.empty();
  result.label_names = takes_names ? stored.label_names : translate.names();
  return result;
}

Scene PasteBoxes::operator()(const Scene& scene, Workspace& workspace) {
  if (std::optional<Scene> result = paste(scene, workspace)) return std::move(*result);
  return scene;
}

Scene PasteBoxes::operator()(Scene&& scene, Workspace& workspace) {
  if (std::optional<Scene> result = paste(scene, workspace)) return std::move(*result);
  return std::move(scene);
}

}  // namespace yawbox
