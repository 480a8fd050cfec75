#pragma once

// Arrays as arguments, which are read where they lie, and as results, which hand their memory over.

#include <algorithm>
#include <array>
#include <initializer_list>
#include <memory>

#include "binding/convert.hpp"
#include "yawbox/box.hpp"
#include "yawbox/column.hpp"
#include "yawbox/pose.hpp"
#include "yawbox/tensor.hpp"
#include "yawbox/view.hpp"

namespace yawbox::python {

/// Call once, before anything else here.
void import_numpy();

using Shape = std::vector<std::int64_t>;

inline Shape operator+(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// NumPy's letter for a type.
template <class T>
inline constexpr char letter_of = 0;
template <>
inline constexpr char letter_of<Half> = 'e';
template <>
inline constexpr char letter_of<float> = 'f';
template <>
inline constexpr char letter_of<double> = 'd';
template <>
inline constexpr char letter_of<std::int32_t> = 'i';
template <>
inline constexpr char letter_of<std::int64_t> = 'l';
template <>
inline constexpr char letter_of<std::int8_t> = 'b';
template <>
inline constexpr char letter_of<std::uint8_t> = 'B';
template <>
inline constexpr char letter_of<bool> = '?';

/// How the axes of an array become the rows and columns of a view.
enum class Axes {
  table,     ///< a list is a column, as a `std::vector` is
  rows,      ///< (N, C), or (C,) for one item
  numbers,   ///< any shape, with a row for each number
  stack,     ///< (..., C)
  matrices,  ///< (..., R, C), with a row for each matrix
};

/// What an argument's items are, which decides the columns to take from a table that names them.
/// The last two are matrices, whose shape is checked.
enum class Content { other, box, moving_box, point, pose, corners, projection };

/// An array argument. `lead` is its shape without the axes of an item.
template <class T, Axes axes, Content content = Content::other>
struct Argument : View<const T> {
  View<const T> view() const { return *this; }
  Shape lead;
};
template <class T, Content content = Content::box>
using Rows = Argument<T, Axes::rows, content>;
template <class T>
using PointRows = Rows<T, Content::point>;
template <class T>
using Numbers = Argument<T, Axes::numbers>;
template <class T, Content content = Content::box>
using Stack = Argument<T, Axes::stack, content>;
template <class T, Content content>
using Matrices = Argument<T, Axes::matrices, content>;

/// A NumPy array of numbers, with no copy if the value has memory to share.
nb::object as_array(nb::handle value, Call& call, Content content = Content::other);
/// NumPy's letter for the type of such an array.
char letter_in(nb::handle array);

/// The first byte of each element, or no rows if the call needs its double form. `lead` may be
/// null.
View<const char> read_array(nb::handle value, char letter, Axes axes, Content content, Shape* lead,
                            Call& call);

template <class T, Axes axes, Content content>
struct Convert<Argument<T, axes, content>> {
  static Argument<T, axes, content> from(nb::handle value, Call& call) {
    Shape lead;
    const View<const char> bytes = read_array(value, letter_of<T>, axes, content, &lead, call);
    return {{bytes.address(0), bytes.rows(), bytes.cols(), bytes.row_stride(), bytes.col_stride()},
            std::move(lead)};
  }
  static std::string annotation(Flow) {
    return content == Content::moving_box ? "ArrayLike | Tracks" : "ArrayLike";
  }
};

/// As the default of a field, a view has no value.
template <class Holder, class Read>
struct ConvertView {
  static Holder from(nb::handle value, Call& call) {
    const auto view = Convert<Read>::from(value, call).view();
    return view;
  }
  static nb::object to(const Holder&) { return nb::ellipsis(); }
  static std::string annotation(Flow) { return "ArrayLike"; }
};
template <class T>
struct Convert<View<const T>> : ConvertView<View<const T>, Argument<T, Axes::table>> {};
template <class T>
struct Convert<Borrowed<const T>> : ConvertView<Borrowed<const T>, Argument<T, Axes::table>> {
  static Borrowed<const T> from(nb::handle value, Call& call) {
    if (call.field != "boxes")
      return ConvertView<Borrowed<const T>, Argument<T, Axes::table>>::from(value, call);
    return ConvertView<Borrowed<const T>, Rows<T>>::from(value, call);
  }
};

template <class T>
struct Convert<OptionalView<const T>> {
  static OptionalView<const T> from(nb::handle value, Call& call) {
    if (value.is_none()) return {};
    return Convert<View<const T>>::from(value, call);
  }
  static nb::object to(const OptionalView<const T>&) { return nb::none(); }
  static std::string annotation(Flow) { return "ArrayLike | None"; }
};

/// The rows whose entry is set.
View<const std::int32_t> marked_rows(View<const bool> mask, Call& call);

/// A packed result and what keeps it alive. Without an owner it is copied.
struct Memory {
  std::shared_ptr<const void> owner;
  const void* data;
  Shape shape;
};

/// Indices, labels and counts become int64, as NumPy and PyTorch index with it, and masks bool.
nb::object result_array(const Memory& memory, char letter);
/// With no change of type. '?' is bool.
nb::object plain_array(const Memory& memory, char letter);
const char* array_annotation(char letter, Flow flow);

template <class T>
struct Array : Memory {};

/// An Eigen array with rows in order, a `std::vector` or a `std::array` as a result.
template <class Values, class T = typename Values::value_type>
Array<T> shaped(Values values, Shape shape) {
  const auto owner = std::make_shared<Values>(std::move(values));
  return {{owner, owner->data(), std::move(shape)}};
}

template <class T>
struct Convert<Array<T>> {
  static nb::object to(const Array<T>& array) { return result_array(array, letter_of<T>); }
  static std::string annotation(Flow flow) { return array_annotation(letter_of<T>, flow); }
};

/// Throws unless the view is one row or one column, of `count` numbers if that is not negative.
void require_list(std::int64_t rows, std::int64_t cols, std::int64_t count);

/// A number, or a few of them as in a `Box`.
template <class Item>
using ScalarIn = typename detail::NumbersOf<Item>::Scalar;
template <class Item>
inline constexpr std::int64_t width_of = detail::NumbersOf<Item>::width;

/// A view with a row of `width` numbers for each item. Settings may be rounded to float32.
View<const char> read_items(nb::handle value, char letter, std::int64_t width, Call& call,
                            bool are_settings = false);

template <class Item>
Item item_at(View<const char> items, std::int64_t row) {
  std::array<ScalarIn<Item>, width_of<Item>> numbers;
  for (std::int64_t col = 0; col < width_of<Item>; ++col) {
    numbers[col] = detail::read<ScalarIn<Item>>(items.address(row, col));
  }
  return detail::read<Item>(numbers.data());
}

template <class Item>
struct ConvertVector<Item, std::enable_if_t<std::is_arithmetic_v<ScalarIn<Item>>>> {
  static constexpr char letter = letter_of<ScalarIn<Item>>;

  static std::vector<Item> from(nb::handle value, Call& call) {
    // In a function that has no double form, such a list holds settings.
    const View<const char> view =
        read_items(value, letter, width_of<Item>, call, !call.has_double());
    std::vector<Item> items(view.rows());
    detail::pack(view, sizeof(ScalarIn<Item>), reinterpret_cast<char*>(items.data()));
    return items;
  }
  static nb::object to(std::vector<Item> items) {
    Shape shape{static_cast<std::int64_t>(items.size())};
    if (!std::is_arithmetic_v<Item>) shape.push_back(width_of<Item>);
    return result_array(shaped(std::move(items), std::move(shape)), letter);
  }
  static std::string annotation(Flow flow) { return array_annotation(letter, flow); }
};

/// An array of `str` objects, in which equal texts are one object.
nb::object text_array(const std::vector<std::string_view>& texts);

template <class E>
struct ConvertVector<E, std::enable_if_t<std::is_enum_v<E>>> : ConvertList<E> {
  static nb::object to(const std::vector<E>& values) {
    std::vector<std::string_view> texts(values.size());
    std::transform(values.begin(), values.end(), texts.begin(), name_of<E>);
    return text_array(texts);
  }
  static std::string annotation(Flow flow) {
    return flow == Flow::in ? ConvertList<E>::annotation(flow) : "Texts";
  }
};

template <class T, std::size_t count>
struct Convert<std::array<T, count>> {
  static std::array<T, count> from(nb::handle value, Call& call) {
    std::vector<T> list = Convert<std::vector<T>>::from(value, call);
    std::array<T, count> items{};
    if (call.needs_double) return items;
    require_list(static_cast<std::int64_t>(list.size()), 1, count);
    std::move(list.begin(), list.end(), items.begin());
    return items;
  }
  static nb::object to(const std::array<T, count>& items) {
    return to_python(std::vector<T>(items.begin(), items.end()));
  }
  static std::string annotation(Flow flow) { return Convert<std::vector<T>>::annotation(flow); }
};

/// As in an array of boxes, numbers after the seventh are ignored.
template <class T>
struct Convert<Box<T>> : ConvertAs<Box<T>, std::array<T, 7>> {
  static Box<T> from(nb::handle value, Call& call) {
    const Rows<T> row = Convert<Rows<T>>::from(value, call);
    if (call.needs_double) return {};
    require_list(row.rows(), std::min<std::int64_t>(row.cols(), 7), 7);
    return box_at(row.view(), 0);
  }
  static std::array<T, 7> pack(const Box<T>& box) {
    return {box.x, box.y, box.z, box.dx, box.dy, box.dz, box.yaw};
  }
};

template <class T>
struct Convert<Vector2<T>> : ConvertAs<Vector2<T>, std::array<T, 2>> {
  static std::array<T, 2> pack(const Vector2<T>& vector) { return {vector.x, vector.y}; }
  static Vector2<T> unpack(const std::array<T, 2>& xy) { return {xy[0], xy[1]}; }
};

template <class T>
struct Convert<Vector3<T>> : ConvertAs<Vector3<T>, std::array<T, 3>> {
  static std::array<T, 3> pack(const Vector3<T>& vector) { return {vector.x, vector.y, vector.z}; }
  static Vector3<T> unpack(const std::array<T, 3>& xyz) { return {xyz[0], xyz[1], xyz[2]}; }
};

/// A 4 x 4 matrix. An argument may also be (x, y, z, roll, pitch, yaw).
template <>
struct Convert<Pose> {
  static Pose from(nb::handle value, Call& call) {
    const View<const double> given =
        Convert<Argument<double, Axes::table, Content::pose>>::from(value, call);
    if (given.cols() != 1 || given.rows() >= 12) return Pose(given);
    if (given.rows() != 6) {
      throw Error("must be a matrix or (x, y, z, roll, pitch, yaw), but has " +
                  std::to_string(given.rows()) + " numbers");
    }
    return {given(0), given(1), given(2), given(3), given(4), given(5)};
  }
  static nb::object to(const Pose& pose) {
    std::vector<double> rows(pose.matrix().begin(), pose.matrix().end());
    rows.insert(rows.end(), {0, 0, 0, 1});
    return to_python(shaped(std::move(rows), {4, 4}));
  }
  static std::string annotation(Flow flow) { return array_annotation('d', flow); }
};

/// Asks for the double form if the results lie around a place in a map's frame, where float32 would
/// round them by decimetres.
void widen_if_far(const Vector3<double>& place, Call& call);

/// A column that reads the values where they lie, if they are packed. It must not outlast the call.
template <class T>
Column borrowed_column(View<const T> values) {
  if (values.size() == 0 || !detail::is_packed(values, sizeof(T))) return values;
  return {{std::shared_ptr<void>(), values.address(0)},
          value_type_of<T>(),
          values.rows(),
          values.cols()};
}

/// An array in the type that it came in, or the nearest that a column can hold.
Column read_column(nb::handle value, Call& call, bool may_borrow = false);

}  // namespace yawbox::python
