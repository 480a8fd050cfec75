#include <algorithm>
#include <cmath>

#include "evaluation/conventions.hpp"
#include "evaluation/kitti/candidates.hpp"
#include "evaluation/kitti/matching.hpp"
#include "evaluation/kitti/pairs.hpp"
#include "evaluation/kitti/rules.hpp"
#include "yawbox/error.hpp"
#include "yawbox/kitti.hpp"
#include "yawbox/names.hpp"

namespace yawbox::evaluation::kitti {
namespace {

using Objects = std::vector<KittiObject>;

/// What all classes need of a frame.
struct Shapes {
  void set(const Objects& label_objects, const Objects& detection_objects) {
    labels.clear();
    dont_cares.clear();
    detections.clear();
    for (const KittiObject& label : label_objects) {
      labels.emplace_back(label);
      if (label.is_dont_care()) dont_cares.push_back(labels.back());
    }
    for (const KittiObject& detection : detection_objects) detections.emplace_back(detection);
    double least_image_iou = 1;  // image boxes have no loose test
    for (const ClassRule& rule : class_rules)
      least_image_iou = std::min(least_image_iou, rule.official_overlap);
    near_labels.find(labels, detections, least_image_iou, workspace);
    regions_near_detections.find(detections, dont_cares, 0, workspace);
  }

  std::vector<Shape> labels;
  std::vector<Shape> dont_cares;
  std::vector<Shape> detections;
  Candidates near_labels;
  Candidates regions_near_detections;
  Workspace workspace;
};

struct Frame {
  const Objects& labels;
  const Objects& detections;
  const Shapes& shapes;
};

KittiScore score_of(KittiMetric metric, double min_overlap, bool is_official,
                    const std::array<Curves, 3>& curves) {
  KittiScore score{metric, min_overlap, is_official, {}};
  for (std::size_t level = 0; level < curves.size(); ++level) {
    const auto& samples =
        metric == KittiMetric::aos ? curves[level].similarity : curves[level].precision;
    score.curves[level] = {samples, 100 * mean_r40(samples), 100 * mean_r11(samples)};
  }
  return score;
}

/// Gathers and scores what bears on one class.
class ClassEvaluator {
 public:
  explicit ClassEvaluator(const ClassRule& rule) : rule_(rule) {}

  void add(const Frame& frame) {
    numbers_.assign(frame.detections.size(), -1);
    for (std::size_t row = 0; row < frame.detections.size(); ++row) add_detection(frame, row);
    for (std::size_t row = 0; row < frame.labels.size(); ++row) {
      const KittiObject& label = frame.labels[row];
      const bool is_own = equal_ignoring_case(label.type, rule_.name);
      if (!is_own && !rule_.is_neighbour(label.type)) continue;
      own_labels_ += is_own;
      link_label(frame, row);
      objects_.label_levels.push_back(is_own ? label_level(label) : never);
    }
  }

  KittiClassReport report(bool has_angles) const {
    const std::vector<std::int32_t> ranking = objects_.ranking();
    KittiClassReport result;
    result.name = rule_.name;
    result.all_labels = own_labels_;
    result.detections = static_cast<std::int64_t>(ranking.size());
    for (int level = 0; level < 3; ++level) result.labels[level] = objects_.counted_labels(level);
    for (int t = 0; t < test_count; ++t) {
      if (!is_supported_[t]) continue;
      const auto curves = trace_curves(objects_, ranking, links_[t], t);
      const auto add_score = [&](KittiMetric metric) {
        result.scores.push_back(
            score_of(metric, tests[t].min_overlap(rule_), tests[t].is_official, curves));
      };
      add_score(tests[t].metric);
      if (tests[t].metric == KittiMetric::bbox && has_angles) add_score(KittiMetric::aos);
    }
    return result;
  }

  bool are_all_detections_neutral() const { return own_detections_ > 0 && tall_detections_ == 0; }

 private:
  void add_detection(const Frame& frame, std::size_t row) {
    const KittiObject& object = frame.detections[row];
    Detection detection{*object.score, detection_level(object),
                        equal_ignoring_case(object.type, rule_.name), 0};
    if (!detection.is_own && detection.level == 0) return;
    if (detection.is_own) {
      for (int t = 0; t < test_count; ++t) {
        is_supported_[t] |= supports(object, tests[t].metric);
      }
      ++own_detections_;
      tall_detections_ += detection.level < difficulties.size() ? 1 : 0;
      detection.excused = excusing_tests(frame.shapes, row);
    }
    numbers_[row] = static_cast<std::int32_t>(objects_.detections.size());
    objects_.detections.push_back(detection);
  }

  std::uint8_t excusing_tests(const Shapes& shapes, std::size_t row) const {
    std::uint8_t excused = 0;
    shapes.regions_near_detections.for_each(row, [&](std::size_t region) {
      const Intersection common(shapes.detections[row], shapes.dont_cares[region]);
      if (common.is_empty()) return;
      for (int t = 0; t < test_count; ++t) {
        if (common.coverage(tests[t].metric) > tests[t].min_overlap(rule_)) excused |= 1U << t;
      }
    });
    return excused;
  }

  void link_label(const Frame& frame, std::size_t label_row) {
    frame.shapes.near_labels.for_each(label_row, [&](std::size_t row) {
      if (numbers_[row] < 0) return;
      const Intersection common(frame.shapes.detections[row], frame.shapes.labels[label_row]);
      if (common.is_empty()) return;
      for (int t = 0; t < test_count; ++t) {
        const double overlap = common.overlap(tests[t].metric);
        if (!(overlap > tests[t].min_overlap(rule_))) continue;
        const double turn = frame.labels[label_row].alpha - frame.detections[row].alpha;
        const double similarity = tests[t].metric == KittiMetric::bbox && std::isfinite(turn)
                                      ? (1 + std::cos(turn)) / 2
                                      : 0;
        links_[t].push_back({static_cast<std::int32_t>(objects_.label_levels.size()), numbers_[row],
                             overlap, similarity});
      }
    });
  }

  ClassRule rule_;
  ClassObjects objects_;
  std::array<std::vector<Link>, test_count> links_;
  std::array<bool, test_count> is_supported_{};
  std::int64_t own_labels_ = 0;
  std::int64_t own_detections_ = 0;
  /// Those whose image box is high enough for some difficulty.
  std::int64_t tall_detections_ = 0;
  /// Where each of the current frame's detections stands among the objects, or -1.
  std::vector<std::int32_t> numbers_;
};

constexpr const char* without_camera = "; `yawbox eval boxes` scores boxes without a camera";

/// The types that the benchmark does not score.
class OtherTypes {
 public:
  void add(const Objects& objects) {
    for (const KittiObject& object : objects) {
      const auto is_type = [&](std::string_view name) {
        return equal_ignoring_case(object.type, name);
      };
      const auto is_scored = [&](const ClassRule& rule) { return is_type(rule.name); };
      if (object.is_dont_care() || std::any_of(class_rules.begin(), class_rules.end(), is_scored))
        continue;
      if (std::any_of(names_.begin(), names_.end(), is_type)) continue;
      has_more_ = names_.size() == most_named;
      if (!has_more_) names_.push_back(object.type);
    }
  }

  void explain(std::vector<std::string>& notes) const {
    if (names_.empty()) return;
    std::string list;
    for (const std::string& name : names_) list += (list.empty() ? "" : ", ") + name;
    notes.push_back("left out " + list + (has_more_ ? " and more" : "") +
                    ": the benchmark scores only Car, Pedestrian and Cyclist, but `yawbox eval "
                    "boxes` scores any class");
  }

 private:
  static constexpr std::size_t most_named = 12;  // a line or two
  std::vector<std::string> names_;
  bool has_more_ = false;
};

void compare_conventions(const Objects& labels, const Objects& detections, ConventionCheck& check) {
  // Headings stay as the files have them, so that a note's remedy applies to rotation_y.
  const auto boxes_of = [](const Objects& objects) {
    std::vector<Box<double>> boxes;
    boxes.reserve(objects.size());
    for (const KittiObject& own : objects) {
      const auto [x, y, z] = own.location;
      boxes.push_back(
          {x, z, own.height / 2 - y, own.length, own.width, own.height, own.rotation_y});
    }
    return boxes;
  };
  check.add_scene<double>(boxes_of(detections), boxes_of(labels), [&](auto a, auto b) {
    return equal_ignoring_case(detections[a].type, labels[b].type);
  });
}

bool has_metric(const KittiClassReport& report, KittiMetric metric) {
  return std::any_of(report.scores.begin(), report.scores.end(),
                     [metric](const KittiScore& score) { return score.metric == metric; });
}

void explain_absent_metrics(const KittiClassReport& report, std::vector<std::string>& notes) {
  const auto note = [&](const char* text) { notes.push_back(report.name + ": " + text); };
  if (report.detections == 0) return note("no AP, since the results hold no detection of it");
  if (!has_metric(report, KittiMetric::bbox)) {
    note("no bbox or aos, since no detection has an image box with a left edge of 0 or more");
  }
  if (!has_metric(report, KittiMetric::bev)) {
    note("no bev or 3d, since no detection has a location and a width and length above 0");
  } else if (!has_metric(report, KittiMetric::box3d)) {
    note("no 3d, since no detection has a y and a height above 0");
  }
}

void explain_labels(const KittiClassReport& report, std::vector<std::string>& notes) {
  const auto note = [&](const std::string& text) { notes.push_back(report.name + ": " + text); };
  const std::int64_t hard = report.labels.back();
  if (report.all_labels > 0 && hard == 0) {
    note("no label qualified: none of the " + std::to_string(report.all_labels) +
         " has an image box over 25 pixels high, occlusion up to 2 and truncation up to 0.5" +
         without_camera);
  } else if (report.scores.empty()) {
    return;
  } else if (hard == 0) {
    note("AP is 0, since there is no label of this class");
  } else if (report.labels.front() <= recall_steps) {
    const auto few = std::count_if(report.labels.begin(), report.labels.end(),
                                   [](std::int64_t count) { return count <= recall_steps; });
    constexpr const char* levels[] = {"easy", "easy and moderate", "every difficulty"};
    note(std::string("fewer than 41 labels qualify at ") + levels[few - 1] +
         ", where the benchmark's sampling keeps even a perfect result below 100");
  }
}

}  // namespace
}  // namespace yawbox::evaluation::kitti

namespace yawbox {

namespace kitti = evaluation::kitti;

const char* metric_name(KittiMetric metric) { return short_name_of(metric); }

struct KittiEvaluator::State {
  std::vector<kitti::ClassEvaluator> classes{kitti::class_rules.begin(), kitti::class_rules.end()};
  std::int64_t frames = 0;
  std::int64_t without_angle = 0;
  kitti::OtherTypes other_types;
  evaluation::ConventionCheck conventions;
  kitti::Shapes shapes;  ///< of the current frame
};

KittiEvaluator::KittiEvaluator() : state_(std::make_unique<State>()) {}
KittiEvaluator::KittiEvaluator(KittiEvaluator&&) noexcept = default;
KittiEvaluator& KittiEvaluator::operator=(KittiEvaluator&&) noexcept = default;
KittiEvaluator::~KittiEvaluator() = default;

void KittiEvaluator::add_frame(const std::vector<KittiObject>& labels,
                               const std::vector<KittiObject>& detections) {
  for (const KittiObject& detection : detections) {
    if (detection.score && !std::isnan(*detection.score)) continue;
    throw Error("KittiEvaluator::add_frame: detection " +
                std::to_string(&detection - detections.data()) + " has no score");
  }
  State& state = *state_;
  ++state.frames;
  state.other_types.add(labels);
  state.other_types.add(detections);
  kitti::compare_conventions(labels, detections, state.conventions);
  for (const KittiObject& detection : detections)
    state.without_angle += detection.alpha == kitti::no_angle;
  state.shapes.set(labels, detections);
  for (kitti::ClassEvaluator& evaluator : state.classes)
    evaluator.add({labels, detections, state.shapes});
}

KittiReport KittiEvaluator::report() const {
  KittiReport result;
  result.frames = state_->frames;
  result.notes = state_->conventions.notes();
  for (std::size_t c = 0; c < result.classes.size(); ++c) {
    result.classes[c] = state_->classes[c].report(state_->without_angle == 0);
    kitti::explain_absent_metrics(result.classes[c], result.notes);
    kitti::explain_labels(result.classes[c], result.notes);
    if (state_->classes[c].are_all_detections_neutral()) {
      result.notes.push_back(result.classes[c].name +
                             ": AP is 0, since every detection is neutral: none has an image box "
                             "of 25 pixels or higher" +
                             kitti::without_camera);
    }
  }
  state_->other_types.explain(result.notes);
  if (state_->without_angle > 0) {
    result.notes.push_back("no aos, since alpha is -10 (not given) in " +
                           std::to_string(state_->without_angle) + " of the detections");
  }
  return result;
}

}  // namespace yawbox
