#include <algorithm>
#include <cmath>
#include <limits>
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
#include "yawbox/transforms.hpp"

namespace yawbox::test {
namespace {

using Catch::Matchers::EndsWith;
using std::int32_t;
using std::int64_t;
using Ids = std::vector<int32_t>;
using Flags = std::vector<std::uint8_t>;
using Names = std::vector<std::string>;

Scene labelled(const Ids& labels) {
  Scene scene;
  scene.set_boxes(Column(ValueType::float32, static_cast<int64_t>(labels.size()), 7), labels);
  return scene;
}

Flags flags_of(const Scene& scene) {
  return values_of(scene.box_column<std::uint8_t>("ignore_mask"));
}

TEST_CASE("a column copies any layout") {
  const Table<double> table{{1, 2, 3}, {4, 5, 6}};
  for (const Layout layout : all_layouts) {
    const LaidOut<double> source(table, layout);
    const Column column = View<const double>(source);
    CHECK(column.width() == 3);
    CHECK(values_of(column.view<double>()) == table.values);
    CHECK(values_of(column.select(Ids{1, 1, 0}).view<double>()) ==
          std::vector<double>{4, 5, 6, 4, 5, 6, 1, 2, 3});
  }
  Column column = Ids{1, 2};
  CHECK_THAT(error_of([&] { column.view<float>(); }), EndsWith("holds int32, not float32"));
  CHECK_THAT(error_of([&] { column.append(Flags{1}, 0, 1); }),
             EndsWith("rows of 1 x uint8 cannot follow rows of 1 x int32"));
  CHECK_THAT(error_of([&] { column.append(Ids{1, 2}, 1, 2); }), EndsWith("not among the 2"));
  CHECK_THAT(error_of([] { Column(ValueType::uint8, 1, 0); }), EndsWith("but is 0"));
}

TEST_CASE("a shared column is copied before it is changed, and not sooner") {
  const auto values = std::make_shared<const Ids>(Ids{1, 2, 3});
  const auto* const bytes = reinterpret_cast<const char*>(values->data());
  const Column shared({values, bytes}, ValueType::int32, 3, 1);
  Column changed = shared, longer = shared;
  CHECK(std::as_const(changed).bytes() == bytes);
  CHECK(changed == Column(*values));
  changed.view<int32_t>().set(0, 7);
  longer.append(shared, 1, 2);
  CHECK(changed == Column(Ids{7, 2, 3}));
  CHECK(longer == Column(Ids{1, 2, 3, 2, 3}));
  CHECK(*values == Ids{1, 2, 3});
  CHECK_THAT(error_of([] { Column(nullptr, ValueType::int32, 3, 1); }), EndsWith("are null"));
}

TEST_CASE("a point and a box's centre are scaled and mirrored to the same bits") {
  std::vector<Box<float>> boxes(100, {0, 0, 0, 1, 1, 1, 0});
  for (std::size_t k = 0; k < boxes.size(); ++k) boxes[k].x = boxes[k].z = static_cast<float>(k);
  const Scene scene(View<const float>(boxes).middle_cols(0, 3), boxes, Ids(boxes.size()));
  for (const Scene& moved :
       {scale_scene(scene, 1.1), mirror_scene(scene), mirror_scene(scene, Mirror::front_back)}) {
    CHECK(Column(moved.positions()) == Column(moved.boxes().middle_cols(0, 3)));
  }
}

TEST_CASE("a scene refuses rows out of line, and stays as it was") {
  Scene scene = parked_scene(5, 2, 10, 1);
  const Scene before = scene;
  const auto refuses = [&](const auto& call, const std::string& message) {
    CHECK_THAT(error_of(call), EndsWith(message));
    CHECK(scene == before);
  };
  refuses([&] { scene.set_point_column("ring", Ids(4)); },
          "the point column \"ring\" must have 5 rows, one per point, but has 4");
  refuses([&] { scene.set_box_column("id", Ids(5)); }, "must have 2 rows, one per box, but has 5");
  refuses([&] { scene.set_box_column("", Ids(2)); }, "a column needs a name");
  refuses([&] { scene.set_points(Column(ValueType::float32, 5, 4)); },
          "positions must have rows of 3 x float32, but have rows of 4 x float32");
  refuses([&] { scene.set_points(Column(ValueType::float32, 3, 3), scene.point_columns()); },
          "must have 3 rows, one per point, but has 5");
  refuses([&] { scene.set_boxes(Column(ValueType::float64, 2, 7), Ids(2)); }, "7 x float64");
  refuses([&] { scene.set_boxes(Column(ValueType::float32, 2, 6), Ids(2)); }, "6 x float32");
  refuses([&] { scene.set_boxes(scene.boxes(), Ids(3)); }, "must have 2 rows, but is 3 x 1");
  refuses([&] { scene.select_points(Ids{0, 5}); }, "row 5 is not among the 5");
  refuses([&] { scene.select_boxes(Ids{-1}); }, "row -1 is not among the 2");
  refuses([&] { scene.point_column<float>("ring"); }, "\"ring\"; it has intensity");
  refuses([&] { scene.point_column<double>("intensity"); }, "holds float32, not float64");
  refuses([&] { scene.label("Car"); }, "none is named \"Car\"");
  refuses([&] { scene.append(labelled({1})); }, "in the earlier rows, but not in the new ones");
  Scene other = before;
  other.set_box_column("id", Ids(2));
  refuses([&] { scene.append(other); }, "is in the new rows, but not in the earlier ones");
  other.set_boxes(Column(ValueType::float32, 1, 9), Ids(1));
  refuses([&] { scene.append(other); }, "boxes of 9 numbers cannot follow boxes of 7");
}

TEST_CASE("rows are selected and appended in every column") {
  Scene scene = parked_scene(5, 3, 10, 1);
  scene.set_box_column("row", row_numbers(3));
  const Scene before = scene;
  scene.select_points(Ids{4, 0});
  scene.select_boxes(Ids{2});
  CHECK(scene.positions()(0, 2) == before.positions()(4, 2));
  CHECK(scene.point_column<float>("intensity")(0) == before.point_column<float>("intensity")(4));
  CHECK(scene.boxes()(0, 6) == before.boxes()(2, 6));

  scene.append(before);
  scene.append(scene);
  scene.append(Scene());
  CHECK(scene.point_column<float>("intensity").rows() == 14);
  CHECK(values_of(scene.box_column<int32_t>("row")) == Ids{2, 0, 1, 2, 2, 0, 1, 2});
  CHECK(values_of(scene.labels()) == Ids{2, 0, 1, 2, 2, 0, 1, 2});

  scene.select_points(Ids{});
  CHECK(scene.point_column<float>("intensity").rows() == 0);
  scene.erase_point_column("intensity");
  CHECK(scene.point_columns().empty());
  CHECK(Scene(View<const float>(), View<const float>(), Ids{}) == Scene());
}

TEST_CASE("appended labels go by their names") {
  Scene scene = labelled({0, 1});
  scene.label_names = {"Car", "Bus"};
  Scene other = labelled({0, 1, -1});
  other.label_names = {"Tram", "Car"};
  scene.append(other);
  CHECK(scene.label_names == Names{"Car", "Bus", "Tram"});
  CHECK(values_of(scene.labels()) == Ids{0, 1, 2, 0, -1});
  CHECK(scene.label("Tram") == 2);
}

TEST_CASE("RelabelBoxes matches the golden cases") {
  for_each_golden("RelabelBoxes", [](const GoldenCase& golden, Workspace&) {
    Scene scene;
    scene.set_boxes(golden.table<float>("in_box").view(), golden.list<int32_t>("in_label"));
    scene.set_box_column("index", row_numbers(scene.box_count()));
    const auto mapping = [&](const std::string& name) {
      std::map<int32_t, int32_t> result;
      const Ids pairs = golden.has(name) ? golden.list<int32_t>(name) : Ids{};
      for (std::size_t i = 0; i < pairs.size(); i += 2) result[pairs[i]] = pairs[i + 1];
      return result;
    };
    RelabelOptions options;
    options.mapping = mapping("opt_mapping");
    options.ignore_mapping = mapping("opt_ignore_mapping");
    for (const std::string name : {"truncation", "occlusion", "bbox_height"}) {
      if (!golden.has("in_" + name)) continue;
      scene.set_box_column(name, name == "occlusion" ? Column(golden.list<int32_t>("in_" + name))
                                                     : Column(golden.list<float>("in_" + name)));
      ValueRange& range = options.ignore_fields[name];
      if (golden.has("opt_low_" + name)) range.low = golden.value<double>("opt_low_" + name);
      if (golden.has("opt_high_" + name)) range.high = golden.value<double>("opt_high_" + name);
    }

    const Scene result = RelabelBoxes(options)(scene);
    golden.expect("out_box", values_of(result.boxes()));
    golden.expect("out_label", values_of(result.labels()));
    for (const auto& entry : result.box_columns()) {
      with_value_type(entry.second.type(), [&](auto value) {
        golden.expect("out_" + entry.first, values_of(entry.second.view<decltype(value)>()));
      });
    }
  });
}

TEST_CASE("KITTI's presets keep three classes, and their limits belong to them") {
  Scene scene = labelled({0, 1, 2, 3, 4, 5, 6, 7});
  const auto set_all = [&](double height, double occlusion, double truncation) {
    scene.set_box_column("bbox_height", std::vector<double>(scene.box_count(), height));
    scene.set_box_column("occlusion", std::vector<double>(scene.box_count(), occlusion));
    scene.set_box_column("truncation", std::vector<double>(scene.box_count(), truncation));
  };
  set_all(50, 0, 0);
  const Scene result = RelabelBoxes::kitti_easy()(scene);
  CHECK(values_of(result.labels()) == Ids{0, 0, 1, 1, 2});
  CHECK(flags_of(result) == Flags{0, 1, 0, 1, 0});
  CHECK(result.label_names == Names{"Car", "Pedestrian", "Cyclist"});
  CHECK(error_of([&] { RelabelBoxes::kitti_hard()(result); }) ==
        "RelabelBoxes: the raw label 1 must be \"Van\", but in the scene it is \"Pedestrian\"");

  const auto check = [&](const RelabelBoxes& preset, double height, double most, double cut) {
    const auto flag = [&](double h, double o, double t) {
      set_all(h, o, t);
      return flags_of(preset(scene)).front();
    };
    CHECK(flag(height, most, cut) == 0);
    CHECK(flag(height - 0.01, most, cut) == 1);
    CHECK(flag(height, most + 1, cut) == 1);
    CHECK(flag(height, most, cut + 0.01) == 1);
  };
  check(RelabelBoxes::kitti_easy(), 40, 0, 0.15);
  check(RelabelBoxes::kitti_moderate(), 25, 1, 0.3);
  check(RelabelBoxes::kitti_hard(), 25, 2, 0.5);
}

TEST_CASE("a range is compared in its column's precision, and NaN is outside it") {
  Scene scene = labelled({0, 0, 0});
  RelabelOptions options;
  options.mapping = {{0, 0}};
  options.ignore_fields["a"].high = 0.3;
  scene.set_box_column("a", std::vector<float>{0.3F, std::nextafter(0.3F, 1.0F), NAN});
  CHECK(flags_of(RelabelBoxes(options)(scene)) == Flags{0, 1, 1});
  scene.set_box_column("a", std::vector<double>{0.3, 0.3F, -HUGE_VAL});
  CHECK(flags_of(RelabelBoxes(options)(scene)) == Flags{0, 1, 0});
  options.ignore_fields["a"] = {0.5, 1.5};
  scene.set_box_column("a", Ids{0, 1, 2});
  CHECK(flags_of(RelabelBoxes(options)(scene)) == Flags{1, 0, 1});
}

TEST_CASE("RelabelBoxes checks its options and columns") {
  RelabelOptions options;
  Scene scene = labelled({4});
  const auto error = [&] { return error_of([&] { RelabelBoxes{options}(scene); }); };
  CHECK_THAT(error(), EndsWith("are both empty, so no box could be kept"));
  options.ignore_mapping = {{4, 1}};
  for (const ValueRange& range : {ValueRange{2, 1}, ValueRange{NAN, {}}}) {
    options.ignore_fields["a"] = range;
    CHECK_THAT(error(), EndsWith("the range of \"a\" is reversed or NaN"));
  }
  options.ignore_fields["a"] = {1, 2};
  CHECK_THAT(error(), EndsWith("lacks the box column \"a\"; it has none"));
  options.allow_missing_keys = true;
  options.dst_ignore_mask_key = "flag";
  CHECK(RelabelBoxes(options)(scene).box_column<std::uint8_t>("flag")(0) == 1);
  scene.set_box_column("a", Column(ValueType::float32, 1, 2));
  CHECK_THAT(error(), EndsWith("has rows of 2 x float32"));
}

TEST_CASE("InstanceToBox matches the golden cases") {
  for_each_golden("InstanceToBox", [](const GoldenCase& golden, Workspace& workspace) {
    Scene scene(golden.table<float>("in_pos").view());
    scene.set_point_column("instance", golden.list<int32_t>("in_instance"));
    scene.set_point_column("segment", golden.list<int32_t>("in_segment"));
    InstanceOptions options;
    options.ignore_index = golden.value_or("opt_ignore_index", options.ignore_index);
    const Scene result = InstanceToBox(options)(scene, workspace);
    golden.expect("out_box", values_of(result.boxes()));
    golden.expect("out_label", values_of(result.labels()));
  });
}

TEST_CASE("InstanceToBox agrees with counting in maps, and its boxes hold their points") {
  // From instances of many points to more instances than a sparse table can take.
  const int instances = GENERATE(3, 700, 9000);
  const int classes = GENERATE(0, 4);
  const FitMethod method = GENERATE(FitMethod::axis_aligned, FitMethod::min_area);
  Scene scene = segmented_scene(12000, instances, true, instances);
  const View<const int32_t> ids = scene.point_column<int32_t>("instance");
  const View<int32_t> segments = scene.point_column<int32_t>("segment");
  Random random(5);
  std::map<int32_t, std::map<int32_t, int>> votes;
  for (int64_t row = 0; row < scene.point_count(); ++row) {
    if (classes > 0) segments.set(row, random.below(classes) - 2);
    if (row % 97 == 0) {
      scene.positions().set(row, row % 3, row % 2 == 0 ? NAN : -INFINITY);
    } else if (ids(row) >= 0) {
      ++votes[ids(row)][segments(row)];
    }
  }
  Ids expected_ids;
  Ids expected_labels;
  for (const auto& [id, tally] : votes) {
    const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
    const int32_t label = std::max_element(tally.begin(), tally.end(), fewer)->first;
    if (label == -1) continue;
    expected_ids.push_back(id);
    expected_labels.push_back(label);
  }

  InstanceOptions options;
  options.method = method;
  options.dst_instance_key = "id";
  const Scene result = InstanceToBox(options)(scene);
  REQUIRE(values_of(result.box_column<int32_t>("id")) == expected_ids);
  CHECK(values_of(result.labels()) == expected_labels);

  Ids rows(scene.point_count(), -1);
  for (int64_t row = 0; row < scene.point_count(); ++row) {
    const auto at = std::lower_bound(expected_ids.begin(), expected_ids.end(), ids(row));
    if (at == expected_ids.end() || *at != ids(row)) continue;
    rows[row] = static_cast<int32_t>(at - expected_ids.begin());
  }
  Table<float> fitted(result.box_count(), 7);
  BatchFitOptions fit;
  fit.method = method;
  Workspace workspace;
  fit_boxes(scene.positions(), rows, fit, fitted, workspace);
  const std::vector<float> boxes = values_of(result.boxes());
  const auto is_near = [](float a, float b) { return std::abs(a - b) < 1e-5; };
  CHECK(std::equal(boxes.begin(), boxes.end(), fitted.values.begin(), is_near));

  const ObjectDatabase objects = cut_boxes(result);
  const View<const int32_t> found = objects.contents().point_column<int32_t>("instance");
  int64_t missed = 0;
  for (int64_t box = 0; box < objects.size(); ++box) {
    for (const auto& entry : votes[expected_ids[box]]) missed += entry.second;
    for (int64_t row = objects.first_point(box); row < objects.ends()[box]; ++row) {
      if (found(row) == expected_ids[box]) --missed;
    }
  }
  CHECK(missed == 0);
}

TEST_CASE("InstanceToBox takes any integers, and replaces what the scene had on boxes") {
  Scene scene = parked_scene(4, 2, 10, 1);
  scene.label_names = {"Car"};
  scene.set_box_column("speed", Ids(2));
  InstanceOptions options;
  options.instance_key = "object";
  options.semantic_key = "class";
  const auto error = [&] { return error_of([&] { InstanceToBox{options}(scene); }); };
  constexpr int64_t largest = std::numeric_limits<int32_t>::max();
  scene.set_point_column("object", std::vector<int64_t>{largest, -largest - 1, 0, -2});
  CHECK_THAT(error(), EndsWith("lacks the point column \"class\"; it has intensity, object"));
  options.allow_missing_keys = true;
  CHECK(InstanceToBox(options)(scene) == scene);

  scene.set_point_column("class", Flags{200, 1, 2, 3});
  const Scene result = InstanceToBox(options)(scene);
  CHECK(values_of(result.labels()) == Ids{2, 200});
  CHECK(result.box_columns().empty());
  CHECK(result.label_names.empty());
  CHECK(result.point_columns() == scene.point_columns());

  scene.point_column<int64_t>("object").set(2, largest + 1);
  CHECK_THAT(error(), EndsWith("is 2147483648, which does not fit 32 bits"));
  options.instance_key = "intensity";
  CHECK_THAT(error(), EndsWith("must have one integer a point, but has rows of 1 x float32"));
  options.method = FitMethod::given_heading;
  CHECK_THAT(error(), EndsWith("needs a heading; use fit_boxes"));
  CHECK(InstanceToBox()(segmented_scene(0, 1, true, 1)).box_count() == 0);
}

TEST_CASE("a chain of transforms copies no point that it does not change") {
  Scene scene = segmented_scene(1000, 10, false, 1);
  const void* const positions = scene.positions().address(0);
  const void* const ids = scene.point_column<int32_t>("instance").address(0);
  RelabelOptions options;
  options.mapping = {{1, 0}, {2, 0}};
  PasteBoxes paste_nothing(cut_boxes(RelabelBoxes(options)(InstanceToBox()(scene))), {{0, 2}});

  Scene result = paste_nothing(RelabelBoxes(options)(InstanceToBox()(std::move(scene))));
  CHECK(result.box_count() == 2);
  CHECK(static_cast<const void*>(result.positions().address(0)) == positions);
  CHECK(static_cast<const void*>(result.point_column<int32_t>("instance").address(0)) == ids);
}

}  // namespace
}  // namespace yawbox::test
