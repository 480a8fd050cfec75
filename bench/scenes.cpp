#include <algorithm>
#include <memory>
#include <string>

#include "harness.hpp"
#include "support/scenes.hpp"
#include "yawbox/points.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox::bench {
namespace {

/// Pastes into the same scene again and again, and counts the objects that are accepted.
struct Pasting {
  /// Targets of 43 in all leave about 35 objects after collisions.
  Pasting(const Scene& into, std::int64_t stored)
      : scene(into),
        paste(test::stored_cars(stored, 200, 139, 3), {{0, 15}, {1, 15}, {2, 13}}, {false, 1}) {}

  void run() {
    const Scene result = paste(scene, workspace);
    keep(result.positions().address(0));
    pasted += result.box_count() - scene.box_count();
    ++calls;
  }

  const Scene& scene;
  PasteBoxes paste;
  Workspace workspace;
  std::int64_t pasted = 0;
  std::int64_t calls = 0;
};

void pasting() {
  const Scene scene = test::parked_scene(120000, 10, 139, 1);
  Pasting usual(scene, 20000);
  const auto copy = [&] { keep(Scene(scene).positions().address(0)); };
  compare(
      "paste 35 of 20,000 objects into 120,000 points", [&] { usual.run(); },
      {"a copy of the scene", copy}, within(8));
  require_agreement(usual.pasted >= 35 * usual.calls, "at least 35 objects a call");

  Pasting small(scene, 2000);
  compare("the same, against a tenth of the database", [&] { usual.run(); },
          {"ours from 2,000", [&] { small.run(); }});
}

void cutting() {
  const Scene scene = test::parked_scene(120000, 128, 139, 1);
  Workspace workspace;
  ObjectDatabase objects;
  std::vector<std::int32_t> counts(scene.box_count());
  const auto count = [&] {
    count_points_in_boxes(scene.positions(), scene.boxes(), {}, counts, workspace);
  };
  compare(
      "cut_boxes, scan", [&] { objects = cut_boxes(scene, {}, workspace); },
      {"count_points_in_boxes", count}, within(3));
  for (std::int64_t box = 0; box < scene.box_count(); ++box) {
    require_agreement(objects.point_count(box) == counts[box], "cut_boxes");
  }
}

void instances(const std::string& order, bool is_shuffled) {
  Scene few = test::segmented_scene(200000, 100, is_shuffled, 1);
  Scene many = test::segmented_scene(200000, 1000, is_shuffled, 1);
  const InstanceToBox to_boxes;
  Workspace workspace;
  compare(
      "InstanceToBox, 200,000 points " + order + ", 1,000 instances",
      [&] { many = to_boxes(std::move(many), workspace); },
      {"ours on 100 instances", [&] { few = to_boxes(std::move(few), workspace); }}, within(1.5));
  require_agreement(few.box_count() == 100 && many.box_count() == 1000, "InstanceToBox");
}

}  // namespace

void scenes() {
  pasting();
  cutting();
  instances("shuffled", true);
  instances("in runs", false);
}

}  // namespace yawbox::bench
