#pragma once

// What every evaluation has to tell, in one form: named scores, a table, curves and mistakes. The
// program writes its tables, JSON, plots and lists of errors from this alone.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "yawbox/box.hpp"
#include "yawbox/detail/attributes.hpp"

namespace yawbox {

/// A number by which sets of results are compared.
struct Score {
  std::string name;
  double value = 0;  ///< NaN if there is none
  /// Lower is better, and it has a unit of its own.
  bool is_error = false;
};

struct ScoreTable {
  struct Column {
    std::string name;
    /// How many are worth showing to people; by default all.
    std::optional<int> decimals{};
  };
  /// An empty text where the column does not apply to the row, and NaN where there is no value.
  using Cell = std::variant<std::string, std::int64_t, double>;

  std::vector<Column> columns;
  /// A short row ends in empty texts.
  std::vector<std::vector<Cell>> rows{};
};

struct PrecisionCurve {
  std::string name;
  double score = 0;  ///< the AP; NaN if there is nothing to find
  /// Recall as x and precision as y, both from 0 to 1.
  std::vector<Vector2<double>> points{};
};

/// Curves that belong on the same axes.
struct Chart {
  std::string title;
  std::vector<PrecisionCurve> curves{};
  /// Charts of different groups do not share a row.
  std::string group{};
  std::string y_name = "precision";
};

/// A box that lowers a benchmark's score: a miss, or a false alarm.
struct Mistake {
  bool is_miss = false;
  /// A row of the truth for a miss, and else of the predictions.
  std::int32_t row = 0;
  /// The best IoU with a box of the other side, or the least distance, which is infinite if none is
  /// within reach. A value that would do for a hit marks a box that lost to another.
  double closest = 0;
};

/// A `Mistake` that can be understood without the inputs.
struct MistakenBox {
  bool is_miss = false;
  std::uint8_t level = 0;  ///< of a miss, where the benchmark has levels
  /// Positions in the list's names.
  std::int32_t frame = 0;
  std::int32_t label = 0;
  /// Where the box is in its file; for nuScenes, in its sample.
  std::int32_t row = 0;
  double closest = 0;
  double score = 0;  ///< of a false alarm
  Box<double> box{};
};

struct MistakeList {
  std::vector<MistakenBox> boxes;
  std::vector<std::string> frames;
  std::vector<std::string> labels;
  /// `closest` is in metres, and not an IoU.
  bool by_distance = false;
  bool has_levels = false;
  /// The boxes are KITTI labels whose axes were only renamed: they do not line up with a scan.
  bool uncalibrated = false;
};

/// One set of results, scored.
struct YAWBOX_API Report {
  /// What the scores are and their unit, with the `method`.
  std::string title;
  /// How they were measured, as "3D, 12 frames".
  std::string method;
  /// The one by which the benchmark ranks comes first.
  std::vector<Score> scores;
  ScoreTable table;
  /// Those by which sets of results are compared: one or a few for each class.
  std::vector<PrecisionCurve> curves;
  /// The curves by difficulty, distance or range, if there are such.
  std::vector<Chart> charts;
  /// Empty unless the evaluation was asked for them.
  MistakeList mistakes;
  /// For the user: what was left out, and what seems mixed up.
  std::vector<std::string> notes;

  /// The score of that name, in any letter case, or null.
  const Score* find(std::string_view name) const;
  /// Its value. Throws if there is no such score.
  double at(std::string_view name) const;
};

}  // namespace yawbox
