#pragma once

// One box, or one position, by value.

#include <iosfwd>

#include "yawbox/geometry/box.hpp"
#include "yawbox/view.hpp"

namespace yawbox::geometry {

template <class T>
bool operator==(const Box<T>& a, const Box<T>& b) {
  return a.x == b.x && a.y == b.y && a.z == b.z && a.dx == b.dx && a.dy == b.dy && a.dz == b.dz &&
         a.yaw == b.yaw;
}
template <class T>
bool operator!=(const Box<T>& a, const Box<T>& b) {
  return !(a == b);
}

/// Prints "(x, y, z, dx, dy, dz, yaw)".
template <class Traits, class T>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const Box<T>& box) {
  return out << '(' << box.x << ", " << box.y << ", " << box.z << ", " << box.dx << ", " << box.dy
             << ", " << box.dz << ", " << box.yaw << ')';
}

}  // namespace yawbox::geometry

namespace yawbox {

using geometry::Box;
using geometry::box_at;
using geometry::Vector2;
using geometry::Vector3;

/// A box whose sides are given as half lengths. It converts to the `Box` that it describes.
template <class T>
struct HalfLengthBox {
  operator Box<T>() const { return {x, y, z, 2 * hx, 2 * hy, 2 * hz, yaw}; }

  T x, y, z, hx, hy, hz, yaw;
};

/// The box as a table of one row, for the functions that take arrays.
template <class T>
View<const T> row_of(const Box<T>& box) {
  return {&box.x, 1, 7};
}

template <class T>
void set_box(View<T> boxes, std::int64_t row, const Box<T>& box) {
  for (int col = 0; col < 7; ++col) boxes.set(row, col, row_of(box)(0, col));
}

/// Seven zeros are no box, but what fills up a batch.
template <class T>
bool is_padding(View<const T> boxes, std::int64_t row) {
  return boxes(row, 3) == 0 && box_at(boxes, row) == Box<T>{};
}

template <class To, class From>
Box<To> box_cast(const Box<From>& box) {
  const auto to = [](From value) { return static_cast<To>(value); };
  return {to(box.x), to(box.y), to(box.z), to(box.dx), to(box.dy), to(box.dz), to(box.yaw)};
}

}  // namespace yawbox
