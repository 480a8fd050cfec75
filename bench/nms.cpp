#include "yawbox/nms.hpp"

#include <algorithm>
#include <iterator>

#include "harness.hpp"
#include "opencv.hpp"
#include "support/workloads.hpp"
#include "textbook.hpp"

namespace yawbox::bench {
namespace {

using Indices = std::vector<std::int32_t>;

struct Proposals {
  Proposals(test::Table<float> given, float iou_threshold)
      : boxes(std::move(given)),
        scores(test::uniform_scores(boxes.rows, 2)),
        keep(boxes.rows),
        threshold(iou_threshold) {
    options.rotated = true;
  }

  void run() { kept = nms3d(boxes, scores, threshold, options, keep, workspace); }

  /// The textbook loop must keep the same boxes. OpenCV takes the IoU of nested boxes to be 1 and
  /// errs by up to 1e-3 on others, and each changed choice changes later ones: 5% may differ.
  void beside(const std::string& work, const char* name, decltype(textbook::nms) peer,
              Target target = {}) {
    Indices theirs;
    compare(
        work, [&] { run(); }, {name, [&] { theirs = peer(boxes, scores, threshold); }}, target);
    Indices ours(keep.begin(), keep.begin() + kept);
    std::sort(ours.begin(), ours.end());
    std::sort(theirs.begin(), theirs.end());
    Indices different;
    std::set_symmetric_difference(ours.begin(), ours.end(), theirs.begin(), theirs.end(),
                                  std::back_inserter(different));
    require_agreement(different.size() <= (peer == opencv::nms ? ours.size() / 20 : 0),
                      work + " beside " + name);
  }

  test::Table<float> boxes;
  std::vector<float> scores;
  Indices keep;
  std::int64_t kept = 0;
  float threshold;
  NmsOptions options;
  Workspace workspace;
};

void at_threshold(float threshold, const std::string& suffix, double opencv_factor) {
  Proposals street(test::street(4096, 1), threshold);
  street.beside("rotated NMS, street(4096)" + suffix, "OpenCV", opencv::nms, faster(opencv_factor));
  street.beside("the same", "textbook", textbook::nms);
  Proposals(test::street(100, 1), threshold)
      .beside("street(100)" + suffix, "textbook", textbook::nms, faster(1));
  Proposals(test::parked_cars(100, 122, 1), threshold)
      .beside("100 scattered cars" + suffix, "textbook", textbook::nms, faster(1));

  const auto scaled = [&](const std::string& work, test::Table<float> boxes, Target target) {
    Proposals large(std::move(boxes), threshold);
    compare(
        work, [&] { large.run(); }, {"ours on street(4096)", [&] { street.run(); }}, target);
    return large.workspace.capacity();
  };
  const std::size_t scratch = scaled("street(40960)" + suffix, test::street(40960, 1), within(13));
  report_scratch(scratch, street.workspace.capacity());
  scaled("the same, one huge and one far box", test::with_outliers(test::street(40960, 1)),
         within(13));
  scaled("street(1,000,000)" + suffix, test::street(1000000, 1), {});
}

}  // namespace

void nms() {
  at_threshold(0.01F, " at 0.01", 250);
  at_threshold(0.7F, " at 0.7", 600);
}

}  // namespace yawbox::bench
