#pragma once

// What the commands that work on raw scans share.

#include <algorithm>
#include <optional>
#include <string>
#include <thread>
#include <variant>
#include <vector>

#include "cli/compute.hpp"
#include "cli/inputs.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/scan.hpp"

namespace yawbox::tools {

struct ScanArguments {
  std::string point_ids;
  std::vector<double> sensor;
  std::vector<double> robot;
  ScanOptions options;
  std::int64_t threads = std::max(1U, std::thread::hardware_concurrency());
  io::ReadOptions read;
  ComputeOptions compute;
};

/// Declares and returns all but --mount, --sensor and the options for reading.
std::vector<Argument> add_scan_options(Command& command, ScanArguments& arguments);

/// One scan that has been read and checked.
class ScanFile {
 public:
  ScanFile(const std::string& path, const ScanArguments& arguments);

  /// With the scan's own sensor.
  const ScanOptions& options() const { return options_; }

  /// Returns `take(points)`, with the points in the precision that suits them. Its errors get the
  /// file's name.
  template <class Take>
  auto visit(const Take& take) const {
    const auto take_rounded = [&](const auto& scan) {
      const auto points = scan.points().middle_cols(0, 3);
      return is_float_ ? take(Rounded<float>(points).view()) : take(Rounded<double>(points).view());
    };
    try {
      return std::visit(take_rounded, scan_);
    } catch (const Error& error) {
      throw Error(path_ + ": " + error.problem(Error::mention));
    }
  }

 private:
  std::string path_;
  std::variant<io::Scan, io::PointTable> scan_;
  ScanOptions options_;
  bool is_float_;
};

/// The outputs of a pass over some scans, which goes on past a bad one.
class ScanRun {
 public:
  /// A scan that was given alone has no `frame`. Throws for a bad option.
  ScanRun(const std::vector<io::FrameFile>& files, const ScanArguments& arguments);

  void write_ids(const io::FrameFile& file, const std::vector<std::int32_t>& ids);
  void leave_out(const Error& fault);
  /// Commits what there is, and then throws if a scan was left out.
  void finish(const std::string& folder);

  io::Output output;

 private:
  std::size_t scans_;
  std::size_t faults_ = 0;
  std::optional<io::Output> ids_;
};

}  // namespace yawbox::tools
