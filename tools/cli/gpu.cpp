#include "cli/gpu.hpp"

#include <algorithm>

#include "yawbox/cuda/cuda.hpp"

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

}  // namespace

std::optional<std::string> name() { return cuda::device_name(); }
const char* const why_absent = "CUDA found none";

std::vector<BoxPair<float>> sparse_pairs(View<const float> a, View<const float> b,
                                         Measure measure) {
  std::vector<BoxPair<float>> pairs;
  if (a.rows() == 0 || b.rows() == 0) return pairs;
  const Floats first(a);
  const Floats second(b);
  // A strip of the matrix at a time, which bounds the memory.
  constexpr std::int64_t strip_values = 1 << 24;  // 64 MB, which any GPU can spare
  const std::int64_t strip = std::clamp<std::int64_t>(strip_values / b.rows(), 1, a.rows());
  const Floats matrix(strip, b.rows());
  for (std::int64_t begin = 0; begin < a.rows(); begin += strip) {
    const std::int64_t rows = std::min(strip, a.rows() - begin);
    cuda::measure_boxes(first.view().middle_rows(begin, rows), second, measure,
                        matrix.view().middle_rows(0, rows), {});
    const std::vector<float> values = matrix.download();
    for (std::int64_t i = 0; i < rows * b.rows(); ++i) {
      if (values[i] > 0)
        pairs.push_back({static_cast<std::int32_t>(begin + i / b.rows()),
                         static_cast<std::int32_t>(i % b.rows()), values[i]});
    }
  }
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
