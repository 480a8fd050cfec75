#include "layouts.hpp"

#include <algorithm>

#include "queue.hpp"

namespace yawbox::cuda {

void* (*Arena::address_of_piece)(void*, std::size_t) = nullptr;

void* Arena::take_bytes(std::size_t bytes) {
  const std::size_t offset = used_;
  used_ += (bytes + alignment - 1) / alignment * alignment;
  if (memory_ == nullptr) return nullptr;
  return address_of_piece == nullptr ? memory_ + offset : address_of_piece(memory_ + offset, bytes);
}

std::size_t scratch_bytes(const Limits& limits) {
  const detail::Arguments check("cuda::scratch_bytes");
  check.count("limits.boxes", limits.boxes);
  check.count("limits.points", limits.points);
  check.count("limits.anchors", limits.anchors);
  check.count("limits.heads", limits.heads);
  const auto heads = static_cast<std::size_t>(std::clamp<int64_t>(limits.heads, 1, max_shares));
  return std::max({bytes_of<NmsScratch>(limits.boxes), bytes_of<AssignScratch>(limits.boxes),
                   heads * bytes_of<HeadScratch>(limits.anchors, limits.boxes),
                   limits.points == 0 ? 0 : bytes_of<GridScratch>(limits.boxes)});
}

}  // namespace yawbox::cuda
