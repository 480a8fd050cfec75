#pragma once

// `def` gives Python a function of C++ types. Its arguments are converted, it runs without the GIL,
// and its result is converted. generate.py writes the Python function, and its stub, around that.
//
// The signature is Python's, with a name for each C++ parameter, and with these additions:
//
// - `**options` spreads the fields of a struct into keywords, with the struct's defaults.
// - A last parameter `Workspace&` that has no name becomes the keyword `workspace`.
// - `Class.name(self, ...)` is a method, or without `self` a static one, and "property " may go
//   before it. `Class.__init__` returns the object, and `Class.__post_init__` a checked copy.
// - "constant " before a function of no arguments makes its result a value of the module.
// - "broadcast " before a name gives the first two arrays the same leading axes, as NumPy would.
// - "batches " before a name passes `preds`, `target` and `class_names` through _batches.py.

#include "binding/arrays.hpp"
#include "binding/classes.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/eigen/arrays.hpp"

namespace yawbox::python {

template <class T>
struct Convert<Array1<T>> : ConvertAs<Array1<T>, Array<T>> {
  static Array<T> pack(Array1<T> list) {
    const Shape shape{list.rows()};
    return shaped(std::move(list), shape);
  }
};

template <class T>
struct Convert<Array2<T>> : ConvertAs<Array2<T>, Array<T>> {
  static Array<T> pack(Array2<T> table) {
    const Shape shape{table.rows(), table.cols()};
    return shaped(std::move(table), shape);
  }
};

using Ids = View<const std::int32_t>;

/// Row numbers. A mask, which would pass for rows 0 and 1, stands for the rows that it marks.
struct RowList {
  Ids among(std::int64_t count) const {
    if (!mask_size || *mask_size == count) return rows;
    throw Error("there is a mask of " + std::to_string(*mask_size) + " entries for " +
                std::to_string(count) + " rows");
  }

  Ids rows;
  std::optional<std::int64_t> mask_size;
};
template <>
struct Convert<RowList> {
  static RowList from(nb::handle value, Call& call) {
    const nb::object array = as_array(value, call);
    if (letter_in(array) == 'B')
      throw Error(
          "is uint8, so it may be a mask or row numbers: pass its .astype(bool) or .astype(int)");
    if (letter_in(array) != '?') return {Convert<Ids>::from(array, call), {}};
    const auto mask = Convert<Numbers<bool>>::from(array, call);
    return {marked_rows(mask, call), mask.rows()};
  }
  static std::string annotation(Flow) { return "ArrayLike"; }
};

/// A `dtype` argument, which asks for the double form as an array would.
template <class T>
struct Precision {};
template <class T>
struct Convert<Precision<T>> {
  static Precision<T> from(nb::handle value, Call& call) {
    Convert<View<const T>>::from(support("empty_reals")(value), call);
    return {};
  }
  static std::string annotation(Flow) { return "npt.DTypeLike"; }
};

/// A table with a row for each item of an argument whose other axes are `lead`.
template <class T>
Array<T> with_lead(Array2<T> rows, const Shape& lead) {
  const Shape shape = lead + Shape{rows.cols()};
  return shaped(std::move(rows), shape);
}

/// For arguments whose rows go together. The library sees only their number.
inline void require_same_axes(const char* function, const Shape& a, const Shape& b) {
  if (a == b || a.size() <= 1 || b.size() <= 1) return;
  throw Error::misuse(function, detail::concat("the leading axes (", detail::join(a), ") and (",
                                               detail::join(b), ") must be the same"));
}

template <class Result>
inline constexpr bool is_smooth = false;
template <class T>
inline constexpr bool is_smooth<Array<T>> = std::is_floating_point_v<T>;
template <class... Ts>
inline constexpr bool is_smooth<std::tuple<Ts...>> = (is_smooth<Ts> && ...);

template <class Result, class... Parameters>
struct Invoker {
  template <class Parameter>
  static decltype(auto) read(PyObject* const* arguments, Call& call) {
    ++call.argument;
    return Convert<std::decay_t<Parameter>>::from(arguments[call.argument], call);
  }

  static nb::object invoke(Form::Function erased, [[maybe_unused]] PyObject* const* arguments,
                           Call& call) {
    call.is_smooth = is_smooth<Result>;
    std::tuple<decltype(read<Parameters>(arguments, call))...> values{
        read<Parameters>(arguments, call)...};
    if (call.needs_double) return {};
    call.argument = -1;
    const auto run = [&] {
      const Call::Running running(call);
      return std::apply(reinterpret_cast<Result (*)(Parameters...)>(erased), std::move(values));
    };
    if constexpr (std::is_void_v<Result>) {
      run();
      return nb::none();
    } else {
      return to_python(run());
    }
  }

  static std::vector<std::string> annotations() {
    return annotate({&Convert<std::decay_t<Parameters>>::annotation...},
                    &Convert<Result>::annotation);
  }
};

template <class Result, class... Parameters>
void def(const char* signature, const char* doc, Result (*function)(Parameters...)) {
  using Typed = Invoker<Result, Parameters...>;
  define(signature, doc,
         {reinterpret_cast<Form::Function>(function), Typed::invoke, Typed::annotations,
          sizeof...(Parameters)});
}

template <class Lambda>
void def(const char* signature, const char* doc, const Lambda& lambda) {
  def(signature, doc, +lambda);
}

void bind_boxes();
void bind_detection();
void bind_objects();
void bind_scenes(nb::module_& module);
void bind_evaluation();
void bind_files();
void bind_replay();

}  // namespace yawbox::python
