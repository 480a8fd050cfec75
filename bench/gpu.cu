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
#include "yawbox/overlap.hpp"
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

/// Times `on_gpu` as a graph, beside `on_cpu` on one core of the host.
template <class OnGpu, class OnCpu>
double beside_cpu(const Device& gpu, const std::string& work, const OnGpu& on_gpu,
                  const OnCpu& on_cpu) {
  const double time = seconds_as_graph(gpu, on_gpu);
  Workspace cpu;
  // With nothing queued between them, the stream's two events time the host.
  const double cpu_time = gpu.median_seconds([&] {
    check(cudaStreamSynchronize(gpu.workspace.stream));
    on_cpu(cpu);
  });
  report(work + ", as a graph", time, "one CPU core", cpu_time, {});
  return time;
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

void gradients(const Device& gpu) {
  constexpr int count = 1000000;
  const Table<float> host_a = test::crowd(count, 1);
  const Table<float> host_b = test::crowd(count, 2);
  const Floats a(host_a.view());
  const Floats b(host_b.view());
  Floats values(count);
  Floats by_a(count, 7);
  Floats by_b(count, 7);
  std::vector<float> host_values(count);
  Table<float> host_by_a(count, 7);
  Table<float> host_by_b(count, 7);
  beside_cpu(
      gpu, "3D IoU with gradients, a million pairs",
      [&] { cuda::measure_gradients(a, b, Measure::iou3d, values, by_a, by_b, gpu.workspace); },
      [&](Workspace& cpu) {
        measure_gradients(host_a, host_b, Measure::iou3d, host_values, host_by_a, host_by_b, cpu);
      });
  require_agreement(test::same_bits(by_b.download(), host_by_b.values), "gradients");
}

void nms(const Device& gpu, const Table<float>& host_boxes, float threshold,
         const std::string& work, double goal) {
  const std::int64_t count = host_boxes.rows;
  const std::vector<float> host_scores = test::uniform_scores(count, 2);
  const Floats boxes(host_boxes.view());
  const Floats scores(host_scores);
  Integers keep(count);
  Integers kept_count(1);
  cuda::NmsOptions options;
  options.rotated = true;
  const auto run = [&] {
    cuda::nms3d(boxes, scores, threshold, options, keep, kept_count, gpu.workspace);
  };
  const double time = gpu.median_seconds(run);
  beside_goal("rotated NMS, " + work, time, goal);
  const std::vector<std::int32_t> ours = first_values(keep, kept_count);

  if (count <= max_baseline_boxes) {
    const BaselineNms baseline(boxes, host_scores);
    cudaStream_t stream = gpu.workspace.stream;
    std::vector<std::int32_t> theirs;
    report("the same", time, "baseline, finished on the host",
           gpu.median_seconds([&] { theirs = baseline.finish_on_host(threshold, stream); }),
           faster(20));
    const Integers their_keep(count);
    const Integers their_count(1);
    report("the same", time, "baseline, finished on the device", gpu.median_seconds([&] {
      baseline.finish_on_device(threshold, their_keep, their_count, stream);
    }),
           faster(20));
    require_agreement(ours == theirs && ours == first_values(their_keep, their_count), work);
  }
  std::vector<std::int32_t> expected(count);
  std::int64_t expected_count = 0;
  beside_cpu(gpu, "the same", run, [&](Workspace& cpu) {
    expected_count = nms3d(host_boxes, host_scores, threshold,
                           {NmsMode::bev, false, {}, {}, {}, {}}, expected, cpu);
  });
  expected.resize(expected_count);
  require_agreement(ours == expected, work);
}

void count_scan(const Device& gpu) {
  const test::StreetScan scan = test::street_scan(1);
  const Floats points(scan.points.view());
  const Floats boxes(scan.boxes.view());
  Integers counts(scan.boxes.rows);
  std::vector<std::int32_t> expected(scan.boxes.rows);
  beside_cpu(
      gpu, "count points, street scan",
      [&] { cuda::count_points_in_boxes(points, boxes, {}, counts, gpu.workspace); },
      [&](Workspace& cpu) { count_points_in_boxes(scan.points, scan.boxes, {}, expected, cpu); });
  require_agreement(counts.download() == expected, "count points");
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

void targets(const Device& gpu) {
  constexpr int scenes = 4;
  constexpr int cars = 30 * scenes;
  const Table<float> host_anchors = test::class_anchors(pointpillars_kitti(), 0);
  Table<float> host_boxes = test::parked_cars(cars, 68, 1);
  std::vector<std::int32_t> host_scenes(cars);
  for (int i = 0; i < cars; ++i) {
    host_boxes[i][0] += 34;  // the anchors lie ahead
    host_scenes[i] = i * scenes / cars;
  }
  const std::vector<std::int32_t> host_labels(cars, 1);
  const Floats anchors(host_anchors.view());
  const Floats boxes(host_boxes.view());
  const Integers labels(host_labels);
  const Integers scene_ids(host_scenes);
  const std::int64_t rows = scenes * host_anchors.rows;
  Integers classes(rows);
  Floats residuals(rows, 7);
  std::vector<std::int32_t> host_classes(rows);
  Table<float> host_residuals(rows, 7);
  beside_cpu(
      gpu, "targets of 107,136 anchors, 4 scenes of 30 cars",
      [&] {
        cuda::assign_anchor_targets(anchors, boxes, labels, 0.6F, 0.45F,
                                    {false, ForceMatch::one_per_box, scene_ids, scenes}, classes,
                                    residuals, gpu.workspace);
      },
      [&](Workspace& cpu) {
        assign_anchor_targets(host_anchors, host_boxes, host_labels, 0.6F, 0.45F,
                              {false, ForceMatch::one_per_box, host_scenes, scenes}, host_classes,
                              host_residuals, cpu);
      });
  require_agreement(classes.download() == host_classes, "targets");
}

double anchor_head(const Device& gpu, const std::string& work, const test::AnchorOutputs& outputs) {
  const AnchorHead head = pointpillars_kitti();
  const Floats logits(outputs.class_logits.view());
  const Floats residuals(outputs.residuals.view());
  const Floats directions(outputs.direction_logits.view());
  Floats boxes(500, 7);
  Floats scores(500);
  Integers labels(500);
  Integers sources(500);
  Integers count(1);
  test::Found expected(500, 7);
  std::int64_t expected_count = 0;
  const double time = beside_cpu(
      gpu, work,
      [&] {
        cuda::decode_anchor_head(head, {logits.view(), residuals.view(), directions.view()},
                                 {boxes, scores, labels, sources}, count, gpu.workspace);
      },
      [&](Workspace& cpu) {
        expected_count = decode_anchor_head(head, test::tensors_of(outputs), expected.views(), cpu);
      });
  expected.keep_first(expected_count);
  require_agreement(first_values(sources, count) == expected.sources, work);
  return time;
}

void anchor_heads(const Device& gpu) {
  const AnchorHead head = pointpillars_kitti();
  beside_goal("the same",
              anchor_head(gpu, "anchor head, where 2,000 of 321,408 anchors pass",
                          test::street_outputs(head, 30, 2000, 1)),
              50e-6);
  anchor_head(gpu, "anchor head, where all pass", test::random_outputs(head, 3, 1));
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
  beside_cpu(
      gpu, "CenterPoint, six tasks on 180² cells",
      [&] {
        cuda::decode_model(model, tensors, {boxes, scores, labels, sources}, count, gpu.workspace);
      },
      [&](Workspace& cpu) {
        expected_count = decode_model(model, host_tensors, expected.views(), cpu);
      });
  expected.keep_first(expected_count);
  const std::vector<std::int32_t> found = first_values(sources, count);
  require_agreement(found == expected.sources, "CenterPoint");
}

}  // namespace
}  // namespace yawbox::bench

int main() try {
  using namespace yawbox::bench;
  using yawbox::test::crowd, yawbox::test::street;
  const auto name = yawbox::cuda::device_name();
  if (!name) throw yawbox::Error("there is no GPU: " + yawbox::cuda::why_no_device());
  const Device gpu;
  start_table(*name);
  const std::function<void()> benchmarks[] = {
      [&] { dense_overlap(gpu); },
      [&] { sparse_overlap(gpu); },
      [&] { gradients(gpu); },
      [&] { nms(gpu, crowd(500, 1), 0.5F, "crowd(500) at 0.5", 50e-6); },
      [&] { nms(gpu, street(4096, 1), 0.01F, "street(4096) at 0.01", 50e-6); },
      [&] { nms(gpu, street(4096, 1), 0.7F, "street(4096) at 0.7", 50e-6); },
      [&] { nms(gpu, street(100000, 1), 0.01F, "street(100,000) at 0.01", 1e-3); },
      [&] { nms(gpu, street(100000, 1), 0.7F, "street(100,000) at 0.7", 1e-3); },
      [&] { count_scan(gpu); },
      [&] { count_points(gpu); },
      [&] { targets(gpu); },
      [&] { anchor_heads(gpu); },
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
