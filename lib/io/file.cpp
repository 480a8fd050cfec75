#include "yawbox/io/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <system_error>
#include <utility>

#include "io/sources.hpp"
#include "yawbox/io/output_files.hpp"

namespace yawbox::io {
namespace {

namespace fs = std::filesystem;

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

/// Reads a whole file into a string or a vector. Returns the number of bytes.
template <class Storage>
std::size_t read_into(Storage& storage, const std::string& path) {
  const auto items = [](std::size_t bytes) {
    constexpr std::size_t item_size = sizeof(typename Storage::value_type);
    return (bytes + item_size - 1) / item_size;
  };
  const Input input(path);
  const std::int64_t expected = input.expected_size();
  check_size(path, expected);
  const std::size_t end = expected + 1;  // it takes room for a byte to learn that none follows
  detail::reserve_pages(storage, items(end));
  // Growing clears the memory. Step by step, the read then finds it in the cache.
  constexpr std::size_t step = 1 << 17;
  for (std::size_t size = 0;;) {
    const std::size_t room = size < end ? std::min(step, end - size) : step;
    storage.resize(items(size + room));
    const std::size_t count = input.read(reinterpret_cast<char*>(storage.data()) + size, room);
    size += count;
    check_size(path, static_cast<std::int64_t>(size));
    if (count > 0) continue;
    storage.resize(items(size));
    return size;
  }
}

bool is_standard_output(const struct stat& file) {
  struct stat stream {};
  return ::fstat(STDOUT_FILENO, &stream) == 0 && stream.st_dev == file.st_dev &&
         stream.st_ino == file.st_ino;
}

/// The file that writing to the path makes, even if a link leads to one that is not there yet.
std::string through_links(fs::path path) {
  constexpr int most_links = 40;  // as the kernel follows
  std::error_code error;
  for (int k = 0; k < most_links && fs::is_symlink(path, error); ++k) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  const fs::path whole = fs::absolute(path, error);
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

/// Signals to this thread wait while it lives.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t all;
    sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// Lets the processes that write into one folder take turns, where the file system has locks.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& path)
      : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    ::flock(descriptor_, LOCK_EX);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { ::close(descriptor_); }

 private:
  int descriptor_;
};

/// A hidden folder that goes with all in it. Its path is empty if it could not be made.
struct ScratchFolder {
  explicit ScratchFolder(const fs::path& parent)
      : path(create_beside(parent / "",
                           [](const char* name) { return ::mkdir(name, 0777) == 0; })) {}
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code error;
    fs::remove_all(path, error);
  }

  fs::path path;
};

bool exchange_folders(const fs::path& a, const fs::path& b) {
  return ::renameat2(AT_FDCWD, a.c_str(), AT_FDCWD, b.c_str(), RENAME_EXCHANGE) == 0;
}

/// One wait for the disk, however many files the folder has.
bool sync_folder(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_synced = ::syncfs(descriptor) == 0;
  ::close(descriptor);
  return is_synced;
}

using NamedFiles = std::vector<std::pair<std::string, std::string>>;

/// Makes `twin`, of hard links, what `target` will be with the files of `fresh`. A subfolder cannot
/// be linked, which spares a whole tree that others may be working in.
bool link_twin(const fs::path& twin, const fs::path& target, const fs::path& fresh) {
  std::error_code error;
  for (const fs::path& source : {fresh, target}) {
    for (fs::directory_iterator entry(source, error), end; entry != end; entry.increment(error)) {
      const fs::path link = twin / entry->path().filename();
      if (::link(entry->path().c_str(), link.c_str()) != 0 && errno != EEXIST) return false;
    }
    if (error) return false;
  }
  fs::permissions(twin, fs::status(target, error).permissions(), error);
  return !error;
}

/// Removes the twin's links. What others made in it meanwhile goes to `target`, or else stays.
void dissolve_twin(const fs::path& twin, const fs::path& target) {
  std::error_code error;
  for (fs::directory_iterator entry(twin, error), end; entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    const fs::path place = target / path.filename();
    struct stat status {};
    if (::lstat(path.c_str(), &status) == 0 && status.st_nlink > 1 && ::unlink(path.c_str()) == 0)
      continue;
    ::renameat2(AT_FDCWD, path.c_str(), AT_FDCWD, place.c_str(), RENAME_NOREPLACE);
  }
  ::rmdir(twin.c_str());
}

/// A finished twin stands in for the folder while the files move in. The folder itself then comes
/// back, since it may be someone's working directory, and has its own owner and attributes.
void move_files(const fs::path& fresh, const fs::path& target, const NamedFiles& files) {
  ScratchFolder twin(target.parent_path());
  const bool is_away = !twin.path.empty() && link_twin(twin.path, target, fresh) &&
                       exchange_folders(twin.path, target);
  // While that name is the user's folder, no failure may remove it.
  const fs::path place = is_away ? std::exchange(twin.path, {}) : target;
  for (const auto& [name, bytes] : files) {
    if (::rename((fresh / name).c_str(), (place / name).c_str()) != 0)
      fail_system(target / name, "write");
  }
  if (is_away && exchange_folders(place, target)) dissolve_twin(place, target);
}

}  // namespace

void detail::prefer_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  if (bytes >= 2 * huge_page && std::align(huge_page, huge_page, memory, bytes) != nullptr)
    ::madvise(memory, bytes - bytes % huge_page, MADV_HUGEPAGE);
}

std::string read_file(const std::string& path) {
  std::string bytes;
  read_into(bytes, path);
  return bytes;
}

std::string_view detail::read_as_floats(const std::string& path, std::vector<float>& storage) {
  const std::size_t size = read_into(storage, path);
  return {reinterpret_cast<const char*>(storage.data()), size};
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
  descriptor_ = open_nameless(fs::path(target_).parent_path());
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

void Output::flush(std::string_view more) {
  for (std::string_view rest : {std::string_view(buffer_), more}) {
    while (!rest.empty()) {
      const ssize_t count = ::write(descriptor_, rest.data(), rest.size());
      if (count < 0 && errno != EINTR) fail();
      if (count > 0) rest.remove_prefix(count);
    }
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
    fs::remove(new_folders_.back(), error);
  }
}

void OutputFiles::make_folder(const std::string& path) {
  std::error_code error;
  if (path.empty() || fs::is_directory(path, error)) return;
  make_folder(fs::path(path).parent_path());
  if (fs::create_directory(path, error)) new_folders_.push_back(path);
  if (error) throw Error::system(path, "cannot create the folder", error.value());
}

Output& OutputFiles::add(const std::string& path) {
  make_folder(fs::path(path).parent_path());
  return outputs_.emplace_back(path);
}

void OutputFiles::close() {
  for (Output& output : outputs_) output.close();
}

void OutputFiles::commit() {
  close();
  const HeldSignals held;
  for (Output& output : outputs_) output.commit();
  new_folders_.clear();
}

void write_folder(const std::string& path, const NamedFiles& files) {
  fs::path target = through_new_folders(through_links(path));
  if (!target.has_filename()) target = target.parent_path();
  std::error_code error;
  fs::create_directories(target.parent_path(), error);
  if (error) throw Error::system(path, "cannot create the folder", error.value());
  const FolderLock lock(target.parent_path());
  const HeldSignals held;
  const bool exists = fs::exists(target, error);
  // Made within, it shows that the folder can be written, and is on the same file system.
  ScratchFolder fresh(exists ? target : target.parent_path());
  if (fresh.path.empty()) fail_system(path, "create the folder");
  const fs::path beside = target.parent_path() / (fresh.path.filename().string() + "-new");
  if (::rename(fresh.path.c_str(), beside.c_str()) == 0) fresh.path = beside;

  for (const auto& [name, bytes] : files) {
    const std::string shown = fs::path(path) / name;
    const fs::file_status old = fs::status(target / name, error);
    if (fs::is_directory(old)) throw Error::system(shown, "cannot write", EISDIR);
    if (fs::exists(old) && ::access((target / name).c_str(), W_OK) != 0)
      fail_system(shown, "write");
    std::ofstream stream(fresh.path / name, std::ios::binary);
    (stream << bytes).flush();
    if (!stream) fail_system(shown, "write");
    if (fs::exists(old)) fs::permissions(fresh.path / name, old.permissions(), error);
  }
  if (!sync_folder(fresh.path)) fail_system(path, "write");
  if (exists) return move_files(fresh.path, target, files);
  if (::rename(fresh.path.c_str(), target.c_str()) != 0) fail_system(path, "create the folder");
}

std::string through_new_folders(const std::string& path) {
  fs::path reached;
  for (const fs::path& part : fs::path(path)) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(reached / part, error);
    reached = error ? reached / part : resolved;
  }
  return reached;
}

}  // namespace yawbox::io
