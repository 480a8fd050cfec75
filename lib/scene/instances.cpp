// One pass over the points finds every instance's bounds and class. `detail::Groups` and `fit_box`
// would be shorter, but take 2.6 times as long on shuffled points, which they must sort and gather.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/radix_sort.hpp"
#include "scene/parts.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox {
namespace {

using detail::Arguments;
using detail::Keyed;
using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

/// x, y, y, z: what two overlapping loads give, with no read past the last point.
using Position = float __attribute__((vector_size(16)));
constexpr float infinity = std::numeric_limits<float>::infinity();

struct Instance {
  Position low = Position{} + infinity;
  Position high = Position{} - infinity;
  int32_t id = 0;
  /// The class of its first point, until the votes are counted.
  int32_t label = 0;
  int32_t points = 0;
  /// The points of class `label`.
  int32_t votes = 0;

  bool has_majority() const { return votes > points / 2; }
};

/// A word has a bit for each row of a block.
constexpr int64_t block_rows = 64;

/// At most `block_rows` rows of the scene's packed columns.
struct Block {
  const char* positions;
  const char* ids;
  const char* classes;
  int32_t* owners;  ///< each point's index among the instances
  int64_t count;

  int32_t id(int64_t i) const { return detail::read<int32_t>(ids + 4 * i); }
  int32_t label(int64_t i) const { return detail::read<int32_t>(classes + 4 * i); }
  Position position(int64_t i) const {
    using Halves = uint64_t __attribute__((vector_size(16)));
    const char* const x = positions + 12 * i;
    const Halves halves = {detail::read<uint64_t>(x), detail::read<uint64_t>(x + 4)};
    return reinterpret_cast<Position>(halves);
  }
  bool is_finite(int64_t coordinate) const {
    return std::isfinite(detail::read<float>(positions + 4 * coordinate));
  }
};

/// Numbers the instances as their ids turn up. Instance 0 takes the points of none.
class InstanceTable {
 public:
  InstanceTable() {
    instances.emplace_back().id = no_id;
    rebuild(first_bits);
  }

  void find_owners(const Block block) {
    for (int64_t i = 0; i < block.count; ++i) {
      const int32_t id = std::max(block.id(i), no_id);
      const Slot slot = slots_[home_of(id)];
      block.owners[i] =
          __builtin_expect(slot.id == id, 1) ? slot.index : find_or_add(id, block.label(i));
    }
  }

  std::vector<Instance> instances;

 private:
  /// The first table suits a scene of a few dozen instances.
  static constexpr int first_bits = 10;
  /// A second probe is a mispredicted branch, so the table stays sparse while it fits the cache.
  static constexpr int cached_bits = 16;
  static constexpr std::size_t sparse_slots_per_id = 16;
  static constexpr std::size_t dense_slots_per_id = 2;

  static constexpr int32_t no_id = -1;
  static constexpr int32_t vacant = -2;
  struct Slot {
    int32_t id = vacant;
    int32_t index = 0;
  };

  std::size_t home_of(int32_t id) const {
    // The second product keeps evenly spaced ids from piling up, whatever their step.
    constexpr uint64_t golden = 0x9e3779b97f4a7c15;
    const uint64_t spread = static_cast<uint32_t>(id) * golden;
    return (spread ^ spread >> 32) * golden >> shift_;
  }

  Slot& slot_of(int32_t id) {
    std::size_t at = home_of(id);
    while (slots_[at].id != id && slots_[at].id != vacant) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  __attribute__((noinline)) int32_t find_or_add(int32_t id, int32_t label) {
    Slot& slot = slot_of(id);
    if (slot.id == id) return slot.index;
    const auto index = static_cast<int32_t>(instances.size());
    slot = {id, index};
    Instance& instance = instances.emplace_back();
    instance.id = id;
    instance.label = label;
    const int bits = 64 - static_cast<int>(shift_);
    if (instances.size() * (bits < cached_bits ? sparse_slots_per_id : dense_slots_per_id) >
        slots_.size())
      rebuild(bits + 1);
    return index;
  }

  void rebuild(int bits) {
    shift_ = 64 - bits;
    slots_.assign(std::size_t{1} << bits, {});
    int32_t index = 0;
    for (const Instance& instance : instances) slot_of(instance.id) = {instance.id, index++};
  }

  std::vector<Slot> slots_;
  uint64_t shift_ = 0;
};

/// Hands the points that are not finite to instance 0.
void disown_unmeasured(const Block block) {
  int32_t count = 0;
  for (int64_t k = 0; k < 3 * block.count; ++k) count += block.is_finite(k) ? 0 : 1;
  for (int64_t k = 0; count > 0 && k < 3 * block.count; ++k) {
    if (!block.is_finite(k)) block.owners[k / 3] = 0;
  }
}

/// A point's class, as `key`, that differs from the first of its instance, `index`.
using Dissent = Keyed<uint32_t>;

/// Counts the dissent in those instances whose first class has no majority, which are few.
void settle_labels(std::vector<Instance>& instances, Dissent* dissent, int64_t count,
                   Workspace& workspace) {
  std::vector<std::uint8_t> is_open(instances.size());
  for (std::size_t i = 1; i < instances.size(); ++i) {
    is_open[i] = instances[i].has_majority() ? 0 : 1;
  }
  int64_t open = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Dissent vote = dissent[i];
    dissent[open] = vote;
    open += is_open[vote.index];
  }
  detail::radix_sort(dissent, open, workspace);

  // The classes now come one after another, so an instance needs only one tally at a time.
  struct Tally {
    uint32_t key;
    int32_t votes;
  };
  std::vector<Tally> tallies(instances.size());
  for (int64_t i = 0; i < open; ++i) {
    Tally& tally = tallies[dissent[i].index];
    tally = {dissent[i].key, tally.key == dissent[i].key ? tally.votes + 1 : 1};
    Instance& instance = instances[dissent[i].index];
    const auto label = static_cast<int32_t>(tally.key);
    if (tally.votes > instance.votes || (tally.votes == instance.votes && label < instance.label)) {
      instance.label = label;
      instance.votes = tally.votes;
    }
  }
}

/// Returns 1 if the point dissents.
YAWBOX_INLINE uint64_t add_point(const Block& block, int64_t i, Instance& instance) {
  const Position position = block.position(i);
  const int32_t agrees = block.label(i) == instance.label ? 1 : 0;
  instance.low = instance.low < position ? instance.low : position;
  instance.high = instance.high > position ? instance.high : position;
  instance.points += 1;
  instance.votes += agrees;
  return 1 - agrees;
}

/// Adds the points to their instances, and their dissent to a list. Returns the list's new end.
Dissent* add_points(const Block block, Instance* instances, Dissent* dissent) {
  uint64_t dissenters = 0;
  // Several addresses at a time, for the reason given in `distribute`.
  constexpr int ahead = 4;
  int64_t i = 0;
  for (; i + ahead <= block.count; i += ahead) {
    Instance* owners[ahead];
    for (int k = 0; k < ahead; ++k) owners[k] = instances + block.owners[i + k];
    uint64_t bits = 0;
    for (int k = 0; k < ahead; ++k) bits |= add_point(block, i + k, *owners[k]) << k;
    dissenters |= bits << i;
  }
  for (; i < block.count; ++i) dissenters |= add_point(block, i, instances[block.owners[i]]) << i;

  for (; dissenters != 0; dissenters &= dissenters - 1) {
    const int point = __builtin_ctzll(dissenters);
    *dissent++ = {static_cast<uint32_t>(block.label(point)), block.owners[point]};
  }
  return dissent;
}

/// Finds every instance's bounds and class in one pass, and writes each point's index in the result
/// to `owners`.
std::vector<Instance> gather_instances(View<const float> positions, View<const int32_t> ids,
                                       View<const int32_t> classes, int32_t* owners,
                                       Workspace& workspace) {
  detail::Scratch scratch(workspace);
  auto* const dissent = scratch.take<Dissent>(ids.rows());
  Dissent* dissent_end = dissent;
  InstanceTable table;
  // Three tight loops over a block in the cache outrun one that does everything.
  for (int64_t first = 0; first < ids.rows(); first += block_rows) {
    const Block block{positions.address(first), ids.address(first), classes.address(first),
                      owners + first, std::min(block_rows, ids.rows() - first)};
    table.find_owners(block);
    disown_unmeasured(block);
    dissent_end = add_points(block, table.instances.data(), dissent_end);
  }
  settle_labels(table.instances, dissent, dissent_end - dissent, workspace);
  return std::move(table.instances);
}

/// Measuring the sides from the rounded centre, as `contains` will, leaves no point outside.
Box<float> box_around(const Instance& instance) {
  const Position centre = instance.low / 2 + instance.high / 2;
  const Position below = centre - instance.low;
  const Position above = instance.high - centre;
  const Position sides = 2 * (below > above ? below : above);
  return {centre[0], centre[1], centre[3], sides[0], sides[1], sides[3], 0};
}

/// The column's values; in `converted` if they are integers of another size.
View<const int32_t> read_ids(const Arguments& check, const Scene& scene, const std::string& name,
                             std::vector<int32_t>& converted) {
  const Column& column = detail::column_named(check, scene.point_columns(), "point", name);
  const bool is_real = column.type() == ValueType::float32 || column.type() == ValueType::float64;
  if (is_real || column.width() != 1) {
    check.fail(detail::describe_column("point", name),
               " must have one integer a point, but has rows of ", detail::describe_row(column));
  }
  if (column.type() == ValueType::int32) return column.view<int32_t>();
  const auto convert = [&](auto values) {
    converted.resize(values.rows());
    for (int64_t row = 0; row < values.rows(); ++row) {
      converted[row] = static_cast<int32_t>(values(row));
      if (converted[row] == values(row)) continue;
      check.fail("row ", row, " of ", detail::describe_column("point", name), " is ", values(row),
                 ", which does not fit 32 bits");
    }
  };
  if (column.type() == ValueType::int64) convert(column.view<int64_t>());
  if (column.type() == ValueType::uint8) convert(column.view<std::uint8_t>());
  return converted;
}

}  // namespace

InstanceToBox::InstanceToBox(InstanceOptions options) : options_(std::move(options)) {
  const Arguments check("InstanceToBox");
  if (options_.method == FitMethod::given_heading) {
    check.fail("the method given_heading needs a heading; use fit_boxes");
  }
  if (options_.dst_instance_key == "") check.fail("dst_instance_key is empty");
}

Scene InstanceToBox::operator()(Scene scene, Workspace& workspace) const {
  const Arguments check("InstanceToBox");
  const auto has = [&](const std::string& name) { return scene.point_columns().count(name) != 0; };
  if (options_.allow_missing_keys && !(has(options_.instance_key) && has(options_.semantic_key))) {
    return scene;
  }
  const View<const float> positions = std::as_const(scene).positions();  // which may be shared
  std::vector<int32_t> converted[2];
  const View<const int32_t> ids = read_ids(check, scene, options_.instance_key, converted[0]);
  const View<const int32_t> classes = read_ids(check, scene, options_.semantic_key, converted[1]);
  detail::Scratch scratch(workspace);
  auto* owners = scratch.take<int32_t>(ids.rows());
  const std::vector<Instance> instances =
      gather_instances(positions, ids, classes, owners, workspace);

  std::vector<Keyed<uint32_t>> kept;
  for (int32_t index = 1; index < static_cast<int32_t>(instances.size()); ++index) {
    if (instances[index].points == 0 || instances[index].label == options_.ignore_index) continue;
    kept.push_back({static_cast<uint32_t>(instances[index].id), index});
  }
  const auto count = static_cast<int32_t>(kept.size());
  detail::radix_sort(kept.data(), count, workspace);

  Column boxes(ValueType::float32, count, 7);
  const View<float> rows = boxes.view<float>();
  std::vector<int32_t> labels(count);
  std::vector<int32_t> kept_ids(count);
  std::vector<int32_t> row_of_instance(instances.size(), -1);
  for (int32_t row = 0; row < count; ++row) {
    const Instance& instance = instances[kept[row].index];
    set_box(rows, row, box_around(instance));
    labels[row] = instance.label;
    kept_ids[row] = instance.id;
    row_of_instance[kept[row].index] = row;
  }
  if (options_.method != FitMethod::axis_aligned) {
    for (int64_t row = 0; row < ids.rows(); ++row) owners[row] = row_of_instance[owners[row]];
    BatchFitOptions fit;
    fit.method = options_.method;
    fit_boxes(positions, {owners, ids.rows()}, fit, rows, workspace);
  }

  scene.set_boxes(std::move(boxes), labels);
  if (options_.dst_instance_key) scene.set_box_column(*options_.dst_instance_key, kept_ids);
  scene.label_names.clear();
  return scene;
}

}  // namespace yawbox
