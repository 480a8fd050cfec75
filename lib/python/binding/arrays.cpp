#include "binding/arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <cstring>
#include <functional>
#include <numeric>
#include <unordered_map>

#include "core/arguments.hpp"

namespace yawbox::python {
namespace {

PyArrayObject* array_in(nb::handle value) { return reinterpret_cast<PyArrayObject*>(value.ptr()); }

/// A NumPy array that the call keeps alive.
struct Held {
  Held(nb::handle array, Call& call)
      : data(PyArray_BYTES(array_in(array))),
        axes(PyArray_NDIM(array_in(array))),
        shape(PyArray_DIMS(array_in(array))),
        strides(PyArray_STRIDES(array_in(array))),
        item_size(PyArray_ITEMSIZE(array_in(array))) {
    call.keep(array);
  }

  /// The one stride that runs through the axes from `first` up to `last`, if there is one.
  std::optional<std::int64_t> stride(int first, int last, std::int64_t without_axes) const {
    for (int axis = first + 1; axis < last; ++axis) {
      if (strides[axis - 1] != shape[axis] * strides[axis]) return std::nullopt;
    }
    return first < last ? strides[last - 1] : without_axes;
  }

  const char* data;
  int axes;
  const npy_intp* shape;
  const npy_intp* strides;
  std::int64_t item_size;
};

/// Whether it is a plain NumPy array of that type, which needs no conversion.
bool holds(nb::handle value, char letter) {
  return PyArray_CheckExact(value.ptr()) && letter_in(value) == letter &&
         PyArray_ISNOTSWAPPED(array_in(value));
}

bool casts_safely(nb::handle array, char letter) {
  const nb::object type = checked(reinterpret_cast<PyObject*>(PyArray_DescrFromType(letter)));
  return PyArray_CanCastTypeTo(PyArray_DESCR(array_in(array)),
                               reinterpret_cast<PyArray_Descr*>(type.ptr()), NPY_SAFE_CASTING) != 0;
}

/// The same values in that type. Throws if one does not fit.
nb::object cast(nb::handle array, char letter) {
  if (!casts_safely(array, letter)) return support("as_exactly")(array, nb::str(&letter, 1));
  return checked(PyArray_CastToType(array_in(array), PyArray_DescrFromType(letter), 0));
}

bool is_list(PyObject* value) { return PyList_CheckExact(value) || PyTuple_CheckExact(value); }

/// Copies nested lists of that shape to `out`. False unless every number is a `T` in Python.
template <class T>
bool flatten(PyObject* value, const npy_intp* shape, int axes, T*& out) {
  if (axes > 0) {
    if (!is_list(value) || Py_SIZE(value) != *shape) return false;
    PyObject* const* const items = PySequence_Fast_ITEMS(value);
    return std::all_of(items, items + *shape,
                       [&](PyObject* item) { return flatten(item, shape + 1, axes - 1, out); });
  }
  int overflow = 0;
  if (PyLong_CheckExact(value)) {
    *out++ = static_cast<T>(PyLong_AsLongAndOverflow(value, &overflow));
    return overflow == 0;
  }
  if (std::is_integral_v<T> || !PyFloat_CheckExact(value)) return false;
  *out++ = static_cast<T>(PyFloat_AS_DOUBLE(value));
  return true;
}

/// What `numpy.array` makes of a list of Python's numbers, or of a list of such lists, at a tenth
/// of its cost. No object for anything else.
template <class T>
nb::object array_of_list(PyObject* list) {
  if (!is_list(list) || Py_SIZE(list) == 0) return {};
  PyObject* const first = PySequence_Fast_GET_ITEM(list, 0);
  const int axes = is_list(first) ? 2 : 1;
  const npy_intp shape[] = {Py_SIZE(list), axes == 2 ? Py_SIZE(first) : 1};
  if (shape[1] == 0) return {};
  nb::object array = checked(PyArray_SimpleNew(axes, shape, letter_of<T>));
  auto* out = static_cast<T*>(PyArray_DATA(array_in(array)));
  return flatten(list, shape, axes, out) ? array : nb::object();
}

/// int64, in which NumPy and PyTorch have labels and ids, as int32. Nothing if one does not fit.
std::optional<View<const char>> narrowed(View<const char> wide, Call& call) {
  auto* const numbers =
      static_cast<std::int32_t*>(call.allocate(sizeof(std::int32_t) * wide.size()));
  std::uint64_t spilt = 0;
  const auto narrow = [&](const char* from, std::int64_t count, auto stride, std::int32_t* to) {
    for (std::int64_t k = 0; k < count; ++k) {
      const auto value = detail::read<std::uint64_t>(from + k * stride);
      spilt |= value + (std::uint64_t{1} << 31);
      to[k] = static_cast<std::int32_t>(value);
    }
  };
  if (detail::is_packed(wide, 8)) {
    narrow(wide.address(0), wide.size(), std::integral_constant<int, 8>(), numbers);
  } else {
    for (std::int64_t row = 0; row < wide.rows(); ++row)
      narrow(wide.address(row), wide.cols(), wide.col_stride(), numbers + row * wide.cols());
  }
  if (spilt >> 32 != 0) return std::nullopt;
  return View<const char>(numbers, wide.rows(), wide.cols(), 4 * wide.cols(), 4);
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

std::int64_t size_of(const npy_intp* first, const npy_intp* last) {
  return std::accumulate(first, last, std::int64_t{1}, std::multiplies<>());
}

View<const char> view_of(nb::handle value, Axes axes, Content content, Shape* lead, Call& call) {
  const Held array(value, call);
  const int split = array.axes - item_axes(array, axes);
  if (lead != nullptr) lead->assign(array.shape, array.shape + split);
  const std::int64_t rows = size_of(array.shape, array.shape + split);
  const std::int64_t cols = size_of(array.shape + split, array.shape + array.axes);
  // The library would no longer see that (B, 3, N) has a column for each point.
  if (split > 1 && content != Content::other && axes == Axes::stack && cols > max_plain_columns) {
    detail::Arguments("in its last two axes, which .swapaxes(-1, -2) transposes")
        .table("it", View<const char>(array.data, array.shape[split - 1], cols),
               content == Content::point ? 3 : 7);
  }
  const auto col_stride = array.stride(split, array.axes, array.item_size);
  const auto row_stride = array.stride(0, split, cols * col_stride.value_or(0));
  if (row_stride && col_stride) return {array.data, rows, cols, *row_stride, *col_stride};
  const Held table(value.attr("reshape")(rows, cols), call);
  return {table.data, rows, cols, table.strides[0], table.strides[1]};
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

char letter_in(nb::handle array) { return PyArray_DESCR(array_in(array))->type; }

nb::object as_array(nb::handle value, Call& call, Content content) {
  const bool is_array = PyArray_CheckExact(value.ptr()) && PyArray_ISNUMBER(array_in(value)) &&
                        !PyArray_ISCOMPLEX(array_in(value));
  if (content == Content::corners || content == Content::projection) {
    const int axes = is_array ? PyArray_NDIM(array_in(value)) : 0;
    const npy_intp* const end = is_array ? PyArray_DIMS(array_in(value)) + axes : nullptr;
    const auto shape = content == Content::corners ? std::pair(8L, 3L) : std::pair(3L, 4L);
    if (axes >= 2 && std::pair(end[-2], end[-1]) == shape) return nb::borrow(value);
  } else {
    if (is_array) return nb::borrow(value);
    if (nb::object array = array_of_list<std::int64_t>(value.ptr()); array.is_valid()) return array;
    if (nb::object array = array_of_list<double>(value.ptr()); array.is_valid()) return array;
  }
  constexpr const char* contents[] = {"other", "box",     "moving_box", "point",
                                      "pose",  "corners", "projection"};
  const int index = static_cast<int>(content);
  return nb::borrow(call.convert_once("as_items", value, index, contents[index], call.is_smooth));
}

View<const char> read_array(nb::handle value, char letter, Axes axes, Content content, Shape* lead,
                            Call& call) {
  const bool may_widen = letter == 'f' && call.has_double();
  // A list that begins with one of Python's numbers is float64 at the narrowest.
  PyObject* first = value.ptr();
  for (int depth = 0; depth < 2 && is_list(first) && Py_SIZE(first) > 0; ++depth)
    first = PySequence_Fast_GET_ITEM(first, 0);
  call.needs_double |= may_widen && (PyFloat_CheckExact(first) || PyLong_CheckExact(first));
  if (may_widen && call.needs_double) return {};

  nb::object array = as_array(value, call, content);
  if (letter == 'i' && holds(array, 'l')) {
    if (const auto ids = narrowed(view_of(array, axes, content, lead, call), call)) return *ids;
  }
  if (may_widen && letter_in(array) != 'f' && letter_in(array) != 'e') {
    call.needs_double = true;
    return {};
  }
  if (!holds(array, letter)) array = cast(array, letter);
  return view_of(array, axes, content, lead, call);
}

View<const std::int32_t> marked_rows(View<const bool> mask, Call& call) {
  detail::Arguments("mask").count("rows", mask.rows());
  auto* const rows = static_cast<std::int32_t*>(call.allocate(sizeof(std::int32_t) * mask.rows()));
  std::int64_t count = 0;
  for (std::int32_t row = 0; row < mask.rows(); ++row) {
    rows[count] = row;  // with no branch, which a scan's masks would mispredict
    count += *mask.address(row) != 0 ? 1 : 0;
  }
  return {rows, count};
}

nb::object plain_array(const Memory& memory, char letter) {
  const bool is_shared = memory.owner != nullptr && memory.data != nullptr && !memory.shape.empty();
  nb::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, PyArray_DescrFromType(letter), static_cast<int>(memory.shape.size()),
      memory.shape.data(), nullptr, is_shared ? const_cast<void*>(memory.data) : nullptr,
      is_shared ? NPY_ARRAY_CARRAY : 0, nullptr));
  if (!is_shared) {
    if (memory.data != nullptr)
      std::memcpy(PyArray_DATA(array_in(array)), memory.data, PyArray_NBYTES(array_in(array)));
    return memory.shape.empty() ? nb::object(array[nb::tuple()]) : array;
  }

  using Owner = std::shared_ptr<const void>;
  nb::capsule owner(new Owner(memory.owner),
                    [](void* held) noexcept { delete static_cast<Owner*>(held); });
  if (PyArray_SetBaseObject(array_in(array), owner.release().ptr()) < 0) {
    throw nb::python_error();
  }
  return array;
}

nb::object result_array(const Memory& memory, char letter) {
  if (letter != 'i') return plain_array(memory, letter == 'B' ? '?' : letter);
  const auto* const numbers = static_cast<const std::int32_t*>(memory.data);
  if (memory.shape.empty()) return plain_array(memory, 'i').attr("astype")("int64");
  nb::object array = plain_array({nullptr, nullptr, memory.shape}, 'l');
  std::copy_n(numbers, PyArray_SIZE(array_in(array)),
              static_cast<std::int64_t*>(PyArray_DATA(array_in(array))));
  return array;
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

View<const char> read_items(nb::handle value, char letter, std::int64_t width, Call& call,
                            bool are_settings) {
  const bool rounds = are_settings && letter == 'f' && !holds(value, 'f');
  const nb::object array = rounds ? support("as_float32_settings")(value) : nb::borrow(value);
  const View<const char> view =
      read_array(array, letter, width == 1 ? Axes::table : Axes::rows,
                 width == width_of<Box<double>> ? Content::box : Content::other, nullptr, call);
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
  nb::object array = plain_array({nullptr, nullptr, {static_cast<npy_intp>(texts.size())}}, 'O');
  auto* const items = static_cast<PyObject**>(PyArray_DATA(array_in(array)));
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (row > 0 && texts[row] == texts[row - 1]) {
      items[row] = Py_NewRef(items[row - 1]);
      continue;
    }
    nb::object& object = objects[texts[row]];
    if (!object.is_valid()) object = Convert<std::string>::to(texts[row]);
    items[row] = Py_NewRef(object.ptr());
  }
  return array;
}

void widen_if_far(const Vector3<double>& place, Call& call) {
  constexpr double most_float_coordinate = 1000;  // metres, as in the program
  call.needs_double |=
      call.has_double() && std::hypot(place.x, place.y, place.z) > most_float_coordinate;
}

Column read_column(nb::handle value, Call& call, bool may_borrow) {
  const nb::object array = as_array(value, call);
  const auto read = [&](auto zero) {
    const auto values = Convert<View<const decltype(zero)>>::from(array, call);
    return may_borrow ? borrowed_column(values) : Column(values);
  };
  if (PyArray_ISFLOAT(array_in(array)))
    return casts_safely(array, 'f') ? read(float{}) : read(double{});
  if (casts_safely(array, 'B')) return read(std::uint8_t{});
  return casts_safely(array, 'i') ? read(std::int32_t{}) : read(std::int64_t{});
}

}  // namespace yawbox::python
