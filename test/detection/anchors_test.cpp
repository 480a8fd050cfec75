#include "yawbox/anchors.hpp"

#include <algorithm>
#include <tuple>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/golden.hpp"
#include "support/workloads.hpp"
#include "yawbox/codecs.hpp"
#include "yawbox/geometry/box.hpp"
#include "yawbox/names.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox::test {
namespace {

using Labels = std::vector<std::int32_t>;

template <class T = float>
Table<T> anchors_of(const AnchorGrid& grid, const AnchorShapes& shapes,
                    Workspace&& workspace = {}) {
  Table<T> anchors(anchor_count(grid, shapes), 7, -7);
  generate_anchors(grid, shapes, anchors, workspace);
  return anchors;
}

const AnchorShapes one_shape{{{4, 2, 1.5}}, {0}, {-1.75}};

/// The x of the anchors in a grid of one row, or of two if ends-aligned.
std::vector<float> positions(double x0, double x1, std::int32_t cells, AnchorSpacing spacing) {
  const Table<float> anchors = anchors_of({{x0, 0, 0, x1, 1, 0}, {cells, 2}, spacing}, one_shape);
  std::vector<float> x(anchors.rows / 2);
  for (std::int64_t i = 0; i < anchors.rows / 2; ++i) x[i] = anchors[i][0];
  return x;
}

template <class T>
struct Targets {
  Labels labels;
  Table<T> residuals;
};

template <class T>
Targets<T> assign(const Table<T>& anchors, const Table<T>& boxes, const Labels& labels, T matched,
                  T unmatched, const AssignOptions& options, Workspace& workspace) {
  const std::int64_t rows = anchors.rows * options.batch_size.value_or(1);
  Targets<T> out{Labels(rows, -7), Table<T>(rows, boxes.cols, -7)};
  assign_anchor_targets(anchors, boxes, labels, matched, unmatched, options, out.labels,
                        out.residuals, workspace);
  return out;
}

/// The definition, on a whole IoU matrix, for one scene whose boxes are `members`.
void plain_assign(const Table<float>& anchors, const Table<float>& boxes, const Labels& labels,
                  const std::vector<int>& members, float matched, float unmatched,
                  const AssignOptions& options, Targets<float>& out, std::int64_t first_row) {
  if (members.empty()) return;
  Workspace workspace;
  Table<float> iou(anchors.rows, boxes.rows);
  measure_boxes(anchors, boxes, options.match_height ? Measure::iou3d : Measure::iou_nearest_bev,
                iou, workspace);
  std::vector<int> own(anchors.rows, members[0]);
  std::vector<float> best_of_box(boxes.rows);
  std::vector<std::tuple<float, int, int>> pairs;
  std::int32_t* result = &out.labels[first_row];
  for (int a = 0; a < anchors.rows; ++a) {
    for (const int g : members) {
      if (iou[a][g] > iou[a][own[a]]) own[a] = g;
      if (iou[a][g] > 0) pairs.emplace_back(-iou[a][g], g, a);
      best_of_box[g] = std::max(best_of_box[g], iou[a][g]);
    }
    result[a] = iou[a][own[a]] < unmatched ? 0 : iou[a][own[a]] >= matched ? labels[own[a]] : -1;
  }
  std::sort(pairs.begin(), pairs.end());
  std::vector<bool> box_taken(boxes.rows);
  std::vector<bool> anchor_taken(anchors.rows);
  for (const auto& [negated_iou, g, a] : pairs) {
    if (options.force_match == ForceMatch::all_tied) {
      if (-negated_iou == best_of_box[g]) result[a] = labels[own[a]];
    } else if (!box_taken[g] && !anchor_taken[a]) {
      box_taken[g] = anchor_taken[a] = true;
      result[a] = labels[own[a] = g];
    }
  }
  for (int a = 0; a < anchors.rows; ++a) {
    if (result[a] <= 0) continue;
    if (!geometry::is_valid(geometry::box_at(anchors.view(), a))) {
      result[a] = 0;
      continue;
    }
    encode_box_residuals({boxes[own[a]], 1, 7}, {anchors[a], 1, 7}, false,
                         {out.residuals[first_row + a], 1, 7}, workspace);
  }
}

Table<float> cars_at(std::initializer_list<float> xs) {
  Table<float> cars(0, 7);
  for (const float x : xs) cars.append({x, 0, 0, 4, 2, 1.5, 0});
  return cars;
}

}  // namespace

TEMPLATE_TEST_CASE("Anchors and their targets match the golden cases", "", float, double) {
  using T = TestType;
  for_each_golden("generate_anchors", [](const GoldenCase& golden, Workspace& workspace) {
    AnchorGrid grid;
    std::copy_n(golden.list<double>("in_point_cloud_range").begin(), 6,
                grid.point_cloud_range.begin());
    std::copy_n(golden.list<std::int32_t>("in_feature_map_size").begin(), 2,
                grid.feature_map_size.begin());
    AnchorShapes shapes{{},
                        golden.list<double>("in_anchor_rotations"),
                        golden.list<double>("in_anchor_bottom_heights")};
    const Table<double> sizes = golden.table<double>("in_anchor_sizes");
    for (int i = 0; i < sizes.rows; ++i)
      shapes.sizes.push_back({sizes[i][0], sizes[i][1], sizes[i][2]});
    golden.expect("out_anchors", anchors_of<T>(grid, shapes, std::move(workspace)).values);
  });
  for_each_golden("assign_anchor_targets", [](const GoldenCase& golden, Workspace& workspace) {
    AssignOptions options{golden.value_or("opt_match_height", false),
                          ForceMatch::all_tied,
                          golden.ids("in_gt_batch"),
                          {}};
    if (golden.has("opt_batch_size"))
      options.batch_size = golden.value<std::int32_t>("opt_batch_size");
    const Targets<T> targets =
        assign(golden.table<T>("in_anchors"), golden.table<T>("in_gt_boxes"),
               golden.list<std::int32_t>("in_gt_labels"), golden.value<T>("opt_matched_threshold"),
               golden.value<T>("opt_unmatched_threshold"), options, workspace);
    golden.expect("out_cls_labels", targets.labels);
    golden.expect("out_box_reg_targets", targets.residuals.values);
  });
}

TEST_CASE("A grid has exactly the cells asked for, where its spacing says") {
  using Floats = std::vector<float>;
  CHECK(positions(-256, 256, 200, AnchorSpacing::ends_aligned).size() == 200);
  CHECK(positions(-256, 256, 200, AnchorSpacing::ends_aligned).back() == 256);
  CHECK(positions(-256, 256, 1, AnchorSpacing::cell_centred) == Floats{0});
  CHECK(positions(0, 8, 4, AnchorSpacing::cell_centred) == Floats{1, 3, 5, 7});
  CHECK(positions(0, 8, 4, AnchorSpacing::ends_aligned) == Floats{0, 8.0F / 3, 16.0F / 3, 8});
  CHECK(anchors_of({{0, 0, 0, 1, 1, 0}, {2, 2}}, one_shape)[0][2] == -1);
}

TEST_CASE("A bad grid is refused") {
  CHECK(error_of([] { positions(0, 8, 1, AnchorSpacing::ends_aligned); }) ==
        "anchor_count: feature_map_size must be at least 2 on an ends-aligned grid, but is 1");
  CHECK(error_of([] { positions(8, 0, 4, AnchorSpacing::ends_aligned); }) ==
        "anchor_count: x1 - x0 must be finite and above 0, but is -8");
  CHECK(error_of([] {
          anchor_count({{0, 0, 0, 1, 1, 0}, {100000, 100000}}, one_shape);
        }) == "anchor_count: the number of anchors must be at most 2e9, but is 1e+10");
  CHECK(error_of([] {
          anchors_of({{0, 0, 0, 1, 1, 0}, {2, 2}}, {{{4, -2, 1}}, {0}, {0}});
        }) == "generate_anchors: an anchor's side must be finite and at least 0, but is -2");
}

TEST_CASE("A refused call writes no anchor") {
  Table<float> anchors(8, 7, -7);
  Workspace workspace;
  CHECK_THROWS_AS(generate_anchors({{0, 0, 0, 1, 1, 0}, {2, 2}},
                                   {{{1, 1, 1}, {-1, 1, 1}}, {0}, {0}}, anchors, workspace),
                  Error);
  CHECK(anchors.values == std::vector<float>(56, -7));
}

TEST_CASE("Each box gets an anchor of its own, unless OpenPCDet's rule is asked for") {
  Workspace workspace;
  AssignOptions options;
  const auto labels = [&] {
    return assign(cars_at({0, 1}), cars_at({0, 3.5}), {1, 2}, 0.6F, 0.45F, options, workspace)
        .labels;
  };
  CHECK(labels() == Labels{1, 2});
  options.force_match = ForceMatch::all_tied;
  CHECK(labels() == Labels{1, 1});
}

TEST_CASE("No overlap never forces a match") {
  Workspace workspace;
  for (const Table<float>& boxes : {cars_at({}), cars_at({100}), cars_at({NAN})}) {
    const Targets<float> targets =
        assign(cars_at({0, 1}), boxes, Labels(boxes.rows, 1), 0.6F, 0.45F, {}, workspace);
    CHECK(targets.labels == Labels{0, 0});
    CHECK(targets.residuals.values == std::vector<float>(14));
  }
}

TEST_CASE("Assignment equals its definition on a whole matrix") {
  Random random(1);
  for (int trial = 0; trial < 80; ++trial) {
    const AnchorGrid grid{{-8, -8, 0, 8, 8, 0},
                          {2 + random.below(trial / 2 + 1), 2 + random.below(12)}};
    const Table<float> anchors = trial % 4 == 0
                                     ? unruly_boxes(100, trial)
                                     : anchors_of(grid, {{{3.9, 1.6, 1.56}}, {0, 1.57}, {-1.78}});
    const int count = random.below(40);
    const Table<float> boxes = trial % 3 == 0 ? crowd(count, ~trial) : unruly_boxes(count, ~trial);
    Labels labels(count);
    Labels scenes(count);
    for (int g = 0; g < count; ++g)
      labels[g] = 1 + random.below(3), scenes[g] = trial % 2 * random.below(3);
    AssignOptions options{random.below(2) == 0, static_cast<ForceMatch>(random.below(2)), {}, {}};
    if (trial % 2 == 1) options.gt_batch = scenes, options.batch_size = 4;
    const float matched = trial % 10 == 8 ? 0 : 0.6F;
    const float unmatched = trial % 5 == 3 ? 0 : 0.45F;

    const std::int64_t rows = anchors.rows * options.batch_size.value_or(1);
    Targets<float> expected{Labels(rows), Table<float>(rows, 7)};
    for (int scene = 0; scene < options.batch_size.value_or(1); ++scene) {
      std::vector<int> members;
      for (int g = 0; g < count; ++g) {
        if (scenes[g] == scene && geometry::is_valid(geometry::box_at(boxes.view(), g)))
          members.push_back(g);
      }
      plain_assign(anchors, boxes, labels, members, matched, unmatched, options, expected,
                   scene * anchors.rows);
    }
    for (Workspace& workspace : workspace_per_tier()) {
      INFO("trial " << trial << " on " << name_of(workspace.tier()));
      const Targets<float> actual =
          assign(anchors, boxes, labels, matched, unmatched, options, workspace);
      CHECK((actual.labels == expected.labels));
      CHECK(same_bits(actual.residuals.values, expected.residuals.values));
    }
  }
}

TEST_CASE("Assignment stays within reserved memory when every pair overlaps") {
  const Table<double> anchors(crowd(40000, 1));
  const Table<double> boxes(crowd(5, 2));
  const Labels labels(5, 1);
  Targets<double> out{Labels(anchors.rows), anchors};
  Workspace workspace;
  workspace.reserve({boxes.rows, 0, anchors.rows});
  CHECK(allocations_in([&] {
          assign_anchor_targets(anchors, boxes, labels, 0.6, 0.45, {}, out.labels, out.residuals,
                                workspace);
        }) == 0);
}

TEST_CASE("Assignment names what is wrong with its arguments") {
  Workspace workspace;
  const auto error = [&](std::int32_t label, float unmatched, const AssignOptions& options) {
    return error_of(
        [&] { assign(cars_at({0}), cars_at({0}), {label}, 0.6F, unmatched, options, workspace); });
  };
  CHECK(error(0, 0.45F, {}) == "assign_anchor_targets: gt_labels[0] must be at least 1, but is 0");
  CHECK(error(1, 0.7F, {}) ==
        "assign_anchor_targets: unmatched_threshold must be at most matched_threshold, but is 0.7");
  AssignOptions options;
  options.batch_size = 2;
  CHECK(error(1, 0.45F, options) == "assign_anchor_targets: batch_size is given without gt_batch");
  const Labels scenes{2};
  options.gt_batch = scenes;
  CHECK(error(1, 0.45F, options) ==
        "assign_anchor_targets: gt_batch[0] must be from 0 to batch_size - 1, but is 2");
}

}  // namespace yawbox::test
