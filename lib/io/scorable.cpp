// Whether two files of boxes can be compared.

#include <algorithm>
#include <vector>

#include "io/columns.hpp"
#include "yawbox/io/box_file.hpp"

namespace yawbox::io {
namespace {

bool is_number(std::string_view text) { return parse_number(text).has_value(); }

bool all_numbers(const TableColumn& column, bool are_numbers) {
  for (std::int64_t row = 0; row < column.size(); ++row) {
    if (is_number(column.text(row)) != are_numbers) return false;
  }
  return true;
}

/// Whether two columns sort their rows into much the same groups, as frames and classes do.
bool group_alike(const TableColumn& a, const TableColumn& b) {
  auto values = Categories::for_frames();
  values.id("");
  const std::vector<std::int32_t> ids[] = {values.ids(a), values.ids(b)};
  std::vector<std::uint8_t> sides(values.names().size());
  for (const int side : {0, 1}) {
    for (const std::int32_t id : ids[side]) sides[id] |= 1U << side;
  }
  const auto count = [&](int bits) {
    return std::count_if(sides.begin() + 1, sides.end(),
                         [bits](int own) { return (own & bits) == bits; });
  };
  const auto groups = static_cast<std::int64_t>(sides.size()) - 1;
  // Numbers that never repeat within a file count its rows.
  const bool repeats = count(1) < a.size() || count(2) < b.size() || !is_number(a.text(0));
  return groups > 1 && repeats && 2 * count(3) >= std::min(count(1), count(2));
}

bool is_settled(const char* ours, const ReadOptions& options) {
  return std::any_of(
      options.columns.begin(), options.columns.end(),
      [ours](const ColumnChoice& choice) { return equal_ignoring_case(choice.name, ours); });
}

[[noreturn]] void fail_pooled(const std::string& path, const std::string& fault,
                              const std::string& ours, const TableColumn& column) {
  throw Error::bad_file(
      path, concat(fault, quote(column.name()), "; give ",
                   detail::mention_choice(ours, column.name()), " to keep them apart, or ",
                   detail::mention_choice(ours, ""), " to take them together"));
}

void check_classes(const BoxFile& file, const ReadOptions& options) {
  if (file.table.labels() != nullptr || is_settled("label", options)) return;
  for (const TableColumn& column : file.table.columns) {
    const detail::ColumnName name(column.name());
    if (!name.place_in(detail::doubtful_label_names) ||
        !detail::is_unknown(column, options.columns))
      continue;
    if (!detail::splits(column, nullptr)) continue;
    fail_pooled(file.path, "has no label column, but its boxes differ in ", "label", column);
  }
}

}  // namespace

void check_same_axes(const BoxFile& a, const BoxFile& b) {
  if (a.uncalibrated == b.uncalibrated || a.table.size() == 0 || b.table.size() == 0) return;
  throw Error::bad_file((a.uncalibrated ? a : b).path,
                        concat("is in the camera's frame, but ", (a.uncalibrated ? b : a).path,
                               " is in the LiDAR's; give ", Error::mention("calibration")));
}

void check_scorable(const BoxFile& truth, const BoxFile& predictions, const ReadOptions& options) {
  check_same_axes(truth, predictions);
  check_classes(truth, options);
  check_classes(predictions, options);
  const BoxTable& a = truth.table;
  const BoxTable& b = predictions.table;
  if (a.size() == 0 || b.size() == 0) return;

  const bool lack_frames =
      a.frames() == nullptr && b.frames() == nullptr && !is_settled("frame", options);
  const bool lack_labels =
      a.labels() == nullptr && b.labels() == nullptr && !is_settled("label", options);
  for (const TableColumn& column : a.columns) {
    const TableColumn* const twin = find_column(b.columns, column.name());
    if (twin == nullptr || !detail::is_unknown(column, options.columns)) continue;
    const auto splits_frames = [&] {
      const std::optional<TableColumn> keys = detail::frame_keys(a.columns, options);
      return detail::splits(column, keys ? &*keys : nullptr);
    };
    const bool may_be_class = lack_labels && all_numbers(column, false) && splits_frames();
    if (!(lack_frames || may_be_class) || !group_alike(column, *twin)) continue;
    const std::string ours = lack_frames ? "frame" : "label";
    fail_pooled(truth.path,
                concat("it and ", predictions.path, " have no ", ours,
                       " column, but both group their boxes by "),
                ours, column);
  }

  if (a.labels() == nullptr || b.labels() == nullptr) return;
  const bool is_numbered = is_number(a.labels()->text(0));
  if (all_numbers(*a.labels(), is_numbered) && all_numbers(*b.labels(), !is_numbered)) {
    throw Error::bad_file(
        (is_numbered ? truth : predictions).path,
        concat(
            "its classes are numbers, but those of ", (is_numbered ? predictions : truth).path,
            " are names, so no box could match; write them alike, or choose another column with ",
            detail::mention_choice("label", "NAME")));
  }
}

}  // namespace yawbox::io
