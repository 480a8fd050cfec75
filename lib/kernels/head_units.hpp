#pragma once

// Scores and decodes a pack of a head's units. The GPU shares this, with a pack of one.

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

  /// Channel `channel` of each unit, in a tensor with `step` channels to a unit.
  YAWBOX_OUT_OF_LINE RawLanes read(const Tensor& tensor, int64_t channel, int64_t step = 0) const {
    return make_lanes([&](int k) { return tensor(rows[k], slots[k] * step + channel); });
  }

  const int32_t* units;
  int32_t rows[width];
  int32_t slots[width];
};

struct UnitScores {
  Lanes scores;  ///< NaN where a unit does not pass
  Lanes labels;
};

YAWBOX_INLINE UnitScores score_units(const jobs::Head& head, const UnitPack& pack) {
  Lanes best(-infinity);
  Lanes labels(0);
  Mask is_number = best == Lanes(-infinity);
  for (int32_t label = 0; label < head.logits_per_unit; ++label) {
    const Lanes logit = pack.read(head.logits, label, head.logits_per_unit);
    is_number = is_number && logit >= Lanes(-infinity);
    labels = select(logit > best, Lanes(static_cast<float>(label)), labels);
    best = max(logit, best);
  }
  if (head.unit_is_class)
    labels = make_lanes([&](int k) { return static_cast<float>(pack.slots[k]); });
  const Lanes threshold =
      make_lanes([&](int k) { return head.thresholds[static_cast<int>(lane(labels, k))]; });
  const Lanes scores = sigmoid(best);
  return {nan_unless(is_number && is_finite(best) && scores >= threshold, scores), labels};
}

/// A unit to be dropped gives an invalid box.
YAWBOX_INLINE Box<Lanes> decode_units(const jobs::DecodeAnchors& job, const UnitPack& pack) {
  const auto residual = [&](int channel) -> Lanes {
    return pack.read(job.residuals, channel, job.head.extras_step);
  };
  const Residuals<Lanes> r{residual(0), residual(1), residual(2), residual(3),
                           residual(4), residual(5), residual(6)};
  const auto cell = [&](int k) { return pack.units[k] / job.shape_count; };
  const auto shape = [&](int k) -> const Box<float>& {
    return job.shapes[pack.units[k] % job.shape_count];
  };
  Box<Lanes> box = decode_residuals(r, anchors_at(job.x, job.y, cell, shape));
  if (job.direction_logits.cols() != 0) {
    box.yaw =
        directed_yaw<Lanes>(box.yaw, job.direction_offset, pack.read(job.direction_logits, 0, 2),
                            pack.read(job.direction_logits, 1, 2));
  }
  // Minus infinity would decode to a side of 0, which is valid.
  box.x = nan_unless(is_finite(r.dx) && is_finite(r.dy) && is_finite(r.dz), box.x);
  return box;
}

YAWBOX_INLINE Box<Lanes> decode_units(const jobs::DecodeHeatmap& job, const UnitPack& pack) {
  const CellPrediction<Lanes> p{
      {pack.read(job.offset, 0), pack.read(job.offset, 1)},
      pack.read(job.z, 0),
      {pack.read(job.log_sides, 0), pack.read(job.log_sides, 1), pack.read(job.log_sides, 2)},
      {pack.read(job.rotation, job.cos_channel), pack.read(job.rotation, 1 - job.cos_channel)}};
  const auto column = [&](int k) { return static_cast<float>(pack.rows[k] % job.columns); };
  const auto row = [&](int k) { return static_cast<float>(int32_t{pack.rows[k] / job.columns}); };
  Box<Lanes> box =
      decode_cell<Lanes>(p, {make_lanes(column), make_lanes(row)},
                         {job.cell_size.x, job.cell_size.y}, {job.origin.x, job.origin.y});
  const auto is_within = [](Lanes x, float low, float high) {
    return x >= Lanes(low) && x <= Lanes(high);
  };
  box.x =
      nan_unless(is_within(box.x, job.lowest.x, job.highest.x) &&
                     is_within(box.y, job.lowest.y, job.highest.y) &&
                     is_within(box.z, job.lowest.z, job.highest.z) && is_finite(p.log_sides.x) &&
                     is_finite(p.log_sides.y) && is_finite(p.log_sides.z),
                 box.x);
  return job.legacy_axes ? from_legacy_axes(box) : box;
}

YAWBOX_INLINE jobs::Candidate candidate_at(const UnitPack& pack, const UnitScores& scored,
                                           const Box<Lanes>& b, int k) {
  return {{lane(b.x, k), lane(b.y, k), lane(b.z, k), lane(b.dx, k), lane(b.dy, k), lane(b.dz, k),
           lane(b.yaw, k)},
          lane(scored.scores, k),
          static_cast<int32_t>(lane(scored.labels, k)),
          pack.units[k]};
}

}  // namespace
}  // namespace yawbox::kernels
