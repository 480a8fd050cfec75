#include "yawbox/io/frames.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <tuple>
#include <utility>

#include "io/columns.hpp"
#include "io/kitti.hpp"
#include "io/sources.hpp"
#include "yawbox/io/box_file.hpp"
#include "yawbox/io/kitti_folder.hpp"
#include "yawbox/io/point_table.hpp"

namespace yawbox::io {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<FrameFile>;
using Extensions = std::initializer_list<const char*>;

/// Takes a run of digits, or else one character, off the front of a name. Returns what it sorts by.
auto take_piece(std::string_view& name, bool is_fraction) {
  const std::size_t digits =
      std::find_if(name.begin(), name.end(), [](char c) { return c < '0' || c > '9'; }) -
      name.begin();
  std::string_view piece = name.substr(0, std::max<std::size_t>(digits, 1));
  name.remove_prefix(piece.size());
  if (digits == 0 || is_fraction) return std::tuple(digits == 0, std::size_t{0}, piece);
  piece.remove_prefix(std::min(piece.find_first_not_of('0'), piece.size()));
  return std::tuple(false, piece.size(), piece);
}

bool has_any_extension(std::string_view name, Extensions extensions) {
  return std::any_of(extensions.begin(), extensions.end(),
                     [name](const char* extension) { return has_extension(name, extension); });
}

/// The files of one kind that `is_frame` takes, in order. Hidden ones are passed over.
template <class IsFrame>
Files list_files(const std::string& folder, Extensions extensions, const IsFrame& is_frame) {
  Files files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string& path = entry->path().native();
    if (path[path.rfind('/') + 1] == '.' || !has_any_extension(path, extensions)) continue;
    if (FrameFile file{frame_of_file(path), path}; is_frame(file)) files.push_back(std::move(file));
  }
  if (error) throw Error::system(folder, "cannot list", error.value());

  std::sort(files.begin(), files.end(), [](const FrameFile& a, const FrameFile& b) {
    return frame_precedes(a.frame, b.frame);
  });
  auto frames = Categories::for_frames();
  for (std::size_t k = 0; k < files.size(); ++k) {
    const std::size_t earlier = frames.id(files[k].frame);
    if (earlier == k) continue;
    const auto [first, second] = std::minmax(files[earlier].path, files[k].path);
    throw Error::bad_file(folder,
                          concat(first, " and ", second, " are the same frame; remove one"));
  }
  return files;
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

/// Enough of a file to see what it is, whatever its encoding.
std::string ascii_of_file(const std::string& path) {
  std::string text = read_file(path);
  const auto is_not_ascii = [](char c) { return c == 0 || (c & 0x80) != 0; };
  text.erase(std::remove_if(text.begin(), text.end(), is_not_ascii), text.end());
  return text;
}

/// Tells a frame's file from notes and lists.
bool holds_labels(const std::string& path) {
  const std::string text = ascii_of_file(path);
  detail::Cursor cursor(text, path);
  if (!cursor.skip_blank_lines()) return true;
  if (has_extension(path, ".json")) {
    return text.find("\"objects\"") != std::string::npos ||
           text.find("\"openlabel\"") != std::string::npos ||
           text.find("\"psr\"") != std::string::npos ||
           text.find_first_not_of("[] \t\r\n") == std::string::npos;
  }
  for (; !cursor.at_end(); cursor.skip_line()) {
    if (is_label_line(cursor.rest_of_line())) return true;
  }
  return detail::has_box_header(text, path, Reader());
}

bool has_digit(const FrameFile& file) {
  return file.frame.find_first_of("0123456789") != std::string::npos;
}

bool holds_poses(const std::string& text, const std::string& path) {
  if (detail::has_box_header(text, path, Reader())) return false;
  try {
    parse_poses(text, path);
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// How much a kind of file looks like a folder's frames, rather than like what lies beside them.
enum class Claim { absent, notes_or_poses, named, numbered };

Claim claim_of(const Files& files) {
  const auto is_numbered = [](const FrameFile& file) { return detail::is_count(file.frame); };
  const auto may_be_frame = [](const FrameFile& file) {
    const std::string text = ascii_of_file(file.path);
    return detail::Cursor(text, file.path).skip_comments() ? !holds_poses(text, file.path)
                                                           : has_digit(file);
  };
  if (std::any_of(files.begin(), files.end(), is_numbered)) return Claim::numbered;
  if (std::any_of(files.begin(), files.end(), may_be_frame)) return Claim::named;
  return files.empty() ? Claim::absent : Claim::notes_or_poses;
}

/// Whether a file is empty, has poses, or lacks the header that a `frame` beside it has.
bool is_companion(const std::string& path, const std::string& frame) {
  const std::string text = ascii_of_file(path);
  return !detail::Cursor(text, path).skip_comments() || holds_poses(text, path) ||
         (!detail::has_box_header(text, path, Reader()) &&
          detail::has_box_header(ascii_of_file(frame), frame, Reader()));
}

/// A damaged table of boxes counts too, so that it is reported.
bool holds_boxes(const std::string& path, Reader reader) {
  try {
    const std::string text = ascii_of_file(path);
    return detail::has_box_header(text, path, reader) ||
           (!holds_poses(text, path) && reader.boxes(path).table.size() > 0);
  } catch (const Error&) {
    return false;
  }
}

bool is_file(const FrameFile& file) { return !detail::is_folder(file.path); }

const std::initializer_list<const char*> binary_scans = {".bin", ".npy", ".pcd", ".ply"};

Files list_binary_scans(const std::string& folder) {
  return list_files(folder, binary_scans, is_file);
}

Files list_tables(const std::string& folder) {
  return list_files(folder, {".csv", ".tsv", ".txt", ".xyz"}, is_file);
}

}  // namespace

bool frame_precedes(std::string_view a, std::string_view b) {
  const auto [whole_a, whole_b] = std::pair(a, b);
  for (bool is_fraction = false, follows_digits = false; !a.empty() && !b.empty();) {
    const auto own = take_piece(a, is_fraction);
    const auto other = take_piece(b, is_fraction);
    if (own != other) return own < other;
    const auto [is_letter, digits, piece] = own;
    is_fraction = follows_digits && piece == ".";
    follows_digits = !is_letter;
  }
  if (!a.empty() || !b.empty()) return a.empty();
  // 8 and 000008 are one frame, but scan_8 and scan_08 are two.
  return whole_a < whole_b && !detail::is_count(whole_a);
}

std::string frame_of_file(std::string_view path) {
  std::string_view name = path.substr(path.find_last_of("/\\") + 1);
  // In this order, both go from "scan.pcd.json" and from "scan.pcd.bin".
  for (const char* extension :
       {".txt", ".json", ".csv", ".tsv", ".xyz", ".bin", ".pcd", ".npy", ".ply", ".png", ".jpg"}) {
    if (has_extension(name, extension)) name = name.substr(0, name.rfind('.'));
  }
  return std::string(name);
}

Files list_scan_files(const std::string& folder) {
  Files files = list_binary_scans(folder);
  if (files.empty()) files = list_tables(folder);
  if (files.empty()) detail::refuse_recording(folder);
  if (files.empty())
    throw Error::bad_file(folder, "holds no .bin, .npy, .pcd or .ply file, and no table");
  return files;
}

bool holds_scans(const std::string& path, const ReadOptions& options) {
  if (!detail::is_folder(path)) return false;
  const Files scans = list_binary_scans(path);
  if (!scans.empty()) {
    const Files tables = list_kitti_files(path);
    return std::none_of(tables.begin(), tables.end(), [&](const FrameFile& table) {
      return find_kitti_file(scans, table.frame) != nullptr &&
             holds_boxes(table.path, Reader(options));
    });
  }
  const Files all = list_tables(path);
  if (all.empty() || detail::has_box_header(ascii_of_file(all[0].path), all[0].path, Reader()))
    return false;
  try {
    // Without a header, seven numbers are a box.
    const PointTable points = read_points(all[0].path);
    return points.size() > 0 && points.columns.size() < 4;
  } catch (const Error&) {
    return false;
  }
}

bool shows_boxes(const std::string& path, const ReadOptions& options) {
  if (detail::is_folder(path)) return !holds_scans(path, options);
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  const auto is_its = [&](const char* extension) { return has_extension(path, extension); };
  if (std::any_of(binary_scans.begin(), binary_scans.end(), is_its)) return false;
  if (is_its(".json")) return true;
  const std::string text = ascii_of_file(path);
  return detail::has_box_header(text, path, Reader(options)) ||
         detail::is_like_kitti_label({text, path});
}

Files list_kitti_files(const std::string& folder) {
  const auto is_label_file = [](const FrameFile& file) {
    return detail::is_count(file.frame) ||
           (!detail::is_folder(file.path) && holds_labels(file.path));
  };
  Files best;
  Claim best_claim = Claim::absent;
  // Tables come last, as results are often saved beside the labels that they came from.
  for (const auto& [first, second] : {std::pair(".txt", ".json"), std::pair(".csv", ".tsv")}) {
    for (const fs::path& place :
         {fs::path(folder), fs::path(folder) / "data", fs::path(folder) / "labels"}) {
      if (place != folder && !detail::is_folder(place)) continue;
      for (const char* extension : {first, second}) {
        Files files = list_files(place, {extension}, is_label_file);
        const Claim claim = claim_of(files);
        if (claim == Claim::numbered) return files;
        if (claim <= best_claim) continue;
        best = std::move(files);
        best_claim = claim;
      }
    }
  }
  return best;
}

const FrameFile* find_kitti_file(const Files& files, std::string_view frame) {
  const auto file = std::partition_point(files.begin(), files.end(), [&](const FrameFile& own) {
    return frame_precedes(own.frame, frame);
  });
  return file != files.end() && !frame_precedes(frame, file->frame) ? &*file : nullptr;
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
    const std::string_view entry = line.substr(first, line.find_last_not_of(padding) + 1 - first);
    const bool is_one_name = entry.find_first_of(padding.substr(1)) == std::string_view::npos;
    const std::string frame = frame_of_file(entry);
    if (!is_one_name || frame.empty())
      cursor.fail(quote(line) + " is not one frame's name, such as 000008");
    const detail::ColumnName heading(frame);
    const bool is_heading =
        frames.empty() && (heading.place_in(detail::usual_names("frame")) ||
                           heading.place_in(" id index name file filename token "));
    if (!is_heading) frames.emplace_back(frame);
  }
  if (frames.empty()) throw Error::bad_file(name, "lists no frame");
  return frames;
}

std::vector<std::string> read_kitti_split(const std::string& path, const std::string& encoding) {
  ReadOptions options;
  options.encoding = encoding;
  return parse_kitti_split(Reader(options).text(path), path);
}

namespace detail {

Files require_label_files(const std::string& folder) {
  Files files = list_kitti_files(folder);
  if (files.empty()) refuse_recording(folder);
  if (files.empty()) throw Error::bad_file(folder, "holds no label file, such as 000008.txt");
  const auto numbered = std::find_if(files.begin(), files.end(), has_digit);
  if (numbered == files.end()) return files;
  const auto is_other = [frame = numbered->path](const FrameFile& file) {
    return !has_digit(file) && is_companion(file.path, frame);
  };
  files.erase(std::remove_if(files.begin(), files.end(), is_other), files.end());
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
    const FrameFile* const file = find_kitti_file(files, frame);
    if (file == nullptr) {
      throw Error::system(path_for(frame, files, folder),
                          "is missing, but the list of frames has " + quote(frame), ENOENT);
    }
    if (!is_listed[file - files.data()]) listed.push_back(*file);
    is_listed[file - files.data()] = true;
  }
  return listed;
}

}  // namespace detail

}  // namespace yawbox::io
