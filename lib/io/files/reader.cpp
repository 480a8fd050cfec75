#include "yawbox/io/reader.hpp"

#include "io/boxes/sources.hpp"
#include "io/points/sources.hpp"
#include "yawbox/error.hpp"

namespace yawbox::io {

Reader::Reader(const ReadOptions& options) : reading_(std::make_unique<detail::Reading>(options)) {}
Reader::~Reader() = default;

BoxFile Reader::boxes(const std::string& path, const ProgressCallback& progress) {
  return detail::read_box_file(path, *reading_, progress);
}

PointTable Reader::points(const std::string& path) {
  return detail::read_point_file(path, *reading_);
}

void Reader::use_calibration() { reading_->used_calibration = true; }

std::optional<std::string> Reader::idle_option() const { return reading_->idle_option(); }

BoxFile read_boxes(const std::string& path, const ReadOptions& options,
                   const ProgressCallback& progress) {
  detail::Reading reading(options);
  BoxFile file = detail::read_box_file(path, reading, progress);
  reading.refuse_idle_option(path);
  return file;
}

BoxFile read_boxes(const std::string& path, const std::string& calibration,
                   const ProgressCallback& progress) {
  ReadOptions options;
  options.calibration = calibration;
  return read_boxes(path, options, progress);
}

PointTable read_points(const std::string& path, const ReadOptions& options) {
  detail::Reading reading(options);
  PointTable table = detail::read_point_file(path, reading);
  reading.refuse_idle_option(path);
  return table;
}

PointTable read_points(const std::string& path, std::optional<int> scan_width) {
  ReadOptions options;
  options.scan_width = scan_width;
  return Reader(options).points(path);
}

}  // namespace yawbox::io
