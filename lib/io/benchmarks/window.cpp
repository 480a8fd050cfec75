#include "io/benchmarks/window.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <utility>

#include "yawbox/error.hpp"
#include "yawbox/io/file.hpp"

namespace yawbox::io::detail {
namespace {

void check_size(const std::string& name, std::int64_t size) {
  if (size <= max_file_bytes) return;
  throw Error(name + ": is larger than the limit of " + std::to_string(max_file_bytes >> 30) +
              " GiB");
}

int close_unless_standard(std::FILE* file) { return file == stdin ? 0 : std::fclose(file); }

}  // namespace

Window::Window(std::string path, ProgressCallback progress)
    : name_(std::move(path)), progress_(std::move(progress)), buffer_(capacity + padding) {
  file_ = {name_ == "-" ? stdin : std::fopen(name_.c_str(), "rbe"), close_unless_standard};
  if (!file_) throw Error(name_ + ": cannot open: " + std::generic_category().message(errno));
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(name_, error);
  if (!error) total_ = static_cast<std::int64_t>(size);
  check_size(name_, total_);
}

Window::Window(std::string_view bytes, std::string name)
    : name_(std::move(name)),
      unread_(bytes),
      buffer_(std::min(bytes.size() + 1, capacity) + padding),
      total_(static_cast<std::int64_t>(bytes.size())) {}

void Window::refill() {
  std::memmove(buffer_.data(), data(), size());
  end_ -= std::exchange(next_, 0);
  const std::size_t room = buffer_.size() - padding - end_;
  std::size_t count = 0;
  if (file_) {
    count = std::fread(&buffer_[end_], 1, room, file_.get());
    if (std::ferror(file_.get()) != 0) {
      throw Error(name_ + ": cannot read: " + std::generic_category().message(errno));
    }
  } else {
    count = unread_.copy(&buffer_[end_], room);
    unread_.remove_prefix(count);
  }
  has_all_ = count < room;
  end_ += count;
  buffer_[end_] = 0;
  read_ += static_cast<std::int64_t>(count);
  check_size(name_, read_);
  if (progress_ && read_ <= total_) progress_(read_, total_);
}

}  // namespace yawbox::io::detail
