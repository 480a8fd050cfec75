#include "binding/call.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "binding/convert.hpp"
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

nb::object try_form(const Definition& definition, const Form& form, const nb::args& arguments) {
  Call call(&form == &definition.first && definition.second.function != nullptr);
  const auto fail = [&](const char* message) {
    const nb::bytes cause(message, std::strlen(message));
    if (call.argument < 0) raise(support("library_error")(cause));
    std::string path;
    for (const std::string& field : call.fields) path += field;
    raise(support("argument_error")(definition.signature, call.argument, path.c_str(), cause));
  };
  try {
    return form.invoke(form.function, PySequence_Fast_ITEMS(arguments.ptr()), call);
  } catch (const nb::python_error& error) {
    const bool is_bad_value = error.matches(PyExc_ValueError) || error.matches(PyExc_TypeError) ||
                              error.matches(PyExc_OverflowError);
    if (call.argument >= 0 && is_bad_value) fail(nb::str(error.value()).c_str());
    throw;
  } catch (const Error& error) {
    fail(error.what());
    throw;
  }
}

nb::object run(const Definition& definition, const nb::args& arguments) {
  if (arguments.size() != definition.first.arity) throw nb::type_error(definition.signature);
  nb::object result = try_form(definition, definition.first, arguments);
  return result.is_valid() ? result : try_form(definition, definition.second, arguments);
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

nb::object support(const char* name) { return support_module.attr(name); }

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

// A spelling has "value = yawbox::Measure::iou3d", or else "value = (yawbox::Measure)15".
std::vector<std::string> enumerator_names(std::initializer_list<std::string_view> spellings) {
  constexpr std::string_view lead = "value = ";
  std::vector<std::string> names;
  for (std::string_view text : spellings) {
    text.remove_prefix(text.find(lead) + lead.size());
    text = text.substr(0, text.find_first_of(";]"));
    if (text.find("::") == std::string_view::npos || text.front() == '(') break;
    names.emplace_back(text.substr(text.rfind(':') + 1));
  }
  return names;
}

nb::dict described_classes() {
  static const nb::handle classes = nb::dict().release();
  return nb::borrow<nb::dict>(classes);
}

}  // namespace yawbox::python
