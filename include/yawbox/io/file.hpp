#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "yawbox/detail/attributes.hpp"

namespace yawbox::io {

/// Files are read whole, so larger ones are refused.
inline constexpr std::int64_t max_file_bytes = std::int64_t{4} << 30;

/// All bytes of a file or pipe. The path "-" is standard input.
YAWBOX_API std::string read_file(const std::string& path);

/// Whether the path ends in `extension` (".bin"), in any letter case.
YAWBOX_API bool has_extension(std::string_view path, std::string_view extension);

/// A buffered destination whose every failure throws `Error`. Nothing is complete until `commit`.
///
/// A file is written beside its place and then renamed, so that it is either whole or as it was.
/// Until then it has no name, where the file system allows that, and so no signal can leave it
/// behind. Links are followed and permissions kept. Pipes and devices are written directly; a
/// closed pipe throws only in a process that ignores SIGPIPE.
class YAWBOX_API Output {
 public:
  /// The path "-" is standard output.
  explicit Output(const std::string& path = "-");
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  /// Discards whatever was not committed.
  ~Output();

  void write(std::string_view bytes) {
    if (bytes.size() >= buffer_bytes) return flush(bytes);
    buffer_ += bytes;
    if (buffer_.size() >= buffer_bytes) flush();
  }

  /// Does all of `commit` but the renaming, which leaves little that can fail.
  void close();
  /// Call once, after the last `write`.
  void commit();

 private:
  static constexpr std::size_t buffer_bytes = 1 << 16;

  void open_temporary();
  void link_nameless();
  /// Writes the buffer, and then `more`.
  void flush(std::string_view more = {});
  [[noreturn]] void fail() const;

  std::string name_;
  std::string target_;
  std::string temporary_;
  std::string buffer_;
  int descriptor_ = -1;
};

/// Writes and commits an `Output` in one step.
YAWBOX_API void write_file(const std::string& path, std::string_view bytes);

}  // namespace yawbox::io
