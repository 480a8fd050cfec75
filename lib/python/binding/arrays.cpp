#include "binding/arrays.hpp"

#include <nanobind/ndarray.h>

#include <functional>
#include <numeric>
#include <unordered_map>

namespace yawbox::python {
namespace {

/// The buffer of a plain NumPy array, which is the only kind to take the short way.
const Py_buffer* plain_buffer(nb::handle value, Call& call) {
  static const nb::handle ndarray = nb::object(support("np").attr("ndarray")).release();
  return value.type().is(ndarray) ? &call.buffer_of(value) : nullptr;
}

bool holds(const Py_buffer* buffer, char letter) {
  return buffer != nullptr && buffer->format[0] == letter && buffer->format[1] == '\0';
}

[[noreturn]] void refuse_shape(const Py_buffer& buffer, const char* expected) {
  std::string actual;
  for (int axis = 0; axis < buffer.ndim; ++axis) {
    actual += (axis == 0 ? "" : ", ") + std::to_string(buffer.shape[axis]);
  }
  throw Error(std::string("must have the shape ") + expected + ", but has (" + actual +
              (buffer.ndim == 1 ? ",)" : ")"));
}

/// The number of axes at the end that belong to one item.
int item_axes(const Py_buffer& buffer, Axes axes) {
  const int count = buffer.ndim;
  if (axes == Axes::numbers || (count == 1 && buffer.shape[0] == 0)) return 0;
  if (axes == Axes::table) {
    if (count > 2) refuse_shape(buffer, "(N,) or (N, C)");
    return count == 2 ? 1 : 0;
  }
  if (axes == Axes::matrices) {
    if (count < 2) refuse_shape(buffer, "(..., R, C)");
    return 2;
  }
  // A long list is more likely many items, flattened, than one.
  if (count == 0 || (count == 1 && buffer.shape[0] > max_plain_columns) ||
      (count > 2 && axes == Axes::rows)) {
    refuse_shape(buffer, axes == Axes::rows ? "(N, C), or (C,) for one item" : "(..., C)");
  }
  return 1;
}

std::int64_t size_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

nb::dlpack::dtype dtype_of(char letter) {
  switch (letter) {
    case 'f':
      return nb::dtype<float>();
    case 'd':
      return nb::dtype<double>();
    case 'i':
      return nb::dtype<std::int32_t>();
    case 'l':
      return nb::dtype<std::int64_t>();
    case 'B':
      return nb::dtype<std::uint8_t>();
    default:
      return nb::dtype<bool>();
  }
}

}  // namespace

View<const char> read_array(nb::handle value, char letter, Axes axes, Shape& lead, Call& call) {
  const bool may_widen = letter == 'f' && call.has_double();
  const Py_buffer* buffer = plain_buffer(value, call);
  if (may_widen && (call.needs_double || holds(buffer, 'd'))) {
    call.needs_double = true;
    return {};
  }
  if (!holds(buffer, letter)) {
    const nb::object array = support("as_typed")(value, nb::str(&letter, 1), may_widen);
    if (array.is_none()) {
      call.needs_double = true;
      return {};
    }
    buffer = &call.buffer_of(array);
  }

  const int lead_axes = buffer->ndim - item_axes(*buffer, axes);
  lead.assign(buffer->shape, buffer->shape + lead_axes);
  if (lead_axes > 1 || buffer->ndim - lead_axes > 1) {
    const std::int64_t cols = size_of({buffer->shape + lead_axes, buffer->shape + buffer->ndim});
    buffer = &call.buffer_of(nb::handle(buffer->obj).attr("reshape")(size_of(lead), cols));
    return {buffer->buf, buffer->shape[0], cols, buffer->strides[0], buffer->strides[1]};
  }
  const bool has_rows = lead_axes == 1, has_cols = buffer->ndim > lead_axes;
  const std::int64_t cols = has_cols ? buffer->shape[lead_axes] : 1;
  const std::int64_t col_stride = has_cols ? buffer->strides[lead_axes] : buffer->itemsize;
  return {buffer->buf, has_rows ? buffer->shape[0] : 1, cols,
          has_rows ? buffer->strides[0] : cols * col_stride, col_stride};
}

nb::object plain_array(const Memory& memory, char letter) {
  using Owner = std::shared_ptr<const void>;
  const nb::capsule owner(new Owner(memory.owner),
                          [](void* held) noexcept { delete static_cast<Owner*>(held); });
  static std::max_align_t nothing;  // NumPy wants an address even for an empty array
  void* data = memory.data != nullptr ? const_cast<void*>(memory.data) : &nothing;
  const std::vector<std::size_t> shape(memory.shape.begin(), memory.shape.end());
  nb::object array =
      nb::ndarray<nb::numpy>(data, shape.size(), shape.data(), owner, nullptr, dtype_of(letter))
          .cast(nb::rv_policy::reference);
  if (shape.empty()) return array[nb::tuple()];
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
      read_array(value, letter, width == 1 ? Axes::table : Axes::rows, lead, call);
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
