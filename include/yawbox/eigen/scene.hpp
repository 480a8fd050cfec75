#pragma once

#include <cstdint>
#include <type_traits>

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/error.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox {

/// A scene's positions, boxes, labels or column as an Eigen array, with no copy. Any other view
/// will do if it is aligned and its rows are packed, in order and a whole number of values apart.
template <class T>
auto as_array(View<T> view) {
  using Plain = Array2<std::remove_const_t<T>>;
  using Array = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
  constexpr std::int64_t size = sizeof(T);
  T* const first = reinterpret_cast<T*>(view.address(0));
  const bool fits = view.has_packed_rows() && view.row_stride() >= 0 &&
                    view.row_stride() % size == 0 &&
                    reinterpret_cast<std::uintptr_t>(first) % alignof(T) == 0;
  if (!fits && view.size() > 0) throw_error("as_array: the view must have packed, aligned rows");
  return Eigen::Map<Array, Eigen::Unaligned, Eigen::OuterStride<>>(
      first, view.rows(), view.cols(), Eigen::OuterStride<>(view.row_stride() / size));
}

}  // namespace yawbox
