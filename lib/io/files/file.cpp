#include "yawbox/io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
namespace {

[[noreturn]] void fail_system(const std::string& name, const char* action) {
  const int code = errno;
  throw Error(name + ": cannot " + action + ": " + std::generic_category().message(code));
}

/// A descriptor of our own for a standard stream, so that it can be closed like any other.
int duplicate(int stream) { return ::fcntl(stream, F_DUPFD_CLOEXEC, 0); }

class Input {
 public:
  explicit Input(const std::string& path)
      : path_(path),
        descriptor_(path == "-" ? duplicate(STDIN_FILENO)
                                : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail_system(path_, "open");
  }
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() { ::close(descriptor_); }

  /// 0 for a pipe.
  std::int64_t expected_size() const {
    struct stat status {};
    return ::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
  }

  /// 0 at the end.
  std::size_t read(char* bytes, std::size_t room) const {
    for (;;) {
      const ssize_t count = ::read(descriptor_, bytes, room);
      if (count >= 0) return count;
      if (errno != EINTR) fail_system(path_, "read");
    }
  }

 private:
  const std::string& path_;
  int descriptor_;
};

void check_size(const std::string& path, std::int64_t size) {
  if (size <= max_file_bytes) return;
  throw Error(path + ": is larger than the limit of " + std::to_string(max_file_bytes >> 30) +
              " GiB; split it");
}

bool is_standard_output(const struct stat& file) {
  struct stat stream {};
  return ::fstat(STDOUT_FILENO, &stream) == 0 && stream.st_dev == file.st_dev &&
         stream.st_ino == file.st_ino;
}

}  // namespace

std::string read_file(const std::string& path) {
  const Input input(path);
  const std::int64_t expected = input.expected_size();
  check_size(path, expected);
  std::string bytes;
  bytes.reserve(expected);
  // Appending from a block that stays in cache spares clearing the whole string first.
  constexpr std::size_t cached_bytes = 1 << 15;
  char block[cached_bytes];
  while (const std::size_t count = input.read(block, sizeof block)) {
    check_size(path, static_cast<std::int64_t>(bytes.size() + count));
    bytes.append(block, count);
  }
  return bytes;
}

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         equal_ignoring_case(path.substr(path.size() - extension.size()), extension);
}

Output::Output(const std::string& path) : name_(path == "-" ? "standard output" : path) {
  struct stat status {};
  const bool exists = path != "-" && ::stat(path.c_str(), &status) == 0;
  if (path == "-" || (exists && is_standard_output(status))) {
    descriptor_ = duplicate(STDOUT_FILENO);
  } else if (exists && !S_ISREG(status.st_mode)) {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // Renaming would replace even a file that is protected against writing.
    if (exists && ::access(path.c_str(), W_OK) != 0) fail();
    std::error_code error;
    target_ = std::filesystem::weakly_canonical(path, error);
    if (error) target_ = path;
    open_temporary();
    // Some file systems have no permissions, which is no reason to fail.
    if (exists) ::fchmod(descriptor_, status.st_mode & 0777);
  }
  if (descriptor_ < 0) fail();
}

Output::~Output() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

// mkstemp would give the file mode 0600, whatever the umask.
void Output::open_temporary() {
  const std::string prefix =
      target_.substr(0, target_.rfind('/') + 1) + ".yawbox-" + std::to_string(::getpid()) + '-';
  for (int attempt = 0; descriptor_ < 0; ++attempt) {
    temporary_ = prefix + std::to_string(attempt);
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && errno != EEXIST) fail();
  }
}

void Output::flush() {
  for (std::string_view rest = buffer_; !rest.empty();) {
    const ssize_t count = ::write(descriptor_, rest.data(), rest.size());
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) rest.remove_prefix(count);
  }
  buffer_.clear();
}

void Output::close() {
  flush();
  if (descriptor_ < 0) return;
  if (!temporary_.empty() && ::fsync(descriptor_) != 0) fail();
  if (::close(std::exchange(descriptor_, -1)) != 0) fail();
}

void Output::commit() {
  close();
  if (!temporary_.empty() && ::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void Output::fail() const { fail_system(name_, "write"); }

void write_file(const std::string& path, std::string_view bytes) {
  Output output(path);
  output.write(bytes);
  output.commit();
}

}  // namespace yawbox::io
