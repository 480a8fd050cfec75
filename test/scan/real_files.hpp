#pragma once

#include <algorithm>
#include <fstream>
#include <sstream>

#include "support/catch.hpp"
#include "support/files.hpp"

namespace yawbox::test {

/// Runs a shell command in the folder.
inline void run_in(const TemporaryFolder& folder, const std::string& command) {
  REQUIRE(std::system(("cd '" + folder.path() + "' && " + command).c_str()) ==
          0);  // NOLINT(cert-env33-c)
}

/// The rows of a table under its header, each to be read cell by cell.
inline std::vector<std::istringstream> rows_of(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::istringstream> rows;
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    std::replace(line.begin(), line.end(), ',', ' ');
    rows.emplace_back(line);
  }
  return rows;
}

}  // namespace yawbox::test
