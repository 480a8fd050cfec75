// The GPU benchmarks, timed by CUDA events, beside a stated baseline: one thread per pair with
// textbook clipping, and NMS by a bit mask that the host or one block finishes.

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <functional>
#include <numeric>
#include <vector>

#include "clipping.hpp"
#include "harness.hpp"
#include "support/networks.hpp"
#include "support/workloads.hpp"
#include "yawbox/cuda/cuda.hpp"
#include "yawbox/presets.hpp"

namespace yawbox::bench {
namespace {

using test::Table;
using Floats = cuda::DeviceArray<float>;
using Integers = cuda::DeviceArray<std::int32_t>;
using Word = unsigned long long;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw Error(cudaGetErrorString(status));
}

/// A stream with scratch, and a stopwatch on it.
class Device {
 public:
  Device()
      : scratch_(static_cast<std::int64_t>(cuda::scratch_bytes({100000, 4000000, 321408, 6}))) {
    workspace = {nullptr, scratch_.data(), scratch_.bytes()};
    check(cudaStreamCreate(&workspace.stream));
    check(cudaEventCreate(&start_));
    check(cudaEventCreate(&stop_));
  }

  template <class Run>
  double median_seconds(const Run& run) const {
    std::vector<float> milliseconds(31);
    for (float& time : milliseconds) {
      check(cudaEventRecord(start_, workspace.stream));
      run();
      check(cudaGetLastError());
      check(cudaEventRecord(stop_, workspace.stream));
      check(cudaEventSynchronize(stop_));
      check(cudaEventElapsedTime(&time, start_, stop_));
    }
    std::sort(milliseconds.begin(), milliseconds.end());
    return milliseconds[milliseconds.size() / 2] / 1e3;
  }

  cuda::Workspace workspace;

 private:
  cuda::DeviceArray<char> scratch_;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

__global__ void baseline_iou(const float* a, const float* b, int count, float* out) {
  const int i = blockIdx.y * blockDim.y + threadIdx.y;
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count || j >= count) return;
  out[std::int64_t{i} * count + j] =
      textbook::iou(textbook::rectangle_of(a + 7 * i), textbook::rectangle_of(b + 7 * j));
}

/// Bit k of word w of row i tells whether sorted box i suppresses box 64 w + k.
__global__ void baseline_mask(const float* boxes, const std::int32_t* order, int count,
                              float threshold, Word* mask) {
  __shared__ textbook::Rectangle columns[64];
  const int first = blockIdx.x * 64;
  if (first + threadIdx.x < count)
    columns[threadIdx.x] = textbook::rectangle_of(boxes + 7 * order[first + threadIdx.x]);
  __syncthreads();
  const int i = blockIdx.y * 64 + threadIdx.x;
  if (i >= count) return;
  const textbook::Rectangle own = textbook::rectangle_of(boxes + 7 * order[i]);
  Word word = 0;
  for (int j = max(first, i + 1); j < min(first + 64, count); ++j) {
    if (textbook::iou(own, columns[j - first]) > threshold) word |= Word{1} << (j - first);
  }
  mask[std::int64_t{i} * gridDim.x + blockIdx.x] = word;
}

/// The most boxes for which one block of 64 threads has a thread for each word of a row.
constexpr int max_baseline_boxes = 64 * 64;

/// Goes through the mask on the device, in one block, as mmcv does.
__global__ void baseline_keep(const Word* mask, const std::int32_t* order, int count,
                              std::int32_t* kept, std::int32_t* kept_count) {
  __shared__ Word current;
  const int words = (count + 63) / 64;
  const int own = threadIdx.x;
  Word removed = 0;
  int found = 0;
  for (int word = 0; word < words; ++word) {
    if (own == word) current = removed;
    __syncthreads();
    Word seen = current;
    __syncthreads();
    for (int i = 64 * word; i < min(64 * word + 64, count); ++i) {
      if ((seen >> i % 64 & 1) != 0) continue;
      if (own == 0) kept[found] = order[i];
      ++found;
      if (own < words) removed |= mask[i * words + own];
      seen |= mask[i * words + word];
    }
  }
  if (own == 0) *kept_count = found;
}

/// It is spared its sort and its allocations, and its host memory is pinned.
class BaselineNms {
 public:
  BaselineNms(const Floats& boxes, const std::vector<float>& scores)
      : boxes_(boxes),
        count_(static_cast<int>(scores.size())),
        words_((count_ + 63) / 64),
        order_(best_first(scores)),
        device_order_(order_),
        mask_(count_, words_) {
    check(cudaMallocHost(&host_mask_, mask_.bytes()));
  }
  ~BaselineNms() { cudaFreeHost(host_mask_); }

  void finish_on_device(float threshold, const Integers& kept, const Integers& kept_count,
                        cudaStream_t stream) const {
    make_mask(threshold, stream);
    baseline_keep<<<1, 64, 0, stream>>>(mask_.data(), device_order_.data(), count_, kept.data(),
                                        kept_count.data());
  }

  std::vector<std::int32_t> finish_on_host(float threshold, cudaStream_t stream) const {
    make_mask(threshold, stream);
    check(cudaMemcpyAsync(host_mask_, mask_.data(), mask_.bytes(), cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    std::vector<Word> removed(words_);
    std::vector<std::int32_t> kept;
    for (int i = 0; i < count_; ++i) {
      if ((removed[i / 64] >> i % 64 & 1) != 0) continue;
      kept.push_back(order_[i]);
      for (int word = i / 64; word < words_; ++word) removed[word] |= host_mask_[i * words_ + word];
    }
    return kept;
  }

 private:
  void make_mask(float threshold, cudaStream_t stream) const {
    baseline_mask<<<dim3(words_, words_), 64, 0, stream>>>(boxes_.data(), device_order_.data(),
                                                           count_, threshold, mask_.data());
  }

  static std::vector<std::int32_t> best_first(const std::vector<float>& scores) {
    std::vector<std::int32_t> order(scores.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int i, int j) { return scores[i] > scores[j]; });
    return order;
  }

  const Floats& boxes_;
  int count_;
  int words_;
  std::vector<std::int32_t> order_;
  Integers device_order_;
  cuda::DeviceArray<Word> mask_;
  Word* host_mask_ = nullptr;
};

std::vector<std::int32_t> first_values(const Integers& values, const Integers& count) {
  std::vector<std::int32_t> first = values.download();
  first.resize(count.download()[0]);
  return first;
}

void beside_goal(const std::string& work, double seconds, double goal) {
  report(work, seconds, "goal on an H100", goal, within(1));
}

void dense_overlap(const Device& gpu) {
  const Floats a(test::crowd(4096, 1).view());
  const Floats b(test::crowd(4096, 2).view());
  Floats out(4096, 4096);
  const double time = gpu.median_seconds([&] { cuda::boxes_iou_bev(a, b, out, gpu.workspace); });
  const std::vector<float> ours = out.download();
  beside_goal("BEV IoU, crowd(4096)²", time, 200e-6);
  report("the same", time, "baseline", gpu.median_seconds([&] {
    baseline_iou<<<dim3(4096 / 32, 4096 / 8), dim3(32, 8), 0, gpu.workspace.stream>>>(
        a.data(), b.data(), 4096, out.data());
  }),
         faster(5));
  require_agreement(std::equal(ours.begin(), ours.end(), out.download().begin(),
                               [](float x, float y) { return std::abs(x - y) < 1e-4; }),
                    "IoU");
}

void sparse_overlap(const Device& gpu) {
  const Floats rows(test::street(16384, 1, 0).view());
  const Floats columns(test::street(16384, 1, 1).view());
  Floats matrix(16384, 16384);
  report("BEV IoU, street(16384)²",
         gpu.median_seconds([&] { cuda::boxes_iou_bev(rows, columns, matrix, gpu.workspace); }),
         "memset of the output", gpu.median_seconds([&] {
           check(cudaMemsetAsync(matrix.data(), 0, matrix.bytes(), gpu.workspace.stream));
         }),
         within(1.5));
}

void nms(const Device& gpu, int count, float threshold, const std::string& work, double goal) {
  const Table<float> host_boxes = test::street(count, 1);
  const std::vector<float> host_scores = test::uniform_scores(count, 2);
  const Floats boxes(host_boxes.view());
  const Floats scores(host_scores);
  Integers keep(count);
  Integers kept_count(1);
  cuda::NmsOptions options;
  options.rotated = true;
  const double time = gpu.median_seconds(
      [&] { cuda::nms3d(boxes, scores, threshold, options, keep, kept_count, gpu.workspace); });
  beside_goal(work, time, goal);
  const std::vector<std::int32_t> ours = first_values(keep, kept_count);

  std::vector<std::int32_t> theirs(count);
  if (count <= max_baseline_boxes) {
    const BaselineNms baseline(boxes, host_scores);
    cudaStream_t stream = gpu.workspace.stream;
    report("the same", time, "baseline, finished on the host",
           gpu.median_seconds([&] { theirs = baseline.finish_on_host(threshold, stream); }),
           faster(20));
    const Integers their_keep(count);
    const Integers their_count(1);
    report("the same", time, "baseline, finished on the device", gpu.median_seconds([&] {
      baseline.finish_on_device(threshold, their_keep, their_count, stream);
    }),
           faster(20));
    require_agreement(ours == first_values(their_keep, their_count), work);
  } else {
    Workspace cpu;
    theirs.resize(nms3d(host_boxes, host_scores, threshold, {NmsMode::bev, false, {}, {}, {}, {}},
                        theirs, cpu));
  }
  require_agreement(ours == theirs, work);
}

void count_points(const Device& gpu) {
  const double side = 139 * std::sqrt(8.0);
  const Table<float> host_points = test::uniform_points(4000000, side, 1);
  const Table<float> host_boxes = test::parked_cars(1024, side, 2);
  const Floats points(host_points.view());
  const Floats boxes(host_boxes.view());
  const Floats copy(host_points.rows, 4);
  Integers counts(1024);
  report("count points, 4 million x 1,024 boxes", gpu.median_seconds([&] {
    cuda::count_points_in_boxes(points, boxes, {}, counts, gpu.workspace);
  }),
         "copy of the points", gpu.median_seconds([&] {
           check(cudaMemcpyAsync(copy.data(), points.data(), points.bytes(),
                                 cudaMemcpyDeviceToDevice, gpu.workspace.stream));
         }),
         within(3));
  std::vector<std::int32_t> expected(1024);
  Workspace cpu;
  count_points_in_boxes(host_points, host_boxes, {}, expected, cpu);
  require_agreement(counts.download() == expected, "count points");
}

template <class Queue>
double seconds_as_graph(const Device& gpu, const Queue& queue) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  check(cudaStreamBeginCapture(gpu.workspace.stream, cudaStreamCaptureModeGlobal));
  queue();
  check(cudaStreamEndCapture(gpu.workspace.stream, &graph));
  check(cudaGraphInstantiateWithFlags(&replay, graph, 0));
  return gpu.median_seconds([&] { check(cudaGraphLaunch(replay, gpu.workspace.stream)); });
}

void anchor_head(const Device& gpu) {
  const AnchorHead head = pointpillars_kitti();
  const test::AnchorOutputs outputs = test::street_outputs(head, 30, 2000, 1);
  const Floats logits(outputs.class_logits.view());
  const Floats residuals(outputs.residuals.view());
  const Floats directions(outputs.direction_logits.view());
  Floats boxes(500, 7);
  Floats scores(500);
  Integers labels(500);
  Integers sources(500);
  Integers count(1);
  beside_goal("anchor head, 321,408 anchors, as a graph",
              seconds_as_graph(gpu,
                               [&] {
                                 cuda::decode_anchor_head(
                                     head, {logits.view(), residuals.view(), directions.view()},
                                     {boxes, scores, labels, sources}, count, gpu.workspace);
                               }),
              50e-6);
  const std::vector<std::int32_t> found = first_values(sources, count);
  require_agreement(
      found == test::plain_anchor_head(head, test::head_anchors(head), outputs).sources,
      "anchor head");
}

void centerpoint(const Device& gpu) {
  const HeatmapModel model = presets::openpcdet_centerpoint_nuscenes();
  const std::vector<test::HeatmapOutputs> outputs = test::street_outputs(model, 60, 1);
  std::deque<Floats> memory;
  const auto upload = [&](const Table<float>& table) {
    return memory.emplace_back(table.view()).view();
  };
  std::vector<cuda::HeatmapTensors> tensors;
  std::vector<HeatmapTensors> host_tensors;
  for (const test::HeatmapOutputs& o : outputs) {
    tensors.push_back({upload(o.class_logits), upload(o.offset), upload(o.z), upload(o.log_sides),
                       upload(o.rotation), upload(o.velocity)});
    host_tensors.push_back(test::tensors_of(o));
  }
  const std::int64_t room = sizes_of(model).max_detections;
  Floats boxes(room, 9);
  Floats scores(room);
  Integers labels(room);
  Integers sources(room);
  Integers count(1);
  test::Found expected(room, 9);
  std::int64_t expected_count = 0;
  Workspace cpu;
  const double time = seconds_as_graph(gpu, [&] {
    cuda::decode_model(model, tensors, {boxes, scores, labels, sources}, count, gpu.workspace);
  });
  // With nothing queued between them, the stream's two events time the host.
  const double cpu_time = gpu.median_seconds([&] {
    check(cudaStreamSynchronize(gpu.workspace.stream));
    expected_count = decode_model(model, host_tensors, expected.views(), cpu);
  });
  report("CenterPoint, six tasks on 180² cells, as a graph", time, "one CPU core", cpu_time, {});
  expected.keep_first(expected_count);
  const std::vector<std::int32_t> found = first_values(sources, count);
  require_agreement(found == expected.sources, "CenterPoint");
}

}  // namespace
}  // namespace yawbox::bench

int main() try {
  using namespace yawbox::bench;
  const auto name = yawbox::cuda::device_name();
  if (!name) throw yawbox::Error("there is no GPU: " + yawbox::cuda::why_no_device());
  const Device gpu;
  start_table(*name);
  const std::function<void()> benchmarks[] = {
      [&] { dense_overlap(gpu); },
      [&] { sparse_overlap(gpu); },
      [&] { nms(gpu, 4096, 0.01F, "rotated NMS, street(4096) at 0.01", 50e-6); },
      [&] { nms(gpu, 4096, 0.7F, "rotated NMS, street(4096) at 0.7", 50e-6); },
      [&] { nms(gpu, 100000, 0.01F, "rotated NMS, street(100,000) at 0.01", 1e-3); },
      [&] { nms(gpu, 100000, 0.7F, "rotated NMS, street(100,000) at 0.7", 1e-3); },
      [&] { count_points(gpu); },
      [&] { anchor_head(gpu); },
      [&] { centerpoint(gpu); }};
  // One that fails says so below its rows, and the later ones still run.
  int status = 0;
  for (const auto& benchmark : benchmarks) {
    try {
      benchmark();
    } catch (const std::exception& error) {
      std::printf("| FAILED: %s |\n", error.what());
      status = 1;
    }
  }
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
