// Scoring tracks, explaining and comparing results, and fusing boxes.

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "cli/terminal.hpp"
#include "support/catch.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::offline_test {
namespace {

using Numbers = std::vector<double>;

class Offline : public Terminal {
 protected:
  /// Each row is the given cells, the last of which is x, and then the rest of a car.
  void write_cars(const std::string& name, const std::string& header,
                  const std::vector<std::string>& rows) const {
    std::string text = header + ",x,y,z,dx,dy,dz,yaw\n";
    for (const std::string& row : rows) text += row + ",0,0,4,2,2,0\n";
    write(name, text);
  }

  /// Compares every cell of a set's expected.csv.
  void check_tracks(const std::string& folder) const {
    const std::vector<std::string> lines = split(io::read_file(folder + "/expected.csv"), '\n');
    const std::vector<std::string> names = split(lines[0], ',');
    const std::string command =
        "yawbox eval tracks " + folder + "/truth.csv " + folder + "/tracks.csv --format csv";
    std::map<std::string, std::vector<std::string>> outputs;
    REQUIRE(lines.size() > 8);
    for (std::size_t k = 1; k < lines.size() && !lines[k].empty(); ++k) {
      const std::vector<std::string> expected = split(lines[k], ',');
      const std::string options = " --mode " + expected[0] + " -t " + expected[1];
      if (outputs.count(options) == 0) outputs[options] = split(run(command + options).out, '\n');
      const std::vector<std::string>& rows = outputs[options];
      const auto row = std::find_if(rows.begin(), rows.end(), [&](const std::string& own) {
        return own.find(expected[2] + ',' + expected[3] + ',') == 0;
      });
      CAPTURE(folder, lines[k]);
      REQUIRE(row != rows.end());
      const auto [header, cells] = std::pair(split(rows[0], ','), split(*row, ','));
      REQUIRE(header.size() + 2 == names.size());
      for (std::size_t col = 2; col < header.size(); ++col) {
        const std::size_t place = std::find_if(names.begin(), names.end(),
                                               [&, own = header[col]](const auto& name) {
                                                 return equal_ignoring_case(name, own);
                                               }) -
                                  names.begin();
        const bool is_count = (place >= 14 && place <= 21) || place >= 25;
        CAPTURE(header[col]);
        CHECK(std::abs(std::stod(cells[col]) / (is_count ? 1 : 100) -
                       std::stod(expected.at(place))) < 1e-11);
      }
    }
  }

  Numbers column(const std::string& command, const std::string& name) const {
    return run(command + " --format csv | grep -v ^mean").column(name);
  }
};

TEST_CASE_METHOD(Offline, "eval tracks gives TrackEval's numbers") {
  REQUIRE(run("ln -s '" YAWBOX_SOURCE_DIR "/test/data/tracks' set").status == 0);
  check_tracks(path("set"));
}

TEST_CASE_METHOD(Offline, "eval tracks gives TrackEval's numbers on every set", "[real]") {
  const auto data = real_data();
  if (!data) return;
  REQUIRE(run("tar xf '" + *data + "/track-metrics/sets.tar.xz'").status == 0);
  for (const std::string set : {"street", "crowd", "kitti"}) check_tracks(path("trackeval/" + set));
}

TEST_CASE_METHOD(Offline, "eval tracks lists switches, compares, gates and names what is wrong") {
  // By their numbers, the frames have one switch, and by their rows or spellings two.
  write_cars("truth.csv", "scene,frame,instance", {"s,9,a,0", "s,10,a,0", "s,8,a,0", "s,11,b,9"});
  write_cars("tracks.csv", "frame,track_id", {"10,y,0", "8,x,0", "9,y,0", "12,y,5"});
  const std::string command = "yawbox eval tracks truth.csv tracks.csv ";
  CHECK(column(command + "--errors errors.csv --plot hota.svg", "idsw") == Numbers{1, 1});
  CHECK(
      read("errors.csv") ==
      "frame,frame_errors,error,label,confidence,iou,row,x,y,z,dx,dy,dz,yaw,track,previous_track\n"
      "11,1,miss,all,,0,3,9,0,0,4,2,2,0,b,\n"
      "12,1,false_alarm,all,,0,3,5,0,0,4,2,2,0,y,\n"
      "9,1,id_switch,all,,1,2,0,0,0,4,2,2,0,y,x\n");
  CHECK(contains(read("hota.svg"), ">least similarity<"));
  CHECK(contains(run("yawbox view errors.csv --frame 9 -o -").out, ">id_switch (1)<"));
  check_fails("cat errors.csv | yawbox view - --frame 9 -o -", 2, "has boxes");
  CHECK(contains(run(command + "truth.csv | tr -s ' '").out,
                 "mota 25.00 100.00 +75.00\nidf1 50.00 100.00 +50.00\nidsw 1 0 -1\n"));
  CHECK(run(command + "--fail-under 50,mota=25").status == 0);
  CHECK(run(command + "--fail-under all/idf1=51").status == 3);
  CHECK(contains(run(command + "--mode distance").out, "hits within 1 m"));
  check_fails(command + "--mode distance -t 2", 2, "as 0.5 is for 1 m");

  write_cars("tracks.csv", "frame,object", {"8,1,0", "9,1,0", "9,1.0,7"});
  check_fails(command, 1, "has no track column; name it with --columns track=NAME");
  check_fails(command + "--columns track=object", 1,
              R"(tracks.csv: line 4: the track "1" already has a box in the frame "9")");
  write_cars("tracks.csv", "frame,id", {"8,1,0", "9,2,0"});
  check_fails(command, 1, "its id never repeats");
  write_cars("tracks.csv", "frame,id", {"8,1,0", "9,1,0"});
  CHECK(contains(run(command).err, "so its id is taken for that"));
  write_cars("tokens.csv", "frame,track", {"b,1,0", "c,1,0", "a,1,0"});
  CHECK(contains(run("yawbox eval tracks tokens.csv tokens.csv").err,
                 "taken to be in order of time"));
  write_cars("tracks.csv", "frame,track", {"8,,0"});
  check_fails(command, 1, "line 2: track is empty");
  write_cars("truth.csv", "sequence,frame,track", {"a,8,1,0", "a,9,1,0", "b,8,1,0"});
  check_fails(command, 1, "tracks.csv: has no sequence column");
  write_cars("tracks.csv", "frame,track", {});
  CHECK(column(command, "clr_fn") == Numbers{2, 1, 3});
}

TEST_CASE_METHOD(Offline, "eval boxes slices by any column, and takes a list of thresholds") {
  write_cars("truth.csv", "frame,weather,level",
             {"0,rain,0,0", "0,rain,1,10", "1,sun,1,20", "1,sun,,30"});
  write_cars("found.csv", "frame,level,score",
             {"0,0,0.9,50", "0,0,0.8,10", "1,0,0.7,21", "1,0,0.6,20"});
  const std::string command = "yawbox eval boxes truth.csv found.csv ";
  const auto slices = [&](const std::string& option) {
    return run(command + option + " --format csv | grep ^all | cut -d, -f3,8,9,11 | tr '\\n' ' '")
        .out;
  };
  CHECK(slices("--slice level") == "all,4,2,2 level=0,1,0,1 level=1,2,2,2 level=,1,0,1 ");
  CHECK(contains(run(command + "--slice level").err, "count in each"));
  CHECK(slices("--slice Weather") == "all,4,2,2 weather=rain,2,1,1 weather=sun,2,1,1 ");
  CHECK(slices("--slice x=5,25") == "all,4,2,2 x<5,1,0,0 5<=x<25,2,2,1 x>=25,1,0,1 ");
  CHECK(run(command + "--slice weather --fail-under all/weather=sun=50").status == 0);
  check_fails(command + "--slice points", 1, R"(has no column "points" for --slice;)");
  check_fails(command + "--slice weather=1", 2, "does not hold numbers");
  check_fails(command + "--slice level=2,1", 2, "do not rise");

  const Numbers aps = run(command + "-t 0.5,0.7 --format csv").column("ap");
  const Numbers expected = {100 / 3., 25, 100 / 3., 25, (100 / 3. + 25) / 2};
  REQUIRE(aps.size() == expected.size());
  for (std::size_t k = 0; k < aps.size(); ++k) CHECK(std::abs(aps[k] - expected[k]) < 1e-12);
  CHECK(run(command + "-t 0.5,0.7 --fail-under 29,all@0.5=33").status == 0);
  CHECK(run(command + "-t 0.5,0.7 --fail-under mean@0.7=26").status == 3);
  check_fails(command + "-t 0.5,0.5", 2, "has 0.5 twice");

  std::vector<std::string> rows;
  rows.reserve(20);
  for (int k = 0; k < 20; ++k) rows.push_back("0," + std::to_string(k) + ",0");
  write_cars("truth.csv", "frame,points", rows);
  CHECK(contains(slices("--slice points"),
                 " points<5,5,0,4 5<=points<10,5,0,4 10<=points<15,5,0,4 "));
}

TEST_CASE_METHOD(Offline, "two sets get an interval, over sequences if there are any") {
  // The second set is better in one of two sequences.
  std::vector<std::string> truth, first, second;
  for (int k = 0; k < 200; ++k) {
    const std::string frame = (k < 100 ? "a," : "b,") + std::to_string(k % 100);
    truth.push_back(frame + ",0");
    if (k >= 100) first.push_back(frame + ",1,0");
    second.push_back(frame + ",1,0");
  }
  write_cars("truth.csv", "sequence,frame", truth);
  write_cars("old.csv", "sequence,frame,score", first);
  write_cars("new.csv", "sequence,frame,score", second);
  const std::string command = "yawbox eval boxes truth.csv old.csv new.csv ";
  const Outcome by_sequence = run(command + "| tr -s ' '");
  CHECK(contains(by_sequence.out, "1000 resamples of the 2 sequences"));
  CHECK(contains(by_sequence.out, "mean 50.00 100.00 +50.00 0.00 +100.00\n"));
  CHECK(contains(by_sequence.err, "with only 2 sequences"));
  CHECK(contains(run(command + "--format json | tr -d ' \\n'").out,
                 R"("intervals":{"mean":[0,100],)"));
  CHECK_FALSE(contains(run(command + "--resamples 0").out, "low"));

  // A share of a half among 200 frames has a standard deviation of 3.5%.
  REQUIRE(run("sed -i '1s/sequence,//; s/^a,/1000/; s/^b,/2000/' *.csv").status == 0);
  const std::string head = "--format csv | head -2";
  const Outcome by_frame = run(command + head);
  CHECK(std::abs(by_frame.column("low")[0] - 43) <= 1);
  CHECK(std::abs(by_frame.column("high")[0] - 57) <= 1);
  CHECK(run(command + head).out == by_frame.out);
  CHECK(run(command + "--resamples 9 " + head).out !=
        run(command + "--resamples 9 --seed 1 " + head).out);

  CHECK(run(command + "--max-drop 0").status == 0);
  const std::string worse = "yawbox eval boxes truth.csv new.csv old.csv --max-drop ";
  CHECK(run(worse + "50").status == 0);
  CHECK(run(worse + "0.5").status == 3);
  CHECK(contains(run(worse + "all=49").err, "old.csv: all is 50, but must be at least 51"));
  check_fails("yawbox eval boxes truth.csv new.csv --max-drop 1", 2, "needs two sets");
}

TEST_CASE_METHOD(Offline, "fuse keeps sequences, frames and labels apart") {
  write_cars("a.csv", "sequence,frame,label,vx,score",
             {"s,0,Car,3,0.75,0", "t,0,Car,4,0.5,0", "t,0,Van,5,0.25,0"});
  write_cars("b.csv", "scene,frame,label,vx,score", {"s,00,car,6,0.25,1", "s,1,car,7,1,0"});
  CHECK(run("yawbox fuse a.csv b.csv").out ==
        "x,y,z,dx,dy,dz,yaw,score,label,frame,vx,sequence,best_input,index\n"
        "0.25,0,0,4,2,2,0,0.5,Car,0,3,s,0,0\n"
        "0,0,0,4,2,2,0,0.25,Car,0,4,t,0,1\n"
        "0,0,0,4,2,2,0,0.125,Van,0,5,t,0,2\n"
        "0,0,0,4,2,2,0,0.5,car,1,7,s,1,1\n");
  CHECK(run("yawbox fuse a.csv b.csv --weights 1,3").column("x")[0] == 0.5);
  CHECK(run("yawbox fuse a.csv b.csv -t 0.7").column("x").size() == 5);
  CHECK(run("yawbox fuse a.csv b.csv --columns frame=frame").column("x").size() == 4);
  CHECK(run("yawbox fuse a.csv b.csv --columns other=sequence+scene").column("x").size() == 3);
  check_fails("yawbox fuse a.csv b.csv --weights 1", 2, "--weights must be as many as the files");
  check_fails("yawbox fuse a.csv b.csv -o ./b.csv", 2, "would be overwritten");
  write_cars("b.csv", "sequence,frame,label,score", {"s,0,Car,-1.5,0"});
  check_fails("yawbox fuse a.csv b.csv", 1, "b.csv: line 2: the score is negative");
  write_cars("b.csv", "sequence,frame,label", {"s,0,Car,0"});
  check_fails("yawbox fuse a.csv b.csv", 1, "b.csv: has no scores");
}

TEST_CASE_METHOD(Offline, "fuse mixes neither track ids nor sequences that differ in part") {
  write_cars("a.csv", "sequence,frame,track,score", {"a,1,7,1,0", "b,2,7,1,0"});
  write_cars("b.csv", "sequence,frame,track,score", {"c,3,8,1,0", "b,2,8,1,0"});
  CHECK(run("yawbox fuse a.csv b.csv").out ==
        "x,y,z,dx,dy,dz,yaw,score,frame,sequence,best_input,index\n"
        "0,0,0,4,2,2,0,0.5,1,a,0,0\n"
        "0,0,0,4,2,2,0,1,2,b,0,1\n"
        "0,0,0,4,2,2,0,0.5,3,c,1,0\n");
  write_cars("b.csv", "sequence,frame,track,score", {"c,1,8,1,0", "b,2,8,1,0"});
  for (const std::string command : {"fuse", "eval boxes", "eval tracks"}) {
    check_fails("yawbox " + command + " a.csv b.csv", 1,
                R"(b.csv: has frame "1" in sequence "c", but another file has it in "a")");
  }
}

TEST_CASE_METHOD(Offline, "fusion beats either of two real detectors", "[real]") {
  const auto data = real_data();
  if (!data) return;
  for (const char* set : {"kitti_open", "kitti_open_fpointnet"})
    REQUIRE(run("tar xf '" + *data + "/kitti/" + set + ".tar.xz'").status == 0);
  REQUIRE(run("yawbox fuse results results_fpointnet -o fused.csv").status == 0);
  CHECK(run("yawbox eval boxes label_2 fused.csv -t 0.5,Car=0.7 --classes Car,Pedestrian,Cyclist "
            "--fail-under 62.9")
            .status == 0);
}

TEST_CASE_METHOD(Offline, "track --offline fills the gaps of each drive") {
  write_cars("boxes.csv", "sequence,frame",
             {"a,0,0", "a,1,1", "a,2,2", "a,4,4", "a,5,5", "b,0,9", "b,1,9"});
  const Outcome tracks = run("yawbox track boxes.csv --rate 10 --offline");
  CHECK(tracks.column("track") == Numbers{0, 0, 0, 0, 0, 0, 1, 1});
  CHECK(tracks.column("index") == Numbers{0, 1, 2, -1, 3, 4, 5, 6});
  CHECK(std::abs(tracks.column("x")[3] - 3) < 0.01);
  CHECK(std::abs(tracks.column("vx")[0] - 10) < 0.01);
  write_cars("fits.csv", "frame,visibility,seen", {"0,l_shape,rear+left,5"});
  check_fails("yawbox track fits.csv --offline", 1, "needs a detector's boxes");
}

TEST_CASE_METHOD(Offline, "hindsight beats the online tracker on real drives", "[real]") {
  const auto data = real_data();
  if (!data) return;
  REQUIRE(run("tar xf '" + *data + "/tracking/kitti-tracking.tar.xz'").status == 0);
  for (const std::string drive : {"0002", "0005", "0009", "0011"}) {
    const std::string track =
        "cd " + drive + " && yawbox track detections.csv --poses poses.txt --rate 10 ";
    REQUIRE(run(track + "> online.csv").status == 0);
    REQUIRE(run(track + "--offline > offline.csv").status == 0);
    const Outcome both = run("cd " + drive +
                             " && yawbox eval tracks truth.csv online.csv offline.csv "
                             "-t 0.25 --classes Car --format csv | head -2");
    CHECK(both.column("difference")[0] > 0);
  }
}

}  // namespace
}  // namespace yawbox::test::offline_test
