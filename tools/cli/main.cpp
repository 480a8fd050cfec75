#include <csignal>
#include <exception>
#include <new>

#include "cli/command.hpp"
#include "command_list.hpp"

namespace yawbox::tools {

#define YAWBOX_DECLARE(name) void add_##name(Command& program);
YAWBOX_COMMANDS(YAWBOX_DECLARE)

void add_commands(Command& program) {
#define YAWBOX_ADD(name) add_##name(program);
  YAWBOX_COMMANDS(YAWBOX_ADD)
}

}  // namespace yawbox::tools

namespace {

constexpr int bad_input = 1;
constexpr int bad_usage = 2;

int report(const char* message, int status) {
  yawbox::tools::note(message);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  // A closed pipe or a file size limit then fails the write, which is reported and cleaned up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    yawbox::tools::run_program(argc, argv, yawbox::tools::add_commands);
    return 0;
  } catch (const yawbox::tools::UsageError& error) {
    return report(error.what(), bad_usage);
  } catch (const std::bad_alloc&) {
    return report("out of memory", bad_input);
  } catch (const std::exception& error) {
    return report(error.what(), bad_input);
  }
}
