// Waymo's rules: which boxes count, how they are compared, and the sums. Its matcher is
// waymo_matching.

#include "yawbox/waymo.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "core/arguments.hpp"
#include "evaluation/conventions.hpp"
#include "evaluation/waymo_matching.hpp"
#include "yawbox/error.hpp"

namespace yawbox::evaluation::waymo {
namespace {

using detail::Group;
using std::int32_t;

constexpr int type_count = waymo_types.size() - 1;
constexpr int vehicle = 1;
constexpr int sign = 3;

void check_objects(const WaymoObjects& side, const std::string& name) {
  const detail::Arguments check("evaluate_waymo");
  check.count("the number of objects", static_cast<std::int64_t>(side.objects.size()));
  for (const WaymoObject& object : side.objects) {
    if (static_cast<std::size_t>(object.frame) < side.frames.size() &&
        object.type < waymo_types.size() && object.level <= 2 &&
        object.most_visible_camera < waymo_cameras.size()) {
      continue;
    }
    check.fail(name + ".objects[" + std::to_string(&object - side.objects.data()) +
               "] has a frame, type, level or camera that is not in its list");
  }
}

template <class Holds>
bool any(const WaymoObjects& side, const Holds& holds) {
  return std::any_of(side.objects.begin(), side.objects.end(), holds);
}

bool has_points(const WaymoObject& object) { return object.points > 0; }
bool has_type(const WaymoObject& object) { return object.type != 0; }

bool counts(const WaymoObject& label, WaymoMode mode) {
  return has_points(label) && (mode != WaymoMode::let || label.most_visible_camera != 0);
}

bool has_varied_scores(const WaymoObjects& side) {
  return any(side, [&](const WaymoObject& own) { return own.score != side.objects.front().score; });
}

/// How many objects each side has in a frame.
struct Usage {
  int32_t number = 0;
  int32_t truths = 0;
  int32_t predictions = 0;
};

/// The frames of both sides, numbered in the order in which the official tools add them up.
struct Frames {
  // By object; `none` for a label that does not count.
  std::vector<int32_t> of_truth;
  std::vector<int32_t> of_predictions;

  std::int64_t count = 0;
  std::vector<std::string> notes;
};

/// Throws for inputs that cannot be scored, or for which every score would be 0 by mistake.
Frames number_frames(const WaymoObjects& truth, const WaymoObjects& predictions, WaymoMode mode) {
  check_objects(truth, "truth");
  check_objects(predictions, "predictions");
  refuse_slips(truth, predictions, mode);

  std::map<std::pair<std::string, std::int64_t>, Usage> all;
  const auto usages_of = [&](const WaymoObjects& side) {
    std::vector<Usage*> usages;
    for (const auto& [context, timestamp, camera] : side.frames) {
      usages.push_back(&all[{context + '_' + std::to_string(camera), timestamp}]);
    }
    return usages;
  };
  const std::vector<Usage*> of_truth = usages_of(truth);
  const std::vector<Usage*> of_predictions = usages_of(predictions);
  int32_t number = 0;
  for (auto& [key, usage] : all) usage.number = number++;

  Frames frames;
  frames.of_truth.reserve(truth.objects.size());
  for (const WaymoObject& label : truth.objects) {
    Usage& usage = *of_truth[label.frame];
    usage.truths += counts(label, mode);
    frames.of_truth.push_back(counts(label, mode) ? usage.number : none);
  }
  frames.of_predictions.reserve(predictions.objects.size());
  for (const WaymoObject& object : predictions.objects) {
    Usage& usage = *of_predictions[object.frame];
    ++usage.predictions;
    frames.of_predictions.push_back(usage.number);
  }

  std::int64_t without_truth = 0;
  std::int64_t without_predictions = 0;
  for (const auto& [key, usage] : all) {
    if (std::max(usage.truths, usage.predictions) > max_waymo_frame_boxes) {
      throw Error("the frame with the timestamp " + std::to_string(key.second) +
                  " has more than the limit of " + std::to_string(max_waymo_frame_boxes) +
                  " boxes");
    }
    if (usage.truths == 0 && usage.predictions == 0) continue;
    ++frames.count;
    without_truth += usage.truths == 0;
    without_predictions += usage.predictions == 0;
  }
  if (without_truth > 0 && without_truth + without_predictions == frames.count) {
    throw Error(
        "the truth and the predictions share no frame; context_name, frame_timestamp_micros and "
        "camera_name must agree");
  }
  const auto note_frames = [&](std::int64_t count, const char* text) {
    if (count == 0) return;
    frames.notes.push_back(std::to_string(count) + " of the " + std::to_string(frames.count) +
                           " frames " + text);
  };
  note_frames(without_truth, "lack a label that counts; predictions there are false positives");
  note_frames(without_predictions, "lack a prediction; the truth there is missed");
  return frames;
}

// Each type is scored in several parts of the scene, each with a matching of its own.

struct Part {
  const char* name;
  // A group's official name has these around its type.
  const char* prefix;
  const char* suffix;
};

constexpr std::array<Part, 9> parts = {{
    {"all", "OBJECT_TYPE", ""},
    {"0-30m", "RANGE", "_[0, 30)"},
    {"30-50m", "RANGE", "_[30, 50)"},
    {"50m+", "RANGE", "_[50, +inf)"},
    {"FRONT", "CAMERA", "_FRONT"},
    {"FRONT_LEFT", "CAMERA", "_FRONT-LEFT"},
    {"FRONT_RIGHT", "CAMERA", "_FRONT-RIGHT"},
    {"SIDE_LEFT", "CAMERA", "_SIDE-LEFT"},
    {"SIDE_RIGHT", "CAMERA", "_SIDE-RIGHT"},
}};
constexpr int first_band = 1;
constexpr int first_camera = 4;

int part_count(WaymoMode mode) { return mode == WaymoMode::let ? parts.size() : first_camera; }

/// A bit for each part that the object takes part in.
unsigned parts_of(const WaymoObject& object, const WaymoFrame& frame, WaymoMode mode) {
  const Box<double>& box = object.box;
  const double range = std::sqrt(box.x * box.x + box.y * box.y + box.z * box.z);
  const int band = 2 - (range < 50) - (range < 30);
  unsigned bits = 1U | 1U << (first_band + band);
  if (mode != WaymoMode::let) return bits;

  constexpr double degree = pi / 180;
  constexpr std::array<double, 5> directions = {0, 45, -45, 90, -90};
  constexpr double half_view = 25.2;
  const double bearing = std::atan2(box.y, box.x);
  for (int k = 0; k < static_cast<int>(directions.size()); ++k) {
    const bool is_seen = object.has_camera
                             ? frame.camera == k + 1
                             : std::abs(bearing - directions[k] * degree) < half_view * degree;
    if (is_seen) bits |= 1U << (first_camera + k);
  }
  return bits;
}

/// A label in the view of two cameras is matched for both, but counts for one.
bool belongs(const WaymoObject& label, int part) {
  return part < first_camera || label.has_camera ||
         label.most_visible_camera == part - first_camera + 1;
}

/// The highest cutoff that a score reaches, or -1.
int last_cutoff(float score) {
  if (!(score >= 0)) return -1;
  // The product is rounded, so start above it, and compare as the official tools do.
  int cutoff = std::min(static_cast<int>(std::min(score, 1.0F) * 100) + 1, cutoff_count - 1);
  while (score < static_cast<float>(cutoff * 0.01)) --cutoff;
  return cutoff;
}

// How a prediction is compared with a label. The casts to float are where the official tools round.

/// Where `let` takes the cameras to be, in the vehicle's frame.
constexpr Vector3<double> sensor = {1.43, 0, 2.18};
/// Keeps a box at the sensor from a division by 0.
constexpr double tiny = 1e-6;

double dot(const Box<double>& a, const Box<double>& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

/// 1 at the right depth, and 0 once the depth is off by a tenth, or by 0.5 m if that is more.
float depth_affinity(const Box<double>& found, const Box<double>& truth) {
  const double found_range = std::max(std::sqrt(dot(found, found)), tiny);
  const double range = std::max(std::sqrt(dot(truth, truth)), tiny);
  const auto tolerance = static_cast<float>(std::max(0.1F * range, 0.5));
  const double error = found_range * (dot(found, truth) / range / found_range) - range;
  return static_cast<float>(std::max(0.0, 1 - std::abs(error / tolerance)));
}

float wrapped(double heading) {
  const double shifted = heading + pi;
  double rest = shifted - std::trunc(shifted * (1 / (2 * pi))) * (2 * pi);
  if (rest < 0) rest = rest + 2 * pi == 2 * pi ? 0 : rest + 2 * pi;
  return static_cast<float>(rest - pi);
}

/// From 0 for opposite headings to 1 for equal ones.
float heading_accuracy(double a, double b) {
  float turn = std::abs(wrapped(a) - wrapped(b));
  if (turn > pi) turn = static_cast<float>(2 * pi - turn);
  return std::clamp(static_cast<float>(1 - turn / pi), 0.0F, 1.0F);
}

/// Two boxes that overlap; in `let`, once the prediction has moved along its line of sight.
struct Pair {
  int32_t prediction;
  int32_t truth;
  float iou;
  float affinity;
  bool may_match;

  int32_t weight() const { return static_cast<int32_t>(std::round(iou * affinity * 1e6F)); }
};

class PairSearch {
 public:
  explicit PairSearch(WaymoMode mode) : mode_(mode) {}

  /// For boxes of one type. The pairs are by prediction and then by truth, and last until the next
  /// call.
  const std::vector<Pair>& find(const std::vector<Box<double>>& predictions,
                                const std::vector<Box<double>>& truth, int type,
                                Workspace& workspace) {
    pairs_.clear();
    if (predictions.empty() || truth.empty()) return pairs_;
    prepare(predictions, predictions_);
    prepare(truth, truth_);
    if (mode_ == WaymoMode::let) {
      find_along_sight(type == vehicle ? 0.5F : 0.3F);
      return pairs_;
    }
    const float least_iou = type == vehicle ? 0.7F : 0.5F;
    const Measure measure = mode_ == WaymoMode::bev ? Measure::iou_bev : Measure::iou3d;
    overlapping_.for_each(predictions_, truth_, measure, workspace,
                          [&](int32_t a, int32_t b, double exact) {
                            const auto iou = static_cast<float>(exact);
                            pairs_.push_back({a, b, iou, 1, iou >= least_iou});
                          });
    return pairs_;
  }

 private:
  void prepare(const std::vector<Box<double>>& boxes, std::vector<Box<double>>& prepared) const {
    // A box with a side outside these limits overlaps nothing.
    constexpr double least_side = 0.01;
    constexpr double greatest_side = 1e6;
    constexpr double greatest_yaw = 1e4;  // up to which our overlap is exact
    prepared = boxes;
    for (Box<double>& box : prepared) {
      const bool is_huge = std::max({box.dx, box.dy, box.dz}) >= greatest_side;
      if (mode_ == WaymoMode::bev) {
        box.z = 0;
        box.dz = 1;
      } else if (mode_ == WaymoMode::let) {
        box.x -= sensor.x;
        box.y -= sensor.y;
        box.z -= sensor.z;
      }
      if (is_huge || std::min({box.dx, box.dy, box.dz}) <= least_side) {
        box.x = std::numeric_limits<double>::quiet_NaN();
      }
      if (std::abs(box.yaw) > greatest_yaw)
        box.yaw = std::atan2(std::sin(box.yaw), std::cos(box.yaw));
    }
  }

  void find_along_sight(float least_iou) {
    for (std::size_t a = 0; a < predictions_.size(); ++a) {
      const Box<double>& found = predictions_[a];
      const double squared_range = std::max(dot(found, found), tiny);
      for (std::size_t b = 0; b < truth_.size(); ++b) {
        const Box<double>& truth = truth_[b];
        const double scale = dot(found, truth) / squared_range;
        Box<double> moved = found;
        moved.x *= scale;
        moved.y *= scale;
        moved.z *= scale;
        if (!meet(bounds_at_any_yaw(moved), bounds_at_any_yaw(truth))) continue;
        const auto iou = static_cast<float>(boxes_iou3d(moved, truth));
        if (iou == 0) continue;
        const float affinity = depth_affinity(found, truth);
        pairs_.push_back({static_cast<int32_t>(a), static_cast<int32_t>(b), iou, affinity,
                          affinity > 0 && iou >= least_iou});
      }
    }
  }

  WaymoMode mode_;
  std::vector<Box<double>> predictions_;
  std::vector<Box<double>> truth_;
  OverlappingPairs<double> overlapping_;
  std::vector<Pair> pairs_;
};

/// The counts of one group at every cutoff, for both levels.
class Tally {
 public:
  void add_truth(int level) { ++truths_[level - 1]; }
  /// One that is a false positive wherever it is not matched.
  void add_suspect(int last_cutoff) { add(false_alarms_, 0, last_cutoff); }
  void clear_suspect(const Match& match) { add(false_alarms_, match.first, match.last, -1); }

  /// Within a frame, hits come in the order of their predictions.
  void add_hit(const Match& match, int level, float heading_accuracy, float affinity) {
    add(hits_[level - 1], match.first, match.last);
    for (int k = match.first; k <= match.last; ++k) {
      frame_sums_[k].heading_accuracy += heading_accuracy;
      frame_sums_[k].affinity += affinity;
    }
  }

  /// Sums in float32 depend on their order: first within each frame, and then over the frames.
  void end_frame() {
    for (int k = 0; k < cutoff_count; ++k) {
      sums_[k].heading_accuracy += frame_sums_[k].heading_accuracy;
      sums_[k].affinity += frame_sums_[k].affinity;
    }
    frame_sums_ = {};
  }

  /// A label of level 2 is no miss at level 1, but finding it is a hit.
  std::array<WaymoCounts, cutoff_count> counts(int level) const {
    std::array<WaymoCounts, cutoff_count> all;
    std::int64_t easy = 0;
    std::int64_t hard = 0;
    std::int64_t false_alarms = 0;
    for (int k = 0; k < cutoff_count; ++k) {
      easy += hits_[0][k];
      hard += hits_[1][k];
      false_alarms += false_alarms_[k];
      const std::int64_t misses = truths_[0] - easy + (level == 2 ? truths_[1] - hard : 0);
      all[k] = {easy + hard, false_alarms, misses, sums_[k].heading_accuracy, sums_[k].affinity};
    }
    return all;
  }

 private:
  /// What each cutoff adds to the count at the one before.
  using Changes = std::array<std::int64_t, cutoff_count + 1>;
  struct Sums {
    float heading_accuracy;
    float affinity;
  };

  static void add(Changes& changes, int first, int last, int amount = 1) {
    changes[first] += amount;
    changes[last + 1] -= amount;
  }

  // By level.
  std::array<std::int64_t, 2> truths_{};
  std::array<Changes, 2> hits_{};

  Changes false_alarms_{};
  std::array<Sums, cutoff_count> frame_sums_{};
  std::array<Sums, cutoff_count> sums_{};
};

// Curves and their areas, all in float32 as in the official tools.

/// Precision against recall.
using Curve = std::vector<Vector2<float>>;

float share(float part, std::int64_t whole) {
  return whole == 0 ? 0 : part / static_cast<float>(whole);
}

/// `worth_of(counts)` is what the hits at a cutoff add to the precision.
template <class WorthOf>
Curve trace(const WaymoGroup& group, const WorthOf& worth_of) {
  std::map<float, float, std::greater<>> precisions = {{0, 0}};
  for (const WaymoCounts& at : group.counts) {
    float& precision = precisions[share(static_cast<float>(at.hits), at.hits + at.misses)];
    precision = std::max(precision, share(worth_of(at), at.hits + at.false_alarms));
  }
  if (precisions.size() == 1) return {};

  // A wide gap in recall is filled with the lower precision, so that no slope bridges it.
  constexpr float step = 0.05F;
  constexpr float widest_gap = step + 1e-6F;
  Curve curve;
  float best = 0;
  for (const auto [recall, precision] : precisions) {
    while (!curve.empty() && curve.back().x - recall > widest_gap) {
      curve.push_back({curve.back().x - step, best});
    }
    if (recall > 0) best = std::max(best, precision);
    curve.push_back({recall, best});
  }
  return curve;
}

float area_under(const Curve& curve) {
  float area = 0;
  for (std::size_t k = 1; k < curve.size(); ++k) {
    const float width = curve[k - 1].x - curve[k].x;
    const float heights = curve[k - 1].y + curve[k].y;
    area = static_cast<float>(area + 0.5 * width * heights);
  }
  return area;
}

/// Sets the group's scores and curve from its counts.
void score_group(WaymoGroup& group) {
  group.curve = trace(group, [](const WaymoCounts& at) { return static_cast<float>(at.hits); });
  group.scores = {
      area_under(group.curve),
      area_under(trace(group, [](const WaymoCounts& at) { return at.heading_accuracy; })),
      area_under(trace(group, [](const WaymoCounts& at) { return at.affinity; }))};
}

/// The labels or the predictions of one type in one frame.
struct Side {
  struct Member {
    int32_t row;
    unsigned parts;
    int last_cutoff;
    /// Its number in the current contest, or `none`.
    int32_t place;
  };

  void collect(const Group& frame, int type, WaymoMode mode, bool is_truth) {
    members.clear();
    boxes.clear();
    for (const int32_t row : frame) {
      const WaymoObject& object = all.objects[row];
      if (object.type != type) continue;
      const int cutoff = is_truth ? cutoff_count - 1 : last_cutoff(object.score);
      if (cutoff < 0) continue;
      members.push_back({row, parts_of(object, all.frames[object.frame], mode), cutoff, none});
      boxes.push_back(object.box);
    }
  }

  /// Calls `visit(member's position)` for those that take part.
  template <class Visit>
  void enter(int part, const Visit& visit) {
    int32_t count = 0;
    for (std::size_t i = 0; i < members.size(); ++i) {
      members[i].place = (members[i].parts >> part & 1) != 0 ? count++ : none;
      if (members[i].place != none) visit(i);
    }
  }

  const WaymoObject& object(std::size_t i) const { return all.objects[members[i].row]; }

  const WaymoObjects& all;
  std::vector<Member> members{};
  std::vector<Box<double>> boxes{};
};

class Evaluator {
 public:
  Evaluator(const WaymoObjects& truth, const WaymoObjects& predictions, WaymoMode mode,
            int mistakes_cutoff)
      : mode_(mode),
        mistakes_cutoff_(mistakes_cutoff),
        truth_{truth},
        found_{predictions},
        search_(mode) {}

  void add_frame(const Group& predictions, const Group& labels) {
    for (int type = 1; type <= type_count; ++type) {
      found_.collect(predictions, type, mode_, false);
      truth_.collect(labels, type, mode_, true);
      conventions_.add_scene<double>(found_.boxes, truth_.boxes,
                                     [](int32_t, int32_t) { return true; });
      const std::vector<Pair>& pairs = search_.find(found_.boxes, truth_.boxes, type, workspace_);
      for (int part = 0; part < part_count(mode_); ++part) {
        const std::vector<Match>& matches = score_part(pairs, part, tally(type, part));
        if (part == 0 && mistakes_cutoff_ != none) list_mistakes(pairs, matches);
      }
    }
  }

  Tally& tally(int type, int part) { return tallies_[(type - 1) * parts.size() + part]; }
  const ConventionCheck& conventions() const { return conventions_; }
  std::vector<Mistake> take_mistakes() { return std::move(mistakes_); }

 private:
  bool takes_part(const Pair& pair) const {
    return found_.members[pair.prediction].place != none &&
           truth_.members[pair.truth].place != none;
  }

  const std::vector<Match>& score_part(const std::vector<Pair>& pairs, int part, Tally& tally) {
    contest_.truths = 0;
    truth_.enter(part, [&](std::size_t i) {
      ++contest_.truths;
      if (belongs(truth_.object(i), part)) tally.add_truth(waymo_level(truth_.object(i)));
    });
    contest_.last_cutoffs.clear();
    contest_.links.clear();
    contest_.first_links.assign(1, 0);
    linked_pairs_.clear();
    is_suspect_.clear();
    auto next = pairs.begin();
    found_.enter(part, [&](std::size_t i) {
      const Pair* best = nullptr;
      for (; next != pairs.end() && next->prediction <= static_cast<int32_t>(i); ++next) {
        if (!takes_part(*next)) continue;
        if (best == nullptr || next->iou >= best->iou) best = &*next;
        if (!next->may_match) continue;
        contest_.links.push_back(
            {contest_.predictions(), truth_.members[next->truth].place, next->weight()});
        linked_pairs_.push_back(&*next);
      }
      contest_.first_links.push_back(static_cast<int32_t>(contest_.links.size()));
      contest_.last_cutoffs.push_back(found_.members[i].last_cutoff);
      is_suspect_.push_back(!found_.object(i).in_no_label_zone && !is_for_other_camera(best, part));
      if (is_suspect_.back()) tally.add_suspect(found_.members[i].last_cutoff);
    });

    const std::vector<Match>& matches = matcher_.match(contest_, workspace_);
    for (const Match& match : matches) {
      if (is_suspect_[contest_.links[match.link].prediction]) tally.clear_suspect(match);
      const Pair& pair = *linked_pairs_[match.link];
      const WaymoObject& label = truth_.object(pair.truth);
      if (!belongs(label, part)) continue;
      tally.add_hit(match, waymo_level(label),
                    heading_accuracy(found_.boxes[pair.prediction].yaw, label.box.yaw),
                    pair.affinity);
    }
    if (!matches.empty()) tally.end_frame();
    return matches;
  }

  /// `best` is the pair in which a prediction overlaps most, if it has any.
  bool is_for_other_camera(const Pair* best, int part) const {
    constexpr float least_iou = 0.01F;
    return best != nullptr && best->iou >= least_iou && !belongs(truth_.object(best->truth), part);
  }

  /// Of the part that all boxes take part in.
  void list_mistakes(const std::vector<Pair>& pairs, const std::vector<Match>& matches) {
    struct Fate {
      bool is_matched;
      float iou;
    };
    std::vector<Fate> found(found_.members.size());
    std::vector<Fate> truth(truth_.members.size());
    const auto is_kept = [&](std::size_t i) {
      return contest_.last_cutoffs[i] >= mistakes_cutoff_;
    };
    for (const Pair& pair : pairs) {
      if (!is_kept(pair.prediction) || pair.affinity == 0) continue;
      for (Fate* fate : {&found[pair.prediction], &truth[pair.truth]}) {
        fate->iou = std::max(fate->iou, pair.iou);
      }
    }
    for (const Match& match : matches) {
      if (match.first > mistakes_cutoff_ || match.last < mistakes_cutoff_) continue;
      const Link& link = contest_.links[match.link];
      found[link.prediction].is_matched = truth[link.truth].is_matched = true;
    }
    for (std::size_t i = 0; i < truth.size(); ++i) {
      if (!truth[i].is_matched) mistakes_.push_back({true, truth_.members[i].row, truth[i].iou});
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i].is_matched || !is_kept(i) || !is_suspect_[i]) continue;
      mistakes_.push_back({false, found_.members[i].row, found[i].iou});
    }
  }

  WaymoMode mode_;
  int mistakes_cutoff_;
  std::vector<Tally> tallies_{type_count * parts.size()};
  std::vector<Mistake> mistakes_;
  ConventionCheck conventions_;

  // Of the current type in the current frame.
  Side truth_;
  Side found_;
  PairSearch search_;
  Workspace workspace_;

  // Of its current part.
  Contest contest_;
  std::vector<const Pair*> linked_pairs_;  ///< by link
  std::vector<std::uint8_t> is_suspect_;   ///< by prediction
  Matcher matcher_;
};

std::vector<WaymoGroup> score_groups(Evaluator& evaluator, WaymoMode mode) {
  std::vector<WaymoGroup> groups;
  const auto add_groups = [&](int first_part, int end_part) {
    for (int type = 1; type <= type_count; ++type) {
      for (int part = first_part; part < end_part; ++part) {
        for (int level = mode == WaymoMode::let ? 2 : 1; level <= 2; ++level) {
          const auto& [name, prefix, suffix] = parts[part];
          WaymoGroup& group = groups.emplace_back();
          group.name = std::string(prefix) + "_TYPE_" + waymo_types[type] + suffix + "_LEVEL_" +
                       std::to_string(level);
          group.type = type;
          group.level = level;
          group.part = name;
          group.counts = evaluator.tally(type, part).counts(level);
          score_group(group);
        }
      }
    }
  };
  add_groups(0, first_band);
  add_groups(first_band, first_camera);
  add_groups(first_camera, part_count(mode));
  return groups;
}

std::vector<WaymoMean> means_of(const std::vector<WaymoGroup>& groups) {
  std::vector<WaymoMean> means;
  for (const WaymoGroup& first : groups) {
    if (first.type != vehicle) continue;
    const auto mean_of = [&](float WaymoScores::*score) {
      double sum = 0;
      for (const WaymoGroup& group : groups) {
        if (group.type == sign || group.level != first.level || group.part != first.part) continue;
        sum += group.scores.*score;
      }
      return static_cast<float>(sum / (type_count - 1));
    };
    means.push_back(
        {first.level,
         first.part,
         {mean_of(&WaymoScores::ap), mean_of(&WaymoScores::aph), mean_of(&WaymoScores::apl)}});
  }
  return means;
}

void note_empty_types(WaymoReport& report) {
  for (const WaymoGroup& group : report.groups) {
    if (group.part != parts[0].name || group.level != 2 || group.type == sign) continue;
    const WaymoCounts& all = group.counts.front();
    if (all.hits > 0 || (all.misses > 0 && all.false_alarms > 0)) continue;
    report.notes.push_back(std::string(all.misses == 0 ? "no label" : "no prediction") +
                           " counts for " + waymo_types[group.type] + "; the mean takes 0 for it");
  }
}

WaymoReport evaluate(const WaymoObjects& truth, const WaymoObjects& predictions,
                     const WaymoOptions& options) {
  const detail::Arguments check("evaluate_waymo");
  check.require(options.mode >= WaymoMode::box3d && options.mode <= WaymoMode::let, "mode",
                "box3d, bev or let", static_cast<int>(options.mode));
  int mistakes_cutoff = none;
  if (const auto score = options.mistakes_at) {
    check.require(*score >= 0 && *score <= 1, "mistakes_at", "from 0 to 1", *score);
    mistakes_cutoff = last_cutoff(static_cast<float>(*score));
  }
  const Frames frames = number_frames(truth, predictions, options.mode);

  Evaluator evaluator(truth, predictions, options.mode, mistakes_cutoff);
  WaymoReport report;
  report.mode = options.mode;
  Workspace workspace;
  for_each_scene(static_cast<std::int64_t>(predictions.objects.size()), frames.of_predictions,
                 static_cast<std::int64_t>(truth.objects.size()), frames.of_truth, workspace,
                 [&](const Group& own, const Group& labels) {
                   if (own.id == none) return;
                   evaluator.add_frame(own, labels);
                   ++report.frames;
                   if (options.progress) options.progress(report.frames, frames.count);
                 });

  report.groups = score_groups(evaluator, options.mode);
  report.means = means_of(report.groups);
  report.mistakes = evaluator.take_mistakes();
  report.notes = evaluator.conventions().notes();
  report.notes.insert(report.notes.end(), frames.notes.begin(), frames.notes.end());
  note_empty_types(report);
  return report;
}

}  // namespace

void refuse_slips(const WaymoObjects& truth, const WaymoObjects& predictions, WaymoMode mode) {
  if (truth.objects.empty()) throw Error("the truth has no objects");
  const bool truth_has_points = any(truth, has_points);
  // Labels may well serve as predictions, but not against a truth that a detector has scored.
  if (any(predictions, has_points) && !has_varied_scores(predictions) && has_varied_scores(truth)) {
    throw Error("the truth has scores, and the predictions have none; are the two swapped?");
  }
  if (!truth_has_points) {
    throw Error(
        std::string("no label counts, since none has ") +
        (mode == WaymoMode::let ? "num_top_lidar_points_in_box" : "num_lidar_points_in_box") +
        " above 0" +
        (any(predictions, has_points) ? "; the predictions have points, so are the two swapped?"
                                      : ""));
  }
  if (!any(truth, [&](const WaymoObject& label) { return counts(label, mode); })) {
    throw Error("no label counts, since none with points has a most_visible_camera_name");
  }
  if (!any(truth,
           [&](const WaymoObject& label) { return counts(label, mode) && label.box.dx > 0; })) {
    throw Error(mode == WaymoMode::let ? "no label has a camera_synced_box" : "no label has a box");
  }
  if (!any(truth, has_type)) throw Error("no label has a type");
  if (predictions.objects.empty()) return;
  if (!any(predictions, has_type)) throw Error("no prediction has a type");
  if (!any(predictions, [](const WaymoObject& own) { return own.score >= 0; })) {
    throw Error("no prediction has a score of 0 or more; scores run from 0 to 1");
  }
}

}  // namespace yawbox::evaluation::waymo

namespace yawbox {

std::string waymo_frame_name(const WaymoFrame& frame) {
  const std::string name = frame.context + ':' + std::to_string(frame.timestamp);
  return frame.camera == 0 ? name : name + ':' + std::to_string(frame.camera);
}

WaymoReport evaluate_waymo(const WaymoObjects& truth, const WaymoObjects& predictions,
                           const WaymoOptions& options) {
  return evaluation::waymo::evaluate(truth, predictions, options);
}

}  // namespace yawbox
