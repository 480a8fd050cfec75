#pragma once

#include <algorithm>
#include <vector>

#include "tracking/snapshot.hpp"

namespace yawbox::tracking {

/// About a second of scans: the last, and before it one in every fifth of a second.
class History {
 public:
  /// In seconds. After a longer gap the scans have too little in common.
  static constexpr double longest_gap = 1.5;

  History(std::int64_t most_clusters, std::int64_t most_points) {
    snapshots_.reserve(slots);
    for (int k = 0; k < slots; ++k) snapshots_.emplace_back(most_clusters, most_points);
  }

  /// Room for the scan that comes next.
  Snapshot& present() { return snapshots_.front(); }

  /// The earlier scans, by rising age.
  const Snapshot* begin() const { return snapshots_.data() + 1; }
  const Snapshot* end() const { return begin() + count_; }
  bool is_empty() const { return count_ == 0; }
  const Snapshot& last() const { return *begin(); }

  void clear() { count_ = 0; }

  /// The present scan becomes the last.
  void keep_present() {
    constexpr double spacing = 0.19;
    constexpr double span = 1.05;
    const double next_time = 2 * present().time - (is_empty() ? present() : last()).time;
    const bool is_last_spare = count_ >= 2 && begin()[0].time - begin()[1].time < spacing;
    const int freed = is_last_spare ? 1 : std::min(count_ + 1, slots - 1);
    std::rotate(snapshots_.begin(), snapshots_.begin() + freed, snapshots_.begin() + freed + 1);
    count_ = std::max(count_, freed);
    while (count_ > 3 && next_time - end()[-1].time > span) --count_;
  }

 private:
  static constexpr int slots = 8;

  std::vector<Snapshot> snapshots_;
  int count_ = 0;
};

}  // namespace yawbox::tracking
