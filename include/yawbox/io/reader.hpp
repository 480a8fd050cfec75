#pragma once

#include <memory>
#include <optional>
#include <string>

#include "yawbox/io/box_file.hpp"
#include "yawbox/io/point_table.hpp"
#include "yawbox/io/read_options.hpp"

namespace yawbox::io {
namespace detail {
struct Reading;
}

/// Reads several files under one set of options, each of which need bear on only some of them.
class YAWBOX_API Reader {
 public:
  /// Throws for an unknown encoding, or a choice of a column that is not ours.
  explicit Reader(const ReadOptions& options);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  /// As `read_boxes` and `read_points`.
  BoxFile boxes(const std::string& path, const ProgressCallback& progress = {});
  PointTable points(const std::string& path);

  /// Says that the caller has a use of its own for the calibration.
  void use_calibration();
  /// A message about an option that has had no bearing on any file so far. Such an option is a
  /// mistake, as whoever gave it expects something else than they get.
  std::optional<std::string> idle_option() const;

 private:
  std::unique_ptr<detail::Reading> reading_;
};

}  // namespace yawbox::io
