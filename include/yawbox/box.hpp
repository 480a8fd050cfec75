#pragma once

// One box, or one position, by value.

#include "yawbox/geometry/box.hpp"
#include "yawbox/view.hpp"

namespace yawbox {

using geometry::Box;
using geometry::box_at;
using geometry::Vector2;
using geometry::Vector3;

/// The box as a table of one row, for the functions that take arrays.
template <class T>
View<const T> row_of(const Box<T>& box) {
  return {&box.x, 1, 7};
}

template <class T>
void set_box(View<T> boxes, std::int64_t row, const Box<T>& box) {
  for (int col = 0; col < 7; ++col) boxes.set(row, col, row_of(box)(0, col));
}

template <class To, class From>
Box<To> box_cast(const Box<From>& box) {
  const auto to = [](From value) { return static_cast<To>(value); };
  return {to(box.x), to(box.y), to(box.z), to(box.dx), to(box.dy), to(box.dz), to(box.yaw)};
}

}  // namespace yawbox
