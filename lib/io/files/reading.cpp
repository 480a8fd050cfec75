#include "io/files/reading.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <utility>

#include "io/columns/names.hpp"
#include "io/text/lines.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/file.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io::detail {
namespace {

std::string to_utf8(std::string bytes, const std::string& encoding, const std::string& name) {
  iconv_t opened = ::iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw Error("--encoding " + quote(encoding) + " is unknown; `iconv --list` gives the names");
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
    fail_at(name, std::count(text.begin(), text.end(), '\n') + 1,
            "the text is not " + encoding + ", which --encoding names");
  }
  return text;
}

}  // namespace

Reading::Reading(ReadOptions given)
    : options(std::move(given)), used_columns(options.columns.size()) {
  for (const ColumnChoice& choice : options.columns) check_choice(choice);
  if (!options.encoding.empty()) to_utf8({}, options.encoding, {});
}

std::string Reading::decode(std::string bytes, const std::string& name) {
  used_encoding = true;
  // A command's files seldom come from one program, so those in UTF-8 stay as they are.
  if (options.encoding.empty() ||
      (bytes.find('\0') == std::string::npos && find_invalid_utf8(bytes) == std::string::npos)) {
    return bytes;
  }
  return to_utf8(std::move(bytes), options.encoding, name);
}

std::string Reading::read_text(const std::string& path) { return decode(read_file(path), path); }

std::optional<std::string> Reading::idle_option() const {
  for (std::size_t k = 0; k < used_columns.size(); ++k) {
    const ColumnChoice& choice = options.columns[k];
    if (used_columns[k] || choice.name == "other") continue;
    std::string sources;
    for (const std::string& source : choice.sources)
      sources += (sources.empty() ? "" : "+") + source;
    return "--columns " + choice.name + '=' + sources + " has no effect: no table has such columns";
  }
  if (!options.calibration.empty() && !used_calibration) {
    return "--calib has no effect: it is for KITTI labels in the camera's frame, and no file holds "
           "such";
  }
  if (options.axes && !used_axes) return "--axes has no effect: no file holds KITTI labels";
  if (options.angles && !used_angles) {
    return "--angles has no effect: each file's header or format gives the unit";
  }
  if (options.scan_width && !used_scan_width)
    return "--scan-width has no effect: no file is a .bin scan";
  if (!options.encoding.empty() && !used_encoding)
    return "--encoding has no effect: no file is text";
  return std::nullopt;
}

void Reading::refuse_idle_option(const std::string& name) const {
  if (const auto problem = idle_option()) throw Error(name + ": " + *problem);
}

}  // namespace yawbox::io::detail
