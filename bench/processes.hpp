#pragma once

// For benchmarks that run whole programs, from start to exit, with their files in the page cache.

#include <cstdint>
#include <string>
#include <vector>

namespace yawbox::bench {

using Words = std::vector<std::string>;

struct Cost {
  double seconds;  ///< of the processor, in the program and in the kernel
  std::int64_t peak_bytes;
};

/// Runs a command with its stdout sent to `output`, and without its notes.
Cost run(Words words, const std::string& output = "/dev/null");

/// Prints a row for the peak memory of the work in the row before.
void report_memory(std::int64_t bytes, double target_gigabytes);

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string operator/(const std::string& name) const { return path_ + '/' + name; }

 private:
  std::string path_;
};

}  // namespace yawbox::bench
