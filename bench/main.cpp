// Usage: yawbox-bench [GROUP...]. Runs the named groups, or all of them.

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string_view>

#include "harness.hpp"
#include "yawbox/names.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::bench {

void overlap();
void nms();
void points();
void planning();
void detectors();
void fitting();
void scans();
void tracking();
void scenes();
void files();
void evaluation();
void shapes();

namespace {

struct Group {
  std::string_view name;
  void (*run)();
};

constexpr Group groups[] = {
    {"overlap", overlap},       {"nms", nms},         {"points", points},
    {"detectors", detectors},   {"fitting", fitting}, {"scans", scans},
    {"tracking", tracking},     {"scenes", scenes},   {"files", files},
    {"evaluation", evaluation}, {"shapes", shapes},   {"planning", planning},
};

int run_group(std::string_view name) {
  const auto* group = std::find_if(std::begin(groups), std::end(groups),
                                   [&](const Group& g) { return g.name == name; });
  if (group == std::end(groups)) {
    std::fprintf(stderr, "no group named %s; there are:", name.data());
    for (const Group& known : groups) std::fprintf(stderr, " %s", known.name.data());
    std::fputc('\n', stderr);
    return 2;
  }
  start_table(std::string(name));
  group->run();
  return 0;
}

}  // namespace
}  // namespace yawbox::bench

int main(int argc, char** argv) try {
  using namespace yawbox;
  std::printf("yawbox %s, %s tier\n", version(), name_of(Workspace().tier()));
  int status = 0;
  for (int i = 1; i < argc && status == 0; ++i) status = bench::run_group(argv[i]);
  if (argc == 1) {
    for (const bench::Group& group : bench::groups) bench::run_group(group.name);
  }
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
