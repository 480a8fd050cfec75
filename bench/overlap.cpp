#include "yawbox/overlap.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <functional>
#include <thread>
#include <utility>

#include "harness.hpp"
#include "opencv.hpp"
#include "support/reference.hpp"
#include "support/workloads.hpp"
#include "textbook.hpp"
#include "yawbox/names.hpp"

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

using Seed = std::uint64_t;
using Sets = std::pair<Table<float>, Table<float>>;

/// Pairs of sets of boxes, with room for our matrix.
template <class T>
struct Matrix {
  template <class Make>
  explicit Matrix(const Make& make, int inputs = 8)
      : sets([&](Seed seed) { return std::pair<Table<T>, Table<T>>(make(seed)); }, inputs),
        ours(sets.first().first.rows, sets.first().second.rows) {}

  Contender of(const char* name, Measure measure = Measure::iou_bev) {
    return {name, [this, measure] {
              const auto& [a, b] = sets.next();
              measure_boxes(a, b, measure, ours, workspace);
            }};
  }
  std::function<void()> run(Measure measure = Measure::iou_bev) { return of("", measure).run; }

  void beside(const char* work, const char* name, decltype(textbook::iou_bev) peer,
              Target target = {}) {
    Table<float> theirs = ours;
    const auto run_peer = [&] {
      const auto& [a, b] = sets.next();
      peer(a, b, theirs);
    };
    compare(work, run(), {name, run_peer}, target);
    const auto& [a, b] = sets.first();
    boxes_iou_bev(a, b, ours, workspace);
    peer(a, b, theirs);
    require_same_iou(ours, theirs, name);
  }

  Rotation<std::pair<Table<T>, Table<T>>> sets;
  Table<T> ours;
  Workspace workspace;
};

auto two_crowds(int count) {
  return [=](Seed seed) {
    return Sets{test::crowd(count, 2 * seed - 1), test::crowd(count, 2 * seed)};
  };
}

void crowds() {
  Matrix<float> m(two_crowds(1024));
  m.beside("BEV IoU, crowd(1024)²", "OpenCV", opencv::iou_bev,
           faster(m.workspace.tier() == Tier::avx512 ? 400 : 230));
  m.beside("the same", "textbook", textbook::iou_bev);
  compare("the same in double", Matrix<double>(two_crowds(1024)).run(), m.of("ours in float"),
          within(2.5));
  compare("3D IoU, crowd(1024)²", m.run(Measure::iou3d), m.of("our BEV IoU"), within(1.2));
  compare("3D GIoU, crowd(1024)²", m.run(Measure::giou3d), m.of("our BEV IoU"));
  compare("distance, crowd(1024)²", m.run(Measure::distance_bev), m.of("our BEV IoU"), within(2));

  Matrix<float>(two_crowds(50), 64)
      .beside("BEV IoU, crowd(50)²", "textbook", textbook::iou_bev, faster(1));
}

void streets() {
  Matrix<float> m([](Seed seed) {
    return Sets{test::street(4096, seed, 0), test::street(4096, seed, 1)};
  });
  const auto clear = [&] {
    std::memset(m.ours[0], 0, m.ours.values.size() * sizeof(float));
    keep(m.ours[0]);
  };
  compare("BEV IoU, street(4096)²", m.run(), {"memset of the output", clear}, within(3));
  m.beside("the same", "textbook", textbook::iou_bev);

  const auto street_and_cars = [](Seed seed) {
    return Sets{test::street(100000, seed), test::parked_cars(8, 400, ~seed)};
  };
  Matrix<float>(street_and_cars, 2)
      .beside("BEV IoU, street(100000) x 8 cars", "textbook", textbook::iou_bev);

  const auto tracks_and_detections = [](Seed seed) {
    const Table<float> tracks = test::parked_cars(50, 87, seed);
    Table<float> detections = tracks;
    for (int i = 0; i < detections.rows; ++i) detections[i][0] += 0.3F, detections[i][6] += 0.1F;
    return Sets{tracks, detections};
  };
  Matrix<float>(tracks_and_detections, 64)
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

  Table<float> by_a(a.rows, 7), by_b(a.rows, 7);
  for (const Measure measure : test::measures_with_gradients) {
    compare(
        std::string("gradients of ") + name_of(measure) + ", 65,536 pairs",
        [&] { measure_gradients(a, b, measure, theirs, by_a, by_b, workspace); },
        {"our BEV IoU", [&] { boxes_iou_bev_aligned(a, b, ours, workspace); }}, within(4));
  }
}

/// Sets of boxes, each to be paired with itself.
template <class T = float>
struct Sparse {
  Sparse(Table<float> (*make)(std::int64_t, Seed), int count, Measure chosen)
      : sets([&](Seed seed) { return Table<T>(make(count, seed)); }), measure(chosen) {}

  void operator()() {
    const Table<T>& boxes = sets.next();
    sparse_pairs(boxes, boxes, measure, T{0.1F}, pairs, workspace);
  }

  Rotation<Table<T>> sets;
  Measure measure;
  std::vector<BoxPair<T>> pairs;
  Workspace workspace;
};

void sparse() {
  const auto street = [](std::int64_t count, Seed seed) { return test::street(count, seed); };
  Sparse small(street, 4096, Measure::iou_bev);
  Sparse large(street, 40960, Measure::iou_bev);
  const Contender tenth{"ours on street(4096)", std::ref(small)};
  compare("sparse pairs, street(40960)", std::ref(large), tenth, within(13));
  report_scratch(large.workspace.capacity(), small.workspace.capacity());
  Sparse spoiled(
      [](std::int64_t count, Seed seed) { return test::with_outliers(test::street(count, seed)); },
      40960, Measure::iou_bev);
  compare("the same, one huge and one far box", std::ref(spoiled), tenth, within(13));
  Sparse<double> in_double(street, 4096, Measure::iou_bev);
  compare("sparse pairs, street(4096) in double", std::ref(in_double), {"ours in float", tenth.run},
          within(2.5));

  const Table<float>& boxes = small.sets.first();
  Table<float> matrix(boxes.rows, boxes.rows);
  boxes_iou_bev(boxes, boxes, matrix, small.workspace);
  sparse_pairs(boxes, boxes, Measure::iou_bev, 0.1F, small.pairs, small.workspace);
  const auto above = std::count_if(matrix.values.begin(), matrix.values.end(),
                                   [](float iou) { return iou > 0.1F; });
  require_agreement(above == static_cast<std::int64_t>(small.pairs.size()), "sparse pairs");

  const auto scaled = [](const char* work, Table<float> (*make)(std::int64_t, Seed),
                         double factor) {
    Sparse whole(make, 20000, Measure::iou3d);
    Sparse part(make, 2000, Measure::iou3d);
    compare(work, std::ref(whole), {"ours on a tenth", std::ref(part)}, within(factor));
  };
  scaled(
      "sparse 3D pairs, 20,000 long diagonal boxes",
      [](std::int64_t count, Seed seed) { return test::rails(count, 0.7, 0, seed); }, 15);
  scaled("sparse 3D pairs, shelves(20000)", test::shelves, 15);
  scaled(
      "sparse 3D pairs, 20,000 rows, 90% of them zeros",
      [](std::int64_t count, Seed seed) {
        return test::zero_padded(test::parked_cars(count, std::sqrt(30 * count), seed));
      },
      13);
}

void threads() {
  if (!has_threads()) return;
  Matrix<float> one(two_crowds(4096), 1);
  Matrix<float> two(two_crowds(4096), 1);
  two.workspace.set_threads(2);
  compare("BEV IoU, crowd(4096)², two threads", two.run(), one.of("one thread"), faster(1.7));
  require_agreement(one.ours.values == two.ours.values, "two threads");

  std::atomic<bool> is_busy = true;
  std::vector<std::thread> others(std::thread::hardware_concurrency());
  for (std::thread& other : others) {
    other = std::thread([&] {
      while (is_busy) continue;
    });
  }
  Matrix<float> short_one(two_crowds(512), 1);
  Matrix<float> short_two(two_crowds(512), 1);
  short_two.workspace.set_threads(2);
  compare("crowd(512)², two threads, with every core busy", short_two.run(),
          short_one.of("one thread"), within(1.25));
  is_busy = false;
  for (std::thread& other : others) other.join();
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
