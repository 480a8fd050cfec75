#include <algorithm>
#include <numeric>

#include "cli/terminal.hpp"
#include "support/catch.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::detect_test {
namespace {

/// A folder that holds the demo's files.
struct Street : Terminal {
  Street() { REQUIRE(run("yawbox demo --save .").status == 0); }

  /// Writes the scan in the frame whose pose, in a frame on the road under the sensor, is `mount`.
  io::PointTable write_mounted(const std::string& name, const Pose& mount) const {
    constexpr double sensor_height = 1.73;
    io::PointTable level = io::read_points(path() + "/scan.bin");
    io::Output output(path() + '/' + name);
    io::CsvWriter csv(output);
    csv.text("x").text("y").text("z").end_row();
    const Pose to_points = mount.inverse();
    for (std::size_t k = 0; k < level.values.size(); k += 3) {
      level.values[k + 2] += sensor_height;
      const auto [x, y, z] =
          to_points * Vector3<double>{level.values[k], level.values[k + 1], level.values[k + 2]};
      csv.number(x).number(y).number(z).end_row();
    }
    output.commit();
    return level;
  }

  /// Checks that the footprint of each clustered point holds it, with its corners to the left.
  void check_footprints(const std::string& arguments, View<const double> points,
                        const Pose& shift = {}) const {
    const Outcome found = run("yawbox detect --point-ids ids.csv " + arguments);
    REQUIRE(found.column("x").size() >= 15);
    const io::BoxTable table = io::parse_box_table(found.out, "boxes");
    std::vector<std::vector<Vector2<double>>> rings;
    for (std::int64_t row = 0; row < table.size(); ++row)
      rings.push_back(io::parse_footprint((*io::footprints_of(table))[row], "footprint"));
    const std::vector<double> ids = run("cat ids.csv").column("cluster");
    int outside = 0;
    for (std::int64_t row = 0; row < points.rows(); ++row) {
      if (ids[row] < 0) continue;
      const auto& ring = rings.at(static_cast<std::size_t>(ids[row]));
      const Vector3<double> p = shift * Vector3<double>{points(row, 0), points(row, 1), 0};
      outside += ring.size() < 3 ? 1 : 0;
      for (std::size_t k = 0; k < ring.size(); ++k) {
        const auto [a, b] = std::pair(ring[k], ring[(k + 1) % ring.size()]);
        outside += (b.x - a.x) * (p.y - a.y) > (b.y - a.y) * (p.x - a.x) ? 0 : 1;
      }
    }
    CHECK(outside == 0);
  }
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
  const Outcome misused = run("yawbox detect d --reach 9");
  CHECK((misused.status == 2 && split(misused.err, '\n').size() == 1));

  REQUIRE(run("yawbox detect d/100.bin --point-ids own.csv").status == 0);
  const Outcome picture = run("yawbox view d/100.bin --point-ids ids.csv -o -");
  CHECK(picture.status == 0);
  CHECK(picture.out == run("yawbox view d/100.bin --point-ids own.csv -o -").out);
  check_fails("yawbox view scan.bin --point-ids ids.csv -o -", 1, "has no id of frame");
  CHECK(run("yawbox view scan.bin --point-ids ids.csv --frame 9 -o -").status == 0);
}

TEST_CASE_METHOD(Street, "detect's footprints hold their points in the level frame") {
  const io::PointTable level = write_mounted("hung.csv", Pose(0, 0, 1.73, 3.1, 0.3, -1));
  check_footprints("scan.bin --min-points 1", level.points());
  check_footprints("hung.csv --mount 0,0,1.73,3.1,0.3,-1 | tee boxes.csv", level.points());
  check_footprints("scan.bin --mount=-500000,4100000,1.73,0,0,0", level.points(),
                   Pose::level(-5e5, 41e5, 0, 0));
  write_mounted("map.csv", Pose::level(5e5, -41e5, 0, 0));
  check_footprints("map.csv --sensor=-5e5,41e5,1.73 --mount 5e5,-41e5,0,0,0,0", level.points());

  const std::string mount = " --mount 0,0,1.73,3.1,0.3,-1";
  const auto sum = [](const Outcome& outcome) {
    const std::vector<double> counts = outcome.column("points");
    return std::accumulate(counts.begin(), counts.end(), 0.0);
  };
  CHECK(sum(run("cut -d, -f1-7 boxes.csv | yawbox count hung.csv -" + mount)) >
        0.99 * sum(run("cat boxes.csv")));

  write("point.csv", "x,y,z\n0,0,1.01\n1,1,-6.5\n");
  const std::string picture = run("yawbox view point.csv --mount 0,0,1,3.1416,0,0 -o -").out;
  CHECK((contains(picture, ">7.5<") && !contains(picture, ">-0.0<")));  // the legend's heights
}

TEST_CASE_METHOD(Street, "detect leaves out what is above --max-height") {
  const std::vector<double> tops = run("yawbox detect scan.bin --max-height 1").column("top");
  REQUIRE(tops.size() >= 15);
  CHECK(*std::max_element(tops.begin(), tops.end()) < 1.01);
}

TEST_CASE_METHOD(Street, "detect refuses a doubtful floor, and goes on with a folder") {
  REQUIRE(run("mkdir d").status == 0);
  write_mounted("d/1.csv", Pose(0, 0, 1.73, 0, 0, 0));
  write_mounted("d/2.csv", Pose(0, 0, 1.73, pi, 0, 0));
  write_mounted("d/3.csv", Pose(0, 0, 1.73, 0, 0, 1));
  write_mounted("odometry.csv", Pose::level(-30, 20, 1, 0));
  for (const std::string scan : {"d/2.csv", "odometry.csv"}) {
    check_fails("yawbox detect " + scan, 2, scan + ": ");
    check_fails("yawbox detect " + scan, 2, "--mount");
  }
  CHECK(run("yawbox detect d/2.csv --mount 0,0,1.73,3.1416,0,0").column("x").size() >= 15);
  CHECK(run("yawbox detect odometry.csv --mount=-30,20,1,0,0,0 --sensor 30,-20,0.73")
            .column("x")
            .size() >= 15);

  const Outcome drive = run("yawbox detect d");
  CHECK((drive.status == 1 && contains(drive.err, "2.csv: ") && contains(drive.err, "--mount")));
  CHECK(contains(drive.err, "1 of its 3 scans"));
  CHECK(drive.out == run("rm d/2.csv && yawbox detect d").out);
}

TEST_CASE_METHOD(Terminal, "a footprint is drawn, and passed on only with its own box") {
  write("points.csv", "x,y,z\n1,1,0\n2,1,0\n1,2,0\n");
  const std::string header =
      "x,y,z,dx,dy,dz,yaw,score,footprint\n1,1,0,4,4,1,0,1,\n1,1,0,4,4,1,0,1,";
  const std::string triangle = "\"POLYGON ((1 1, 2 1, 1 2, 1 1))\"\n";
  write("boxes.csv", header + triangle);
  CHECK(contains(run("yawbox view points.csv boxes.csv -o -").out, "class=\"footprint\""));
  for (const char* keeps : {"nms -t 1", "count points.csv"})
    CHECK(contains(run(std::string("yawbox ") + keeps + " boxes.csv").out, "POLYGON ((1 1, 2 1"));
  for (const char* moves :
       {"nms -t 1 --axes legacy", "nms -t 1 --axes camera", "fit points.csv --inside"}) {
    const Outcome moved = run(std::string("yawbox ") + moves + " boxes.csv");
    CHECK((moved.column("x").size() == 2 && !contains(moved.out, "footprint")));
  }

  const std::pair<const char*, const char*> cases[] = {
      {"POINT (1 1)", "the word POLYGON"},
      {"POLYGON (1 1, 2 1, 1 2, 1 1)", "two opening brackets"},
      {"POLYGON ((1 1, 2 nan, 1 2, 1 1))", "a finite number at \"nan"},
      {"POLYGON ((1 1 0, 2 1 0, 1 2 0, 1 1 0))", "after x and y"},
      {"POLYGON ((1 1, 2 1, 1 2, 1 1), (1 1))", "its one ring"},
      {"POLYGON ((1 1, 2 1, 1 2, 0 1))", "end with its first"},
      {"POLYGON ((1 1, 2 1, 1 2, 1 1)) 7", "to end"}};
  for (const auto& [text, cause] : cases) {
    write("boxes.csv", header + '"' + text + "\"\n");
    check_fails("yawbox view points.csv boxes.csv -o -", 1, "boxes.csv: line 3: footprint: ");
    check_fails("yawbox view points.csv boxes.csv -o -", 1, cause);
  }
  for (const char* other : {"16", "large"}) {
    write("boxes.csv", header + other + '\n');
    CHECK(run("yawbox view points.csv boxes.csv -o -").status == 0);
    CHECK(contains(run("yawbox nms -t 1 --axes legacy boxes.csv").out, "footprint"));
  }
}

TEST_CASE_METHOD(Terminal, "footprints that two tables share are no frames") {
  const std::string table =
      "x,y,z,dx,dy,dz,yaw,score,footprint\n"
      "0,0,0,2,2,1,0,1,\"POLYGON ((0 0, 1 0, 0 1, 0 0))\"\n"
      "5,0,0,2,2,1,0,1,\"POLYGON ((5 0, 6 0, 5 1, 5 0))\"\n";
  write("a.csv", table);
  write("b.csv", table);
  CHECK(run("yawbox eval boxes a.csv b.csv").status == 0);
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
      {"map.csv --mount 0,0,1,180,0,0", "--mount takes radians"},
      {"map.csv --mount 0,0,1", "--mount must be 6 numbers"},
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
