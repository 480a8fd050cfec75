#include <algorithm>
#include <limits>

#include "yawbox/kitti.hpp"

namespace yawbox {

std::vector<KittiScore> kitti_means(const std::vector<KittiClassReport>& classes) {
  const auto has_labels = [](const KittiClassReport& own) { return own.all_labels > 0; };
  const auto count = static_cast<double>(std::count_if(classes.begin(), classes.end(), has_labels));
  std::vector<KittiScore> means;
  for (const KittiClassReport& own : classes) {
    if (!has_labels(own)) continue;
    for (const KittiScore& score : own.scores) {
      auto mean = std::find_if(means.begin(), means.end(), [&](const KittiScore& other) {
        return other.metric == score.metric && other.is_official == score.is_official;
      });
      if (mean == means.end()) {
        mean = means.insert(
            mean, {score.metric, std::numeric_limits<double>::quiet_NaN(), score.is_official, {}});
      }
      for (std::size_t level = 0; level < score.curves.size(); ++level) {
        const KittiCurve& curve = score.curves[level];
        KittiCurve& sum = mean->curves[level];
        sum.r40 += curve.r40 / count;
        sum.r11 += curve.r11 / count;
        for (std::size_t k = 0; k < curve.precision.size(); ++k)
          sum.precision[k] += curve.precision[k] / count;
      }
    }
  }
  return means;
}

}  // namespace yawbox
