#include "cli/eval/scores.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <tuple>
#include <utility>

#include "cli/drawing/precision_plot.hpp"
#include "cli/drawing/svg.hpp"
#include "cli/eval/sheet.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

/// Positions in each range's `classes`: numbers by value, and then names.
std::vector<std::size_t> display_order(const Scores& scores) {
  const std::vector<ClassEvaluation>& classes = scores.ranges.front().classes;
  const auto key = [&](std::size_t slot) {
    const std::string_view name = scores.class_names[classes[slot].label];
    const double number = io::parse_number(name).value_or(HUGE_VAL);
    return std::tuple(std::isnan(number) ? HUGE_VAL : number, name);
  };
  std::vector<std::size_t> order(classes.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](auto a, auto b) { return key(a) < key(b); });
  return order;
}

std::optional<double> share(std::int64_t part, std::int64_t whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::optional<double> percent(std::optional<double> value) {
  if (!value) return std::nullopt;
  return 100 * *value;
}

std::optional<double> ap_of(const ClassEvaluation& own) {
  if (own.gt_count == 0) return std::nullopt;
  return percent(own.average_precision);
}

constexpr std::pair<const char*, double HitErrors::*> error_columns[] = {
    {"position_error", &HitErrors::position},
    {"size_error", &HitErrors::size},
    {"heading_error", &HitErrors::heading}};

std::optional<double> error_of(const ClassEvaluation& own, double HitErrors::*error) {
  if (!own.errors) return std::nullopt;
  return *own.errors.*error;
}

Sheet sheet_of(const Scores& scores) {
  const int decimals = decimals_of(Unit::percent);
  constexpr int error_decimals = 3;  // millimetres
  Sheet sheet{{"class", "range", "threshold", "ap", "precision", "recall", "truths", "hits",
               "misses", "false_alarms"},
              2};
  for (const auto& [name, error] : error_columns) sheet.columns.emplace_back(name);
  for (const std::size_t slot : display_order(scores)) {
    for (const RangeScores& range : scores.ranges) {
      const ClassEvaluation& own = range.classes[slot];
      const std::int64_t hits = own.hits();
      sheet.rows.push_back({scores.class_names[own.label],
                            range.name,
                            exact(scores.thresholds.at(own.label)),
                            {ap_of(own), decimals},
                            {percent(share(hits, hits + own.false_alarms)), decimals},
                            {percent(share(hits, own.gt_count)), decimals},
                            own.gt_count,
                            hits,
                            own.gt_count - hits,
                            own.false_alarms});
      for (const auto& [name, error] : error_columns)
        sheet.rows.back().emplace_back(error_of(own, error), error_decimals);
    }
  }
  for (const RangeScores& range : scores.ranges) {
    sheet.rows.push_back(
        {"mean", range.name, {}, {percent(mean_average_precision(range.classes)), decimals}});
  }
  return sheet;
}

/// Named as "Car", "Car/30-50m" or "Car/size_error".
std::vector<Figure> figures_of(const Scores& scores) {
  std::vector<Figure> figures;
  const std::vector<std::size_t> order = display_order(scores);
  for (const RangeScores& range : scores.ranges) {
    const std::string band = &range == &scores.ranges.front() ? "" : '/' + range.name;
    figures.push_back({"mean" + band, percent(mean_average_precision(range.classes))});
    for (const std::size_t slot : order) {
      const ClassEvaluation& own = range.classes[slot];
      figures.push_back({scores.class_names[own.label] + band, ap_of(own)});
    }
  }
  for (const std::size_t slot : order) {
    const ClassEvaluation& own = scores.ranges.front().classes[slot];
    for (const auto& [name, error] : error_columns) {
      figures.push_back({scores.class_names[own.label] + '/' + name, error_of(own, error), true});
    }
  }
  return figures;
}

/// The steps whose area is the AP, without those too small to see.
PlotCurve curve_of(const std::string& name, const ClassEvaluation& own) {
  constexpr double least_step = 1e-3;  // a fifth of a pixel
  const auto recall = [&](std::int64_t hits) { return *share(hits, own.gt_count); };
  std::vector<CurvePoint> points = {{recall(own.hits()), 0}};
  for (std::int64_t hits = own.hits(); hits > 0; --hits) {
    const double level = points.back().precision;
    if (own.precision[hits - 1] < level + least_step) continue;
    points.push_back({recall(hits), level});
    points.push_back({recall(hits), own.precision[hits - 1]});
  }
  points.push_back({0, points.back().precision});
  return {name, 100 * own.average_precision, points};
}

std::string curve_name(const Scores& scores, const ClassEvaluation& own) {
  constexpr std::size_t longest_name = 20;  // leaves room for the threshold in the legend
  return Svg::shorten(scores.class_names[own.label], longest_name) + " at " +
         io::Digits(scores.thresholds.at(own.label)).string();
}

/// With bands, a panel for each class; without, as few panels as keep the colours apart.
std::vector<PlotPanel> panels_of(const Scores& scores) {
  std::vector<PlotPanel> panels;
  for (const std::size_t slot : display_order(scores)) {
    const ClassEvaluation& whole = scores.ranges.front().classes[slot];
    if (whole.gt_count == 0) continue;
    const std::string name = curve_name(scores, whole);
    if (scores.ranges.size() == 1) {
      if (panels.empty() || panels.back().curves.size() == curve_colour_count)
        panels.emplace_back();
      panels.back().curves.push_back(curve_of(name, whole));
      continue;
    }
    panels.push_back({name, {}});
    for (const RangeScores& range : scores.ranges) {
      const ClassEvaluation& own = range.classes[slot];
      // A band without truth keeps its place, so that colours mean the same in every panel.
      panels.back().curves.push_back(own.gt_count > 0 ? curve_of(range.name, own)
                                                      : PlotCurve{range.name, std::nullopt, {}});
    }
  }
  return panels;
}

}  // namespace

std::string band_name(const RangeBand& band) {
  const std::string from = io::Digits(band.from).string();
  return std::isinf(band.to) ? from + "m+" : from + '-' + io::Digits(band.to).string() + 'm';
}

Result result_of(Scores scores) {
  Result result;
  result.title = "AP in percent: " + scores.method;
  result.figures = figures_of(scores);
  for (const std::size_t slot : display_order(scores)) {
    const ClassEvaluation& own = scores.ranges.front().classes[slot];
    if (own.gt_count > 0) result.main_curves.push_back(curve_of(curve_name(scores, own), own));
  }
  const auto kept = std::make_shared<const Scores>(std::move(scores));
  result.write = [kept](Format format, io::Output& output) {
    if (format == Format::csv) return sheet_of(*kept).write_csv(output);
    output.write("AP, precision and recall in percent: " + kept->method + "\n\n");
    sheet_of(*kept).write_table(output);
  };
  result.write_json = [kept](JsonWriter& json) {
    json.object([&] {
      json.key("method").text(kept->method);
      sheet_of(*kept).write_json(json.key("scores"));
    });
  };
  result.plot = [kept] { return in_rows(panels_of(*kept)); };
  return result;
}

}  // namespace yawbox::tools
