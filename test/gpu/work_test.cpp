// Ceilings on the work that the interpreter counts, and proof that each fallback gets used. Run
// with YAWBOX_SHOW_WORK=1 for each launch's counts.

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "layouts.hpp"
#include "nms_case.hpp"
#include "ptx/ptx.hpp"
#include "support/networks.hpp"
#include "yawbox/overlap.hpp"
#include "yawbox/presets.hpp"

namespace yawbox::test {
namespace {

struct Work {
  std::int64_t total(std::int64_t ptx::Launch::*count) const {
    std::int64_t sum = 0;
    for (const ptx::Launch& launch : launches) sum += launch.*count;
    return sum;
  }
  std::int64_t instructions() const { return total(&ptx::Launch::warp_instructions); }
  std::int64_t path() const { return total(&ptx::Launch::longest_path); }
  std::int64_t barriers() const { return total(&ptx::Launch::barriers); }

  std::vector<ptx::Launch> launches;
};

/// The launches since the last call.
Work take_work(const char* name) {
  Work work{ptx::take_launches()};
  if (std::getenv("YAWBOX_SHOW_WORK") == nullptr) return work;
  std::printf("%s: %zu launches\n  warp instructions  longest path  barriers\n", name,
              work.launches.size());
  for (const ptx::Launch& l : work.launches)
    std::printf("  %17ld  %12ld  %8ld\n", l.warp_instructions, l.longest_path, l.barriers);
  std::printf("  %17ld  %12ld  %8ld  in all\n", work.instructions(), work.path(), work.barriers());
  return work;
}

/// Runs `body` on both back ends, and checks its bits too.
template <class Body>
Work work_of(const char* name, const Limits& limits, const Body& body) {
  ptx::take_launches();
  check_both(limits, body);
  return take_work(name);
}

Work work_of(const char* name, const NmsCase& nms) { return work_of(name, {nms.boxes.rows}, nms); }

Work anchor_head_work(const char* name, const AnchorHead& head, const AnchorOutputs& outputs) {
  return work_of(
      name, {head.selection.pre_max, 0, outputs.residuals.view().size() / 7}, [&](auto& on) {
        const auto out = on.detections(head.selection.post_max, 7);
        on.counted([&](auto&&... rest) {
          return decode_anchor_head(head,
                                    {on.input(outputs.class_logits), on.input(outputs.residuals),
                                     on.input(outputs.direction_logits)},
                                    out, rest...);
        });
      });
}

double instructions_a_pair(const Work& work, std::int64_t pairs) {
  return 32.0 * static_cast<double>(work.instructions()) / static_cast<double>(pairs);
}

Work assignment_work(const char* name, const Table<float>& anchors, const Table<float>& cars) {
  return work_of(name, {cars.rows}, [&](auto& on) {
    YAWBOX_OPTIONS(on, AssignOptions) options;
    options.force_match = ForceMatch::one_per_box;
    const auto labels = on.integers(anchors.rows);
    assign_anchor_targets(on.input(anchors), on.input(cars),
                          on.input(std::vector<std::int32_t>(cars.rows, 1)), 0.6F, 0.45F, options,
                          labels, on.floats(anchors.rows, 7), on.workspace);
  });
}

/// `count` copies of one car, which all want the same anchors.
Work assignment_work(const Table<float>& anchors, int count) {
  Table<float> cars(0, 7);
  for (int i = 0; i < count; ++i) add_box(cars, 30, 5, -1, 4, 1.7, 1.5, 0.1);
  return assignment_work("targets of copies of a car", anchors, cars);
}

/// Anchors that come as two to a cell, listed as all of the first type and then all of the second.
Table<float> by_type(const Table<float>& anchors) {
  Table<float> sorted(anchors.rows, 7);
  for (std::int64_t i = 0; i < anchors.rows; ++i)
    std::copy_n(anchors[i], 7, sorted[i % 2 * (anchors.rows / 2) + i / 2]);
  return sorted;
}

Work model_work(const char* name, const HeatmapModel& model, const Limits& limits) {
  const std::vector<HeatmapOutputs> outputs = street_outputs(model, 60, 1);
  return work_of(name, limits, [&](auto& on) {
    using On = std::decay_t<decltype(on)>;
    std::vector<std::conditional_t<std::is_same_v<On, Cpu>, HeatmapTensors, cuda::HeatmapTensors>>
        tensors;
    tensors.reserve(outputs.size());
    for (const HeatmapOutputs& o : outputs) {
      tensors.push_back({on.input(o.class_logits), on.input(o.offset), on.input(o.z),
                         on.input(o.log_sides), on.input(o.rotation), on.input(o.velocity)});
    }
    const auto out = on.detections(sizes_of(model).max_detections, 9);
    on.counted([&](auto&&... rest) { return decode_model(model, tensors, out, rest...); });
  });
}

/// The first box suppresses the second, which is the best rival of all the copies after them. So no
/// copy is settled early, and every two of them are a pair of rivals.
NmsCase copies_behind_a_pair(int copies) {
  Table<float> boxes = row_of_boxes(2, 1, 1.5);
  for (int i = 0; i < copies; ++i) add_box(boxes, 2, 0, 0, 1.5, 1, 1, 0);
  return {boxes, std::vector<float>(boxes.rows, 0.5), 0.1F};
}

}  // namespace

TEST_CASE("The work of NMS on 4,096 boxes") {
  for (const float threshold : {0.01F, 0.7F}) {
    const Work work =
        work_of("NMS of street(4096)", {street(4096, 1), uniform_scores(4096, 2), threshold});
    CHECK(work.launches.size() <= 6);
    CHECK(work.instructions() <= 10'000'000);
    CHECK(work.path() <= 8'000);
  }
}

TEST_CASE("One dense cluster is spread over many warps") {
  const Work work = work_of("NMS of crowd(500)", {crowd(500, 1), uniform_scores(500, 2), 0.5F});
  CHECK(work.path() <= 19'000);
}

TEST_CASE("The work of NMS on 100,000 boxes", "[large]") {
  const Work work =
      work_of("NMS of street(100000)", {street(100000, 1), uniform_scores(100000, 2), 0.7F});
  CHECK(work.launches.size() <= 30);
  CHECK(work.instructions() <= 300'000'000);
}

TEST_CASE("A chain outlasts the rounds, and the sweep finishes it") {
  const Work work =
      work_of("NMS of a chain", {row_of_boxes(4096, 1, 1.5), std::vector<float>(4096, 0.5), 0.1F});
  CHECK(work.launches.back().barriers > std::int64_t{2} * cuda::max_rounds);
  CHECK(work.barriers() <= 300);
}

TEST_CASE("Pairs that overflow their list go straight to the sweep") {
  static_assert(256 * 255 / 2 <= cuda::max_listed_pairs && 257 * 256 / 2 > cuda::max_listed_pairs);
  const Work listed = work_of("a full list", copies_behind_a_pair(256));
  const Work swept = work_of("an overflowing list", copies_behind_a_pair(257));
  // Rounds read every pair, and the sweep only the bits.
  CHECK(4 * swept.launches.back().warp_instructions < listed.launches.back().warp_instructions);
}

TEST_CASE("Of the anchor head's work, only the filter's follows the anchors") {
  AnchorHead head = pointpillars_kitti();
  const Work whole = anchor_head_work("anchor head", head, street_outputs(head, 30, 2000, 1));
  CHECK(whole.launches.size() <= 7);
  constexpr int filter = 1;
  CHECK(whole.launches[filter].warp_instructions <= 2'500'000);
  CHECK(whole.instructions() - whole.launches[filter].warp_instructions <= 4'500'000);
  CHECK(whole.path() <= 7'000);

  const Work crowded =
      anchor_head_work("anchor head, where all pass", head, random_outputs(head, 3, 1));
  CHECK(crowded.launches[filter + 1].barriers > whole.launches[filter + 1].barriers);  // histograms
}

TEST_CASE("CenterPoint's six tasks share their launches") {
  const HeatmapModel model = presets::openpcdet_centerpoint_nuscenes();
  const Work work = model_work("CenterPoint", model, sizes_of(model).gpu);
  CHECK(work.launches.size() <= 13);
  CHECK(work.path() <= 7'000);
  CHECK(work.instructions() <= 3'000'000);
}

TEST_CASE("The work of boxes that want one anchor grows only with their number") {
  const Table<float> anchors = class_anchors(pointpillars_kitti(), 0);
  CHECK(assignment_work(anchors, 1).path() <= 1'500);
  for (const int count : {5, 20})
    CHECK(assignment_work(anchors, count).launches.back().longest_path <=
          std::int64_t{2'500} * count);
}

TEST_CASE("A warp of anchors passes over the boxes that are far from it") {
  const Table<float> anchors = class_anchors(pointpillars_kitti(), 0);
  const Work work = assignment_work("targets of 120 cars", anchors, parked_cars(120, 140, 1));
  CHECK(work.instructions() <= 5'000'000);
}

TEST_CASE("Anchors that are listed by type make each search longer") {
  const Table<float> anchors = by_type(class_anchors(pointpillars_kitti(), 0));
  CHECK(assignment_work(anchors, 5).path() <= 65'000);
}

TEST_CASE("The work of a mask of points in boxes") {
  const Table<float> boxes = parked_cars(100, 100, 1);
  const Table<float> points = uniform_points(20000, 100, 2);
  const Work work = work_of("20,000 points in 100 boxes", {boxes.rows, points.rows}, [&](auto& on) {
    points_in_boxes(on.input(points), on.input(boxes), on.flags(points.rows, boxes.rows),
                    on.workspace);
  });
  CHECK(work.instructions() <= 350'000);
}

TEST_CASE("The work of a matrix of pairs that overlap") {
  const Table<float> a = crowd(256, 1);
  const Table<float> b = crowd(1024, 2);
  const Work work = work_of("crowd", {}, [&](auto& on) {
    boxes_iou_bev(on.input(a), on.input(b), on.floats(a.rows, b.rows), on.workspace);
  });
  CHECK(instructions_a_pair(work, a.rows * b.rows) <= 280);
}

TEST_CASE("The work of a matrix of pairs apart") {
  // The least matrix that gets the tallest tiles.
  Table<float> far_away = street(2048, 2);
  for (std::int64_t i = 0; i < far_away.rows; ++i) far_away[i][0] += 1000;
  const Table<float> near = street(16384, 1);
  Gpu gpu({});
  cuda::DeviceArray<float> matrix(far_away.rows, near.rows);  // starts as rubbish
  ptx::take_launches();
  boxes_iou_bev(gpu.input(far_away), gpu.input(near), matrix, gpu.workspace);
  CHECK(instructions_a_pair(take_work("pairs apart"), far_away.rows * near.rows) <= 14);
  // As text, because unoptimised loops over so many numbers take seconds.
  std::string bytes(matrix.bytes(), '?');
  cuda::memory::copy(bytes.data(), matrix.data(), bytes.size());
  CHECK(bytes.find_first_not_of('\0') == std::string::npos);
}

}  // namespace yawbox::test
