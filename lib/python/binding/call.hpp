#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <forward_list>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "yawbox/workspace.hpp"

namespace yawbox::python {

namespace nb = nanobind;

/// A member of `yawbox._support`.
nb::object support(const char* name);

/// Lets one call at a time use an object that calls change.
struct Guard {
  std::mutex mutex;
  std::atomic<std::thread::id> user{};
};

/// What one call holds on to, from reading its arguments until it returns.
class Call {
 public:
  explicit Call(bool has_double) : has_double_(has_double) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// The memory of an array, which can be neither freed nor resized until the call ends.
  const Py_buffer& buffer_of(nb::handle array);
  void keep(nb::handle object) { kept_.push_back(nb::borrow(object)); }
  /// `Running` will lock it.
  void use(Guard& guard);
  /// The thread's own, which stays warm from call to call.
  Workspace& workspace();

  /// Whether the function has a double form to go on to, and whether an argument has asked for it.
  bool has_double() const { return has_double_; }
  bool needs_double = false;

  /// For messages: the argument being read, or -1, and the fields within it.
  int argument = -1;
  std::vector<std::string> fields;

  /// Releases the GIL and then takes the guards, for as long as it lives.
  class Running {
   public:
    explicit Running(const Call& call);
    ~Running();

   private:
    nb::gil_scoped_release release_;
    const Call& call_;
  };

 private:
  bool has_double_;
  std::forward_list<Py_buffer> buffers_;
  std::vector<nb::object> kept_;
  std::vector<Guard*> guards_;
  std::unique_ptr<Workspace> workspace_;
};

/// One precision of a function, without its C++ types.
struct Form {
  using Function = void (*)();

  Function function = nullptr;
  /// Returns no object if the call needs the double form.
  nb::object (*invoke)(Function, PyObject* const* arguments, Call& call) = nullptr;
  /// The annotations of the parameters, and then of the result.
  std::vector<std::string> (*annotations)() = nullptr;
  std::size_t arity = 0;
};

/// A function defined twice runs its first form on float32 arrays, and its second on all others.
void define(const char* signature, const char* doc, const Form& form);

/// Gives the module each function, with positional arguments alone, and `describe`.
void publish(nb::module_& module);

/// What `describe` tells of the classes, by name. `Convert::annotation` fills it.
nb::dict described_classes();

}  // namespace yawbox::python
