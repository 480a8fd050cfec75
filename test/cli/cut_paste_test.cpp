#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "cli/terminal.hpp"
#include "support/catch.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::cut_paste_test {
namespace {

using Numbers = std::vector<double>;

const std::string header = "x,y,z,dx,dy,dz,yaw";

/// Two frames. Every box is 2 m each way and lies at (x, 0, 0), with x from 10 to 40.
struct Dataset : Terminal {
  Dataset() {
    const auto label = [](const std::string& type, int x) {
      return type + " 0.25 1 0 1 2 3 4 2 2 2 0 1 " + std::to_string(x) + " -1.5707963267948966\n";
    };
    for (const std::string frame : {"000001", "000002"}) {
      write("k/training/calib/" + frame + ".txt",
            "R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n");
    }
    write("k/training/label_2/000001.txt", label("Car", 10) + label("Bus", 20));
    write("k/training/velodyne/000001.bin", scan_bytes({10, 0, 0, 1, 10.5, 0, 0, 2, 20, 0, 0, 3}));
    write("k/training/label_2/000002.txt", label("bus", 30) + label("Car", 40));
    write("k/training/velodyne/000002.bin", scan_bytes({30, 0.5, 0, 4, 50, 0, 0, 5}));
    write("scan.bin", scan_bytes({0, 0, 0, 7, 10, 0.5, 0, 8, 10, 0, 3, 9}));
    write("boxes.csv", header + ",label\n0,0,0,4,2,2,0,car\n");
    cut = run("yawbox cut k -o o.db --min-points 1");
  }

  Outcome paste(const std::string& arguments) const {
    return run("yawbox paste --objects o.db --seed 1 " + arguments);
  }

  /// Also checks that nothing was written.
  void check_failure(const std::string& command, int status, const std::string& message) const {
    const std::string list = "find . ! -name .out ! -name .err | sort; cat o.db scan.bin | cksum";
    const std::string before = run(list).out;
    check_fails(command, status, message);
    CAPTURE(command);
    CHECK(run(list).out == before);
  }

  Outcome cut;
};

TEST_CASE_METHOD(Dataset, "cut stores the objects that have enough points") {
  CHECK(cut.err.empty());
  CHECK(cut.out == "label,objects,points,too_few_points\nCar,1,2,1\nBus,2,2,0\n");
  const ObjectDatabase objects = io::read_objects(path("o.db"));
  CHECK(objects.ends() == std::vector<std::int64_t>{2, 3, 4});
  CHECK(objects.contents().labels()(2) == objects.contents().label("Bus"));
  CHECK(objects.contents().positions()(3, 1) == 0.5);

  write("split.txt", "2\n000002\n");
  CHECK(run("yawbox cut k/training -o o.db --min-points 0 --split split.txt").column("objects") ==
        Numbers{1, 1});
}

TEST_CASE_METHOD(Dataset, "cut fails with the cause, and leaves everything as it was") {
  const std::string command = "yawbox cut k --min-points 1 -o ";
  check_failure("yawbox cut k -o o.db", 1, "no labelled object with at least 5 points");
  check_failure("yawbox cut k/training/calib -o o.db", 1, "has no label_2 folder");
  check_failure(command + "k/training/velodyne/000002.bin", 2, "is an input");
  check_failure(command + "none/o.db", 1, "none/o.db: cannot write");
  check_failure(command + "-", 2, "must name a file");
  check_failure(command + "new.db >/dev/full", 1, "standard output: cannot write");
  write("split.txt", "1\n7\n");
  check_failure(command + "o.db --split split.txt", 1,
                "7.txt: is missing, but the list of frames has \"7\"");
  check_failure(command + "split.txt --split split.txt", 2, "is an input");
  write("k/training/velodyne/000002.bin", "short");
  check_failure(command + "o.db", 1, "000002.bin: its 5 bytes");
  write("k/training/label_2/000003.txt", "");
  check_failure(command + "o.db", 1, "000003.bin: is missing");
}

TEST_CASE_METHOD(Dataset, "paste writes a scan and a table that count reads") {
  const Outcome outcome = paste("scan.bin boxes.csv --target CAR=2 --target bus=0 -o new/out");
  CHECK(outcome.out == "label,target,existing,pasted\nCar,2,1,1\nBus,0,0,0\n");
  CHECK(read("new/out/scan.bin") ==
        scan_bytes({10, 0, 0, 1, 10.5, 0, 0, 2, 0, 0, 0, 7, 10, 0, 3, 9}));
  CHECK(read("new/out/scan.csv") ==
        header + ",label,pasted\n0,0,0,4,2,2,0,car,0\n10,0,0,2,2,2,0,Car,1\n");
  CHECK(run("yawbox count new/out/scan.bin new/out/scan.csv").column("points") == Numbers{1, 2});

  const std::string both = "scan.bin boxes.csv --target 'Car=1, Bus = 5' -o out";
  CHECK(paste(both).column("pasted") == Numbers{0, 2});
  CHECK(paste(both + " --ignore-existing").column("pasted") == Numbers{1, 2});
}

TEST_CASE_METHOD(Dataset, "paste prints a seed that repeats its scene") {
  const std::string command = "yawbox paste scan.bin boxes.csv --objects o.db --target Bus=1 -o ";
  for (int trial = 0; trial < 4; ++trial) {
    const std::string message = run(command + "a").err;
    const std::string seed = message.substr(message.find("--seed"));
    REQUIRE(run(command + "b " + seed.substr(0, seed.size() - 1)).status == 0);
    CHECK(read("a/scan.bin") + read("a/scan.csv") == read("b/scan.bin") + read("b/scan.csv"));
  }
}

TEST_CASE_METHOD(Dataset, "paste keeps a table's columns, and fills those that objects have") {
  write("rich.csv", header +
                        ",score,frame,Truncation,note\n0.1,0,0,4,2,2,0,0.5,7,0,=a\n"
                        "10,0,0,4,2,2,0,0.5,8,0,b\n");
  write("points.csv", "x;y;z;Intensity;ring\n0,25;0;0;0,5;3\n");
  const Outcome outcome =
      paste("points.csv rich.csv --frame 7 --target Car=1 --ignore-existing -o out");
  CHECK(contains(outcome.err, "no place for the column \"ring\""));
  CHECK(read("out/points.csv") == header +
                                      ",score,label,frame,Truncation,note,pasted\n"
                                      "0.1,0,0,4,2,2,0,0.5,,7,0,'=a,0\n"
                                      "10,0,0,2,2,2,0,1,Car,7,0.25,,1\n");
  CHECK(read("out/points.bin") == scan_bytes({10, 0, 0, 1, 10.5, 0, 0, 2, 0.25, 0, 0, 0.5}));

  write("bare.csv", "x,y,z\n0,0,0\n");
  write("empty.txt", "");
  REQUIRE(paste("bare.csv empty.txt --target Car=1 -o out").status == 0);
  CHECK(read("out/bare.bin") == scan_bytes({10, 0, 0, 0, 10.5, 0, 0, 0, 0, 0, 0, 0}));
}

TEST_CASE_METHOD(Dataset, "paste takes the library's databases, and scans of five floats") {
  Scene scene = io::scene_of({{10, 0, 0, 1, 31}, 5});
  const std::vector<float> box{10, 0, 0, 2, 2, 2, 0, 3, 4};
  scene.set_boxes(View<const float>(box.data(), 1, 9), std::vector<std::int32_t>{6});
  io::write_objects(cut_boxes(scene), path("o.db"));
  write("sweep.pcd.bin", scan_bytes({0, 0, 0, 2, 7}));
  write("boxes.csv", header + ",label\n0,0,0,4,2,2,0,6.0\n5,5,0,1,1,1,0,2\n");
  CHECK(paste("sweep.pcd.bin boxes.csv --target 6=2 -o out").out ==
        "label,target,existing,pasted\n6,2,1,1\n");
  CHECK(read("out/sweep.pcd.bin") == scan_bytes({10, 0, 0, 1, 31, 0, 0, 0, 2, 7}));
  CHECK(run("yawbox count out/sweep.pcd.bin out/sweep.csv").column("label") == Numbers{6, 2, 6});
}

TEST_CASE_METHOD(Dataset, "paste fails with the cause, and leaves everything as it was") {
  write("far.csv", header + ",label\n0,5400000,0,4,2,2,0,Car\n");
  write("unlabelled.csv", header + "\n0,0,0,4,2,2,0\n");
  write("wide.pcd.bin", scan_bytes({0, 0, 0, 1, 2}));
  write("short.db", read("o.db").substr(0, 100));
  write("taken/scan.csv/file", "");
  write("full/scan.bin", "old");
  REQUIRE(run("ln -s /dev/full full/scan.csv").status == 0);
  const auto fails = [&](const std::string& arguments, int status, const std::string& message) {
    check_failure("yawbox paste " + arguments, status, message);
  };
  const std::string cars = " --objects o.db --target Car=5 -o ";
  for (const char* folder : {".", "./k/..", "new/.."}) {
    fails("scan.bin boxes.csv" + cars + folder, 2, "is an input");
  }
  write("own/scan.csv", read("boxes.csv"));
  fails("scan.bin -" + cars + "own <own/scan.csv", 2, "is an input");
  fails("scan.bin boxes.csv" + cars + "o.db/out", 1, "cannot create the folder");
  fails("scan.bin boxes.csv" + cars + "taken", 1, "scan.csv: cannot write");
  fails("scan.bin boxes.csv" + cars + "full", 1, "scan.csv: cannot write");
  CHECK(read("full/scan.bin") == "old");
  fails("scan.bin boxes.csv" + cars + "new/out >/dev/full", 1, "standard output: cannot write");
  fails("scan.bin far.csv" + cars + "out", 1, "far.csv: row 0 has the coordinate 5400000");
  fails("scan.bin unlabelled.csv" + cars + "out", 2, "has no label column");
  write("numbered.csv", header + ",label\n0,0,0,4,2,2,0,0\n");
  fails("scan.bin numbered.csv" + cars + "out", 2, "but the objects have names");
  fails("wide.pcd.bin boxes.csv" + cars + "out", 1, "\"extra\" is in the scene, but not in the");
  fails("scan.bin k/training/label_2/000001.txt" + cars + "out", 2, "need --calib");
  fails("scan.bin boxes.csv --objects short.db --target Car=1 -o out", 1, "short.db: is cut short");

  const std::string target = "scan.bin boxes.csv --objects o.db -o out --target ";
  fails(target + "Van=1", 1, R"(no object labelled "Van", only "Car", "Bus")");
  fails(target + "Car=1,car=2", 2, "names \"car\" twice");
  for (const char* text : {"Car", "Car=", "=3", "Car=-1", "Car=1.5", "Car=1e99", "Car=1,"}) {
    fails(target + text, 2, "such as Car=15");
  }
}

TEST_CASE_METHOD(Terminal, "real objects are pasted with just the points they had", "[real]") {
  const auto data = real_data();
  if (!data) return;
  REQUIRE(run("ln -s '" + *data + "/kitti/frames' k").status == 0);
  CHECK(run("yawbox cut k -o o.db").column("objects") == Numbers{14, 1, 7, 6, 1});
  CHECK(run("yawbox paste k/velodyne/000001.bin k/label_2/000001.txt --calib k/calib --objects o.db"
            " --target Car=15,Pedestrian=10,Cyclist=10 --seed 1 -o out")
            .column("pasted") == Numbers{13, 6, 5});
  CHECK(run("yawbox iou out/000001.csv out/000001.csv --mode bev").column("iou") == Numbers(27, 1));

  const Outcome counted = run("yawbox count out/000001.bin out/000001.csv");
  const Numbers lefts = counted.column("left");
  const Numbers counts = counted.column("points");
  const ObjectDatabase objects = io::read_objects(path("o.db"));
  const View<const double> stored = objects.contents().box_column<double>("left");
  std::size_t matches = 0;
  for (std::int64_t object = 0; object < objects.size(); ++object) {
    const auto found = std::find(lefts.begin(), lefts.end(), stored(object));
    if (found == lefts.end()) continue;
    CHECK(counts[found - lefts.begin()] == static_cast<double>(objects.point_count(object)));
    ++matches;
  }
  CHECK(matches == 27);
}

TEST_CASE_METHOD(Terminal, "real frames are written back with the same numbers", "[real]") {
  const auto data = real_data();
  if (!data) return;
  const std::string frames = *data + "/kitti/frames";
  for (const io::FrameFile& file : io::list_kitti_files(frames + "/label_2")) {
    io::write_kitti_frame(io::read_kitti_frame(frames, file.frame), path(), file.frame);
    io::Output expected(path("expected.txt"));
    io::write_kitti_labels(io::read_kitti_labels(file.path), expected);
    expected.commit();
    CHECK(read("label_2/" + file.frame + ".txt") == read("expected.txt"));
  }
  CHECK(run("diff -r velodyne '" + frames + "/velodyne'").status == 0);
}

}  // namespace
}  // namespace yawbox::test::cut_paste_test
