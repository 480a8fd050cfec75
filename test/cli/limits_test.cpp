// The program when disk, pipe or memory gives out.

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "cli/terminal.hpp"
#include "support/catch.hpp"

namespace yawbox::test::limits_test {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

/// Enough for every command to succeed.
struct Inputs : Terminal {
  Inputs() {
    write("k/label_2/000001.txt", "Car 0 0 0 100 100 200 160 2 2 2 0 1 10 0\n");
    write("k/calib/000001.txt",
          "R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n");
    write("k/velodyne/000001.bin", scan_bytes({10, 0, 0, 1}));
    write("s.bin", scan_bytes({0, 0, 0, 1, 1, 0, 0, 1, 0, 1, 1, 1}));
    write("b.csv", "x,y,z,dx,dy,dz,yaw,score,label\n0,0,0,4,2,2,0,1,Car\n");
    REQUIRE(run("yawbox cut k --min-points 1 -o o.db").status == 0);
  }

  const std::string cut = "cut k --min-points 1 -o ";
  const std::string paste = "paste s.bin b.csv --objects o.db --target Car=2 -o ";
};

TEST_CASE_METHOD(Inputs, "every command fails if standard output is full, unread or closed") {
  REQUIRE(run("mkfifo pipe").status == 0);
  const std::vector<std::string> commands = {"iou b.csv b.csv",
                                             "nms b.csv -t 0.1",
                                             "count s.bin b.csv",
                                             "fit s.bin",
                                             "view b.csv -o -",
                                             cut + "new.db",
                                             paste + "new",
                                             "eval boxes b.csv b.csv",
                                             "eval kitti k/label_2 k/label_2",
                                             "info",
                                             "--help",
                                             "--version"};
  const std::string message = "standard output: cannot write: ";
  for (const std::string& command : commands) {
    check_fails("yawbox " + command + " >/dev/full", 1, message + "No space");
    check_fails("exec 8<>pipe 9>pipe 8<&-; yawbox " + command + " >&9", 1, message + "Broken pipe");
    check_fails("yawbox " + command + " >&-", 1, message + "Bad file");
  }
  check_fails("yawbox demo >/dev/full", 1, message + "No space");
}

TEST_CASE_METHOD(Inputs, "every output file that cannot be written is a failure, and is not left") {
  const Cases cases = {{"view b.csv -o new.svg", "new.svg"},
                       {cut + "new.db", "new.db"},
                       {paste + "new", "new/s.bin"},
                       {"eval boxes b.csv b.csv --errors new.csv", "new.csv"},
                       {"eval boxes b.csv b.csv --plot new.svg", "new.svg"},
                       {"eval kitti k/label_2 k/label_2 --plot new.svg", "new.svg"},
                       {"demo -o new.svg", "new.svg"},
                       {"demo --save new", "new/scan.bin"}};
  const std::vector<std::string> before = names();
  for (const auto& [command, file] : cases) {
    // The limit acts on files as a full disk does, and spares the pipe.
    const Outcome outcome = run("(ulimit -f 0; yawbox " + command + "; echo status $?) 2>&1 | cat");
    CAPTURE(command, outcome.out);
    CHECK(contains(outcome.out, file + ": cannot write: File too large\nstatus 1\n"));
    CHECK(names() == before);
  }
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST_CASE_METHOD(Inputs, "input past a limit is refused by name, in little memory") {
  // A sanitizer reserves terabytes of addresses, and so needs a cap of its own.
  const std::string capped =
      YAWBOX_SANITIZED != 0
          ? "export ASAN_OPTIONS=max_allocation_size_mb=100:hard_rss_limit_mb=400; yawbox "
          : "ulimit -v 200000; yawbox ";
  const std::string pcd = "FIELDS x y z _\nSIZE 4 4 4 1\nTYPE F F F U\n";
  std::filesystem::resize_file(write("huge.bin", ""), (std::uintmax_t{4} << 30) + 16);
  write("columns.csv", "x,y,z" + std::string(8'000'000, ','));
  write("omitted.csv", "x,y,z" + std::string(4000, ',') + repeated("\n0,0,0", 100'000));
  write("fields.pcd", "FIELDS" + repeated(" a", 1'000'000));
  write("point.pcd", pcd + "COUNT 1 1 1 1048576\nPOINTS 1\nDATA binary\n");
  write("points.pcd", pcd + "POINTS 2000000001\nDATA binary\n");
  write("promise.pcd", pcd + "POINTS 2000000000\nDATA binary\n");
  write("padding.pcd",
        pcd + "COUNT 1 1 1 1000000\nPOINTS 4000\nDATA ascii\n" + repeated("0 0 0\n", 3999));
  const Cases cases = {{"huge.bin", "is larger than the limit of 4 GiB"},
                       {"columns.csv", "line 1: has more than the limit of 4096 columns"},
                       {"omitted.csv", "line 2: \"0,0,0\" has 3 fields, but the header has 4003"},
                       {"fields.pcd", "line 1: FIELDS has more than 4096 values"},
                       {"point.pcd", "line 1: FIELDS take more than 1048576 bytes a point"},
                       {"points.pcd", "line 4: POINTS is \"2000000001\""},
                       {"promise.pcd", "the header promises 26000000000 bytes"},
                       {"padding.pcd", "line 4006: the file ends after 3999"}};
  for (const auto& [file, message] : cases) {
    check_fails(std::string(capped).append("count ").append(file).append(" b.csv"), 1,
                std::string(file).append(": ").append(message));
  }
  check_fails(capped + "paste s.bin b.csv --target Car=2 -o new --objects huge.bin", 1,
              "huge.bin: is larger than the limit");
}

}  // namespace
}  // namespace yawbox::test::limits_test
