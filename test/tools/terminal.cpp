#include "tools/terminal.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace yawbox::test {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

}  // namespace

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

}  // namespace yawbox::test
