#include <algorithm>
#include <filesystem>
#include <tuple>
#include <utility>

#include "io/columns/names.hpp"
#include "io/files/formats.hpp"
#include "io/kitti/label_file.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/file.hpp"
#include "yawbox/io/kitti_folder.hpp"
#include "yawbox/io/table.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<KittiFile>;

/// Numbers come first, and compare by value at any length.
auto order_of(std::string_view frame) {
  if (!detail::is_count(frame)) return std::tuple(true, std::size_t{0}, frame);
  frame.remove_prefix(std::min(frame.find_first_not_of('0'), frame.size()));
  return std::tuple(false, frame.size(), frame);
}

/// Also takes off both of "scan.pcd.json".
std::string_view without_extension(std::string_view name) {
  for (const char* extension : {".txt", ".json", ".bin", ".pcd", ".npy", ".ply", ".png", ".jpg"}) {
    if (has_extension(name, extension)) name = name.substr(0, name.rfind('.'));
  }
  return name;
}

/// Whether most of the line's fields are numbers. A calibration's lines start with a key and a
/// colon.
bool is_label_line(std::string_view line) {
  constexpr int least_numbers = 4;  // of 7 or more, so that a damaged label is reported
  int numbers = 0;
  int words = 0;
  for (std::size_t begin = 0, end = 0; begin < line.size(); begin = end + 1) {
    end = std::min(line.find_first_of(" \t,;|", begin), line.size());
    if (end == begin) continue;
    if (numbers + words == 0 && line[end - 1] == ':') return false;
    ++(parse_number(line.substr(begin, end - begin)) ? numbers : words);
  }
  return numbers >= least_numbers && numbers > words;
}

/// Tells a frame's file from notes and lists, whatever its encoding.
bool holds_labels(const std::string& path) {
  std::string text = read_file(path);
  const auto is_not_ascii = [](char c) { return c == 0 || (c & 0x80) != 0; };
  text.erase(std::remove_if(text.begin(), text.end(), is_not_ascii), text.end());
  detail::Cursor cursor(text, path);
  if (!cursor.skip_blank_lines()) return true;
  if (has_extension(path, ".json")) {
    return text.find("\"objects\"") != std::string::npos ||
           text.find("\"psr\"") != std::string::npos ||
           text.find_first_not_of("[] \t\r\n") == std::string::npos;
  }
  for (; !cursor.at_end(); cursor.skip_line()) {
    if (is_label_line(cursor.rest_of_line())) return true;
  }
  return false;
}

Files frame_files(const std::string& folder, std::string_view extension) {
  Files files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string& path = entry->path().native();
    const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
    if (name.front() == '.' || !has_extension(name, extension)) continue;
    const std::string_view frame = without_extension(name);
    if (detail::is_count(frame) || (!detail::is_folder(path) && holds_labels(path))) {
      files.push_back({std::string(frame), path});
    }
  }
  if (error) throw Error::system(folder, "cannot list", error.value());
  return files;
}

Files unordered_files(const std::string& folder) {
  for (const std::string& place :
       {folder, std::string(fs::path(folder) / "data"), std::string(fs::path(folder) / "labels")}) {
    if (place != folder && !detail::is_folder(place)) continue;
    for (const char* extension : {".txt", ".json"}) {
      if (Files files = frame_files(place, extension); !files.empty()) return files;
    }
  }
  return {};
}

}  // namespace

Files list_kitti_files(const std::string& folder) {
  Files files = unordered_files(folder);
  std::sort(files.begin(), files.end(), [](const KittiFile& a, const KittiFile& b) {
    return order_of(a.frame) < order_of(b.frame);
  });
  auto frames = Categories::for_frames();
  for (std::size_t k = 0; k < files.size(); ++k) {
    const std::size_t earlier = frames.id(files[k].frame);
    if (earlier == k) continue;
    const auto [first, second] = std::minmax(files[earlier].path, files[k].path);
    throw Error((first + " and ").append(second).append(" are the same frame; remove one"));
  }
  return files;
}

const KittiFile* find_kitti_file(const Files& files, std::string_view frame) {
  const auto order = order_of(frame);
  const auto file = std::partition_point(
      files.begin(), files.end(), [&](const KittiFile& f) { return order_of(f.frame) < order; });
  return file != files.end() && order_of(file->frame) == order ? &*file : nullptr;
}

std::vector<std::string> parse_kitti_split(std::string_view text, const std::string& name) {
  std::vector<std::string> frames;
  detail::Cursor cursor(text, name);
  cursor.require_utf8();
  for (; cursor.skip_comments(); cursor.skip_line()) {
    const std::string_view line = cursor.rest_of_line();
    constexpr std::string_view padding = " \t\",;";  // as a spreadsheet saves one column
    const std::size_t first = line.find_first_not_of(padding);
    if (first == std::string_view::npos) continue;
    std::string_view frame = line.substr(first, line.find_last_not_of(padding) + 1 - first);
    const bool is_one_name = frame.find_first_of(padding.substr(1)) == std::string_view::npos;
    frame = without_extension(frame.substr(frame.find_last_of("/\\") + 1));
    if (!is_one_name || frame.empty())
      cursor.fail(quote(line) + " is not one frame's name, such as 000008");
    const detail::ColumnName heading(frame);
    const bool is_heading =
        frames.empty() && (heading.place_in(detail::usual_names("frame")) ||
                           heading.place_in(" id index name file filename token "));
    if (!is_heading) frames.emplace_back(frame);
  }
  if (frames.empty()) throw Error(name + ": lists no frame");
  return frames;
}

std::vector<std::string> read_kitti_split(const std::string& path, const std::string& encoding) {
  ReadOptions options;
  options.encoding = encoding;
  return parse_kitti_split(detail::Reading(options).read_text(path), path);
}

namespace detail {

Files require_label_files(const std::string& folder) {
  Files files = list_kitti_files(folder);
  if (files.empty()) throw Error(folder + ": holds no label file, such as 000008.txt");
  return files;
}

std::string path_for(const std::string& frame, const Files& others, const std::string& folder) {
  return (others.empty() ? fs::path(folder) : fs::path(others.front().path).parent_path()) /
         (frame + ".txt");
}

Files listed_files(const std::vector<std::string>& frames, const Files& files,
                   const std::string& folder) {
  Files listed;
  std::vector<bool> is_listed(files.size());
  for (const std::string& frame : frames) {
    const KittiFile* const file = find_kitti_file(files, frame);
    if (file == nullptr) {
      throw Error(path_for(frame, files, folder) + ": is missing, but the list of frames has " +
                  quote(frame));
    }
    if (!is_listed[file - files.data()]) listed.push_back(*file);
    is_listed[file - files.data()] = true;
  }
  return listed;
}

}  // namespace detail
}  // namespace yawbox::io
