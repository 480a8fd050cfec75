#pragma once

#include <list>
#include <string>
#include <utility>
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

/// Puts files, each a name and its bytes, into a folder, which keeps all else that it holds.
///
/// Whenever the process is killed, all of them are old or all are new. That takes a file system
/// that can exchange folders, and a folder that has no subfolder, is no mount point and whose
/// parent can be written. Otherwise SIGKILL, though no other signal, can strike between the renames
/// of the finished files. A link of one of those names is replaced, and not followed.
YAWBOX_API void write_folder(const std::string& path,
                             const std::vector<std::pair<std::string, std::string>>& files);

/// Where a path will lead once its folders are made: new/../scan.bin is scan.bin.
YAWBOX_API std::string through_new_folders(const std::string& path);

}  // namespace yawbox::io
