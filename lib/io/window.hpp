#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "yawbox/error.hpp"
#include "yawbox/io/file.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::io::detail {

/// Slides over a file that may be too large to hold. Its bytes may be changed in place, and a zero
/// follows them.
class Window {
 public:
  /// The longest record. Real ones have a few hundred bytes.
  static constexpr std::size_t record_bytes = 1 << 16;
  static constexpr const char* too_long = "is longer than the limit of 64 KiB";
  static constexpr std::size_t padding = 32;  // the zero, and what vector loads read past it

  /// The path "-" is standard input.
  Window(std::string path, ProgressCallback progress)
      : name_(std::move(path)), progress_(std::move(progress)), buffer_(capacity + padding) {
    file_.reset(name_ == "-" ? stdin : std::fopen(name_.c_str(), "rbe"));
    if (!file_) throw system_error("cannot open");
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(name_, error);
    if (!error) total_ = static_cast<std::int64_t>(size);
    check_size(total_);
  }
  Window(std::string_view bytes, std::string name)
      : name_(std::move(name)),
        unread_(bytes),
        buffer_(std::min(bytes.size() + 1, capacity) + padding),
        total_(static_cast<std::int64_t>(bytes.size())) {}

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

  static int close(std::FILE* file) { return file == stdin ? 0 : std::fclose(file); }

  /// Takes `errno` before anything allocates.
  Error system_error(const char* problem, int code = errno) const {
    return Error::system(name_, problem, code);
  }

  void check_size(std::int64_t size) const {
    if (size <= max_file_bytes) return;
    throw Error::bad_file(
        name_, "is larger than the limit of " + std::to_string(max_file_bytes >> 30) + " GiB");
  }

  void refill() {
    std::memmove(buffer_.data(), data(), size());
    end_ -= std::exchange(next_, 0);
    const std::size_t room = buffer_.size() - padding - end_;
    std::size_t count = 0;
    if (file_) {
      count = std::fread(&buffer_[end_], 1, room, file_.get());
      if (std::ferror(file_.get()) != 0) throw system_error("cannot read");
    } else {
      count = unread_.copy(&buffer_[end_], room);
      unread_.remove_prefix(count);
    }
    has_all_ = count < room;
    end_ += count;
    buffer_[end_] = 0;
    read_ += static_cast<std::int64_t>(count);
    check_size(read_);
    if (progress_ && read_ <= total_) progress_(read_, total_);
  }

  std::string name_;
  ProgressCallback progress_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, close};
  std::string_view unread_;  ///< in place of a file
  std::vector<char> buffer_;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
  std::int64_t read_ = 0;
  std::int64_t total_ = 0;
  bool has_all_ = false;
};

}  // namespace yawbox::io::detail
