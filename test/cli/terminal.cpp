#include "cli/terminal.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "support/catch.hpp"

namespace yawbox::test {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::vector<double> Outcome::column(const std::string& name) const {
  if (status != 0) throw std::runtime_error("the command failed: " + err);
  const std::vector<std::string> lines = split(out, '\n');
  const std::vector<std::string> header = split(lines.at(0), ',');
  const auto index = std::find(header.begin(), header.end(), name) - header.begin();
  std::vector<double> values;
  for (std::size_t k = 1; k < lines.size(); ++k) {
    values.push_back(std::stod(split(lines[k], ',').at(index)));
  }
  return values;
}

Outcome Terminal::run(const std::string& command) const {
  const std::string script = "yawbox() { '" YAWBOX_PROGRAM "' \"$@\"; }; cd '" + path() +
                             "' && { " + command + "; } </dev/null >.out 2>.err";
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".out"), read(".err")};
}

void Terminal::check_fails(const std::string& command, int status,
                           const std::string& message) const {
  const Outcome outcome = run(command);
  CAPTURE(command, message, outcome.err);
  CHECK(outcome.status == status);
  CHECK(outcome.out.empty());
  CHECK(contains(outcome.err, message));
}

}  // namespace yawbox::test
