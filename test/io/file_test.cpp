#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::file_test {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

TEST_CASE("a file is read whole, or the cause is named") {
  const TemporaryFolder folder;
  const std::string bytes = std::string(5'000'000, 'a') + '\0' + 'b';
  CHECK((io::read_file(folder.write("f", bytes)) == bytes));
  CHECK(error_of([&] { io::read_file(folder.path("g")); }) ==
        folder.path("g") + ": cannot open: No such file or directory");
  CHECK(error_of([&] { io::read_file(folder.path()); }) ==
        folder.path() + ": cannot read: Is a directory");
  fs::resize_file(folder.path("f"), io::max_file_bytes + 1);
  CHECK(error_of([&] { io::read_file(folder.path("f")); }) ==
        folder.path("f") + ": is larger than the limit of 4 GiB; split it");
}

TEST_CASE("a file changes only at the commit") {
  const TemporaryFolder folder;
  const std::string path = folder.write("f", "old");
  const std::string large(200'000, 'n');
  io::Output(path).write(large);
  CHECK(folder.read("f") == "old");
  CHECK(folder.names() == Names{"f"});

  io::Output output(path);
  output.write(large);
  CHECK(folder.read("f") == "old");
  output.commit();
  CHECK(folder.read("f") == large);
  CHECK(folder.names() == Names{"f"});
}

TEST_CASE("writing follows a link and keeps permissions") {
  const TemporaryFolder folder;
  const auto private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("f", "old"), private_file);
  fs::create_symlink("f", folder.path("link"));
  io::write_file(folder.path("link"), "new");
  CHECK(fs::is_symlink(folder.path("link")));
  CHECK(folder.read("f") == "new");
  CHECK(fs::status(folder.path("f")).permissions() == private_file);
}

TEST_CASE("writing through a dangling link keeps the link") {
  const TemporaryFolder folder;
  fs::create_symlink("second", folder.path("first"));
  fs::create_symlink("f", folder.path("second"));
  io::write_file(folder.path("first"), "new");
  CHECK((fs::is_symlink(folder.path("first")) && fs::is_symlink(folder.path("second"))));
  CHECK(folder.read("f") == "new");
  fs::create_symlink("loop", folder.path("loop"));
  CHECK(error_of([&] { io::write_file(folder.path("loop"), "x"); }).find("symbolic links") !=
        std::string::npos);
}

TEST_CASE("a file has no name before the commit, so no signal can leave it behind", "[nameless]") {
  const TemporaryFolder folder;
  const int trial = ::open(folder.path().c_str(), O_TMPFILE | O_WRONLY, 0600);
  if (trial < 0) return skip("the file system has no O_TMPFILE");
  ::close(trial);
  io::Output output(folder.path("f"));
  output.write("new");
  output.close();
  CHECK(folder.names().empty());
  output.commit();
  CHECK(folder.read("f") == "new");
}

TEST_CASE("a write that fails throws and leaves the old file") {
  const TemporaryFolder folder;
  const std::string path = folder.write("f", "old");
  CHECK(error_of([&] { io::write_file(folder.path("no/f"), "x"); }) ==
        folder.path("no/f") + ": cannot write: No such file or directory");
  CHECK(error_of([] { io::write_file("/dev/full", "x"); }) ==
        "/dev/full: cannot write: No space left on device");

  rlimit limit{};
  REQUIRE(::getrlimit(RLIMIT_FSIZE, &limit) == 0);
  const rlimit small{1000, limit.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  REQUIRE(::setrlimit(RLIMIT_FSIZE, &small) == 0);
  const std::string message = error_of([&] { io::write_file(path, std::string(2000, 'n')); });
  REQUIRE(::setrlimit(RLIMIT_FSIZE, &limit) == 0);
  CHECK(message == path + ": cannot write: File too large");
  CHECK(folder.read("f") == "old");
  CHECK(folder.names() == Names{"f"});
}

TEST_CASE("bin-size") {
  const TemporaryFolder folder;
  const std::string odd = folder.write("odd.bin", std::string(36, '\0'));
  CHECK(error_of([&] { io::read_scan(odd); }).rfind(odd + ": its 36 bytes are not", 0) == 0);
  const std::string even = folder.write("even.BIN", std::string(80, '\0'));
  CHECK(io::read_scan(even, 4).size() == 5);
  CHECK(io::read_scan(even, 5).size() == 4);
  CHECK(io::read_points(even).size() == 5);
  CHECK(io::read_points(even, 5).size() == 4);
  CHECK(io::read_points(folder.write("n.pcd.bin", std::string(80, '\0'))).size() == 4);
  CHECK(io::read_scan(folder.write("empty.bin", "")).size() == 0);
  CHECK(error_of([&] { io::read_scan(even, 2); }) == "width must be at least 3, but is 2");
}

TEST_CASE("a scan is written from any layout") {
  const TemporaryFolder folder;
  const std::vector<float> by_column = {1, 5, 2, 6, 3, 7, 4, 8};
  io::Output output(folder.path("s.bin"));
  io::write_scan(View<const float>(by_column.data(), 4, 2).transposed(), output);
  output.commit();
  CHECK(folder.read("s.bin") == scan_bytes({1, 2, 3, 4, 5, 6, 7, 8}));
  CHECK(io::read_points(folder.path("s.bin")).values == std::vector<double>{1, 2, 3, 5, 6, 7});
}

}  // namespace
}  // namespace yawbox::test::file_test
