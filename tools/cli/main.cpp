#include <algorithm>
#include <csignal>
#include <exception>
#include <new>
#include <utility>

#include "cli/command.hpp"
#include "cli/eval/report.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/error.hpp"

namespace yawbox::tools {

// Each is defined in commands/NAME.cpp.
void add_iou(Command& program);
void add_nms(Command& program);
void add_fuse(Command& program);
void add_count(Command& program);
void add_fit(Command& program);
void add_detect(Command& program);
void add_track(Command& program);
void add_view(Command& program);
void add_cut(Command& program);
void add_paste(Command& program);
void add_eval(Command& program);
void add_demo(Command& program);
void add_info(Command& program);

/// In the order of --help.
void add_commands(Command& program) {
  add_iou(program);
  add_nms(program);
  add_fuse(program);
  add_count(program);
  add_fit(program);
  add_detect(program);
  add_track(program);
  add_view(program);
  add_cut(program);
  add_paste(program);
  add_eval(program);
  add_demo(program);
  add_info(program);
}

}  // namespace yawbox::tools

namespace {

constexpr int bad_input = 1;
constexpr int bad_usage = 2;
constexpr int score_too_low = 3;

/// An option of the library as the program's flag.
std::string as_flag(std::string_view option, std::string_view value) {
  constexpr std::pair<std::string_view, const char*> renamed[] = {{"calibration", "calib"},
                                                                  {"class_thresholds", "threshold"},
                                                                  {"mistakes_at", "errors-at"},
                                                                  {"slices", "slice"}};
  std::string flag(option);
  for (const auto& [name, own] : renamed) {
    if (option == name) flag = own;
  }
  if (option == "axes" && !value.empty()) flag.append(" ").append(std::exchange(value, {}));
  std::replace(flag.begin(), flag.end(), '_', '-');
  return yawbox::detail::concat("--", flag, value.empty() ? "" : " ", value);
}

int report(const std::string& message, int status) {
  yawbox::tools::note(message);
  return status;
}

}  // namespace

std::string yawbox::tools::message_of(const Error& error) { return error.message(as_flag); }

int main(int argc, char** argv) {
  // A closed pipe or a file size limit then fails the write, which is reported and cleaned up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    yawbox::tools::run_program(argc, argv, yawbox::tools::add_commands);
    return 0;
  } catch (const yawbox::tools::UsageError& error) {
    return report(error.what(), bad_usage);
  } catch (const yawbox::tools::ScoreTooLow& error) {
    return report(error.what(), score_too_low);
  } catch (const yawbox::Error& error) {
    const bool is_usage = error.kind() == yawbox::ErrorKind::misuse && !error.option().empty();
    if (is_usage) return report(error.problem(as_flag), bad_usage);
    return report(error.message(as_flag), bad_input);
  } catch (const std::bad_alloc&) {
    return report("out of memory", bad_input);
  } catch (const std::exception& error) {
    return report(error.what(), bad_input);
  }
}
