// NMS on the GPU, and how calls use streams, graphs and scratch.

#include "nms_case.hpp"
#include "support/golden.hpp"
#include "support/networks.hpp"
#include "support/workloads.hpp"

namespace yawbox::test {
namespace {

using Ids = std::vector<std::int32_t>;

/// Captures what `queue` puts on the stream. That fails if it allocates or waits.
class Graph {
 public:
  template <class Queue>
  Graph(cudaStream_t stream, const Queue& queue) : stream_(stream) {
    require_ok(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    queue();
    require_ok(cudaStreamEndCapture(stream, &graph_));
    require_ok(cudaGraphInstantiateWithFlags(&executable_, graph_, 0));
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() {
    cudaGraphExecDestroy(executable_);
    cudaGraphDestroy(graph_);
  }

  void replay() const { require_ok(cudaGraphLaunch(executable_, stream_)); }

 private:
  cudaStream_t stream_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

template <class T>
void overwrite(const cuda::DeviceArray<T>& array, const std::vector<T>& values) {
  cuda::memory::copy(array.data(), values.data(), array.bytes());
}

template <class T>
std::vector<T> first_values(const cuda::DeviceArray<T>& array, std::int64_t count) {
  std::vector<T> values = array.download();
  values.resize(count);
  return values;
}

}  // namespace

TEST_CASE("GPU NMS keeps the CPU's boxes") {
  if (!has_gpu()) return;
  for_each_golden_file("nms3d", [](const GoldenCase& golden) {
    NmsCase test{golden.table<float>("in_boxes"), golden.list<float>("in_scores"),
                 golden.value<float>("opt_iou_threshold"),
                 golden.value_or("opt_rotated", false) ? NmsMode::bev : NmsMode::aabb};
    if (golden.has("in_labels")) test.labels = golden.list<std::int32_t>("in_labels");
    if (golden.has("in_batch")) test.scenes = golden.list<std::int32_t>("in_batch");
    if (golden.has("opt_max_keep")) test.max_keep = golden.value<int>("opt_max_keep");
    test.check();
  });
  Random random(1);
  for (int trial = 0; trial < (wants_small_cases() ? 64 : 100); ++trial) {
    INFO("trial " << trial);
    const int count = trial < 60 ? random.below(600) : 9000 - 1000 * (trial % 6);  // two chunks
    NmsCase test{trial % 2 == 0 ? street(count, trial) : unruly_boxes(count, trial),
                 uniform_scores(count, ~trial)};
    spoil(test.scores, 0.1, trial + 1);
    test.mode = static_cast<NmsMode>(random.below(4));
    test.threshold =
        static_cast<float>(random.below(8) * (test.mode == NmsMode::circle ? 0.5 : 0.1));
    if (random.below(3) == 0) test.labels = random_ids(count, 3, random.bits());
    if (random.below(2) == 0) test.scenes = random_ids(count, 4, random.bits());
    if (random.below(3) == 0) test.max_keep = random.below(count / 8 + 1);
    if (random.below(4) == 0) test.pre_max_keep = random.below(count + 2);
    test.check();
  }
}

TEST_CASE("GPU NMS is exact on its worst cases") {
  if (!has_gpu()) return;
  const int many = wants_small_cases() ? 4300 : 70000;
  for (const int count : {63, 64, 65, 4097, many})
    NmsCase{row_of_boxes(count, 2, 1), std::vector<float>(count, 0.5)}.check();
  // Each box overlaps only the next, and is visited in that order.
  NmsCase{row_of_boxes(many, 1, 1.5), std::vector<float>(many, 0.5), 0.1F}.check();
  const int crowded = wants_small_cases() ? 700 : many;
  NmsCase{crowd(crowded, 1), uniform_scores(crowded, 2), 0.8F}.check();
  NmsCase{row_of_boxes(40, 0, 4), std::vector<float>(40, 0.5)}.check();
}

TEST_CASE("GPU NMS is exact across merges and chunks", "[large]") {
  if (!has_gpu()) return;
  // Two passes of merging. Equal scores leave the order to the rows.
  NmsCase sorted{street(140000, 1), uniform_scores(140000, 2), 0.3F};
  for (float& score : sorted.scores) score = std::round(score * 1000);
  sorted.pre_max_keep = 3000;
  sorted.check();

  // Three chunks. The last meets more kept boxes than the blocks take in one turn.
  constexpr int count = 22000;
  NmsCase spread{parked_cars(count, 1500, 1), uniform_scores(count, 2), 0.01F};
  spread.check();
  spread.max_keep = 5000;
  spread.check();

  NmsCase batch{street(count, 3),        uniform_scores(count, 4), 0.5F, NmsMode::bev,
                random_ids(count, 2, 5), random_ids(count, 5, 6),  4000, 900};
  for (std::int32_t& scene : batch.scenes) scene = scene == 0 ? INT32_MAX : -scene;
  spoil(batch.scores, 0.05, 7);
  batch.check();
}

TEST_CASE("GPU NMS on no boxes shows nothing of the call before") {
  if (!has_gpu()) return;
  check_both({2}, [](auto& on) {
    NmsCase{row_of_boxes(2, 2, 1), {0.875, 0.75}}(on);
    NmsCase{row_of_boxes(0, 2, 1), {}}(on);
  });
}

TEST_CASE("Waiting for the caller's stream alone gives the whole answer") {
  if (!has_gpu()) return;
  Gpu gpu({3});
  cudaStream_t stream = gpu.workspace.stream;
  const Table<float> rows{
      {2, 0, 0, 4, 2, 1, 0, 0.625}, {0, 0, 0, 4, 2, 1, 0, 0.875}, {1, 0, 0, 4, 2, 1, 0, 0.75}};
  const cuda::DeviceArray<float> input(3, 8);
  const cuda::DeviceArray<std::int32_t> output(Ids(4, poison));
  Ids answer(4);
  require_ok(cudaMemcpyAsync(input.data(), rows[0], input.bytes(), cudaMemcpyDefault, stream));
  nms3d(input.view(), input.view().middle_cols(7, 1), 0.5, {}, output.view().middle_rows(1, 3),
        output.view().middle_rows(0, 1), gpu.workspace);
  require_ok(
      cudaMemcpyAsync(answer.data(), output.data(), output.bytes(), cudaMemcpyDefault, stream));
  require_ok(cudaStreamSynchronize(stream));
  CHECK(answer == Ids{2, 1, 0, poison});
}

TEST_CASE("A graph of NMS replays with new data and new counts") {
  if (!has_gpu()) return;
  constexpr int capacity = 5000;
  Gpu gpu({capacity});
  cuda::DeviceArray<float> boxes(capacity, 7);
  cuda::DeviceArray<float> scores(capacity);
  cuda::DeviceArray<std::int32_t> count(1);
  cuda::DeviceArray<std::int32_t> keep(capacity);
  cuda::DeviceArray<std::int32_t> kept_count(1);
  cuda::NmsOptions options;
  options.rotated = true;
  options.count = count.view();
  const Graph graph(gpu.workspace.stream,
                    [&] { nms3d(boxes, scores, 0.3F, options, keep, kept_count, gpu.workspace); });

  for (const int given : {4500, 100, 0, -5, capacity + 9, 1}) {
    const Table<float> new_boxes = street(capacity, given);
    const std::vector<float> new_scores = uniform_scores(capacity, ~given);
    overwrite(boxes, new_boxes.values);
    overwrite(scores, new_scores);
    overwrite(count, {given});
    graph.replay();

    const int used = std::clamp(given, 0, capacity);
    NmsOptions cpu_options;
    cpu_options.rotated = true;
    Ids expected(used);
    Workspace workspace;
    expected.resize(nms3d(new_boxes.view().middle_rows(0, used), {new_scores.data(), used}, 0.3F,
                          cpu_options, expected, workspace));
    CHECK(first_values(keep, kept_count.download()[0]) == expected);
  }
}

TEST_CASE("A graph of the anchor head replays with new tensors") {
  if (!has_gpu()) return;
  AnchorHead head = pointpillars_kitti();
  if (wants_small_cases()) head.grid.feature_map_size = {40, 40};
  const Table<float> anchors = head_anchors(head);
  const std::int64_t cells = anchors.rows / 6;
  Gpu gpu({head.selection.pre_max, 0, anchors.rows});
  const cuda::DeviceArray<float> logits(cells, 18);
  const cuda::DeviceArray<float> residuals(cells, 42);
  const cuda::DeviceArray<float> directions(cells, 12);
  cuda::DeviceArray<float> boxes(500, 7);
  cuda::DeviceArray<std::int32_t> count(1);
  const cuda::DetectionViews out{boxes, gpu.floats(500), gpu.integers(500), gpu.integers(500)};
  const Graph graph(gpu.workspace.stream, [&] {
    decode_anchor_head(head, {logits.view(), residuals.view(), directions.view()}, out, count,
                       gpu.workspace);
  });

  for (const int mean_logit : {-5, 3, -20}) {  // a few pass, all pass, none passes
    const AnchorOutputs outputs = random_outputs(head, mean_logit, mean_logit);
    overwrite(logits, outputs.class_logits.values);
    overwrite(residuals, outputs.residuals.values);
    overwrite(directions, outputs.direction_logits.values);
    graph.replay();
    CHECK(same_bits(first_values(boxes, std::int64_t{7} * count.download()[0]),
                    plain_anchor_head(head, anchors, outputs).boxes.values));
  }
}

TEST_CASE("Too little scratch, misaligned memory and CUDA's errors are reported", "[errors]") {
  if (!has_gpu()) return;
  Gpu gpu({10});
  const std::string error = error_of([&] {
    NmsCase{row_of_boxes(70000, 2, 1), std::vector<float>(70000)}(gpu);
  });
  CHECK(error.find("nms3d: needs ") == 0);
  CHECK(error.find(" bytes of scratch, but has " + std::to_string(gpu.workspace.scratch_bytes)) !=
        std::string::npos);
  CHECK(cuda::scratch_bytes({100000}) < 64'000'000);
  CHECK(error_of([&] {
          cuda::DeviceView<float>(gpu.workspace.scratch, 3, 3, 22, 4);
        }).find("DeviceView: the address and both strides") == 0);
  CHECK(error_of([] { cuda::DeviceArray<float>(std::int64_t{1} << 45); }) ==
        "CUDA failed while allocating memory: out of memory");
  NmsCase{row_of_boxes(3, 2, 1), {1, 2, 3}}(gpu);  // the error does not linger
  CHECK(gpu.results().back() == std::vector<double>{3});
}

TEST_CASE("A call neither reports nor clears an earlier error of the application", "[errors]") {
  if (!has_gpu()) return;
  Gpu gpu({3});
  void* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, std::size_t{1} << 50) == cudaErrorMemoryAllocation);
  NmsCase{row_of_boxes(3, 2, 1), {1, 2, 3}}(gpu);
  CHECK(gpu.results().back() == std::vector<double>{3});
  CHECK(cudaGetLastError() == cudaErrorMemoryAllocation);
}

}  // namespace yawbox::test
