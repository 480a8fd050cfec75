#include "yawbox/io/box_file.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <utility>

#include "io/columns.hpp"
#include "io/kitti.hpp"
#include "yawbox/io/nuscenes.hpp"
#include "yawbox/io/output_files.hpp"
#include "yawbox/io/waymo.hpp"

namespace yawbox::io {
namespace detail {
namespace {

enum class Kind { blank, table, kitti, json };

/// A bracket may also start a title, or a column's name.
bool starts_like_json(std::string_view text) {
  text = trim(text);
  if (!starts_with(text, "[") && !starts_with(text, "{")) return false;
  const std::size_t next = text.find_first_not_of(" \t\r\n", 1);
  return next == std::string_view::npos ||
         std::string_view("{[\"]}/").find(text[next]) != std::string_view::npos;
}

Kind kind_of(std::string_view text, const std::string& path, const Reader& reader) {
  Cursor cursor(text, path);
  if (!cursor.skip_comments())
    return has_box_header(text, path, reader) ? Kind::table : Kind::blank;
  if (starts_like_json(cursor.rest())) return Kind::json;
  const bool may_follow_header = cursor.line() > 1;
  return is_like_kitti_label(cursor) && !(may_follow_header && has_box_header(text, path, reader))
             ? Kind::kitti
             : Kind::table;
}

bool have_same_columns(const BoxTable& a, const BoxTable& b) {
  return a.scores.has_value() == b.scores.has_value() &&
         std::equal(
             a.columns.begin(), a.columns.end(), b.columns.begin(), b.columns.end(),
             [](const TableColumn& p, const TableColumn& q) { return p.name() == q.name(); });
}

/// A folder's tables, one below the other.
class TableSource : public BoxSource {
 public:
  explicit TableSource(Reader& reader) : reader_(reader), headings_(reader) {}

  std::int64_t add(const FrameFile& file, std::string_view text) override {
    BoxFile read = parse_box_rows(text, file.path, reader_, headings_);
    BoxTable& part = read.table;
    for (std::int64_t row = 0; row < part.size(); ++row)
      lines_.add(table_.size() + row, read.lines.line_of(row));
    if (table_.size() == 0) {
      table_ = std::move(part);
    } else if (part.size() > 0) {
      if (!have_same_columns(table_, part)) {
        fail_at(file.path, read.lines.line_of(0), "has other columns than the files before it");
      }
      append(part);
    }
    return table_.size();
  }

  BoxFile finish(const std::string& path) override {
    headings_.finish(path);
    take_camera_axes(table_, path, reader_);
    return {std::move(table_), false, std::move(lines_)};
  }

 private:
  void append(const BoxTable& part) {
    table_.values.insert(table_.values.end(), part.values.begin(), part.values.end());
    if (part.scores)
      table_.scores->insert(table_.scores->end(), part.scores->begin(), part.scores->end());
    for (std::size_t k = 0; k < part.columns.size(); ++k) {
      for (std::int64_t row = 0; row < part.size(); ++row)
        table_.columns[k].push_back(part.columns[k][row]);
    }
  }

  Reader& reader_;
  Headings headings_;
  BoxTable table_;
  RowLines lines_;
};

std::unique_ptr<BoxSource> source_for(Kind kind, Reader& reader) {
  if (kind == Kind::table) return std::make_unique<TableSource>(reader);
  return kind == Kind::json ? json_source(reader) : kitti_source(reader);
}

/// A file with frames of its own is a sequence, whose name goes before theirs.
void add_frames(BoxFile& file) {
  TableColumns& columns = file.table.columns;
  const TableColumn* const own = file.table.frames();
  TableColumn frames("frame");
  for (const FolderPart& part : file.parts) {
    for (std::int64_t row = part.first_row; row < part.end_row; ++row) {
      const bool repeats = own != nullptr && (*own)[row] == part.frame;
      frames.push_back(own == nullptr || repeats ? part.frame
                                                 : part.frame + '/' + std::string((*own)[row]));
    }
  }
  if (own != nullptr) columns.erase(columns.begin() + (own - columns.data()));
  columns.push_back(std::move(frames));
}

/// Gives the system back the memory of text that has been parsed, so that a large file and its
/// table are not both held whole.
class ReadPages {
 public:
  explicit ReadPages(std::string& text)
      : start_(text.data()), next_(step - reinterpret_cast<std::uintptr_t>(start_) % step) {}

  /// `offset` is the end of the row that is being read. The rest of the text must not be needed.
  void release_before(std::size_t offset) {
    for (; next_ + 2 * step <= offset; next_ += step)
      ::madvise(start_ + next_, step, MADV_DONTNEED);
  }

 private:
  static constexpr std::size_t step = 1 << 20;  // a multiple of any page's size

  char* start_;
  std::size_t next_;
};

BoxFile read_one(const std::string& path, Reader& reader, const ProgressCallback& progress) {
  std::string bytes = read_data_file(path);
  if (holds_waymo_objects(bytes) || has_extension(path, ".bin"))
    return {parse_waymo_boxes(bytes, path)};
  refuse_foreign_format(bytes, path);
  std::string text = reader.decode(std::move(bytes), path);
  const Kind kind = kind_of(text, path, reader);
  BoxFile file;
  if (kind == Kind::json && holds_nuscenes_results(text)) {
    file.table = parse_nuscenes_boxes(text, path);
    reader.used.tables = true;
    if (!reader.options().tables.empty()) add_nuscenes_times(file.table, reader.options().tables);
    return file;
  }
  // A frame without objects has an empty file, but an empty table is an export that failed.
  if (kind == Kind::table || (kind == Kind::blank && !has_extension(path, ".txt"))) {
    Headings headings(reader);
    ReadPages pages(text);
    file = parse_box_rows(text, path, reader, headings, [&](std::int64_t done, std::int64_t total) {
      pages.release_before(done);
      if (progress) progress(done, total);
    });
    headings.finish(path);
    take_camera_axes(file.table, path, reader);
    restore_axes(file, path, reader);
  } else {
    const std::unique_ptr<BoxSource> source = source_for(kind, reader);
    source->add({std::filesystem::path(path).stem(), path}, text);
    file = source->finish(path);
  }
  return file;
}

BoxFile read_folder(const std::string& path, Reader& reader, const ProgressCallback& progress) {
  if (holds_nuscenes_tables(path)) return {read_nuscenes_boxes(path, progress)};
  return read_box_folder(path, require_label_files(path), reader, progress);
}

}  // namespace
BoxFile read_box_folder(const std::string& folder, const std::vector<FrameFile>& files,
                        Reader& reader, const ProgressCallback& progress,
                        std::unique_ptr<BoxSource> source) {
  std::vector<FolderPart> parts;
  std::int64_t rows = 0;
  for (const FrameFile& file : files) {
    const std::string text = reader.text(file.path);
    FolderPart& part = parts.emplace_back(FolderPart{file.frame, file.path, rows, rows});
    if (Cursor(text, file.path).skip_comments()) {
      if (!source) source = source_for(kind_of(text, file.path, reader), reader);
      part.end_row = rows = source->add(file, text);
    }
    if (progress)
      progress(static_cast<std::int64_t>(parts.size()), static_cast<std::int64_t>(files.size()));
  }
  if (!source) source = kitti_source(reader);
  BoxFile whole = source->finish(folder);
  whole.path = folder;
  whole.parts = std::move(parts);
  whole.table.is_in_time_order = whole.table.frames() != nullptr;
  add_frames(whole);
  restore_axes(whole, folder, reader);
  return whole;
}

}  // namespace detail

namespace {

auto part_of(const std::vector<FolderPart>& parts, std::int64_t row) {
  return std::partition_point(parts.begin(), parts.end(),
                              [row](const FolderPart& part) { return part.end_row <= row; });
}

}  // namespace

std::int64_t RowLines::line_of(std::int64_t row) const {
  const auto after = std::partition_point(runs_.begin(), runs_.end(),
                                          [row](const Run& run) { return run.first_row <= row; });
  return after == runs_.begin() ? 0 : row + std::prev(after)->offset;
}

void BoxFile::fail(std::int64_t row, const std::string& problem) const {
  const auto part = part_of(parts, row);
  const std::int64_t line = lines.line_of(row);
  throw Error::bad_file(
      part != parts.end() ? part->path : path,
      line > 0 ? concat("line ", line, ": ", problem) : concat("row ", row, ": ", problem));
}

BoxFile Reader::boxes(const std::string& path, const ProgressCallback& progress) {
  BoxFile file = detail::is_folder(path) ? detail::read_folder(path, *this, progress)
                                         : detail::read_one(path, *this, progress);
  file.path = path;
  file.table.choices = options_.columns;
  return file;
}

BoxFile read_boxes(const std::string& path, const ReadOptions& options,
                   const ProgressCallback& progress) {
  Reader reader(options);
  BoxFile file = reader.boxes(path, progress);
  reader.refuse_idle_option(path);
  return file;
}

BoxFile read_boxes(const std::string& path, const std::string& calibration,
                   const ProgressCallback& progress) {
  ReadOptions options;
  options.calibration = calibration;
  return read_boxes(path, options, progress);
}

void write_label_lines(const BoxFile& file, View<const std::int32_t> rows,
                       const std::string& path) {
  if (file.label_lines.size() != file.table.size()) {
    throw Error::bad_file(file.path, "holds no KITTI labels, so none can be written");
  }
  rows = detail::TableShape("write_label_lines", file.table.size()).check_rows(rows);
  std::vector<std::string> texts(std::max<std::size_t>(file.parts.size(), 1));
  for (std::int64_t k = 0; k < rows.rows(); ++k) {
    const auto part = part_of(file.parts, rows(k));
    texts[part - file.parts.begin()].append(file.label_lines[rows(k)]).append("\n");
  }
  const std::filesystem::path place = through_new_folders(path);
  const auto protect = [&](const std::string& input, const std::filesystem::path& output) {
    std::error_code error;
    if (std::filesystem::equivalent(input, output, error))
      throw Error::bad_file(input, "is an input, and would be overwritten");
  };
  if (file.parts.empty()) {
    protect(file.path, place);
    return write_file(path, texts.front());
  }
  std::vector<std::pair<std::string, std::string>> files;
  for (std::size_t k = 0; k < texts.size(); ++k) {
    files.emplace_back(file.parts[k].frame + ".txt", std::move(texts[k]));
    protect(file.parts[k].path, place / files.back().first);
  }
  write_folder(path, files);
}

}  // namespace yawbox::io
