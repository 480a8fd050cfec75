// The KITTI benchmark's rules: classes, difficulties and overlaps. Its matcher is kitti_matching.

#include "yawbox/kitti.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>

#include "core/arguments.hpp"
#include "evaluation/conventions.hpp"
#include "evaluation/kitti_matching.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/error.hpp"
#include "yawbox/names.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox::evaluation::kitti {

using Objects = std::vector<KittiObject>;

struct ClassRule {
  std::string_view name;
  /// A type so alike that detecting it is neither right nor wrong.
  std::string_view neighbour;
  double official_overlap;
  double loose_overlap;

  bool is_neighbour(std::string_view type) const {
    return !neighbour.empty() && equal_ignoring_case(type, neighbour);
  }
};

constexpr std::array<ClassRule, 3> class_rules = {{
    {"Car", "Van", 0.7, 0.5},
    {"Pedestrian", "Person_sitting", 0.5, 0.25},
    {"Cyclist", "", 0.5, 0.25},
}};

bool is_scored(std::string_view type) {
  return std::any_of(class_rules.begin(), class_rules.end(),
                     [&](const ClassRule& rule) { return equal_ignoring_case(type, rule.name); });
}

/// A metric at one of its overlaps. `aos` rides along with `bbox`.
struct Test {
  KittiMetric metric;
  bool is_official;

  double min_overlap(const ClassRule& rule) const {
    return is_official ? rule.official_overlap : rule.loose_overlap;
  }
};

constexpr int test_count = 5;
constexpr std::array<Test, test_count> tests = {{
    {KittiMetric::bbox, true},
    {KittiMetric::bev, true},
    {KittiMetric::bev, false},
    {KittiMetric::box3d, true},
    {KittiMetric::box3d, false},
}};

struct Difficulty {
  double height;  ///< of the image box, in pixels
  double most_occlusion;
  double most_truncation;
};

constexpr std::array<Difficulty, 3> difficulties = {{{40, 0, 0.15}, {25, 1, 0.30}, {25, 2, 0.50}}};

template <class Suits>
std::uint8_t easiest_level(const Suits& suits) {
  return std::find_if(difficulties.begin(), difficulties.end(), suits) - difficulties.begin();
}

double image_height(const KittiObject& object) {
  return object.image_box.bottom - object.image_box.top;
}

// At exactly the limiting height a label is out and a detection is in, as in the devkit.
std::uint8_t label_level(const KittiObject& label) {
  return easiest_level([&](const Difficulty& limit) {
    return image_height(label) > limit.height && label.occlusion <= limit.most_occlusion &&
           label.truncation <= limit.most_truncation;
  });
}
std::uint8_t detection_level(const KittiObject& detection) {
  return easiest_level(
      [&](const Difficulty& limit) { return std::abs(image_height(detection)) >= limit.height; });
}

// What an object holds where it has no value.
constexpr double no_angle = -10;
constexpr double no_position = -1000;

/// Whether a detection switches a metric on for its class.
bool supports(const KittiObject& detection, KittiMetric metric) {
  if (metric == KittiMetric::bbox) return detection.image_box.left >= 0;
  const auto [x, y, z] = detection.location;
  const bool has_footprint =
      x != no_position && z != no_position && detection.width > 0 && detection.length > 0;
  return has_footprint &&
         (metric == KittiMetric::bev || (y != no_position && detection.height > 0));
}

// How a detection is compared with a label. A pair can match in the image while its solids lie far
// apart.

/// An object, ready to be compared.
struct Shape {
  explicit Shape(const KittiObject& object) : image(object.image_box) {
    // The camera's x and z serve as x and y: no quarter turn is added to the angle, to round it.
    // The placeholder's sizes of -1 give a square with no height, as they do in the devkit.
    const auto [x, y, z] = object.location;
    const double sign = object.length < 0 && object.width < 0 ? -1 : 1;
    const double height = std::max(object.height, 0.0);
    box = {x,
           z,
           height / 2 - y,
           sign * object.length,
           sign * object.width,
           height,
           -object.rotation_y};
    solid = geometry::solid_of(box);
    bounds = geometry::culling_bounds(solid);
  }

  ImageBox image;
  geometry::Box<double> box{};
  geometry::Solid<double> solid{};
  geometry::Bounds<double> bounds{};
};

/// A detection's and a label's sizes and their common part, in each metric.
class Intersection {
 public:
  Intersection(const Shape& detection, const Shape& label) {
    // From the edges, not from a centre and a size: boxes in whole pixels often tie exactly.
    const ImageBox& a = detection.image;
    const ImageBox& b = label.image;
    const double width = std::min(a.right, b.right) - std::max(a.left, b.left);
    const double height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
    if (width > 0 && height > 0) image_ = {area(a), area(b), width * height};

    if (!geometry::meet(detection.bounds, label.bounds)) return;
    const geometry::Solid<double>& p = detection.solid;
    const geometry::Solid<double>& q = label.solid;
    const double common = geometry::common_area(p, q, geometry::relative_pose(p, q));
    footprint_ = geometry::sizes_of(p, q, common, false);
    solid_ = geometry::sizes_of(p, q, common, true);
  }

  bool is_empty() const { return image_.common == 0 && footprint_.common == 0; }

  double overlap(KittiMetric metric) const { return geometry::iou(sizes(metric)); }
  /// The share of the detection that lies in the label.
  double coverage(KittiMetric metric) const {
    return geometry::share(sizes(metric).common, sizes(metric).a);
  }

 private:
  using Sizes = geometry::Sizes<double>;

  static double area(const ImageBox& box) {
    return (box.right - box.left) * (box.bottom - box.top);
  }
  const Sizes& sizes(KittiMetric metric) const {
    if (metric == KittiMetric::bbox) return image_;
    return metric == KittiMetric::bev ? footprint_ : solid_;
  }

  Sizes image_{};
  Sizes footprint_{};
  Sizes solid_{};
};

/// Finds the shapes of a second list that each of a first may match, in the image or on the ground.
class Candidates {
 public:
  /// Pairs that lie apart on the ground matter only if their image boxes have an IoU above
  /// `least_image_iou`.
  void find(const std::vector<Shape>& a, const std::vector<Shape>& b, double least_image_iou,
            Workspace& workspace) {
    b_count_ = b.size();
    takes_all_ = a.size() * b.size() <= most_tried_pairs;
    if (takes_all_) return;
    pairs_.clear();
    add_pairs(a, b, workspace, [](const Shape& shape) { return shape.box; });
    const auto on_ground = static_cast<std::ptrdiff_t>(pairs_.size());

    // At that IoU, boxes still overlap when they are shrunk about their centres to this share.
    constexpr double rounding = 0.01;
    const double share = (1 - least_image_iou) / (1 + least_image_iou) + rounding;
    add_pairs(a, b, workspace, [=](const Shape& shape) {
      const auto [left, top, right, bottom] = shape.image;
      return Box<double>{left / 2 + right / 2,
                         top / 2 + bottom / 2,
                         0,
                         share * (right - left),
                         share * (bottom - top),
                         0,
                         0};
    });
    std::inplace_merge(pairs_.begin(), pairs_.begin() + on_ground, pairs_.end());
    pairs_.erase(std::unique(pairs_.begin(), pairs_.end()), pairs_.end());
  }

  /// Calls `visit(row of b)`, rising.
  template <class Visit>
  void for_each(std::size_t a_row, const Visit& visit) const {
    if (takes_all_) {
      for (std::size_t b_row = 0; b_row < b_count_; ++b_row) visit(b_row);
      return;
    }
    for (auto pair = std::lower_bound(pairs_.begin(), pairs_.end(), Pair{a_row, 0});
         pair != pairs_.end() && pair->first == a_row; ++pair) {
      visit(pair->second);
    }
  }

 private:
  using Pair = std::pair<std::size_t, std::size_t>;

  /// Up to here, trying every pair costs less than two searches.
  static constexpr std::size_t most_tried_pairs = 4096;

  template <class BoxOf>
  void add_pairs(const std::vector<Shape>& a, const std::vector<Shape>& b, Workspace& workspace,
                 const BoxOf& box_of) {
    a_boxes_.resize(a.size());
    b_boxes_.resize(b.size());
    std::transform(a.begin(), a.end(), a_boxes_.begin(), box_of);
    std::transform(b.begin(), b.end(), b_boxes_.begin(), box_of);
    sparse_pairs(a_boxes_, b_boxes_, Measure::overlaps_bev, 0.0, found_, workspace);
    for (const BoxPair<double>& pair : found_) pairs_.emplace_back(pair.a, pair.b);
  }

  bool takes_all_ = true;
  std::size_t b_count_ = 0;
  std::vector<Pair> pairs_;
  std::vector<Box<double>> a_boxes_;
  std::vector<Box<double>> b_boxes_;
  std::vector<BoxPair<double>> found_;
};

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
  std::int32_t number;
};

KittiScore score_of(KittiMetric metric, double min_overlap, bool is_official,
                    const std::array<Curves, 3>& curves) {
  KittiScore score{metric, min_overlap, is_official, {}};
  for (std::size_t level = 0; level < curves.size(); ++level) {
    const auto& samples =
        metric == KittiMetric::aos ? curves[level].similarity : curves[level].precision;
    score.curves[level] = {samples, 100 * mean_r40(samples), 100 * mean_r11(samples),
                           metric == KittiMetric::aos ? curves[level].resampled_similarity
                                                      : curves[level].resampled_precision};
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
      objects_.label_frames.push_back(frame.number);
    }
  }

  KittiClassReport report(bool has_angles, const Resampling& resampling) const {
    const std::vector<std::int32_t> ranking = objects_.ranking();
    KittiClassReport result;
    result.name = rule_.name;
    result.all_labels = own_labels_;
    result.detections = static_cast<std::int64_t>(ranking.size());
    for (int level = 0; level < 3; ++level) result.labels[level] = objects_.counted_labels(level);
    for (int t = 0; t < test_count; ++t) {
      if (!is_supported_[t]) continue;
      const auto curves = trace_curves(objects_, ranking, links_[t], t,
                                       tests[t].is_official ? resampling : Resampling());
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
                        equal_ignoring_case(object.type, rule_.name), 0, frame.number};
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
      if (object.is_dont_care() || is_scored(object.type)) continue;
      if (std::any_of(names_.begin(), names_.end(), is_type)) continue;
      has_more_ = names_.size() == most_named;
      if (!has_more_) names_.push_back(object.type);
    }
  }

  void explain(std::vector<std::string>& notes) const {
    if (names_.empty()) return;
    notes.push_back("left out " + detail::join(names_) + (has_more_ ? " and more" : "") +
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

/// One frame's misses and false positives, by the benchmark's second pass with every detection let
/// in.
void add_mistakes(const Objects& labels, const Objects& detections, const ClassRule& rule,
                  KittiMetric metric, int difficulty, std::vector<Mistake>& mistakes) {
  struct Candidate {
    Shape shape;
    Mistake mistake;
    bool is_taken;
  };
  std::vector<Candidate> candidates;
  for (std::size_t row = 0; row < detections.size(); ++row) {
    const KittiObject& own = detections[row];
    if (!equal_ignoring_case(own.type, rule.name) || detection_level(own) > difficulty) continue;
    candidates.push_back({Shape(own), {false, static_cast<std::int32_t>(row), 0}, false});
  }

  for (std::size_t row = 0; row < labels.size(); ++row) {
    const bool is_own = equal_ignoring_case(labels[row].type, rule.name);
    if (!is_own && !rule.is_neighbour(labels[row].type)) continue;
    const Shape shape(labels[row]);
    Mistake miss{true, static_cast<std::int32_t>(row), 0};
    Candidate* best = nullptr;
    double best_overlap = rule.official_overlap;
    for (Candidate& candidate : candidates) {
      const double overlap = Intersection(candidate.shape, shape).overlap(metric);
      miss.closest = std::max(miss.closest, overlap);
      candidate.mistake.closest = std::max(candidate.mistake.closest, overlap);
      if (candidate.is_taken || !(overlap > best_overlap)) continue;
      best = &candidate;
      best_overlap = overlap;
    }
    if (best != nullptr) {
      best->is_taken = true;
    } else if (is_own && label_level(labels[row]) <= difficulty) {
      mistakes.push_back(miss);
    }
  }

  for (const Candidate& candidate : candidates) {
    const auto excuses = [&](const KittiObject& label) {
      return label.is_dont_care() &&
             Intersection(candidate.shape, Shape(label)).coverage(metric) > rule.official_overlap;
    };
    if (candidate.is_taken || std::any_of(labels.begin(), labels.end(), excuses)) continue;
    mistakes.push_back(candidate.mistake);
  }
}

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
  const auto number = static_cast<std::int32_t>(state.frames++);
  state.other_types.add(labels);
  state.other_types.add(detections);
  kitti::compare_conventions(labels, detections, state.conventions);
  for (const KittiObject& detection : detections)
    state.without_angle += detection.alpha == kitti::no_angle;
  state.shapes.set(labels, detections);
  for (kitti::ClassEvaluator& evaluator : state.classes)
    evaluator.add({labels, detections, state.shapes, number});
}

KittiReport KittiEvaluator::report(std::int64_t resamples, std::uint64_t seed) const {
  KittiReport result;
  result.frames = state_->frames;
  result.resampling = {result.frames, resamples, seed};
  result.notes = state_->conventions.notes();
  for (std::size_t c = 0; c < result.classes.size(); ++c) {
    result.classes[c] = state_->classes[c].report(state_->without_angle == 0, result.resampling);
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

std::vector<KittiScore> kitti_means(const std::vector<KittiClassReport>& classes) {
  const auto has_labels = [](const KittiClassReport& own) { return own.all_labels > 0; };
  const auto count = static_cast<double>(std::count_if(classes.begin(), classes.end(), has_labels));
  std::vector<KittiScore> means;
  for (const KittiClassReport& own : classes) {
    if (!has_labels(own)) continue;
    for (const KittiScore& score : own.scores) {
      auto mean = std::find_if(means.begin(), means.end(), [&](const KittiScore& other) {
        return other.metric == score.metric && other.is_official == score.is_official;
      });
      if (mean == means.end()) {
        mean = means.insert(
            mean, {score.metric, std::numeric_limits<double>::quiet_NaN(), score.is_official, {}});
      }
      for (std::size_t level = 0; level < score.curves.size(); ++level) {
        const KittiCurve& curve = score.curves[level];
        KittiCurve& sum = mean->curves[level];
        sum.r40 += curve.r40 / count;
        sum.r11 += curve.r11 / count;
        sum.resampled_r40.resize(curve.resampled_r40.size());
        for (std::size_t k = 0; k < curve.resampled_r40.size(); ++k)
          sum.resampled_r40[k] += curve.resampled_r40[k] / count;
        for (std::size_t k = 0; k < curve.precision.size(); ++k)
          sum.precision[k] += curve.precision[k] / count;
      }
    }
  }
  return means;
}

std::vector<KittiClassReport> kitti_classes_and_mean(const KittiReport& scored,
                                                     const std::vector<std::string>& classes) {
  for (const std::string& name : classes) {
    if (kitti::is_scored(name)) continue;
    throw Error(Error::mention("classes") + " takes Car, Pedestrian and Cyclist, but has \"" +
                name + '"');
  }
  std::vector<KittiClassReport> chosen;
  KittiClassReport mean;
  for (const KittiClassReport& own : scored.classes) {
    const auto names_it = [&](const auto& name) { return equal_ignoring_case(name, own.name); };
    if (!classes.empty() && std::none_of(classes.begin(), classes.end(), names_it)) continue;
    chosen.push_back(own);
    for (std::size_t level = 0; level < own.labels.size(); ++level) {
      mean.labels[level] += own.labels[level];
    }
  }
  mean.name = "mean";
  mean.scores = kitti_means(chosen);
  chosen.push_back(mean);
  return chosen;
}

std::vector<Mistake> kitti_mistakes(const std::vector<KittiObject>& labels,
                                    const std::vector<KittiObject>& detections, KittiMetric metric,
                                    int difficulty) {
  detail::Arguments("kitti_mistakes")
      .require(difficulty >= 0 && difficulty < kitti::never, "difficulty", "0, 1 or 2", difficulty);
  if (metric == KittiMetric::aos) metric = KittiMetric::bbox;
  std::vector<Mistake> mistakes;
  for (const kitti::ClassRule& rule : kitti::class_rules) {
    kitti::add_mistakes(labels, detections, rule, metric, difficulty, mistakes);
  }
  return mistakes;
}

}  // namespace yawbox
