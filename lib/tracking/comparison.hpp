#pragma once

// A scan beside some earlier ones, and what free space shows to have changed since each.

#include "boxes/similarity.hpp"
#include "tracking/snapshot.hpp"

namespace yawbox::tracking {

/// The points of one scan that another sees through. It lives as long as its scratch.
class FreePoints {
 public:
  FreePoints() = default;
  /// `pose` takes them to the frame of `witness`.
  FreePoints(const Snapshot& scan, const Pose& pose, const Snapshot& witness,
             detail::Scratch& scratch)
      : indices_(scratch.take<std::int32_t>(scan.size)), flags_(scratch.take<bool>(scan.size)) {
    std::fill_n(flags_, scan.size, false);
    witness.for_each_free(pose, scan.points.data(), scan.size, [this](std::int32_t i) {
      indices_[count_++] = i;
      flags_[i] = true;
    });
  }
  static std::int64_t scratch_bytes(std::int64_t count) {
    return detail::room_for<std::int32_t>(count) + detail::room_for<bool>(count);
  }

  bool has(std::int32_t index) const { return flags_[index]; }
  const std::int32_t* begin() const { return indices_; }
  const std::int32_t* end() const { return indices_ + count_; }

 private:
  std::int32_t* indices_ = nullptr;
  bool* flags_ = nullptr;
  std::int32_t count_ = 0;
};

/// An earlier scan, as the present one sees it.
struct Reference {
  Reference() = default;
  Reference(const Snapshot& now, const Snapshot& earlier, detail::Scratch& scratch)
      : scan(&earlier),
        age(now.time - earlier.time),
        to_then(earlier.pose.inverse() * now.pose),
        to_now{to_then.inverse().matrix()},
        arrived(now, to_then, earlier, scratch),
        left(earlier, to_then.inverse(), now, scratch) {}

  Vector3<double> position_now(std::int32_t point) const {
    return to_now.of_point(position_of(scan->points[point]));
  }

  const Snapshot* scan = nullptr;
  double age = 0;
  Pose to_then;
  detail::Similarity to_now{};
  FreePoints arrived;  ///< of the present scan, in what was free space
  FreePoints left;     ///< of the earlier scan, in what is free space now
};

struct Comparison {
  /// The last scan follows what is fast, and older ones show what is slow.
  static constexpr int most_references = 3;

  const Reference* begin() const { return references; }
  const Reference* end() const { return references + count; }
  const Reference& last() const { return references[0]; }
  const Reference& oldest() const { return references[count - 1]; }

  const Snapshot& now;
  Reference references[most_references] = {};  ///< by rising age
  int count = 0;
};

}  // namespace yawbox::tracking
