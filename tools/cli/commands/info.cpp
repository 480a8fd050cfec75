#include <string>

#include "cli/command.hpp"
#include "cli/gpu.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/io/table.hpp"
#include "yawbox/names.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::tools {
namespace {

void run_info() {
  std::vector<const char*> tiers;
  for (const Tier tier : available_tiers()) tiers.push_back(name_of(tier));
  io::Output output;
  io::CsvWriter csv(output);
  csv.text("property").text("value").end_row();
  csv.text("version").text(version()).end_row();
  csv.text("simd").text(name_of(Workspace().tier())).end_row();
  csv.text("simd_available").text(detail::join(tiers, " ")).end_row();
  csv.text("threads").text(has_threads() ? "openmp" : "none").end_row();
  csv.text("gpu").text(gpu::name().value_or("none (" + gpu::why_absent() + ")")).end_row();
  output.commit();
}

}  // namespace

void add_info(Command& program) {
  program
      .add_command("info", "Print the version, the SIMD tier and the GPU",
                   "The environment variable YAWBOX_SIMD chooses among the available tiers.\n"
                   "\n"
                   "Example:\n"
                   "  YAWBOX_SIMD=scalar yawbox info")
      .on_run(run_info);
}

}  // namespace yawbox::tools
