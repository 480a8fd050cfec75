#include <algorithm>
#include <cmath>
#include <set>

#include "cli/terminal.hpp"
#include "support/catch.hpp"

namespace yawbox::test::track_test {
namespace {

using Numbers = std::vector<double>;

constexpr int frames = 12;
constexpr const char* matrix_names = "r00,r01,r02,tx,r10,r11,r12,ty,r20,r21,r22,tz";

/// A line for each frame, with its number in place of each @.
std::string lines(const std::string& pattern, int step = 1) {
  std::string text;
  for (int k = 0; k < frames; ++k) {
    const int frame = step > 0 ? k : frames - 1 - k;
    for (const char c : pattern) text += c == '@' ? std::to_string(frame) : std::string(1, c);
    text += '\n';
  }
  return text;
}

/// The sensor drives a metre a frame along its x, and a car keeps pace with it.
struct Drive : Terminal {
  Drive() {
    write("boxes.csv",
          "frame,label,x,y,z,dx,dy,dz,yaw,score\n" + lines("@,Car,20,3,0,4,2,1.5,0,0.4"));
    write("poses.txt", lines("0 -1 0 7 1 0 0 @ 0 0 1 0"));
  }
  double last(const std::string& command, const char* column) const {
    const Outcome outcome = run(command);
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome.column(column).back();
  }
};

}  // namespace

TEST_CASE("track prints each frame's tracks in its own coordinates") {
  const Drive drive;
  const Outcome outcome = drive.run("yawbox track boxes.csv --poses poses.txt --rate 10");
  const std::vector<std::string> rows = split(outcome.out, '\n');
  CHECK(rows.at(0) == "frame,label,track,x,y,z,dx,dy,dz,yaw,vx,vy,score,age,index,motion");
  CHECK(rows.at(1) == "0,Car,0,20,3,0,4,2,1.5,0,0,0,0.5,0,0,unknown");
  CHECK(outcome.column("track") == Numbers(frames, 0));
  CHECK(std::abs(outcome.column("x").back() - 20) < 0.01);
  CHECK(std::abs(outcome.column("vx").back() - 10) < 0.01);
  CHECK(outcome.column("vy").back() == 0);

  CHECK(drive.last("yawbox track boxes.csv --rate 10", "vx") == 0);
  CHECK(std::abs(drive.last("yawbox track boxes.csv --poses poses.txt --rate 5", "vx") - 5) < 0.01);
  CHECK(drive.run("head -1 boxes.csv | yawbox track -").out == rows[0] + '\n');
}

TEST_CASE("track takes the poses of a mounted sensor") {
  const Drive drive;
  // It hangs upside down and looks left, so it drives along its own y.
  const std::string track =
      "yawbox track boxes.csv --rate 10 --mount 1,0,2,3.14159265,0,1.57079633 --poses ";
  drive.write("odometry.txt", lines("1 0 0 0 0 1 0 @ 0 0 1 0"));
  drive.write("map.txt", lines("0 1 0 @ 1 0 0 5 0 0 -1 2"));
  for (const char* poses : {"odometry.txt", "map.txt"}) {
    CHECK(std::abs(drive.last(track + poses, "vx") - 10) < 0.01);
    CHECK(std::abs(drive.last(track + poses, "vy")) < 0.01);
  }
  drive.check_fails("yawbox track boxes.csv --rate 10 --poses map.txt", 1, "give its --mount");
}

TEST_CASE("track notices fits that were seen from another place") {
  const Terminal terminal;
  terminal.write("fits.csv", "frame,x,y,z,dx,dy,dz,yaw,visibility,seen,range\n" +
                                 lines("@,50,0,0,4,2,1.5,0,single_face,rear,8"));
  CHECK(contains(terminal.run("yawbox track fits.csv --rate 10").err, "give --sensor"));
  for (const std::string told : {"--sensor 40,0", "--mount 30,0,1,0,0,1.5708 --sensor 0,-10"}) {
    const Outcome outcome = terminal.run("yawbox track fits.csv --rate 10 " + told);
    CHECK((outcome.status == 0 && outcome.err.empty()));
  }
}

TEST_CASE("track invents no clock") {
  const Drive drive;
  const Outcome outcome = drive.run("yawbox track boxes.csv");
  CHECK((outcome.status == 0 && contains(outcome.err, "--rate")));
  CHECK(split(outcome.out, '\n').at(1) == "0,Car,0,20,3,0,4,2,1.5,0,,,0.5,,0,unknown");
  CHECK(outcome.column("track") == Numbers(frames, 0));
}

TEST_CASE("track reads a large table, and prints one header") {
  const Terminal terminal;
  constexpr int rows = 30'000;
  std::string text = "frame,x,y,z,dx,dy,dz,yaw,note\n";
  const std::string header = text;
  for (int k = 0; k < rows; ++k) {
    text += std::to_string(k / 10) + ",0," + std::to_string(9 * (k % 10)) + ",0,4,2,1,0," +
            std::string(200, 'a') + '\n';
    if (k == rows - 2) text += header;
  }
  terminal.write("a.csv", text);
  const Numbers ids = terminal.run("yawbox track a.csv --rate 10").column("track");
  CHECK((ids.size() == rows && *std::max_element(ids.begin(), ids.end()) == 9));
}

TEST_CASE("track reads poses in each of their forms") {
  const Drive drive;
  const std::string expected = drive.run("yawbox track boxes.csv --poses poses.txt").out;
  for (const std::string& poses :
       {"# odometry\n" + lines("0, -1, 0, 7, 1, 0, 0, @, 0, 0, 1, 0\r\n"),
        "# r00 to tz\n,,,\n" + lines("0,-1,0,7,1,0,0,@,0,0,1,0"),
        lines("@ 0 -1 0 7 1 0 0 @ 0 0 1 0"), lines("0;-1,0;0;7;1;0;0;@;0;0;1;0;"),
        lines("0\t-1 0 7  1 0 0 @e0 0 0 1 0 0 0 0 1"),
        std::string("frame,") + matrix_names + '\n' + lines("000@,0,-1,0,7,1,0,0,@,0,0,1,0", -1),
        std::string("# frame,") + matrix_names + '\n' + lines("@,0,-1,0,7,1,0,0,@,0,0,1,0")}) {
    drive.write("other", poses);
    CHECK(drive.run("yawbox track boxes.csv --poses other").out == expected);
  }
}

TEST_CASE("track takes times from the poses or the boxes, and frames in any order") {
  const Drive drive;
  drive.write("timed.csv", std::string("frame,time,") + matrix_names + '\n' +
                               lines("f@,@,1,0,0,@,0,1,0,0,0,0,1,0"));
  drive.write("named.csv", "frame,x,y,z,dx,dy,dz,yaw\n" + lines("f@,20,3,0,4,2,1.5,0", -1));
  CHECK(std::abs(drive.last("yawbox track named.csv --poses timed.csv", "vx") - 1) < 0.01);
  drive.write("own.csv", "frame,time,x,y,z,dx,dy,dz,yaw\n" + lines("@00,@,@,3,0,4,2,1.5,0", -1));
  CHECK(std::abs(drive.last("yawbox track own.csv", "vx") - 1) < 0.01);
  CHECK(drive.last("yawbox track own.csv", "index") == 0);
  CHECK(drive.last("yawbox track own.csv --rate 200", "age") == 5.5);
}

TEST_CASE("track converts a camera's poses, and refuses them without a calibration") {
  const Drive drive;
  drive.write("camera.txt", lines("1 0 0 0 0 1 0 0 0 0 1 @"));
  drive.check_fails("yawbox track boxes.csv --poses camera.txt", 1, "drive along z");
  const std::string axes = "0 -1 0 0 0 0 -1 -0.08 1 0 0 -0.27\n";
  drive.write("odometry.txt", "P0: 1 0 0 0 0 1 0 0 0 0 1 0\nTr: " + axes);
  drive.write("object.txt", "R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: " + axes);
  const std::string expected = drive.run("yawbox track boxes.csv --poses poses.txt").out;
  for (const char* options : {"camera.txt --calib odometry.txt", "camera.txt --calib object.txt",
                              "poses.txt --calib object.txt"}) {
    CHECK(drive.run(std::string("yawbox track boxes.csv --poses ") + options).out == expected);
  }
}

TEST_CASE("track names what is wrong with poses and times") {
  const Drive drive;
  const std::string still = "1 0 0 0 0 1 0 0 0 0 1 0\n";
  const std::string header = std::string("frame,time,") + matrix_names + '\n';
  const std::pair<std::string, const char*> cases[] = {
      {"", "bad: has no poses"},
      {still, "bad: has no pose for frame \"1\""},
      {still + "1 2 3 0 0 0 1\n", "bad: line 2: \"1 2 3 0 0 0 1\" has 7 fields"},
      {"1 2 3 0 0 0 1\n", "bad: line 1: has 7 numbers"},
      {"1 0 0 nan 0 1 0 0 0 0 1 0\n", "bad: line 1: tx is"},
      {"1 0 0 0 1 0 0 0 1 5 6 7\n", "must be a rotation"},
      {lines("0 -1 0 0 0 0 -1 0 1 0 0 @"), "tips z over"},
      {header + lines("0,@,1,0,0,0,0,1,0,0,0,0,1,0"), "line 3: frame \"0\" has a pose already"},
      {header + lines("@,-@,1,0,0,0,0,1,0,0,0,0,1,0"), "time must rise"},
      {header + lines("@,@00000,1,0,0,0,0,1,0,0,0,0,1,0"), "times are in seconds"},
      {"lat,lon\n1,2\n", "must name r00"}};
  for (const auto& [poses, message] : cases) {
    drive.write("bad", poses);
    drive.check_fails("yawbox track boxes.csv --poses bad", 1, message);
  }
  drive.check_fails("cut -d, -f2- boxes.csv | yawbox track -", 1, "has no frame column");
  drive.write("two.csv", "frame,sequence,x,y,z,dx,dy,dz,yaw\n" + lines("@,@,0,0,0,1,1,1,0"));
  drive.check_fails("yawbox track two.csv", 1, "give --columns drive=sequence");
  CHECK(drive.last("yawbox track two.csv --columns drive=sequence", "track") == frames - 1);
  CHECK(drive.last("yawbox track two.csv --columns other=sequence", "track") == 0);
  drive.check_fails("yawbox track boxes.csv --rate 0", 2, "--rate must be above 0");
}

TEST_CASE("track keeps the size of a cluster that later shows less") {
  const Drive drive;
  drive.write("clusters.csv", "frame,x,y,z,dx,dy,dz,yaw,visibility,seen\n" +
                                  lines("@,20,3,0,4,2,1.5,0,l_shape,rear+right") +
                                  "12,18.25,3,0,2,0.5,1.5,1.5708,single_face,left\n");
  CHECK(drive.last("yawbox track clusters.csv", "track") == 0);
  CHECK(std::abs(drive.last("yawbox track clusters.csv", "x") - 20) < 0.001);
  CHECK(drive.last("yawbox track clusters.csv", "dx") == 4);
  drive.check_fails("sed s/left/port/ clusters.csv | yawbox track -", 1,
                    "line 14: seen is \"port\"");
}

TEST_CASE("view draws a track as a trail that ends in its last box") {
  const Drive drive;
  drive.write("scan.csv", "x,y,z\n0,0,0\n");
  drive.write("tracks.csv",
              "frame,label,track,x,y,z,dx,dy,dz,yaw\n" + lines("@,Car,<7>,@,3,0,4,2,1,0", -1));
  const std::string all = drive.run("yawbox view scan.csv tracks.csv --all-frames -o -").out;
  const std::string trail = split(all.substr(all.find("class=\"trails\"")), '\n').at(1);
  CHECK(split(trail, ',').size() == frames + 1);
  CHECK((contains(all, "Car (1)") && contains(all, "Car #&lt;7&gt;")));
  CHECK_FALSE(contains(drive.run("yawbox view scan.csv tracks.csv --frame 3 -o -").out, "trails"));
}

TEST_CASE("view colours points by their ids") {
  const Terminal terminal;
  terminal.write("scan.csv", "x,y,z\n0,0,0\n1,0,0\n2,0,0\n3,0,0\n4,0,0\n");
  const std::string view = "yawbox view scan.csv --point-ids ids.csv -o -";
  terminal.write("ids.csv", "cluster\r\n0\r\n1\r\n-1\r\n-2\r\n1\r\n");
  const std::string picture = terminal.run(view).out;
  CHECK((contains(picture, "in clusters (3)") && contains(picture, "ground (1)")));
  // A path of dots for each of the four colours.
  const std::vector<std::string> rows = split(picture, '\n');
  CHECK(std::count_if(rows.begin(), rows.end(),
                      [](const std::string& row) { return contains(row, "h0\""); }) == 4);
  terminal.write("ids.csv", "cluster\n0\n");
  terminal.check_fails(view, 1, "has 1 ids, but the scan has 5 points");
  terminal.write("ids.csv", "cluster\n0\n-3\n");
  terminal.check_fails(view, 1, "line 3: \"-3\" is no cluster");
}

TEST_CASE_METHOD(Terminal, "track follows a folder of scans") {
  REQUIRE(run("yawbox demo --save .").status == 0);
  const Outcome outcome = run("yawbox track drive --rate 10 --point-ids ids.csv | tee tracks.csv");
  CHECK(split(outcome.out, '\n').at(0) ==
        "frame,label,track,x,y,z,dx,dy,dz,yaw,vx,vy,score,age,index,motion,var_vx,cov_vx_vy,var_vy,"
        "top,clearance,footprint");
  const auto fastest = [](const Outcome& tracks) {
    const Numbers speeds = tracks.column("vx");
    return speeds.empty() ? 0 : *std::max_element(speeds.begin(), speeds.end());
  };
  CHECK(std::abs(fastest(outcome) - 9) < 0.5);
  CHECK(std::abs(fastest(run("yawbox track drive --rate 20 --precision double")) - 18) < 1);
  CHECK(run("yawbox track drive --rate 10 --threads 1").out == outcome.out);
  CHECK(contains(run("yawbox view drive/9.bin tracks.csv --frame 9 --point-ids ids.csv -o -").out,
                 " m/s<"));

  const Numbers speeds = outcome.column("vx");
  CHECK(*std::min_element(speeds.begin(), speeds.end()) > -12);

  // Trails stay whole when a track's motion changes, and a class is not hidden by it.
  const Numbers ids = outcome.column("track");
  const auto tracks = std::set(ids.begin(), ids.end()).size();
  CHECK(contains(run("yawbox view drive/9.bin tracks.csv --all-frames -o -").out,
                 ">object (" + std::to_string(tracks) + ")<"));
  CHECK(contains(run("yawbox view drive/0.bin tracks.csv --frame 0 -o -").out, ">moving (0)<"));
  write("car.csv", "x,y,z,dx,dy,dz,yaw,label,motion\n5,0,0,4,2,1,0,Car,still\n");
  CHECK(contains(run("yawbox view drive/0.bin car.csv -o -").out, ">Car (1)<"));

  // Labels beside their scans are boxes, also if they are damaged or need --columns.
  write("labelled/0.bin", read("drive/0.bin"));
  write("labelled/0.csv", "a,y,z,dx,dy,dz,yaw\n5,0,0,4,2,1,0\n");
  CHECK(run("yawbox track labelled --rate 10 --columns x=a").column("x") == Numbers{5});
  write("labelled/0.csv", "x,y,z,dx,dy,dz,yaw\n5,0,0,4,2,1,oops\n");
  CHECK(contains(run("yawbox track labelled --rate 10").err, "oops"));

  write("poses.txt", lines("@ 1 0 0 @ 0 1 0 0 0 0 1 0"));  // 10 m/s, where the truth is 7
  CHECK(std::abs(fastest(run("yawbox track drive --rate 10 --poses poses.txt")) - 9) < 0.5);

  // What people keep beside their scans.
  write("drive/3.json", R"({"exposure": 1})");
  write("drive/map.pcd", "");
  CHECK(run("yawbox track drive --rate 10").out == outcome.out);
  CHECK(contains(run("yawbox track drive/0.bin").err, "give their folder"));
  CHECK(contains(run("mkdir root && cp -r drive root && yawbox track root").err, "root/drive"));

  const Outcome untimed = run("yawbox track drive");
  CHECK(contains(untimed.err, "has no clock"));
  CHECK(contains(split(untimed.out, '\n').back(), ",,,"));

  write("drive/4.bin", "");
  const Outcome damaged = run("yawbox track drive --rate 10");
  CHECK(damaged.status == 1);
  CHECK(contains(damaged.err, "drive/4.bin"));
  CHECK(split(damaged.out, '\n').back().front() == '9');

  check_fails("yawbox track drive --min-confidence 0.3", 2, "--min-confidence is for boxes");
  check_fails("yawbox track drive --rate 10 --memory -1", 2, "--memory");
  check_fails("yawbox track tracks.csv --reach 1", 2, "--reach is for a folder of scans");
}

}  // namespace yawbox::test::track_test
