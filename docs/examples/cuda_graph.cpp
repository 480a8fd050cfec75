// Captures the anchor head in a CUDA graph once, and replays it for each frame. A C++ compiler is
// enough to build this.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <vector>
#include <yawbox/cuda/cuda.hpp>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

int main() try {
  namespace cuda = yawbox::cuda;
  if (!cuda::device_name()) return 77;  // no GPU

  // Once, at start-up. The network's output bindings would take the place of the three tensors.
  const yawbox::AnchorHead head = yawbox::pointpillars_kitti();
  constexpr std::int64_t anchors = 321408;
  const std::vector<float> zeros(anchors * 7);
  const cuda::DeviceArray<float> class_logits(anchors, 3);
  const cuda::DeviceArray<float> residuals({zeros.data(), anchors, 7});
  const cuda::DeviceArray<float> direction_logits({zeros.data(), anchors, 2});

  const std::int64_t room = head.selection.post_max;
  cuda::DeviceArray<float> boxes(room, 7);
  cuda::DeviceArray<float> scores(room);
  cuda::DeviceArray<std::int32_t> labels(room);
  cuda::DeviceArray<std::int32_t> sources(room);
  cuda::DeviceArray<std::int32_t> count(1);
  const cuda::DeviceArray<char> scratch(
      static_cast<std::int64_t>(cuda::scratch_bytes({head.selection.pre_max, 0, anchors})));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  cuda::decode_anchor_head(head, {class_logits.view(), residuals.view(), direction_logits.view()},
                           {boxes, scores, labels, sources}, count,
                           {stream, scratch.data(), scratch.bytes()});
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiateWithFlags(&replay, graph, 0));

  // For each frame. Here every frame sees one car more.
  std::vector<float> logits(anchors * 3, -10);
  for (std::int64_t frame = 0; frame < 3; ++frame) {
    logits[frame * 300 * 3] = 2;
    std::int32_t found = 0;
    check(cudaMemcpyAsync(class_logits.data(), logits.data(), class_logits.bytes(),
                          cudaMemcpyDefault, stream));
    check(cudaGraphLaunch(replay, stream));
    check(cudaMemcpyAsync(&found, count.data(), sizeof found, cudaMemcpyDefault, stream));
    check(cudaStreamSynchronize(stream));
    std::printf("detections: %d\n", found);
  }

  check(cudaGraphExecDestroy(replay));
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
