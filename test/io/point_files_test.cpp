#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::point_files_test {
namespace {

using Numbers = std::vector<double>;

const std::string seeds = YAWBOX_SOURCE_DIR "/test/fuzz/seeds/";
const Numbers two_points = {1, 2, 3, 4, 5, 6};

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST_CASE("arrays that NumPy saved, and PLY files, give their points and other fields") {
  for (const char* name :
       {"npy/plain.npy", "npy/by_column.npy", "ply/ascii.ply", "ply/little_endian.ply",
        "ply/big_endian.ply", "npy/float16.npy", "npy/wide_fields.npy", "npy/nested.npy",
        "ply/lists_ascii.ply", "ply/lists_little.ply", "ply/lists_big.ply", "pcd/old.pcd"}) {
    CAPTURE(name);
    const io::PointTable table = io::read_points(seeds + name);
    CHECK(table.values == two_points);
    CHECK(io::select_rows(table, std::vector<std::int32_t>{1}).columns.at(0).number(0) == 0.25);
    CHECK((table.columns.at(0).name() == "intensity" && table.columns[0].text(0) == "0.5"));
    CHECK(io::read_scan(seeds + name).values == std::vector<float>{1, 2, 3, 0.5, 4, 5, 6, 0.25});
  }
  CHECK(io::read_points(seeds + "npy/image.npy").values == two_points);
  Numbers row_by_row(18);
  std::iota(row_by_row.begin(), row_by_row.end(), 0);
  CHECK(io::read_points(seeds + "npy/image_by_column.npy").values == row_by_row);
  CHECK(io::read_points(seeds + "pcd/boolean.pcd").columns.at(0).numbers() ==
        Column(std::vector<std::int32_t>{0, 1}));
  const io::PointTable records = io::read_points(seeds + "npy/records.npy");
  CHECK(records.values == two_points);
  CHECK(records.columns.at(0).numbers() == Column(std::vector<std::int32_t>{7, 200}));
}

TEST_CASE("intensity is a column of numbers in every format, and a scan's fourth float") {
  const TemporaryFolder folder;
  const std::vector<float> floats = {1, 2, 3, 0.5, 4, 5, 6, 0.25};
  const std::string pcd = "FIELDS x y z intensity\nSIZE 4 4 4 4\nTYPE F F F F\nPOINTS 2\nDATA ";
  for (const std::string& path : {folder.write("a.bin", scan_bytes(floats)),
                                  folder.write("a.pcd", pcd + "binary\n" + scan_bytes(floats)),
                                  folder.write("b.pcd", pcd + "ascii\n1 2 3 0.5\n4 5 6 0.25\n"),
                                  folder.write("a.csv", "x,y,z,intensity\n1,2,3,0.50\n4,5,6,.25\n"),
                                  seeds + "ply/little_endian.ply", seeds + "npy/plain.npy"}) {
    CAPTURE(path);
    const io::PointTable table = io::read_points(path);
    const io::TableColumn* const intensity = io::find_column(table.columns, "intensity");
    REQUIRE(intensity != nullptr);
    CHECK((intensity->numbers() && intensity->number(0) == 0.5 && intensity->number(1) == 0.25));
    CHECK(io::read_scan(path).values == floats);
  }
}

TEST_CASE("a binary cloud gives the scan of its table, and stays a table only if it must") {
  const TemporaryFolder folder;
  std::vector<float> floats(6000);
  std::iota(floats.begin(), floats.end(), 0.5F);
  const auto cloud = [&](const std::string& fields, const std::string& more = "") {
    return folder.write("a.pcd", "FIELDS " + fields + "\nSIZE 4 4 4 4\nTYPE F F F F\n" + more +
                                     "POINTS 1500\nDATA binary\n" + scan_bytes(floats));
  };
  const auto is_scan = [](const std::string& path) {
    return std::holds_alternative<io::Scan>(io::read_scan_or_points(path, {}));
  };
  floats.back() = 65535;
  CHECK(io::read_scan(cloud("x y z intensity")).values == floats);
  for (const char* fields : {"x y z ring", "y x z reflectance"}) {
    const std::string path = cloud(fields);
    CHECK(io::read_scan(path).values == io::scan_of(io::read_points(path), path).values);
    CHECK(is_scan(path));
  }
  CHECK_THAT(error_of([&] { io::read_scan(cloud("_ x y z")); }),
             has_text("row 1499 has the coordinate 65535"));
  CHECK(is_scan(cloud("_ x y z")));
  floats[2800] = -16385;
  CHECK_THAT(error_of([&] { io::read_scan(cloud("x y z intensity")); }), has_text("row 700"));
  CHECK(!is_scan(cloud("x y z frame")));
  CHECK(!is_scan(cloud("x y z intensity", "VIEWPOINT 0 0 1 1 0 0 0\n")));
  const Numbers doubles(floats.begin() + 3000, floats.end());
  const std::string wide = folder.write(
      "a.pcd", "FIELDS x y z intensity\nSIZE 8 8 8 8\nTYPE F F F F\nPOINTS 750\nDATA binary\n" +
                   std::string(reinterpret_cast<const char*>(doubles.data()),
                               doubles.size() * sizeof(double)));
  CHECK(io::read_scan(wide).values == std::vector<float>(floats.begin() + 3000, floats.end()));
  CHECK(!is_scan(wide));
}

TEST_CASE("a scan is written row by row, however it lies in memory") {
  const TemporaryFolder folder;
  std::vector<float> floats(40'000);
  std::iota(floats.begin(), floats.end(), 0.0F);
  const View<const float> points(floats.data(), 10'000, 4);
  io::Output output(folder.path("a.bin"));
  io::write_scan(points.middle_rows(0, 2).middle_cols(1, 3), output);
  io::write_scan(points, output);
  output.commit();
  floats.insert(floats.begin(), {1, 2, 3, 5, 6, 7});
  CHECK((folder.read("a.bin") == scan_bytes(floats)));
}

TEST_CASE("a table is never read as raw floats, whatever its size and name") {
  const TemporaryFolder folder;
  const std::string table = "x,y,z\n1.25,2.5,3.75\n4.5,5.5,6.5\n";
  REQUIRE(table.size() % 16 == 0);
  const std::vector<float> floats = {1.25, 2.5, 3.75, 4.5, 5.5, 6.5};
  for (const char* name : {"a.csv", "a", "a.dat", "a.bin"}) {
    CHECK(io::read_scan(folder.write(name, table)).values == floats);
    CHECK(io::read_scan(folder.path(name), 4).values == floats);
    CHECK(io::read_points(folder.path(name)).size() == 2);
  }
  const std::string wide("\xFF\xFEx\0,\0y\0,\0z\0\n\0\n\0", 16);
  CHECK_THAT(error_of([&] { io::read_scan(folder.write("b.dat", wide)); }), has_text("UTF-16"));
  CHECK_THAT(error_of([&] { io::read_scan(folder.write("c", "x,y,z,frame\n1,2,3,0\n1,2,3,1\n")); }),
             has_text("several frames"));
  CHECK(io::read_scan(folder.write("ru.asc", "# облака тчк\n1 2 3.5\n")).size() == 1);
  CHECK(io::read_scan(folder.write("raw", scan_bytes({1, 2, 3, 0.5}))).width == 4);
}

TEST_CASE("any negative id is no cluster") {
  const io::PointTable table = io::parse_point_table(
      "x,y,z,id\n0,0,0,7\n0,0,0,-2\n0,0,0,-1\n0,0,0,\n0,0,0,9\n0,0,0,a\n0,0,0,7.0\n", "p");
  const io::PointClusters clusters = io::clusters_of(table.columns.at(0), {"9"});
  CHECK(clusters.ids == std::vector<std::int32_t>{0, -1, -1, -1, -2, 1, 0});
  CHECK((clusters.values.size() == 2 && clusters.values[1] == "a" && clusters.unclustered == 3));
}

TEST_CASE("a faulty .npy or PLY file is refused with the cause") {
  const std::string npy = io::read_file(seeds + "npy/plain.npy");
  const auto npy_problem = [](const std::string& bytes) {
    return error_of([&] { io::parse_npy(bytes, "a"); });
  };
  CHECK(npy_problem(npy + 'x') == "a: the header promises 32 bytes of data, but the file has 33");
  CHECK_THAT(npy_problem(replaced(npy, "(2, 4), }         ", "(2000000000, 4), }")),
             has_text("promises 32000000000 bytes"));
  CHECK_THAT(npy_problem(replaced(npy, "(2, 4)", "(8,  )")), has_text("shape is \"8\""));
  CHECK_THAT(npy_problem(replaced(npy, "(2, 4), } ", "(4, 40), }") + std::string(608, '\0')),
             has_text("transpose"));
  CHECK_THAT(npy_problem(replaced(npy, "'<f4'", "'|O' ")), has_text("of the type \"|O\""));

  const std::string ascii = io::read_file(seeds + "ply/ascii.ply");
  const std::string binary = io::read_file(seeds + "ply/big_endian.ply");
  const auto ply_problem = [](const std::string& bytes) {
    return error_of([&] { io::parse_ply(bytes, "p"); });
  };
  CHECK_THAT(ply_problem(replaced(binary, "vertex 2", "vertex 2000000000")),
             has_text("promises 32000000001 bytes"));
  CHECK_THAT(ply_problem(replaced(ascii, "vertex 2", "vertex 2000000000")),
             has_text("ends after 3 of"));
  CHECK(ply_problem(replaced(ascii, "5 6", "5 six")) ==
        "p: line 16: \"z\" is \"six\", not a number");
  CHECK(ply_problem(replaced(ascii, "float y", "float v")) ==
        "p: the points must have one field \"y\"");
  CHECK_THAT(ply_problem(replaced(binary, "uchar k", "list int64 int k")),
             has_text("length of a list"));
  CHECK(ply_problem(replaced(io::read_file(seeds + "ply/lists_ascii.ply"), "2 9 9", "3 9 9")) ==
        "p: line 15: ends within a list");
}

TEST_CASE("a table of points needs no header, unless its columns are in doubt") {
  const auto values = [](const char* text) { return io::parse_point_table(text, "p").values; };
  for (const char* text : {"1 2 3\n4 5 6", "2\n1,2,3,9\n4,5,6,9", "# scan\n1,0;2;3\n4;5;6",
                           "pos.x,pos.y,pos.z\n1,2,3\n4,5,6"}) {
    CHECK(values(text) == two_points);
  }
  CHECK(std::isnan(values("x,y,z,i\n,,NA,1").at(2)));
  CHECK_THAT(error_of([&] { values("0 1.5 2.5 3\n1 4.5 5.5 6"); }),
             has_text("columns=x=2,y=3,z=4"));
  CHECK_THAT(error_of([&] { values("lat,lon,alt\n1,2,3"); }), has_text("must start with a header"));
}

TEST_CASE("the times of a scan's points are no frames, but those of several scans are") {
  const auto problem = [](double start, double step) {
    std::string text = "x,y,z,timestamp\n";
    for (int k = 0; k < 40; ++k) text += "1,2,3," + std::to_string(start + step * (k % 5)) + '\n';
    return error_of([&] { io::parse_point_table(text, "p"); });
  };
  for (const auto& [start, step] : {std::pair(0.0, 1e-4), {1.7e9, 1e-4}, {1.7e18, 1e5}, {0, 48828}})
    CHECK(problem(start, step) == "no error");
  for (const auto& [start, step] :
       {std::pair(0.0, 1.0), {1.7e9, 0.1}, {1.7e15, 1e5}, {1.7e18, 1e8}}) {
    CHECK_THAT(problem(start, step), has_text("columns=frame=timestamp"));
  }
}

/// Points in no order, with an intensity, a ring, a time and two velocities.
template <class T>
std::string unordered_scan(int points, int width) {
  std::mt19937 random(points);
  const auto within = [&](double least, double most) {
    return least + (most - least) * static_cast<double>(random()) / 0x1p32;
  };
  std::string bytes;
  for (int k = 0; k < points; ++k) {
    const double all[] = {within(-50, 50),           within(-50, 50), within(-2, 1), within(0, 1),
                          std::floor(within(0, 64)), within(0, 0.1),  within(-9, 9), within(-9, 9)};
    for (int col = 0; col < width; ++col) {
      const auto value = static_cast<T>(all[col]);
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
  }
  return bytes;
}

TEST_CASE("a .bin scan of another layout is refused, unless its width is stated") {
  const TemporaryFolder folder;
  for (const int points : {60, 2400}) {
    CHECK(io::read_scan(folder.write("s.bin", unordered_scan<float>(points, 4))).size() == points);
    for (const int width : {3, 5, 6, 7, 8}) {
      const std::string path = folder.write("s.bin", unordered_scan<float>(points, width));
      CHECK_THAT(error_of([&] { io::read_points(path); }),
                 has_text("give scan_width=" + std::to_string(width)));
      CHECK(io::read_scan(path, 4).size() == points * width / 4);
    }
    const std::string path = folder.write("s.bin", unordered_scan<double>(points, 4));
    CHECK_THAT(error_of([&] { io::read_points(path); }), has_text("float64"));
  }
}

TEST_CASE("beams that take turns are not taken for a wider point") {
  std::vector<float> values;
  for (int k = 0; k < 400; ++k) {
    const float range = k % 2 == 0 ? 3 : 60;
    const float azimuth = 0.003F * static_cast<float>(k);
    values.insert(values.end(),
                  {range * std::cos(azimuth), range * std::sin(azimuth), range / 20 - 2, range});
  }
  const TemporaryFolder folder;
  CHECK(io::read_scan(folder.write("s.bin", scan_bytes(values))).size() == 400);
}

TEST_CASE("second returns and second sensors are not taken for a wider point") {
  const TemporaryFolder folder;
  const std::string bytes = unordered_scan<float>(2400, 4);
  std::vector<float> scan(bytes.size() / sizeof(float));
  std::memcpy(scan.data(), bytes.data(), bytes.size());
  const auto problem = [&](const auto& change) {
    std::vector<float> values = scan;
    for (std::size_t point = 1; 4 * point < values.size(); point += 2)
      change(&values[4 * point], point);
    return error_of([&] { io::read_scan(folder.write("s.bin", scan_bytes(values))); });
  };
  CHECK(problem([](float* p, std::size_t k) { std::fill_n(p, k % 20 == 1 ? 0 : 4, 0); }) ==
        "no error");
  CHECK(problem([](float* p, std::size_t) {
          p[0] -= 60, p[2] += 3, p[3] = std::floor(255 * p[3]);
        }) == "no error");
  CHECK_THAT(problem([](float* p, std::size_t) { std::fill_n(p, 4, 0); }), has_text("8 floats"));
  CHECK_THAT(problem([](float* p, std::size_t) { p[0] /= 50, p[1] /= 50, p[2] /= 2; }),
             has_text("8 floats"));
  const auto ring_and_range = [](float* p, std::size_t k) {
    p[0] = static_cast<float>(k / 2 % 64), p[1] = std::abs(p[1]);
  };
  CHECK_THAT(problem(ring_and_range), has_text("8 floats"));
}

TEST_CASE("float16 keeps its smallest, largest and special values") {
  std::string npy = io::read_file(seeds + "npy/float16.npy");
  npy.replace(npy.size() - 16, 14, "\x80\x01\x7B\xFF\x04\x00\x00\x00\xFC\x00\x7E\x00\x00\x00", 14);
  const Numbers values = io::parse_npy(npy, "a").values;
  CHECK(Numbers(values.begin(), values.begin() + 4) ==
        Numbers{-0x1p-24, 65504, 0x1p-14, -HUGE_VAL});
  CHECK((std::isnan(values[4]) && values[5] == 0));
}

TEST_CASE("a bag or a packet capture is named as such, under any name") {
  const TemporaryFolder folder;
  for (const auto& [start, kind] : {std::pair("#ROSBAG V2.0\n", "ROS 1 bag"),
                                    {"\x89MCAP0\r\n", "MCAP"},
                                    {"SQLite format 3", "ROS 2 bag"},
                                    {"\xD4\xC3\xB2\xA1", "pcap"},
                                    {"\xA1\xB2\x3C\x4D", "pcap"},
                                    {"\n\r\r\n\x1C", "pcap"}}) {
    const std::string bytes = std::string(start).append(64 - std::strlen(start), '\0');
    for (const char* name : {"a", "a.bin", "a.pcd", "a.npy", "a.csv"}) {
      const std::string path = folder.write(name, bytes);
      CHECK_THAT(error_of([&] { io::read_points(path); }), has_text(kind));
      CHECK_THAT(error_of([&] { io::read_scan(path, 4); }), has_text(kind));
      CHECK_THAT(error_of([&] { io::read_boxes(path); }), has_text(kind));
    }
  }
  folder.write("drive/metadata.yaml", "rosbag2_bagfile_information:\n  version: 5\n");
  const std::string bag = folder.path("drive");
  CHECK_THAT(error_of([&] { io::read_points(bag); }), has_text("ROS 2 bag"));
  CHECK_THAT(error_of([&] { io::read_boxes(bag); }), has_text("ROS 2 bag"));
  CHECK_THAT(error_of([&] { io::list_scan_files(bag); }), has_text("ROS 2 bag"));
  CHECK_THAT(error_of([&] { io::read_boxes(bag); }), has_text("yawbox-replay"));
}

}  // namespace
}  // namespace yawbox::test::point_files_test
