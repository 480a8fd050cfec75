#include "cli/gpu.hpp"

#include <algorithm>

#include "yawbox/cuda/cuda.hpp"
#include "yawbox/geometry/box.hpp"

namespace yawbox::tools::gpu {
namespace {

using Floats = cuda::DeviceArray<float>;
using Integers = cuda::DeviceArray<std::int32_t>;

class Scratch {
 public:
  explicit Scratch(const Limits& limits)
      : memory_(static_cast<std::int64_t>(cuda::scratch_bytes(limits))) {}
  cuda::Workspace workspace() const { return {nullptr, memory_.data(), memory_.bytes()}; }

 private:
  cuda::DeviceArray<char> memory_;
};

View<const float> rows_of(const std::vector<geometry::Box<float>>& boxes) {
  return {&boxes[0].x, static_cast<std::int64_t>(boxes.size()), 7};
}

}  // namespace

std::optional<std::string> name() { return cuda::device_name(); }
std::string why_absent() { return cuda::why_no_device(); }

std::vector<BoxPair<float>> sparse_pairs(View<const float> a, View<const float> b,
                                         Measure measure) {
  // A whole matrix would take N x M. So the host's tree lists the pairs that touch, which are all
  // that have an IoU, and the GPU measures those.
  std::vector<BoxPair<float>> pairs;
  Workspace workspace;
  yawbox::sparse_pairs(a, b, Measure::overlaps_bev, 0, pairs, workspace);
  constexpr std::size_t batch = 1 << 20;  // 60 MB, which any GPU can spare
  for (std::size_t begin = 0; begin < pairs.size(); begin += batch) {
    std::vector<geometry::Box<float>> first(std::min(batch, pairs.size() - begin));
    std::vector<geometry::Box<float>> second(first.size());
    for (std::size_t i = 0; i < first.size(); ++i) {
      first[i] = geometry::box_at(a, pairs[begin + i].a);
      second[i] = geometry::box_at(b, pairs[begin + i].b);
    }
    const std::vector<float> values = measure_aligned(rows_of(first), rows_of(second), measure);
    for (std::size_t i = 0; i < values.size(); ++i) pairs[begin + i].value = values[i];
  }
  const auto is_zero = [](const BoxPair<float>& pair) { return pair.value == 0; };
  pairs.erase(std::remove_if(pairs.begin(), pairs.end(), is_zero), pairs.end());
  return pairs;
}

std::vector<float> measure_aligned(View<const float> a, View<const float> b, Measure measure) {
  const Floats first(a);
  const Floats second(b);
  Floats values(a.rows());
  cuda::measure_boxes_aligned(first, second, measure, values, {});
  return values.download();
}

std::vector<std::int32_t> nms(View<const float> boxes, View<const float> scores, float threshold,
                              const NmsOptions& options) {
  const Floats device_boxes(boxes);
  const Floats device_scores(scores);
  const Integers labels(options.labels.value_or(View<const std::int32_t>()));
  const Integers batch(options.batch.value_or(View<const std::int32_t>()));
  cuda::NmsOptions device_options{
      {options.mode, options.rotated, {}, {}, options.pre_max_keep, options.max_keep}, {}};
  if (options.labels) device_options.labels = labels.view();
  if (options.batch) device_options.batch = batch.view();
  Integers keep(boxes.rows());
  Integers count(1);
  const Scratch scratch({boxes.rows()});
  cuda::nms3d(device_boxes, device_scores, threshold, device_options, keep, count,
              scratch.workspace());
  std::vector<std::int32_t> kept = keep.download();
  kept.resize(count.download()[0]);
  return kept;
}

std::vector<std::int32_t> count_points(View<const float> points, View<const float> boxes) {
  const Floats device_points(points);
  const Floats device_boxes(boxes);
  Integers counts(boxes.rows());
  const Scratch scratch({boxes.rows(), points.rows()});
  cuda::count_points_in_boxes(device_points, device_boxes, {}, counts, scratch.workspace());
  return counts.download();
}

}  // namespace yawbox::tools::gpu
