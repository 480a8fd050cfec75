#pragma once

// The one place where a tier evaluates a `Measure`. Other kernels choose the pairs.

#include "kernels/lanes.hpp"
#include "kernels/solids.hpp"

namespace yawbox::kernels {
namespace {

/// Packs of solids. A `step` of 0 repeats the first.
struct SolidPacks {
  YAWBOX_INLINE const Solid<Lanes>& operator[](int64_t i) const { return first[i * step]; }

  const Solid<Lanes>* first;
  int64_t step;
};

/// How many packs to bring into lanes at a time: they stay in the first-level cache.
inline constexpr int64_t batch_packs = 16;
inline constexpr int64_t batch_size = batch_packs * width;

/// Writes `packs` whole packs to `out`, which needs no alignment.
YAWBOX_OUT_OF_LINE void measure_packs(Measure measure, SolidPacks a, SolidPacks b, int64_t packs,
                                      void* out) {
  const auto write = [=](int64_t i, Lanes values) YAWBOX_INLINED {
    store(static_cast<char*>(out) + i * sizeof(Lanes), values);
  };
  if (measure != Measure::iou_bev && measure != Measure::iou3d) {
    for (int64_t i = 0; i < packs; ++i) write(i, measure_pair(measure, a[i], b[i]));
    return;
  }
  // The two hottest go in three steps, each short enough for the processor to overlap its rounds.
  for (int64_t first = 0; first < packs; first += batch_packs) {
    const int64_t end = least(first + batch_packs, packs);
    OverlapPose<Lanes> poses[batch_packs];
    for (int64_t i = first; i < end; ++i)
      poses[i - first] = overlap_pose(relative_pose(a[i], b[i]));
    Lanes areas[batch_packs];
    for (int64_t i = first; i < end; ++i)
      areas[i - first] = common_area(a[i], b[i], poses[i - first]);
    for (int64_t i = first; i < end; ++i)
      write(i, iou(sizes_of(a[i], b[i], areas[i - first], measure == Measure::iou3d)));
  }
}

/// One solid, as either argument of a measure, against many.
class OneToMany {
 public:
  YAWBOX_INLINE OneToMany(Measure measure, const Solid<Real>& one, bool one_is_first)
      : one_(broadcast(one)), measure_(measure), one_is_first_(one_is_first) {}

  YAWBOX_INLINE void measure(const Solid<Lanes>* many, int64_t packs, void* out) const {
    const SolidPacks fixed{&one_, 0};
    const SolidPacks varying{many, 1};
    measure_packs(measure_, one_is_first_ ? fixed : varying, one_is_first_ ? varying : fixed, packs,
                  out);
  }

 private:
  Solid<Lanes> one_;
  Measure measure_;
  bool one_is_first_;
};

}  // namespace
}  // namespace yawbox::kernels
