#include "layouts.hpp"

#include <algorithm>

namespace yawbox::cuda {

std::size_t scratch_bytes(const Limits& limits) {
  const detail::Arguments check("cuda::scratch_bytes");
  check.count("limits.boxes", limits.boxes);
  check.count("limits.points", limits.points);
  check.count("limits.anchors", limits.anchors);
  return std::max({bytes_of<NmsScratch>(limits.boxes), bytes_of<AssignScratch>(limits.boxes),
                   bytes_of<HeadScratch>(limits.anchors, limits.boxes),
                   limits.points == 0 ? 0 : bytes_of<GridScratch>(limits.boxes)});
}

}  // namespace yawbox::cuda
