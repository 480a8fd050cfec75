#pragma once

// A plain struct becomes a dataclass, which holds its values itself, so that nothing can dangle.
// A long vector of small structs is one dataclass with an array for each field.
// A class with state of its own stays in C++, behind a capsule.

#include "binding/arrays.hpp"

namespace yawbox::python {

/// Specialised by the macros below.
template <class T>
struct Fields;
template <class T>
struct Native;

// In a build whose warnings are errors, a struct that has gained a field does not compile until
// that is listed. Otherwise a value would lose the field on its way through Python.
#ifdef YAWBOX_CHECK_FIELDS
#define YAWBOX_LISTS_EVERY_FIELD(Type, ...)                    \
  inline void lists_every_field(std::add_const_t<Type>& all) { \
    [[maybe_unused]] const auto& [__VA_ARGS__] = all;          \
  }
#else
#define YAWBOX_LISTS_EVERY_FIELD(Type, ...)
#endif

/// Without that check, which a struct with fields in its base cannot have.
#define YAWBOX_DERIVED_FIELDS(Type, name, kind, doc, ...)               \
  template <>                                                           \
  struct Fields<Type> : std::decay_t<Type> {                            \
    auto tied() { return std::tie(__VA_ARGS__); }                       \
    static constexpr RecordInfo info = {name, doc, #__VA_ARGS__, kind}; \
  }
#define YAWBOX_FIELDS(Type, name, kind, doc, ...) \
  YAWBOX_LISTS_EVERY_FIELD(Type, __VA_ARGS__)     \
  YAWBOX_DERIVED_FIELDS(Type, name, kind, doc, __VA_ARGS__)

/// A struct whose fields have defaults, and may be keywords of a function.
#define YAWBOX_OPTIONS(Type, doc, ...) YAWBOX_FIELDS(Type, #Type, Kind::options, doc, __VA_ARGS__)
/// A struct whose fields must all be given.
#define YAWBOX_RECORD(Type, doc, ...) YAWBOX_FIELDS(Type, #Type, Kind::record, doc, __VA_ARGS__)
/// One class for both precisions of a template. `KIND` is one of the two macros above.
#define YAWBOX_BOTH(KIND, Template, doc, ...) \
  KIND(Template<float>, doc, __VA_ARGS__);    \
  KIND(Template<double>, doc, __VA_ARGS__)

/// The struct's fields must be numbers, vectors, boxes, names or lists. As an argument, the first
/// is needed, and each other may be None for the struct's default.
#define YAWBOX_COLUMNS(Type, name, doc, ...) \
  YAWBOX_FIELDS(Type, name, Kind::columns, doc, __VA_ARGS__)

/// `changes` says whether calls change the object, and so must take turns.
#define YAWBOX_NATIVE(Type, is_changed, text)   \
  template <>                                   \
  struct Native<Type> {                         \
    static constexpr const char* name = #Type;  \
    static constexpr const char* doc = text;    \
    static constexpr bool changes = is_changed; \
  }

enum class Kind { options, record, columns };

struct RecordInfo {
  const char* type;  ///< as C++ spells it
  const char* doc;
  const char* fields;
  Kind kind;
};

/// Without namespaces and template arguments.
std::string class_name(std::string_view type);
/// Whether it is an instance of one of the dataclasses.
bool is_record(nb::handle value);
/// Notes the class for `describe`, and returns its annotation.
std::string describe_record(const RecordInfo& info, const std::vector<Annotation>& fields,
                            nb::handle defaults, Flow flow);

/// A struct's dataclass. The Python objects that it refers to are never released.
class RecordClass {
 public:
  explicit RecordClass(const RecordInfo& info);

  /// Not valid for a struct that is only ever keywords, or until generate.py has written it.
  nb::handle type();
  /// A tuple with a value for each field, from an instance, a mapping or a sequence.
  nb::object values_of(nb::handle value, const char* unused);
  /// Passes over `__post_init__`, since what the library returns needs no check.
  nb::object make(const nb::tuple& values);
  /// ".name", for messages.
  std::string path(std::size_t index) const { return '.' + std::string(fields[index]); }

  std::vector<std::string_view> fields;

 private:
  PyObject* attribute(std::size_t index) const {
    return PyTuple_GET_ITEM(attributes_.ptr(), index);
  }

  std::string name_;
  nb::handle type_, attributes_;
};

template <class T>
RecordClass& class_of() {
  static RecordClass own(Fields<T>::info);
  return own;
}

/// Specialised for a struct that takes a mapping or another record with these keys beside its own.
template <class T>
inline constexpr const char* unused_keys = "";

template <class T>
using Tied = decltype(std::declval<Fields<T>>().tied());
template <class T>
inline constexpr std::size_t field_count = std::tuple_size_v<Tied<T>>;

template <class T>
struct Convert<T, std::enable_if_t<Fields<T>::info.kind != Kind::columns>> {
  static bool recognises(nb::handle value) { return is_mapping(value) || is_record(value); }
  static T from(nb::handle value, Call& call) {
    Fields<T> record{};
    RecordClass& own = class_of<T>();
    const nb::object values = own.values_of(value, unused_keys<T>);
    std::size_t index = 0;
    const auto read = [&](auto& field) {
      call.field = own.fields[index];
      field =
          Convert<std::decay_t<decltype(field)>>::from(PyTuple_GET_ITEM(values.ptr(), index), call);
      ++index;
    };
    in_part([&] { return own.path(index); }, call,
            [&] { std::apply([&](auto&... fields) { (read(fields), ...); }, record.tied()); });
    return std::move(record);
  }

  static nb::object to(T value) { return class_of<T>().make(tuple_of(std::move(value))); }

  static std::string annotation(Flow flow) {
    nb::object defaults = nb::none();
    if constexpr (Fields<T>::info.kind == Kind::options) defaults = tuple_of(T{});
    return describe_record(Fields<T>::info, annotations(static_cast<Tied<T>*>(nullptr)), defaults,
                           flow);
  }

 private:
  static nb::tuple tuple_of(T value) {
    Fields<T> record{std::move(value)};
    return std::apply(
        [](auto&... fields) { return nb::make_tuple(to_python(std::move(fields))...); },
        record.tied());
  }

  template <class... Field>
  static std::vector<Annotation> annotations(std::tuple<Field&...>*) {
    return {Convert<Field>::annotation...};
  }
};

template <class Row, std::size_t index>
struct FieldColumn {
  using Item = std::decay_t<std::tuple_element_t<index, Tied<Row>>>;
  /// A flag as a mask has it, and a small integer as an index.
  using Widened = std::conditional_t<std::is_integral_v<Item>, std::int64_t, Item>;
  using Values = std::vector<std::conditional_t<std::is_same_v<Item, bool>, std::uint8_t, Widened>>;

  /// Names and lists are converted one by one.
  static constexpr bool is_listed = std::is_enum_v<Item> || !std::is_trivially_copyable_v<Item>;

  static void read(nb::handle columns, std::vector<Fields<Row>>& rows, Call& call) {
    const nb::handle column = PyTuple_GET_ITEM(columns.ptr(), index);
    if (index > 0 && column.is_none()) return;
    const auto take = [&](std::int64_t count, const auto& item_of) {
      if (index == 0) rows.resize(count);
      require_list(count, 1, static_cast<std::int64_t>(rows.size()));
      for (std::int64_t row = 0; row < count; ++row)
        std::get<index>(rows[row].tied()) = item_of(row);
    };
    if constexpr (is_listed) {
      const Values items = ConvertList<Item>::from(column, call);
      take(static_cast<std::int64_t>(items.size()), [&](std::int64_t row) { return items[row]; });
    } else {
      const auto view = read_items(column, letter_of<ScalarIn<Item>>, width_of<Item>, call);
      take(view.rows(), [&](std::int64_t row) { return item_at<Item>(view, row); });
    }
  }

  static nb::object gather(std::vector<Fields<Row>>& rows) {
    Values values(rows.size());
    auto value = values.begin();
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
    for (Fields<Row>& row : rows) *value++ = std::move(std::get<index>(row.tied()));
    return to_python(std::move(values));
  }

  static std::string annotation(Flow flow) {
    if (std::is_enum_v<Item> && flow == Flow::out) return "Texts";
    return Convert<Values>::annotation(flow) + (index > 0 && flow == Flow::in ? " | None" : "");
  }
};

template <class Row, class Indices = std::make_index_sequence<field_count<Row>>>
struct ConvertColumns;

template <class Row, std::size_t... index>
struct ConvertColumns<Row, std::index_sequence<index...>> {
  static std::vector<Row> from(nb::handle value, Call& call) {
    const nb::object columns = class_of<Row>().values_of(value, unused_keys<Row>);
    std::vector<Fields<Row>> rows;
    std::size_t field = 0;
    in_part([&] { return class_of<Row>().path(field); }, call,
            [&] { ((FieldColumn<Row, index>::read(columns, rows, call), ++field), ...); });
    return {rows.begin(), rows.end()};
  }
  static nb::object to(std::vector<Row> values) {
    std::vector<Fields<Row>> rows;
    rows.reserve(values.size());
    for (Row& value : values) rows.push_back({std::move(value)});
    return class_of<Row>().make(nb::make_tuple(FieldColumn<Row, index>::gather(rows)...));
  }
  static std::string annotation(Flow flow) {
    const nb::tuple defaults = nb::make_tuple(nb::handle(index == 0 ? Py_Ellipsis : Py_None)...);
    return describe_record(Fields<Row>::info, {FieldColumn<Row, index>::annotation...}, defaults,
                           flow);
  }
};

template <class Row>
struct ConvertVector<Row, std::enable_if_t<Fields<Row>::info.kind == Kind::columns>>
    : ConvertColumns<Row> {};

template <class T>
struct ConvertNative {
  struct Held {
    T value;
    Guard guard{};
  };

  static T& from(nb::handle value, Call& call) {
    const nb::object capsule = nb::getattr(value, "_native", nb::none());
    if (PyCapsule_IsValid(capsule.ptr(), Native<T>::name) == 0) {
      support("refuse")(value, annotation_of_class().c_str());
    }
    call.keep(capsule);
    Held& held = *static_cast<Held*>(PyCapsule_GetPointer(capsule.ptr(), Native<T>::name));
    if (Native<T>::changes) call.use(held.guard);
    return held.value;
  }

  static nb::object to(T value) {
    const nb::capsule capsule(new Held{std::move(value)}, Native<T>::name,
                              [](void* held) noexcept { delete static_cast<Held*>(held); });
    return support("make_native")(class_name(Native<T>::name).c_str(), capsule);
  }

  static std::string annotation(Flow) {
    std::string name = class_name(Native<T>::name);
    described_classes()[name.c_str()] = nb::make_tuple(Native<T>::doc);
    return name;
  }

 private:
  static std::string annotation_of_class() { return "a yawbox." + class_name(Native<T>::name); }
};

template <class T>
struct Convert<T, std::enable_if_t<Native<T>::name != nullptr>> : ConvertNative<T> {};

YAWBOX_NATIVE(Workspace, true,
              "Scratch memory, a SIMD tier and a thread count. It serves one call at a time.\n\n"
              "Without one, a call uses one thread and the best tier.");

template <>
struct Convert<Workspace> : ConvertNative<Workspace> {
  static Workspace& from(nb::handle value, Call& call) {
    return value.is_none() ? call.workspace() : ConvertNative::from(value, call);
  }
};

}  // namespace yawbox::python
