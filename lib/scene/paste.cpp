#include <algorithm>
#include <random>

#include "core/split_mix.hpp"
#include "scene/members.hpp"
#include "scene/parts.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using detail::SceneParts;
using std::int32_t;
using std::int64_t;
using std::uint64_t;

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
    check.fail("a box has " + std::to_string(scene.boxes().cols()) + " numbers in the scene, but " +
               std::to_string(objects.boxes().cols()) + " in the objects");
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
  const auto covered = detail::find_members(scene.positions(), added.boxes(), workspace);
  const auto join = [&](const Column& own, const Column& front) {
    Column joined(own.type(), 0, own.width());
    joined.reserve(front.rows() + own.rows());
    joined.append(front, 0, front.rows());
    int64_t first = 0;
    for (const detail::Member& member : covered) {
      if (member.key > first) joined.append(own, first, member.key - first);
      first = int64_t{member.key} + 1;
    }
    joined.append(own, first, own.rows() - first);
    return joined;
  };
  result.set_points(join(SceneParts::positions(scene), SceneParts::positions(added)),
                    join_columns(scene.point_columns(), added.point_columns(), join));
  detail::shift_by_centres(result.positions(), added.boxes(), objects.ends(), 1);
}

Column followed_by(Column own, const Column& added) {
  own.append(added, 0, added.rows());
  return own;
}

}  // namespace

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
      check.fail("num_samples lists " + label + " twice");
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
