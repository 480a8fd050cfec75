#include "yawbox/scene.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/columns.hpp"
#include "support/golden.hpp"
#include "support/scenes.hpp"
#include "support/workloads.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/points.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox::test {
namespace {

using Catch::Matchers::EndsWith;
using std::int32_t;
using std::int64_t;
using Ids = std::vector<int32_t>;
using Names = std::vector<std::string>;

Scene golden_scene(const GoldenCase& golden, const std::string& prefix) {
  const auto column = [&](const char* name) {
    return Column(golden.table<float>(prefix + name).view());
  };
  Scene scene(column("pos"), column("box"), golden.list<int32_t>(prefix + "label"));
  scene.set_point_column("intensity", column("intensity"));
  if (golden.has(prefix + "velocity")) scene.set_box_column("velocity", column("velocity"));
  return scene;
}

void expect_scene(const GoldenCase& golden, const Scene& scene) {
  golden.expect("out_pos", values_of(scene.positions()));
  golden.expect("out_intensity", values_of(scene.point_column<float>("intensity")));
  golden.expect("out_box", values_of(scene.boxes()));
  CHECK(scene.boxes().cols() == golden.shape("out_box").back());
  golden.expect("out_label", values_of(scene.labels()));
  if (!golden.has("in_velocity")) return;
  golden.expect("out_velocity", values_of(scene.box_column<float>("velocity")));
}

Table<std::uint8_t> mask_of(View<const float> points, View<const float> boxes) {
  Table<std::uint8_t> mask(points.rows(), boxes.rows());
  Workspace workspace;
  points_in_boxes(points, boxes, mask, workspace);
  return mask;
}

/// Objects with a point each, at their centre.
ObjectDatabase objects_at(const Table<float>& boxes, const Ids& labels, const Names& names = {}) {
  std::vector<int64_t> ends(boxes.rows);
  for (int64_t object = 0; object < boxes.rows; ++object) ends[object] = object + 1;
  Scene contents(Column(ValueType::float32, boxes.rows, 3), boxes.view(), labels);
  contents.label_names = names;
  return {std::move(contents), std::move(ends)};
}

/// Boxes that cannot collide, with each other or with one at the origin.
Table<float> row_of_boxes(int count) {
  Table<float> boxes;
  while (boxes.rows < count)
    add_box(boxes, 10.0 + 10.0 * static_cast<int>(boxes.rows), 0, 0, 4, 2, 2, 0);
  return boxes;
}

Scene one_box(int32_t label) {
  Scene scene;
  scene.set_boxes(Table<float>{{0, 0, 0, 4, 2, 2, 0}}.view(), Ids{label});
  return scene;
}

TEST_CASE("cut_boxes matches the golden cases") {
  for_each_golden("cut_boxes", [](const GoldenCase& golden, Workspace& workspace) {
    Scene scene = golden_scene(golden, "in_");
    scene.set_point_column("index", row_numbers(scene.point_count()));
    const ObjectDatabase objects = cut_boxes(scene, {}, workspace);
    expect_scene(golden, objects.contents());
    golden.expect("out_index", values_of(objects.contents().point_column<int32_t>("index")));
    std::vector<int64_t> offsets = objects.ends();
    offsets.insert(offsets.begin(), 0);
    golden.expect("out_offsets", offsets);
  });
}

TEST_CASE("cut_boxes takes the points of the mask in order, on any tier and thread count") {
  Scene scene = parked_scene(40000, 30, 20, 1);
  scene.boxes().set(3, 4, NAN);
  scene.boxes().set(5, 3, 1000);
  scene.positions().set(7, 0, NAN);
  scene.set_point_column("index", row_numbers(scene.point_count()));
  const auto mask = mask_of(scene.positions(), scene.boxes());
  Ids expected;
  std::vector<int64_t> ends;
  for (int64_t box = 0; box < mask.cols; ++box) {
    for (int32_t row = 0; row < mask.rows; ++row) {
      if (mask[row][box] != 0) expected.push_back(row);
    }
    ends.push_back(static_cast<int64_t>(expected.size()));
  }
  const ObjectDatabase objects = cut_boxes(scene);
  CHECK(objects.ends() == ends);
  CHECK(values_of(objects.contents().point_column<int32_t>("index")) == expected);
  for (Workspace& workspace : workspace_per_tier()) {
    workspace.set_threads(3);
    CHECK(cut_boxes(scene, {}, workspace) == objects);
  }
}

TEST_CASE("cut_boxes takes the columns that it is told to") {
  Scene scene = parked_scene(100, 3, 5, 1);
  scene.set_point_column("ring", Ids(100));
  scene.set_box_column("track", Ids(3));
  const ObjectDatabase objects = cut_boxes(scene, {Names{"ring"}, Names{}});
  CHECK(objects.contents().point_columns().size() == 1);
  CHECK(objects.contents().point_column<int32_t>("ring").rows() == objects.ends().back());
  CHECK(objects.contents().box_columns().empty());
  const CutOptions wrong{{}, Names{"speed"}};
  CHECK(error_of([&] { cut_boxes(scene, wrong); }) ==
        "cut_boxes: the scene lacks the box column \"speed\"; it has track");
}

TEST_CASE("a database splits and joins by objects") {
  const ObjectDatabase all = stored_cars(5, 6, 50, 1);
  ObjectDatabase joined;
  for (const Ids& part : {Ids{0, 1}, Ids{}, Ids{2, 3, 4}}) joined.append(all.select(part));
  CHECK(joined == all);
  joined.append(joined);
  CHECK(joined.select(Ids{5, 1, 7, 3, 9}) == all);

  const ObjectDatabase uneven(parked_scene(9, 3, 10, 1), {4, 4, 9});
  CHECK(uneven.with_min_points(0) == uneven);
  CHECK(uneven.with_min_points(5) == uneven.select(Ids{2}));
  CHECK_THAT(error_of([&] { uneven.select(Ids{3}); }), EndsWith("row 3 is not among the 3"));
  const auto error = [&](const std::vector<int64_t>& ends) {
    return error_of([&] { ObjectDatabase(uneven.contents(), ends); });
  };
  CHECK_THAT(error({4, 9}), EndsWith("3 values in one row or column, but is 2 x 1"));
  CHECK_THAT(error({4, 3, 9}), EndsWith("ends[1] must be at least 0 and the one before, but is 3"));
  CHECK_THAT(error({4, 4, 8}), EndsWith("own 8 points, but there are 9"));
}

TEST_CASE("PasteBoxes matches the golden cases") {
  for_each_golden("PasteBoxes", [](const GoldenCase& golden, Workspace& workspace) {
    std::vector<int64_t> ends = golden.list<int64_t>("in_obj_offsets");
    ends.erase(ends.begin());
    const Table<int32_t> pairs = golden.table<int32_t>("opt_num_samples");
    std::vector<PasteTarget> targets(pairs.rows);
    for (int64_t i = 0; i < pairs.rows; ++i) targets[i] = {pairs[i][0], pairs[i][1]};
    PasteBoxes paste({golden_scene(golden, "in_obj_"), ends}, targets,
                     {golden.value_or("opt_count_existing", true), {}});
    expect_scene(golden, paste(golden_scene(golden, "in_"), workspace));
    golden.expect("out_pasted", paste.pasted());
  });
}

TEST_CASE("an overlap with no crossing edges rejects an object") {
  const Scene scene = one_box(1);
  for (const Table<float>& boxes :
       {Table<float>{{0, 0, 0, 4, 2, 2, 0}, {0, 0.5, 0, 2, 1, 2, 0}},
        Table<float>{{0, 0, 0, 4, 2, 2, 0}}, Table<float>{{0, 0.5, 0, 2, 1, 2, 0}}}) {
    CHECK(PasteBoxes(objects_at(boxes, Ids(boxes.rows)), {{0, 2}})(scene) == scene);
  }
  PasteBoxes touching(objects_at({{4, 0, 0, 4, 2, 2, 0}}, {0}), {{0, 1}});
  CHECK(touching(scene).box_count() == 2);
}

TEST_CASE("in a scene with no boxes, two that collide are both rejected") {
  const Table<float> boxes{{0, 0, 0, 4, 2, 2, 0}, {1, 0, 0, 4, 2, 2, 0}, {20, 0, 0, 4, 2, 2, 0}};
  PasteBoxes paste(objects_at(boxes, Ids(3)), {{0, 3}});
  const Scene result = paste(Scene(Table<float>{{0, 0, 0}, {21, 0, 0}, {21, 0, 5}}.view()));
  CHECK(paste.pasted() == Ids{2});
  CHECK(values_of(result.positions()) == std::vector<float>{20, 0, 0, 0, 0, 0, 21, 0, 5});
}

TEST_CASE("pasted boxes overlap nothing and hold no old point, and points keep their features") {
  const std::uint64_t seed = GENERATE(1, 2, 3, 4);
  const Scene scene = parked_scene(6000, 6, 45, seed);
  PasteBoxes paste(stored_cars(300, 10, 45, seed + 10), {{2, 12}, {0, 12}, {1, 12}}, {true, seed});
  const Scene result = paste(scene);
  const auto count = static_cast<int64_t>(paste.pasted().size());
  REQUIRE((count >= 5 && count < 30));
  REQUIRE(result.box_count() == 6 + count);

  Table<float> iou(result.box_count(), result.box_count());
  Workspace workspace;
  boxes_iou_bev(result.boxes(), result.boxes(), iou, workspace);
  float worst = 0;
  for (int64_t i = 6; i < iou.rows; ++i) {
    for (int64_t j = 0; j < i; ++j) worst = std::max({worst, iou[i][j], iou[j][i]});
  }
  CHECK(worst == 0);

  // The whole result again, a row at a time.
  const ObjectDatabase& objects = paste.objects();
  const Scene& stored = objects.contents();
  Table<float> positions;
  std::vector<float> intensity;
  const auto add = [&](const Scene& from, int64_t row, Box<float> centre) {
    const View<const float> p = from.positions();
    positions.append({p(row, 0) + centre.x, p(row, 1) + centre.y, p(row, 2) + centre.z});
    intensity.push_back(from.point_column<float>("intensity")(row));
  };
  std::vector<float> boxes = values_of(scene.boxes());
  Ids labels = values_of(scene.labels());
  for (const int32_t object : paste.pasted()) {
    const Box<float> box = box_at(stored.boxes(), object);
    for (int64_t i = objects.first_point(object); i < objects.ends()[object]; ++i) {
      add(stored, i, box);
    }
    boxes.insert(boxes.end(), {box.x, box.y, box.z, box.dx, box.dy, box.dz, box.yaw});
    labels.push_back(stored.labels()(object));
  }
  const int64_t added = positions.rows;
  const auto mask = mask_of(scene.positions(), result.boxes().middle_rows(6, count));
  for (int64_t row = 0; row < mask.rows; ++row) {
    if (std::count(mask[row], mask[row] + count, 1) == 0) add(scene, row, {});
  }
  CHECK(positions.rows - added < scene.point_count());
  CHECK(values_of(result.positions()) == positions.values);
  CHECK(values_of(result.point_column<float>("intensity")) == intensity);
  CHECK(values_of(result.boxes()) == boxes);
  CHECK(values_of(result.labels()) == labels);
}

TEST_CASE("a draw of thousands finds collisions between its first and last objects") {
  Table<float> boxes = row_of_boxes(3000);
  for (int object = 0; object < 100; ++object) boxes[object + 100][0] = boxes[object][0] + 1;
  PasteBoxes paste(objects_at(boxes, Ids(3000)), {{0, 1'000'000}}, {true, 1});
  CHECK(paste(Scene()).box_count() == 2800);
  CHECK(*std::min_element(paste.pasted().begin(), paste.pasted().end()) == 200);
}

TEST_CASE("a seed gives the same draws with every standard library") {
  const auto objects =
      std::make_shared<const ObjectDatabase>(objects_at(row_of_boxes(100), Ids(100)));
  // SplitMix64 and a Fisher-Yates shuffle in Python's integers give these.
  PasteBoxes paste(objects, {{0, 5}}, {true, 42});
  paste(Scene());
  CHECK(paste.pasted() == Ids{13, 83, 86, 9, 2});
  paste(Scene());
  CHECK(paste.pasted() == Ids{62, 74, 78, 25, 18});

  PasteBoxes unseeded(objects, {{0, 5}});
  CHECK(unseeded.seed() != PasteBoxes(objects, {{0, 5}}).seed());
  CHECK(unseeded(Scene()) == PasteBoxes(objects, {{0, 5}}, {true, unseeded.seed()})(Scene()));
}

TEST_CASE("draws are uniform, over calls and over seeds") {
  const bool is_reseeded = GENERATE(false, true);
  const auto objects =
      std::make_shared<const ObjectDatabase>(objects_at(row_of_boxes(7), {0, 1, 0, 0, 1, 0, 0}));
  PasteBoxes paste(objects, {{0, 2}}, {true, 0});
  Workspace workspace;
  std::map<Ids, int> draws;
  for (int call = 0; call < 6000; ++call) {
    if (is_reseeded) paste = PasteBoxes(objects, {{0, 2}}, {true, call});
    paste(Scene(), workspace);
    ++draws[paste.pasted()];
  }
  REQUIRE(draws.size() == 20);  // the ordered pairs of five
  double chi_squared = 0;
  for (const auto& entry : draws) chi_squared += std::pow(entry.second - 300, 2) / 300;
  CHECK(chi_squared < 43.8);  // one in 1,000 exceeds it, with 19 degrees of freedom
}

TEST_CASE("pasted labels go by their names") {
  PasteBoxes paste(objects_at(row_of_boxes(4), {0, 1, 1, 1}, {"Bus", "Car"}), {{1, 3}, {0, 1}});
  Scene scene = one_box(0);
  scene.label_names = {"Car", "Van"};
  const Scene result = paste(scene);
  CHECK(values_of(result.labels()) == Ids{0, 0, 0, 2});
  CHECK(result.label_names == Names{"Car", "Van", "Bus"});

  CHECK(paste(Scene()).label_names == Names{"Bus", "Car"});
  const Scene unnamed = paste(one_box(0));
  CHECK(values_of(unnamed.labels()) == Ids{0, 1, 1, 1});
  CHECK(unnamed.label_names.empty());
}

TEST_CASE("PasteBoxes names what the objects cannot extend, whatever it would draw") {
  const ObjectDatabase objects = stored_cars(3, 5, 50, 1);
  PasteBoxes paste(objects, {{0, 0}});
  Scene scene = parked_scene(4, 1, 10, 1);
  const auto error = [&] {
    const Scene before = scene;
    std::string message = error_of([&] { paste(static_cast<Scene&&>(scene)); });
    CHECK(scene == before);
    return message;
  };
  scene.set_box_column("track", Ids(1));
  CHECK(error() == "PasteBoxes: the box column \"track\" is in the scene, but not in the objects");
  scene.set_boxes(Column(ValueType::float32, 1, 9), Ids(1));
  CHECK_THAT(error(), EndsWith("a box has 9 numbers in the scene, but 7 in the objects"));
  scene.set_point_column("intensity", Ids(4));
  CHECK_THAT(error(), EndsWith("of 1 x int32 in the scene, but of 1 x float32 in the objects"));
  CHECK(PasteBoxes(objects, {{0, 1}})(Scene()).point_columns().empty());

  const auto refusal = [](const ObjectDatabase& stored, const std::vector<PasteTarget>& targets) {
    return error_of([&] { PasteBoxes(stored, targets); });
  };
  CHECK_THAT(refusal({}, {{0, 1}}), EndsWith("there are no objects to paste"));
  CHECK_THAT(refusal(objects, {{2, 1}, {2, 1}}), EndsWith("lists the label 2 twice"));
  CHECK_THAT(refusal(objects, {{2, -1}}), EndsWith("label 2 must be at least 0, but is -1"));
}

}  // namespace
}  // namespace yawbox::test
