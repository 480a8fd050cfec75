#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/radix_sort.hpp"

namespace yawbox::tracking {

/// Learns what a detector's scores are worth, from how often a box of each score is found again in
/// the next frame. Real objects mostly are, and false boxes seldom, on any scale of scores.
class Reliability {
 public:
  /// It keeps the latest: about a minute of a street.
  static constexpr std::int64_t max_lessons = 4096;

  Reliability();

  /// The most scratch that `refresh` takes.
  static std::int64_t scratch_bytes();

  /// Forgets all that it has learnt, and keeps its memory.
  void reset();

  /// Call for each score before asking what it is worth.
  void note(double score);
  void learn(double score, bool is_found_again);
  /// Call after each frame's lessons.
  void refresh(Workspace& workspace);

  /// From 0 to 1: how often boxes of this score are found again, as a share of how often the best
  /// are. So a detector that misses much, or a slow sensor, does not put every box in doubt.
  double of(double score) const;

 private:
  /// Enough to follow the curve where it is steep.
  static constexpr int max_groups = 24;

  struct Lesson {
    double score;
    bool is_found_again;
  };
  /// Lessons with neighbouring scores.
  struct Group {
    double rate() const { return found / count; }

    double highest_score;
    double count;
    double found;
  };

  std::vector<Lesson> lessons_;  ///< the latest, in a ring
  std::int64_t learnt_ = 0;
  std::int64_t next_refresh_ = 1;
  std::array<Group, max_groups> groups_{};  ///< by falling score and rate
  int group_count_ = 0;
  double best_score_ = 0;
};

}  // namespace yawbox::tracking
