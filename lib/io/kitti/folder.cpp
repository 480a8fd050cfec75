#include "yawbox/io/kitti_folder.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/text/lines.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/file.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
namespace {

bool is_frame_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Compares as the number does, at any length.
auto value_of(std::string_view frame) {
  frame.remove_prefix(std::min(frame.find_first_not_of('0'), frame.size()));
  return std::pair(frame.size(), frame);
}

std::vector<KittiFile> numbered_files(const std::string& folder) {
  constexpr std::string_view extension = ".txt";
  std::vector<KittiFile> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string& path = entry->path().native();
    std::string_view frame = std::string_view(path).substr(path.rfind('/') + 1);
    if (!has_extension(frame, extension)) continue;
    frame.remove_suffix(extension.size());
    if (is_frame_number(frame)) files.push_back({std::string(frame), path});
  }
  if (error) throw Error(folder + ": cannot list: " + error.message());
  return files;
}

}  // namespace

std::vector<KittiFile> list_kitti_files(const std::string& folder) {
  std::vector<KittiFile> files = numbered_files(folder);
  const std::filesystem::path data = std::filesystem::path(folder) / "data";
  std::error_code error;
  if (files.empty() && std::filesystem::is_directory(data, error)) files = numbered_files(data);

  std::sort(files.begin(), files.end(), [](const KittiFile& a, const KittiFile& b) {
    return value_of(a.frame) < value_of(b.frame);
  });
  for (std::size_t k = 1; k < files.size(); ++k) {
    if (value_of(files[k - 1].frame) != value_of(files[k].frame)) continue;
    const auto [first, second] = std::minmax(files[k - 1].path, files[k].path);
    throw Error((first + " and ").append(second).append(" are the same frame; remove one"));
  }
  return files;
}

const KittiFile* find_kitti_file(const std::vector<KittiFile>& files, std::string_view frame) {
  const auto value = value_of(frame);
  const auto file = std::partition_point(
      files.begin(), files.end(), [&](const KittiFile& f) { return value_of(f.frame) < value; });
  const bool is_found = file != files.end() && !frame.empty() && value_of(file->frame) == value;
  return is_found ? &*file : nullptr;
}

std::vector<std::string> parse_kitti_split(std::string_view text, const std::string& name) {
  std::vector<std::string> frames;
  for (detail::Cursor cursor(text, name); cursor.skip_blank_lines(); cursor.skip_line()) {
    const std::string_view line = cursor.rest_of_line();
    frames.emplace_back(cursor.take_word());
    if (!is_frame_number(frames.back()) || !cursor.take_word().empty()) {
      cursor.fail(quote(line) + " is not a frame number such as 000008");
    }
  }
  if (frames.empty()) throw Error(name + ": lists no frame");
  return frames;
}

std::vector<std::string> read_kitti_split(const std::string& path) {
  return parse_kitti_split(read_file(path), path);
}

}  // namespace yawbox::io
