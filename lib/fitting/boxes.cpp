// Other descriptions of one box.

#include "fitting/boxes.hpp"

#include "yawbox/box_filter.hpp"
#include "yawbox/fitting.hpp"

namespace yawbox {
namespace {

using namespace fitting;

template <class T>
Box<T> aligned(const Box<T>& box, double reference, Turns turns) {
  if (!geometry::is_valid(box) || !std::isfinite(reference)) return box;
  const double period = turns == Turns::half ? pi : quarter_turn;
  const double count = std::floor((reference - box.yaw) / period + 0.5);
  Box<T> result = box;
  result.yaw = static_cast<T>(box.yaw + count * period);
  if (turns == Turns::quarter && std::fmod(count, 2) != 0) std::swap(result.dx, result.dy);
  return result;
}

template <class T>
Box<T> aligned_bounds(const Box<T>& box) {
  if (!geometry::is_valid(box)) return invalid_box<T>;
  const Vector2<T> sides = geometry::half_extents(box.dx, box.dy, geometry::sincos(box.yaw));
  return {box.x, box.y, box.z, sides.x, sides.y, box.dz, 0};
}

template <class T>
T area_ratio(const Box<T>& box) {
  const Box<T> bounds = aligned_bounds(box);
  const double outer = double{bounds.dx} * bounds.dy;
  return outer == 0 ? 1 : static_cast<T>(outer / (double{box.dx} * box.dy));
}

}  // namespace

#define YAWBOX_OVERLOADS(T)                                                     \
  Box<T> align_heading(const Box<T>& box, double reference, Turns turns) {      \
    return aligned(box, reference, turns);                                      \
  }                                                                             \
                                                                                \
  Box<T> axis_aligned_bounds(const Box<T>& box) { return aligned_bounds(box); } \
                                                                                \
  T axis_aligned_area_ratio(const Box<T>& box) { return area_ratio(box); }
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
