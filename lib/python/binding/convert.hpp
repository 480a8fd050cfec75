#pragma once

// How each C++ type comes from Python, goes to it, and is annotated. A `Convert<T>` has:
//
//     static T from(nb::handle value, Call& call);   // throws, with the cause
//     static nb::object to(T value);
//     static std::string annotation(Flow flow);

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "binding/call.hpp"
#include "yawbox/error.hpp"
#include "yawbox/names.hpp"

namespace yawbox::python {

/// An argument may be of more types than a result is.
enum class Flow { in, out };

template <class T, class = void>
struct Convert;

using Annotation = std::string (*)(Flow);
/// Those of a function's parameters, and then of its result.
std::vector<std::string> annotate(std::initializer_list<Annotation> parameters, Annotation result);

template <class T>
nb::object to_python(T value) {
  return Convert<T>::to(std::move(value));
}

inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// Whether it is a `collections.abc.Mapping`. A pandas row has keys, but is none.
inline bool is_mapping(nb::handle value) {
  return PyType_HasFeature(Py_TYPE(value.ptr()), Py_TPFLAGS_MAPPING) != 0;
}

/// A list or a tuple. One record or mapping stands for a list of one.
nb::object as_list(nb::handle value, Call& call);
/// A copy of any mapping.
nb::dict as_dict(nb::handle value);

/// Runs `read` on a part of an argument. If that throws, the call learns where. `where` is a text,
/// or a function that makes it only then.
template <class Where, class Read>
auto in_part(const Where& where, Call& call, const Read& read) {
  try {
    return read();
  } catch (const std::exception&) {
    if constexpr (std::is_invocable_v<Where>) {
      call.path.insert(0, where());
    } else {
      call.path.insert(0, where);
    }
    throw;
  }
}

template <class T, class Where>
T from_part(nb::handle value, const Where& where, Call& call) {
  return in_part(where, call, [&] { return Convert<T>::from(value, call); });
}

template <>
struct Convert<bool> {
  static bool from(nb::handle value, Call&) {
    if (PyBool_Check(value.ptr())) return value.ptr() == Py_True;
    return support("as_flag")(value).ptr() == Py_True;
  }
  static nb::object to(bool value) { return nb::bool_(value); }
  static std::string annotation(Flow) { return "bool"; }
};

template <class T>
struct Convert<T, std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>>> {
  static T from(nb::handle value, Call&) {
    using Range = std::numeric_limits<T>;
    T result{};
    if (nb::try_cast(checked(PyNumber_Index(value.ptr())), result)) return result;
    throw Error("must be from " + std::to_string(Range::min()) + " to " +
                std::to_string(Range::max()) + ", but is " + nb::str(value).c_str());
  }
  static nb::object to(T value) { return nb::cast(value); }
  static std::string annotation(Flow) { return "int"; }
};

/// A threshold or another setting takes the precision of the arrays, as a number does in NumPy.
template <class T>
struct Convert<T, std::enable_if_t<std::is_floating_point_v<T>>> {
  static T from(nb::handle value, Call&) {
    const double wide = PyFloat_AsDouble(value.ptr());
    if (wide == -1 && PyErr_Occurred()) throw nb::python_error();
    if (std::isfinite(wide) && std::abs(wide) > std::numeric_limits<T>::max()) {
      throw Error(nb::str(value).c_str() + std::string(" does not fit float32"));
    }
    return static_cast<T>(wide);
  }
  static nb::object to(T value) { return nb::float_(static_cast<double>(value)); }
  static std::string annotation(Flow) { return "float"; }
};

inline std::string bytes_of(const nb::object& bytes) {
  return {PyBytes_AsString(bytes.ptr()), static_cast<std::size_t>(PyBytes_Size(bytes.ptr()))};
}

/// Bytes that are not UTF-8 survive the round trip.
template <>
struct Convert<std::string> {
  static std::string from(nb::handle value, Call&) {
    if (PyUnicode_CheckExact(value.ptr()) && PyUnicode_IS_COMPACT_ASCII(value.ptr())) {
      return {static_cast<const char*>(PyUnicode_DATA(value.ptr())), nb::len(value)};
    }
    const nb::object text =
        PyUnicode_Check(value.ptr()) ? nb::borrow(value) : support("as_text")(value);
    return bytes_of(checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape")));
  }
  static nb::object to(std::string_view text) {
    const auto size = static_cast<Py_ssize_t>(text.size());
    return checked(PyUnicode_DecodeUTF8(text.data(), size, "surrogateescape"));
  }
  static std::string annotation(Flow) { return "str"; }
};

struct Path : std::string {};

template <>
struct Convert<Path> {
  static Path from(nb::handle value, Call&) { return {bytes_of(support("as_path")(value))}; }
  static nb::object to(const Path& path) {
    return checked(PyUnicode_DecodeFSDefault(path.c_str()));
  }
  static std::string annotation(Flow) { return "str | os.PathLike[str]"; }
};

/// "'a', 'b'": the enumerators, and if asked their short names too.
std::string list_names(std::initializer_list<EnumName> names, bool with_short);

/// An enumeration is a string.
template <class E>
struct Convert<E, std::enable_if_t<std::is_enum_v<E>>> {
  static bool recognises(nb::handle value) {
    return find_named<E>(nb::str(value).c_str()).has_value();
  }
  static E from(nb::handle value, Call& call) {
    if (const auto found = find_named<E>(Convert<std::string>::from(value, call))) return *found;
    throw Error("must be one of " + list_names(enum_names<E>, false) + ", but is " +
                nb::repr(value).c_str());
  }
  static nb::object to(E value) { return Convert<std::string>::to(name_of(value)); }
  static std::string annotation(Flow flow) {
    return "Literal[" + list_names(enum_names<E>, flow == Flow::in) + "]";
  }
};

template <class T>
struct Convert<std::optional<T>> {
  static std::optional<T> from(nb::handle value, Call& call) {
    if (value.is_none()) return std::nullopt;
    return Convert<T>::from(value, call);
  }
  static nb::object to(std::optional<T> value) {
    return value ? to_python(std::move(*value)) : nb::none();
  }
  static std::string annotation(Flow flow) { return Convert<T>::annotation(flow) + " | None"; }
};

template <class T>
struct ConvertList {
  static bool recognises(nb::handle value) {
    return (PyList_Check(value.ptr()) || PyTuple_Check(value.ptr())) && nb::len(value) > 0 &&
           Convert<T>::recognises(nb::object(value[0]));
  }
  static std::vector<T> from(nb::handle value, Call& call) {
    std::vector<T> items;
    const nb::object list = as_list(value, call);
    items.reserve(nb::len(list));
    const auto where = [&] { return '[' + std::to_string(items.size()) + ']'; };
    // By position, since other threads may change the list while an item is converted.
    while (items.size() < nb::len(list))
      items.push_back(from_part<T>(nb::object(list[items.size()]), where, call));
    return items;
  }
  static nb::object to(std::vector<T> items) {
    nb::list list;
    for (T& item : items) list.append(to_python(std::move(item)));
    return std::move(list);
  }
  static std::string annotation(Flow flow) {
    return (flow == Flow::in ? "Iterable[" : "list[") + Convert<T>::annotation(flow) + "]";
  }
};

/// A vector is a list, unless its items are numbers, names or a table's rows.
template <class T, class = void>
struct ConvertVector : ConvertList<T> {};
template <class T>
struct Convert<std::vector<T>> : ConvertVector<T> {};

/// A mapping, with `read(item)` for each value.
template <class Key, class Read>
auto read_map(nb::handle value, Call& call, const Read& read) {
  std::map<Key, decltype(read(value))> map;
  for (const auto entry : as_dict(value)) {
    in_part([&] { return '[' + std::string(nb::repr(entry.first).c_str()) + ']'; }, call,
            [&] { map.emplace(Convert<Key>::from(entry.first, call), read(entry.second)); });
  }
  return map;
}

template <class Key, class T>
struct Convert<std::map<Key, T>> {
  static bool recognises(nb::handle value) {
    return is_mapping(value) &&
           (support("has_text_keys")(value).ptr() == Py_True) == std::is_same_v<Key, std::string>;
  }
  static std::map<Key, T> from(nb::handle value, Call& call) {
    return read_map<Key>(value, call,
                         [&](nb::handle item) { return Convert<T>::from(item, call); });
  }
  static nb::object to(std::map<Key, T> map) {
    nb::dict dict;
    for (auto& [key, item] : map) dict[to_python(key)] = to_python(std::move(item));
    return std::move(dict);
  }
  static std::string annotation(Flow flow) {
    return (flow == Flow::in ? "Mapping[" : "dict[") + Convert<Key>::annotation(flow) + ", " +
           Convert<T>::annotation(flow) + "]";
  }
};

/// As an argument it is the first alternative, unless another `recognises` the value.
template <class First, class... Others>
struct Convert<std::variant<First, Others...>> {
  using Variant = std::variant<First, Others...>;

  static Variant from(nb::handle value, Call& call) {
    std::optional<Variant> result;
    const bool is_other = ((Convert<Others>::recognises(value) &&
                            (result.emplace(Convert<Others>::from(value, call)), true)) ||
                           ...);
    return is_other ? std::move(*result) : Variant(Convert<First>::from(value, call));
  }
  static nb::object to(Variant value) {
    return std::visit([](auto& held) { return to_python(std::move(held)); }, value);
  }
  static std::string annotation(Flow flow) {
    return Convert<First>::annotation(flow) + ((" | " + Convert<Others>::annotation(flow)) + ...);
  }
};

template <class... Ts>
struct Convert<std::tuple<Ts...>> {
  static nb::object to(std::tuple<Ts...> values) {
    return std::apply([](Ts&... each) { return nb::make_tuple(to_python(std::move(each))...); },
                      values);
  }
  static std::string annotation(Flow flow) {
    return "tuple[" + ((", " + Convert<Ts>::annotation(flow)) + ...).substr(2) + "]";
  }
};

/// A callback, which the library calls on the caller's thread.
template <class... Ts>
struct Convert<std::function<void(Ts...)>> {
  static std::function<void(Ts...)> from(nb::handle value, Call& call) {
    if (value.is_none()) return {};
    if (PyCallable_Check(value.ptr()) == 0) support("refuse")(value, "a function");
    call.keep(value);
    return [value](Ts... arguments) {
      const nb::gil_scoped_acquire gil;
      value(to_python(arguments)...);
    };
  }
  static nb::object to(const std::function<void(Ts...)>&) { return nb::none(); }
  static std::string annotation(Flow) {
    const std::string takes = ((", " + Convert<std::decay_t<Ts>>::annotation(Flow::out)) + ...);
    return "Callable[[" + takes.substr(2) + "], object] | None";
  }
};

template <>
struct Convert<void> {
  static std::string annotation(Flow) { return "None"; }
};

/// For a type that Python sees as another. `Own` adds `pack` (to `Seen`), `unpack`, or both.
template <class T, class Seen, class Own = Convert<T>>
struct ConvertAs {
  static T from(nb::handle value, Call& call) {
    return Own::unpack(Convert<Seen>::from(value, call));
  }
  static nb::object to(T value) { return to_python<Seen>(Own::pack(std::move(value))); }
  static std::string annotation(Flow flow) { return Convert<Seen>::annotation(flow); }
};

}  // namespace yawbox::python
