#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <map>
#include <memory_resource>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "yawbox/error.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::python {

namespace nb = nanobind;

/// A member of `yawbox._support`.
nb::object support(const char* name);

/// Issues a Python warning. The caller need not hold the GIL.
void warn(const Error& doubt);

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

  /// Until the call ends.
  void keep(nb::handle object) { kept_.push_back(nb::borrow(object)); }
  /// Memory that lasts as long.
  void* allocate(std::size_t size) { return memory_.allocate(size); }
  /// `support(function)(value, arguments...)`. The double form gets the same answer again, since
  /// that may have taken long, or used up an iterator. `variant` stands for the arguments.
  template <class... Arguments>
  nb::handle convert_once(const char* function, nb::handle value, int variant,
                          const Arguments&... arguments) {
    nb::object& result = converted_[{value.ptr(), variant}];
    keep(value);
    if (!result.is_valid()) result = support(function)(value, arguments...);
    return result;
  }
  /// `Running` will lock it.
  void use(Guard& guard);
  /// For a call that brings none.
  Workspace& workspace() { return *workspace_.emplace(); }

  /// Whether the function has a double form to go on to, and whether an argument has asked for it.
  bool has_double() const { return has_double_; }
  bool needs_double = false;
  void start_double_form();
  /// Whether the result is real numbers, through which a caller may expect a gradient to flow.
  bool is_smooth = false;

  /// The argument being read, or -1, and the field of a record that was last begun.
  int argument = -1;
  std::string_view field;
  /// Where in the argument an error arose, such as "[2].boxes".
  std::string path;

  /// Releases the GIL and then takes the guards, for as long as it lives.
  class Running {
   public:
    explicit Running(const Call& call);
    ~Running();

   private:
    PyThreadState* thread_;
    const Call& call_;
  };

 private:
  bool has_double_;
  alignas(std::max_align_t) char buffer_[2048];  // so that a small call allocates nothing
  std::pmr::monotonic_buffer_resource memory_{buffer_, sizeof buffer_};
  std::pmr::vector<nb::object> kept_{&memory_};
  std::map<std::pair<PyObject*, int>, nb::object> converted_;
  std::vector<Guard*> guards_;
  std::optional<OptionalWorkspace> workspace_;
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
