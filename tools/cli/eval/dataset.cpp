#include "cli/eval/dataset.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "cli/input/inputs.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

struct Source {
  [[noreturn]] void fail(std::int64_t row, const std::string& problem) const {
    const std::int64_t line = file.lines.line_of(row);
    throw Error(path +
                (line > 0 ? ": line " + std::to_string(line) : ": box " + std::to_string(row)) +
                ": " + problem);
  }

  const io::TextColumn* column(const char* name) const {
    return io::find_column(file.table.columns, name);
  }

  std::string path;
  io::BoxFile file;
};

std::optional<bool> parse_flag(std::string_view text) {
  if (text.empty() || text == "0") return false;
  for (const char* word : {"true", "yes"}) {
    if (io::equal_ignoring_case(text, word)) return true;
  }
  for (const char* word : {"false", "no"}) {
    if (io::equal_ignoring_case(text, word)) return false;
  }
  const auto number = io::parse_number(text);
  if (number == 0.0 || number == 1.0) return number == 1.0;
  return std::nullopt;
}

std::vector<std::uint8_t> ignore_flags(const Source& source) {
  std::vector<std::uint8_t> flags(source.file.table.size());
  for (const io::TextColumn& column : source.file.table.columns) {
    const auto is_named = [&](const char* name) {
      return io::equal_ignoring_case(column.name(), name);
    };
    if (!is_named("ignore") && !is_named("ignore_mask")) continue;
    for (std::int64_t row = 0; row < column.size(); ++row) {
      const auto flag = parse_flag(column[row]);
      if (!flag) {
        source.fail(row, column.name() + " is " + io::quote(column[row]) +
                             ", but must be 1, 0, true, false, yes, no or empty");
      }
      if (*flag) flags[row] = 1;
    }
  }
  return flags;
}

void require_column_in_both(const char* name, const Source& a, const Source& b) {
  if (a.file.table.size() == 0 || b.file.table.size() == 0) return;
  if ((a.column(name) == nullptr) == (b.column(name) == nullptr)) return;
  const bool a_lacks = a.column(name) == nullptr;
  throw Error((a_lacks ? a : b).path + ": has no " + name + " column, but " +
              (a_lacks ? b : a).path +
              " has; give both one, or neither, or name it with --columns " + name + "=NAME");
}

std::vector<std::int32_t> ids_of(const Source& source, const char* name, const char* otherwise,
                                 io::Categories& categories) {
  const std::int64_t count = source.file.table.size();
  if (count == 0) return {};
  const io::TextColumn* const column = source.column(name);
  if (column == nullptr) return std::vector<std::int32_t>(count, categories.id(otherwise));
  for (std::int64_t row = 0; row < count; ++row) {
    if ((*column)[row].empty()) source.fail(row, std::string(name) + " is empty");
  }
  return categories.ids(*column);
}

BoxSet take_boxes(Source source, Dataset& dataset) {
  BoxSet set;
  set.path = source.path;
  set.labels = ids_of(source, "label", "all", dataset.classes);
  set.frames = ids_of(source, "frame", "0", dataset.frames);
  set.ignored = ignore_flags(source);
  set.values = std::move(source.file.table.values);
  if (source.file.table.scores) set.scores = std::move(*source.file.table.scores);
  return set;
}

void require_scores(const Source& truth, Source& predictions) {
  io::BoxTable& table = predictions.file.table;
  if (table.scores || table.size() == 0) return;
  std::error_code error;
  if (!std::filesystem::equivalent(truth.path, predictions.path, error)) {
    throw Error(predictions.path + ": has no scores, which predictions need" +
                (truth.file.table.scores ? "; the truth has some, so are the files swapped?"
                                         : "; add a score column"));
  }
  table.scores.emplace(table.size(), 1.0);
}

/// Such frames are scored like any other, but are often a sign of names that do not agree.
void note_unshared_frames(const Dataset& dataset) {
  const std::vector<std::string>& names = dataset.frames.names();
  const auto note_absent_from = [&](const BoxSet& set, const char* consequence) {
    std::vector<std::uint8_t> has_box(names.size());
    for (const std::int32_t frame : set.frames) has_box[frame] = 1;
    const auto first = std::find(has_box.begin(), has_box.end(), 0);
    if (first == has_box.end()) return;
    note(set.path + " has no box in " + std::to_string(std::count(first, has_box.end(), 0)) +
         " of the " + std::to_string(names.size()) + " frames, starting with " +
         io::quote(names[first - has_box.begin()]) + "; " + consequence);
  };
  note_absent_from(dataset.truth, "predictions there are false alarms");
  for (const BoxSet& set : dataset.predictions) note_absent_from(set, "the truth there is missed");
}

}  // namespace

std::int32_t Dataset::class_id(const std::string& option, const std::string& name) const {
  const std::vector<std::string>& names = classes.names();
  const std::int32_t id = io::Categories(classes).id(name);
  if (static_cast<std::size_t>(id) < names.size()) return id;
  std::string known;
  constexpr std::size_t most_shown = 20;  // enough to spot a misspelling
  for (std::size_t k = 0; k < std::min(names.size(), most_shown); ++k) {
    known += (k == 0 ? "; they have " : ", ") + io::quote(names[k]);
  }
  throw UsageError(option + " names the class " + io::quote(name) + ", which neither file has" +
                   known + (names.size() > most_shown ? ", ..." : ""));
}

Dataset read_dataset(const std::string& truth_path, const std::vector<std::string>& predictions,
                     const io::ReadOptions& options) {
  std::vector<std::string> paths = predictions;
  paths.insert(paths.begin(), truth_path);
  Dataset dataset;
  std::vector<Source> sources;
  for (io::BoxFile& file : read_box_files(paths, options)) {
    if (file.table.size() > 0) dataset.uncalibrated = file.uncalibrated;
    Source& own = sources.emplace_back(Source{paths[sources.size()], std::move(file)});
    if (sources.size() == 1) continue;
    const Source& truth = sources.front();
    io::check_scorable(truth.file, own.file, options);
    require_column_in_both("label", truth, own);
    require_column_in_both("frame", truth, own);
    require_scores(truth, own);
  }
  dataset.truth = take_boxes(std::move(sources.front()), dataset);
  for (std::size_t k = 1; k < sources.size(); ++k) {
    dataset.predictions.push_back(take_boxes(std::move(sources[k]), dataset));
  }
  note_unshared_frames(dataset);
  return dataset;
}

}  // namespace yawbox::tools
