#include <algorithm>
#include <functional>
#include <iterator>

#include "harness.hpp"
#include "opencv.hpp"
#include "support/workloads.hpp"
#include "textbook.hpp"
#include "yawbox/eigen/boxes.hpp"

namespace yawbox::bench {
namespace {

using Kept = std::vector<std::int32_t>;
using Seed = std::uint64_t;

template <class T = float>
struct Proposals {
  struct Frame {
    test::Table<T> boxes;
    std::vector<T> scores;
  };

  /// `make(seed)` gives the boxes of a frame.
  template <class Make>
  Proposals(const Make& make, T iou_threshold, int inputs = 8)
      : frames(
            [&](Seed seed) {
              const test::Table<T> boxes(make(seed));
              const std::vector<float> scores = test::uniform_scores(boxes.rows, seed + 1);
              return Frame{boxes, {scores.begin(), scores.end()}};
            },
            inputs),
        keep(frames.first().boxes.rows),
        threshold(iou_threshold) {
    options.rotated = true;
  }

  std::int64_t run(const Frame& frame) {
    return nms3d(frame.boxes, frame.scores, threshold, options, keep, workspace);
  }
  void operator()() { run(frames.next()); }

  /// The textbook loop must keep the same boxes. OpenCV takes the IoU of nested boxes to be 1 and
  /// errs by up to 1e-3 on others, and each changed choice changes later ones: 5% may differ.
  void beside(const std::string& work, const char* name, decltype(textbook::nms) peer,
              Target target = {}) {
    const auto run_peer = [&](const Frame& frame) {
      return peer(frame.boxes, frame.scores, threshold);
    };
    compare(work, std::ref(*this), {name, [&] { run_peer(frames.next()); }}, target);
    const std::int64_t kept = run(frames.first());
    Kept ours(keep.begin(), keep.begin() + kept);
    Kept theirs = run_peer(frames.first());
    std::sort(ours.begin(), ours.end());
    std::sort(theirs.begin(), theirs.end());
    Kept different;
    std::set_symmetric_difference(ours.begin(), ours.end(), theirs.begin(), theirs.end(),
                                  std::back_inserter(different));
    require_agreement(different.size() <= (peer == opencv::nms ? ours.size() / 20 : 0),
                      work + " beside " + name);
  }

  Rotation<Frame> frames;
  Kept keep;
  T threshold;
  NmsOptions options;
  Workspace workspace;
};

auto streets(int count) {
  return [=](Seed seed) { return test::street(count, seed); };
}

void at_threshold(float threshold, const std::string& suffix, double opencv_factor) {
  Proposals street(streets(4096), threshold);
  street.beside("rotated NMS, street(4096)" + suffix, "OpenCV", opencv::nms, faster(opencv_factor));
  street.beside("the same", "textbook", textbook::nms);
  Proposals<double> in_double(streets(4096), threshold);
  compare("the same in double", std::ref(in_double), {"ours in float", std::ref(street)},
          within(2.5));
  Proposals(streets(100), threshold, 64)
      .beside("street(100)" + suffix, "textbook", textbook::nms, faster(1));
  Proposals([](Seed seed) { return test::parked_cars(100, 122, seed); }, threshold, 64)
      .beside("100 scattered cars" + suffix, "textbook", textbook::nms, faster(1));

  const auto scaled = [&](const std::string& work, Proposals<> large, Target target) {
    compare(work, std::ref(large), {"ours on street(4096)", std::ref(street)}, target);
    return large.workspace.capacity();
  };
  const std::size_t scratch =
      scaled("street(40960)" + suffix, {streets(40960), threshold}, within(13));
  report_scratch(scratch, street.workspace.capacity());
  scaled("the same, one huge and one far box",
         {[](Seed seed) { return test::with_outliers(test::street(40960, seed)); }, threshold},
         within(13));
  scaled("street(1,000,000)" + suffix, {streets(1000000), threshold, 1}, {});
}

void plain_form() {
  Proposals street(streets(4096), 0.01F);
  const auto call = [&](auto&... workspace) {
    const auto& [boxes, scores] = street.frames.next();
    keep(nms3d(boxes.view(), scores, street.threshold, {}, workspace...).data());
  };
  compare(
      "`nms3d(boxes, scores, 0.01)`, street(4096)", [&] { call(); },
      {"ours with a warm workspace", [&] { call(street.workspace); }}, within(1.3));
}

void on_shelves() {
  Proposals whole([](Seed seed) { return test::shelves(20000, seed); }, 0.5F);
  Proposals part([](Seed seed) { return test::shelves(2000, seed); }, 0.5F);
  whole.options = part.options = {};
  compare("3D NMS, shelves(20000)", std::ref(whole), {"ours on a tenth", std::ref(part)},
          within(15));
  require_agreement(whole.run(whole.frames.first()) == 20000, "NMS on shelves");
}

/// Of three models' boxes, which are in no order.
void fusion(const std::string& work, Proposals<> proposals) {
  const std::int64_t count = proposals.frames.first().boxes.rows;
  Kept sources(count);
  for (std::int64_t row = 0; row < count; ++row) sources[row] = static_cast<std::int32_t>(row % 3);
  FusionOptions options;
  options.sources = sources;
  proposals.options = {};
  Boxes fused(count, 7);
  Scores fused_scores(count);
  const auto fuse = [&](const auto& frame) {
    return fuse_boxes(frame.boxes, frame.scores, options, fused, fused_scores, proposals.keep,
                      proposals.workspace);
  };
  compare(
      work, [&] { fuse(proposals.frames.next()); }, {"our NMS", std::ref(proposals)}, within(2));
  require_agreement(fuse(proposals.frames.first()) == proposals.run(proposals.frames.first()),
                    work);
}

}  // namespace

void nms() {
  at_threshold(0.01F, " at 0.01", 250);
  at_threshold(0.7F, " at 0.7", 600);
  plain_form();
  on_shelves();
  constexpr auto usual = static_cast<float>(0.4);
  fusion("`fuse_boxes`, street(100)", {streets(100), usual, 64});
  fusion("the same, street(4096)", {streets(4096), usual});
  fusion("the same, 500 scattered cars",
         {[](Seed seed) { return test::parked_cars(500, 272, seed); }, usual});
}

}  // namespace yawbox::bench
