#include "io/box_sets.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "io/timeline.hpp"

namespace yawbox::io::detail {
namespace {

using FrameList = std::vector<TimedFrame>;

std::optional<bool> parse_flag(std::string_view text) {
  if (text.empty() || text == "0") return false;
  if (equal_ignoring_case(text, "true") || equal_ignoring_case(text, "yes")) return true;
  if (equal_ignoring_case(text, "false") || equal_ignoring_case(text, "no")) return false;
  const auto number = parse_number(text);
  if (number == 0.0 || number == 1.0) return number == 1.0;
  return std::nullopt;
}

std::vector<std::uint8_t> ignore_flags(const BoxFile& file) {
  std::vector<std::uint8_t> flags(file.table.size());
  for (const auto& column : file.table.columns) {
    const std::string& name = column.name();
    if (!equal_ignoring_case(name, "ignore") && !equal_ignoring_case(name, "ignore_mask")) continue;
    for (std::int64_t row = 0; row < column.size(); ++row) {
      const auto flag = parse_flag(column.text(row));
      if (!flag) {
        file.fail(row, name + " is " + quote(column.text(row)) +
                           ", but must be 1, 0, true, false, yes, no or empty");
      }
      if (*flag) flags[row] = 1;
    }
  }
  return flags;
}

void require_column_in_both(const char* name, const BoxFile& a, const BoxFile& b) {
  if (a.table.size() == 0 || b.table.size() == 0) return;
  const bool a_lacks = find_column(a.table.columns, name) == nullptr;
  if (a_lacks == (find_column(b.table.columns, name) == nullptr)) return;
  throw Error::bad_file((a_lacks ? a : b).path,
                        concat("has no ", name, " column, but ", (a_lacks ? b : a).path,
                               " has; give both one, or neither, or name it with ",
                               Error::mention("columns", concat(name, "=NAME"))));
}

/// Reads with sequences kept apart, which leaves it to this to refuse a table that may have frames
/// under another name.
BoxFile read_by_sequence(const std::string& path, Reader& reader,
                         const ProgressCallback& progress) {
  BoxFile file = reader.boxes(path, progress);
  if (file.table.frames() == nullptr) {
    ReadOptions pooled = reader.options();
    pooled.by_drive = false;
    Reader strict(pooled);
    name_frames(file.table.columns, RowKind::boxes, path, strict);
  }
  return file;
}

FrameList frame_list(const BoxFile& file, FrameOrder order, bool& is_by_rows) {
  const BoxTable& table = file.table;
  if (table.size() == 0) return {};
  if (table.frames() == nullptr) {
    if (order == FrameOrder::of_time) {
      throw Error::bad_file(file.path, "has no frame column; name it with " +
                                           Error::mention("columns", "frame=NAME"));
    }
    std::vector<std::int32_t> all(table.size());
    std::iota(all.begin(), all.end(), 0);
    return {{all, 0, {}, "0", ""}};
  }
  if (order == FrameOrder::of_time) return ordered_frames(table, is_by_rows);
  Moments frames = frames_with_boxes(table, *table.frames());
  take_drives_from_names(frames);
  return {std::make_move_iterator(frames.begin()), std::make_move_iterator(frames.end())};
}

/// For files that share only some of their sequences' names: those may be other sequences, or the
/// same ones numbered in another way.
void refuse_frame_of_two_sequences(const std::vector<FrameList>& lists,
                                   const std::vector<BoxSet>& sets) {
  auto frames = Categories::for_frames();
  auto sequences = Categories::for_frames();
  std::vector<std::int32_t> first_sequences;
  for (std::size_t k = 0; k < lists.size(); ++k) {
    for (const TimedFrame& frame : lists[k]) {
      const std::size_t id = frames.id(frame.name);
      const std::int32_t sequence = sequences.id(frame.drive);
      if (id == first_sequences.size()) first_sequences.push_back(sequence);
      if (first_sequences[id] == sequence) continue;
      throw Error::bad_file(
          sets[k].file.path,
          concat("has frame ", quote(frame.name), " in sequence ", quote(frame.drive),
                 ", but another file has it in ", quote(sequences.names()[first_sequences[id]]),
                 "; name the sequences alike, or set them aside with ",
                 mention_choice("other", "NAME")));
    }
  }
}

/// Whether frames go by their sequences too: if a file repeats a name in several, or if the files
/// share a sequence.
bool goes_by_sequence(const std::vector<FrameList>& lists, const std::vector<BoxSet>& sets) {
  const BoxSet *repeating = nullptr, *lacking = nullptr;
  auto all_sequences = Categories::for_frames();
  std::size_t most_sequences = 0, sum_of_sequences = 0;
  for (std::size_t k = 0; k < lists.size(); ++k) {
    auto names = Categories::for_frames();
    std::set<std::int32_t> own;
    for (const TimedFrame& frame : lists[k]) {
      names.id(frame.name);
      own.insert(all_sequences.id(frame.drive));
    }
    most_sequences = std::max(most_sequences, own.size());
    sum_of_sequences += own.size();
    if (own.size() > 1 && names.names().size() < lists[k].size()) repeating = &sets[k];
    if (own.size() == 1 && lists[k].front().drive.empty()) lacking = &sets[k];
  }
  if (repeating != nullptr && lacking != nullptr) {
    throw Error::bad_file(lacking->file.path,
                          concat("has no sequence column, but ", repeating->file.path,
                                 " has the same frames in several sequences; name it with ",
                                 mention_choice("drive", "NAME"), ", or set the other aside with ",
                                 mention_choice("other", "NAME")));
  }
  if (lacking != nullptr) return false;
  if (repeating != nullptr || all_sequences.names().size() == most_sequences) return true;
  if (all_sequences.names().size() == sum_of_sequences) return false;
  refuse_frame_of_two_sequences(lists, sets);
  return true;
}

void number_frames(FrameOrder order, BoxSets& all) {
  std::vector<FrameList> lists;
  lists.reserve(all.sets.size());
  for (const BoxSet& set : all.sets) {
    bool is_by_rows = false;
    lists.push_back(frame_list(set.file, order, is_by_rows));
    if (lists.size() == 1) all.is_ordered_by_rows = is_by_rows;
  }
  all.is_by_sequence = goes_by_sequence(lists, all.sets);

  auto keys = Categories::for_frames();
  for (std::size_t k = 0; k < lists.size(); ++k) {
    // Otherwise two files may have different names for one sequence.
    const bool names_sequences = all.is_by_sequence || all.sequences.names().empty();
    std::vector<std::int32_t>& ids = all.sets[k].frames;
    ids.resize(all.sets[k].file.table.size());
    for (const TimedFrame& frame : lists[k]) {
      const std::int32_t id =
          keys.id(all.is_by_sequence ? concat(frame.drive, '/', frame.name) : frame.name);
      for (const std::int32_t row : frame.rows) ids[row] = id;
      if (static_cast<std::size_t>(id) == all.frame_names.size()) {
        all.frame_names.push_back(frame.name);
        all.frame_sequences.push_back(-1);
      }
      if (names_sequences && (all.is_by_sequence || !frame.drive.empty()))
        all.frame_sequences[id] = all.sequences.id(frame.drive);
    }
  }
  if (all.sequences.names().size() == 1) all.frame_sequences.assign(all.frame_names.size(), 0);
}

std::int32_t class_id(Categories classes, const char* option, const std::string& name) {
  const std::size_t count = classes.names().size();
  const std::int32_t id = classes.id(name);
  if (classes.names().size() == count) return id;
  constexpr std::size_t most_shown = 20;  // enough to spot a misspelling
  std::vector<std::string> known;
  for (std::size_t k = 0; k < std::min(count, most_shown); ++k) {
    known.push_back(quote(classes.names()[k]));
  }
  throw Error(concat(Error::mention(option), " names the class ", quote(name),
                     ", which neither file has", count > 0 ? "; they have " : "", join(known),
                     count > most_shown ? ", ..." : ""));
}

}  // namespace

std::vector<std::int32_t> required_ids(const BoxFile& file, const TableColumn& column,
                                       Categories& categories) {
  for (std::int64_t row = 0; row < column.size(); ++row) {
    if (column.is_spelled() ? column[row].empty() : std::isnan(column.number(row)))
      file.fail(row, column.name() + " is empty");
  }
  return categories.ids(column);
}

bool is_listed_before(std::string_view a, std::string_view b) {
  const auto key = [](std::string_view name) {
    const double number = parse_number(name).value_or(HUGE_VAL);
    return std::pair(std::isnan(number) ? HUGE_VAL : number, name);
  };
  return key(a) < key(b);
}

BoxSets::BoxSets(const std::string& first, std::vector<std::string> others, ReadOptions options,
                 FrameOrder order, const ProgressCallback& progress) {
  options.by_drive = true;
  reader = Reader(std::move(options));
  others.insert(others.begin(), first);
  for (const std::string& path : others) {
    sets.push_back({read_by_sequence(path, reader, progress)});
    for (const BoxSet& earlier : sets) check_same_axes(earlier.file, sets.back().file);
  }
  const BoxFile* model = nullptr;
  for (BoxSet& set : sets) {
    const BoxFile& file = set.file;
    if (model != nullptr) {
      check_scorable(*model, file, reader.options());
      require_column_in_both("label", *model, file);
      require_column_in_both("frame", *model, file);
    }
    if (model == nullptr || model->table.size() == 0) model = &file;
    if (file.table.size() == 0) continue;
    uncalibrated = file.uncalibrated;
    set.labels = file.table.labels() != nullptr ? required_ids(file, *file.table.labels(), classes)
                                                : std::vector(file.table.size(), classes.id("all"));
    set.ignored = ignore_flags(file);
  }
  number_frames(order, *this);
}

ClassThresholds BoxSets::choose_classes(const std::vector<std::string>& chosen,
                                        const std::map<std::string, double>& own,
                                        double overall) const {
  ClassThresholds special;
  for (const auto& [name, value] : own) {
    if (special.emplace(class_id(classes, "class_thresholds", name), value).second) continue;
    throw Error(Error::mention("class_thresholds") + " names the class " + quote(name) + " twice");
  }
  ClassThresholds thresholds;
  const auto choose = [&](std::int32_t label) {
    thresholds[label] = special.count(label) != 0 ? special[label] : overall;
  };
  for (const std::string& name : chosen) choose(class_id(classes, "classes", name));
  if (chosen.empty()) {
    const auto count = static_cast<std::int32_t>(classes.names().size());
    for (std::int32_t label = 0; label < count; ++label) choose(label);
  }
  return thresholds;
}

void BoxSets::note_absent_frames(const BoxSet& found, std::vector<std::string>& notes) const {
  for (const BoxSet* set : {&truth(), &found}) {
    std::vector<std::uint8_t> has_box(frame_names.size());
    for (const std::int32_t frame : set->frames) has_box[frame] = 1;
    const auto first = std::find(has_box.begin(), has_box.end(), 0);
    if (first == has_box.end()) continue;
    const std::size_t frame = first - has_box.begin();
    notes.push_back(concat(
        set->file.path, " has no box in ", std::count(first, has_box.end(), 0), " of the ",
        has_box.size(), " frames, starting with ", quote(frame_names[frame]),
        is_by_sequence ? " of " + quote(sequences.names()[frame_sequences[frame]]) : "", "; ",
        set == &found ? "the truth there is missed" : "predictions there are false positives"));
  }
}

void BoxSets::note_absent_classes(const BoxSet& found, const ClassThresholds& scored,
                                  const char* score, std::vector<std::string>& notes) const {
  std::vector<bool> has_truth(classes.names().size()), is_found(has_truth);
  for (std::size_t row = 0; row < truth().labels.size(); ++row) {
    if (truth().ignored[row] == 0) has_truth[truth().labels[row]] = true;
  }
  for (const std::int32_t label : found.labels) is_found[label] = true;

  const auto note_where = [&](const auto& holds, const std::string& lack, const std::string& fate) {
    const auto first = std::find_if(scored.begin(), scored.end(), holds);
    if (first == scored.end()) return;
    const auto more = std::count_if(std::next(first), scored.end(), holds);
    notes.push_back(concat(lack, " of the class ", quote(classes.names()[first->first]),
                           more > 0 ? concat(" and ", more, " more") : "", "; such a class ",
                           fate));
  };
  const auto lacks_truth = [&](const auto& own) { return !has_truth[own.first]; };
  const std::string no_truth = truth().file.path + " has no box to find";
  if (std::all_of(scored.begin(), scored.end(), lacks_truth))
    return notes.push_back(concat("there is no ", score, ", since ", no_truth));
  note_where(lacks_truth, no_truth, concat("has no ", score, ", and is left out of the mean"));
  note_where([&](const auto& own) { return has_truth[own.first] && !is_found[own.first]; },
             found.file.path + " has no box",
             "counts as 0 in the mean, unless only others are scored");
}

MistakeList BoxSets::mistake_list() const {
  MistakeList list{{}, frame_names, classes.names()};
  list.uncalibrated = uncalibrated;
  for (std::size_t frame = 0; is_by_sequence && frame < frame_names.size(); ++frame)
    list.sequences.push_back(sequences.names()[frame_sequences[frame]]);
  return list;
}

MistakenBox BoxSets::describe(const Mistake& mistake, const BoxSet& found) const {
  const auto [is_miss, row, closest] = mistake;
  const BoxSet& set = is_miss ? truth() : found;
  const auto& scores = set.file.table.scores;
  const double score = is_miss ? 0 : scores ? (*scores)[row] : NAN;
  return {is_miss, 0,       set.frames[row], set.labels[row],
          row,     closest, score,           box_at(set.boxes(), row)};
}

}  // namespace yawbox::io::detail
