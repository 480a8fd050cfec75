// Finds a table's clock, and reads it.

#include <cmath>
#include <utility>

#include "io/columns.hpp"

namespace yawbox::io::detail {
namespace {

/// How many of each make a second.
constexpr std::pair<std::string_view, double> time_units[] = {
    {"s", 1},    {"sec", 1},  {"secs", 1},     {"seconds", 1}, {"ms", 1e3},   {"millis", 1e3},
    {"us", 1e6}, {"µs", 1e6}, {"micros", 1e6}, {"ns", 1e9},    {"nanos", 1e9}};

bool ends_with_any(std::string_view key, std::initializer_list<std::string_view> ends) {
  return std::any_of(ends.begin(), ends.end(), [key](std::string_view end) {
    return key.size() >= end.size() && key.substr(key.size() - end.size()) == end;
  });
}

bool holds_nanoseconds(const ColumnName& name) {
  return ends_with_any(name.key, {"nsec", "nsecs", "nanosec"});
}

/// Lower for a likelier clock. Beside the usual names, any that speaks of time will do for numbers
/// that count from 1970, which `inference_time` does not.
std::optional<std::size_t> rank_as_clock(const ColumnName& name, double first) {
  if (std::isnan(first) || holds_nanoseconds(name)) return std::nullopt;
  if (const auto place = name.place_in(usual_names("time"))) return place;
  const bool speaks_of_time =
      name.key.find("time") != std::string::npos || name.key.find("stamp") != std::string::npos;
  return speaks_of_time && !std::isnan(stamp_of(first)) ? std::optional(usual_names("time").size())
                                                        : std::nullopt;
}

}  // namespace

double stamp_of(double number) {
  constexpr double earliest = 1e9;  // 2001
  constexpr double latest = 4e9;    // 2096
  for (const double ticks : {1.0, 1e3, 1e6, 1e9}) {
    if (number >= earliest * ticks && number < latest * ticks) return number / ticks;
  }
  return NAN;
}

Clock::Clock(const TableColumns& columns, const Choices& choices) {
  const ColumnNames names = names_of(columns);
  const Source stated = find_source("time", names, choices);
  std::size_t best = SIZE_MAX;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (columns[k].size() == 0 || is_chosen(names[k], choices, " other ")) continue;
    if (holds_nanoseconds(names[k])) nanoseconds_ = &columns[k];
    const auto rank = rank_as_clock(names[k], columns[k].number(0));
    if (stated.choice ? stated.columns != std::vector{k} : rank.value_or(SIZE_MAX) >= best)
      continue;
    best = rank.value_or(0);
    column_ = &columns[k];
  }
  if (column_ == nullptr) return;

  const ColumnName name(column_->name());
  if (!ends_with_any(name.key + name.unit, {"sec", "secs"}) || nanoseconds_ == column_)
    nanoseconds_ = nullptr;
  if (!name.unit.empty()) ticks_per_second_ = NAN;
  for (const auto& [unit, ticks] : time_units) {
    if (unit == name.unit) ticks_per_second_ = ticks;
  }
}

std::vector<const TableColumn*> Clock::parts() const {
  return nanoseconds_ != nullptr ? std::vector{column_, nanoseconds_} : std::vector{column_};
}

double Clock::time(std::int64_t row) const {
  constexpr double nanosecond = 1e-9;
  double time = column_->number(row);
  if (ticks_per_second_ != 0) {
    time /= ticks_per_second_;
  } else if (const double stamp = stamp_of(time); !std::isnan(stamp)) {
    time = stamp;
  }
  if (nanoseconds_ != nullptr) time += nanosecond * nanoseconds_->number(row);
  return std::isfinite(time) ? time : NAN;
}

std::string Clock::problem(std::int64_t row) const {
  if (std::isnan(ticks_per_second_))
    return quote(column_->name()) + " has an unknown unit; those of time are s, ms, us and ns";
  const TableColumn& column =
      nanoseconds_ != nullptr && std::isfinite(column_->number(row)) ? *nanoseconds_ : *column_;
  return number_problem(column.name(), column.text(row));
}

}  // namespace yawbox::io::detail
