#include "yawbox/io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "io/text.hpp"
#include "yawbox/io/output_files.hpp"

namespace yawbox::io {
namespace {

[[noreturn]] void fail_system(const std::string& name, const char* action) {
  const int code = errno;
  throw Error::system(name, std::string("cannot ") + action, code);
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
  throw Error::bad_file(path, "is larger than the limit of " +
                                  std::to_string(max_file_bytes >> 30) + " GiB; split it");
}

bool is_standard_output(const struct stat& file) {
  struct stat stream {};
  return ::fstat(STDOUT_FILENO, &stream) == 0 && stream.st_dev == file.st_dev &&
         stream.st_ino == file.st_ino;
}

/// The file that writing to the path makes, even if a link leads to one that is not there yet.
std::string through_links(std::filesystem::path path) {
  constexpr int most_links = 40;  // as the kernel follows
  std::error_code error;
  for (int k = 0; k < most_links && std::filesystem::is_symlink(path, error); ++k) {
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  }
  const std::filesystem::path whole = std::filesystem::absolute(path, error);
  return error ? path : whole;
}

/// The way to a file that has no name.
std::string path_of(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

/// A file in that folder that vanishes with the process unless it is linked, or -1.
int open_nameless([[maybe_unused]] const std::string& folder) {
#ifdef O_TMPFILE
  const int opened = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (opened < 0) return -1;
  // It stays open until the commit, and must not stand in for a closed standard stream till then.
  const bool can_link = ::access(path_of(opened).c_str(), F_OK) == 0;
  const int descriptor = can_link ? ::fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
  ::close(opened);
  return descriptor;
#else
  return -1;
#endif
}

/// Tries hidden names beside the target until `create` finds one that is free. Empty if it fails.
template <class Create>
std::string create_beside(const std::string& target, const Create& create) {
  const std::string prefix =
      target.substr(0, target.rfind('/') + 1) + ".yawbox-" + std::to_string(::getpid()) + '-';
  for (int attempt = 0;; ++attempt) {
    std::string name = prefix + std::to_string(attempt);
    if (create(name.c_str())) return name;
    if (errno != EEXIST) return {};
  }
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
    if (!exists && errno == ELOOP) fail();
    target_ = through_links(path);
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
  descriptor_ = open_nameless(std::filesystem::path(target_).parent_path());
  if (descriptor_ >= 0) return;
  temporary_ = create_beside(target_, [this](const char* name) {
    descriptor_ = ::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return descriptor_ >= 0;
  });
  if (temporary_.empty()) fail();
}

// A link cannot replace a file, so one that does has a hidden name for a moment.
void Output::link_nameless() {
  const auto link = [source = path_of(descriptor_)](const char* name) {
    return ::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
  };
  if (!link(target_.c_str())) {
    if (errno == EEXIST) temporary_ = create_beside(target_, link);
    if (temporary_.empty()) fail();
  }
  ::close(std::exchange(descriptor_, -1));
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
  if (!target_.empty() && ::fsync(descriptor_) != 0) fail();
  const bool is_nameless = !target_.empty() && temporary_.empty();
  if (!is_nameless && ::close(std::exchange(descriptor_, -1)) != 0) fail();
}

void Output::commit() {
  close();
  if (descriptor_ >= 0) link_nameless();
  if (!temporary_.empty() && ::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void Output::fail() const { fail_system(name_, "write"); }

void write_file(const std::string& path, std::string_view bytes) {
  Output output(path);
  output.write(bytes);
  output.commit();
}

OutputFiles::~OutputFiles() {
  outputs_.clear();
  std::error_code error;  // a folder that is not empty stays
  for (; !new_folders_.empty(); new_folders_.pop_back()) {
    std::filesystem::remove(new_folders_.back(), error);
  }
}

void OutputFiles::make_folder(const std::string& path) {
  std::error_code error;
  if (path.empty() || std::filesystem::is_directory(path, error)) return;
  make_folder(std::filesystem::path(path).parent_path());
  if (std::filesystem::create_directory(path, error)) new_folders_.push_back(path);
  if (error) throw Error::system(path, "cannot create the folder", error.value());
}

Output& OutputFiles::add(const std::string& path) {
  make_folder(std::filesystem::path(path).parent_path());
  return outputs_.emplace_back(path);
}

void OutputFiles::close() {
  for (Output& output : outputs_) output.close();
}

void OutputFiles::commit() {
  close();
  for (Output& output : outputs_) output.commit();
  new_folders_.clear();
}

}  // namespace yawbox::io
