#include "yawbox/nuscenes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <sstream>
#include <tuple>
#include <utility>

#include "core/arguments.hpp"
#include "core/radix_sort.hpp"
#include "evaluation/conventions.hpp"
#include "evaluation/curves.hpp"
#include "evaluation/nuscenes_boxes.hpp"
#include "yawbox/detail/strings.hpp"

namespace yawbox::evaluation::nuscenes {
namespace {

using detail::Arguments;
using detail::Group;
using std::int32_t;
using Boxes = std::vector<NuScenesBox>;

constexpr std::pair<std::string_view, std::int8_t> category_labels[] = {
    {"vehicle.car", 0},
    {"vehicle.truck", 1},
    {"vehicle.bus.bendy", 2},
    {"vehicle.bus.rigid", 2},
    {"vehicle.trailer", 3},
    {"vehicle.construction", 4},
    {"human.pedestrian.adult", 5},
    {"human.pedestrian.child", 5},
    {"human.pedestrian.construction_worker", 5},
    {"human.pedestrian.police_officer", 5},
    {"vehicle.motorcycle", 6},
    {"vehicle.bicycle", 7},
    {"movable_object.trafficcone", 8},
    {"movable_object.barrier", 9},
};

// The numbers of each split's scenes, as nuscenes-devkit 1.2.0 (Motional, Apache-2.0) has them.
constexpr const char* train_detect =
    "1-2 41-76 161-168 170-176 190-196 199-200 202-204 206-214 254-264 283-306 315-318 321 "
    "323-324 347-375 382 420-439 457-459 461-465 467-469 471-472 474-480 566 568 570-578 580 "
    "582-583 665-679 681 683-689 739-741 744 746-747 749-752 757-765 767-769 868-873 875-878 880 "
    "882-903 945 947 949 952-953 955-961 975-984 988-991 1011-1025 1074-1102 1104-1105";
constexpr const char* train_track =
    "4-11 19-34 120-135 138-139 149-152 154-155 157-160 177-185 187-188 218-220 222 224-253 328 "
    "376-381 383-386 388-403 405-408 410-419 440-456 499-502 504-515 517-518 525-539 541-546 "
    "584-600 639-664 695-698 700-701 703-719 726-728 730-731 733-738 786-787 789-792 803-806 "
    "808-813 815-817 819-822 847-856 858 860-866 992 994-1010 1044-1058 1106-1110";
constexpr const char* val =
    "3 12-18 35-36 38-39 92-110 221 268-278 329-332 344-346 519-524 552-565 625-627 629-630 "
    "632-638 770-771 775 777-778 780-784 794-800 802 904-917 919-931 962-963 966-969 971-972 "
    "1059-1073";
constexpr const char* test =
    "77-91 111-119 140 142-148 265-266 279-282 307-314 333-343 481-498 547-551 601-604 606-624 "
    "827-831 833-842 844-846 932-933 935-943 1026-1043";
constexpr const char* mini_train = "61 553 655 757 796 1077 1094 1100";
constexpr const char* mini_val = "103 916";

constexpr std::pair<std::string_view, const char*> splits[] = {
    {"train", train_detect},      {"train", train_track}, {"train_detect", train_detect},
    {"train_track", train_track}, {"val", val},           {"test", test},
    {"mini_train", mini_train},   {"mini_val", mini_val},
};

void add_scenes(const char* numbers, std::vector<std::string>& scenes) {
  std::istringstream runs(numbers);
  for (std::string run; runs >> run;) {
    const int last = std::stoi(run.substr(run.find('-') + 1));
    for (int number = std::stoi(run); number <= last; ++number) {
      const std::string digits = std::to_string(number);
      scenes.push_back("scene-" + std::string(4 - digits.size(), '0') + digits);
    }
  }
}

// What is measured of a hit.

/// Positions in `nuscenes_errors`.
enum ErrorKind { translation, scale, orientation, velocity, attribute };

bool has_error(int label, int kind) {
  if (label == traffic_cone) return kind < orientation;
  return label != barrier || kind < velocity;
}

/// NaN if it is undefined for this pair.
double error_of(int kind, const NuScenesBox& found, const NuScenesBox& truth) {
  switch (kind) {
    case translation:
      return centre_distance(found.box, truth.box);
    case scale:
      return size_error(found.box, truth.box);
    case orientation:
      return heading_error(found.box.yaw, truth.box.yaw, truth.label == barrier ? pi : 2 * pi);
    case velocity: {
      const auto [x, y] = found.velocity - truth.velocity;
      return std::sqrt(x * x + y * y);
    }
    default:
      if (truth.attribute < 0) return std::numeric_limits<double>::quiet_NaN();
      return found.attribute == truth.attribute ? 0 : 1;
  }
}

// How a class's ranked predictions become AP and errors.

/// Values at the recalls 0, 0.01, ..., 1.
using Samples = std::array<double, 101>;

/// A prediction that took a box of the truth.
struct Hit {
  int32_t rank;  ///< among the predictions of its class, from 0
  int32_t prediction;
  int32_t truth;
};

struct Curve {
  Samples precision{};
  Samples score{};
};

// Recalls up to a tenth, and a tenth of precision, are too noisy to count.
constexpr std::size_t first_sample = 11;
constexpr double least_precision = 0.1;

/// `scores` are those of all predictions of the class, and `hits` some of them, both in rank order.
Curve trace_curve(const std::vector<double>& scores, const std::vector<Hit>& hits,
                  std::int64_t truths) {
  Curve curve;
  if (hits.empty()) return curve;
  const auto hits_up_to = [&](std::size_t rank) {
    const auto is_in = [=](const Hit& hit) { return static_cast<std::size_t>(hit.rank) <= rank; };
    return static_cast<double>(std::partition_point(hits.begin(), hits.end(), is_in) -
                               hits.begin());
  };
  const auto recall = [&](std::size_t k) { return hits_up_to(k) / static_cast<double>(truths); };
  const auto precision = [&](std::size_t k) { return hits_up_to(k) / static_cast<double>(k + 1); };
  const auto score = [&](std::size_t k) { return scores[k]; };
  for (std::size_t i = 0; i < curve.score.size(); ++i) {
    // A product, as in the devkit: i / 100 can fall on the other side of a recall.
    const double target = static_cast<double>(i) * 0.01;
    if (target > recall(scores.size() - 1)) break;
    curve.precision[i] = interpolate(target, scores.size(), recall, precision);
    curve.score[i] = interpolate(target, scores.size(), recall, score);
  }
  return curve;
}

double average_precision(const Curve& curve) {
  double sum = 0;
  for (std::size_t i = first_sample; i < curve.precision.size(); ++i) {
    sum += std::max(curve.precision[i] - least_precision, 0.0);
  }
  const double mean = sum / static_cast<double>(curve.precision.size() - first_sample);
  return std::min(mean / (1 - least_precision), 1.0);  // rounding can pass 1
}

/// One error of a class, from each hit's score and value in rank order. NaN marks a hit without
/// one.
double mean_error(const Curve& curve, const std::vector<double>& scores,
                  std::vector<double> values) {
  std::size_t end = curve.score.size();
  while (end > 0 && curve.score[end - 1] == 0) --end;

  double sum = 0;
  double known = 0;
  for (double& value : values) {
    if (!std::isnan(value)) {
      sum += value;
      ++known;
    }
    value = known > 0 ? sum / known : 0;
  }
  if (known == 0 || end <= first_sample) return 1;

  const auto rising_score = [&](std::size_t k) { return scores[scores.size() - 1 - k]; };
  const auto running_mean = [&](std::size_t k) { return values[values.size() - 1 - k]; };
  double total = 0;
  for (std::size_t i = first_sample; i < end; ++i) {
    total += interpolate(curve.score[i], scores.size(), rising_score, running_mean);
  }
  return total / static_cast<double>(end - first_sample);
}

constexpr std::size_t distance_count = nuscenes_distances.size();
constexpr int32_t none = -1;

/// The truth or the predictions.
struct Side {
  Side(const Boxes& all, const std::vector<NuScenesSample>& samples, const std::string& name,
       const Arguments& check)
      : boxes(all),
        scenes(counted_samples(all, samples, name, check)),
        closest(all.size(), HUGE_VAL),
        partners(all.size(), {none, none, none, none}) {}

  int32_t size() const { return static_cast<int32_t>(boxes.size()); }
  View<const double> view() const {
    return {boxes.data(), size(), 7, sizeof(NuScenesBox), sizeof(double)};
  }

  const Boxes& boxes;
  // By row.
  std::vector<int32_t> scenes;  ///< the sample, or `none` for a box that does not count
  std::vector<double> closest;
  std::vector<std::array<int32_t, distance_count>> partners;
};

/// From the highest score down, each prediction takes the nearest box of its class that is free.
void match(Side& found, Side& truth, Workspace& workspace) {
  struct Link {
    double score;
    double distance;
    int32_t prediction;
    int32_t truth;
  };
  std::vector<Link> links;
  NearPairs pairs;
  std::vector<double> found_copy;
  std::vector<double> truth_copy;
  const auto match_sample = [&](const Group& own, const Group& others) {
    if (own.id == none) return;
    links.clear();
    pairs.for_each(gather(found.view(), own, found_copy), gather(truth.view(), others, truth_copy),
                   nuscenes_distances.back(), [&](int32_t a, int32_t b, double distance) {
                     const NuScenesBox& box = found.boxes[own.rows[a]];
                     if (box.label != truth.boxes[others.rows[b]].label) return;
                     links.push_back({box.score, distance, own.rows[a], others.rows[b]});
                   });
    std::sort(links.begin(), links.end(), [](const Link& a, const Link& b) {
      return std::tie(b.score, b.prediction, a.distance, a.truth) <
             std::tie(a.score, a.prediction, b.distance, b.truth);
    });
    for (const auto& [score, distance, a, b] : links) {
      found.closest[a] = std::min(found.closest[a], distance);
      truth.closest[b] = std::min(truth.closest[b], distance);
      for (std::size_t d = 0; d < distance_count; ++d) {
        if (distance >= nuscenes_distances[d]) continue;
        if (found.partners[a][d] != none || truth.partners[b][d] != none) continue;
        found.partners[a][d] = b;
        truth.partners[b][d] = a;
      }
    }
  };
  for_each_scene(found.size(), found.scenes, truth.size(), truth.scenes, workspace, match_sample);
}

using Ranking = std::vector<detail::Keyed<std::uint64_t>>;

/// By class.
std::vector<Ranking> rank(const Side& found, Workspace& workspace) {
  std::vector<Ranking> rankings(nuscenes_classes.size());
  // The sort is stable, and the later of two equal scores goes first.
  for (int32_t row = found.size(); row-- > 0;) {
    if (found.scenes[row] == none) continue;
    const NuScenesBox& own = found.boxes[row];
    rankings[own.label].push_back({detail::descending_key(own.score), row});
  }
  for (Ranking& ranking : rankings) {
    detail::radix_sort(ranking.data(), static_cast<std::int64_t>(ranking.size()), workspace);
  }
  return rankings;
}

void score_class(int label, const Ranking& ranking, const Side& found, const Side& truth,
                 NuScenesClassReport& report) {
  report.predictions = static_cast<std::int64_t>(ranking.size());
  std::vector<double> scores;
  std::array<std::vector<Hit>, distance_count> hits;
  for (const auto [key, row] : ranking) {
    for (std::size_t d = 0; d < distance_count; ++d) {
      const int32_t partner = found.partners[row][d];
      if (partner != none) hits[d].push_back({static_cast<int32_t>(scores.size()), row, partner});
    }
    scores.push_back(found.boxes[row].score);
  }

  std::array<Curve, distance_count> curves;
  for (std::size_t d = 0; d < distance_count; ++d) {
    curves[d] = trace_curve(scores, hits[d], report.truths);
    report.precision[d] = curves[d].precision;
    report.ap[d] = average_precision(curves[d]);
    report.mean_ap += report.ap[d] / distance_count;
  }

  report.errors.fill(std::numeric_limits<double>::quiet_NaN());
  for (int kind = translation; kind <= attribute && has_error(label, kind); ++kind) {
    std::vector<double> hit_scores;
    std::vector<double> values;
    for (const Hit& hit : hits[nuscenes_error_distance]) {
      hit_scores.push_back(scores[hit.rank]);
      values.push_back(error_of(kind, found.boxes[hit.prediction], truth.boxes[hit.truth]));
    }
    report.errors[kind] =
        mean_error(curves[nuscenes_error_distance], hit_scores, std::move(values));
  }
}

void add_totals(NuScenesReport& report) {
  for (const NuScenesClassReport& own : report.classes) report.mean_ap += own.mean_ap;
  report.mean_ap /= static_cast<double>(report.classes.size());
  for (int kind = translation; kind <= attribute; ++kind) {
    int classes = 0;
    for (int label = 0; label <= barrier; ++label) {
      if (!has_error(label, kind)) continue;
      report.errors[kind] += report.classes[label].errors[kind];
      ++classes;
    }
    report.errors[kind] /= classes;
    report.error_scores[kind] = std::max(0.0, 1 - report.errors[kind]);
  }
  // mAP weighs as much as the five errors together.
  const auto& scores = report.error_scores;
  report.nds = (5 * report.mean_ap + std::accumulate(scores.begin(), scores.end(), 0.0)) / 10;
}

std::vector<std::string> explain(const NuScenesReport& report, const Side& found,
                                 const Side& truth) {
  ConventionCheck conventions;
  for (int32_t row = 0; row < truth.size(); ++row) {
    const int32_t partner = truth.partners[row][nuscenes_error_distance];
    if (partner != none) conventions.add(found.boxes[partner].box, truth.boxes[row].box);
  }
  std::vector<std::string> notes = conventions.notes();

  const auto note_classes = [&](const std::string& lack, const auto& lacks) {
    std::vector<const char*> names;
    for (int label = 0; label <= barrier; ++label) {
      if (lacks(report.classes[label])) names.push_back(nuscenes_classes[label]);
    }
    if (names.empty()) return;
    notes.push_back(lack + " counts for " + detail::join(names) + "; mAP takes 0 for each");
  };
  note_classes("no box of the truth", [](const auto& own) { return own.truths == 0; });
  if (!note_if_out_of_range(found.scenes, notes)) {
    note_classes("no prediction",
                 [](const auto& own) { return own.truths > 0 && own.predictions == 0; });
  }
  return notes;
}

void add_mistakes(const Side& side, bool is_miss, std::size_t d, std::vector<Mistake>& mistakes) {
  for (int32_t row = 0; row < side.size(); ++row) {
    if (side.scenes[row] == none || side.partners[row][d] != none) continue;
    mistakes.push_back({is_miss, row, side.closest[row]});
  }
}

NuScenesReport evaluate(const NuScenesTruth& annotations, const Boxes& predictions,
                        const NuScenesOptions& options) {
  const Arguments check("evaluate_nuscenes");
  Side truth(annotations.boxes, annotations.samples, "truth.boxes", check);
  Side found(predictions, annotations.samples, "predictions", check);
  Workspace workspace;
  match(found, truth, workspace);

  NuScenesReport report;
  for (int32_t row = 0; row < truth.size(); ++row) {
    report.classes[truth.boxes[row].label].truths += truth.scenes[row] != none;
  }
  const std::vector<Ranking> rankings = rank(found, workspace);
  for (int label = 0; label <= barrier; ++label) {
    score_class(label, rankings[label], found, truth, report.classes[label]);
  }
  add_totals(report);
  report.notes = explain(report, found, truth);
  if (options.mistakes_at) {
    const auto& all = nuscenes_distances;
    const std::size_t d = std::find(all.begin(), all.end(), *options.mistakes_at) - all.begin();
    check.require(d < distance_count, "mistakes_at", "0.5, 1, 2 or 4", *options.mistakes_at);
    add_mistakes(truth, true, d, report.mistakes);
    add_mistakes(found, false, d, report.mistakes);
  }
  return report;
}

}  // namespace
}  // namespace yawbox::evaluation::nuscenes

namespace yawbox {

std::optional<std::int8_t> nuscenes_label_of(std::string_view category) {
  for (const auto& [name, label] : evaluation::nuscenes::category_labels) {
    if (name == category) return label;
  }
  return std::nullopt;
}

double nuscenes_yaw(const std::array<double, 4>& rotation) {
  const auto [w, x, y, z] = rotation;
  return std::atan2(2 * (x * y + w * z), w * w + x * x - y * y - z * z);
}

std::vector<std::string> nuscenes_split(std::string_view name) {
  std::vector<std::string> scenes;
  for (const auto& [split, numbers] : evaluation::nuscenes::splits) {
    if (split == name) evaluation::nuscenes::add_scenes(numbers, scenes);
  }
  return scenes;
}

NuScenesReport evaluate_nuscenes(const NuScenesTruth& truth,
                                 const std::vector<NuScenesBox>& predictions,
                                 const NuScenesOptions& options) {
  return evaluation::nuscenes::evaluate(truth, predictions, options);
}

}  // namespace yawbox
