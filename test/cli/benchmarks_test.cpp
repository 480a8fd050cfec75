// The nuScenes and Waymo commands, and their readers.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "cli/terminal.hpp"
#include "evaluation/waymo_bytes.hpp"
#include "support/catch.hpp"
#include "yawbox/io/file.hpp"
#include "yawbox/io/nuscenes.hpp"
#include "yawbox/io/text.hpp"
#include "yawbox/io/waymo.hpp"

namespace yawbox::test::benchmarks_test {
namespace {

using Numbers = std::vector<double>;

const std::string data = YAWBOX_SOURCE_DIR "/test/data/";

std::ptrdiff_t count_lines(const std::string& text, const std::string& part) {
  const std::vector<std::string> lines = split(text, '\n');
  return std::count_if(lines.begin(), lines.end(),
                       [&](const auto& line) { return contains(line, part); });
}

class Waymo : public Terminal {
 protected:
  Waymo() {
    write("truth.bin", io::read_file(data + "waymo/ground_truth.bin"));
    write("found.bin", io::read_file(data + "waymo/predictions.bin"));
  }

  /// Compares the formats of the official tools, in every mode.
  void check_set(const std::string& folder) const {
    CAPTURE(folder);
    const std::string files =
        "yawbox eval waymo '" + folder + "/ground_truth.bin' '" + folder + "/predictions.bin' ";
    CHECK(run(files + "--format official").out == io::read_file(folder + "/expected.txt"));
    CHECK(run(files + "--format official --mode let").out ==
          io::read_file(folder + "/expected_let.txt"));
    for (const std::string mode : {"3d", "bev", "let"}) {
      std::string expected;
      for (const std::string& line : split(io::read_file(folder + "/expected.csv"), '\n')) {
        if (expected.empty() || line.find(mode) == 0)
          expected.append(line.substr(0, line.find('\r'))).append("\n");
      }
      CHECK(run((files + "--format csv --mode ").append(mode)).out == expected);
    }
  }

  /// A label and a prediction on it, a label that is missed, and a false positive.
  void write_frame() const {
    const auto object = [](double x, int points, float score) {
      WaymoObject own;
      own.box = {x, 0, 0, 4, 2, 2, 0};
      own.type = 1;
      own.points = points;
      own.score = score;
      return waymo_bytes(own, {"drive", 7});
    };
    write("truth.bin", object(10, 9, 1) + object(40, 2, 1));
    write("found.bin", object(10, 0, 0.75F) + object(41, 0, 0.25F));
  }

  const std::string command = "yawbox eval waymo truth.bin found.bin ";
};

TEST_CASE_METHOD(Waymo, "eval waymo gives the official tools' numbers") {
  check_set(data + "waymo");
}

TEST_CASE_METHOD(Waymo, "eval waymo gives the official numbers on every set", "[real]") {
  const auto folder = real_data();
  if (!folder) return;
  REQUIRE(run("tar xf '" + *folder + "/waymo/waymo_open.tar.xz'").status == 0);
  for (const char* set :
       {"sample_mended", "street", "camera", "crowd", "ties", "edges", "sparse", "wire"}) {
    check_set(path(set));
  }
}

TEST_CASE_METHOD(Waymo, "eval waymo lists its errors, plots, compares and gates") {
  write_frame();
  const Outcome table = run(command + "--errors errors.csv --plot curves.svg | tr -s ' '");
  CHECK(contains(table.out, "VEHICLE all 1.0000 1.0000 0.5000 0.5000 2\n"));
  CHECK(contains(table.out, "mean all 0.3333 0.3333 0.1667 0.1667\n"));
  CHECK(contains(read("curves.svg"), ">VEHICLE, AP at level 2<"));
  CHECK(read("errors.csv") ==
        "frame,frame_errors,error,label,confidence,iou,row,x,y,z,dx,dy,dz,yaw,level\n"
        "drive:7,2,miss,VEHICLE,,0.6000000238418579,1,40,0,0,4,2,2,0,2\n"
        "drive:7,2,false_alarm,VEHICLE,0.25,0.6000000238418579,1,41,0,0,4,2,2,0,\n");
  run(command + "--errors errors.csv --errors-at 0.26");
  CHECK(count_lines(read("errors.csv"), "drive:7") == 1);

  CHECK(contains(run(command + "truth.bin | tr -s ' '").out,
                 "VEHICLE/L2/aph 0.5000 1.0000 +0.5000\n"));
  CHECK(run(command + "--fail-under 0.16,vehicle/l1/ap=99%").status == 0);
  const Outcome failed = run(command + "--fail-under 0.17");
  CHECK(failed.status == 3);
  CHECK(contains(failed.out, "VEHICLE"));
  CHECK(contains(failed.err, "found.bin: mean/L2/aph is 0.1666"));
  check_fails(command + "--fail-under 17", 2, "from 0 to 1, or a percentage");
  check_fails(command + "--fail-under car=0.1", 2, "but the scores are \"mean/L2/aph\"");
  check_fails(command + "truth.bin --format official", 2, "one set");
  check_fails(command + "--errors-at 2", 2, "yawbox: --errors-at must be from 0 to 1");
  check_fails(command + "--errors found.bin", 2, "overwritten");
}

TEST_CASE_METHOD(Waymo, "eval waymo names what is wrong with its files") {
  write_frame();
  check_fails("yawbox eval waymo found.bin truth.bin", 1, "swapped?");
  check_fails("yawbox eval waymo found.bin found.bin", 1, "none has num_lidar_points_in_box");
  check_fails(command + "--mode let", 1, "truth.bin: byte 0, object 0: the most visible camera");
  const std::string whole = read("found.bin");
  const auto check_bytes = [&](const std::string& bytes, const std::string& message) {
    write("found.bin", bytes);
    check_fails(command, 1, "found.bin: " + message);
  };
  check_bytes(whole.substr(0, whole.size() - 3), "byte 85, object 1: the file ends too soon");
  check_bytes(whole + '\x0F', "byte 170, object 2: a field has an unknown wire type");
  check_bytes(whole + std::string(4, 0), "byte 170, object 2: a field has the number 0");
  check_bytes(bytes_field(1, std::string(70'000, 8)), "byte 0, object 0: is longer than the limit");
  check_bytes("", "has no objects");
  // A blank line and a letter start a table, as well as an object of 120 bytes.
  write("table.csv", "\nx,y,z,dx,dy,dz,yaw\n0,0,0,4,2,1,0." + std::string(200, '1'));
  CHECK(run("yawbox iou table.csv table.csv").status == 0);
}

TEST_CASE_METHOD(Waymo, "report_of refuses objects that are not those that were scored") {
  write_frame();
  const WaymoObjects labels = io::read_waymo_objects(path("truth.bin"));
  WaymoObjects found = io::read_waymo_objects(path("found.bin"));
  const WaymoReport scored = evaluate_waymo(labels, found, {WaymoMode::box3d, 0.0, {}});
  CHECK(report_of(scored, labels, found).mistakes.boxes.size() == 2);
  CHECK_THAT(error_of([&] { report_of(scored, found, labels); }), has_text("swapped?"));
  found.objects.pop_back();
  CHECK_THAT(error_of([&] { report_of(scored, labels, found); }), has_text("had a row 1"));
}

TEST_CASE_METHOD(Waymo, "a Waymo file serves as a box table") {
  write_frame();
  CHECK(run("yawbox eval boxes truth.bin found.bin -t 0.7 --format csv").column("ap") ==
        Numbers{50, 50});
  CHECK(run("cat found.bin found.bin | yawbox nms - -t 0.5").column("x") == Numbers{10, 41});
  write("scan.bin", scan_bytes({40, 0, 0, 1}));
  CHECK(contains(run("yawbox view scan.bin found.bin -o -").out, "VEHICLE (2)"));
}

TEST_CASE("each of Waymo's cameras is a drive of its own") {
  // An object of an empty box, the context "s", the time 7 and a camera's number.
  const std::string object("\x0A\x0B\x0A\x02\x0A\x00\x22\x01s\x28\x07\x30", 12);
  const io::BoxTable table = io::parse_waymo_boxes(object + '\1' + object + '\2', "a");
  const io::TableColumn& segments = *io::find_column(table.columns, "segment");
  CHECK((segments[0] == "s:1" && segments[1] == "s:2"));
}

TEST_CASE_METHOD(Waymo, "a Waymo file is read across many windows, and from a pipe") {
  std::string many;
  for (int copy = 0; copy < 100; ++copy) many += read("found.bin");
  const WaymoObjects all = io::read_waymo_objects(write("many.bin", many));
  REQUIRE(all.objects.size() == 6700);
  CHECK(all.objects.back().box == all.objects[66].box);
  CHECK(run("cat found.bin | yawbox eval waymo truth.bin -").out == run(command).out);
}

#ifdef YAWBOX_HAS_JSON

class NuScenes : public Terminal {
 protected:
  NuScenes() { REQUIRE(run("tar xf '" + data + "nuscenes/two_scenes.tar.gz'").status == 0); }

  /// Word by word, with numbers to 1e-9.
  void check_summary(const std::string& arguments, const std::string& expected_path) const {
    const std::string words = " | sed 's/NaN/null/; /eval_time/d' | tr -s ', \\n' '\\n'";
    const auto actual =
        split(run("yawbox eval nuscenes --format json " + arguments + words).out, '\n');
    const auto expected = split(run("cat " + expected_path + words).out, '\n');
    CAPTURE(arguments);
    // The last are `meta`, which is copied without its layout.
    const auto count = std::find(expected.begin(), expected.end(), "\"meta\":") - expected.begin();
    REQUIRE(count > 300);
    REQUIRE(static_cast<std::ptrdiff_t>(actual.size()) > count);
    for (std::ptrdiff_t k = 0; k <= count; ++k) {
      CAPTURE(k, actual[k], expected[k]);
      const auto own = io::parse_number(actual[k]);
      const auto theirs = io::parse_number(expected[k]);
      CHECK((own && theirs ? std::abs(*own - *theirs) < 1e-9 : actual[k] == expected[k]));
    }
  }

  /// Checks the message for a file in which the first `from` has become `to`.
  void check_change(const std::string& name, const std::string& from, const std::string& to,
                    const std::string& message) const {
    const std::string whole = read(name);
    write(name, std::string(whole).replace(whole.find(from), from.size(), to));
    check_fails(command, 1, message);
    write(name, whole);
  }

  const std::string files = "v1.0-trainval results.json --split two_scenes ";
  const std::string command = "yawbox eval nuscenes " + files;
};

TEST_CASE_METHOD(NuScenes, "eval nuscenes gives the devkit's summary") {
  check_summary(files, "metrics_summary.json");
  CHECK(contains(run(command + "--format json").out,
                 R"("meta": {"use_camera":false,"use_lidar":true)"));
  // White space carries the records across the reader's windows.
  std::string padded = "\xEF\xBB\xBF";
  for (const char c : read("results.json"))
    padded += c == '[' ? "[\r\n" + std::string(300, ' ') : std::string(1, c);
  write("results.json", padded);
  CHECK(contains(run(command + "| tr -s ' '").out, "\nNDS 0.4805\n"));
}

TEST_CASE_METHOD(NuScenes, "eval nuscenes scores tracks, and track writes them") {
  REQUIRE(run("tar xf '" + data + "nuscenes/tracks.tar.gz'").status == 0);
  const std::string eval = "yawbox eval nuscenes v1.0-trainval --split two_scenes ";
  check_summary("v1.0-trainval tracks.json --split two_scenes", "tracking_summary.json");
  const Outcome table =
      run(eval + "tracks.json --errors errors.csv --plot motar.svg --format csv | sed -n '1p;$p'");
  for (const auto& [error, metric] :
       {std::pair(",id_switch,", "ids"), {",miss,", "fn"}, {",false_alarm,", "fp"}})
    CHECK(count_lines(read("errors.csv"), error) == std::lround(table.column(metric).back()));
  CHECK(contains(read("motar.svg"), ">MOTAR<"));
  CHECK(run(eval + "tracks.json --fail-under AMOTA=0.56").status == 0);
  CHECK(run(eval + "tracks.json --fail-under 0.57").status == 3);
  check_fails(eval + "results.json tracks.json", 1, "give --tracks");
  check_fails(eval + "tracks.json tracks.json --max-drop 1", 2, "write 1%");
  REQUIRE(
      run(R"(sed 's/"tracking_name"/"detection_name":"car","detection_score":1,"attribute_name":"",&/g' tracks.json > both.json)")
          .status == 0);
  CHECK(contains(run(eval + "both.json").out, "NDS"));
  CHECK(run(eval + "both.json --tracks").out == run(eval + "tracks.json").out);
  REQUIRE(
      run("yawbox fuse results.json results.json -t 0.99 --format nuscenes -o fused.json").status ==
      0);
  CHECK(run(eval + "fused.json --fail-under 0.47").status == 0);

  REQUIRE(
      run("yawbox track results.json --tables v1.0-trainval --format nuscenes > own.json").status ==
      0);
  CHECK(run(eval + "own.json --fail-under 0.1").status == 0);
  check_fails("yawbox track results.json --format nuscenes", 2, "and --tables");
  REQUIRE(run(R"(sed -i 's/"tracking_id":"[^"]*"/"tracking_id":"7"/g' own.json)").status == 0);
  check_fails(eval + "own.json", 1, "own.json: the sample");
  REQUIRE(run(R"(sed -i 's/"car"/"barrier"/' tracks.json)").status == 0);
  check_fails(eval + "tracks.json", 1, "the class of tracks \"barrier\" is unknown");
}

TEST_CASE_METHOD(NuScenes, "eval nuscenes gives the devkit's summary on every set", "[real]") {
  const auto folder = real_data();
  if (!folder) return;
  REQUIRE(run("tar xf '" + *folder + "/nuscenes/nuscenes_tables_open.tar.xz'").status == 0);
  const auto expected = [](const std::string& root, const std::string& set) {
    return root + "/expected/" + set + "/metrics_summary.json";
  };
  const std::string mini = "mini/v1.0-mini mini/results_";
  REQUIRE(run("tar xf '" + *folder + "/track-metrics/sets.tar.xz'").status == 0);
  check_summary("synthetic/v1.0-trainval nuscenes/synthetic_val.json",
                "nuscenes/synthetic_val_expected/metrics_summary.json");
  check_summary("mini/v1.0-mini nuscenes/mini_cc3dt.json --split scene_0103",
                "nuscenes/mini_cc3dt_expected/metrics_summary.json");
  check_summary(mini + "pointpillars.json", expected("mini", "pointpillars"));
  check_summary(mini + "cc3dt_scene_0103.json --split scene_0103",
                expected("mini", "cc3dt_scene_0103"));
  for (const std::string name : {"val", "all_val", "two_scenes"}) {
    check_summary("synthetic/v1.0-trainval synthetic/results.json --split " + name,
                  expected("synthetic", name));
  }
  CHECK(contains(run("yawbox eval nuscenes " + mini + "pointpillars.json").err, "z at the bottom"));
  CHECK(!contains(
      run("yawbox eval nuscenes " + mini + "cc3dt_scene_0103.json --split scene_0103").err,
      "of the predictions"));
}

TEST_CASE_METHOD(NuScenes, "eval nuscenes lists its errors, plots, compares and gates") {
  // After the filters the devkit has 434 boxes of the truth and 706 predictions.
  for (const std::string distance : {"0.5", "4"}) {
    REQUIRE(run(command + "--errors errors.csv --plot curves.svg --errors-at " + distance).status ==
            0);
    const std::string errors = read("errors.csv");
    CHECK(434 - count_lines(errors, ",miss,") == 706 - count_lines(errors, ",false_alarm,"));
  }
  CHECK(contains(read("curves.svg"), ">traffic_cone<"));
  const Outcome both = run(command + "results.json --format csv --plot curves.svg");
  CHECK(both.column("difference") == Numbers(17, 0));
  CHECK(contains(read("curves.svg"), ">car at 2m<"));
  CHECK(contains(run(command + "results.json --format json").out, "\"differences\": {"));
  CHECK(run(command + "--fail-under 0.48,mAP=32%").status == 0);
  CHECK(run(command + "--fail-under 0.48,mAP=33%").status == 3);
  check_fails(command + "--fail-under vel_err=0.5", 2, "less is better");
  check_fails(command + "--errors v1.0-trainval/scene.json", 2, "overwritten");
}

TEST_CASE_METHOD(NuScenes, "the files of nuScenes serve as box tables") {
  CHECK(run("yawbox nms results.json -t 1").column("score").size() == 982);
  const std::vector<std::string> rows = split(
      run("yawbox eval boxes v1.0-trainval results.json --format csv | cut -d, -f1,7").out, '\n');
  int truths = 0;
  for (std::size_t k = 1; k + 1 < rows.size(); ++k) truths += std::stoi(split(rows[k], ',').at(1));
  CHECK(truths == 859);  // every row of sample_annotation.json
  check_fails("yawbox track results.json", 1, "--tables");
  CHECK(contains(run("yawbox track results.json --tables v1.0-trainval").out, ",scene-"));
}

TEST_CASE_METHOD(NuScenes, "eval nuscenes names the file and the place of a fault") {
  const std::string first = "a1ae1c40465c55f365c1b11c8aac8ce6";
  const std::string place = R"(, in ["results"][")" + first + "\"][0]: ";
  const auto check_results = [&](const std::string& from, const std::string& to,
                                 const std::string& message) {
    check_change("results.json", from, to, message);
  };
  check_results(R"("detection_name": ")", R"("detection_name": "X)", place + "the class \"X");
  check_results(R"("translation": [)", R"("translation": [1, )", place + "translation must have 3");
  check_results(R"("size": [)", R"("size": [NaN, 1, 1], "old": [)", place + "size has NaN");
  check_results(R"("size": [)", R"("size": [-)", place + "size has a negative side");
  check_results("detection_score", "score", place + "detection_score is missing");
  check_results(R"("sample_token": ")", R"("sample_token": "0)", "listed under another sample");
  check_results(R"("size")", '"' + std::string(100'000, 'a') + '"', "longer than the limit");
  check_results(R"("size")", R"("deep": )" + std::string(100'000, '['), "more than 1000 levels");
  check_results(R"("size")", R"("size": [1, 1, 1], "size": 2, "old")", "size must be a list");
  check_results(R"("meta")", R"("deep": )" + std::string(100'000, '['), "more than 32 levels");
  check_results(R"("meta")", R"("mesa")", "has no \"meta\"");
  check_results(first, "other",
                "lacks 1 of the 40 samples of the split \"two_scenes\", starting with \"" + first);
  check_results("add930cbf9f6a491ad8bcf199d5c3559", first, "listed twice");
  check_change("v1.0-trainval/sensor.json", "LIDAR_TOP", "LIDAR", "has no LIDAR_TOP key frame");
  check_change("v1.0-trainval/instance.json", R"("category_token": ")", R"("category_token": "x)",
               "which category.json lacks");
  const std::string with_split = "yawbox eval nuscenes v1.0-trainval results.json --split ";
  check_fails("yawbox eval nuscenes . results.json", 1, "name the folder of the tables");
  check_fails(with_split + "mini_val", 1, "is for v1.0-mini");
  check_fails(with_split + "vall", 1, "has no split \"vall\"");

  const std::string whole = read("results.json");
  const std::size_t start = whole.find("{\"sample_token");
  const std::string box = whole.substr(start, whole.find('}', start) + 1 - start);
  std::string boxes = box;
  for (int k = 0; k < 500; ++k) boxes.append(",").append(box);
  check_results(box, boxes, "[500]: the benchmark allows a sample 500 boxes at most");
  write("results.json", std::string(whole).insert(whole.size() - 2, ", \"other\": []"));
  CHECK(run(command).status == 0);
  check_fails(with_split + "val", 1, "[\"other\"]: this sample is not in the split \"val\"");
  for (const std::size_t size : {start + 30, start + box.size(), whole.size() - 1}) {
    write("results.json", whole.substr(0, size));
    check_fails(command, 1, "was it cut off?");
  }
}

#else

TEST_CASE("without RapidJSON, the readers of nuScenes say so") {
  CHECK_THAT(error_of([] { io::parse_nuscenes_boxes("{\"results\": {}}", "a.json"); }),
             has_text("needs a build of yawbox with RapidJSON"));
}

#endif

}  // namespace
}  // namespace yawbox::test::benchmarks_test
