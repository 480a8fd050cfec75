#include "yawbox/io/box_file.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/boxes/sources.hpp"
#include "io/files/formats.hpp"
#include "io/kitti/label_file.hpp"
#include "io/text/lines.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/nuscenes.hpp"
#include "yawbox/io/text.hpp"
#include "yawbox/io/waymo.hpp"

namespace yawbox::io::detail {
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

Kind kind_of(std::string_view text, const std::string& path, const Reading& reading) {
  Cursor cursor(text, path);
  if (!cursor.skip_comments())
    return has_box_header(text, path, reading) ? Kind::table : Kind::blank;
  if (starts_like_json(cursor.rest())) return Kind::json;
  const bool may_follow_header = cursor.line() > 1;
  return is_like_kitti_label(cursor) && !(may_follow_header && has_box_header(text, path, reading))
             ? Kind::kitti
             : Kind::table;
}

bool have_same_columns(const BoxTable& a, const BoxTable& b) {
  return a.scores.has_value() == b.scores.has_value() &&
         std::equal(a.columns.begin(), a.columns.end(), b.columns.begin(), b.columns.end(),
                    [](const TextColumn& p, const TextColumn& q) { return p.name() == q.name(); });
}

/// A folder's tables, one below the other.
class TableSource : public BoxSource {
 public:
  explicit TableSource(Reading& reading) : reading_(reading), headings_(reading) {}

  std::int64_t add(const KittiFile& file, std::string_view text) override {
    RowLines lines;
    BoxTable part = parse_box_rows(text, file.path, reading_, headings_, lines, {});
    if (table_.size() == 0) {
      table_ = std::move(part);
    } else if (part.size() > 0) {
      if (!have_same_columns(table_, part)) {
        fail_at(file.path, lines.line_of(0), "has other columns than the files before it");
      }
      append(part);
    }
    return table_.size();
  }

  BoxFile finish(const std::string& path) override {
    headings_.finish(path);
    return {std::move(table_)};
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

  Reading& reading_;
  Headings headings_;
  BoxTable table_;
};

std::unique_ptr<BoxSource> source_for(Kind kind, Reading& reading) {
  if (kind == Kind::table) return std::make_unique<TableSource>(reading);
  return kind == Kind::json ? json_source(reading) : kitti_source(reading);
}

/// A file with frames of its own is a sequence, whose name goes before theirs.
void add_frames(BoxFile& file) {
  std::vector<TextColumn>& columns = file.table.columns;
  const TextColumn* const own = file.table.frames();
  TextColumn frames("frame");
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

BoxFile read_one(const std::string& path, Reading& reading, const ProgressCallback& progress) {
  std::string bytes = read_file(path);
  if (holds_waymo_objects(bytes) || has_extension(path, ".bin"))
    return {parse_waymo_boxes(bytes, path)};
  refuse_foreign_format(bytes, path);
  const std::string text = reading.decode(std::move(bytes), path);
  const Kind kind = kind_of(text, path, reading);
  if (kind == Kind::json && holds_nuscenes_results(text)) return {parse_nuscenes_boxes(text, path)};
  BoxFile file;
  // A frame without objects has an empty file, but an empty table is an export that failed.
  if (kind == Kind::table || (kind == Kind::blank && !has_extension(path, ".txt"))) {
    Headings headings(reading);
    file.table = parse_box_rows(text, path, reading, headings, file.lines, progress);
    headings.finish(path);
    restore_axes(file, path, reading);
  } else {
    const std::unique_ptr<BoxSource> source = source_for(kind, reading);
    source->add({std::filesystem::path(path).stem(), path}, text);
    file = source->finish(path);
  }
  return file;
}

BoxFile read_folder(const std::string& path, Reading& reading, const ProgressCallback& progress) {
  if (holds_nuscenes_tables(path)) return {read_nuscenes_boxes(path, progress)};
  return read_box_folder(path, require_label_files(path), reading, progress);
}

}  // namespace

BoxFile read_box_folder(const std::string& folder, const std::vector<KittiFile>& files,
                        Reading& reading, const ProgressCallback& progress) {
  std::unique_ptr<BoxSource> source;
  std::vector<FolderPart> parts;
  std::int64_t rows = 0;
  for (const KittiFile& file : files) {
    const std::string text = reading.read_text(file.path);
    FolderPart& part = parts.emplace_back(FolderPart{file.frame, file.path, rows, rows});
    if (Cursor(text, file.path).skip_comments()) {
      if (!source) source = source_for(kind_of(text, file.path, reading), reading);
      part.end_row = rows = source->add(file, text);
    }
    if (progress)
      progress(static_cast<std::int64_t>(parts.size()), static_cast<std::int64_t>(files.size()));
  }
  if (!source) source = kitti_source(reading);
  BoxFile whole = source->finish(folder);
  whole.path = folder;
  whole.parts = std::move(parts);
  add_frames(whole);
  restore_axes(whole, folder, reading);
  return whole;
}

BoxFile read_box_file(const std::string& path, Reading& reading, const ProgressCallback& progress) {
  BoxFile file =
      is_folder(path) ? read_folder(path, reading, progress) : read_one(path, reading, progress);
  file.path = path;
  return file;
}

}  // namespace yawbox::io::detail
