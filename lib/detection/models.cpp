#include "yawbox/heads.hpp"

#include <algorithm>

#include "jobs/heads.hpp"

namespace yawbox {
namespace {

template <class Config>
std::vector<std::string> joined_names(const std::vector<Config>& model) {
  std::vector<std::string> names;
  jobs::for_each_head("class_names", model,
                      [&](const detail::Arguments& /*check*/, const Config& head, std::size_t) {
                        names.insert(names.end(), head.class_names.begin(), head.class_names.end());
                      });
  return names;
}

/// The heads run one after another, so the greatest need covers them all.
template <class Config>
ModelSizes greatest_sizes(const std::vector<Config>& model) {
  ModelSizes sizes;
  jobs::for_each_head(
      "sizes_of", model, [&](const detail::Arguments& check, const Config& head, std::size_t) {
        const jobs::Thinning t =
            jobs::thinning_of(check, head, static_cast<std::int32_t>(head.class_names.size()));
        sizes.max_detections += t.post_max;
        sizes.box_columns =
            std::max(sizes.box_columns, std::int64_t{7} + head.extra_columns.value_or(0));
        sizes.cpu.boxes = std::max({sizes.cpu.boxes, t.pre_max, t.post_max});
        sizes.gpu.boxes = std::max(sizes.gpu.boxes, t.nms_max);
        sizes.gpu.anchors = std::max({sizes.gpu.anchors, t.units, t.entries});
      });
  return sizes;
}

}  // namespace

std::vector<std::string> class_names(const AnchorModel& model) { return joined_names(model); }
std::vector<std::string> class_names(const HeatmapModel& model) { return joined_names(model); }

ModelSizes sizes_of(const AnchorModel& model) { return greatest_sizes(model); }
ModelSizes sizes_of(const HeatmapModel& model) { return greatest_sizes(model); }

}  // namespace yawbox
