#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "cli/terminal.hpp"
#include "support/catch.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::test::program_test {
namespace {

using Numbers = std::vector<double>;
using Messages = std::vector<std::pair<std::string, std::string>>;

const std::string header = "x,y,z,dx,dy,dz,yaw";
const std::string kitti_car = "Car 0 0 0 100 100 200 160 1.5 1.75 4 2 1.5 20 0\n";

/// A terminal with a few small files.
struct Files : Terminal {
  Files() {
    write("a.csv", header + "\n0,0,0,3,2,2,0\n50,0,0,3,2,2,0\n");
    write("b.csv", header + "\n1,0,1,3,2,2,0\n0,0,0,3,2,2,0\n");
    write("frames.csv", header +
                            ",score,label,frame\n"
                            "0,0,0,4,2,2,0,0.5,Car,7\n"
                            "0,0,0,4,2,2,0,0.25,Car,3\n"
                            "0,0,0,4,2,2,0,0.75,Van,7\n"
                            "0,0,0,4,2,2,0,0.625,car,7.0\n");
    write("scan.bin", scan_bytes({0, 0, 0, 9, 1.5, 1, 1, 9, 2, 0, 1.5, 9, 23, -2, -1, 9}));
    write("label.txt", kitti_car);
    write("calib.txt", "R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 -3\n");
  }

  void check_failures(int status, const Messages& cases) const {
    for (const auto& [arguments, message] : cases)
      check_fails("yawbox " + arguments, status, message);
  }
};

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

TEST_CASE_METHOD(Files, "every command has help with an example") {
  const Outcome overview = run("yawbox --help");
  CHECK(overview.status == 0);
  for (const std::string name :
       {"iou", "nms", "count", "fit", "view", "cut", "paste", "eval", "demo", "info"}) {
    const Outcome help = run("yawbox " + name + " --help");
    CAPTURE(name);
    CHECK(help.status == 0);
    CHECK(help.out.find("yawbox " + name, help.out.find("Example:")) != std::string::npos);
    CHECK(contains(overview.out, "\n  " + name + ' '));
  }
  CHECK(run("yawbox --version").out == std::string("yawbox ") + version() + '\n');
}

TEST_CASE_METHOD(Files, "bad usage gives status 2") {
  check_failures(2, {{"", "the commands are iou, nms"},
                     {"iuo", "unexpected argument \"iuo\""},
                     {"iou a.csv", "B is required"},
                     {"iou a.csv b.csv c.csv", "unexpected argument \"c.csv\""},
                     {"iou a.csv b.csv --mode 2d", "--mode must be one of bev, 3d"},
                     {"nms frames.csv", "--threshold is required"},
                     {"nms frames.csv -t 0,5", "--threshold must be a number"},
                     {"nms frames.csv -t nan", "--threshold must be a number"},
                     {"nms frames.csv -t 50", "an IoU from 0 to 1, but is 50"},
                     {"nms frames.csv -t -1 --mode circle", "a radius of at least 0"},
                     {"nms frames.csv -t 0.5 --max-keep 1.5", "a whole number"},
                     {"fit scan.bin --device cuda", "unexpected argument \"--device\""},
                     {"count scan.bin label.txt", "need --calib"},
                     {"count scan.bin frames.csv", "holds 2 frames"},
                     {"view scan.bin -o a.png", "must end in .svg"},
                     {"view scan.bin -o a.svg --window 1,2,3", "4 numbers"},
                     {"view scan.bin -o a.svg --window 1,2,0,3", "X0 < X1"}});
  write("boxes", header);
  check_failures(2, {{"view scan.bin boxes -o ./boxes", "would be overwritten"},
                     {"view scan.bin - -o boxes <boxes", "would be overwritten"},
                     {"view scan.bin label.txt --calib boxes -o boxes", "would be overwritten"}});
}

TEST_CASE_METHOD(Files, "bad input gives status 1") {
  write("bad.csv", header + "\n0,0,0,1,1,1,0\n0,0,oops,1,1,1,0\n");
  write("plain.csv", header + ",score\n0,0,0,1,1,1,0,1\n");
  write("far.csv", header + "\n1e300,0,0,1,1,1,0\n");
  write("short.bin", "12345");
  check_failures(1, {{"iou a.csv none.csv", "none.csv: cannot open"},
                     {"iou a.csv bad.csv", "bad.csv: line 3: z is \"oops\""},
                     {"iou a.csv frames.csv", "a.csv: has no frame column"},
                     {"iou a.csv plain.csv --aligned", "a.csv has 2 and plain.csv has 1"},
                     {"nms a.csv -t 0.5", "has no scores"},
                     {"nms plain.csv -t 0.5 --per-class", "has no label column"},
                     {"count short.bin a.csv", "short.bin: its 5 bytes"},
                     {"count a.csv scan.bin", "is this a file of Waymo objects?"},
                     {"view scan.bin far.csv -o a.svg", "choose a part with --window"},
                     {"view scan.bin -o none/a.svg", "none/a.svg: cannot write"}});
}

TEST_CASE_METHOD(Files, "a pipe that closes midway is a failure") {
  std::string crowd = header + '\n';
  for (int k = 0; k < 600; ++k) crowd += "0,0,0,1,1,1,0\n";
  write("crowd.csv", crowd);
  const Outcome piped = run("{ yawbox iou crowd.csv crowd.csv; echo status $? >&2; } | head -n 1");
  CHECK(contains(piped.err, "Broken pipe\nstatus 1"));
}

TEST_CASE_METHOD(Files, "iou prints overlapping pairs, or every row when aligned") {
  CHECK(run("yawbox iou a.csv b.csv").out == "a,b,iou\n0,0,0.2\n0,1,1\n");
  CHECK(run("yawbox iou a.csv b.csv --mode BEV").out == "a,b,iou\n0,0,0.5\n0,1,1\n");
  CHECK(run("yawbox iou - b.csv --aligned <a.csv").out == "a,b,iou\n0,0,0.2\n1,1,0\n");
  CHECK(run("yawbox iou label.txt label.txt").out == "a,b,iou\n0,0,1\n");
  write("none.txt", "");
  CHECK(run("yawbox iou none.txt frames.csv").out == "a,b,iou\n");
}

TEST_CASE_METHOD(Files, "iou works within frames") {
  write("other.csv", header + ",frame\n0,0,0,4,2,2,0,000003\n0,0,0,4,2,2,0,9\n0,0,0,4,2,2,0,007\n");
  CHECK(run("yawbox iou frames.csv other.csv").out == "a,b,iou\n0,2,1\n1,0,1\n2,2,1\n3,2,1\n");
  write("three.csv", header + ",frame\n0,0,0,4,2,2,0,3\n");
  write("four.csv", header + ",frame\n0,0,0,4,2,2,0,4\n");
  CHECK(contains(run("yawbox iou three.csv four.csv").err, "no frame in common"));
  check_failures(1, {{"iou three.csv four.csv --aligned", "row 0 is in frame \"3\""}});
}

TEST_CASE_METHOD(Files, "frames under another name are not mixed") {
  const std::string start = header + ",score,Scene_ID\n0,0,0,1,1,1,0,1,7\n0,0,0,1,1,1,0,1,";
  write("t.csv", start + "8\n");
  const std::string message = "t.csv: has no frame column, but its boxes differ in \"Scene_ID\"";
  check_failures(1, {{"nms t.csv -t 0.5", message},
                     {"iou a.csv t.csv", message},
                     {"count scan.bin t.csv", message},
                     {"eval boxes t.csv t.csv", message}});
  write("t.csv", start + "7\n");
  CHECK(run("yawbox nms t.csv -t 0.5").column("index") == Numbers{0});
  write("t.csv", header + ",score,frames_seen\n0,0,0,1,1,1,0,1,7\n0,0,0,1,1,1,0,1,8\n");
  CHECK(run("yawbox nms t.csv -t 0.5").column("frames_seen") == Numbers{7});
}

TEST_CASE_METHOD(Files, "far from the origin the program computes in double") {
  write("near.csv", header + "\n0,0,0,2,2,2,0\n1,0,0,2,2,2,0\n");
  write("utm.csv", header + "\n500000,5400000.1,0,2,2,2,0\n500000,5400000.2,0,2,2,2,0\n");
  CHECK(contains(run("yawbox iou near.csv near.csv").out, "\n0,1,0.33333334\n"));
  CHECK(contains(run("yawbox iou near.csv near.csv --precision double").out,
                 ",0.3333333333333333\n"));
  CHECK(std::abs(run("yawbox iou utm.csv utm.csv").column("iou").at(1) - 1.9 / 2.1) < 1e-9);
  CHECK(run("yawbox iou utm.csv utm.csv --precision float").column("iou").at(1) == 1);
  write("points.csv", "x y z\n500000 5400001.15 0\n");
  CHECK(run("yawbox count points.csv utm.csv").column("points") == Numbers{0, 1});
}

TEST_CASE_METHOD(Files, "nms prints the kept rows by frame, best first") {
  CHECK(run("yawbox nms frames.csv --threshold 0.5").out ==
        "index," + header +
            ",score,label,frame\n2,0,0,0,4,2,2,0,0.75,Van,7\n1,0,0,0,4,2,2,0,0.25,Car,3\n");
  CHECK(run("yawbox nms frames.csv -t 0.5 --per-class").column("index") == Numbers{2, 3, 1});
  CHECK(run("yawbox nms frames.csv -t 1 --max-keep 2").column("index") == Numbers{2, 3, 1});
  const Outcome twice = run("yawbox nms frames.csv -t 0.5 | yawbox nms - -t 0.5");
  CHECK(twice.column("index") == Numbers{0, 1});
  CHECK(twice.column("input_index") == Numbers{2, 1});
  write("none.txt", "");
  CHECK(run("yawbox nms none.txt -t 0.5").column("index").empty());
}

TEST_CASE_METHOD(Files, "nms has four modes") {
  write("t.csv", header +
                     ",score\n0,0,0,8,1,1,0.75,0.9\n0,0,5,8,1,1,0.75,0.8\n"
                     "0,0,0,8,1,1,-0.75,0.7\n30,0,0,1,1,1,0,0.6\n");
  CHECK(run("yawbox nms t.csv -t 0.5 --mode bev").column("index") == Numbers{0, 2, 3});
  CHECK(run("yawbox nms t.csv -t 0.5").column("index") == Numbers{0, 1, 2, 3});
  CHECK(run("yawbox nms t.csv -t 0.5 --mode 3d").column("index") == Numbers{0, 1, 2, 3});
  CHECK(run("yawbox nms t.csv -t 0.5 --mode aabb").column("index") == Numbers{0, 1, 3});
  CHECK(run("yawbox nms t.csv -t 4 --mode circle").column("index") == Numbers{0, 3});
}

TEST_CASE_METHOD(Files, "nms orders scores that float32 cannot tell apart") {
  write("t.csv", header + ",score\n0,0,0,1,1,1,0,0.999999991\n0,0,0,1,1,1,0,0.999999992\n" +
                     "0,0,0,1,1,1,0,0.999999992\n");
  CHECK(run("yawbox nms t.csv -t 0.5").column("index") == Numbers{1});
}

TEST_CASE_METHOD(Files, "count adds a points column") {
  CHECK(run("yawbox count scan.bin b.csv").out ==
        header + ",points\n1,0,1,3,2,2,0,3\n0,0,0,3,2,2,0,2\n");
  CHECK(run("yawbox count scan.bin label.txt --calib calib.txt").column("points") == Numbers{1});
  CHECK(run("yawbox count scan.bin frames.csv --frame 03").column("score") == Numbers{0.25});
  CHECK(run("yawbox count scan.bin frames.csv --all-frames").column("points") == Numbers(4, 2));
  CHECK(run("yawbox count scan.bin b.csv --scan-width 8").column("points") == Numbers{2, 1});
  write("points.csv", "frame,x,y,z\n3,0,0,0\n7,0,0,0\n3,nan,0,0\n");
  CHECK(run("yawbox count points.csv frames.csv --frame 3").column("points") == Numbers{1});
}

TEST_CASE_METHOD(Files, "view draws each box where it lies, with its heading") {
  write("t.csv",
        header + ",label,score\n6,2,0,4,2,1,1.5707963267948966,Car,0.5\n99,0,0,1,1,1,0,Van,1\n");
  REQUIRE(run("yawbox view scan.bin t.csv -o t.svg --window=-12,-9,12,9").status == 0);
  // 50 pixels to the metre, with the origin at (655, 498).
  const std::string svg = read("t.svg");
  CHECK(contains(svg, "<polygon points=\"905,298 1005,298 1005,498 905,498\""));
  CHECK(contains(svg, "<polyline points=\"905,358 955,298 1005,358\""));
  CHECK(occurrences(svg, "<polygon") == 1);
  for (const char* text : {">Car 0.50<", ">Car (1)<", ">Van (1)<", ">points (4)<", ">2 m<"}) {
    CAPTURE(text);
    CHECK(contains(svg, text));
  }
  CHECK(occurrences(svg, ">1 not shown<") == 2);
  CHECK(contains(run("yawbox view scan.bin a.csv b.csv -o -").out, ">b.csv (2)<"));
  write("empty.bin", "");
  CHECK(contains(run("yawbox view empty.bin -o -").out, ">points (0)<"));
}

TEST_CASE_METHOD(Files, "names stay text in the SVG") {
  write("t.csv", header + ",label\n0,0,0,4,2,1,0,<script>&\"\x1B\x02車\n");
  const std::string svg = run("yawbox view scan.bin t.csv -o -").out;
  CHECK(contains(svg, "&lt;script&gt;&amp;&quot;\uFFFD\uFFFD車 (1)"));
  CHECK_FALSE(contains(svg, "<script"));
}

TEST_CASE_METHOD(Files, "a picture stays small whatever the input") {
  std::mt19937 random(4);
  std::vector<float> noise(4'000'000);
  for (float& value : noise) value = static_cast<float>(random() % 100'000) / 1000;
  write("noise.bin", scan_bytes(noise));
  std::string boxes = header + '\n';
  for (int k = 0; k < 30'000; ++k) boxes += std::to_string(k % 100) + ",50,0,4,2,1,1\n";
  write("many.csv", boxes);
  const std::string svg = run("yawbox view noise.bin many.csv -o -").out;
  CHECK(contains(svg, ">10000 not shown<"));
  CHECK(svg.size() < 5'000'000);
}

TEST_CASE_METHOD(Files, "info names the tier in use") {
  const std::string out = run("export YAWBOX_SIMD=scalar; yawbox info").out;
  CHECK(contains(out, std::string("\nversion,") + version() + "\nsimd,scalar\n"));
}

TEST_CASE_METHOD(Terminal, "the demo's figures are those of the commands on its files") {
  const Outcome demo = run("yawbox demo --save street");
  REQUIRE(demo.status == 0);
  const Outcome kept = run("yawbox nms street/proposals.csv -t 0.01 | tee kept.csv");
  const Numbers ious = run("yawbox iou kept.csv street/truth.csv").column("iou");
  const auto found = std::count_if(ious.begin(), ious.end(), [](double iou) { return iou > 0.5; });
  double inside = 0;
  for (const double n : run("yawbox count street/scan.bin kept.csv").column("points")) inside += n;

  CAPTURE(demo.out);
  CHECK(found >= 15);
  CHECK(contains(demo.out, "kept " + std::to_string(kept.column("index").size()) + " of"));
  CHECK(contains(demo.out, "found " + std::to_string(found) + " of"));
  CHECK(contains(demo.out, ' ' + std::to_string(std::lround(inside)) + " points lie"));
  CHECK(run("yawbox demo -o -").out == read("yawbox-demo.svg"));
  CHECK(run("yawbox demo -o - --seed 2").out != read("yawbox-demo.svg"));
  CHECK(contains(run("yawbox demo --save street").err, "exists already"));
}

}  // namespace
}  // namespace yawbox::test::program_test
