#include "io/columns/named_table.hpp"

#include <algorithm>
#include <utility>

#include "yawbox/io/text.hpp"

namespace yawbox::io::detail {
namespace {

/// How many of each make a metre.
constexpr std::pair<std::string_view, double> length_units[] = {
    {"", 1},     {"m", 1},     {"meter", 1},  {"meters", 1},      {"metre", 1},      {"metres", 1},
    {"cm", 100}, {"mm", 1000}, {"km", 0.001}, {"ft", 1 / 0.3048}, {"in", 1 / 0.0254}};

}  // namespace

TableHeader find_named_header(const Cursor& cursor, const Names& required, const Reading& reading) {
  return find_header(cursor, required, [&](const std::vector<std::string>& fields) {
    const ColumnNames names(fields.begin(), fields.end());
    const auto has = [&](std::string_view ours) {
      const Source source = find_source(ours, names, reading.options.columns);
      // Columns are chosen by number where there is no header, so a number is no name.
      return !source.columns.empty() && !parse_number(fields[source.columns[0]]);
    };
    Names lacking;
    for (const std::string_view ours : required) {
      if (ours == "yaw" && has("qw") && has("qx") && has("qy") && has("qz")) continue;
      if (!has(ours)) lacking.push_back(ours);
    }
    return lacking;
  });
}

std::vector<std::string> name_numbers(TableHeader& header, const Names& numbers, Reading& reading) {
  const ColumnNames names(header.names.begin(), header.names.end());
  std::vector<Source> sources;
  for (const std::string_view ours : numbers) {
    const std::vector<ColumnChoice> none;
    const Source& source = sources.emplace_back(
        find_source(ours, names, header.is_absent() ? none : reading.options.columns));
    if (source.rival) {
      const std::string& first = names[source.columns[0]].text;
      header.start.fail(
          ("both " + quote(first) + " and " + quote(names[*source.rival].text) + " may be ")
              .append(ours)
              .append("; say which, as in --columns ")
              .append(ours)
              .append("=")
              .append(first));
    }
    if (source.choice) reading.used_columns[*source.choice] = true;
    if (!source.choice && !source.columns.empty()) continue;
    for (std::string& name : header.names) {
      if (equal_ignoring_case(name, ours)) name = set_aside(name, names);
    }
  }
  std::vector<std::string> units(numbers.size());
  std::vector<bool> is_taken(names.size());
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    for (const std::size_t column : sources[k].columns) {
      if (is_taken[column])
        header.start.fail("--columns takes " + quote(names[column].text) + " twice");
      is_taken[column] = true;
      header.names[column] = numbers[k];
      units[k] = names[column].unit;
    }
  }
  return units;
}

bool name_fields(TableHeader& header, const Names& usual, Reading& reading) {
  const ColumnNames numbers(header.names.begin(), header.names.end());
  // The choices by number describe one layout, which a file has either whole or not at all.
  std::vector<ColumnChoice> choices = reading.options.columns;
  const auto is_beyond = [&](const ColumnChoice& choice) {
    return std::any_of(choice.sources.begin(), choice.sources.end(),
                       [&](const std::string& source) {
                         return parse_number(source) > static_cast<double>(numbers.size());
                       });
  };
  if (std::any_of(choices.begin(), choices.end(), is_beyond)) choices.clear();

  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const bool is_usual = k < usual.size() && !find_source(usual[k], numbers, choices).choice &&
                          !is_chosen(numbers[k], choices);
    header.names[k] = is_usual ? std::string(usual[k]) : "field_" + numbers[k].text;
  }
  bool is_stated = false;
  for (const ColumnChoice& choice : choices) {
    const Source source = find_source(choice.name, numbers, choices);
    if (!source.choice || source.columns.size() > 1 || choice.name == "other") continue;
    reading.used_columns[*source.choice] = true;
    is_stated |= !source.columns.empty() || choice.name != "frame";
    for (const std::size_t column : source.columns) header.names[column] = choice.name;
  }
  return is_stated;
}

RowRules row_rules(const TableHeader& header, std::size_t first_optional) {
  const ColumnName first(header.names.front());
  const bool is_ours = first.key.empty() || first.key == "index" ||
                       !usual_names(first.key).empty() || first.place_in(usual_names("label")) ||
                       first.place_in(usual_names("frame")) || first.place_in(time_names);
  return {first_optional, !is_ours};
}

void convert_lengths(std::vector<double>& values, std::size_t width, std::size_t first,
                     const std::vector<std::string>& units, const TableHeader& header) {
  for (std::size_t k = first; k < first + 3; ++k) {
    const auto* const unit =
        std::find_if(std::begin(length_units), std::end(length_units),
                     [&](const auto& known) { return known.first == units[k]; });
    if (unit == std::end(length_units)) {
      header.start.fail("the header gives a length in " + quote(units[k]) +
                        ", but the units are m, cm, mm, km, ft and in");
    }
    if (unit->second == 1) continue;
    for (std::size_t at = k; at < values.size(); at += width) values[at] /= unit->second;
  }
}

}  // namespace yawbox::io::detail
