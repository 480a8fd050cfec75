// Finds a table's clock, and reads it.

#include <cmath>
#include <cstring>
#include <ctime>
#include <tuple>
#include <utility>

#include "io/columns.hpp"

namespace yawbox::io::detail {
namespace {

/// How many of each make a second. Of two that end alike, the longer comes first.
constexpr std::pair<std::string_view, double> time_units[] = {
    {"nanoseconds", 1e9}, {"nanosec", 1e9},      {"nanos", 1e9},  {"nsecs", 1e9}, {"nsec", 1e9},
    {"ns", 1e9},          {"microseconds", 1e6}, {"micros", 1e6}, {"usec", 1e6},  {"us", 1e6},
    {"µs", 1e6},          {"milliseconds", 1e3}, {"millis", 1e3}, {"msec", 1e3},  {"ms", 1e3},
    {"seconds", 1},       {"secs", 1},           {"sec", 1}};

/// A name such as `timestampMs`, `time (s)` or `nanosec`, taken apart.
struct TimeName {
  explicit TimeName(const ColumnName& name)
      : stem(name.key),
        ticks(name.unit.empty()  ? 0
              : name.unit == "s" ? 1
                                 : NAN) {
    for (const auto& [unit, count] : time_units) {
      const std::size_t start = stem.size() - std::min(stem.size(), unit.size());
      const bool ends_stem = name.unit.empty() && std::string_view(stem).substr(start) == unit;
      if (!ends_stem && unit != name.unit) continue;
      if (ends_stem) stem.erase(start);
      ticks = count;
      return;
    }
  }

  /// Among the usual names, of which a bare `sec` is the last.
  std::optional<std::size_t> place() const {
    return stem.empty() && ticks > 0 ? std::optional(usual_names("time").size())
                                     : ColumnName(stem).place_in(usual_names("time"));
  }

  std::string stem;
  /// In a second: 0 without a unit, and NaN for an unknown one.
  double ticks;
};

/// A number, or a date and a time of day as seconds since 1970. A time zone is passed over.
double value_at(const TableColumn& column, std::int64_t row) {
  if (const double number = column.number(row); !std::isnan(number)) return number;
  std::string text = column.text(row);
  std::replace(text.begin(), text.end(), 'T', ' ');
  std::tm date{};
  const char* const rest = ::strptime(text.c_str(), "%Y-%m-%d %H:%M:%S", &date);
  if (rest == nullptr) return NAN;
  const std::string_view fraction(rest, std::strspn(rest, ".0123456789"));
  return static_cast<double>(::timegm(&date)) + parse_number(fraction).value_or(0);
}

/// Lower for a likelier clock: one that runs, has a usual name, and counts from 1970.
using ClockRank = std::tuple<bool, bool, bool, std::size_t, double>;

std::optional<ClockRank> rank_as_clock(const TableColumn& column, const TableColumn* frames) {
  const TimeName name{ColumnName(column.name())};
  const std::optional<std::size_t> place = name.place();
  if (!place && name.stem.find("time") == std::string::npos &&
      name.stem.find("stamp") == std::string::npos)
    return std::nullopt;
  const std::int64_t end = column.size() - 1;
  const double first = value_at(column, 0);
  const double last = value_at(column, end);
  const bool is_stamp = !std::isnan(stamp_of(first));
  // An `inference_time` is no clock, nor a bare `nanosec`, nor a `t` that repeats the frame's
  // number.
  const bool counts_frames = name.ticks == 0 && frames != nullptr && last == std::floor(last) &&
                             first == frames->number(0) && last == frames->number(end);
  // Times that cannot be read are an error later on, unlike words such as "night".
  const bool holds_words =
      std::isnan(first) && std::isnan(last) && column.text(0).find_first_of("0123456789") != 0;
  if (holds_words ||
      (!is_stamp && (!place || counts_frames || (name.stem.empty() && name.ticks > 1))))
    return std::nullopt;
  return ClockRank{first == last && name.ticks != 1, !place, !is_stamp, place.value_or(0),
                   name.ticks};
}

}  // namespace

bool names_time(const ColumnName& name) { return TimeName(name).place().has_value(); }

double stamp_of(double number) {
  constexpr double earliest = 1e9;  // 2001
  constexpr double latest = 4e9;    // 2096
  // So many digits can be nothing else, so they may count from another day, as Argoverse's do.
  constexpr double least_nanoseconds = 1e17;
  for (const double ticks : {1.0, 1e3, 1e6, 1e9}) {
    if (number >= std::min(earliest * ticks, least_nanoseconds) && number < latest * ticks)
      return number / ticks;
  }
  return NAN;
}

Clock::Clock(const TableColumns& columns, const Choices& choices) {
  const ColumnNames names = names_of(columns);
  const Source stated = find_source("time", names, choices);
  // A time that was made the frame is a time all the same.
  const TableColumn* const frames =
      find_source("frame", names, choices).choice ? nullptr : find_column(columns, "frame");
  const auto is_free = [&](std::size_t k) {
    return columns[k].size() > 0 && !is_chosen(names[k], choices, " other ");
  };
  ClockRank best;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (!is_free(k)) continue;
    const std::optional<ClockRank> rank = rank_as_clock(columns[k], frames);
    const bool is_best = rank && (column_ == nullptr || *rank < best);
    if (stated.choice ? stated.columns != std::vector{k} : !is_best) continue;
    best = rank.value_or(best);
    column_ = &columns[k];
  }
  if (column_ == nullptr) return;

  const TimeName name{ColumnName(column_->name())};
  ticks_per_second_ = name.ticks;
  const auto is_whole = [](double number) { return number == std::floor(number); };
  const std::int64_t end = column_->size() - 1;
  if (name.ticks > 1 || !is_whole(column_->number(0)) || !is_whole(column_->number(end))) return;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const TimeName other(names[k]);
    if (!is_free(k) || other.stem != name.stem ||
        !(other.ticks > 1 && columns[k].number(end) < other.ticks))
      continue;
    fractions_ = &columns[k];
    fractions_per_second_ = other.ticks;
  }
}

std::vector<const TableColumn*> Clock::parts() const {
  return fractions_ != nullptr ? std::vector{column_, fractions_} : std::vector{column_};
}

double Clock::time(std::int64_t row) const {
  double time = value_at(*column_, row);
  if (ticks_per_second_ != 0) {
    time /= ticks_per_second_;
  } else if (const double stamp = stamp_of(time); !std::isnan(stamp)) {
    time = stamp;
  }
  if (fractions_ != nullptr) time += fractions_->number(row) / fractions_per_second_;
  return std::isfinite(time) ? time : NAN;
}

std::string Clock::problem(std::int64_t row) const {
  if (std::isnan(ticks_per_second_))
    return quote(column_->name()) + " has an unknown unit; those of time are s, ms, us and ns";
  const TableColumn& column =
      fractions_ != nullptr && std::isfinite(column_->number(row)) ? *fractions_ : *column_;
  return number_problem(column.name(), column.text(row));
}

}  // namespace yawbox::io::detail
