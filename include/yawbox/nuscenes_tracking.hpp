#pragma once

// The nuScenes tracking benchmark on boxes in memory, by the rules of its devkit in the
// configuration tracking_nips_2019.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "yawbox/nuscenes.hpp"

namespace yawbox {

/// The classes that are tracked, as positions in `nuscenes_classes`, in the devkit's order.
inline constexpr std::array<std::int8_t, 7> nuscenes_track_labels = {7, 2, 0, 6, 5, 3, 1};

/// The devkit's names. AMOTA and AMOTP are means over 40 recalls, and the others are those at the
/// recall with the best MOTA.
inline constexpr std::array<const char*, 17> nuscenes_track_metrics = {
    "amota", "amotp", "recall", "motar", "gt",  "mota", "motp", "mt", "ml",
    "faf",   "tp",    "fp",     "fn",    "ids", "frag", "tid",  "lgd"};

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
/// sample has twice in one class.
YAWBOX_API NuScenesTrackReport evaluate_nuscenes_tracks(const NuScenesTruth& truth,
                                                        const std::vector<NuScenesBox>& tracks,
                                                        bool with_mistakes = false);

/// `split` names the samples in the title. The scores are the `nuscenes_track_metrics` that are
/// better one way, and the AMOTA of each class by its name.
YAWBOX_API Report report_of(const NuScenesTrackReport& scored, const NuScenesTruth& truth,
                            const std::string& split);

}  // namespace yawbox
