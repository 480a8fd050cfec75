#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace yawbox::test {

/// A new folder that goes, with all in it, at the end of the test.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  std::string path(const std::string& name) const { return path_ + '/' + name; }

  /// Also makes the folders on the way. Returns the file's path.
  std::string write(const std::string& name, std::string_view bytes) const;
  std::string read(const std::string& name) const;
  /// What the folder holds, sorted.
  std::vector<std::string> names() const;

 private:
  std::string path_;
};

/// The bytes of a `.bin` scan.
std::string scan_bytes(const std::vector<float>& values);

/// The folder of real data sets: `YAWBOX_DATA`, or shared/data beside the source. If there is none,
/// marks the test as skipped.
std::optional<std::string> real_data();

}  // namespace yawbox::test
