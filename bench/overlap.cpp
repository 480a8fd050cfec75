#include "yawbox/overlap.hpp"

#include <algorithm>
#include <cstring>

#include "harness.hpp"
#include "opencv.hpp"
#include "support/workloads.hpp"
#include "textbook.hpp"

namespace yawbox::bench {
namespace {

using test::Table;

/// The textbook loop must agree on every pair. OpenCV merges vertices that lie close together,
/// which costs it up to 1e-3 against long-double clipping, and goes wholly wrong on a few pairs.
void require_same_iou(const Table<float>& ours, const Table<float>& theirs,
                      const std::string& peer) {
  const bool is_opencv = peer == "OpenCV";
  std::size_t different = 0;
  for (std::size_t i = 0; i < ours.values.size(); ++i) {
    different += std::abs(ours.values[i] - theirs.values[i]) <= (is_opencv ? 1e-3 : 1e-5) ? 0 : 1;
  }
  require_agreement(different <= (is_opencv ? ours.values.size() / 10000 : 0),
                    "IoU beside " + peer);
}

/// Two sets of boxes, with room for our matrix and a peer's.
struct Matrix {
  Matrix(Table<float> first, Table<float> second)
      : a(std::move(first)), b(std::move(second)), ours(a.rows, b.rows), theirs(ours) {}

  void run() { boxes_iou_bev(a, b, ours, workspace); }

  void beside(const char* work, const char* name, decltype(textbook::iou_bev) peer,
              Target target = {}) {
    compare(
        work, [&] { run(); }, {name, [&] { peer(a, b, theirs); }}, target);
    require_same_iou(ours, theirs, name);
  }

  Table<float> a, b, ours, theirs;
  Workspace workspace;
};

void crowds() {
  Matrix m(test::crowd(1024, 1), test::crowd(1024, 2));
  m.beside("BEV IoU, crowd(1024)²", "OpenCV", opencv::iou_bev,
           faster(m.workspace.tier() == Tier::avx512 ? 200 : 130));
  m.beside("the same", "textbook", textbook::iou_bev);
  const Contender bev{"our BEV IoU", [&] { m.run(); }};
  compare(
      "3D IoU, crowd(1024)²", [&] { boxes_iou3d(m.a, m.b, m.ours, m.workspace); }, bev,
      within(1.2));
  compare(
      "3D GIoU, crowd(1024)²",
      [&] { measure_boxes(m.a, m.b, Measure::giou3d, m.ours, m.workspace); }, bev);

  Matrix(test::crowd(50, 1), test::crowd(50, 2))
      .beside("BEV IoU, crowd(50)²", "textbook", textbook::iou_bev, faster(1));
}

void streets() {
  Matrix m(test::street(4096, 1, 0), test::street(4096, 1, 1));
  const auto clear = [&] {
    std::memset(m.theirs[0], 0, m.theirs.values.size() * sizeof(float));
    keep(m.theirs[0]);
  };
  compare(
      "BEV IoU, street(4096)²", [&] { m.run(); }, {"memset of the output", clear}, within(4));
  m.beside("the same", "textbook", textbook::iou_bev);

  Matrix(test::street(100000, 1), test::parked_cars(8, 400, 2))
      .beside("BEV IoU, street(100000) x 8 cars", "textbook", textbook::iou_bev);

  const Table<float> tracks = test::parked_cars(50, 87, 1);
  Table<float> detections = tracks;
  for (int i = 0; i < detections.rows; ++i) detections[i][0] += 0.3F, detections[i][6] += 0.1F;
  Matrix(tracks, detections)
      .beside("BEV IoU, 50 tracks x 50 detections", "textbook", textbook::iou_bev, faster(1));
}

void aligned() {
  const Table<float> a = test::crowd(65536, 1);
  const Table<float> b = test::crowd(65536, 2);
  Table<float> ours(a.rows, 1);
  Table<float> theirs = ours;
  Workspace workspace;
  compare(
      "aligned BEV IoU, 65,536 pairs", [&] { boxes_iou_bev_aligned(a, b, ours, workspace); },
      {"OpenCV", [&] { opencv::iou_bev_aligned(a, b, theirs); }}, faster(60));
  require_same_iou(ours, theirs, "OpenCV");
}

void sparse() {
  Workspace workspace;
  Workspace large_workspace;
  std::vector<BoxPair<float>> pairs;
  const auto on = [&](const Table<float>& boxes, Workspace& own) {
    return [&] { sparse_pairs(boxes, boxes, Measure::iou_bev, 0.1F, pairs, own); };
  };
  const Table<float> small = test::street(4096, 1);
  const Table<float> large = test::street(40960, 1);
  const Table<float> spoiled = test::with_outliers(large);
  const Contender tenth{"ours on street(4096)", on(small, workspace)};
  compare("sparse pairs, street(40960)", on(large, large_workspace), tenth, within(13));
  report_scratch(large_workspace.capacity(), workspace.capacity());
  compare("the same, one huge and one far box", on(spoiled, large_workspace), tenth, within(13));

  Table<float> matrix(small.rows, small.rows);
  boxes_iou_bev(small, small, matrix, workspace);
  const auto above = std::count_if(matrix.values.begin(), matrix.values.end(),
                                   [](float iou) { return iou > 0.1F; });
  require_agreement(above == static_cast<std::int64_t>(pairs.size()), "sparse pairs");
}

void threads() {
  if (!has_threads()) return;
  Matrix m(test::crowd(4096, 1), test::crowd(4096, 2));
  Workspace two;
  two.set_threads(2);
  compare(
      "BEV IoU, crowd(4096)², two threads", [&] { boxes_iou_bev(m.a, m.b, m.theirs, two); },
      {"one thread", [&] { m.run(); }}, faster(1.7));
  require_agreement(m.ours.values == m.theirs.values, "two threads");
}

}  // namespace

void overlap() {
  crowds();
  streets();
  aligned();
  sparse();
  threads();
}

}  // namespace yawbox::bench
