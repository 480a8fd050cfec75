#include <cmath>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/table.hpp"
#include "support/workloads.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::pcd_test {
namespace {

using Numbers = std::vector<double>;

const std::string xyz = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\n";
const std::string folder = YAWBOX_SOURCE_DIR "/test/data/pcd/";

#ifdef YAWBOX_HAS_LZF
const std::vector<std::string> encodings{"ascii", "binary", "binary_compressed"};
#else
const std::vector<std::string> encodings{"ascii", "binary"};
#endif

template <class... Values>
std::string bytes_of(Values... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

io::PointTable table(const std::string& bytes) {
  return io::table_of(io::parse_pcd(bytes, "a.pcd"));
}

std::string problem(const std::string& bytes) {
  return error_of([&] { table(bytes); });
}

/// The data of a compressed file whose stream is one literal run.
std::string stored(const std::string& bytes, std::uint32_t claimed_size) {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  return "DATA binary_compressed\n" +
         bytes_of(size + 1, claimed_size, static_cast<char>(size - 1)) + bytes;
}

TEST_CASE("PCD: the files that PCL writes read alike") {
  for (const std::string& encoding : encodings) {
    CAPTURE(encoding);
    const io::PcdCloud cloud = io::read_pcd(folder + encoding + ".pcd");
    CHECK((cloud.width == 3 && cloud.height == 2));
    CHECK(cloud.value(5, *cloud.field("normal"), 1) == -2);

    const io::PointTable points = io::read_points(folder + encoding + ".pcd");
    CHECK(same_bits(points.values, {1.5, 2.5, 3.5, 4, 5, 6, NAN, NAN, NAN, -0.25, 8, 1000, NAN, NAN,
                                    NAN, 7, 8, 9}));
    CHECK(points.sensor == std::array<double, 3>{1, 2, 0.5});
    REQUIRE(points.columns.size() == 3);
    CHECK((points.columns[0].text(3) == "255" && points.columns[1].text(0) == "-7" &&
           points.columns[2].text(0) == "0.125"));
  }
}

TEST_CASE("PCD: padding may repeat, and may be empty") {
  const std::string fields =
      "FIELDS x y z _ intensity _ _\nSIZE 4 4 4 1 4 1 1\nTYPE F F F U F U U\nCOUNT 1 1 1 4 1 12 "
      "0\n";
  const std::string point = bytes_of(1.0F, 2.0F, 3.0F, -1, 0.5F, -1, -1, -1);
  const io::PcdCloud cloud = io::parse_pcd(fields + "POINTS 2\nDATA binary\n" + point + point, "");
  CHECK((cloud.stride == 32 && cloud.fields.size() == 4 && cloud.field("intensity")->offset == 16));
  CHECK(cloud.value(1, *cloud.field("intensity")) == 0.5);
  CHECK(cloud.values({"xy", 'F', 4, 2, 0}) == Numbers{1, 2, 1, 2});

  const std::string text =
      "FIELDS x _ y z\nSIZE 4 1 4 4\nTYPE F U F F\nPOINTS 2\nDATA ascii\n1 2 3\n4 0 5 6";
  CHECK(table(text).values == Numbers{1, 2, 3, 4, 5, 6});
}

TEST_CASE("PCD: fields have any type, and keep every digit") {
  const std::string fields =
      "FIELDS intensity x y z id\nSIZE 1 8 8 8 8\nTYPE U F F F U\nPOINTS 1\n";
  for (const std::string& data :
       {"DATA binary\n" + bytes_of(std::uint8_t{200}, 1.5, 2.5, 3.5, UINT64_MAX),
        std::string("DATA ascii\n2.0e2 1.5 2.5 3.5 18446744073709551615\n")}) {
    const io::PointTable points = table(fields + data);
    CHECK(points.values == Numbers{1.5, 2.5, 3.5});
    CHECK((points.columns[0].text(0) == "200" &&
           points.columns[1].text(0) == "18446744073709551615"));
  }
  CHECK(table("FIELDS x y z\nSIZE 1 2 4\nTYPE I I I\nPOINTS 1\nDATA binary\n" +
              bytes_of(std::int8_t{-1}, std::int16_t{-2}, -3))
            .values == Numbers{-1, -2, -3});
  CHECK(table(xyz + "POINTS 1\nDATA ascii\n500000.01 4100000.01 0").values[1] == 4100000.01);
}

TEST_CASE("PCD: text may be saved on Windows, or typed") {
  CHECK(table("\xEF\xBB\xBF# note\r\nversion .7\r\n\r\nFields X Y Z  # position\r\nSIZE\t4 4 4\r\n"
              "TYPE f f f\r\nWIDTH 2\r\nDATA ASCII\r\n 1 2 3 \r\n\r\n4\t5\t6\r\n\r\n")
            .values == Numbers{1, 2, 3, 4, 5, 6});
}

TEST_CASE("PCD: a cloud may be empty") {
  for (const char* encoding : {"ascii", "binary", "binary_compressed"})
    CHECK(table(xyz + "WIDTH 0\nHEIGHT 1\nPOINTS 0\nDATA " + encoding + '\n').size() == 0);
}

TEST_CASE("PCD: compressed data is stored by field") {
  const std::string header = xyz + "POINTS 2\n";
  const std::string values = bytes_of(1.0F, 4.0F, 2.0F, 5.0F, 3.0F, 6.0F);
  CHECK(problem(header + stored(values, 20)) ==
        "a.pcd: the compressed data holds 20 bytes, but the header's points need 24");
#ifdef YAWBOX_HAS_LZF
  CHECK(table(header + stored(values, 24)).values == Numbers{1, 2, 3, 4, 5, 6});
  const std::string padded = "FIELDS x _ y z\nSIZE 4 4 4 4\nTYPE F U F F\nPOINTS 2\n";
  CHECK(table(padded + stored(values, 24)).values == Numbers{1, 2, 3, 4, 5, 6});
  CHECK(table(padded + stored(bytes_of(1.0F, 4.0F, 0.0, 2.0F, 5.0F, 3.0F, 6.0F), 32)).values ==
        Numbers{1, 2, 3, 4, 5, 6});
  CHECK(problem(header + stored(values.substr(4), 24)) ==
        "a.pcd: the compressed data is damaged: it does not decode to 24 bytes");
  CHECK(problem(xyz + "POINTS 300000000\n" + stored(values, 3'600'000'000)) ==
        "a.pcd: 25 compressed bytes cannot hold the 3600000000 that the header promises");
#else
  CHECK(problem(header + stored(values, 24)) ==
        "a.pcd: binary_compressed data needs a build of yawbox with liblzf");
#endif
}

TEST_CASE("PCD: a fault is named") {
  const std::string two = xyz + "POINTS 2\nDATA ascii\n1 2 3\n";
  const std::pair<std::string, std::string> cases[] = {
      {two + "4 5\n", "line 7: row 2 has 2 values"},
      {two, "line 7: the file ends after 1 of the header's 2 points"},
      {two + "4 5 6\n7 8 9\n", "line 8: there are more rows than the header's 2 points"},
      {two + "4,5 5 6\n", "line 7: x is \"4,5\", not a number; write it with a decimal point"},
      {xyz + "POINTS 2000000000\nDATA ascii\n1 2 3\n", "ends after 1 of"},
      {xyz + "POINTS 2000000000\nDATA binary\n1234",
       "promises 24000000000 bytes of data, but the file has 4"},
      {xyz + "POINTS 0\nDATA binary\n123456789012", "the header is wrong"},
      {xyz + "POINTS -1\nDATA ascii\n", "line 4: POINTS is \"-1\", but must be a whole number"},
      {xyz + "WIDTH 2\nHEIGHT 3\nPOINTS 5\nDATA ascii\n",
       "line 6: POINTS is 5, but WIDTH x HEIGHT is 6"},
      {xyz + "COUNT 1 1\nPOINTS 0\nDATA ascii\n", "line 4: COUNT has 2 values, but needs 3"},
      {xyz + "POINTS 0\nDATA zip\n", "line 5: DATA is \"zip\""},
      {xyz + "POINTS 1\n1 2 3\n", "line 5: \"1\" is not a keyword"},
      {"FIELDS x y\nSIZE 4 4\nTYPE F F\nPOINTS 0\nDATA ascii\n", "line 1: FIELDS has no z"},
      {"FIELDS x y z\nSIZE 4 4 2\nTYPE F F F\nPOINTS 0\nDATA ascii\n",
       "line 2: SIZE of \"z\" is 2"},
      {"FIELDS x y z\nSIZE 4 4 1\nTYPE F F U\nPOINTS 1\nDATA ascii\n1 2 256",
       "no value of TYPE U and SIZE 1"},
      {xyz + '\0', "line 4: there is a zero byte before any DATA line"},
      {"", "line 1: the PCD header ends without a DATA line"}};
  for (const auto& [bytes, message] : cases) {
    CAPTURE(problem(bytes), message);
    CHECK(problem(bytes).find(message) != std::string::npos);
  }
}

TEST_CASE("PCD: a damaged file is refused by name, or has all its points") {
  Random random(1);
  for (const std::string& encoding : encodings) {
    const std::string whole = io::read_file(folder + encoding + ".pcd").substr(0, 450);
    for (int trial = 0; trial < 600; ++trial) {
      std::string bytes = whole;
      const auto place = random.below(static_cast<std::int64_t>(bytes.size()));
      if (trial % 3 == 0) bytes.resize(place);
      if (trial % 3 != 0)
        bytes[place] =
            static_cast<char>(trial % 3 == 1 ? random.below(256) : '0' + random.below(10));
      std::int64_t size = 0;
      const std::string error = error_of([&] { size = table(bytes).size(); });
      REQUIRE((size == 6 || error.find("a.pcd: ") == 0));
    }
  }
}

}  // namespace
}  // namespace yawbox::test::pcd_test
