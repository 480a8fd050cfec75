#include "binding/def.hpp"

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
  bind_scenes();
  bind_evaluation();
  bind_files();
  bind_replay();
  publish(module);
}
