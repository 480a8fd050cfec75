#include "yawbox/heads.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "boxes/scratch.hpp"
#include "core/scratch.hpp"
#include "detection/scratch.hpp"
#include "jobs/heads.hpp"
#include "kernels/dispatch.hpp"
#include "yawbox/nms.hpp"

namespace yawbox {
namespace {

using detail::room_for;
using jobs::Candidate;
using std::int32_t;
using std::int64_t;

/// No logit below the result has a sigmoid of `score` or more.
kernels::LogitFloor logit_floor(float score) {
  // These cover the sigmoid's rounding, its underflow, and the rounding of a logit to float32.
  constexpr double relative_slack = 2e-6;
  constexpr double absolute_slack = 1e-37;
  constexpr double logit_slack = 1e-5;
  const double lower = score * (1 - relative_slack) - absolute_slack;
  const float value = lower > 0 ? static_cast<float>(std::log(lower / (1 - lower)) - logit_slack)
                                : -geometry::infinity;
  // The greatest float16 not above it: their magnitudes rise with their bits.
  std::uint16_t magnitude = 0;
  for (int bit = 0x4000; bit != 0; bit /= 2) {
    const auto larger = static_cast<std::uint16_t>(magnitude | bit);
    if (to_float({larger}) < std::abs(value)) magnitude = larger;
  }
  return {value, {static_cast<std::uint16_t>(value > 0 ? magnitude : 0x8001 + magnitude)}};
}

/// The best candidates so far, in the order of their units, which breaks ties.
class Shortlist {
 public:
  /// How many units to decode before the cutoff gets a chance to rise.
  static constexpr int64_t batch = 256;

  Shortlist(int64_t limit, detail::Scratch& scratch)
      : limit_(limit),
        candidates_(scratch.take<Candidate>(capacity_for(limit))),
        scores_(scratch.take<float>(capacity_for(limit))) {}

  static int64_t scratch_bytes(int64_t limit) {
    return room_for<Candidate>(capacity_for(limit)) + room_for<float>(capacity_for(limit));
  }

  const Candidate* data() const { return candidates_; }
  int64_t size() const { return size_; }

  /// A newcomer needs a score above this.
  float cutoff() const { return cutoff_; }

  /// `write` takes room for `batch` candidates, and returns how many it wrote.
  template <class Write>
  void append(const Write& write) {
    size_ += write(candidates_ + size_);
    if (size_ >= overfill * limit_) trim();
  }

  /// Drops all but the best `limit`.
  void trim() {
    if (size_ <= limit_) return;
    std::transform(candidates_, candidates_ + size_, scores_,
                   [](const Candidate& c) { return c.score; });
    std::nth_element(scores_, scores_ + limit_ - 1, scores_ + size_, std::greater<>());
    cutoff_ = scores_[limit_ - 1];
    int64_t ties = std::count(scores_, scores_ + limit_, cutoff_);
    size_ = 0;
    for (const Candidate* next = candidates_; size_ < limit_; ++next) {
      if (next->score > cutoff_ || (next->score == cutoff_ && ties-- > 0))
        candidates_[size_++] = *next;
    }
  }

 private:
  /// Trimming only at this multiple of the limit keeps the time linear.
  static constexpr int64_t overfill = 2;
  static int64_t capacity_for(int64_t limit) { return overfill * limit + batch; }

  int64_t limit_;
  Candidate* candidates_;
  float* scores_;
  int64_t size_ = 0;
  float cutoff_ = -1;
};

constexpr int64_t unit_list_size = kernels::max_scanned_units + kernels::list_padding;

/// Once the shortlist is full its cutoff raises the floor of the scan, so a low threshold costs
/// little.
template <class Job>
void shortlist_units(const Job& job, kernels::AdmitUnits<Job> admit, Shortlist& shortlist,
                     detail::Scratch& scratch) {
  const jobs::Head& head = job.head;
  const auto list_units = kernels::kernels_for<float>(scratch.workspace()).list_units;
  auto* units = scratch.take<int32_t>(unit_list_size);
  float least_score = *std::min_element(head.thresholds, head.thresholds + max_head_classes);
  kernels::LogitFloor floor = logit_floor(least_score);
  const int64_t step = kernels::max_scanned_units / head.units_per_row;
  for (int64_t row = 0; row < head.logits.rows(); row += step) {
    if (shortlist.cutoff() > least_score) floor = logit_floor(least_score = shortlist.cutoff());
    const int64_t count =
        list_units(head, row, std::min(step, head.logits.rows() - row), floor, units);
    for (int64_t first = 0; first < count; first += Shortlist::batch) {
      shortlist.append([&](Candidate* room) {
        return admit(job, units + first, std::min(Shortlist::batch, count - first),
                     shortlist.cutoff(), room);
      });
    }
  }
  shortlist.trim();
}

template <class Job>
int64_t run_head(const Job& job, kernels::AdmitUnits<Job> admit, Workspace& workspace) {
  const jobs::Head& head = job.head;
  if (head.post_max == 0) return 0;
  detail::Scratch scratch(workspace);
  Shortlist shortlist(head.pre_max, scratch);
  shortlist_units(job, admit, shortlist, scratch);

  const jobs::CandidateViews views = jobs::views_of(shortlist.data(), shortlist.size());
  NmsOptions options;
  options.mode = head.nms_mode;
  options.max_keep = head.post_max;
  if (head.nms_per_class) options.labels = views.labels;
  auto* keep = scratch.take<int32_t>(head.post_max);
  const int64_t count = nms3d(views.boxes, views.scores, head.nms_threshold, options,
                              {keep, head.post_max}, workspace);
  for (int64_t row = 0; row < count; ++row) write_detection(head, row, shortlist.data()[keep[row]]);
  return count;
}

}  // namespace

int64_t detail::head_bytes(const Limits& limits, int threads) {
  return Shortlist::scratch_bytes(limits.boxes) + room_for<int32_t>(unit_list_size) +
         room_for<int32_t>(limits.boxes) + nms_bytes(limits, threads);
}

AnchorHead pointpillars_kitti() {
  AnchorHead head;
  head.grid = {{0, -39.68, -3, 69.12, 39.68, 1}, {216, 248}};
  head.classes = {{{3.9, 1.6, 1.56}, -1.78, 0.6F, 0.45F},
                  {{0.8, 0.6, 1.73}, -0.6, 0.5F, 0.35F},
                  {{1.76, 0.6, 1.73}, -0.6, 0.5F, 0.35F}};
  head.rotations = {0, 1.57};  // as trained: not pi/2
  return head;
}

int64_t decode_anchor_head(const AnchorHead& head, const AnchorTensors& tensors,
                           const DetectionViews& out, Workspace& workspace) {
  return run_head(jobs::decode_anchor_head(head, tensors, out),
                  kernels::kernels_for<float>(workspace).admit_anchors, workspace);
}

int64_t decode_heatmap_head(const HeatmapHead& head, const HeatmapTensors& tensors,
                            const DetectionViews& out, Workspace& workspace) {
  return run_head(jobs::decode_heatmap_head(head, tensors, out),
                  kernels::kernels_for<float>(workspace).admit_cells, workspace);
}

}  // namespace yawbox
