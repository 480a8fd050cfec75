#pragma once

// What a `View` can be made from. Eigen's types are recognised by their members, so that the
// compiled library needs no Eigen.

#include <array>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

namespace yawbox::geometry {
template <class T>
struct Vector2;
template <class T>
struct Vector3;
template <class T>
struct Box;
}  // namespace yawbox::geometry

namespace yawbox::detail {

template <class Source>
using ElementOf = std::remove_pointer_t<decltype(std::declval<Source&>().data())>;

template <class T, int count>
struct Numbers {
  using Scalar = T;
  static constexpr int width = count;
};

/// The numbers that an element of a container starts with.
template <class Element, class = void>
struct NumbersOf : Numbers<Element, 1> {};
template <class T>
struct NumbersOf<geometry::Vector2<T>> : Numbers<T, 2> {};
template <class T>
struct NumbersOf<geometry::Vector3<T>> : Numbers<T, 3> {};
template <class T>
struct NumbersOf<geometry::Box<T>> : Numbers<T, 7> {};
template <class T, std::size_t count>
struct NumbersOf<std::array<T, count>> : Numbers<T, count> {};
/// A vector of Eigen's whose size is fixed, and which holds its numbers itself.
template <class Vector>
struct NumbersOf<Vector,
                 std::enable_if_t<std::is_same_v<Vector, typename Vector::PlainObject> &&
                                  Vector::IsVectorAtCompileTime && (Vector::SizeAtCompileTime > 0)>>
    : Numbers<typename Vector::Scalar, Vector::SizeAtCompileTime> {};

template <class Container>
using ScalarIn = typename NumbersOf<std::remove_const_t<ElementOf<const Container>>>::Scalar;

/// An element of a container as a row of a `View<T>`.
template <class Element, class T>
using Row = std::conditional_t<std::is_same_v<Element, T>, Numbers<T, 1>, NumbersOf<Element>>;

template <class Source, class T, class Element = ElementOf<Source>,
          class Value = std::remove_const_t<T>>
using IfHolds = std::enable_if_t<
    std::is_same_v<typename Row<std::remove_const_t<Element>, Value>::Scalar, Value> &&
    (std::is_const_v<T> || !std::is_const_v<Element>)>;

template <class Source, class = void>
inline constexpr bool has_strides = false;
template <class Source>
inline constexpr bool
    has_strides<Source, std::void_t<decltype(std::declval<Source&>().rowStride())>> = true;

/// Such as `boxes.topRows<3>()`, whose fixed number of rows says nothing of the layout.
template <class Array, class = void>
inline constexpr bool is_part_of_dynamic_array = false;
template <class Array>
inline constexpr bool
    is_part_of_dynamic_array<Array, std::void_t<typename Array::NestedExpression>> =
        Array::NestedExpression::RowsAtCompileTime < 0 &&
        Array::NestedExpression::ColsAtCompileTime < 0;

/// A type that fixes its rows and leaves its columns open, as `Eigen::Matrix3Xf` does, holds an
/// item in each column.
template <class Array>
constexpr void require_row_per_item() {
  static_assert(Array::RowsAtCompileTime <= 1 || Array::ColsAtCompileTime >= 0 ||
                    is_part_of_dynamic_array<Array>,
                "yawbox takes a row for each point or box, and this has a column for each: pass "
                "its .transpose()");
}

template <class Source, class = void>
inline constexpr bool is_span = false;
template <class Source>
inline constexpr bool is_span<Source, std::void_t<typename Source::element_type>> = true;

template <class Source, class = void>
inline constexpr bool is_block_or_map = false;
template <class Source>
inline constexpr bool is_block_or_map<Source, std::void_t<typename Source::PlainObject>> =
    !std::is_same_v<Source, typename Source::PlainObject>;

template <class Source, class = void>
inline constexpr bool owns_memory = false;
template <class Source>
inline constexpr bool owns_memory<Source, std::void_t<ElementOf<Source>>> =
    !is_span<Source> && !is_block_or_map<Source>;
template <class Source>
inline constexpr bool owns_memory<std::optional<Source>> = owns_memory<Source>;

/// Whether a view of an argument of type `Source&&` is left dangling when the statement ends.
template <class Source>
inline constexpr bool dangles =
    !std::is_lvalue_reference_v<Source> && owns_memory<std::decay_t<Source>>;
template <class Source>
using IfDangles = std::enable_if_t<dangles<Source>, bool>;

/// For the constructor of `Holder` that takes whatever a `Held` can safely be made from.
template <class Source, class Held, class Holder>
using IfBorrowable =
    std::enable_if_t<std::conjunction_v<std::negation<std::is_same<std::decay_t<Source>, Holder>>,
                                        std::is_convertible<Source, Held>> &&
                         !dangles<Source>,
                     bool>;

}  // namespace yawbox::detail
