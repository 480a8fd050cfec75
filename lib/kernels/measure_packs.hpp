#pragma once

// The one place where a tier evaluates a `Measure`. Other kernels choose the pairs.

#include "kernels/lanes.hpp"
#include "kernels/solids.hpp"

namespace yawbox::kernels {
namespace {

/// Packs of solids. A `step` of 0 repeats the first.
struct SolidPacks {
  const Solid<Lanes>* first;
  int64_t step;
};

/// How many packs to bring into lanes at a time: they stay in the first-level cache.
inline constexpr int64_t batch_packs = 16;
inline constexpr int64_t batch_size = batch_packs * width;

/// Writes `packs` whole packs to `out`.
YAWBOX_OUT_OF_LINE void measure_packs(Measure measure, SolidPacks a, SolidPacks b, int64_t packs,
                                      Real* out) {
  const auto run = [&](Measure chosen) __attribute__((always_inline)) {
    for (int64_t i = 0; i < packs; ++i) {
      store(out + i * width, measure_pair(chosen, a.first[i * a.step], b.first[i * b.step]));
    }
  };
  // The two hottest get loops of their own.
  if (measure == Measure::iou_bev) return run(Measure::iou_bev);
  if (measure == Measure::iou3d) return run(Measure::iou3d);
  run(measure);
}

/// One solid, as either argument of a measure, against many.
class OneToMany {
 public:
  YAWBOX_INLINE OneToMany(Measure measure, const Solid<Real>& one, bool one_is_first)
      : one_(broadcast(one)), measure_(measure), one_is_first_(one_is_first) {}

  YAWBOX_INLINE void measure(const Solid<Lanes>* many, int64_t packs, Real* out) const {
    const SolidPacks fixed{&one_, 0};
    const SolidPacks varying{many, 1};
    measure_packs(measure_, one_is_first_ ? fixed : varying, one_is_first_ ? varying : fixed, packs,
                  out);
  }

  /// Against `solids[indices[i]]` for i below `count`. `indices` and `out` are padded.
  void measure(const Solid<Real>* solids, const int32_t* indices, int64_t count, Real* out) const {
    Solid<Lanes> many[batch_packs];
    for (int64_t first = 0; first < count; first += batch_size) {
      const int64_t packs = least(groups(count - first, width), batch_packs);
      for (int64_t i = 0; i < packs; ++i)
        many[i] = gather_solids(solids, indices + first + i * width);
      measure(many, packs, out + first);
    }
  }

 private:
  Solid<Lanes> one_;
  Measure measure_;
  bool one_is_first_;
};

}  // namespace
}  // namespace yawbox::kernels
