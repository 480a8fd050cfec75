#include "binding/def.hpp"
#include "io/sources.hpp"

namespace {

/// As NumPy does. Otherwise most of the time of a large result goes on the faults of its first
/// writes.
void* with_huge_pages(void* memory, std::size_t size) {
  if (memory != nullptr) yawbox::io::detail::prefer_huge_pages(memory, size);
  return memory;
}

}  // namespace

// The linker sends this module's own calls of `malloc` and `operator new` here, Eigen's among them.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
extern "C" {
void* __real_malloc(std::size_t size);
void* __real__Znwm(std::size_t size);
void* __wrap_malloc(std::size_t size) { return with_huge_pages(__real_malloc(size), size); }
void* __wrap__Znwm(std::size_t size) { return with_huge_pages(__real__Znwm(size), size); }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace yawbox::python {
namespace {

void bind_workspace() {
  def("version()", "The library's version, as major.minor.patch.",
      [] { return std::string(version()); });
  def("available_tiers()",
      "The instruction sets that this processor can run, slowest first. All give the same bits.",
      available_tiers);
  def("has_threads()",
      "Whether a Workspace can use more than one thread: never in a forked process.", has_threads);

  def("Workspace.__init__(self, threads=1, tier=None)", "",
      [](int threads, std::optional<Tier> tier) {
        Workspace workspace;
        workspace.set_threads(threads);
        if (tier) workspace.set_tier(*tier);
        return workspace;
      });
  // The default tier is left open, since a pickle may go to another processor.
  def("Workspace._arguments(self)", "", [](Workspace& self) {
    const bool is_default = self.tier() == Workspace().tier();
    return std::tuple(self.threads(), is_default ? std::nullopt : std::optional(self.tier()));
  });
  def("property Workspace.threads(self)", "The most threads that a call may use.",
      [](Workspace& self) { return self.threads(); });
  def("property Workspace.tier(self)", "The instruction set.",
      [](Workspace& self) { return self.tier(); });
  def("property Workspace.capacity(self)", "The scratch memory held, in bytes.",
      [](Workspace& self) { return self.capacity(); });
}

}  // namespace
}  // namespace yawbox::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  using namespace yawbox::python;
  import_numpy();
  bind_workspace();
  bind_boxes();
  bind_detection();
  bind_objects();
  bind_scenes(module);
  bind_evaluation();
  bind_files();
  bind_replay();
  publish(module);
}
