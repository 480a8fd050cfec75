#pragma once

// The array types of the forms that return their result. Those forms are inline, so that the
// application allocates and frees each array with its own Eigen and its own alignment. Each makes a
// Workspace for the one call.

#include <Eigen/Core>
#include <cstdint>
#include <type_traits>

#include "yawbox/view.hpp"

namespace yawbox {

template <class T>
using Array2 = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class T>
using Array1 = Eigen::Array<T, Eigen::Dynamic, 1>;

using Boxes = Array2<float>;   ///< N x 7, or wider
using Points = Array2<float>;  ///< N x 3, or wider
using Scores = Array1<float>;
using Indices = Array1<std::int32_t>;

namespace detail {

template <class Derived>
using ScalarOf = typename Derived::Scalar;

/// Something that a `View` can be made from: `x` itself if it lies in memory, else its value.
template <class Derived>
decltype(auto) stored(const Eigen::DenseBase<Derived>& x) {
  if constexpr ((Derived::Flags & Eigen::DirectAccessBit) != 0) {
    return x.derived();
  } else {
    return typename Derived::PlainObject(x.derived());
  }
}

}  // namespace detail
}  // namespace yawbox
