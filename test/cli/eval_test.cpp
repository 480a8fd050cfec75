#include <algorithm>
#include <cmath>
#include <string>
#include <type_traits>
#include <vector>

#include "cli/terminal.hpp"
#include "support/catch.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::eval_test {
namespace {

using Numbers = std::vector<double>;

const std::string corner_set = YAWBOX_SOURCE_DIR "/test/data/kitti_corner/";
const std::string kitti_csv = "yawbox eval kitti label_2 results --format csv";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

class Evaluation : public Terminal {
 protected:
  template <class Change>
  void write_corner_set(const Change& change) const {
    for (const std::string folder : {"label_2", "results"}) {
      for (const std::string& file : split(io::read_file(corner_set + folder + ".txt"), '#')) {
        if (file.empty()) continue;
        const std::size_t end = file.find('\n');
        write(folder + '/' + file.substr(1, end - 1), change(file.substr(end + 1)));
      }
    }
  }

  /// One car a frame, which the first `found` frames detect exactly.
  void write_cars(int frames, int found, const std::string& image_box = "100 100 200 160") const {
    for (int k = 0; k < frames; ++k) {
      const std::string name = std::to_string(1'000'000 + k).substr(1) + ".txt";
      const std::string car =
          "Car 0 0 0 " + image_box + " 1.5 1.75 4 2 1.5 20 " + std::to_string(k / 16.0);
      write("label_2/" + name, car + '\n');
      write("results/" + name, k < found ? car + ' ' + std::to_string(1 - k / 64.0) + '\n' : "");
    }
  }

  /// Checks that every metric has these two values.
  void check_all(const char* difficulty, double r40, double r11) const {
    const Numbers values = run(kitti_csv).column(difficulty);
    REQUIRE(values.size() == 12);
    for (std::size_t k = 0; k < values.size(); ++k) {
      CHECK(std::abs(values[k] - (k % 2 == 0 ? r40 : r11)) < 1e-6);
    }
  }

  /// Cars along x. Frame a has a hit, a duplicate and a pardon; b has the rest.
  void write_tables() const {
    write("truth.csv",
          "frame,label,x,y,z,dx,dy,dz,yaw,ignore\n"
          "a,Car,10,0,0,3,2,2,0,0\n"
          "a,Car,20,0,0,3,2,2,0,TRUE\n"
          "b,Car,29.875,0,0,3,2,2,0,\n"
          "b,Car,40,0,0,3,2,2,0,no\n"
          "b,Car,50,0,0,3,2,2,0,0.0\n"
          "b,Bus,60,0,0,3,2,2,0,0\n");
    write("found.csv",
          "frame,label,x,y,z,dx,dy,dz,yaw,score\n"
          "b,car,41,0,0,3,2,2,0,0.25\n"
          "a,car,10,0,0,3,2,2,0,0.875\n"
          "a,car,10,0,0,3,2,2,0,0.75\n"
          "a,car,20,0,0,3,2,2,0,1\n"
          "b,car,30.125,0,0,3,2,2,0,0.5\n"
          "b,bus,60,0,1,3,2,2,0,0.5\n");
  }

  /// The rows below the header, without the hits' errors.
  std::string box_scores(const std::string& options) const {
    const Outcome outcome =
        run("yawbox eval boxes truth.csv found.csv --format csv " + options + " | cut -d, -f1-10");
    return outcome.err + outcome.out.substr(outcome.out.find('\n') + 1);
  }
};

TEST_CASE_METHOD(Evaluation, "eval kitti gives the devkit's numbers on the corner set") {
  const std::string expected = io::read_file(corner_set + "expected.csv");
  write_corner_set([](const std::string& text) { return text; });
  CHECK(run(kitti_csv).out == expected);

  const Outcome table = run("yawbox eval kitti label_2 results --plot curves.svg | tr -s ' '");
  CHECK(contains(table.out, "on 120 frames"));
  CHECK(contains(table.out, " 3d 0.70 1.49 9.55 15.85 3.07 9.61 16.90\n"));
  CHECK(contains(read("curves.svg"), ">Car, 3d at 0.70<"));
  CHECK(contains(read("curves.svg"), ">9.55<"));

  write_corner_set([](std::string text) {
    std::transform(text.begin(), text.end(), text.begin(), [](char c) { return std::toupper(c); });
    text = replaced(replaced(text, " 0 ", " 0.00 "), " ", " \t");
    return "\xEF\xBB\xBF\r\n" + replaced(text, "\n", " \r\n\r\n");
  });
  for (const char* stray : {"README.txt", ".DS_Store", "._000001.txt", "000001.txt~", "plot/a"}) {
    write(std::string("label_2/") + stray, "?");
    write(std::string("results/") + stray, "?");
  }
  CHECK(run(kitti_csv).out == expected);
  CHECK(run("mv results data && mkdir results && mv data results && " + kitti_csv).out == expected);
}

TEST_CASE_METHOD(Evaluation, "ap-perfect and ap-short-detection") {
  write_cars(50, 50);
  check_all("hard", 100, 100);
  write("results/000000.txt",
        read("results/000000.txt") + "Car 0 0 0 500 100 600 130 1.5 1.75 4 20 1.5 40 0 2\n");
  check_all("easy", 100, 100);
  check_all("moderate", 5000.0 / 51, 5000.0 / 51);
  check_all("hard", 5000.0 / 51, 5000.0 / 51);
}

TEST_CASE_METHOD(Evaluation, "ap-few-labels") {
  write_cars(1, 1);
  check_all("easy", 0, 100.0 / 11);
  write_cars(3, 3);
  check_all("easy", 5, 100.0 / 11);
  const Outcome outcome = run("yawbox eval kitti label_2 results | tr -s ' '");
  CHECK(contains(outcome.out, " labels 3 3 3\n"));
  CHECK(contains(outcome.err, "Car: fewer than 41 labels qualify at every difficulty"));
}

TEST_CASE_METHOD(Evaluation, "ap-empty-files") {
  write_cars(80, 40);
  check_all("moderate", 50, 600.0 / 11);
  write_cars(80, 0);
  const Outcome outcome = run(kitti_csv + " --plot empty.svg");
  CHECK(outcome.column("easy").empty());
  CHECK(contains(outcome.err, "Car: no AP, since the results hold no detection"));
  check_fails("rm results/000041.txt && " + kitti_csv, 1, "results/000041.txt: is missing");
  check_fails(kitti_csv, 1, "--frames");
}

TEST_CASE_METHOD(Evaluation, "ap-no-camera") {
  write_cars(50, 50, "0 0 0 0");
  const Outcome outcome = run(kitti_csv);
  CHECK(contains(outcome.err, "no label qualified"));
  CHECK(contains(outcome.err, "yawbox eval boxes"));
  CHECK(run("yawbox eval boxes label_2 results --format csv").column("ap") == Numbers{100, 100});
}

TEST_CASE_METHOD(Evaluation, "eval kitti takes a split") {
  write_cars(80, 40);
  write("val.txt", "\xEF\xBB\xBF 000002\r\n\r\n 7 \r\n2\r\n000011");
  const std::string command = kitti_csv + " --frames val.txt";
  CHECK(run("rm results/000041.txt && " + command).column("easy").front() == 5);
  const auto check_list = [&](const char* list, const char* message) {
    write("val.txt", list);
    check_fails(command, 1, message);
  };
  check_list("000002\n000041\n", "results/000041.txt: is missing");
  check_list("000002\n000099\n", "label_2/000099.txt: is missing");
  check_list("1\n2,3\n", "val.txt: line 2: \"2,3\" is not one frame's name");
  check_list("\n", "val.txt: lists no frame");
}

TEST_CASE_METHOD(Evaluation, "eval kitti names what is wrong with its files") {
  write_cars(3, 3);
  check_fails("yawbox eval kitti results label_2", 1,
              "label_2/000000.txt: line 1: has no score, which a result needs as its 16th field; "
              "the labels have one, so are the folders swapped?");
  check_fails("yawbox eval kitti . results", 1, ".: holds no label file");
  check_fails("yawbox eval kitti label_2 absent", 1, "absent: cannot list");
  check_fails(kitti_csv + " --plot curves.png", 2, "must end in .svg");
  write("results/000009.txt", "");
  CHECK(contains(run(kitti_csv).err, "1 of the result files, starting with results/000009.txt"));
  write("results/000001.txt", "\nCar 0 0 0 100 100 200 160 1,5 1.75 4 2 1.5 20 0 1\n");
  check_fails(kitti_csv, 1, "results/000001.txt: line 2: height is \"1,5\", not a number");
  write("results/1.txt", "");
  check_fails(kitti_csv, 1, "results/000001.txt and results/1.txt are the same frame");
}

TEST_CASE_METHOD(Evaluation, "eval kitti takes a mean, lists its errors, compares and gates") {
  write_cars(80, 40);
  // A pedestrian that is never detected, a van, and detections that are false, neutral and too low.
  const auto add = [&](const std::string& name, const std::string& lines) {
    write(name, read(name) + lines);
  };
  add("label_2/000001.txt",
      "Pedestrian 0 0 0 300 100 320 160 1.7 0.6 0.8 9 1.5 20 0\n"
      "Van 0 0 0 500 100 600 160 2 2 5 20 1.5 20 0\n");
  add("results/000001.txt",
      "Car 0 0 0 700 100 800 160 1.5 1.75 4 30 1.5 20 0 0.01\n"
      "Car 0 0 0 500 100 600 160 2 2 5 20 1.5 20 0 0.01\n"
      "Car 0 0 0 900 100 920 110 1.5 1.75 4 40 1.5 20 0 0.01\n");
  const std::string command = "yawbox eval kitti label_2 results ";
  CHECK(contains(run(command + "--errors errors.csv | tr -s ' '").out,
                 " 3d higher 25.00 25.00 25.00 "));
  const std::vector<std::string> errors = split(read("errors.csv"), '\n');
  REQUIRE(errors.size() == 43);
  CHECK(contains(errors[1], "000001,2,miss,Pedestrian,,0,1,20,-9,"));
  CHECK(contains(errors[2], "000001,2,false_alarm,Car,0.01,0,1,20,-30,"));
  CHECK(contains(run(kitti_csv + " --classes car").out, "mean,3d,higher,40,50.000000,"));
  CHECK(run(command + "--classes car").err.find("Cyclist:") == std::string::npos);
  CHECK(
      contains(run(command + "label_2 | tr -s ' '").out, "Car/3d/moderate 50.00 100.00 +50.00 +"));
  CHECK(run(command + "--fail-under 25,car/bev/hard=50").status == 0);
  CHECK(run(command + "--fail-under 26").status == 3);
  CHECK(run(command + "--fail-under Pedestrian/3d/easy=1").status == 3);
  check_fails(command + "--fail-under 0.7", 2, "is in percent");
  check_fails(command + "--classes Van", 2, "takes Car, Pedestrian and Cyclist");
  CHECK(
      contains(run(command + "--format json | tr -d ' \\n'").out,
               R"({"class":"Car","metric":"3d","min_overlap":0.7,"recall_points":40,"easy":50,)"));
}

TEST_CASE_METHOD(Evaluation, "eval boxes matches by distance, compares and gates") {
  write_tables();
  CHECK(contains(box_scores("--mode distance -t car=1 --errors errors.csv"), ",4,2,2,2\n"));
  CHECK(contains(read("errors.csv"),
                 "b,3,miss,Car,,1,3,40,0,0,3,2,2,0,placement\nb,3,miss,Car,,,4,50,"));
  CHECK(contains(box_scores("--mode distance"), "Bus,all,2,100,100,100,1,1,0,0\nCar,all,2,62.5,"));
  const std::string command = "yawbox eval boxes truth.csv found.csv ";
  const Outcome both = run(command + "truth.csv --errors errors.csv --fail-under 21 | tr -s ' '");
  CHECK(contains(both.out,
                 "score found.csv truth.csv difference low high\nmean 20.83 100.00 +79.17 "));
  CHECK(contains(both.err, "found.csv: mean is 20.83"));
  CHECK(contains(read("errors.csv"), ",found.csv\n"));
  CHECK(contains(run(command + "--format json").out, "\"position_error\": 0.125,"));
  write("truth.csv", "x,y,z,dx,dy,dz,yaw,score\n650,1600,0,4,2,2,0,\n");
  CHECK(run("yawbox eval boxes truth.csv truth.csv").status == 0);
  check_fails("yawbox eval boxes truth.csv truth.csv --ranges 30,50", 1, "as on a map");
}

TEST_CASE_METHOD(Evaluation, "eval boxes scores each class") {
  write_tables();
  CHECK(run("yawbox eval boxes truth.csv found.csv").out ==
        "AP, precision and recall in percent: 3D, 2 frames\n"
        "\n"
        "class  range  threshold     ap  precision  recall  truths  hits  misses  false_alarms"
        "  position_error  size_error  heading_error\n"
        "Bus    all          0.5   0.00       0.00    0.00       1     0       1             1"
        "               -           -              -\n"
        "Car    all          0.5  41.67      50.00   50.00       4     2       2             2"
        "           0.125       0.000          0.000\n"
        "mean   all               20.83\n"
        "\n"
        "The best F1 and the least score for it, and the AP that each kind of error costs\n"
        "\n"
        "class  threshold  best_f1  best_f1_score  placement_cost  class_cost  duplicate_cost  "
        "background_cost  missed_cost\n"
        "Bus          0.5     0.00              -          100.00        0.00            0.00      "
        "       0.00         0.00\n"
        "Car          0.5    57.14         0.5000           20.83        0.00            8.33      "
        "       0.00        13.89\n"
        "mean                                               60.42        0.00            4.17      "
        "       0.00         6.94\n");
  CHECK(box_scores("--mode bev --classes bus") ==
        "Bus,all,0.5,100,100,100,1,1,0,0\nmean,all,,100,,,,,,\n");
  CHECK(box_scores("-t 0.25 -t 'CAR = 0.9'") ==
        "Bus,all,0.25,100,100,100,1,1,0,0\nCar,all,0.9,25,25,25,4,1,3,3\nmean,all,,62.5,,,,,,\n");
  CHECK(box_scores("-t '0.25, car=0.9' --classes 'Car, Bus'") == box_scores("-t 0.25 -t car=0.9"));
  CHECK(contains(box_scores("--min-score 0.875"), "Car,all,0.5,25,100,25,4,1,3,0\n"));
  CHECK(contains(box_scores("--min-score 0.875 --interpolation r40"), "Car,all,0.5,0,100,25,"));
  CHECK(run("yawbox eval boxes truth.csv truth.csv --format csv").column("ap") == Numbers(3, 100));
}

TEST_CASE_METHOD(Evaluation, "a hit goes with its box's band, so bands add up") {
  write_tables();
  const std::string rows = box_scores("--classes car --ranges 0,30,100 --plot bands.svg");
  CHECK(contains(rows, ",100,2,2,0,1\nCar,30-100m,0.5,0,0,0,2,0,2,1\nCar,100m+,0.5,,,,0,0,0,0\n"));
  CHECK(contains(read("bands.svg"), ">0-30m<"));
  CHECK(contains(read("bands.svg"), ">83.33<"));
}

TEST_CASE_METHOD(Evaluation, "the error list starts with the worst frame, and can be viewed") {
  write_tables();
  box_scores("--classes car --errors errors.csv");
  CHECK(read("errors.csv") ==
        "frame,frame_errors,error,label,confidence,iou,row,x,y,z,dx,dy,dz,yaw,error_kind\n"
        "b,3,miss,Car,,0.5,3,40,0,0,3,2,2,0,placement\n"
        "b,3,miss,Car,,0,4,50,0,0,3,2,2,0,missed\n"
        "b,3,false_alarm,Car,0.25,0.5,0,41,0,0,3,2,2,0,placement\n"
        "a,1,false_alarm,Car,0.75,1,2,10,0,0,3,2,2,0,duplicate\n");
  write("errors.txt", "an earlier list");
  box_scores("--classes car --errors errors.txt");
  CHECK(read("errors.txt") == read("errors.csv"));
  write("scan.bin", scan_bytes({40, 0, 0, 1}));
  CHECK(contains(run("yawbox view scan.bin truth.csv errors.csv --frame b -o -").out,
                 ">missed (1)<"));
  const std::string alone = run("yawbox view errors.csv --frame b -o -").out;
  for (const char* text : {">placement (1)<", ">placement: truth (1)<", ">Car 0.25<", ">Car<"})
    CHECK(contains(alone, text));
  CHECK_FALSE(contains(alone, ">points"));
}

TEST_CASE_METHOD(Evaluation, "eval boxes tells of frames and classes that the files do not share") {
  write_tables();
  write("found.csv", "frame,label,x,y,z,dx,dy,dz,yaw,score\nc,=1<2,10,0,0,3,2,2,0,1\n");
  const std::string text = box_scores("");
  CHECK(contains(text, "truth.csv has no box in 1 of the 3 frames, starting with \"c\""));
  CHECK(contains(text, "found.csv has no box in 2 of the 3 frames, starting with \"a\""));
  CHECK(contains(text, "no box to find of the class \"=1<2\""));
  CHECK(contains(text, "found.csv has no box of the class \"Car\" and 1 more;"));
  CHECK(contains(text, "'=1<2,all,0.5,,0,,0,0,0,1\n"));

  write("found.csv", "x,y,z,dx,dy,dz,yaw,score\n");
  CHECK(contains(box_scores(""), "Car,all,0.5,0,,0,4,0,4,0\n"));
  write("found.csv", "x,y,z,dx,dy,dz,yaw,score,ignore\n1,0,0,1,1,1,0,1,0\n5,0,0,1,1,1,0,2,1\n");
  write("truth.csv", "x,y,z,dx,dy,dz,yaw\n1,0,0,1,1,1,0\n");
  CHECK(box_scores("") == "all,all,0.5,100,100,100,1,1,0,0\nmean,all,,100,,,,,,\n");
  write("truth.csv", "x,y,z,dx,dy,dz,yaw\n");
  CHECK(contains(box_scores("--plot none.svg"), "there is no AP, since truth.csv has no box"));
}

TEST_CASE_METHOD(Evaluation, "a note that all sets share comes once, under no set's name") {
  write_tables();
  write("other.csv", "frame,label,x,y,z,dx,dy,dz,yaw,score\nc,Car,10,0,0,3,2,2,0,1\n");
  const std::string notes = run("yawbox eval boxes truth.csv found.csv other.csv").err;
  CHECK(notes.find("yawbox: truth.csv has no box in 1 of the 3 frames") == 0);
  CHECK(notes.find("truth.csv") == notes.rfind("truth.csv"));
  CHECK(contains(notes, "yawbox: other.csv has no box in 2 of the 3 frames"));
}

TEST_CASE_METHOD(Evaluation, "every --mode takes 3d, iou3d and box3d") {
  write_tables();
  for (const std::string command : {"eval boxes truth.csv", "iou truth.csv", "nms -t 0.5"}) {
    const std::string start = "yawbox " + command + " found.csv --mode ";
    const Outcome expected = run(start + "3d");
    CHECK(expected.status == 0);
    CHECK(run(start + "iou3d").out == expected.out);
    CHECK(run(start + "box3d").out == expected.out);
  }
}

TEST_CASE("evaluate_kitti names a wrong difficulty as its options do") {
  static_assert(std::is_nothrow_copy_constructible_v<Error>);
  static_assert(std::is_nothrow_copy_assignable_v<Error>);
  io::KittiFolderOptions options;
  options.mistakes_difficulty = GENERATE(-1, 3);
  CHECK_THAT(error_of([&] { io::evaluate_kitti("labels", "results", options); }),
             has_text("mistakes_difficulty must be 0, 1 or 2"));
}

TEST_CASE_METHOD(Evaluation, "JSON keeps any name as text, and has null for no value") {
  const std::string box = ",0,0,0,1,1,1,0\n";
  write("a\\\x1F\t.csv", "label,x,y,z,dx,dy,dz,yaw\n\"\"\"\u00e9\"" + box);
  const std::string json =
      run("yawbox eval boxes a* a* a* --ranges 30 --format json | tr -d ' \\n'").out;
  CHECK(contains(json, R"([{"results":"a\\\u001F\t.csv","report":{"method":"3D,1frame",)"));
  CHECK(contains(json,
                 "{\"class\":\"\\\"\u00e9\",\"range\":\"30m+\",\"threshold\":0.5,\"ap\":null,"));
  CHECK(contains(json, R"({"class":"mean","range":"all","ap":100,"placement_cost":0,)"));
}

TEST_CASE_METHOD(Evaluation, "classes whose long names start alike keep their own curves") {
  const std::string row = ",0,0,0,1,1,1,0\n";
  write("a.csv", "label,x,y,z,dx,dy,dz,yaw\nhuman.pedestrian.police_officer" + row +
                     "human.pedestrian.police_dog" + row);
  REQUIRE(run("yawbox eval boxes a.csv a.csv a.csv --plot a.svg").status == 0);
  CHECK(run("grep -o '>human.pedestrian.po\u2026 at 0.5<' a.svg | wc -l").out == "2\n");
}

TEST_CASE_METHOD(Evaluation, "evaluate_boxes reports on two files") {
  write_tables();
  io::BoxEvaluationOptions options;
  options.class_thresholds = {{"bus", 0.25}};
  options.ranges = {30};
  options.with_mistakes = true;
  const Report report = io::evaluate_boxes(path("truth.csv"), path("found.csv"), options);
  CHECK(report.method == "3D, 2 frames");
  CHECK(report.scores.front().name == "mean");
  CHECK(std::abs(report.at("mean") - 425.0 / 6) < 1e-12);
  CHECK(report.at("BUS") == 100);
  CHECK(std::isnan(report.at("Bus/0-30m")));
  CHECK(report.at("Car/position_error") == 0.125);
  CHECK(report.find("Car/position_error")->is_error);
  CHECK_THAT(error_of([&] { report.at("Van"); }), has_text("no score is named \"Van\""));
  REQUIRE(report.curves.size() == 2);
  CHECK(report.curves[0].name == "Bus at 0.25");
  CHECK(report.curves[1].points.front().x == 0.5);
  CHECK(report.charts.at(1).curves.at(2).name == "30m+");

  const MistakeList& mistakes = report.mistakes;
  REQUIRE(mistakes.boxes.size() == 4);
  const MistakenBox& duplicate = mistakes.boxes.front();
  CHECK(mistakes.frames.at(duplicate.frame) + mistakes.labels.at(duplicate.label) == "aCar");
  CHECK((!duplicate.is_miss && duplicate.row == 2 && duplicate.score == 0.75));
  CHECK(io::evaluate_boxes(path("truth.csv"), path("found.csv")).mistakes.boxes.empty());
}

TEST_CASE_METHOD(Evaluation, "evaluate_boxes names the option or the file at fault") {
  write_tables();
  const auto culprit = [&](const io::BoxEvaluationOptions& options) -> std::string {
    try {
      io::evaluate_boxes(path("truth.csv"), path("found.csv"), options);
    } catch (const Error& error) {
      return error.kind() == ErrorKind::misuse ? error.option() : error.path();
    }
    return "none";
  };
  io::BoxEvaluationOptions options;
  options.threshold = 2;
  CHECK(culprit(options) == "threshold");
  options.mode = MatchMode::distance;
  CHECK(culprit(options) == "none");
  options.classes = {"Van"};
  CHECK(culprit(options) == "classes");
  options.ranges = {NAN};
  CHECK(culprit(options) == "ranges");
  options.min_score = NAN;
  CHECK(culprit(options) == "min_score");
  options.class_thresholds = {{"Car", 0}};
  CHECK(culprit(options) == "class_thresholds");
  write("found.csv", "frame,label,x,y,z,dx,dy,dz,yaw\na,Car,0,0,0,1,1,1,0\n");
  CHECK(culprit({}) == path("found.csv"));
}

TEST_CASE_METHOD(Evaluation, "eval boxes names what is wrong") {
  write_tables();
  const std::string command = "yawbox eval boxes truth.csv found.csv ";
  check_fails(command + "-t 70", 2, "--threshold must be an IoU from 0 to 1");
  check_fails(command + "-t Car=7", 2, "--threshold for \"Car\" must be an IoU from 0 to 1");
  check_fails(command + "-t 0,1", 2, "write a fraction with a point");
  check_fails(command + "-t Car=0.5,car=0.7", 2, "names the class \"car\" twice");
  check_fails(command + "-t Cra=0.7", 2,
              R"("Cra", which neither file has; they have "Car", "Bus")");
  check_fails(command + "--ranges 50,30", 2, "--ranges must be rising");
  check_fails(command + "--errors ./truth.csv", 2, "would be overwritten");
  check_fails("yawbox eval boxes - found.csv --errors truth.csv <truth.csv", 2, "overwritten");
  check_fails(command + "--errors a.svg --plot ./a.svg", 2, "name the same file");
  check_fails("yawbox eval boxes found.csv truth.csv", 1, "are the files swapped?");
  write_cars(1, 1);
  check_fails("yawbox eval boxes label_2 results --errors results/000000.txt", 2, "overwritten");
  check_fails(
      "mkdir run; mv results run/data; yawbox eval boxes label_2 run --errors run/data/000000.txt",
      2, "overwritten");

  const std::string truth = read("truth.csv");
  write("truth.csv", replaced(replaced(truth, "TRUE\n", "TRUE\n\n"), ",no", ",maybe"));
  check_fails(command, 1, "truth.csv: line 6: ignore is \"maybe\"");
  write("truth.csv", replaced(truth, "Bus", ""));
  check_fails(command, 1, "truth.csv: line 7: label is empty");
  write("truth.csv", replaced(truth, "frame", "place"));
  check_fails(command, 1, "truth.csv: has no frame column, but found.csv has");
  write("truth.csv", replaced(truth, "label", "Name"));
  check_fails("yawbox eval boxes truth.csv truth.csv", 1,
              "truth.csv: has no label column, but its boxes differ in \"Name\"");
}

TEST_CASE_METHOD(Evaluation, "eval kitti gives the devkit's numbers on real data", "[real]") {
  const auto data = real_data();
  if (!data) return;
  const std::string set = *data + "/kitti/kitti_open";
  REQUIRE(run("tar xf '" + set + ".tar.xz' && tar xf '" + set + "_fpointnet.tar.xz'").status == 0);
  CHECK(run(kitti_csv).out == io::read_file(set + "_expected.csv"));
  CHECK(run("yawbox eval kitti label_2 results_fpointnet --format csv").out ==
        io::read_file(set + "_fpointnet_expected.csv"));

  const Outcome self = run("yawbox eval kitti label_2 label_2 --format csv");
  for (const char* level : kitti_difficulties) CHECK(self.column(level) == Numbers(36, 100));
  CHECK(run("yawbox eval boxes label_2 label_2 --format csv").column("ap") == Numbers(9, 100));

  const std::vector<std::string> lines = split(io::read_file(set + "_curves.csv"), '\n');
  std::size_t line = 1;
  for (const auto& own : io::evaluate_kitti(path("label_2"), path("results")).classes) {
    for (const KittiScore& score : own.scores) {
      for (int level = 0; level < 3; ++level, ++line) {
        const std::string start = own.name + ',' + metric_name(score.metric) + ',' +
                                  io::Digits(score.min_overlap).string() + ',' +
                                  kitti_difficulties[level] + ',';
        const auto found = std::find_if(lines.begin(), lines.end(),
                                        [&](const auto& text) { return text.find(start) == 0; });
        CAPTURE(start);
        REQUIRE(found != lines.end());
        const std::vector<std::string> expected = split(found->substr(start.size()), ',');
        const auto& actual = score.curves[level].precision;
        CHECK(
            std::equal(actual.begin(), actual.end(), expected.begin(), expected.end(),
                       [](double a, const auto& b) { return std::abs(a - std::stod(b)) < 1e-11; }));
      }
    }
  }
  CHECK(line == lines.size());
}

}  // namespace
}  // namespace yawbox::test::eval_test
