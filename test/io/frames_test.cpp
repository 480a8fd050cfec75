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

std::string text_of(const std::vector<double>& numbers) {
  std::string text;
  for (const double number : numbers)
    text += (text.empty() ? "" : ",") + io::Digits(number).string();
  return text;
}

template <class Line>
std::string pose_lines(const Line& line) {
  std::string text;
  for (int k = 0; k < drive_frames; ++k) text += line(k) + '\n';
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
      REQUIRE(tracks.size() == std::int64_t{2} * drive_frames);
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
  for (const char* name : {"poses/0000.txt", "poses/0001.txt"})
    write(name, pose_lines([](double k) {
            return text_of({1, 0, 0, -k, 0, 1, 0, 0, 0, 0, 1, 0});
          }));
  options.poses = io::read_poses(path("poses"));
  CHECK(std::abs(last(track("d", options), "vx")) < 0.1);
}

TEST_CASE_METHOD(Drives,
                 "a column that groups rows as frames or drives do is not pooled, under any name") {
  const auto problem = [&](const std::string& text, const io::ReadOptions& options = {}) {
    return error_of([&] { io::parse_box_table("x,y,z,dx,dy,dz,yaw,foo\n" + text, "t", options); });
  };
  const auto rows = [](const std::vector<std::pair<int, int>>& places) {
    std::string text;
    for (const auto& [x, value] : places)
      text += std::to_string(x) + ",0,0,4,2,1,0," + std::to_string(value) + '\n';
    return text;
  };
  CHECK_THAT(problem(rows({{0, 1}, {9, 1}, {1, 2}, {9, 2}})), has_text("columns=frame=foo"));
  CHECK(problem(rows({{0, 1}, {9, 1}, {1, 2}, {9, 2}}),
                {{{"other", {"foo"}}}, {}, {}, {}, {}, {}}) == "no error");
  // An attribute, the proposals of each object, and a count of the rows.
  CHECK(problem(rows({{0, 1}, {9, 1}, {20, 2}, {30, 2}})) == "no error");
  CHECK(problem(rows({{0, 1}, {1, 1}, {2, 2}, {3, 2}})) == "no error");
  CHECK(problem(rows({{0, 1}, {9, 2}, {0, 3}, {9, 4}})) == "no error");

  // Frames whose rows were shuffled, and two drives that never meet.
  std::vector<std::pair<int, int>> shuffled(120);
  for (int k = 0; k < 120; ++k) shuffled[k] = {9 * (k / 20), k % 20};
  CHECK_THAT(problem(rows(shuffled)), has_text("columns=frame=foo"));
  std::string drives = "x,y,z,dx,dy,dz,yaw,foo,frame\n";
  for (int k = 0; k < 8; ++k)
    drives += text_of({9.0 * k, 0, 0, 4, 2, 1, 0, k < 4 ? 0.0 : 1.0, k % 4 < 2 ? 0.0 : 1.0}) + '\n';
  CHECK_THAT(error_of([&] { io::parse_box_table(drives, "t"); }), has_text("frame=foo+frame"));

  const std::string halves =
      moving_car([](int k) { return std::to_string(k) + (k < 6 ? ",a" : ",b"); });
  std::string doubts;
  io::TrackTableOptions options = at_rate(10);
  options.on_doubt = [&](const Error& doubt) { doubts += doubt.what(); };
  track_rows("frame,foo", halves, options);
  CHECK_THAT(doubts, has_text("columns=drive=foo"));
  for (const auto& [ours, last_id] : {std::pair("drive", 1), {"other", 0}}) {
    const io::ReadOptions read{{{ours, {"foo"}}}, {}, {}, {}, {}, {}};
    CHECK(last(io::track_table(io::read_boxes(path("a.csv"), read)), "track") == last_id);
  }
}

TEST_CASE_METHOD(Drives, "names give the time: as stamps, or with a rate by their numbers") {
  using Name = std::string (*)(std::int64_t);
  const std::pair<Name, std::optional<double>> cases[] = {
      {[](std::int64_t k) { return "scan_" + std::to_string(2 * k); }, 40},
      {[](std::int64_t k) { return "data/" + std::to_string(k) + "/lidar.bin"; }, 20},
      {[](std::int64_t k) { return std::to_string(1'700'000'000'000 + 50 * k); }, {}},
      {[](std::int64_t k) { return "top_" + std::to_string(1'700'000'000'700'000 + 50'000 * k); },
       10},
      {[](std::int64_t k) {
         return std::to_string(1'700'000'000 + (k + 14) / 20) + '_' +
                std::to_string(1'000'000'000 + (k + 14) % 20 * 50'000'000).substr(1);
       },
       {}},
      {[](std::int64_t k) {
         return std::to_string(1'700'000'000 + (k + 14) / 20) + '.' +
                std::to_string((k + 14) % 20 * 50'000'000);
       },
       {}},
      {[](std::int64_t k) { return "at_" + std::to_string(1.7e9 + 0.05 * static_cast<double>(k)); },
       {}}};
  for (const auto& [name, rate] : cases) {
    CAPTURE(name(1));
    const io::BoxTable tracks = track_rows("frame", moving_car(name), {{}, rate, {0, 0}, {}});
    CHECK((last(tracks, "track") == 0 && std::abs(last(tracks, "vx") - 20) < 0.1));
  }
  // A fraction, a count after a stamp, or a time of day is no count of frames at that rate.
  for (const Name name : std::initializer_list<Name>{
           [](std::int64_t k) {
             return "scan_" + std::to_string(100 + 0.05 * static_cast<double>(k));
           },
           [](std::int64_t k) { return "1700000000_" + std::to_string(1000 + k); },
           [](std::int64_t k) { return "1700000000_" + std::to_string(100'000 + k); },
           [](std::int64_t k) { return std::to_string(20'240'101'120'001'000 + 52 * k); },
           [](std::int64_t k) { return "at_" + std::to_string(120'001'000 + 50 * k); }}) {
    CAPTURE(name(1));
    CHECK(std::abs(last(track_rows("frame", moving_car(name), at_rate(20)), "vx") - 20) < 0.1);
  }
  const auto counted = [](const char* drive) {
    return moving_car([=](int k) { return drive + std::to_string(1000 + k); });
  };
  CHECK(last(track_rows("frame", counted("seq0_") + counted("seq1_"), at_rate(20)), "age") == 0.55);

  const auto dates = [](int k) { return "2024-01-31T12:00:0" + std::to_string(0.25 * k) + 'Z'; };
  CHECK(std::abs(last(track_rows("timestamp", moving_car(dates)), "vx") - 4) < 0.1);
  const auto days = [](int k) {
    return std::to_string(k) + ",45000.00000" + std::to_string(10 + k);
  };
  CHECK_THAT(error_of([&] { track_rows("frame,time", moving_car(days)); }),
             has_text("frames a second"));
  const auto ros = [](int k) {
    return std::to_string(5 + k / 4) + ',' + std::to_string(k % 4 * 250'000'000);
  };
  for (const char* names : {"stamp.sec,stamp.nanosec", "sec,nanosec", "time_s,time_ns"}) {
    const io::BoxTable tracks = track_rows(names, moving_car(ros));
    CHECK((last(tracks, "track") == 0 && std::abs(last(tracks, "vx") - 4) < 0.1));
  }
}

TEST_CASE_METHOD(Drives, "without a clock there are ids, and no velocity") {
  std::string doubts;
  io::TrackTableOptions options;
  options.on_doubt = [&](const Error& doubt) { doubts += doubt.option(); };
  const std::string rows =
      moving_car([](int k) { return std::to_string(k) + ",2024-01-01,0.013"; });
  const io::BoxTable tracks = track_rows("frame,date,inference_time", rows, options);
  CHECK((last(tracks, "track") == 0 && std::isnan(last(tracks, "vx")) &&
         std::isnan(last(tracks, "age"))));
  CHECK(doubts == "rate");
  CHECK_THAT(error_of([&] { io::frames_in_time(io::read_boxes(path("a.csv")), nullptr); }),
             has_text("has no clock"));
  // A time that stands still, has only whole seconds or repeats the frame is no clock, but pairs
  // of equal stamps are one.
  for (const int divisor : {100, 4, 1}) {
    const auto cells = [=](int k) { return std::to_string(k) + ',' + std::to_string(k / divisor); };
    CHECK(std::isnan(last(track_rows("frame,time", moving_car(cells)), "vx")));
  }
  const auto pairs = [](int k) { return std::to_string(k) + ",0." + std::to_string(k / 2); };
  CHECK(last(track_rows("frame,time", moving_car(pairs)), "vx") > 0);
}

TEST_CASE_METHOD(Drives, "tracks coast through an empty file, and through a gap in the numbers") {
  std::string table = "x,y,z,dx,dy,dz,yaw,frame,time\n";
  for (int k = 0; k < 10; ++k) {
    const std::string box = std::to_string(10 + k) + ",3,0,4,2,1.5,0,";
    write("d/scan_" + std::to_string(k) + ".txt", k == 7 ? "" : box + "Car\n");
    if (k != 7) table += box + "00" + std::to_string(k) + ',' + std::to_string(0.1 * k) + '\n';
  }
  write("a.csv", table);
  for (const auto& [tracks, name] :
       {std::pair(track("d", at_rate(10)), "scan_7"), {track("a.csv"), "007"}}) {
    REQUIRE(tracks.size() == 10);
    CHECK(((*tracks.frames())[7] == name &&
           io::find_column(tracks.columns, "index")->number(7) == -1));
    CHECK(std::abs(tracks.boxes()(7, 0) - 17) < 0.05);
  }
}

TEST_CASE_METHOD(Drives, "poses in any form, and at any rate, hold a parked car still") {
  // The sensor drives a circle of 50 m at 10 m/s.
  const auto pose_at = [](double time) {
    return Pose::level(50 * std::sin(time / 5), 50 - 50 * std::cos(time / 5), 0, time / 5);
  };
  const auto quaternion = [&](double time) {
    return text_of({pose_at(time).translation().x, pose_at(time).translation().y, 0, 0, 0,
                    std::sin(time / 10), std::cos(time / 10)});
  };
  const auto oxts = [&](double k) {
    constexpr double degrees_per_metre = 180 / pi / 6378137;
    const Vector3<double> place = pose_at(k / 10).translation();
    std::vector<double> numbers{
        60 + place.y * degrees_per_metre, 8 + 2 * place.x * degrees_per_metre, 0, 0, 0, k / 50};
    numbers.resize(30);
    return text_of(numbers);
  };
  std::string rows = "x,y,z,dx,dy,dz,yaw,frame,stamp\n";
  for (int k = 0; k < drive_frames; ++k) {
    const auto [x, y, z, dx, dy, dz, yaw] =
        transform_box(Box<double>{30, 9, 0, 4, 2, 1.5, 0}, pose_at(0.1 * k).inverse());
    rows += text_of({x, y, z, dx, dy, dz, yaw, 1.0 * k, 1.7e9 + 0.1 * k}) + '\n';
  }
  write("a.csv", rows);
  const auto track_with = [&](const std::string& poses) {
    return track("a.csv", {io::parse_poses(poses, "p"), {}, {0, 0}, {}});
  };
  const auto stamped = [&](double start, double period) {
    return pose_lines([&](double k) {
      return text_of({1.7e9 + start + period * k}) + ',' + quaternion(start + period * k);
    });
  };
  for (const std::string& poses :
       {stamped(0, 0.1), "# timestamp tx ty tz qx qy qz qw\n" + stamped(-0.33, 0.27),
        "frame,x,y,z,qx,qy,qz,qw\n" +
            pose_lines([&](double k) { return text_of({k}) + ',' + quaternion(k / 10); }),
        pose_lines([&](double k) { return std::to_string(k) + ',' + quaternion(k / 10); }),
        pose_lines(oxts)}) {
    CAPTURE(poses);
    const io::BoxTable tracks = track_with(poses);
    CHECK(
        (last(tracks, "track") == 0 && std::hypot(last(tracks, "vx"), last(tracks, "vy")) < 0.05));
  }
  CHECK_THAT(error_of([&] { track_with(stamped(0, 0.05)); }),
             has_text("has no pose for frame \"6\" at"));
  for (const char* damaged : {"n/a,0,0,0,0,0,0,1\n5,0,0,0,0,0,0,1\n", "1 700,0,0,0,0,0,0,1\n"}) {
    CHECK_THAT(error_of([&] { track_with(std::string("time,x,y,z,qx,qy,qz,qw\n") + damaged); }),
               has_text("line 2: time is"));
  }
  CHECK_THAT(error_of([&] { track_with(stamped(-1, 10)); }), has_text("have a gap there"));
  CHECK_THAT(error_of([&] {
               track_with(pose_lines([](double k) {
                 return text_of({1, 0, 0, 1000 * k, 0, 1, 0, 0, 0, 0, 1, 0});
               }));
             }),
             has_text("poses must be in metres"));
  const std::string slow = "frame,time,x,y,z,qx,qy,qz,qw\n" + pose_lines([&](double k) {
                             return text_of({k, 2 * k}) + ',' + quaternion(k / 10);
                           });
  CHECK_THAT(error_of([&] { track_with(slow); }), has_text("set the wrong clock aside"));
  const std::string counted = "frame,time,x,y,z,qx,qy,qz,qw\n" + pose_lines([&](double k) {
                                return text_of({k, 1.7e9 + k / 4}) + ',' + quaternion(k / 4);
                              });
  CHECK(std::abs(last(track_with(counted), "vx")) < 0.05);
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
