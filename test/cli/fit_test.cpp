#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "cli/terminal.hpp"
#include "support/catch.hpp"
#include "support/clusters.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::fit_test {
namespace {

using Numbers = std::vector<double>;

const std::string box_header = "x,y,z,dx,dy,dz,yaw";

struct Clouds : Terminal {
  Clouds() {
    write("points.csv",
          "x,y,z,id\n10,-1,0,a\n10,-0.5,1,a\n0,5,0,-1\n10,0,0,a\n10,0.5,0,a\nnan,0,0,b\n10,1,0,a\n"
          "3,4,0,07\n6,4,0,7\n");
    write("boxes.csv", box_header +
                           ",label,points\n10,0,0.5,1,3,2,0,Car,9\n50,0,0,1,1,1,0,Van,9\n"
                           "10,1,0,1,1,2,0.5,Cone,9\n");
  }
};

TEST_CASE_METHOD(Clouds, "fit prints a box for each value of a column") {
  const Outcome all = run("yawbox fit points.csv --cluster ID");
  CHECK(all.column("points") == Numbers{5, 2});
  CHECK(contains(all.err, "left out 1 of 3 clusters, which have no points"));
  CHECK(contains(all.err, "left out 1 of 9 points, whose \"id\" is negative or empty"));
  CHECK(run("yawbox fit points.csv --cluster id --ignore a").out ==
        box_header + ",id,visibility,range,points\n4.5,4,0,3,0,0,0,07,unknown,5,2\n");
  CHECK(run("yawbox fit points.csv --cluster id --min-points 9").out ==
        box_header + ",id,visibility,range,points\n");
  CHECK(run("yawbox fit points.csv --method axis-aligned --sensor 0,7,2 --ground=-1").out ==
        box_header + ",visibility,range,points,top,clearance\n5,2,0.5,10,6,1,0,unknown,2,8,2,1\n");
}

TEST_CASE_METHOD(Clouds, "fit takes the points of each given box, also where they overlap") {
  const Outcome inside = run("yawbox fit points.csv --inside boxes.csv");
  CHECK(inside.column("index") == Numbers{0, 2});
  CHECK(inside.column("points") == Numbers{5, 2});
  CHECK(contains(inside.out, ",Car,9,0,single_face,10,5\n"));
  CHECK(run("yawbox fit points.csv --inside boxes.csv --skip-bottom 0.8").column("points") ==
        Numbers{1, 2});
  CHECK(run("yawbox fit points.csv --inside boxes.csv --method heading").column("yaw") ==
        Numbers{0, 0.5});
}

TEST_CASE_METHOD(Clouds, "fit completes from a prior, and keeps what it measured") {
  const std::string face = "yawbox fit points.csv --cluster id --min-points 3 --prior 4.5,1.8";
  const Outcome rear = run(face);
  CHECK(std::abs(rear.column("x").at(0) - 12.25) < 1e-5);
  CHECK(rear.column("measured_x") == Numbers{10});
  CHECK(contains(rear.out, ",prior,measured,measured,1,"));
  CHECK(std::abs(run(face + " --heading 1.5").column("x").at(0) - 10.9) < 1e-5);
}

TEST_CASE_METHOD(Terminal, "fit chooses among named priors, or leaves a box as measured") {
  write("three.csv",
        "x,y,z,id\n10,-0.9,0,a\n10,0.9,1.4,a\n0,8,0,b\n0.6,8,1.7,b\n-9,0,0,c\n-9,0.05,4,c\n");
  const Outcome outcome =
      run("yawbox fit --prior car=4.5,1.8,1.5 --prior 'person=0.8, 0.7' three.csv --cluster id");
  CHECK(outcome.column("fits_prior") == Numbers{1, 1, 0});
  CHECK(outcome.column("dx").at(2) < 0.06);
  for (const char* ending : {",car,none\n", ",person,none\n", ",,too_tall\n"})
    CHECK(contains(outcome.out, ending));
}

TEST_CASE_METHOD(Terminal, "fit reads a PCD in map coordinates, seen from its viewpoint") {
  write("map.pcd",
        "FIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nVIEWPOINT 500000 4100000 2 1 0 0 0\nPOINTS 2\n"
        "DATA ascii\n500003 4100004 0\n500003 4100004.0625 0\n");
  const Outcome fit = run("yawbox fit map.pcd");
  CHECK((fit.column("dx") == Numbers{0.0625} && fit.column("range") == Numbers{5} &&
         fit.err.empty()));

  write("map.csv", "x,y,z\n500003,4100004,0\n500003,4100006,0\n");
  CHECK(contains(run("yawbox fit map.csv").err, "give --sensor"));
  const std::string complete = "yawbox fit map.csv --prior 4.5,1.8";
  const Outcome refused = run(complete);
  CHECK((refused.status == 2 && refused.out.empty() && contains(refused.err, "give --sensor")));
  CHECK(std::abs(run(complete + " --sensor 500020,4100005").column("x").at(0) - 500000.75) < 1e-6);
}

TEST_CASE_METHOD(Terminal, "fit doubts that an odometry frame's origin is the sensor") {
  // The rear and the right flank of a car, seen from (x - 10, 0).
  const auto write_car = [&](int x) {
    std::string text = "x,y,z\n";
    for (int k = 0; k <= 18; ++k) {
      text += std::to_string(x) + ',' + std::to_string(3 + k / 10.0) + ",0\n";
      text += std::to_string(x + k / 6.0) + ",3,1.4\n";
    }
    write("car.csv", text);
  };
  const std::string complete = "yawbox fit car.csv --prior 4.5,1.8";
  for (const int x : {10, 95}) {
    write_car(x);
    const Outcome plain = run(complete);
    CHECK((std::abs(plain.column("x").at(0) - x - 2.25) < 0.01 && plain.err.empty()));
  }
  write_car(-30);
  CHECK(contains(run(complete).err, "face away from the sensor"));

  write_car(-190);
  check_fails(complete, 2, "give --sensor");
  CHECK(contains(run("yawbox fit car.csv").err, "give --sensor"));
  CHECK(std::abs(run(complete + " --sensor=-200,0").column("x").at(0) + 187.75) < 0.01);
  const std::string mounted = complete + " --sensor=-200,0 --mount 200,0,0,0,0,0";
  CHECK(std::abs(run(mounted).column("x").at(0) - 12.25) < 0.01);
}

TEST_CASE_METHOD(Clouds, "fit refuses what it cannot do") {
  const std::pair<std::string, std::string> cases[] = {
      {"--cluster id --inside boxes.csv", "exclude each other"},
      {"--method heading", "need --heading or --inside"},
      {"--heading 1", "--heading needs"},
      {"--heading 1 --window 10", "radians"},
      {"--prior 1.8,4.5", "the length first"},
      {"--prior car", "2 or 3 numbers"},
      {"--sensor 1", "2 or 3 numbers"}};
  for (const auto& [options, message] : cases) {
    const Outcome outcome = run("yawbox fit points.csv " + options);
    CAPTURE(options, outcome.err);
    CHECK((outcome.status == 2 && contains(outcome.err, message) && outcome.out.empty()));
  }
  const Outcome missing = run("yawbox fit points.csv --cluster ring");
  CHECK((missing.status == 1 && contains(missing.err, "no column \"ring\"") &&
         contains(missing.err, "\"id\"")));
}

TEST_CASE_METHOD(Terminal, "the demo's fits are those of the command, and hold their points") {
  CHECK(run("yawbox demo --save . -o none/demo.svg").status == 1);
  const Outcome demo = run("yawbox demo --save .");
  const Numbers points =
      run("yawbox fit clusters.csv --cluster cluster --min-points 10 | tee fits.csv")
          .column("points");
  CHECK(contains(demo.out, ' ' + std::to_string(points.size()) + " clusters"));
  CHECK(run("yawbox detect scan.bin --min-points 10").column("points").size() == points.size());
  // A box may also hold a piece of roof that is a cluster of its own.
  const Numbers inside = run("yawbox count clusters.csv fits.csv").column("points");
  CHECK(std::equal(inside.begin(), inside.end(), points.begin(), points.end(),
                   [](double held, double own) { return held >= own; }));
  CHECK(run("yawbox view scan.bin fits.csv -o fits.svg").status == 0);
  for (const std::string layer : {">truth (", ">moving (", ">still (", "class=\"velocity\""})
    CHECK(contains(read("yawbox-demo.svg"), layer));
}

TEST_CASE_METHOD(Terminal, "the default fit finds the headings of real vehicles", "[real]") {
  const auto data = real_data();
  if (!data) return;
  REQUIRE(run("ln -s '" + *data + "/kitti/frames' k").status == 0);
  for (const std::string method : {"l-shape", "closeness", "variance", "area", "min-area"}) {
    Numbers errors;
    for (const io::FrameFile& frame : io::list_kitti_files(path("k/label_2"))) {
      const io::BoxTable truth = io::read_boxes(frame.path, path("k/calib")).table;
      const Outcome fits =
          run("yawbox fit k/velodyne/" + frame.frame + ".bin --inside " + frame.path +
              " --calib k/calib --skip-bottom 0.2 --min-points 30 --method " + method);
      const Numbers rows = fits.column("index");
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const auto row = static_cast<std::int64_t>(rows[i]);
        const std::string_view label = (*truth.labels())[row];
        if (label == "Car" || label == "Van" || label == "Truck")
          errors.push_back(heading_error(fits.column("yaw")[i], truth.boxes()(row, 6)));
      }
    }
    REQUIRE(errors.size() >= 11);
    WARN(method << ": median " << quantile(errors, 0.5) << ", worst " << quantile(errors, 1));
    if (method == "l-shape") CHECK((quantile(errors, 0.5) <= 1 && quantile(errors, 1) < 10));
  }
}

}  // namespace
}  // namespace yawbox::test::fit_test
