#include "yawbox/io/reader.hpp"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <utility>

#include "io/columns.hpp"
#include "io/sources.hpp"

namespace yawbox::io {
namespace {

std::string to_utf8(std::string bytes, const std::string& encoding, const std::string& name) {
  iconv_t opened = ::iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw Error(Error::mention("encoding") + ' ' + quote(encoding) +
                " is unknown; `iconv --list` gives the names");
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, ::iconv_close);
  constexpr std::size_t most_growth = 3;  // one byte of CP1252 is the three of a euro sign
  std::string text(most_growth * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t left = bytes.size();
  std::size_t room = text.size();
  const bool failed = ::iconv(converter.get(), &from, &left, &to, &room) == SIZE_MAX;
  text.resize(text.size() - room);
  if (failed) {
    detail::fail_at(
        name, std::count(text.begin(), text.end(), '\n') + 1,
        "the text is not " + encoding + ", which " + Error::mention("encoding") + " names");
  }
  return text;
}

struct ForeignFormat {
  std::string_view start;
  const char* advice;
};

constexpr ForeignFormat foreign_formats[] = {
    {"LASF",
     "LAS or LAZ, which is not read; convert it, as with `pdal translate scan.las scan.ply`"},
    {"<?xml",
     "XML, such as CVAT's tracklets, which is not read; export it from CVAT as \"Sly Point Cloud "
     "Format\", which is Supervisely's JSON, or write a table of x, y, z, dx, dy, dz and yaw"},
    {"PK\x03\x04",
     "a ZIP archive, as .npz and .xlsx files are; unpack it, or save it as .npy or CSV"},
    {"\x1F\x8B", "compressed with gzip; unpack it, as with `zcat FILE | yawbox ... -`"},
    {"\xFD"
     "7zXZ",
     "compressed with xz; unpack it, as with `xzcat FILE | yawbox ... -`"},
    {"PAR1", "Parquet, which is not read; save it as CSV, as with pandas' to_csv"},
    {"ARROW1", "Feather, which is not read; save it as CSV, as with pandas' to_csv"}};

constexpr const char* packet_capture = "a packet capture (pcap)";

/// No text starts so, and no float that a sensor measures.
constexpr ForeignFormat recordings[] = {
    {"#ROSBAG V", "a ROS 1 bag"},
    {"\x89MCAP", "an MCAP file, such as a ROS 2 bag"},
    {"SQLite format 3", "an SQLite database, such as a ROS 2 bag"},
    {"rosbag2_bagfile_information", "part of a ROS 2 bag"},
    // In both byte orders, with times in microseconds and in nanoseconds.
    {"\xD4\xC3\xB2\xA1", packet_capture},
    {"\xA1\xB2\xC3\xD4", packet_capture},
    {"\x4D\x3C\xB2\xA1", packet_capture},
    {"\xA1\xB2\x3C\x4D", packet_capture}};
constexpr std::size_t recording_start_bytes = 32;

void refuse_recorded_bytes(std::string_view bytes, const std::string& path) {
  bytes = bytes.substr(0, recording_start_bytes);
  const auto refuse = [&](const char* kind) {
    const char* const advice =
        std::string_view(kind) == packet_capture
            ? "save each scan as a PCD or .npy file"
            : "give it to yawbox-replay, which comes with the Python package";
    throw Error::bad_file(path, concat("is ", kind, ", which is not read; ", advice));
  };
  for (const auto& [start, kind] : recordings) {
    if (detail::starts_with(bytes, start)) refuse(kind);
  }
  // pcapng starts with line ends, as a text may, and goes on with a length, which has a zero byte.
  if (detail::starts_with(bytes, "\n\r\r\n") && bytes.find('\0') != std::string_view::npos)
    refuse(packet_capture);
}

void refuse_recorded_file(const std::string& path) {
  if (std::error_code error; path == "-" || !std::filesystem::is_regular_file(path, error)) return;
  char start[recording_start_bytes];
  std::ifstream file(path, std::ios::binary);
  file.read(start, sizeof start);
  refuse_recorded_bytes({start, static_cast<std::size_t>(file.gcount())}, path);
}

/// Why the first option that has had no bearing is idle.
std::optional<std::string> idle_option(const ReadOptions& options, const Reader::Uses& used) {
  const auto idle = [](const char* option, const char* reason) {
    return concat(Error::mention(option), " has no effect: ", reason);
  };
  for (std::size_t k = 0; k < used.columns.size(); ++k) {
    const ColumnChoice& choice = options.columns[k];
    if (used.columns[k] || choice.name == "other") continue;
    return detail::mention_choice(choice.name, join(choice.sources, "+")) +
           " has no effect: no table has such columns";
  }
  if (!options.calibration.empty() && !used.calibration)
    return idle("calibration",
                "it is for KITTI labels in the camera's frame, and no file holds such");
  if (options.axes && !used.axes) {
    return idle("axes", options.axes == KittiAxes::legacy
                            ? "no file is a table"
                            : "no file holds KITTI labels, and the z of no table is a depth");
  }
  if (!used.doubtful_axes.empty() && !used.other_axes.empty()) {
    return concat(Error::mention("axes"), " may or may not be meant for ", used.doubtful_axes,
                  " beside ", used.other_axes,
                  "; give that table a column axes, with \"camera\" or \"lidar\" in each row");
  }
  if (options.angles && !used.angles)
    return idle("angles", "each file's header or format gives the unit");
  if (options.scan_width && !used.scan_width) return idle("scan_width", "no file is a .bin scan");
  if (!options.tables.empty() && !used.tables)
    return idle("tables", "no file holds nuScenes results");
  if (!options.encoding.empty() && !used.encoding) return idle("encoding", "no file is text");
  return std::nullopt;
}

}  // namespace

Reader::Reader(ReadOptions options) : options_(std::move(options)) {
  used.columns.resize(options_.columns.size());
  for (const ColumnChoice& choice : options_.columns) detail::check_choice(choice);
  if (!options_.encoding.empty()) to_utf8({}, options_.encoding, {});
}

std::string Reader::decode(std::string bytes, const std::string& name) {
  refuse_recorded_bytes(bytes, name);
  used.encoding = true;
  // A command's files seldom come from one program, so those in UTF-8 stay as they are.
  if (options_.encoding.empty() ||
      (bytes.find('\0') == std::string::npos && find_invalid_utf8(bytes) == std::string::npos)) {
    return bytes;
  }
  return to_utf8(std::move(bytes), options_.encoding, name);
}

void Reader::refuse_idle_option(const std::string& name) const {
  if (const auto problem = idle_option(options_, used))
    throw Error(concat(name, name.empty() ? "" : ": ", *problem));
}

namespace detail {

bool is_folder(const std::string& path) {
  std::error_code error;
  return path != "-" && std::filesystem::is_directory(path, error);
}

void refuse_recording(const std::string& path) {
  if (!is_folder(path)) return refuse_recorded_file(path);
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    refuse_recorded_file(entry->path());
  }
}

std::string read_data_file(const std::string& path) {
  refuse_recording(path);
  std::string bytes = read_file(path);
  refuse_recorded_bytes(bytes, path);
  return bytes;
}

std::string_view read_data_file(const std::string& path, std::vector<float>& storage) {
  refuse_recording(path);
  const std::string_view bytes = read_as_floats(path, storage);
  refuse_recorded_bytes(bytes, path);
  return bytes;
}

void refuse_foreign_format(std::string_view bytes, const std::string& path) {
  for (const auto& [start, advice] : foreign_formats) {
    if (starts_with(bytes, start)) throw Error::bad_file(path, concat("is ", advice));
  }
}

}  // namespace detail

}  // namespace yawbox::io
