#include "cli/eval/scores.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "cli/drawing/precision_plot.hpp"
#include "cli/drawing/svg.hpp"
#include "yawbox/io/table.hpp"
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

TextRows score_rows(const Scores& scores, Format format) {
  const auto percent = [format](std::optional<double> value) -> std::string {
    if (format == Format::csv) return value ? io::Digits(100 * *value).string() : "";
    return value ? fixed(100 * *value, 2) : "-";
  };
  TextRows rows = {{"class", "range", "threshold", "ap", "precision", "recall", "truths", "hits",
                    "misses", "false_alarms"}};
  for (const std::size_t slot : display_order(scores)) {
    for (const RangeScores& range : scores.ranges) {
      const ClassEvaluation& own = range.classes[slot];
      const std::int64_t hits = own.hits();
      rows.push_back(
          {scores.class_names[own.label], range.name, io::Digits(own.iou_threshold).string(),
           percent(own.gt_count > 0 ? std::optional(own.average_precision) : std::nullopt),
           percent(share(hits, hits + own.false_alarms)), percent(share(hits, own.gt_count)),
           std::to_string(own.gt_count), std::to_string(hits), std::to_string(own.gt_count - hits),
           std::to_string(own.false_alarms)});
    }
  }
  for (const RangeScores& range : scores.ranges) {
    rows.push_back({"mean", range.name, "", percent(mean_average_precision(range.classes))});
    rows.back().resize(rows.front().size());
  }
  return rows;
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

/// With bands, a panel for each class; without, as few panels as keep the colours apart.
std::vector<PlotPanel> panels_of(const Scores& scores) {
  constexpr std::size_t longest_name = 20;  // leaves room for the threshold in the legend
  std::vector<PlotPanel> panels;
  for (const std::size_t slot : display_order(scores)) {
    const ClassEvaluation& whole = scores.ranges.front().classes[slot];
    if (whole.gt_count == 0) continue;
    const std::string name = Svg::shorten(scores.class_names[whole.label], longest_name) + " at " +
                             io::Digits(whole.iou_threshold).string();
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

void write_scores(const Scores& scores, Format format, io::Output& output) {
  const TextRows rows = score_rows(scores, format);
  if (format == Format::table) {
    output.write("AP, precision and recall in percent: " + scores.method + "\n\n");
    output.write(align_columns(rows, 2));
    return;
  }
  io::CsvWriter csv(output);
  for (const auto& row : rows) {
    for (const std::string& field : row) csv.text(field);
    csv.end_row();
  }
}

std::string plot_scores(const Scores& scores) {
  constexpr std::size_t columns = 4;        // as many as fit a screen
  constexpr std::size_t most_panels = 100;  // nobody reads more, and viewers slow down
  std::vector<PlotPanel> panels = panels_of(scores);
  if (panels.size() > most_panels) {
    note("the plot shows only the first " + std::to_string(most_panels) + " of " +
         std::to_string(panels.size()) + " panels; choose classes with --classes");
    panels.resize(most_panels);
  }
  std::vector<std::vector<PlotPanel>> rows((panels.size() + columns - 1) / columns);
  for (std::size_t k = 0; k < panels.size(); ++k) rows[k / columns].push_back(std::move(panels[k]));
  return draw_precision_plot("AP in percent: " + scores.method, rows);
}

}  // namespace yawbox::tools
