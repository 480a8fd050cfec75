#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "yawbox/workspace.hpp"

namespace yawbox::io::detail {

/// Slides over a file that may be too large to hold. Its bytes may be changed in place, and a zero
/// follows them.
class Window {
 public:
  /// The longest record. Real ones have a few hundred bytes.
  static constexpr std::size_t record_bytes = 1 << 16;

  /// The path "-" is standard input.
  Window(std::string path, ProgressCallback progress);
  Window(std::string_view bytes, std::string name);

  /// Brings more than `record_bytes` into view, or all that is left.
  void fill() {
    if (size() <= record_bytes && !has_all_) refill();
  }
  char* data() { return buffer_.data() + next_; }
  std::size_t size() const { return end_ - next_; }
  void advance(std::size_t count) { next_ += count; }

  const std::string& name() const { return name_; }
  /// Of `data`, in the file.
  std::int64_t offset() const { return read_ - static_cast<std::int64_t>(size()); }
  /// 0 for a pipe.
  std::int64_t total() const { return total_; }

 private:
  static constexpr std::size_t capacity = 8 * record_bytes;  // stays in the cache
  static constexpr std::size_t padding = 32;  // the zero, and what vector loads read past it

  void refill();

  std::string name_;
  ProgressCallback progress_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, nullptr};
  std::string_view unread_;  ///< in place of a file
  std::vector<char> buffer_;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
  std::int64_t read_ = 0;
  std::int64_t total_ = 0;
  bool has_all_ = false;
};

}  // namespace yawbox::io::detail
