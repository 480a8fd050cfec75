// Input that must not be misread, and results that must not be lost.

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "cli/terminal.hpp"
#include "support/catch.hpp"
#include "yawbox/detail/strings.hpp"

namespace yawbox::test::guards_test {
namespace {

using Numbers = std::vector<double>;

const std::string header = "x,y,z,dx,dy,dz,yaw,score";
const std::string row = "12,3,-1,4,2,1.5,0,0.9\n";
const std::string table = header + '\n' + row;
const std::string label = "Car 0 0 0 0 0 0 0 1.5 1.7 4.2 2 1.6 30 -1.2 0.9\n";
const std::string far_label = "Car 0 0 0 0 0 0 0 1.5 1.7 4.2 -6 1.6 50 0.3 0.8\n";

TEST_CASE_METHOD(Terminal, "a table in a camera's axes gives the boxes of KITTI labels") {
  write("label.txt", label);
  write("camera.csv", "h,w,l,x,y,z,yaw,score\n1.5,1.7,4.2,2,1.6,30,-1.2,0.9\n");
  write("calib.txt",
        "R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: 0 -1 0 0 0 0 -1 -0.08 1 0 0 -0.27\n");
  for (const std::string options :
       {" -t 1 --axes camera", " -t 1 --axes camera --calib calib.txt"}) {
    const Outcome own = run("yawbox nms camera.csv" + options);
    const Outcome kitti = run("yawbox nms label.txt" + options);
    for (const char* name : {"x", "y", "z", "dx", "dy", "dz", "yaw"})
      CHECK(std::abs(own.column(name).at(0) - kitti.column(name).at(0)) < 1e-12);
  }
  check_fails("yawbox nms camera.csv -t 1", 1, "give --axes camera");
  CHECK(run("yawbox nms camera.csv -t 1 --axes lidar").column("z") == Numbers{30});

  // The option passes over a table that has been moved, and asks about one that shows nothing.
  const std::string options = " --axes camera --calib calib.txt";
  REQUIRE(run("yawbox nms label.txt -t 1 -o lidar.csv" + options).status == 0);
  for (const std::string pair :
       {"label.txt lidar.csv", "lidar.csv camera.csv", "camera.csv label.txt"})
    CHECK(run(detail::concat("yawbox iou ", pair, options)).column("iou").at(0) > 0.999);
  write("near.csv", header + "\n2,1,0,4,2,1.5,0,1\n");
  check_fails("yawbox iou near.csv label.txt" + options, 2, "may or may not be meant for near.csv");
  write("near.csv", header + ",axes\n2,1,0,4,2,1.5,0,1,lidar\n");
  CHECK(run("yawbox iou near.csv label.txt" + options).status == 0);
  write("mixed.csv", header + ",axes\n2,1,0,4,2,1.5,0,1,lidar\n2,1,9,4,2,1.5,0,1,camera\n");
  check_fails("yawbox nms mixed.csv -t 1", 1, "mixes boxes");
  write("plain.csv", table);
  CHECK(run("yawbox nms plain.csv -t 1 --axes lidar").column("x") == Numbers{12});
}

TEST_CASE_METHOD(Terminal, "a table may be in the old CenterPoint's axes") {
  write("old.txt", "12 3 -1 1.9 4.6 1.6 0 0 0.5 0.9 0\n");
  write("named.csv", "x,y,z,w,l,h,yaw,score\n12,3,-1,1.9,4.6,1.6,0.5,0.9\n");
  const std::string old = "old.txt --columns yaw=9,score=10,label=11";
  for (const std::string& file : {old, std::string("named.csv")}) {
    const Outcome read = run("yawbox nms -t 1 --axes legacy " + file);
    CHECK(read.column("dx") == Numbers{4.6});
    CHECK(read.column("dy") == Numbers{1.9});
    CHECK(std::abs(read.column("yaw").at(0) + 2.0708) < 1e-4);
  }
  write("truth.csv", table);
  check_fails("yawbox iou --axes legacy truth.csv " + old, 1, "is for all tables");
}

TEST_CASE_METHOD(Terminal, "a table that would be misread is refused, with a way to settle it") {
  struct Case {
    std::string text, message, settled;
  };
  const Case cases[] = {
      {header + ",length,width,height\n1,2,3,0.1,0.2,0,0,1,4,2,1.5\n", "dx is 0.1, but",
       "dx=length,dy=width,dz=height"},
      {header + ",roll,pitch\n1,2,3,4,2,1.5,0,1,1.57,0.9\n", "leans by 90", "other=roll+pitch"},
      {header + ",pitch_deg\n1,2,3,4,2,1.5,0,1,-30\n", "leans by 30", "other=pitch_deg"},
      {"x,y,z,dx,dy,dz,yaw,conf\n" + row + "1,2,3,4,2,1.5,0,\n", "line 3: \"conf\" is \"\"",
       "other=conf"},
      {"1 10 2 3 4 2 1.5 0\n2 20 2 3 4 2 1.5 1\n", "looks like the class", "x=1"},
      {"1 10 2 -1 4 2 1.5 0\n", "class is first", "label=1,x=2,y=3,z=4,dx=5,dy=6,dz=7,yaw=8"},
      {"Car 10 2 1 4 2 1.5 0\n", "class is first", "label=1,x=2,y=3,z=4,dx=5,dy=6,dz=7,yaw=8"},
      {"x (mm),y (mm),z (mm),dx,dy,dz,yaw\n1,2,3,4,2,1,0\n", "no unit for dx", ""},
      {header + "\n10000,3000,-900,4300,1800,1500,0,1\n", "millimetres", ""},
      {header + "\n1000,300,-90,80,60,175,0,1\n", "centimetres", ""}};
  for (const auto& [text, message, settled] : cases) {
    CAPTURE(text);
    write("a.txt", text);
    check_fails("yawbox iou a.txt a.txt", 1, message);
    if (settled.empty()) continue;
    CHECK(contains(run("yawbox iou a.txt a.txt").err, "--columns " + settled));
    CHECK(run("yawbox iou a.txt a.txt --columns " + settled).status == 0);
  }
}

TEST_CASE_METHOD(Terminal, "ordinary boxes that resemble those are read") {
  for (const std::string& text :
       {header + ",length,width\n1,2,3,4,2,1.5,0,1,4,2\n",
        header + ",width,height\n1,2,3,4,2,1.5,0,1,640,480\n",
        header + ",roll,pitch_deg\n1,2,3,4,2,1.5,0,1,6.28,5\n",
        header + "\n0,0,0,200,200,100,0,1\n", header + "\n500000,5400000,310,4,2,1.5,0,1\n",
        header + "\n0,2,20,4,2,1.5,0,1\n900,2,70,4,2,1.5,0,1\n",
        std::string("x,y,z,dx (m),dy,dz,yaw,confidence\n0,0,0,90,60,50,0,high\n"),
        std::string("10 2 0 4 2 1.5 0.3 1\n"), std::string("3 2 0 0.6 0.7 1.7 1.57 1\n"),
        header + "\n0,0,0,1,1,1,0,1\n0,0,20,1,1,1,0,1\n",
        header + "\n5,-6,10,1,1,1,0,1\n0,8,90,1,1,1,0,1\n", header + "\n10,2,310,4,2,1.5,0,1\n",
        std::string("Car 0 0 0 0 0 0 0 1.5 1.8 4.3 7.2 1.6 1.4 -1.57\n")}) {
    CAPTURE(text);
    write("a.txt", text);
    CHECK(run("yawbox iou a.txt a.txt").column("iou").at(0) > 0.999);
  }
}

TEST_CASE_METHOD(Terminal, "boxes that lie far from their scan get a message") {
  write("scan.csv", "x,y,z\n12,3,-1\n0,0,0\n");
  write("map.csv", header + "\n500012,5400003,-1,4,2,1.5,0,1\n");
  CHECK(contains(run("yawbox count scan.csv map.csv").err, "m from the scan"));
  write("near.csv", table);
  CHECK(run("yawbox count scan.csv near.csv").err.empty());
}

TEST_CASE_METHOD(Terminal, "a folder's frames are found among notes and poses") {
  for (const std::string stem : {"plain/00000", "named/scan_"}) {
    const std::string folder = stem.substr(0, stem.find('/'));
    write(stem + "1.csv", table);
    write(stem + "2.csv", header + '\n');
    write(stem + "3.csv", table);
    write(folder + "/notes.txt", "");
    write(folder + "/poses_00.txt", "1 0 0 0 0 1 0 0 0 0 1 0\n");
    write(folder + "/poses.csv", "time,x,y,z,qx,qy,qz,qw\n0,0,0,0,0,0,0,1\n");
    CHECK(run("yawbox nms -t 0.1 " + folder).column("x") == Numbers{12, 12});
    check_fails(detail::concat("yawbox nms -t 0.1 ", folder, " -o ", stem, "1.csv"), 2,
                "would be overwritten");
  }
#ifdef YAWBOX_HAS_JSON
  write("json/0.json", R"([{"obj_id": "0", "obj_type": "Car", "psr": {
    "position": {"x": 1, "y": 2, "z": 0}, "scale": {"x": 4, "y": 2, "z": 1},
    "rotation": {"x": 0, "y": 0, "z": 0}}}])");
  write("json/notes.txt", "");
  CHECK(run("yawbox iou json json").column("iou") == Numbers{1});
#endif
  write("kitti/1.txt", label);
  write("kitti/poses.txt", "1 0 0 0 0 1 0 0 0 0 1 0\n");
  CHECK(run("yawbox nms -t 0.1 kitti").column("x") == Numbers{30});
  // Results that were saved beside labels do not stand in for them.
  for (const std::string path : {"a/front.txt", "b/scan_1.txt", "c/data/scan_1.txt"}) {
    const std::string folder = path.substr(0, 1);
    write(path, label);
    write(folder + "/kept_1.csv", table);
    write(folder + "/kept_2.csv", table);
    CHECK(run("yawbox nms -t 0.1 " + folder).column("x") == Numbers{30});
  }
}

TEST_CASE_METHOD(Terminal, "JSON is valid whatever bytes a file's name has") {
  write("a.csv", table);
  write("caf\xE9.csv", table);
  CHECK(contains(run("yawbox eval boxes a.csv caf*.csv a.csv --format json").out, "caf\uFFFD"));
}

TEST_CASE_METHOD(Terminal, "a folder of results is all old or all new, and keeps the rest") {
  constexpr int frames = 200;
  for (int k = 0; k < frames; ++k) write("in/" + std::to_string(k) + ".txt", label + far_label);
  write("out/notes.md", "mine");
  const std::string command = "yawbox nms ../in -t 0.1 --format kitti -o ";
  // The shell stays in the folder, and sees the new files.
  REQUIRE(run("cd out && " + command + ". --max-keep 1 && cat 0.txt").out == label);
  CHECK(run("ls -A | grep -c yawbox-").out == "0\n");

  const std::string lines =
      run("cd in && (exec '" YAWBOX_PROGRAM
          "' nms . -t 0.1 --format kitti -o ../out & p=$!; "
          "for k in $(seq 5000); do [ $(wc -l < ../out/0.txt) = 1 ] || break; done; "
          "kill -9 $p; wait); cat ../out/*.txt | wc -l")
          .out;
  CHECK(std::stoi(lines) == 2 * frames);
  CHECK(read("out/notes.md") == "mine");

  // Another process makes files meanwhile, in the folder and then in a subfolder.
  for (const std::string place : {"../out", "../out/deep"}) {
    const std::string script = detail::concat(
        "cd in && mkdir -p ", place, " && rm -f ../done && { { ", command,
        "../out; : > ../done; } & k=0; until [ -e ../done ]; do k=$((k + 1)); : > ", place,
        "/log$k; done; wait; echo $((k - $(ls ", place, " | grep -c log))); }");
    CHECK(run(script).out == "0\n");
  }

  REQUIRE(run("rm out/150.txt && mkdir out/150.txt").status == 0);
  check_fails("cd in && " + command + "../out --max-keep 1", 1, "150.txt: cannot write");
  CHECK(read("out/0.txt") == label + far_label);
  for (const char* path : {".", "new/..", "../new/../in/"})
    check_fails("cd in && " + command + path, 2, "would be overwritten");
  write("scan.bin", "mine");
  check_fails("yawbox demo --save new/..", 1, "exists already");
}

TEST_CASE_METHOD(Terminal, "cut asks before it takes validation frames") {
  for (const std::string frame : {"0", "1"}) {
    write("set/training/labels/" + frame + ".txt", "0 0 0 4 2 2 0 Car\n");
    write("set/training/points/" + frame + ".bin", scan_bytes({0, 0, 0, 0}));
  }
  write("set/ImageSets/train.txt", "0\n");
  write("set/ImageSets/val.txt", "1\n");
  const std::string command = "yawbox cut -o a.db --min-points 1 set";
  check_fails(command, 2, "val.txt lists validation frames");
  check_fails(command + "/training", 2, "--split");
  CHECK(run(command + " --split set/ImageSets/train.txt").column("objects") == Numbers{1});
  CHECK(run(command + " --all-frames").column("objects") == Numbers{2});
  write("set/ImageSets/val.txt", "7\n");
  CHECK(run(command).status == 0);
}

}  // namespace
}  // namespace yawbox::test::guards_test
