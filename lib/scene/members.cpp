#include "scene/members.hpp"

#include <mutex>
#include <new>

#include "kernels/dispatch.hpp"

namespace yawbox::detail {

std::vector<Member> find_members(View<const float> points, View<const float> boxes,
                                 Workspace& workspace) {
  std::vector<Member> members;
  if (points.rows() == 0 || boxes.rows() == 0) return members;
  std::mutex mutex;
  bool is_out_of_memory = false;
  const auto collect = [&](const kernels::PointInBox* pairs, std::int64_t count) {
    const std::lock_guard lock(mutex);
    if (is_out_of_memory) return;
    try {
      members.resize(members.size() + count);
    } catch (const std::bad_alloc&) {  // no exception may leave a thread
      is_out_of_memory = true;
      return;
    }
    Member* const added = members.data() + members.size() - count;
    for (std::int64_t i = 0; i < count; ++i) {
      added[i] = {static_cast<std::uint32_t>(pairs[i].point), pairs[i].box};
    }
  };
  kernels::kernels_for<float>(workspace).find_points({{points, boxes, {}, {}}, collect}, workspace);
  if (is_out_of_memory) throw std::bad_alloc();
  radix_sort(members.data(), static_cast<std::int64_t>(members.size()), workspace);
  return members;
}

void shift_by_centres(View<float> points, View<const float> boxes,
                      const std::vector<std::int64_t>& ends, float sign) {
  std::int64_t row = 0;
  for (std::int64_t box = 0; box < boxes.rows(); ++box) {
    const float shift[] = {sign * boxes(box, 0), sign * boxes(box, 1), sign * boxes(box, 2)};
    for (const std::int64_t end = ends[box]; row < end; ++row) {
      for (int axis = 0; axis < 3; ++axis) points.set(row, axis, points(row, axis) + shift[axis]);
    }
  }
}

}  // namespace yawbox::detail
