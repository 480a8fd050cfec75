#pragma once

// The KITTI benchmark's two passes, over the pairs that overlap enough.

#include <cstdint>
#include <vector>

#include "evaluation/curves.hpp"

namespace yawbox::evaluation::kitti {

// An object's `level` is the easiest difficulty at which it takes full part: 0, 1, 2 or `never`.
// At an easier one a label is neutral, and a detection is small.
inline constexpr std::uint8_t never = 3;

struct Detection {
  double score;
  std::uint8_t level;
  /// Whether it has the class in question. If not, it takes part only where it is small.
  bool is_own;
  /// Bit t is set if a DontCare region covers it in test t.
  std::uint8_t excused;
  std::int32_t frame;
};

/// A label and a detection that overlap enough. Both are numbered across frames.
struct Link {
  std::int32_t label;
  std::int32_t detection;
  double overlap;
  /// How well their viewing angles agree, from 0 to 1.
  double similarity;
};

/// The objects of all frames that bear on one class.
struct ClassObjects {
  std::vector<std::uint8_t> label_levels;
  std::vector<std::int32_t> label_frames;
  std::vector<Detection> detections;

  std::int64_t counted_labels(int difficulty) const;
  /// The class's own detections, by falling score.
  std::vector<std::int32_t> ranking() const;
};

struct Curves {
  Samples precision{};
  Samples similarity{};
  /// R40 of each, in percent, by resample.
  std::vector<double> resampled_precision, resampled_similarity;
};

/// The curves of one test (a metric at an overlap) for each difficulty. `links` are in order of
/// label and then of detection.
std::array<Curves, 3> trace_curves(const ClassObjects& objects,
                                   const std::vector<std::int32_t>& ranking,
                                   const std::vector<Link>& links, int test,
                                   const Resampling& resampling);

}  // namespace yawbox::evaluation::kitti
