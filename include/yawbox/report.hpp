#pragma once

// What every evaluation has to tell, in one form: named scores, a table, curves and mistakes. The
// program writes its tables, JSON, plots and lists of errors from this alone.

#include <array>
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
  /// How many are worth showing to people, if not those of its kind.
  std::optional<int> decimals{};
  /// Its value in each resample of a bootstrap, if there was one.
  std::vector<double> resampled{};
};

/// The mean of those that have a value, and likewise in each resample.
YAWBOX_API Score mean_score(std::string name, const std::vector<Score>& scores);

inline constexpr std::int64_t max_resamples = 100'000;

/// A bootstrap: each of `count` resamples draws as many units, such as frames, as there are, with
/// replacement. Equal settings give equal draws, on any machine.
struct Resampling {
  std::int64_t units = 0;
  std::int64_t count = 0;
  std::uint64_t seed = 0;
};

/// A score, less that of the first set of results.
struct Difference {
  std::string name;
  double value = 0;
  /// The middle 95% of the differences in the resamples. NaN if the score has none.
  double low = 0;
  double high = 0;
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
  /// Recall as x and precision as y, unless the chart says otherwise. Both run from 0 to 1.
  std::vector<Vector2<double>> points{};
};

/// Curves that belong on the same axes.
struct Chart {
  std::string title;
  std::vector<PrecisionCurve> curves{};
  /// Charts of different groups do not share a row.
  std::string group{};
  std::string y_name = "precision";
  std::string x_name = "recall";
};

/// A box that lowers a benchmark's score: a miss, or a false positive.
struct Mistake {
  bool is_miss = false;
  /// A row of the truth for a miss, and else of the predictions.
  std::int32_t row = 0;
  /// The best IoU with a box of the other side, or the least distance, which is infinite if none is
  /// within reach. A value that would do for a hit marks a box that lost to another.
  double closest = 0;
};

/// Why a box is a mistake.
enum class MistakeKind : std::uint8_t {
  none,
  placement,    ///< it is near a box of its class, but not near enough
  wrong_class,  ///< it is near a box of another class only
  duplicate,    ///< it would be a hit, but a better scored one took the box
  background,   ///< it is near no box
  missed,       ///< a box of the truth that no false positive was meant for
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
  double score = 0;  ///< of a false positive
  Box<double> box{};
  MistakeKind kind = MistakeKind::none;
  /// Positions in the list's `tracks`, or -1. A box with a `previous_track` is no false positive,
  /// but a hit at which its object changed tracks.
  std::int32_t track = -1;
  std::int32_t previous_track = -1;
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
  bool has_kinds = false;
  bool has_tracks = false;
  std::vector<std::string> tracks{};
  /// By frame, where it takes them to tell frames apart.
  std::vector<std::string> sequences{};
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
  /// What the `curves` show: x, and then y.
  std::array<std::string, 2> axes = {"recall", "precision"};
  /// How the scores were resampled, if they were, and whether by "frame" or by "sequence".
  Resampling resampling{};
  std::string resampled_unit{};
  /// One for each score, if this is a later one of several sets.
  std::vector<Difference> differences{};

  /// The score of that name, in any letter case, or null.
  const Score* find(std::string_view name) const;
  /// Its value. Throws if there is no such score.
  double at(std::string_view name) const;
};

/// Gives each report but the first its `differences`. They have intervals where both were
/// resampled alike.
YAWBOX_API void compare_reports(std::vector<Report>& reports);

}  // namespace yawbox
