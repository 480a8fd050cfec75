#pragma once

// What the forms that return their result have in common. Those forms are inline, so that the
// application allocates and frees each array with its own Eigen and its own alignment.
//
// An array argument may be any Eigen array or expression, whatever a `View` can be made from, or
// one `Box`. Where float and double meet, all is widened to double.

#include <Eigen/Core>
#include <cstdint>
#include <string>
#include <type_traits>

#include "yawbox/box.hpp"
#include "yawbox/eigen/arrays.hpp"
#include "yawbox/error.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

template <class T>
using Array2 = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class T>
using Array1 = Eigen::Array<T, Eigen::Dynamic, 1>;

using Boxes = Array2<float>;   ///< N x 7, or wider
using Points = Array2<float>;  ///< N x 3, or wider
using Scores = Array1<float>;
using Indices = Array1<std::int32_t>;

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

namespace detail {

template <class Source, class = void>
inline constexpr bool is_eigen = false;
template <class Source>
inline constexpr bool is_eigen<Source, std::void_t<typename Source::PlainObject>> = true;

/// The type of an argument's numbers. These are only ever declared.
template <class Derived>
typename Derived::Scalar scalar_of(const Eigen::DenseBase<Derived>& array);
template <class T>
std::remove_const_t<T> scalar_of(const View<T>& view);
template <class T>
T scalar_of(const Box<T>& box);
template <class Container, class = std::enable_if_t<!is_eigen<Container>>>
ScalarIn<Container> scalar_of(const Container& container);

/// The type in which a call on these arguments computes.
template <class... Sources>
using ScalarOf = std::common_type_t<decltype(scalar_of(std::declval<const Sources&>()))...>;

/// Eigen 3.4 flags some indexed views as direct, though they have no `data()`; and so it does what
/// is built on them.
template <class Array, class = void>
struct HasData : std::false_type {};
template <class Array>
struct HasData<Array, std::void_t<ElementOf<const Array>>>
    : std::bool_constant<(Array::Flags & Eigen::DirectAccessBit) != 0> {};
template <class Array, class = void>
struct LiesInMemory : HasData<Array> {};
template <class Array>
struct LiesInMemory<Array, std::void_t<decltype(std::declval<const Array&>().nestedExpression())>>
    : std::conjunction<
          HasData<Array>,
          LiesInMemory<std::decay_t<decltype(std::declval<const Array&>().nestedExpression())>>> {};

/// A view of an argument: where it lies if it can be, and otherwise of a copy.
template <class T>
class Input : public View<const T> {
 public:
  template <class Source>
  explicit Input(const Source& source) {
    using Own = ScalarOf<Source>;
    static_assert(std::is_floating_point_v<Own> == std::is_floating_point_v<T>,
                  "coordinates and scores must be float or double, and ids integers");
    if constexpr (std::is_same_v<Source, Box<Own>>) {
      refer_to(row_of(source));
    } else if constexpr (!is_eigen<Source>) {
      refer_to(View<const Own>(source));
    } else if constexpr (LiesInMemory<std::decay_t<decltype(source.derived())>>::value) {
      refer_to(View<const Own>(source.derived()));
    } else {
      // Wrapped, or Eigen 3.4 would ask a transposed indexed view for its `data()`.
      const typename Source::PlainObject plain =
          source.derived().unaryExpr([](Own x) { return x; });
      copy(View<const Own>(plain));
    }
  }
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  View<const T> view() const { return *this; }

 private:
  void refer_to(View<const T> values) { View<const T>::operator=(values); }
  template <class Other>
  void refer_to(View<const Other> values) {
    copy(values);
  }

  template <class Own>
  void copy(View<const Own> values) {
    copy_.resize(values.rows(), values.cols());
    for (std::int64_t row = 0; row < values.rows(); ++row) {
      for (std::int64_t col = 0; col < values.cols(); ++col) {
        copy_(row, col) = converted(values(row, col));
      }
    }
    refer_to(View<const T>(copy_));
  }

  template <class Own>
  static T converted(Own value) {
    const auto result = static_cast<T>(value);
    if constexpr (std::is_integral_v<T>) {
      if (static_cast<double>(result) != static_cast<double>(value)) {
        throw_error("the id " + std::to_string(value) + " does not fit 32 bits");
      }
    }
    return result;
  }

  Array2<T> copy_;
};

using IdsInput = Input<std::int32_t>;

}  // namespace detail
}  // namespace yawbox
