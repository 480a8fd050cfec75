#include "cli/eval/comparison.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "yawbox/detail/ascii.hpp"

namespace yawbox::tools {
namespace {

/// One figure or curve in every set.
template <class Item>
struct Series {
  const Item* first;
  /// By set; null where one lacks it.
  std::vector<const Item*> items;
};

/// In order of first appearance.
template <class Item>
std::vector<Series<Item>> line_up(const std::vector<Result>& results,
                                  std::vector<Item> Result::*list) {
  std::vector<Series<Item>> all;
  std::map<std::string, std::size_t> positions;
  for (std::size_t set = 0; set < results.size(); ++set) {
    for (const Item& item : results[set].*list) {
      const auto [entry, is_new] = positions.emplace(item.name, all.size());
      if (is_new) all.push_back({&item, std::vector<const Item*>(results.size())});
      all[entry->second].items[set] = &item;
    }
  }
  return all;
}

std::optional<double> value_of(const Figure* figure) {
  return figure != nullptr ? figure->value : std::nullopt;
}

std::optional<double> difference(const Series<Figure>& series, std::size_t set) {
  const auto first = value_of(series.items.front());
  const auto own = value_of(series.items[set]);
  if (!first || !own) return std::nullopt;
  return *own - *first;
}

/// Without the folders that all share, since a legend is narrow.
std::string legend_name(const std::vector<std::string>& names, std::size_t set) {
  const std::string& own = names[set];
  std::size_t start = 0;
  for (std::size_t slash = 0; (slash = own.find('/', start)) < own.size() - 1; start = slash + 1) {
    const auto differs = [&](const std::string& name) {
      return name.compare(0, slash + 1, own, 0, slash + 1) != 0;
    };
    if (std::any_of(names.begin(), names.end(), differs)) break;
  }
  return own.substr(start);
}

}  // namespace

const Figure* find_figure(const Result& result, const std::string& name) {
  for (const Figure& figure : result.figures) {
    if (equal_ignoring_case(figure.name, name)) return &figure;
  }
  return nullptr;
}

Sheet compare_figures(const std::vector<std::string>& names, const std::vector<Result>& results,
                      Unit unit) {
  Sheet sheet{{"score", names.front()}};
  for (std::size_t set = 1; set < names.size(); ++set) {
    sheet.columns.push_back(names[set]);
    sheet.columns.push_back(names.size() == 2 ? "difference"
                                              : "difference_" + std::to_string(set + 1));
  }
  for (const Series<Figure>& series : line_up(results, &Result::figures)) {
    const int decimals = decimals_of(series.first->is_error ? Unit::fraction : unit);
    std::vector<Cell>& row = sheet.rows.emplace_back(1, series.first->name);
    for (std::size_t set = 0; set < names.size(); ++set) {
      row.emplace_back(value_of(series.items[set]), decimals);
      if (set == 0) continue;
      Cell& change = row.emplace_back(difference(series, set), decimals);
      if (change.number > 0) change.text.insert(0, "+");
    }
  }
  return sheet;
}

void write_comparison(const std::vector<std::string>& names, const std::vector<Result>& results,
                      JsonWriter& json) {
  const std::vector<Series<Figure>> all = line_up(results, &Result::figures);
  const auto write_set = [&](std::size_t set) {
    json.key("results").text(names[set]);
    results[set].write_json(json.key("report"));
    if (set == 0) return;
    json.key("differences").object([&] {
      for (const auto& series : all) json.key(series.first->name).number(difference(series, set));
    });
  };
  json.list([&] {
    for (std::size_t set = 0; set < names.size(); ++set) json.object([&] { write_set(set); });
  });
}

std::vector<PlotPanel> compare_curves(const std::vector<std::string>& names,
                                      const std::vector<Result>& results) {
  std::vector<PlotPanel> panels;
  for (const Series<PlotCurve>& series : line_up(results, &Result::main_curves)) {
    PlotPanel& panel = panels.emplace_back(PlotPanel{series.first->name, {}});
    for (std::size_t set = 0; set < names.size(); ++set) {
      const PlotCurve* const own = series.items[set];
      panel.curves.push_back(own != nullptr ? *own : PlotCurve{{}, 0.0, {}});
      panel.curves.back().name = legend_name(names, set);
    }
  }
  return panels;
}

}  // namespace yawbox::tools
