#include "io/slices.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/columns.hpp"

namespace yawbox::io::detail {
namespace {

std::int32_t band_of(double value, const std::vector<double>& edges) {
  return static_cast<std::int32_t>(std::upper_bound(edges.begin(), edges.end(), value) -
                                   edges.begin());
}

/// The column's numbers in rising order, or none if it has any other text.
std::vector<double> sorted_numbers(const TableColumn& column) {
  std::vector<double> numbers;
  for (std::int64_t row = 0; row < column.size(); ++row) {
    const double number = column.number(row);
    if (!std::isnan(number)) {
      numbers.push_back(number);
    } else if (!column.text(row).empty() && !parse_number(column.text(row))) {
      return {};
    }
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

/// For a measurement, which has too many values to give each a slice. Otherwise none.
std::vector<double> quartiles_of(const std::vector<double>& sorted) {
  constexpr std::size_t most_values = 12;  // levels and grades have fewer
  std::vector<double> values;
  std::unique_copy(sorted.begin(), sorted.end(), std::back_inserter(values));
  if (values.size() <= most_values) return {};
  std::vector<double> edges;
  for (const std::size_t quarter : {1, 2, 3}) {
    const double edge = std::max(sorted[sorted.size() * quarter / 4], values[1]);
    if (edges.empty() || edge > edges.back()) edges.push_back(edge);
  }
  return edges;
}

/// Gives the cells of a column their slices: by band, or else by value.
class Slicer {
 public:
  Slicer(const TableColumn& column, std::vector<double> edges) : edges_(std::move(edges)) {
    const std::string& name = column.name();
    for (std::size_t k = 0; k < edges_.size(); ++k) {
      const std::string edge = Digits(edges_[k]).string();
      names.push_back(k == 0 ? concat(name, '<', edge)
                             : concat(Digits(edges_[k - 1]).view(), "<=", name, '<', edge));
    }
    if (!edges_.empty()) names.push_back(concat(name, ">=", Digits(edges_.back()).view()));

    auto found = Categories::for_frames();
    for (std::int64_t row = 0; row < column.size(); ++row) {
      if (!is_banded(column, row)) found.id(column.text(row));
    }
    constexpr std::size_t most_slices = 1000;
    if (found.names().size() + names.size() > most_slices) {
      throw Error(concat(Error::mention("slices"), " names ", quote(name),
                         ", which makes more than the limit of ", most_slices, " slices"));
    }
    std::vector<std::string> sorted = found.names();
    std::sort(sorted.begin(), sorted.end(), is_listed_before);
    for (const std::string& value : sorted) {
      values_.id(value);
      names.push_back(concat(name, '=', value));
    }
  }

  /// Past the names for a value that the truth does not have.
  std::int32_t slice_of(const TableColumn& column, std::int64_t row) {
    if (is_banded(column, row)) return band_of(column.number(row), edges_);
    return static_cast<std::int32_t>(edges_.empty() ? 0 : edges_.size() + 1) +
           values_.id(column.text(row));
  }

  std::vector<std::string> names;

 private:
  bool is_banded(const TableColumn& column, std::int64_t row) const {
    return !edges_.empty() && !std::isnan(column.number(row));
  }

  std::vector<double> edges_;
  Categories values_ = Categories::for_frames();
};

/// One of the box's seven numbers.
std::optional<TableColumn> box_column(const BoxTable& table, const std::string& name) {
  int col = 0;
  for (const char* own : {"x", "y", "z", "dx", "dy", "dz", "yaw"}) {
    if (ColumnName(name).place_in(usual_names(own))) {
      std::vector<double> values(table.size());
      for (std::int64_t row = 0; row < table.size(); ++row) values[row] = table.boxes()(row, col);
      return TableColumn(name, values);
    }
    ++col;
  }
  return std::nullopt;
}

std::vector<double> edges_for(const TableColumn& column, const SliceColumn& choice,
                              const BoxTable& table) {
  const std::vector<double> numbers = sorted_numbers(column);
  const auto& edges = choice.edges;
  if (edges.empty()) {
    const auto drives = drive_columns(table.columns, table.choices);
    const bool is_name =
        std::count(drives.begin(), drives.end(), find_column(table.columns, column.name())) > 0;
    return is_name ? edges : quartiles_of(numbers);
  }
  const auto is_finite = [](double edge) { return std::isfinite(edge); };
  const bool rise =
      std::all_of(edges.begin(), edges.end(), is_finite) &&
      std::adjacent_find(edges.begin(), edges.end(), std::greater_equal<>()) == edges.end();
  if (rise && !numbers.empty()) return edges;
  throw Error(concat(Error::mention("slices"), " has edges for ", quote(choice.name),
                     rise ? ", which does not hold numbers" : " that do not rise"));
}

}  // namespace

Slices slices_by_range(const BoxSet& truth, const BoxSet& found, const std::vector<double>& edges) {
  Slices slices{true};
  std::string from = "0";
  for (const double edge : edges) {
    slices.names.push_back(concat(from, '-', Digits(edge).view(), 'm'));
    from = Digits(edge).string();
  }
  slices.names.push_back(from + "m+");

  constexpr double sensor_reach = 300;  // metres; few LiDARs see further, and none most boxes there
  std::int64_t far = 0;
  for (const BoxSet* set : {&truth, &found}) {
    const View<const double> boxes = set->boxes();
    for (std::int64_t row = 0; row < boxes.rows(); ++row) {
      const double range = std::hypot(boxes(row, 0), boxes(row, 1));
      (set == &truth ? slices.of_truth : slices.of_preds).push_back(band_of(range, edges));
      far += set == &truth && range > std::max(sensor_reach, 2 * edges.back());
    }
  }
  if (2 * far <= truth.boxes().rows()) return slices;
  throw Error::bad_file(truth.file.path,
                        "most boxes lie hundreds of metres from the origin, as on a map, but " +
                            Error::mention("ranges") + " needs them in the sensor's frame");
}

Slices slices_by_column(const BoxSets& all, const BoxSet& found, const SliceColumn& choice) {
  const BoxSet& truth = all.truth();
  const BoxTable& table = truth.file.table;
  const std::optional<TableColumn> of_boxes = box_column(table, choice.name);
  const TableColumn* const named = find_column(table.columns, choice.name);
  if (named == nullptr && !of_boxes) {
    std::vector<std::string> known;
    for (const TableColumn& own : table.columns) known.push_back(quote(own.name()) + ", ");
    throw Error::bad_file(truth.file.path, concat("has no column ", quote(choice.name), " for ",
                                                  Error::mention("slices"), "; it has ",
                                                  join(known, ""), "and the box's x to yaw"));
  }
  const TableColumn* const column = named != nullptr ? named : &*of_boxes;
  Slicer slicer(*column, edges_for(*column, choice, table));
  Slices slices{false, slicer.names};
  std::vector<std::int32_t> of_frames(all.frame_names.size(), -1);
  std::vector<std::int32_t> first_rows(of_frames);
  bool is_of_frames = true;
  for (std::int32_t row = 0; row < table.size(); ++row) {
    const std::int32_t frame = truth.frames[row];
    of_frames[frame] = slices.of_truth.emplace_back(slicer.slice_of(*column, row));
    if (first_rows[frame] < 0) first_rows[frame] = row;
    is_of_frames = is_of_frames && column->text(row) == column->text(first_rows[frame]);
  }

  if (named == nullptr) {
    const TableColumn own = box_column(found.file.table, choice.name).value();
    for (std::int64_t row = 0; row < own.size(); ++row)
      slices.of_preds.push_back(slicer.slice_of(own, row));
    return slices;
  }
  // What tells of whole frames, as the weather does, tells of their false positives too.
  slices.of_preds.assign(found.frames.size(), -1);
  const TableColumn* const own = find_column(found.file.table.columns, choice.name);
  for (std::size_t row = 0; is_of_frames && row < found.frames.size(); ++row) {
    std::int32_t& slice = slices.of_preds[row];
    slice = of_frames[found.frames[row]];
    if (slice < 0 && own != nullptr) slice = slicer.slice_of(*own, static_cast<std::int64_t>(row));
  }
  return slices;
}

}  // namespace yawbox::io::detail
