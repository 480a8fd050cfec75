#pragma once

#include <list>
#include <string>
#include <vector>

#include "yawbox/io/file.hpp"

namespace yawbox::io {

/// Files that belong together. None is put in place before all are complete, and without a `commit`
/// neither they nor the folders made for them remain.
class YAWBOX_API OutputFiles {
 public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  /// Also makes the folders on the way.
  Output& add(const std::string& path);
  /// As for an `Output`.
  void close();
  void commit();

 private:
  void make_folder(const std::string& path);

  std::list<Output> outputs_;
  std::vector<std::string> new_folders_;
};

}  // namespace yawbox::io
