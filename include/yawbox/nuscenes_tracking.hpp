#pragma once

// The nuScenes tracking benchmark on boxes in memory, by the rules of its devkit in the
// configuration tracking_nips_2019. As there, each box gets its track's mean score, and the gaps of
// both sides are filled, with the further box weighing more.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "yawbox/nuscenes.hpp"

namespace yawbox {

/// The classes that are tracked, as positions in `nuscenes_classes`, in the devkit's order.
inline constexpr std::array<std::int8_t, 7> nuscenes_track_labels = {7, 2, 0, 6, 5, 3, 1};

struct NuScenesTrackMetric {
  enum Better { higher, lower, neither };

  const char* name;  ///< the devkit's
  Better better;
  bool is_count;
};

/// AMOTA and AMOTP are means over 40 recalls, and the others are those at the recall with the best
/// MOTA.
inline constexpr std::array<NuScenesTrackMetric, 17> nuscenes_track_metrics = {{
    {"amota", NuScenesTrackMetric::higher, false},
    {"amotp", NuScenesTrackMetric::lower, false},
    {"recall", NuScenesTrackMetric::higher, false},
    {"motar", NuScenesTrackMetric::higher, false},
    {"gt", NuScenesTrackMetric::neither, true},
    {"mota", NuScenesTrackMetric::higher, false},
    {"motp", NuScenesTrackMetric::lower, false},
    {"mt", NuScenesTrackMetric::neither, true},
    {"ml", NuScenesTrackMetric::lower, true},
    {"faf", NuScenesTrackMetric::lower, false},
    {"tp", NuScenesTrackMetric::neither, true},
    {"fp", NuScenesTrackMetric::lower, true},
    {"fn", NuScenesTrackMetric::lower, true},
    {"ids", NuScenesTrackMetric::lower, true},
    {"frag", NuScenesTrackMetric::lower, true},
    {"tid", NuScenesTrackMetric::lower, false},
    {"lgd", NuScenesTrackMetric::lower, false},
}};

struct NuScenesTrackClassReport {
  /// By `nuscenes_track_metrics`. All are NaN for a class without truth.
  std::array<double, 17> metrics{};
  /// At the recalls from 0.1 to 1, in equal steps.
  std::array<double, 40> motar{};
};

struct NuScenesTrackReport {
  /// By `nuscenes_track_labels`.
  std::array<NuScenesTrackClassReport, 7> classes;
  /// The means over the classes that have truth; for counts but `gt`, the sums.
  std::array<double, 17> metrics{};
  /// Those at each class's best MOTA, if they were asked for. A box that fills a gap has the row
  /// -1.
  MistakeList mistakes;
  std::vector<std::string> notes;
};

/// The samples need their `scene` and `timestamp`, and the boxes of both sides their `track`. Boxes
/// of other classes are passed over. Throws as `evaluate_nuscenes` does, and for a track that a
/// sample has twice in one class. The mistakes call a track by its number if it has no name.
YAWBOX_API NuScenesTrackReport evaluate_nuscenes_tracks(
    const NuScenesTruth& truth, const std::vector<NuScenesBox>& tracks, bool with_mistakes = false,
    const std::vector<std::string>& track_names = {});

/// `split` names the samples in the title. The scores are the `nuscenes_track_metrics` that are
/// better one way, and the AMOTA of each class by its name.
YAWBOX_API Report report_of(const NuScenesTrackReport& scored, const NuScenesTruth& truth,
                            const std::string& split);

}  // namespace yawbox
