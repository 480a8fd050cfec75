#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/workloads.hpp"
#include "yawbox/eigen/boxes.hpp"

namespace yawbox::test::fusion_test {
namespace {

using Ids = std::vector<std::int32_t>;
using Numbers = std::vector<double>;
using BoxList = std::vector<Box<double>>;

void check_box(const FusedBoxes<double>& fused, int row, const Box<double>& expected) {
  for (int col = 0; col < 7; ++col) {
    CAPTURE(row, col);
    CHECK(std::abs(fused.boxes(row, col) - row_of(expected)(0, col)) < 1e-12);
  }
}

TEST_CASE("fusion averages boxes whose headings are half or quarter turns apart") {
  const Numbers scores = {0.75, 0.25};
  const Ids sources = {0, 1};
  FusionOptions options;
  options.sources = sources;
  for (const Box<double>& other : BoxList{{0.4, 0, 0, 4.4, 2, 2, 3.2},
                                          {0.4, 0, 0, 4.4, 2, 2, 3.2 - 2 * pi},
                                          {0.4, 0, 0, 4.4, 2, 2, 3.2 - pi},
                                          {0.4, 0, 0, 2, 4.4, 2, 3.2 + pi / 2}}) {
    const auto fused = fuse_boxes(BoxList{{0, 0, 0, 4, 2, 2, 3}, other}, scores, options);
    REQUIRE(fused.scores.size() == 1);
    check_box(fused, 0, {0.1, 0, 0, 4.1, 2, 2, 3.05});
    CHECK(fused.scores(0) == 0.5);
  }
  const Box<double> back{0, 0, 0, 4, 2, 2, 0.5 - pi};
  check_box(fuse_boxes(BoxList{{0, 0, 0, 4, 2, 2, 0.5}, back, back}, Numbers{0.6, 0.5, 0.5}), 0,
            back);
}

TEST_CASE("a fused score counts each source once, and one that missed as 0") {
  const Box<double> here{0, 0, 0, 4, 2, 2, 0}, there{9, 0, 0, 4, 2, 2, 0};
  const BoxList boxes = {here, here, there, there, here};
  const Numbers scores = {1, 0.875, 0.5, 0.75, NAN}, weights = {1, 2, 1};
  const Ids sources = {0, 0, 0, 1, 1};
  FusionOptions options;
  options.sources = sources;
  options.weights = weights;
  const auto fused = fuse_boxes(boxes, scores, options);
  REQUIRE(fused.scores.size() == 2);
  CHECK((fused.scores(0) == 0.5 && fused.scores(1) == 0.25));
  CHECK((fused.best_rows(0) == 3 && fused.best_rows(1) == 0));
  check_box(fuse_boxes(BoxList{here, here}, Numbers{0, 0}), 0, here);
  CHECK(fuse_boxes(BoxList{}, Numbers{}).scores.size() == 0);

  CHECK_THAT(error_of([&] { fuse_boxes(BoxList{here}, Numbers{-2}); }), has_text("scores[0]"));
  const Numbers too_few = {1};
  options.weights = too_few;
  CHECK_THAT(error_of([&] { fuse_boxes(boxes, scores, options); }), has_text("sources[3]"));
}

TEST_CASE("each box joins the best kept box that overlaps it, on every tier") {
  const Table<double> boxes(street(3000, 5));
  Random random(1);
  Numbers scores;
  Ids labels, scenes;
  for (int row = 0; row < boxes.rows; ++row) {
    scores.push_back(random.uniform());
    labels.push_back(random.below(2));
    scenes.push_back(random.below(2));
  }
  const FusionOptions options{0.2, NmsMode::iou3d, {}, {}, labels, scenes};
  const Indices kept =
      nms3d(boxes.view(), scores, 0.2, {NmsMode::iou3d, false, labels, scenes, {}, {}});
  std::map<int, std::pair<double, double>> sums;  // of weighted x, and of the weights
  for (int row = 0; row < boxes.rows; ++row) {
    const int best = *std::find_if(kept.data(), kept.data() + kept.size(), [&](int own) {
      return labels[own] == labels[row] && scenes[own] == scenes[row] &&
             boxes_iou3d(box_at(boxes.view(), own), box_at(boxes.view(), row)) > 0.2;
    });
    sums[best].first += scores[row] * boxes[row][0];
    sums[best].second += scores[row];
  }
  const auto fused = fuse_boxes(boxes.view(), scores, options);
  REQUIRE(fused.best_rows.size() == kept.size());
  for (int k = 0; k < kept.size(); ++k) {
    CHECK(fused.best_rows(k) == kept(k));
    CHECK(std::abs(fused.boxes(k, 0) - sums[kept(k)].first / sums[kept(k)].second) < 1e-9);
  }

  for (const Tier tier : available_tiers()) {
    Workspace workspace;
    workspace.set_tier(tier);
    workspace.reserve({boxes.rows});
    Array2<double> out(boxes.rows, 7);
    Numbers out_scores(boxes.rows);
    Ids rows(boxes.rows);
    CHECK(allocations_in([&] {
            fuse_boxes(boxes.view(), scores, options, out, out_scores, rows, workspace);
          }) == 0);
    CHECK((out.topRows(kept.size()) == fused.boxes).all());
  }
}

}  // namespace
}  // namespace yawbox::test::fusion_test
