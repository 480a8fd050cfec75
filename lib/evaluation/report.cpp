// Each benchmark's results as a `Report`.

#include "yawbox/report.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <map>
#include <utility>

#include "evaluation/nuscenes_boxes.hpp"
#include "evaluation/waymo_matching.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/error.hpp"
#include "yawbox/kitti.hpp"
#include "yawbox/names.hpp"
#include "yawbox/nuscenes_tracking.hpp"
#include "yawbox/waymo.hpp"

namespace yawbox {
namespace {

using detail::concat;
using Row = std::vector<ScoreTable::Cell>;

/// A curve that is given as precisions at equal steps of recall, from 0 to 1.
template <class Precisions>
PrecisionCurve evenly_sampled(std::string name, double score, const Precisions& precisions) {
  PrecisionCurve curve{std::move(name), score};
  const auto steps = static_cast<double>(precisions.size() - 1);
  for (const double precision : precisions) {
    curve.points.push_back({static_cast<double>(curve.points.size()) / steps, precision});
  }
  return curve;
}

void put_first(const std::string& name, std::vector<Score>& scores) {
  std::stable_partition(scores.begin(), scores.end(),
                        [&](const Score& score) { return score.name == name; });
}

/// The box that a mistake names.
template <class Object>
const Object& mistaken(const std::vector<Object>& boxes, std::int32_t row) {
  if (static_cast<std::size_t>(row) < boxes.size()) return boxes[row];
  throw Error(concat("report_of: these are not the boxes that were scored, which had a row ", row));
}

/// R40 at the official overlaps. A class that is never detected has them too, without values.
void add_kitti_scores(const KittiClassReport& own, std::vector<Score>& scores) {
  for (const KittiMetric metric :
       {KittiMetric::box3d, KittiMetric::bev, KittiMetric::bbox, KittiMetric::aos}) {
    const auto found = std::find_if(own.scores.begin(), own.scores.end(), [&](const auto& each) {
      return each.is_official && each.metric == metric;
    });
    for (std::size_t level = 0; level < kitti_difficulties.size(); ++level) {
      Score& score = scores.emplace_back(
          Score{concat(own.name, '/', metric_name(metric), '/', kitti_difficulties[level]), NAN});
      if (found == own.scores.end()) continue;
      score.value = found->curves[level].r40;
      score.resampled = found->curves[level].resampled_r40;
    }
  }
}

void add_kitti_rows(const KittiClassReport& own, ScoreTable& table) {
  for (const KittiScore& score : own.scores) {
    ScoreTable::Cell overlap = score.min_overlap;
    if (std::isnan(score.min_overlap)) overlap = score.is_official ? "higher" : "lower";
    for (const std::int64_t points : {40, 11}) {
      Row& row = table.rows.emplace_back(Row{own.name, metric_name(score.metric), overlap, points});
      for (const KittiCurve& curve : score.curves) {
        row.emplace_back(points == 40 ? curve.r40 : curve.r11);
      }
    }
  }
}

void add_kitti_curves(const KittiClassReport& own, Report& report) {
  constexpr int moderate = 1;  // the difficulty by which the benchmark ranks
  for (const KittiScore& score : own.scores) {
    if (!score.is_official) continue;
    char overlap[8] = {};
    std::to_chars(overlap, std::end(overlap) - 1, score.min_overlap, std::chars_format::fixed, 2);
    Chart& chart = report.charts.emplace_back(
        Chart{concat(own.name, ", ", metric_name(score.metric), " at ", overlap), {}, own.name});
    for (std::size_t level = 0; level < score.curves.size(); ++level) {
      const KittiCurve& curve = score.curves[level];
      chart.curves.push_back(evenly_sampled(kitti_difficulties[level], curve.r40, curve.precision));
    }
    if (score.metric == KittiMetric::aos) {
      chart.y_name = "orientation similarity";
    } else {
      report.curves.emplace_back(chart.curves[moderate]).name = chart.title + ", moderate";
    }
  }
}

constexpr std::array<const char*, 4> nuscenes_distance_names = {"0.5m", "1m", "2m", "4m"};

ScoreTable nuscenes_table(const NuScenesReport& scored) {
  constexpr int decimals = 4;
  ScoreTable table{{{"class"}, {"ap", decimals}}};
  for (const char* name : nuscenes_distance_names) {
    table.columns.push_back({concat("ap_", name), decimals});
  }
  for (const char* name : nuscenes_errors) table.columns.push_back({name, decimals});
  table.columns.insert(table.columns.end(), {{"truths"}, {"predictions"}});
  for (std::size_t label = 0; label < scored.classes.size(); ++label) {
    const NuScenesClassReport& own = scored.classes[label];
    Row& row = table.rows.emplace_back(Row{nuscenes_classes[label], own.mean_ap});
    row.insert(row.end(), own.ap.begin(), own.ap.end());
    row.insert(row.end(), own.errors.begin(), own.errors.end());
    row.insert(row.end(), {own.truths, own.predictions});
  }
  Row& mean = table.rows.emplace_back(Row{"mean", scored.mean_ap});
  mean.resize(mean.size() + nuscenes_distances.size());
  mean.insert(mean.end(), scored.errors.begin(), scored.errors.end());
  table.rows.push_back({"NDS", scored.nds});
  return table;
}

MistakeList nuscenes_mistakes(const std::vector<Mistake>& mistakes, const NuScenesTruth& truth,
                              const std::vector<NuScenesBox>& predictions) {
  namespace rules = evaluation::nuscenes;
  if (mistakes.empty()) return {{}, {}, {}, /*by_distance=*/true};
  MistakeList list = rules::empty_mistakes(truth.samples);
  const auto of_truth = rules::places_in_samples(truth.boxes, truth.samples);
  const auto of_predictions = rules::places_in_samples(predictions, truth.samples);
  list.boxes.reserve(mistakes.size());
  for (const auto [is_miss, row, closest] : mistakes) {
    const NuScenesBox& own = mistaken(is_miss ? truth.boxes : predictions, row);
    list.boxes.push_back({is_miss, 0, own.sample, own.label,
                          (is_miss ? of_truth : of_predictions)[row], closest, own.score, own.box});
  }
  return list;
}

/// The part of the scene that all of Waymo's boxes take part in.
constexpr std::string_view everywhere = "all";

/// Each type, and then the mean. The scores of the parts go after those of the whole.
void add_waymo_scores(const WaymoReport& scored, Report& report) {
  constexpr int decimals = 4;
  report.table.columns = {{"type"},          {"part"},          {"level"}, {"ap", decimals},
                          {"aph", decimals}, {"apl", decimals}, {"group"}, {"hits"},
                          {"misses"},        {"false_alarms"}};
  std::vector<Score> of_parts;
  const auto add = [&](const char* type, const auto& line) -> Row& {
    const auto add_score = [&](const char* score, double value) {
      const std::string name = concat(type, "/L", line.level, '/', score);
      if (line.part == everywhere) return report.scores.push_back({name, value});
      of_parts.push_back({name + '/' + line.part, value});
    };
    const auto [ap, aph, apl] = line.scores;
    if (scored.mode == WaymoMode::let) add_score("apl", apl);
    add_score("ap", ap);
    add_score("aph", aph);
    return report.table.rows.emplace_back(
        Row{type, line.part, std::int64_t{line.level}, double{ap}, double{aph}, double{apl}});
  };
  for (int type = 1; type < static_cast<int>(waymo_types.size()); ++type) {
    for (const WaymoGroup& group : scored.groups) {
      if (group.type != type) continue;
      const WaymoCounts& all = group.counts.front();
      Row& row = add(waymo_types[type], group);
      row.insert(row.end(), {group.name, all.hits, all.misses, all.false_alarms});
    }
  }
  for (const WaymoMean& mean : scored.means) add("mean", mean);
  report.scores.insert(report.scores.end(), of_parts.begin(), of_parts.end());
  put_first(scored.mode == WaymoMode::let ? "mean/L2/apl" : "mean/L2/aph", report.scores);
}

void add_waymo_curves(const WaymoReport& scored, Report& report) {
  std::map<std::pair<int, int>, Chart> charts;
  for (const WaymoGroup& group : scored.groups) {
    Chart& chart = charts[{group.level, group.type}];
    chart.title = concat(waymo_types.at(group.type), ", AP at level ", group.level);
    const bool has_truth = group.counts[0].hits + group.counts[0].misses > 0;
    PrecisionCurve& curve =
        chart.curves.emplace_back(PrecisionCurve{group.part, has_truth ? group.scores.ap : NAN});
    for (const auto [recall, precision] : group.curve) curve.points.push_back({recall, precision});
    if (group.part == everywhere && group.level == 2) {
      report.curves.emplace_back(curve).name = chart.title;
    }
  }
  for (auto& [key, chart] : charts) report.charts.push_back(std::move(chart));
}

MistakeList waymo_mistakes(const std::vector<Mistake>& mistakes, const WaymoObjects& truth,
                           const WaymoObjects& predictions) {
  MistakeList list;
  list.has_levels = true;
  if (mistakes.empty()) return list;
  list.labels.assign(waymo_types.begin(), waymo_types.end());
  std::map<std::string, std::int32_t> known;
  const auto number_frames = [&](const WaymoObjects& side) {
    std::vector<std::int32_t> numbers;
    for (const WaymoFrame& frame : side.frames) {
      const auto [entry, is_new] = known.emplace(waymo_frame_name(frame), known.size());
      if (is_new) list.frames.push_back(entry->first);
      numbers.push_back(entry->second);
    }
    return numbers;
  };
  const std::vector<std::int32_t> of_truth = number_frames(truth);
  const std::vector<std::int32_t> of_predictions = number_frames(predictions);
  list.boxes.reserve(mistakes.size());
  for (const auto [is_miss, row, closest] : mistakes) {
    const WaymoObject& own = mistaken((is_miss ? truth : predictions).objects, row);
    list.boxes.push_back({is_miss, static_cast<std::uint8_t>(is_miss ? waymo_level(own) : 0),
                          (is_miss ? of_truth : of_predictions).at(own.frame), own.type, row,
                          closest, own.score, own.box});
  }
  return list;
}

}  // namespace

Report report_of(const KittiReport& scored, const std::vector<std::string>& classes) {
  Report report;
  report.method = detail::counted(scored.frames, "frame");
  report.title = "KITTI AP R40 in percent, on " + report.method;
  report.resampling = scored.resampling;
  report.resampled_unit = "frame";
  report.table.columns = {{"class"}, {"metric"}, {"min_overlap", 2}, {"recall_points"}};
  for (const char* level : kitti_difficulties) report.table.columns.push_back({level, 2});
  const std::vector<KittiClassReport> chosen = kitti_classes_and_mean(scored, classes);
  for (const KittiClassReport& own : chosen) {
    add_kitti_scores(own, report.scores);
    add_kitti_rows(own, report.table);
    if (&own != &chosen.back()) add_kitti_curves(own, report);
  }
  put_first("mean/3d/moderate", report.scores);

  const auto is_left_out = [&](std::string_view name) {
    const auto is_it = [&](const auto& own) { return equal_ignoring_case(own.name, name); };
    return std::any_of(scored.classes.begin(), scored.classes.end(), is_it) &&
           std::none_of(chosen.begin(), chosen.end(), is_it);
  };
  for (const std::string& note : scored.notes) {
    if (!is_left_out(note.substr(0, note.find(':')))) report.notes.push_back(note);
  }
  report.mistakes = scored.mistakes;
  std::vector<MistakenBox>& boxes = report.mistakes.boxes;
  const auto is_of_other = [&](const MistakenBox& own) {
    return is_left_out(scored.mistakes.labels.at(own.label));
  };
  boxes.erase(std::remove_if(boxes.begin(), boxes.end(), is_of_other), boxes.end());
  return report;
}

Report report_of(const NuScenesReport& scored, const NuScenesTruth& truth,
                 const std::vector<NuScenesBox>& predictions, const std::string& split) {
  Report report;
  report.method = split + ", " + detail::counted(truth.samples.size(), "frame");
  report.title = "nuScenes detection, from 0 to 1: " + report.method;
  report.scores = {{"NDS", scored.nds}, {"mAP", scored.mean_ap}};
  for (std::size_t k = 0; k < scored.errors.size(); ++k) {
    report.scores.push_back({nuscenes_errors[k], scored.errors[k], true});
  }
  for (std::size_t label = 0; label < scored.classes.size(); ++label) {
    const NuScenesClassReport& own = scored.classes[label];
    report.scores.push_back({nuscenes_classes[label], own.mean_ap});
    if (own.truths == 0) continue;
    Chart& chart = report.charts.emplace_back(Chart{nuscenes_classes[label]});
    for (std::size_t d = 0; d < nuscenes_distances.size(); ++d) {
      chart.curves.push_back(
          evenly_sampled(nuscenes_distance_names[d], own.ap[d], own.precision[d]));
    }
    PrecisionCurve& curve = report.curves.emplace_back(chart.curves[nuscenes_error_distance]);
    curve.name = chart.title + " at " + curve.name;
  }
  report.table = nuscenes_table(scored);
  report.mistakes = nuscenes_mistakes(scored.mistakes, truth, predictions);
  report.notes = scored.notes;
  return report;
}

Report report_of(const NuScenesTrackReport& scored, const NuScenesTruth& truth,
                 const std::string& split) {
  Report report;
  report.method = split + ", " + detail::counted(truth.samples.size(), "frame");
  report.title = "nuScenes tracking: " + report.method;
  report.axes = {"recall", "MOTAR"};
  report.table.columns = {{"class"}};
  for (std::size_t k = 0; k < scored.metrics.size(); ++k) {
    const auto [name, better, is_count] = nuscenes_track_metrics[k];
    const int decimals = is_count ? 0 : 4;
    report.table.columns.push_back({name, decimals});
    if (better == NuScenesTrackMetric::neither) continue;
    report.scores.push_back(
        {name, scored.metrics[k], better == NuScenesTrackMetric::lower, decimals});
  }
  const auto add_row = [&](const char* name, const auto& metrics) {
    Row& row = report.table.rows.emplace_back(Row{name});
    row.insert(row.end(), metrics.begin(), metrics.end());
  };
  for (std::size_t k = 0; k < scored.classes.size(); ++k) {
    const char* const name = nuscenes_classes[nuscenes_track_labels[k]];
    const auto& [metrics, motar] = scored.classes[k];
    add_row(name, metrics);
    report.scores.push_back({name, metrics.front()});
    if (std::isnan(metrics.front())) continue;
    report.curves.push_back(evenly_sampled(name, metrics.front(), motar));
    for (Vector2<double>& point : report.curves.back().points) point.x = 0.1 + 0.9 * point.x;
  }
  add_row("all", scored.metrics);
  report.mistakes = scored.mistakes;
  report.notes = scored.notes;
  return report;
}

Report report_of(const WaymoReport& scored, const WaymoObjects& truth,
                 const WaymoObjects& predictions) {
  evaluation::waymo::refuse_slips(truth, predictions, scored.mode);
  Report report;
  report.method = concat(short_name_of(scored.mode), ", ", detail::counted(scored.frames, "frame"));
  report.title = "Waymo detection, from 0 to 1: " + report.method + ". The mean leaves out signs.";
  add_waymo_scores(scored, report);
  add_waymo_curves(scored, report);
  report.mistakes = waymo_mistakes(scored.mistakes, truth, predictions);
  report.notes = scored.notes;
  return report;
}

}  // namespace yawbox
