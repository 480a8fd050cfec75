#include <algorithm>

#include "cli/terminal.hpp"
#include "support/catch.hpp"

namespace yawbox::test::detect_test {
namespace {

/// A folder that holds the demo's files.
struct Street : Terminal {
  Street() { REQUIRE(run("yawbox demo --save .").status == 0); }
};

TEST_CASE_METHOD(Street, "detect prints a box for each cluster, and an id for each point") {
  const Outcome found = run("yawbox detect scan.bin --point-ids ids.csv | tee boxes.csv");
  CHECK(split(found.out, '\n').at(0) ==
        "x,y,z,dx,dy,dz,yaw,cluster,points,visibility,seen,range,top,clearance,footprint");
  const std::vector<double> ids = run("cat ids.csv").column("cluster");
  CHECK(ids.size() == read("scan.bin").size() / 16);
  const std::vector<double> points = found.column("points");
  REQUIRE(points.size() >= 15);
  for (std::size_t k = 0; k < points.size(); ++k)
    CHECK(std::count(ids.begin(), ids.end(), k) == static_cast<int>(points[k]));
  CHECK(run("yawbox count scan.bin boxes.csv").status == 0);

  // Neither the ground nor the stray points are a cluster.
  REQUIRE(std::count(ids.begin(), ids.end(), -2) > 0);
  CHECK(run("od -An -v -f -w16 scan.bin | (echo x y z i; cat) | paste -d ' ' - ids.csv | yawbox "
            "fit - --cluster cluster")
            .column("x")
            .size() == points.size());

  for (const double range : run("yawbox detect scan.bin --max-range 12").column("range"))
    CHECK(range <= 12);
  CHECK(run("yawbox detect scan.bin --robot 0,0,0,99,99,99").column("x").empty());
}

TEST_CASE_METHOD(Street, "detect takes a folder's scans in order, on any number of threads") {
  REQUIRE(run("mkdir d && cp scan.bin d/10.bin && cp scan.bin d/9.bin && cp scan.bin d/100.bin && "
              "cp truth.csv d")
              .status == 0);
  const Outcome all = run("yawbox detect d --threads 2");
  CHECK(all.out == run("yawbox detect d --threads 1").out);
  const std::vector<double> frames = all.column("frame");
  CHECK(frames.size() == 3 * run("yawbox detect scan.bin").column("x").size());
  CHECK(std::is_sorted(frames.begin(), frames.end()));

  write("d/11.bin", "odd");
  write("d/12.bin", "");
  const Outcome broken = run("yawbox detect d --point-ids ids.csv");
  CHECK((broken.status == 1 && contains(broken.err, "11.bin") && contains(broken.err, "12.bin")));
  CHECK(broken.out == all.out);
  check_fails("yawbox detect d/12.bin", 1, "is empty");

  REQUIRE(run("yawbox detect d/100.bin --point-ids own.csv").status == 0);
  const Outcome picture = run("yawbox view d/100.bin --point-ids ids.csv -o -");
  CHECK(picture.status == 0);
  CHECK(picture.out == run("yawbox view d/100.bin --point-ids own.csv -o -").out);
  check_fails("yawbox view scan.bin --point-ids ids.csv -o -", 1, "has no id of frame");
  CHECK(run("yawbox view scan.bin --point-ids ids.csv --frame 9 -o -").status == 0);
}

TEST_CASE_METHOD(Terminal, "detect refuses what it cannot do") {
  std::string map = "x,y,z\n";
  for (int i = 0; i < 200; ++i) map += "500010,4100000," + std::to_string(i) + "e-2\n";
  write("map.csv", map);
  CHECK(run("yawbox detect map.csv --sensor 500000,4100000,1").column("range") ==
        std::vector<double>{10});
  REQUIRE(run("mkdir empty").status == 0);
  const std::pair<const char*, const char*> cases[] = {
      {"map.csv", "give --sensor"},
      {"map.csv --reach 0", "yawbox: --reach must be"},
      {"map.csv --robot 0,0,0,-1,1,1", "the sides of --robot"},
      {"map.csv --point-ids map.csv", "would be overwritten"},
      {"empty", "holds no"}};
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = run(std::string("yawbox detect ") + arguments);
    CAPTURE(arguments, outcome.err);
    CHECK((outcome.status != 0 && contains(outcome.err, message) && outcome.out.empty()));
  }
}

}  // namespace
}  // namespace yawbox::test::detect_test
