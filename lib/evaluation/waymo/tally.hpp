#pragma once

#include <array>
#include <cstdint>

#include "evaluation/waymo/matching.hpp"
#include "yawbox/waymo.hpp"

namespace yawbox::evaluation::waymo {

/// The counts of one group at every cutoff, for both levels.
class Tally {
 public:
  void add_truth(int level) { ++truths_[level - 1]; }
  /// One that is a false alarm wherever it is not matched.
  void add_suspect(int last_cutoff) { add(false_alarms_, 0, last_cutoff); }
  void clear_suspect(const Match& match) { add(false_alarms_, match.first, match.last, -1); }

  /// Within a frame, hits come in the order of their predictions.
  void add_hit(const Match& match, int level, float heading_accuracy, float affinity) {
    add(hits_[level - 1], match.first, match.last);
    for (int k = match.first; k <= match.last; ++k) {
      frame_sums_[k].heading_accuracy += heading_accuracy;
      frame_sums_[k].affinity += affinity;
    }
  }

  /// Sums in float32 depend on their order: first within each frame, and then over the frames.
  void end_frame() {
    for (int k = 0; k < cutoff_count; ++k) {
      sums_[k].heading_accuracy += frame_sums_[k].heading_accuracy;
      sums_[k].affinity += frame_sums_[k].affinity;
    }
    frame_sums_ = {};
  }

  /// A label of level 2 is no miss at level 1, but finding it is a hit.
  std::array<WaymoCounts, cutoff_count> counts(int level) const {
    std::array<WaymoCounts, cutoff_count> all;
    std::int64_t easy = 0;
    std::int64_t hard = 0;
    std::int64_t false_alarms = 0;
    for (int k = 0; k < cutoff_count; ++k) {
      easy += hits_[0][k];
      hard += hits_[1][k];
      false_alarms += false_alarms_[k];
      const std::int64_t misses = truths_[0] - easy + (level == 2 ? truths_[1] - hard : 0);
      all[k] = {easy + hard, false_alarms, misses, sums_[k].heading_accuracy, sums_[k].affinity};
    }
    return all;
  }

 private:
  /// What each cutoff adds to the count at the one before.
  using Changes = std::array<std::int64_t, cutoff_count + 1>;
  struct Sums {
    float heading_accuracy;
    float affinity;
  };

  static void add(Changes& changes, int first, int last, int amount = 1) {
    changes[first] += amount;
    changes[last + 1] -= amount;
  }

  // By level.
  std::array<std::int64_t, 2> truths_{};
  std::array<Changes, 2> hits_{};

  Changes false_alarms_{};
  std::array<Sums, cutoff_count> frame_sums_{};
  std::array<Sums, cutoff_count> sums_{};
};

}  // namespace yawbox::evaluation::waymo
