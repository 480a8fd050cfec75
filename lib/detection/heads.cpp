#include "yawbox/heads.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

#include "core/scratch.hpp"
#include "jobs/heads.hpp"
#include "kernels/dispatch.hpp"
#include "reserve.hpp"
#include "yawbox/error.hpp"
#include "yawbox/nms.hpp"

namespace yawbox {
namespace {

using detail::room_for;
using jobs::Candidate;
using std::int32_t;
using std::int64_t;

/// No logit below the result gives `score` or more.
kernels::LogitFloor logit_floor(const jobs::Head& head, float score) {
  // These cover the sigmoid's rounding, its underflow, and the rounding of a logit to float32.
  constexpr double relative_slack = 2e-6;
  constexpr double absolute_slack = 1e-37;
  constexpr double logit_slack = 1e-5;
  const double lower = score * (1 - relative_slack) - absolute_slack;
  float value = lower > 0 ? static_cast<float>(std::log(lower / (1 - lower)) - logit_slack)
                          : -geometry::infinity;
  if (head.sigmoid_applied) value = score;
  // The greatest float16 not above it: their magnitudes rise with their bits.
  std::uint16_t magnitude = 0;
  for (int bit = 0x4000; bit != 0; bit /= 2) {
    const auto larger = static_cast<std::uint16_t>(magnitude | bit);
    if (to_float({larger}) < std::abs(value)) magnitude = larger;
  }
  return {value, {static_cast<std::uint16_t>(value > 0 ? magnitude : 0x8001 + magnitude)}};
}

/// Whether all values are from 0 to 1, and not all equal, as a blank frame's are. Logits like that
/// would put an object in every cell. The first value of a real network's logits ends the search.
bool holds_scores(const Tensor& logits) {
  constexpr int64_t least_rows = 64;  // fewer may do so by chance
  if (logits.rows() < least_rows) return false;
  bool varies = false;
  for (int64_t row = 0; row < logits.rows(); ++row) {
    for (int64_t col = 0; col < logits.cols(); ++col) {
      const float value = logits(row, col);
      if (!(value >= 0 && value <= 1)) return false;
      varies |= value != logits(0, 0);
    }
  }
  return varies;
}

void check_activation(const jobs::Head& head) {
  const Tensor& logits = head.logits;
  if (!head.sigmoid_applied && holds_scores(logits)) {
    throw Error(
        "class_logits has only values from 0 to 1, as scores have: set the head's sigmoid_applied, "
        "and a heatmap head's exp_applied if log_sides is in metres");
  }
  if (head.sigmoid_applied && logits(0, 0) < 0 && logits(logits.rows() - 1, 0) < 0)
    throw Error("class_logits has negative values, as logits have: unset sigmoid_applied");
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

auto admit_kernel(const kernels::Kernels<float>& tier, const jobs::DecodeAnchors& /*job*/) {
  return tier.admit_anchors;
}
auto admit_kernel(const kernels::Kernels<float>& tier, const jobs::DecodeHeatmap& /*job*/) {
  return tier.admit_cells;
}

/// Once the shortlist is full its cutoff raises the floor of the scan, so a low threshold costs
/// little.
template <class Job>
void shortlist_units(const Job& job, Shortlist& shortlist, Workspace& workspace) {
  const jobs::Head& head = job.head;
  const kernels::Kernels<float>& tier = kernels::kernels_for<float>(workspace);
  detail::Scratch scratch(workspace);
  auto* units = scratch.take<int32_t>(unit_list_size);
  float least_score = head.least_threshold;
  kernels::LogitFloor floor = logit_floor(head, least_score);
  const int64_t step = kernels::max_scanned_units / head.units_per_row.value;
  for (int64_t row = 0; row < head.logits.rows(); row += step) {
    if (shortlist.cutoff() > least_score)
      floor = logit_floor(head, least_score = shortlist.cutoff());
    const int64_t count =
        tier.list_units(head, row, std::min(step, head.logits.rows() - row), floor, units);
    for (int64_t first = 0; first < count; first += Shortlist::batch) {
      shortlist.append([&](Candidate* room) {
        return admit_kernel(tier, job)(job, units + first,
                                       std::min(Shortlist::batch, count - first),
                                       shortlist.cutoff(), room);
      });
    }
  }
  shortlist.trim();
}

/// A candidate that NMS kept, under one of its labels.
struct Survivor {
  float score;
  int32_t place;  ///< in the shortlist
  int32_t label;

  /// The better goes first.
  bool operator<(const Survivor& other) const {
    return std::tie(other.score, place, label) < std::tie(score, other.place, other.label);
  }
};

/// Runs NMS over a shortlist, and holds the best `post_max` that it has kept.
class Survivors {
 public:
  Survivors(const jobs::Head& head, const jobs::Thinning& thinning, const Shortlist& shortlist,
            detail::Scratch& scratch)
      : head_(head),
        thinning_(thinning),
        shortlist_(shortlist),
        workspace_(scratch.workspace()),
        scores_(scratch.take<float>(thinning.pre_max + kernels::list_padding)),
        keep_(scratch.take<int32_t>(thinning.post_max)),
        best_(scratch.take<Survivor>(2 * thinning.post_max)) {}

  static int64_t scratch_bytes(int64_t cap) {
    return room_for<float>(cap + kernels::list_padding) + room_for<int32_t>(cap) +
           room_for<Survivor>(2 * cap);
  }

  const Survivor* begin() const { return best_; }
  const Survivor* end() const { return best_ + size_; }

  /// For classes that share their settings.
  void add_all() {
    jobs::CandidateViews views = jobs::views_of(shortlist_.data(), shortlist_.size());
    if (rescores(head_)) views.scores = scores_for(kernels::own_label);
    NmsOptions options;
    options.max_keep = thinning_.post_max;
    if (thinning_.nms_per_class) options.labels = views.labels;
    size_ = suppress(views.scores, thinning_.nms_thresholds.of[0], options);
    for (int64_t i = 0; i < size_; ++i)
      best_[i] = {views.scores(keep_[i]), keep_[i], views.labels(keep_[i])};
  }

  /// One class at a time needs no more memory, however many labels a candidate has.
  void add_class(int32_t label) {
    NmsOptions options;
    options.pre_max_keep = thinning_.class_pre_max.of[label];
    options.max_keep = std::min<int64_t>(thinning_.class_post_max.of[label], thinning_.post_max);
    int64_t fresh = suppress(scores_for(label), thinning_.nms_thresholds.of[label], options);
    int64_t old = size_;
    size_ = std::min(old + fresh, thinning_.post_max);
    while (fresh > 0) {  // a merge from the back, which needs no second list
      const Survivor last{scores_[keep_[fresh - 1]], keep_[fresh - 1], label};
      for (; old > 0 && last < best_[old - 1]; --old) best_[old + fresh - 1] = best_[old - 1];
      best_[old + --fresh] = last;
    }
  }

 private:
  View<const float> scores_for(int32_t label) {
    kernels::kernels_for<float>(workspace_)
        .rescore(head_, shortlist_.data(), shortlist_.size(), label, scores_);
    return {scores_, shortlist_.size()};
  }

  int64_t suppress(View<const float> scores, float threshold, NmsOptions options) {
    options.mode = thinning_.nms_mode;
    return nms3d(jobs::views_of(shortlist_.data(), shortlist_.size()).boxes, scores, threshold,
                 options, {keep_, thinning_.post_max}, workspace_);
  }

  const jobs::Head& head_;
  const jobs::Thinning& thinning_;
  const Shortlist& shortlist_;
  Workspace& workspace_;
  float* scores_;
  int32_t* keep_;
  Survivor* best_;
  int64_t size_ = 0;
};

/// Writes the detections from `row` on, and returns the row after them.
template <class Decode>
int64_t run_head(const jobs::HeadJob<Decode>& job, int64_t row, Workspace& workspace) {
  const jobs::Head& head = job.decode.head;
  const jobs::Thinning& thinning = job.thinning;
  check_activation(head);
  if (thinning.post_max == 0) return row;
  detail::Scratch scratch(workspace);
  Shortlist shortlist(thinning.pre_max, scratch);
  Survivors survivors(head, thinning, shortlist, scratch);
  shortlist_units(job.decode, shortlist, workspace);
  if (shortlist.size() == 0) return row;

  if (head.every_class || thinning.has_class_thresholds || thinning.has_class_pre_max ||
      thinning.has_class_post_max) {
    for (int32_t label = 0; label < head.classes; ++label) survivors.add_class(label);
  } else {
    survivors.add_all();
  }
  for (const Survivor& survivor : survivors) {
    const Candidate& candidate = shortlist.data()[survivor.place];
    write_detection(head, row++, {candidate.box, survivor.score, survivor.label, candidate.unit});
  }
  return row;
}

template <class Config, class Tensors>
int64_t run_model(const std::vector<Config>& model, EachHead<Tensors> tensors,
                  const DetectionViews& out, Workspace& workspace) {
  int64_t count = 0;
  jobs::decode_model(
      model, tensors.size(), [&](std::size_t index) { return tensors[index]; }, out,
      [&](const auto& job, std::size_t /*index*/) { count = run_head(job, count, workspace); });
  return count;
}

template <class Config>
std::vector<std::string> joined_names(const std::vector<Config>& model) {
  std::vector<std::string> names;
  jobs::for_each_head("class_names", model,
                      [&](const detail::Arguments& /*check*/, const Config& head, std::size_t) {
                        names.insert(names.end(), head.class_names.begin(), head.class_names.end());
                      });
  return names;
}

/// Each limit is that of the head which needs most.
template <class Config>
ModelSizes greatest_sizes(const std::vector<Config>& model) {
  ModelSizes sizes;
  jobs::for_each_head(
      "sizes_of", model, [&](const detail::Arguments& check, const Config& head, std::size_t) {
        const jobs::Thinning t =
            jobs::thinning_of(check, head, static_cast<std::int32_t>(head.class_names.size()));
        sizes.max_detections += t.post_max;
        sizes.box_columns =
            std::max(sizes.box_columns, std::int64_t{7} + head.extra_columns.value_or(0));
        sizes.cpu.boxes = std::max({sizes.cpu.boxes, t.pre_max, t.post_max});
        sizes.gpu.boxes = std::max(sizes.gpu.boxes, t.nms_max);
        sizes.gpu.anchors = std::max({sizes.gpu.anchors, t.units, t.entries});
      });
  sizes.gpu.heads = static_cast<std::int64_t>(model.size());
  return sizes;
}

}  // namespace

int64_t detail::head_bytes(const Limits& limits) {
  return Shortlist::scratch_bytes(limits.boxes) + Survivors::scratch_bytes(limits.boxes) +
         std::max(room_for<int32_t>(unit_list_size), nms_bytes(limits));
}

int64_t decode_anchor_head(const AnchorHead& head, const AnchorTensors& tensors,
                           const DetectionViews& out, Workspace& workspace) {
  const detail::Arguments check("decode_anchor_head");
  return run_head(jobs::decode_head(check, head, tensors, out), 0, workspace);
}

int64_t decode_heatmap_head(const HeatmapHead& head, const HeatmapTensors& tensors,
                            const DetectionViews& out, Workspace& workspace) {
  const detail::Arguments check("decode_heatmap_head");
  return run_head(jobs::decode_head(check, head, tensors, out), 0, workspace);
}

int64_t decode_model(const AnchorModel& model, EachHead<AnchorTensors> tensors,
                     const DetectionViews& out, Workspace& workspace) {
  return run_model(model, tensors, out, workspace);
}

int64_t decode_model(const HeatmapModel& model, EachHead<HeatmapTensors> tensors,
                     const DetectionViews& out, Workspace& workspace) {
  return run_model(model, tensors, out, workspace);
}

std::vector<std::string> class_names(const AnchorModel& model) { return joined_names(model); }
std::vector<std::string> class_names(const HeatmapModel& model) { return joined_names(model); }

ModelSizes sizes_of(const AnchorModel& model) { return greatest_sizes(model); }
ModelSizes sizes_of(const HeatmapModel& model) { return greatest_sizes(model); }

}  // namespace yawbox
