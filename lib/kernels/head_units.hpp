#pragma once

// Scores and decodes a pack of a head's units. The GPU shares this, with a pack of one.

#include <cstddef>

#include "jobs/heads.hpp"
#include "kernels/rows.hpp"

namespace yawbox::kernels {
namespace {

/// Where a pack of units lies in the tensors.
struct UnitPack {
  YAWBOX_INLINE UnitPack(const jobs::Head& head, const int32_t* first) : units(first) {
    for (int k = 0; k < width; ++k) {
      rows[k] = units[k] / head.units_per_row;
      slots[k] = units[k] % head.units_per_row;
    }
  }

  const int32_t* units;
  int32_t rows[width];
  int32_t slots[width];
};

/// The channels of a pack of units, in a tensor with `step` channels to each unit of a row.
class Channels {
 public:
  YAWBOX_INLINE Channels(const Tensor& tensor, const UnitPack& pack, int64_t step = 0)
      : stride_(tensor.bytes().col_stride()), is_half_(tensor.is_half()) {
    for (int k = 0; k < width; ++k)
      first_[k] = tensor.bytes().address(pack.rows[k], pack.slots[k] * step);
  }

  YAWBOX_INLINE Lanes operator[](int64_t channel) const {
    const int64_t offset = channel * stride_;
    return is_half_ ? read_halves(offset)
                    : make_lanes([&](int k) { return detail::read<float>(first_[k] + offset); });
  }

 private:
  YAWBOX_OUT_OF_LINE RawLanes read_halves(int64_t offset) const {
    return make_lanes([&](int k) { return to_float(detail::read<Half>(first_[k] + offset)); });
  }

  const char* first_[width];
  int64_t stride_;
  bool is_half_;
};

struct UnitScores {
  Lanes scores;  ///< NaN where a unit does not pass
  Lanes labels;
};

/// Each lane's entry of a list that has one for each class.
YAWBOX_INLINE Lanes by_label(const float* list, Lanes labels) {
  return make_lanes([&](int k) { return list[static_cast<int>(lane(labels, k))]; });
}

YAWBOX_INLINE Lanes scores_of(const jobs::Head& head, Lanes logits) {
  return head.sigmoid_applied ? logits : sigmoid(logits);
}

YAWBOX_INLINE UnitScores score_units(const jobs::Head& head, const UnitPack& pack) {
  const Channels logits(head.logits, pack, head.logits_per_unit.value);
  Lanes best(-infinity);
  Lanes labels(0);
  Mask is_number = best == Lanes(-infinity);
  for (int32_t label = 0; label < head.logits_per_unit.value; ++label) {
    const Lanes logit = logits[label];
    is_number = is_number && logit >= Lanes(-infinity);
    labels = select(logit > best, Lanes(static_cast<float>(label)), labels);
    best = max(logit, best);
  }
  if (head.unit_is_class)
    labels = make_lanes([&](int k) { return static_cast<float>(pack.slots[k]); });
  const Lanes threshold =
      head.every_class ? Lanes(head.least_threshold) : by_label(head.thresholds.of, labels);
  const Lanes scores = scores_of(head, best);
  return {nan_unless(is_number && is_finite(best) && scores >= threshold, scores), labels};
}

/// The scores that NMS goes by, for units under `labels`. NaN where that class does not pass.
YAWBOX_INLINE Lanes final_scores(const jobs::Head& head, const UnitPack& pack, Lanes labels) {
  const Lanes logits = make_lanes([&](int k) {
    const int32_t own = head.unit_is_class ? 0 : static_cast<int32_t>(lane(labels, k));
    return head.logits(pack.rows[k], pack.slots[k] * head.logits_per_unit.value + own);
  });
  Lanes scores = scores_of(head, logits);
  const Mask passes = is_finite(logits) && scores >= by_label(head.thresholds.of, labels);
  if (head.iou.cols() != 0) {
    scores =
        rectified_score(scores, Channels(head.iou, pack)[0], by_label(head.rectifiers.of, labels));
  }
  return nan_unless(passes, scores);
}

struct UnitBoxes {
  Box<Lanes> boxes;  ///< invalid where a unit is to be dropped
  Mask takes_place;  ///< under `pre_max`
};

YAWBOX_INLINE UnitBoxes decode_units(const jobs::DecodeAnchors& job, const UnitPack& pack,
                                     const UnitScores& /*scored*/) {
  const Channels t(job.residuals, pack, job.head.extras_step);
  const Residuals<Lanes> r{t[0], t[1], t[2], t[3], t[4], t[5], t[6]};
  int32_t majors[width];
  int32_t minors[width];
  for (int k = 0; k < width; ++k) {
    majors[k] = pack.units[k] / job.minor_count;
    minors[k] = pack.units[k] % job.minor_count;
  }
  const int32_t* cells = job.is_type_major ? minors : majors;
  const int32_t* types = job.is_type_major ? majors : minors;
  const Box<Lanes> anchors = anchors_at(
      job.x, job.y, [=](int k) { return cells[k]; },
      [&](int k) -> const Box<float>& { return job.shapes[types[k]]; });
  Box<Lanes> box = decode_residuals(r, anchors);
  if (job.angle_by_sincos) {
    const Rotation<Lanes> difference{r.yaw, t[7]};
    box.yaw = nan_unless(is_finite(difference.cos) && is_finite(difference.sin),
                         decode_yaw_by_sincos(difference, anchors.yaw));
  }
  if (job.direction_logits.cols() != 0) {
    const Channels directions(job.direction_logits, pack, 2);
    box.yaw = directed_yaw<Lanes>(box.yaw, job.direction_offset, directions[0], directions[1]);
  }
  // Minus infinity would decode to a side of 0, which is valid.
  box.x = nan_unless(is_finite(r.dx) && is_finite(r.dy) && is_finite(r.dz), box.x);
  return {box, is_valid(box)};
}

/// Whether each score reaches the threshold of the band that its box lies in.
YAWBOX_INLINE Mask passes_band(const jobs::DecodeHeatmap& job, const Box<Lanes>& box,
                               const UnitScores& scored) {
  const Lanes distance = geometry::impl::diagonal(box.x, box.y);
  Lanes threshold(infinity);
  for (int64_t band = job.band_count - 1; band >= 0; --band) {
    threshold =
        select(distance < Lanes(job.band_ends[band]),
               by_label(job.band_thresholds + band * job.head.classes, scored.labels), threshold);
  }
  return scored.scores >= threshold;
}

YAWBOX_INLINE UnitBoxes decode_units(const jobs::DecodeHeatmap& job, const UnitPack& pack,
                                     const UnitScores& scored) {
  const Channels offset(job.offset, pack);
  const Channels sides(job.log_sides, pack);
  const Channels rotation(job.rotation, pack);
  const CellPrediction<Lanes> p{{offset[0], offset[1]},
                                Channels(job.z, pack)[0],
                                {sides[0], sides[1], sides[2]},
                                {rotation[job.cos_channel], rotation[1 - job.cos_channel]}};
  Real columns[width];
  Real rows[width];
  for (int k = 0; k < width; ++k) {
    columns[k] = static_cast<float>(pack.rows[k] % job.columns);
    rows[k] = static_cast<float>(int32_t{pack.rows[k] / job.columns});
  }
  Box<Lanes> box =
      decode_cell<Lanes>(p, {load(columns), load(rows)}, {job.cell_size.x, job.cell_size.y},
                         {job.origin.x, job.origin.y});
  if (job.exp_applied) {
    box.dx = p.log_sides.x;
    box.dy = p.log_sides.y;
    box.dz = p.log_sides.z;
  }
  const auto is_within = [](Lanes x, float low, float high) {
    return x >= Lanes(low) && x <= Lanes(high);
  };
  const Mask is_in_range = is_within(box.x, job.lowest.x, job.highest.x) &&
                           is_within(box.y, job.lowest.y, job.highest.y) &&
                           is_within(box.z, job.lowest.z, job.highest.z);
  Mask passes = is_valid(box) && is_finite(p.log_sides.x) && is_finite(p.log_sides.y) &&
                is_finite(p.log_sides.z);
  if (job.has_min_rotation_norms) {
    passes = passes && geometry::impl::diagonal(p.rotation.cos, p.rotation.sin) >=
                           by_label(job.min_rotation_norms.of, scored.labels);
  }
  if (job.band_count != 0) passes = passes && passes_band(job, box, scored);
  if (job.head.iou.cols() != 0) passes = passes && is_finite(Channels(job.head.iou, pack)[0]);
  if (!job.range_after_pre_max) passes = passes && is_in_range;
  box.x = nan_unless(passes && is_in_range, box.x);
  return {job.legacy_axes ? from_legacy_axes(box) : box, passes};
}

/// Writes a candidate for every lane, whether or not it passed.
YAWBOX_INLINE void store_candidates(jobs::Candidate* out, const UnitPack& pack,
                                    const UnitScores& scored, const Box<Lanes>& b) {
  static_assert(offsetof(jobs::Candidate, score) == 7 * sizeof(float));
  const auto half_of = [=](int half) {
    return [=](int k) { return reinterpret_cast<char*>(out + k) + 4 * real_size * half; };
  };
  store_quads(half_of(0), {b.x, b.y, b.z, b.dx});
  store_quads(half_of(1), {b.dy, b.dz, b.yaw, scored.scores});
  for (int k = 0; k < width; ++k) {
    out[k].label = static_cast<int32_t>(lane(scored.labels, k));
    out[k].unit = pack.units[k];
  }
}

}  // namespace
}  // namespace yawbox::kernels
