// What the templates of the bindings share: calling, errors, and describing the module.

#include "binding/call.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "binding/classes.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/error.hpp"

namespace yawbox::python {
namespace {

struct Definition {
  const char* signature;
  const char* doc;
  Form first;
  Form second;
};

std::vector<Definition> definitions;
nb::handle support_module;

[[noreturn]] void raise(nb::handle error) {
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

/// For a message, which must be printable whatever bytes a file has.
nb::object text_of(std::string_view text) {
  const auto size = static_cast<Py_ssize_t>(text.size());
  return checked(PyUnicode_DecodeUTF8(text.data(), size, "replace"));
}

std::string as_keyword(std::string_view option, std::string_view value) {
  return nb::str(support("as_keyword")(text_of(option), text_of(value))).c_str();
}

nb::object python_error_of(const Error& error) {
  const std::string message = error.message(as_keyword);
  if (error.kind() != ErrorKind::system) return nb::handle(PyExc_ValueError)(text_of(message));
  // Python chooses the subclass by the code, and prints the path itself.
  const std::string problem = message.substr(error.path().size() + std::strlen(": "));
  return nb::handle(PyExc_OSError)(error.code(), text_of(problem), to_python(Path{error.path()}));
}

nb::object run(const Definition& definition, const nb::args& arguments) {
  if (arguments.size() != definition.first.arity) throw nb::type_error(definition.signature);
  Call call(definition.second.function != nullptr);
  const auto invoke = [&](const Form& form) {
    return form.invoke(form.function, PySequence_Fast_ITEMS(arguments.ptr()), call);
  };
  const auto argument_error = [&](nb::handle cause) {
    return support("argument_error")(definition.signature, call.argument, text_of(call.path),
                                     cause);
  };
  try {
    if (nb::object result = invoke(definition.first); result.is_valid()) return result;
    call.start_double_form();
    return invoke(definition.second);
  } catch (const nb::python_error& error) {
    const bool is_bad_value = error.matches(PyExc_ValueError) || error.matches(PyExc_TypeError) ||
                              error.matches(PyExc_OverflowError);
    if (call.argument >= 0 && is_bad_value) raise(argument_error(error.value()));
    throw;
  } catch (const Error& error) {
    const nb::object cause = python_error_of(error);
    raise(call.argument < 0 ? cause : argument_error(cause));
  }
}

nb::tuple describe() {
  nb::list functions;
  for (const Definition& definition : definitions) {
    nb::list annotations;
    for (const std::string& text : definition.first.annotations()) annotations.append(text.c_str());
    functions.append(nb::make_tuple(definition.signature, definition.doc, annotations));
  }
  return nb::make_tuple(functions, described_classes());
}

}  // namespace

void warn(const Error& doubt) {
  const nb::gil_scoped_acquire gil;
  support("warn")(text_of(doubt.message(as_keyword)));
}

nb::object support(const char* name) { return support_module.attr(name); }

void Call::start_double_form() {
  has_double_ = needs_double = false;
  argument = -1;
  guards_.clear();
}

nb::object as_list(nb::handle value, Call& call) {
  const bool is_plain = PyList_CheckExact(value.ptr()) || PyTuple_CheckExact(value.ptr());
  return nb::borrow(is_plain ? value : call.convert_once("as_list", value, -1));
}

nb::dict as_dict(nb::handle value) {
  return nb::borrow<nb::dict>(PyDict_CheckExact(value.ptr()) ? checked(PyDict_Copy(value.ptr()))
                                                             : support("as_dict")(value));
}

void Call::use(Guard& guard) {
  if (guard.user == std::this_thread::get_id()) {
    throw Error("is in use by the call whose callback this is");
  }
  guards_.push_back(&guard);
}

// No deadlock: `self` always comes before the workspace, and nothing else has a guard.
Call::Running::Running(const Call& call) : thread_(PyEval_SaveThread()), call_(call) {
  for (Guard* guard : call_.guards_) {
    guard->mutex.lock();
    guard->user = std::this_thread::get_id();
  }
}

Call::Running::~Running() {
  for (Guard* guard : call_.guards_) {
    guard->user = std::thread::id();
    guard->mutex.unlock();
  }
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // Python ends a daemon thread at exit by unwinding it, which would abort the process here.
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

void define(const char* signature, const char* doc, const Form& form) {
  for (Definition& known : definitions) {
    if (std::strcmp(known.signature, signature) != 0) continue;
    known.second = form;
    return;
  }
  definitions.push_back({signature, doc, form, {}});
}

void publish(nb::module_& module) {
  support_module = nb::module_::import_("yawbox._support").release();
  for (const Definition& definition : definitions) {
    std::string name(definition.signature, std::strcspn(definition.signature, "("));
    name.erase(0, name.find(' ') + 1);
    std::replace(name.begin(), name.end(), '.', '_');
    module.def(name.c_str(), [&](const nb::args& arguments) { return run(definition, arguments); });
  }
  module.def("describe", describe);
}

std::vector<std::string> annotate(std::initializer_list<Annotation> parameters, Annotation result) {
  std::vector<std::string> all;
  for (const Annotation parameter : parameters) all.push_back(parameter(Flow::in));
  all.push_back(result(Flow::out));
  return all;
}

std::string list_names(std::initializer_list<EnumName> names, bool with_short) {
  std::vector<std::string_view> all;
  for (const EnumName& name : names) {
    all.emplace_back(name.full);
    if (with_short && all.back() != name.brief) all.emplace_back(name.brief);
    if (with_short && all.back() == "3d") {
      all.emplace_back(std::string_view(name.full) == "iou3d" ? "box3d" : "iou3d");
    }
  }
  return '\'' + detail::join(all, "', '") + '\'';
}

std::string class_name(std::string_view type) {
  type = type.substr(0, type.find('<'));
  return std::string(type.substr(type.rfind(':') + 1));
}

RecordClass::RecordClass(const RecordInfo& info) : name_(class_name(info.type)) {
  for (std::string_view rest = info.fields; !rest.empty();) {
    fields.push_back(rest.substr(0, rest.find(',')));
    rest.remove_prefix(std::min(rest.size(), fields.back().size() + std::strlen(", ")));
  }
}

nb::handle RecordClass::type() {
  if (type_.is_valid()) return type_;
  const nb::object found = support("classes").attr("get")(name_.c_str());
  if (found.is_none()) return {};
  attributes_ = support("stored_names")(found).release();
  return type_ = found.inc_ref();
}

nb::object RecordClass::values_of(nb::handle value, const char* unused) {
  const auto count = static_cast<Py_ssize_t>(fields.size());
  const auto is_complete = [&](nb::handle values) {
    return PyTuple_CheckExact(values.ptr()) && PyTuple_GET_SIZE(values.ptr()) == count;
  };
  nb::object record = nb::borrow(value);
  if (is_complete(record)) return record;
  if (PyDict_CheckExact(value.ptr()) && *unused == 0 && type().is_valid()) {
    record = checked(PyObject_Call(type_.ptr(), nb::tuple().ptr(), value.ptr()));
  }
  if (!record.type().is(type())) {
    nb::object values = support("values_of")(name_.c_str(), value, unused);
    if (!is_complete(values)) throw Error("has other fields");
    return values;
  }
  nb::object values = checked(PyTuple_New(count));
  for (Py_ssize_t k = 0; k < count; ++k) {
    nb::object item = checked(PyObject_GetAttr(record.ptr(), attribute(k)));
    PyTuple_SET_ITEM(values.ptr(), k, item.release().ptr());
  }
  return values;
}

nb::object RecordClass::make(const nb::tuple& values) {
  if (!type().is_valid()) return support("stand_in")(name_.c_str(), values);
  nb::object record = checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type_.ptr()), 0));
  for (std::size_t k = 0; k < fields.size(); ++k) nb::setattr(record, attribute(k), values[k]);
  return record;
}

bool is_record(nb::handle value) {
  return PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject*>(support("Record").ptr()));
}

std::string describe_record(const RecordInfo& info, const std::vector<Annotation>& fields,
                            nb::handle defaults, Flow flow) {
  nb::list annotations;
  for (const Annotation field : fields) {
    annotations.append(nb::make_tuple(field(Flow::in).c_str(), field(Flow::out).c_str()));
  }
  const std::string name = class_name(info.type);
  described_classes()[name.c_str()] = nb::make_tuple(info.doc, info.fields, annotations, defaults);
  return flow == Flow::in ? name + " | Fields" : name;
}

nb::dict described_classes() {
  static const nb::handle classes = nb::dict().release();
  return nb::borrow<nb::dict>(classes);
}

}  // namespace yawbox::python
