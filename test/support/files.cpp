#include "support/files.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "support/catch.hpp"

namespace yawbox::test {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() : path_(fs::temp_directory_path() / "yawbox-test-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code error;
  fs::remove_all(path_, error);
}

std::string TemporaryFolder::write(const std::string& name, std::string_view bytes) const {
  fs::create_directories(fs::path(path(name)).parent_path());
  if (!(std::ofstream(path(name), std::ios::binary) << bytes << std::flush)) {
    throw std::runtime_error("cannot write " + path(name));
  }
  return path(name);
}

std::string TemporaryFolder::read(const std::string& name) const {
  std::ifstream file(path(name), std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path(name));
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<std::string> TemporaryFolder::names() const {
  std::vector<std::string> found;
  for (const auto& entry : fs::directory_iterator(path_)) found.push_back(entry.path().filename());
  std::sort(found.begin(), found.end());
  return found;
}

std::string scan_bytes(const std::vector<float>& values) {
  const auto* const bytes = reinterpret_cast<const char*>(values.data());
  return {bytes, bytes + values.size() * sizeof(float)};
}

std::optional<std::string> real_data() {
  const char* const chosen = std::getenv("YAWBOX_DATA");
  const std::string folder = chosen != nullptr ? chosen : YAWBOX_SOURCE_DIR "/../shared/data";
  if (fs::is_directory(folder + "/kitti")) return fs::absolute(folder);
  skip("no real data in " + folder + "; set YAWBOX_DATA");
  return std::nullopt;
}

}  // namespace yawbox::test
