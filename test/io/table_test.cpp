#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <locale>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/table.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::test::table_test {
namespace {

using Ids = std::vector<std::int32_t>;

const std::string header = "x,y,z,dx,dy,dz,yaw";

std::string written(const io::BoxTable& table) {
  const TemporaryFolder folder;
  io::Output output(folder.path("out.csv"));
  io::write_box_table(table, output);
  output.commit();
  return folder.read("out.csv");
}

io::BoxTable parse(const std::string& text) { return io::parse_box_table(text, "t.csv"); }

io::TableColumn column_of(const std::string& name, const std::vector<std::string>& texts) {
  io::TableColumn column(name);
  for (const std::string& text : texts) column.push_back(text);
  return column;
}

TEST_CASE("a box table's columns are found by name") {
  const io::BoxTable table = parse("id,yaw,dz,dy,dx,z,y,x,Label,score\na,7,6,5,4,3,2,1,Car,0.5\n");
  CHECK(table.values == std::vector<double>{1, 2, 3, 4, 5, 6, 7});
  CHECK(table.scores == std::vector<double>{0.5});
  CHECK((*table.labels())[0] == "Car");
  CHECK(table.frames() == nullptr);
  CHECK((*io::find_column(table.columns, "ID"))[0] == "a");
  CHECK(parse(header).size() == 0);
  CHECK_FALSE(parse(header).scores);
}

TEST_CASE("a box table gives the same result in every form") {
  const std::string clean = header + ",label\n1.5,-2,3,4,2,1,0.25,Big car\n7,8,9,1,1,1,0,Van\n";
  const std::string a = "1.5,-2,3,4,2,1,0.25,Big car";
  const std::string b = "7,8,9,1,1,1,0,Van";
  const std::string h = header + ",label";
  std::string with_tabs = clean;
  std::replace(with_tabs.begin(), with_tabs.end(), ',', '\t');
  const std::string tabbed_header = with_tabs.substr(0, h.size() + 1);
  const std::vector<std::string> forms = {
      clean,
      "\xEF\xBB\xBF" + clean,
      h + "\r\n" + a + "\r\n" + b + "\r\n",
      h + "\r" + a + "\r" + b,
      "\n \n" + h + "\n\n" + a + "\n \t\n,,,,,,,\n\"\",\"\"\n" + b + "\n\n",
      h + ",\n" + a + ",\n" + b + ",\n",
      h + ",\n" + a + "\n" + b + ",,\n",
      "# made by a script, \"today\n# " + clean,
      "//" + clean,
      "Run 7, by the gate,,\n,,,\n\n" + clean,
      "# x y z dx dy dz yaw are in metres\n" + h + "\n# x y z dx dy dz yaw again\n" + a + "\n" + b,
      "# x y z dx dy dz yaw label\n" + a + "\n#" + a + "\n//" + a + "\n #no\n" + b,
      h + "\n" + a + "\n\xEF\xBB\xBF" + h + "\n" + b,
      "x|y|z|dx|dy|dz|yaw|label\n1.5|-2|3|4|2|1|0.25|Big car\n7|8|9|1|1|1|0|Van",
      "Center X,center_y,centerZ,Length,Width,Height,heading,category\n" + a + "\n" + b,
      std::string(
          "x [cm] y (m) z_mm l_m w_m h_m yaw_rad class\n150 -2 3000 4 2 1 0.25 \"Big car\"\n700 "
          "8 9000 1 1 1 "
          "0 Van"),
      a + "\n" + b,
      "# quotes end with their line,\"\n# \",x,y,z\n" + clean,
      h + std::string(64, ',') + "\n" + a + "\n" + b,
      "x;y;z;dx;dy;dz;yaw;label\n1.5;-2;3;4;2;1;0.25;Big car\n7;8;9;1;1;1;0;Van\n",
      "sep=;\nx;y;z;dx;dy;dz;yaw;label\n1,5;-2;3;4;2;1;0,25;Big car\n7;8;9;1;1;1;0;Van\n",
      with_tabs,
      tabbed_header + "1,500\t-2\t3\t4\t2\t1\t0,250\tBig car\n7,000\t8\t9\t1\t1\t1\t0\tVan",
      h + "\n\"1,5\",-2,3,4,2,1,\"0,25\",Big car\n" + b,
      h + "\n" + a + "\r\n" + h + "\r\n" + b,
      "label," + header +
          "\nBig car,1.5,-2,3,4,2,1,0.25\n# Bus,0,0,0,1,1,1,0\n#\nVan,7,8,9,1,1,1,0\n# end",
      "x\t\ty\tz\tdx\tdy\tdz\tyaw\tlabel\n1.5\t-2\t3\t4\t2\t1\t.25\t\"Big car\"\n7 8 9 1 1 1 0 Van",
      "  x   y z dx dy dz yaw label \n1.5  -2 3 4 2 1 0.25 \"Big car\" \n  7\t8 9 1 1 1 0 Van\n",
      "x, y, z, dx, dy, dz, yaw, label\n1.5 , -2, 3, 4, 2, 1, 0.25, Big car \n" + b,
      "\"x\",\"y\",z,dx,dy,dz,yaw,\"label\"\n\"1.5\",\" -2\",3,4,2,1,0.25, \"Big car\" \n" + b,
      "LABEL,Yaw,DZ,DY,DX,Z,Y,X\nBig car,0.25,1,2,4,3,-2,1.5\nVan,0,1,1,1,9,8,7\n",
      h + "\n+1.50,-2.0,3e0,0.4E+1,2.,1,2.5e-1,Big car\n" + b,
  };
  for (const std::string& form : forms) {
    CAPTURE(form);
    CHECK(written(parse(form)) == clean);
  }
}

TEST_CASE("other columns are carried along as text") {
  CHECK(written(parse("," + header + ",id,id\n0,1,2,3,4,5,6,7,007,\n")) ==
        header + ",,id,id\n1,2,3,4,5,6,7,0,007,\n");
  CHECK(written(parse("#," + header + "\n9,1,2,3,4,5,6,7\n")) ==
        header + ",\"#\"\n1,2,3,4,5,6,7,9\n");
  CHECK(written(parse("x;y;z;dx;dy;dz;yaw;vx;note\n1,5;2;3;4;5;6;7;-0,5;a,b\n")) ==
        header + ",vx,note\n1.5,2,3,4,5,6,7,-0.5,\"a,b\"\n");
  CHECK(written(parse("id\tx\ty\tz\tdx\tdy\tdz\tyaw\n\t1\t2\t3\t4\t5\t6\t7\n")) ==
        header + ",id\n1,2,3,4,5,6,7,\n");
}

TEST_CASE("a faulty table is refused with the file, the line and the cause") {
  const std::string h = header + "\n";
  const std::string row = "1,2,3,4,5,6,7\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "t.csv: is empty"},
      {row, "t.csv: line 1: the table must start with a header"},
      {"My boxes\n" + row, "but starts with \"My boxes\""},
      {"x,y,z,a,b,c,yaw\n", "line 1: the header \"x,y,z,a,b,c,yaw\" lacks dx, dy, dz"},
      {"x,y,z,l,w,h,rotation_y\n", "lacks yaw"},
      {"cx,pos_x,y,z,l,w,h,yaw\n", R"(both "cx" and "pos_x" may be x)"},
      {"x (furlong),y,z,l,w,h,yaw\n", "a length in \"furlong\""},
      {"x,y,z,l,w,h,yaw (gon)\n", "the heading in \"gon\""},
      {"x,y,z,l,w,h,qw,qx,qy,qz\n0,0,0,1,1,1,0.8,0.6,0,0\n", "line 2: the box leans by 74 degrees"},
      {"x,y,z,l,w,h,qw,qx,qy,qz\n0,0,0,1,1,1,0,0,0,0\n", "line 2: qw, qx, qy and qz are no unit"},
      {h + row + "1,2,3,4,5,6,-45\n", "line 3: the heading -45 looks like degrees"},
      {header + ",score\n1,2,3,4,5,6,7,1\n1,2,3,4,5,6,7,\n", "line 3: score is empty"},
      {header + ",a\n1,2,3,4,5,6,7,\xE4\n", "line 2: the text is not UTF-8"},
      {"id," + h + "#1," + row + "2," + row, "line 2: the # may start a comment or a name"},
      {h + '#' + row, "line 2: the # may start a comment or a name"},
      {h + row + "#N/A,2,3,4,5,6,7\n", "line 3: x is \"#N/A\""},
      {"1 2 3 4 5 6 7 0.9\n", "line 1: the class is \"0.9\""},
      {"# a b c d e f g h\n1 2 3 4 5 6 7 1\n", "line 1: the table must start with a header"},
      {"# x y z dx dy dz\n1 2 3 4 5 6\n", "lacks yaw"},
      {"x\u00A0y\u00A0z\n", "x<no-break space>y"},
      {header + ",X\n", "line 1: the header names \"x\" more than once"},
      {header + ",label,Label\n", "\"label\" more than once"},
      {header + std::string(5000, ',') + "a\n", "limit of 4096 columns"},
      {h + row + "\r\n1,2,3,4,5,6\n", "line 4: \"1,2,3,4,5,6\" has 6 fields, but the header has 7"},
      {h + "1,5,2,3,4,5,6,7\n", "has 8 fields, but the header has 7; write numbers with a decimal"},
      {h + row + "1;2;3;4;5;6;7\n",
       "has 1 field, but the header has 7; use the header's separator"},
      {h + "1,,3,4,5,6,7\n", "line 2: y is empty"},
      {h + "1,2,3m,4,5,6,7\n", "line 2: z is \"3m\", not a number"},
      {h + "1,2,0x10,4,5,6,7\n", "z is \"0x10\", not a number"},
      {h + "1,2,\u22123,4,5,6,7\n", "ASCII digits and signs"},
      {h + "\"-1,234\",2,3,4,5,6,7\n" + row, "line 2: the comma in \"-1,234\" may mark decimals"},
      {h + "\"1,234\",2.5,3,4,5,6,7\n", "line 2: the numbers have both"},
      {h + "0.5,\"1,234\",3,4,5,6,7\n", "line 2: the numbers have both"},
      {h + "\"1,234.5\",2,3,4,5,6,7\n", "no thousands separator"},
      {h + "nan,2,3,4,5,6,7\n", "line 2: x is \"nan\", but must be finite"},
      {h + "1e999,2,3,4,5,6,7\n", "line 2: x is \"1e999\""},
      {h + "1,2,3,4,-5,6,7\n", "line 2: dy is -5, but a side cannot be negative"},
      {header + ",score\n1,2,3,4,5,6,7,inf\n", "score is \"inf\", but must be finite"},
      {header + ",frame\n1,2,3,4,5,6,7,\n", "line 2: frame is empty"},
      {"x;y;z;dx;dy;dz;yaw\n1.234;2;3;4;5;6;7\n1;2;3;4,5;5;6;7\n", "line 3: the numbers have both"},
      {header + ",a\n1,2,3,4,5,6,7,\"b\n" + row, "line 2: a quote is never closed"},
      {header + ",a\n1,2,3,4,5,6,7,\"b\"c\n", "line 2: a quoted field goes on"},
      {header + ",a\n1,2,3,4,5,6,7,\"b\nc\"\nx,2,3,4,5,6,7,d\n", "line 4: x is \"x\""},
      {std::string("\xFF\xFEx\0", 4), "line 1: the text is UTF-16"},
      {h + row + '\0', "line 3: has a zero byte"},
  };
  for (const auto& [text, expected] : cases) {
    const std::string message = error_of([&text = text] { parse(text); });
    CAPTURE(text, message, expected);
    CHECK(message.find(expected) != std::string::npos);
  }
}

TEST_CASE("names stay text in CSV, and come back as they were") {
  const std::vector<std::string> names = {"=1+1", "@SUM(A1)", "-x",   "+",    "'=a", "'a", "-1.5",
                                          "a,b",  "a;=b",     "a\"b", "a\nb", " a ", "",   "車"};
  io::BoxTable table;
  table.values.resize(7 * names.size());
  table.columns.push_back(column_of("=name", names));
  const std::string text = written(table);
  for (const char* field : {",'=name\n", ",'=1+1\n", ",'@SUM(A1)\n", ",-1.5\n", ",\"a;=b\"\n"}) {
    CAPTURE(field);
    CHECK(text.find(field) != std::string::npos);
  }
  const io::BoxTable back = parse(text);
  REQUIRE(back.size() == table.size());
  CHECK(back.columns[0].name() == "=name");
  for (std::int64_t row = 0; row < back.size(); ++row) CHECK(back.columns[0][row] == names[row]);
}

TEST_CASE("a first field that starts with # is no comment when it is written") {
  const std::string text =
      "id," + header + "\n\"#1\",0,0,0,1,1,1,0\n\"# 2\",0,0,0,1,1,1,0\n\"//\",0,0,0,1,1,1,0\n";
  const TemporaryFolder folder;
  io::Output output(folder.path("out.csv"));
  io::write_box_table(parse(text), output, "id");
  output.commit();
  CHECK(folder.read("out.csv") == text);
  CHECK(parse("id," + header + "\n#1,0,0,0,1,1,1,0\n#2,0,0,0,1,1,1,0\n").size() == 2);
}

TEST_CASE("numbers survive writing and reading exactly") {
  std::mt19937_64 random(1);
  io::BoxTable table;
  while (table.size() < 2000) {
    const std::uint64_t bits = random() >> 1;
    double value = 0;
    std::memcpy(&value, &bits, sizeof value);
    if (bits % 2 == 0) value = std::ldexp(static_cast<double>(bits), -static_cast<int>(bits % 90));
    if (std::isfinite(value)) table.values.push_back(value);
  }
  io::ReadOptions options;
  options.angles = io::AngleUnit::radians;
  CHECK(io::parse_box_table(written(table), "t.csv", options).values == table.values);
  CHECK(io::Digits(500000.0).view() == "500000");
  CHECK(io::Digits(0.1F).view() == "0.1");
  CHECK(io::Digits(1e-7).view() == "1e-07");
}

TEST_CASE("a damaged table is read or refused, and nothing else") {
  const std::string clean =
      header + ",label,frame\n1.5,2,3,4,5,6,7,\"a\"\"b\",1\n1,2,3,4,5,6,7,c,2";
  const std::string_view bytes = ",;\t \"\r\n#'.-e1x";
  std::mt19937 random(2);
  int read = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    // No terminator, so that a sanitizer sees any read past the end.
    std::vector<char> text(clean.begin(), clean.end() - static_cast<int>(random() % 20));
    text[random() % text.size()] = bytes[random() % bytes.size()];
    const std::string message = error_of([&] {
      const io::BoxTable table = io::parse_box_table({text.data(), text.size()}, "t.csv");
      for (const io::TableColumn& column : table.columns) REQUIRE(column.size() == table.size());
      ++read;
    });
    REQUIRE((message == "no error" || message.rfind("t.csv: ", 0) == 0));
  }
  CHECK(read > 50);
}

TEST_CASE("a locale with a decimal comma changes nothing") {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global({std::locale::classic(), new DecimalComma});
  const std::string text = header + "\n1.5,2.5,3.5,1,1,1,0\n";
  CHECK(written(parse(text)) == text);
  const std::string cloud =
      "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 1\nDATA ascii\n1.5 2.5 3.5";
  CHECK(io::table_of(io::parse_pcd(cloud, "")).values == std::vector<double>{1.5, 2.5, 3.5});
  std::locale::global(before);
}

TEST_CASE("categories join equal numbers, and labels that differ in case") {
  const auto texts =
      column_of("", {"8", "000008", "8.0", "8e0", "+8", "80", "Car", "car", "-0", "0", "-8", ".5",
                     "0.50", "1533151603547590001", "1533151603547590002"});
  CHECK(io::Categories::for_labels().ids(texts) ==
        Ids{0, 0, 0, 0, 0, 1, 2, 2, 3, 3, 4, 5, 5, 6, 7});
  auto frames = io::Categories::for_frames();
  CHECK(frames.ids(texts) == Ids{0, 0, 0, 0, 0, 1, 2, 3, 4, 4, 5, 6, 6, 7, 8});
  CHECK(frames.id("080") == 1);
  CHECK(frames.names()[1] == "80");
  CHECK(frames.id("0003/017") == frames.id("3/17"));
  CHECK(frames.id("a\u00A0b") == frames.id("a b"));
}

TEST_CASE("rows are selected with all their columns") {
  io::BoxTable table = parse(header + ",score,id\n1,0,0,1,1,1,0,0.5,a\n2,0,0,1,1,1,0,0.75,b\n");
  CHECK(written(io::select_rows(table, Ids{1, 0})) ==
        header + ",score,id\n2,0,0,1,1,1,0,0.75,b\n1,0,0,1,1,1,0,0.5,a\n");
  CHECK(error_of([&] { io::select_rows(table, Ids{2}); }) ==
        "select_rows: row 2 is not among the table's 2");
  table.scores->pop_back();
  CHECK(error_of([&] { written(table); }) ==
        "write_box_table: scores must have 2 entries, but has 1");
}

TEST_CASE("a table's numbers of any length are rounded as the standard library rounds them") {
  std::mt19937 random(1);
  const auto digits = [&](std::size_t count) {
    std::string text;
    while (text.size() < count) text += "0123456789009"[random() % 13];
    return text;
  };
  std::string text = "x,y,z\n";
  std::vector<double> expected;
  for (int k = 0; k < 30'000; ++k) {
    std::string number = k % 2 == 0 ? "-" : "";
    const std::size_t whole = random() % 11;
    number += digits(whole);
    if (whole == 0 || random() % 8 != 0) number += '.' + digits(random() % 19 + (whole == 0));
    if (random() % 8 == 0) number += "eE"[random() % 2] + digits(2);
    expected.push_back(io::parse_number(number).value());
    text += number + ",,\n"[k % 3];
  }
  CHECK(same_bits(io::parse_point_table(text, "p").values, expected));
}

TEST_CASE("spellings that look alike keep their own ids") {
  auto classes = io::Categories::for_labels();
  CHECK(classes.ids(column_of("label", {"", "Cat", "Cot", "cat", "Cat", "Cot", ""})) ==
        Ids{0, 1, 2, 1, 1, 2, 0});
}

TEST_CASE("a table tells each row's line, and its progress") {
  const TemporaryFolder folder;
  std::string text = "# boxes\n" + header + ",note\n1,1,1,1,1,1,1,\"a\nb\"\n";
  for (int k = 0; k < 5000; ++k) text += k == 2 ? "\n" : "1,1,1,1,1,1,1,\n";
  std::vector<double> shares;
  const auto note = [&](double done, double total) { shares.push_back(done / total); };
  const io::RowLines lines = io::Reader().boxes(folder.write("t.csv", text), note).lines;
  CHECK(lines.line_of(0) == 3);
  CHECK(lines.line_of(2) == 6);
  CHECK(lines.line_of(3) == 8);
  REQUIRE(shares.size() == 2);
  CHECK(std::abs(shares[1] - 0.82) < 0.01);
}

TEST_CASE("decimals of any length are read as from_chars reads them, also next to a tie") {
  std::mt19937_64 random(5);
  for (int trial = 0; trial < 100'000; ++trial) {
    // From 2^53 on, an odd number lies halfway between two doubles, and so does its half.
    const std::uint64_t tie = (random() >> 11 | std::uint64_t{1} << 53) | 1;
    const bool is_near_tie = trial % 2 == 0;
    std::string text =
        std::to_string(is_near_tie ? tie * 125 + random() % 3 - 1 : random() >> random() % 64);
    text.insert(is_near_tie ? text.size() - 3 : 1 + random() % text.size(), ".");
    if (trial % 3 == 0) text.insert(0, "-");
    double expected = 0;
    std::from_chars(text.data(), text.data() + text.size(), expected);
    if (io::parse_number(text) != expected) FAIL(text);
    text[random() % text.size()] = ":/\xB0"[trial % 3];
    if (io::parse_number(text)) FAIL(text);
  }
  CHECK(io::parse_number("9223372036854775807") == 0x1p63);
  CHECK(std::signbit(io::parse_number("-0.00000000000000000").value()));
}

TEST_CASE("short decimals get the digits of to_chars") {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 20'000; ++trial) {
    const auto steps = static_cast<std::int64_t>(random()) >> (random() % 64);
    const double value = static_cast<double>(steps) / (trial % 2 == 0 ? 1e4 : 1e5);
    if (std::abs(value) >= 1e15) continue;
    char digits[64];
    const char* const end =
        std::to_chars(digits, std::end(digits), value, std::chars_format::fixed).ptr;
    REQUIRE(io::Digits(value).view() == std::string_view(digits, end - digits));
  }
}

TEST_CASE("a column holds numbers only if none would lose its meaning") {
  using Integers = std::vector<std::int64_t>;
  const auto numbers = [](const char* name, const std::vector<std::string>& texts) {
    return column_of(name, texts).numbers();
  };
  CHECK(numbers("points", {"0", "-12"}) == Column(Integers{0, -12}));
  CHECK(numbers("frame", {"1700000000123456789"}) == Column(Integers{1700000000123456789}));
  CHECK(numbers("top", {"1.50", "2", "1e3"}) == Column(std::vector<double>{1.5, 2, 1000}));
  CHECK(std::isnan(numbers("vx", {"NA", "", "2"})->view<double>()(0)));
  for (const std::vector<std::string>& texts :
       std::vector<std::vector<std::string>>{{"000008"},
                                             {"1", "a"},
                                             {"", ""},
                                             {"18446744073709551615"},
                                             {"1700000000123456789", ""}}) {
    CAPTURE(texts);
    CHECK_FALSE(numbers("id", texts));
  }
  CHECK_FALSE(numbers("frame", {"1700000000.123456789"}));
}

TEST_CASE("columns are printed as they were read, or in their own type's digits") {
  io::BoxTable table =
      io::parse_box_table(header + ",frame,top\n1,2,3,4,5,6,7,000008,1.50\n", "t.csv");
  table.add_column({"top", std::vector<float>{0.1F}});
  table.add_column({"vx", std::vector<double>{NAN}});
  table.add_column({"label", std::vector<std::int32_t>{2}});
  CHECK((*table.labels())[0] == "2");
  CHECK_THAT(error_of([&] { table.columns[2][0]; }), has_text("\"top\" holds numbers"));
  const TemporaryFolder folder;
  io::Output output(folder.path("t.csv"));
  io::write_box_table(table, output, "vx,yaw");
  output.commit();
  CHECK(folder.read("t.csv") ==
        "vx,yaw,x,y,z,dx,dy,dz,label,frame,input_top,top\n,7,1,2,3,4,5,6,2,000008,1.50,0.1\n");
}

TEST_CASE("a point table keeps missing returns and other columns") {
  const io::PointTable table = io::parse_point_table("Z Y X id\n3 2 1 a\nnan nan nan b\n", "p");
  REQUIRE(table.size() == 2);
  CHECK(table.points()(0, 0) == 1);
  CHECK(table.points()(0, 2) == 3);
  CHECK(std::isnan(table.points()(1, 0)));
  CHECK(table.columns.at(0)[1] == "b");
}

}  // namespace
}  // namespace yawbox::test::table_test
