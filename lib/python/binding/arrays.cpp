#include "binding/arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <functional>
#include <numeric>
#include <unordered_map>

#include "core/arguments.hpp"

namespace yawbox::python {
namespace {

/// A NumPy array that the call keeps alive.
struct Held {
  explicit Held(nb::handle array, Call& call)
      : Held(reinterpret_cast<PyArrayObject*>(array.ptr())) {
    call.keep(array);
  }

  const char* data;
  int axes;
  const npy_intp* shape;
  const npy_intp* strides;
  std::int64_t item_size;

 private:
  explicit Held(PyArrayObject* array)
      : data(PyArray_BYTES(array)),
        axes(PyArray_NDIM(array)),
        shape(PyArray_DIMS(array)),
        strides(PyArray_STRIDES(array)),
        item_size(PyArray_ITEMSIZE(array)) {}
};

/// Whether it is a plain NumPy array of that type, which needs no conversion.
bool holds(nb::handle value, char letter) {
  if (!PyArray_CheckExact(value.ptr())) return false;
  auto* array = reinterpret_cast<PyArrayObject*>(value.ptr());
  return PyArray_DESCR(array)->type == letter && PyArray_ISNOTSWAPPED(array);
}

[[noreturn]] void refuse_shape(const Held& array, const char* expected) {
  std::string actual;
  for (int axis = 0; axis < array.axes; ++axis) {
    actual += (axis == 0 ? "" : ", ") + std::to_string(array.shape[axis]);
  }
  throw Error(std::string("must have the shape ") + expected + ", but has (" + actual +
              (array.axes == 1 ? ",)" : ")"));
}

/// The number of axes at the end that belong to one item.
int item_axes(const Held& array, Axes axes) {
  const int count = array.axes;
  if (axes == Axes::numbers || (count == 1 && array.shape[0] == 0)) return 0;
  if (axes == Axes::table) {
    if (count > 2) refuse_shape(array, "(N,) or (N, C)");
    return count == 2 ? 1 : 0;
  }
  if (axes == Axes::matrices) return 2;
  // A long list is more likely many items, flattened, than one.
  if (count == 0 || (count == 1 && array.shape[0] > max_plain_columns) ||
      (count > 2 && axes == Axes::rows)) {
    refuse_shape(array, axes == Axes::rows ? "(N, C), or (C,) for one item" : "(..., C)");
  }
  return 1;
}

std::int64_t size_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

View<const char> read_array(nb::handle value, char letter, Axes axes, Content content, Shape& lead,
                            Call& call) {
  const bool may_widen = letter == 'f' && call.has_double();
  nb::object typed = nb::borrow(value);
  if (may_widen && (call.needs_double || holds(value, 'd'))) {
    typed = nb::none();
  } else if (!holds(value, letter) || axes == Axes::matrices) {
    constexpr const char* contents[] = {"other", "box",     "moving_box", "point",
                                        "pose",  "corners", "projection"};
    typed = support("as_typed")(value, nb::str(&letter, 1), may_widen,
                                contents[static_cast<int>(content)], call.is_smooth);
  }
  if (typed.is_none()) {
    call.needs_double = true;
    return {};
  }

  const Held array(typed, call);
  const int lead_axes = array.axes - item_axes(array, axes);
  lead.assign(array.shape, array.shape + lead_axes);
  if (lead_axes > 1 || array.axes - lead_axes > 1) {
    const std::int64_t cols = size_of({array.shape + lead_axes, array.shape + array.axes});
    // The library would no longer see that (B, 3, N) has a column for each point.
    if (content != Content::other && axes == Axes::stack && cols > max_plain_columns) {
      detail::Arguments("in its last two axes, which .swapaxes(-1, -2) transposes")
          .table("it", View<const char>(array.data, lead.back(), cols),
                 content == Content::point ? 3 : 7);
    }
    const Held table(typed.attr("reshape")(size_of(lead), cols), call);
    return {table.data, table.shape[0], cols, table.strides[0], table.strides[1]};
  }
  const bool has_rows = lead_axes == 1, has_cols = array.axes > lead_axes;
  const std::int64_t cols = has_cols ? array.shape[lead_axes] : 1;
  const std::int64_t col_stride = has_cols ? array.strides[lead_axes] : array.item_size;
  return {array.data, has_rows ? array.shape[0] : 1, cols,
          has_rows ? array.strides[0] : cols * col_stride, col_stride};
}

nb::object plain_array(const Memory& memory, char letter) {
  // Without an address, as for an empty vector, NumPy finds memory of its own.
  nb::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, PyArray_DescrFromType(letter), static_cast<int>(memory.shape.size()),
      memory.shape.data(), nullptr, const_cast<void*>(memory.data),
      memory.data == nullptr ? 0 : NPY_ARRAY_CARRAY, nullptr));
  if (memory.shape.empty()) return array[nb::tuple()];
  if (memory.data == nullptr) return array;

  using Owner = std::shared_ptr<const void>;
  nb::capsule owner(new Owner(memory.owner),
                    [](void* held) noexcept { delete static_cast<Owner*>(held); });
  if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()), owner.release().ptr()) <
      0) {
    throw nb::python_error();
  }
  return array;
}

nb::object result_array(const Memory& memory, char letter) {
  if (letter != 'i') return plain_array(memory, letter == 'B' ? '?' : letter);
  return plain_array(memory, 'i').attr("astype")("int64");
}

const char* array_annotation(char letter, Flow flow) {
  if (flow == Flow::in) return "ArrayLike";
  if (letter == 'f' || letter == 'd') return "Reals";
  return letter == 'B' || letter == '?' ? "Mask" : "Integers";
}

void require_list(std::int64_t rows, std::int64_t cols, std::int64_t count) {
  if (rows > 1 && cols > 1) {
    throw Error("must be one list of numbers, but has " + std::to_string(rows) + " rows");
  }
  if (count >= 0 && rows * cols != count) {
    throw Error("must have " + std::to_string(count) + " values, but has " +
                std::to_string(rows * cols));
  }
}

View<const char> read_items(nb::handle value, char letter, std::int64_t width, Call& call) {
  Shape lead;
  const View<const char> view =
      read_array(value, letter, width == 1 ? Axes::table : Axes::rows,
                 width == width_of<Box<double>> ? Content::box : Content::other, lead, call);
  if (view.size() == 0) return {};
  if (width > 1) {
    require_list(1, view.cols(), width);
    return view;
  }
  require_list(view.rows(), view.cols(), -1);
  return view.cols() == 1 ? view : view.transposed();
}

nb::object text_array(const std::vector<std::string_view>& texts) {
  std::unordered_map<std::string_view, nb::object> objects;
  nb::list list;
  for (const std::string_view text : texts) {
    nb::object& object = objects[text];
    if (!object.is_valid()) object = Convert<std::string>::to(text);
    list.append(object);
  }
  return support("np").attr("array")(list, "object");
}

void widen_if_far(const Vector3<double>& place, Call& call) {
  constexpr double most_float_coordinate = 1000;  // metres, as in the program
  call.needs_double |=
      call.has_double() && std::hypot(place.x, place.y, place.z) > most_float_coordinate;
}

Column read_column(nb::handle value, Call& call) {
  const nb::object array = support("as_column")(value);
  const auto copy = [&](auto zero) {
    return Column(Convert<View<const decltype(zero)>>::from(array, call));
  };
  const char letter = nb::str(array.attr("dtype").attr("char")).c_str()[0];
  if (letter == 'f') return copy(float{});
  if (letter == 'd') return copy(double{});
  if (letter == 'i') return copy(std::int32_t{});
  return letter == 'B' ? copy(std::uint8_t{}) : copy(std::int64_t{});
}

}  // namespace yawbox::python
