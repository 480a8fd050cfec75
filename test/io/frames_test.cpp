#include <algorithm>
#include <cerrno>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::frames_test {
namespace {

constexpr int drive_frames = 12;

/// A row for each frame, of a car that goes a metre a frame. `cells` gives the further columns.
template <class Cells>
std::string moving_car(const Cells& cells) {
  std::string text;
  for (int k = 0; k < drive_frames; ++k)
    text += std::to_string(10 + k) + ",3,0,4,2,1.5,0," + cells(k) + '\n';
  return text;
}

struct Drives : TemporaryFolder {
  io::BoxTable track(const std::string& name, const io::TrackTableOptions& options = {}) const {
    io::ReadOptions read;
    read.by_drive = true;
    return io::track_table(io::read_boxes(path(name), read), options);
  }
  io::BoxTable track_rows(const std::string& columns, const std::string& rows,
                          const io::TrackTableOptions& options = {}) const {
    write("a.csv", "x,y,z,dx,dy,dz,yaw," + columns + '\n' + rows);
    return track("a.csv", options);
  }
  static double last(const io::BoxTable& tracks, const char* column) {
    return io::find_column(tracks.columns, column)->number(tracks.size() - 1);
  }
  static io::TrackTableOptions at_rate(double rate) { return {{}, rate, {0, 0}, {}}; }
};

TEST_CASE("frames have one order: numbers by value, also within names") {
  const std::vector<std::string> names = {
      "1.05",    "1.5",    "2",        "10",     "99999999999999999999999", "a", "a.2", "a.10",
      "scan_02", "scan_2", "scan_2_b", "scan_10"};
  for (std::size_t a = 0; a < names.size(); ++a) {
    for (std::size_t b = 0; b < names.size(); ++b)
      CHECK(io::frame_precedes(names[a], names[b]) == (a < b));
  }
  CHECK_FALSE((io::frame_precedes("000008", "8") || io::frame_precedes("8", "000008")));

  const TemporaryFolder folder;
  for (const char* name : {"scan_10", "scan_2", "scan_1"}) {
    folder.write(std::string(name) + ".txt", "1 2 3 4 2 1 0 Car\n");
    folder.write(std::string(name) + ".pcd.bin", "");
  }
  for (const auto& files :
       {io::list_kitti_files(folder.path()), io::list_scan_files(folder.path())}) {
    REQUIRE(files.size() == 3);
    CHECK(
        (files[0].frame == "scan_1" && files[1].frame == "scan_2" && files[2].frame == "scan_10"));
    CHECK(io::find_kitti_file(files, "scan_10") == &files[2]);
  }
}

TEST_CASE("the order of frames is a strict weak one") {
  std::mt19937 random(5);
  std::vector<std::string> names(60);
  for (std::string& name : names) {
    for (int k = static_cast<int>(random() % 5); k > 0; --k) name += "0019._a"[random() % 7];
  }
  std::sort(names.begin(), names.end(), io::frame_precedes);
  for (std::size_t a = 0; a < names.size(); ++a) {
    for (std::size_t b = a; b < names.size(); ++b)
      REQUIRE_FALSE(io::frame_precedes(names[b], names[a]));
  }
}

TEST_CASE_METHOD(Drives, "a time column counts under any usual name and unit") {
  struct Case {
    const char* name;
    double start;
    double step;
  };
  for (const Case& own : {Case{"time", 0, 0.05},
                          {"timestamp", 1.7e9, 0.05},
                          {"time (s)", 0, 0.05},
                          {"time_ms", 0, 50},
                          {"Time [us]", 0, 5e4},
                          {"stamp", 1.7e12, 50},
                          {"timestamp", 1.7e18, 5e7}}) {
    CAPTURE(own.name, own.start);
    const auto cells = [&](int k) {
      return std::to_string(k) + ',' + std::to_string(own.start + k * own.step);
    };
    CHECK(std::abs(last(track_rows(std::string("frame,") + own.name, moving_car(cells)), "vx") -
                   20) < 0.1);

    std::string poses =
        std::string("r00,r01,r02,tx,r10,r11,r12,ty,r20,r21,r22,tz,frame_id,") + own.name + '\n';
    for (int k = 0; k < drive_frames; ++k) poses += "1,0,0,0,0,1,0,0,0,0,1,0," + cells(k) + '\n';
    io::TrackTableOptions options;
    options.poses = io::parse_poses(poses, "poses");
    const std::string numbered = moving_car([](int k) { return std::to_string(k); });
    CHECK(std::abs(last(track_rows("frame", numbered, options), "vx") - 20) < 0.1);
  }
  CHECK_THAT(error_of([&] { track_rows("frame,time (h)", "0,0,0,1,1,1,0,0,0\n"); }),
             has_text("unknown unit"));
}

TEST_CASE_METHOD(Drives, "no track crosses drives") {
  const auto rows = [](const std::string& drive, int first) {
    return moving_car([&](int k) { return drive + ',' + std::to_string(first + k); });
  };
  for (const char* column : {"seq", "sequence", "scene_token", "log_id"}) {
    for (const int first : {0, drive_frames}) {
      CAPTURE(column, first);
      const io::BoxTable tracks =
          track_rows(std::string(column) + ",frame", rows("a", 0) + rows("b", first), at_rate(10));
      REQUIRE(tracks.size() == 2 * drive_frames);
      CHECK((last(tracks, "track") == 1 && last(tracks, "age") == 1.1));
      CHECK((*io::find_column(tracks.columns, "sequence"))[drive_frames] == "b");
    }
  }
  for (const char* name : {"d/0000.txt", "d/0001.txt"})
    write(name, "x,y,z,dx,dy,dz,yaw,frame\n" + moving_car([](int k) { return std::to_string(k); }));
  CHECK(last(track("d", at_rate(10)), "track") == 1);

  // ROS counts its messages under this name.
  const std::string counted =
      moving_car([](int k) { return std::to_string(k) + ',' + std::to_string(k); });
  CHECK(last(track_rows("seq,frame", counted, at_rate(10)), "track") == 0);

  io::TrackTableOptions options = at_rate(10);
  options.poses = {"poses", std::vector<Pose>(drive_frames), {}, {}};
  CHECK_THAT(error_of([&] { track("d", options); }), has_text("is for one drive"));
}

TEST_CASE_METHOD(Drives, "a frame's time never comes from the order of a folder") {
  for (int k = 0; k < drive_frames; ++k) {
    const std::string line = std::to_string(10 + k) + " 3 0 4 2 1.5 0 Car\n";
    write("counted/scan_" + std::to_string(k) + ".txt", line);
    write(std::string("tokens/") + "qwertyuiopas"[k] + ".txt", line);
  }
  CHECK(std::abs(last(track("counted", at_rate(10)), "vx") - 10) < 0.1);
  CHECK_THAT(error_of([&] { track("tokens", at_rate(10)); }),
             has_text("nothing says in which order"));
}

TEST_CASE("an error tells its kind, its file and the option that would settle it") {
  const TemporaryFolder folder;
  const auto caught = [](const auto& call) {
    try {
      call();
    } catch (const Error& error) {
      return error;
    }
    return Error("no error");
  };
  const std::string absent = folder.path("absent");
  for (const Error& error :
       {caught([&] { io::read_boxes(absent); }), caught([&] { io::DataSet set(absent); }),
        caught([&] { io::list_scan_files(absent); })})
    CHECK((error.kind() == ErrorKind::system && error.code() == ENOENT && error.path() == absent));

  const std::string path = folder.write("a.csv", "x,y,z,dx,dy,dz,yaw\n0,0,0,1,1,1,90\n");
  const Error degrees = caught([&] { io::read_boxes(path); });
  CHECK((degrees.kind() == ErrorKind::bad_file && degrees.path() == path &&
         degrees.option() == "angles"));
  CHECK_THAT(degrees.what(), has_text("give angles=degrees, or angles=radians if"));
  CHECK_THAT(degrees.message([](auto option, auto value) {
    return '<' + std::string(option) + ' ' + std::string(value) + '>';
  }),
             has_text("give <angles degrees>, or"));

  CHECK(caught([&] { io::read_scan(folder.write("a.bin", "odd")); }).option() == "width");
  CHECK(caught([&] { io::read_points(folder.path("a.bin")); }).option() == "scan_width");
  CHECK(caught([&] { io::read_scan(folder.path("a.bin"), 2); }).kind() == ErrorKind::misuse);
}

}  // namespace
}  // namespace yawbox::test::frames_test
