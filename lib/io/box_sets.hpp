#pragma once

// Files of boxes that are to be compared or fused: read together, so that an id means the same in
// all of them.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "yawbox/average_precision.hpp"
#include "yawbox/io/reader.hpp"
#include "yawbox/report.hpp"

namespace yawbox::io::detail {

/// Each list has an entry per box.
struct BoxSet {
  View<const double> boxes() const { return file.table.boxes(); }

  BoxFile file;
  std::vector<std::int32_t> labels{};
  std::vector<std::int32_t> frames{};
  std::vector<std::uint8_t> ignored{};
};

enum class FrameOrder {
  of_rows,  ///< as they first appear
  of_time,  ///< as `frames_in_order` has those of the first file; the files must have frames
};

struct BoxSets {
  /// Throws for files that cannot be compared.
  BoxSets(const std::string& first, std::vector<std::string> others, ReadOptions options,
          FrameOrder order, const ProgressCallback& progress);

  const BoxSet& truth() const { return sets.front(); }

  /// The classes to score, by default all, each with its own threshold or else `overall`.
  ClassThresholds choose_classes(const std::vector<std::string>& chosen,
                                 const std::map<std::string, double>& own, double overall) const;

  /// Frames that only one of the two has are often a sign of names that do not agree.
  void note_absent_frames(const BoxSet& found, std::vector<std::string>& notes) const;
  /// Likewise, a class that only one of them has is often spelled in two ways. `score` is the one
  /// that it lacks.
  void note_absent_classes(const BoxSet& found, const ClassThresholds& scored, const char* score,
                           std::vector<std::string>& notes) const;

  /// A list with the names of these sets, and no box yet.
  MistakeList mistake_list() const;
  /// `found` has the false positives.
  MistakenBox describe(const Mistake& mistake, const BoxSet& found) const;

  /// The caller has it refuse idle options, once it has taken the columns that it needs.
  Reader reader;
  std::vector<BoxSet> sets;
  Categories classes = Categories::for_labels();
  Categories sequences = Categories::for_frames();
  /// By frame. Its sequence is -1 if no file says.
  std::vector<std::string> frame_names;
  std::vector<std::int32_t> frame_sequences;
  /// It takes a frame's sequence as well as its name to tell which it is.
  bool is_by_sequence = false;
  /// Under `of_time`: nothing but its rows gave the order of the first file's frames.
  bool is_ordered_by_rows = false;
  bool uncalibrated = false;
};

/// Numbers by value, and then names.
bool is_listed_before(std::string_view a, std::string_view b);

/// The ids of a column in which no cell is empty.
std::vector<std::int32_t> required_ids(const BoxFile& file, const TableColumn& column,
                                       Categories& categories);

}  // namespace yawbox::io::detail
