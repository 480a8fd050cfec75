#include "yawbox/nuscenes_tracking.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "evaluation/curves.hpp"
#include "evaluation/links.hpp"
#include "evaluation/nuscenes_boxes.hpp"
#include "evaluation/pairs.hpp"

namespace yawbox::evaluation::amota {
namespace {

using std::int32_t;
using std::int64_t;
using Boxes = std::vector<NuScenesBox>;
using Metrics = std::array<double, nuscenes_track_metrics.size()>;

/// Positions in `nuscenes_track_metrics`.
enum Metric {
  amota,
  amotp,
  recall,
  motar,
  gt,
  mota,
  motp,
  mt,
  ml,
  faf,
  tp,
  fp,
  fn,
  ids,
  frag,
  tid,
  lgd
};

constexpr int32_t none = -1;
constexpr double reach = 2;  // metres

// Tracks as the devkit completes them.

/// A box that counts, or one that fills a gap.
struct Sighting {
  double x, y, score;
  int32_t track;  ///< from 0, over all scenes
  int32_t row;    ///< for a gap, that of the box after it
  bool fills_gap;
};

/// Summed in NumPy's order, since the last bit decides on which side of a threshold a filled gap
/// is.
double mean_as_numpy(const std::vector<double>& values) {
  constexpr std::size_t lanes = 8;
  const std::size_t whole = values.size() / lanes * lanes;
  double sums[lanes] = {};
  for (std::size_t k = 0; k < whole; ++k) sums[k % lanes] += values[k];
  double sum =
      (sums[0] + sums[1] + (sums[2] + sums[3])) + (sums[4] + sums[5] + (sums[6] + sums[7]));
  for (std::size_t k = whole; k < values.size(); ++k) sum += values[k];
  return sum / static_cast<double>(values.size());
}

/// The samples, scene by scene and in order of time.
class Timeline {
 public:
  explicit Timeline(const std::vector<NuScenesSample>& samples)
      : samples_(samples), order_(samples.size()), steps_(samples.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::sort(order_.begin(), order_.end(), [&](int32_t a, int32_t b) {
      return std::tie(samples[a].scene, samples[a].timestamp) <
             std::tie(samples[b].scene, samples[b].timestamp);
    });
    for (int32_t step = 0; step < size(); ++step) steps_[order_[step]] = step;
  }

  int32_t size() const { return static_cast<int32_t>(order_.size()); }
  int32_t step_of(int32_t sample) const { return steps_[sample]; }
  int32_t sample_at(int32_t step) const { return order_[step]; }
  const NuScenesSample& operator[](int32_t step) const { return samples_[order_[step]]; }
  bool starts_scene(int32_t step) const {
    return step == 0 || (*this)[step].scene != (*this)[step - 1].scene;
  }

 private:
  const std::vector<NuScenesSample>& samples_;
  std::vector<int32_t> order_, steps_;
};

/// The truth or the predictions.
struct Side {
  Side(const Boxes& all, const std::vector<int32_t>& samples, const Timeline& timeline,
       const detail::Arguments& check)
      : boxes(all), frames(timeline.size()) {
    const auto& labels = nuscenes_track_labels;
    for (int32_t row = 0; row < static_cast<int32_t>(all.size()); ++row) {
      const NuScenesBox& own = all[row];
      if (samples[row] == none || std::count(labels.begin(), labels.end(), own.label) == 0)
        continue;
      check.require(own.track >= 0, "the track of each box", "at least 0", own.track);
      frames[timeline.step_of(own.sample)].push_back({own.box.x, own.box.y, 0, 0, row, false});
    }
    std::vector<std::vector<int32_t>> rows;  // by track
    std::unordered_map<int32_t, int32_t> numbers;
    for (int32_t step = 0; step < timeline.size(); ++step) {
      if (timeline.starts_scene(step)) numbers.clear();
      for (Sighting& own : frames[step]) {
        own.track = numbers.try_emplace(all[own.row].track, rows.size()).first->second;
        rows.resize(std::max<std::size_t>(rows.size(), own.track + 1));
        refuse_repeat(rows[own.track], all[own.row], timeline[step], check);
        rows[own.track].push_back(own.row);
      }
    }
    for (const std::vector<int32_t>& track : rows) complete(track, timeline);
    for (std::vector<Sighting>& frame : frames) {
      for (Sighting& own : frame) own.score = own.fills_gap ? own.score : scores[own.track];
    }
  }

  void refuse_repeat(const std::vector<int32_t>& track, const NuScenesBox& next,
                     const NuScenesSample& sample, const detail::Arguments& check) const {
    for (auto row = track.rbegin(); row != track.rend() && boxes[*row].sample == next.sample;
         ++row) {
      if (boxes[*row].label != next.label) continue;
      check.fail("the sample \"" + sample.token + "\" has two boxes of one " +
                 nuscenes_classes[next.label] + " track");
    }
  }

  /// Gives a track its mean score, and fills its gaps.
  void complete(const std::vector<int32_t>& rows, const Timeline& timeline) {
    std::vector<double> own(rows.size());
    std::transform(rows.begin(), rows.end(), own.begin(),
                   [&](int32_t k) { return boxes[k].score; });
    const auto track = static_cast<int32_t>(scores.size());
    const double score = scores.emplace_back(mean_as_numpy(own));
    for (std::size_t k = 1; k < rows.size(); ++k) {
      const NuScenesBox& before = boxes[rows[k - 1]];
      const NuScenesBox& after = boxes[rows[k]];
      const int32_t from = timeline.step_of(before.sample);
      const int32_t to = timeline.step_of(after.sample);
      for (int32_t step = from + 1; step < to; ++step) {
        // The devkit's weights are reversed: the further box weighs more.
        const double weight =
            static_cast<double>(timeline[to].timestamp - timeline[step].timestamp) /
            static_cast<double>(timeline[to].timestamp - timeline[from].timestamp);
        const auto blend = [=](double a, double b) { return (1 - weight) * a + weight * b; };
        frames[step].push_back({blend(before.box.x, after.box.x), blend(before.box.y, after.box.y),
                                blend(score, score), track, rows[k], true});
      }
    }
  }

  Box<double> box_of(const Sighting& own) const {
    Box<double> box = boxes[own.row].box;
    box.x = own.x;
    box.y = own.y;
    return box;
  }

  const Boxes& boxes;
  std::vector<std::vector<Sighting>> frames;  ///< by step
  std::vector<double> scores;                 ///< by track
};

// One class at one threshold of the score.

struct Frame {
  int32_t step;
  std::vector<Sighting> truths{};
  std::vector<Sighting> found{};  ///< by falling score
  std::vector<Link> links{};      ///< with their distances
};

std::vector<Frame> frames_of(int label, const Side& truth, const Side& found) {
  std::vector<Frame> frames;
  NearPairs pairs;
  for (int32_t step = 0; step < static_cast<int32_t>(truth.frames.size()); ++step) {
    Frame frame{step};
    const auto take = [&](const Side& side, std::vector<Sighting>& list) {
      std::copy_if(side.frames[step].begin(), side.frames[step].end(), std::back_inserter(list),
                   [&](const Sighting& own) { return side.boxes[own.row].label == label; });
    };
    take(truth, frame.truths);
    take(found, frame.found);
    std::stable_sort(frame.found.begin(), frame.found.end(),
                     [](const Sighting& a, const Sighting& b) { return a.score > b.score; });
    const auto centres = [](const std::vector<Sighting>& list) {
      std::vector<Box<double>> boxes;
      boxes.reserve(list.size());
      for (const Sighting& own : list) boxes.push_back({own.x, own.y, 0, 0, 0, 0, 0});
      return boxes;
    };
    pairs.for_each<double>(centres(frame.truths), centres(frame.found), reach,
                           [&](int32_t row, int32_t column, double distance) {
                             frame.links.push_back({row, column, distance});
                           });
    frames.push_back(std::move(frame));
  }
  return frames;
}

/// What an object has been through. Its times count the frames that have any box.
struct Life {
  int32_t track = none, row = none;  ///< of its last hit
  int32_t boxes = 0, hits = 0;
  int32_t first = 0, first_hit = 0, last_hit = 0, last = 0;
  int32_t longest_gap = 0, fragments = 0;

  void add(int32_t time, const Sighting* hit) {
    if (boxes++ == 0) last_hit = (first = time) - 1;
    const bool was_missed = std::exchange(last, time) != last_hit;
    longest_gap = std::max(longest_gap, time - last_hit - (hit != nullptr ? 1 : 0));
    if (hit == nullptr) return;
    if (hits > 0 && was_missed) ++fragments;
    if (hits++ == 0) first_hit = time;
    last_hit = time;
    track = hit->track;
    row = hit->row;
  }
};

/// A miss, a false positive or, with the row of its object's hit before, a switch.
struct Fault {
  int32_t step;
  bool is_miss;
  Sighting box;
  double closest;
  int32_t previous_row;
};

class Trial {
 public:
  Trial(const std::vector<Frame>& frames, std::size_t objects, double least_score,
        bool lists_faults = false)
      : lives_(objects), lists_faults_(lists_faults) {
    for (const Frame& frame : frames) {
      const auto is_kept = [&](const Sighting& own) { return own.score >= least_score; };
      const auto kept = static_cast<int32_t>(
          std::partition_point(frame.found.begin(), frame.found.end(), is_kept) -
          frame.found.begin());
      if (frame.truths.empty() && kept == 0) continue;
      match(frame, kept);
      tally(frame, kept);
      ++time_;
    }
  }

  /// Of the hits that are no switches.
  const std::vector<double>& scores() const { return scores_; }
  std::vector<Fault> take_faults() { return std::move(faults_); }

  Metrics metrics() const {
    constexpr double period = 0.5;  // seconds between samples, as the devkit takes it
    Metrics own = counts_;
    double tracked = 0;
    for (const Life& life : lives_) {
      if (life.boxes == 0) continue;
      const double share = static_cast<double>(life.hits) / life.boxes;
      own[mt] += share >= 0.8 ? 1 : 0;
      own[ml] += share < 0.2 ? 1 : 0;
      if (life.hits == 0) continue;
      ++tracked;
      own[frag] += life.fragments;
      own[tid] += period * (life.first_hit - life.first);
      own[lgd] += period * life.longest_gap;
    }
    own[tid] /= tracked;
    own[lgd] /= tracked;
    own[recall] = (own[tp] + own[ids]) / own[gt];
    own[motp] = distances_ / (own[tp] + own[ids]);
    own[mota] = std::max(0.0, 1 - (own[fn] + own[ids] + own[fp]) / own[gt]);
    own[motar] = own[tp] > 0 ? std::max(0.0, 1 - own[fp] / own[tp]) : NAN;
    own[faf] = own[fp] / time_ * 100;
    return own;
  }

 private:
  /// An object keeps its last track if it can. The rest get the most pairs, and then the nearest.
  void match(const Frame& frame, int32_t kept) {
    const auto truths = static_cast<int32_t>(frame.truths.size());
    partners_.assign(truths, nullptr);
    is_taken_.assign(kept, false);
    const auto is_open = [&](const Link& link) {
      return link.column < kept && !is_taken_[link.column] && partners_[link.row] == nullptr;
    };
    const auto take = [&](const Link& link) {
      partners_[link.row] = &link;
      is_taken_[link.column] = true;
    };
    for (const Link& link : frame.links) {
      const int32_t last_track = lives_[frame.truths[link.row].track].track;
      if (is_open(link) && frame.found[link.column].track == last_track) take(link);
    }
    if (std::none_of(frame.links.begin(), frame.links.end(), is_open)) return;
    const double worth = reach * (truths + 1);
    assign(
        frame.links.data(), frame.links.data() + frame.links.size(), truths, kept, workspace_,
        [&](const Link& link) { return is_open(link) ? worth - link.value : 0; }, take);
  }

  void tally(const Frame& frame, int32_t kept) {
    counts_[fp] += kept;
    for (int32_t row = 0; row < static_cast<int32_t>(partners_.size()); ++row) {
      Life& life = lives_[frame.truths[row].track];
      const Link* const link = partners_[row];
      const Sighting* const hit = link != nullptr ? &frame.found[link->column] : nullptr;
      const Metric fate = hit == nullptr                              ? fn
                          : life.hits > 0 && life.track != hit->track ? ids
                                                                      : tp;
      ++counts_[gt];
      ++counts_[fate];
      if (hit != nullptr) {
        --counts_[fp];
        distances_ += link->value;
      }
      if (fate == tp) scores_.push_back(hit->score);
      if (lists_faults_ && fate == fn) add_fault(frame, kept, &Link::row, row);
      if (lists_faults_ && fate == ids)
        faults_.push_back({frame.step, false, *hit, link->value, life.row});
      life.add(time_, hit);
    }
    for (int32_t column = 0; lists_faults_ && column < kept; ++column) {
      if (!is_taken_[column]) add_fault(frame, kept, &Link::column, column);
    }
  }

  void add_fault(const Frame& frame, int32_t kept, int32_t Link::*side, int32_t place) {
    double closest = HUGE_VAL;
    for (const Link& link : frame.links) {
      if (link.*side == place && link.column < kept) closest = std::min(closest, link.value);
    }
    const bool is_miss = side == &Link::row;
    faults_.push_back(
        {frame.step, is_miss, (is_miss ? frame.truths : frame.found)[place], closest, none});
  }

  std::vector<Life> lives_;  ///< by object
  bool lists_faults_;
  std::vector<Fault> faults_;
  Metrics counts_{};
  double distances_ = 0;
  std::vector<double> scores_;
  int32_t time_ = 0;

  // Of the current frame.
  std::vector<const Link*> partners_;
  std::vector<bool> is_taken_;
  Workspace workspace_;
};

// One class at all thresholds.

/// The scores at which the recall is 0.1, ..., 1, as far as it gets.
std::vector<double> thresholds_for(std::vector<double> scores, double truths, std::size_t steps) {
  std::sort(scores.begin(), scores.end(), std::greater<>());
  const auto recall_at = [&](std::size_t k) { return static_cast<double>(k + 1) / truths; };
  std::vector<double> thresholds;
  for (std::size_t step = 0; step < steps && !scores.empty(); ++step) {
    const double exact = 0.1 + 0.9 / static_cast<double>(steps - 1) * static_cast<double>(step);
    const double target = std::rint(exact * 1e12) / 1e12;
    if (target > recall_at(scores.size() - 1)) break;
    thresholds.push_back(
        interpolate(target, scores.size(), recall_at, [&](std::size_t k) { return scores[k]; }));
  }
  return thresholds;
}

NuScenesTrackClassReport score_class(const std::vector<Frame>& frames, std::size_t objects,
                                     std::vector<Fault>* all_faults) {
  NuScenesTrackClassReport report;
  Metrics& best = report.metrics;
  const Trial whole(frames, objects, -HUGE_VAL);
  const double truths = whole.metrics()[gt];
  if (truths == 0) {
    best.fill(NAN);
    return report;
  }
  // What the devkit gives a class that reaches no recall.
  best[gt] = best[fn] = truths;
  best[ml] = Trial(frames, objects, HUGE_VAL).metrics()[ml];
  best[fp] = best[ids] = best[frag] = NAN;
  best[motp] = reach;
  best[faf] = 500;
  best[tid] = best[lgd] = 20;

  const std::vector<double> thresholds =
      thresholds_for(whole.scores(), truths, report.motar.size());
  double best_threshold = -HUGE_VAL;
  double distances = reach * static_cast<double>(report.motar.size() - thresholds.size());
  Metrics own{};
  for (std::size_t k = 0; k < thresholds.size(); ++k) {
    if (k == 0 || thresholds[k] != thresholds[k - 1])
      own = Trial(frames, objects, thresholds[k]).metrics();
    report.motar[k] = std::isnan(own[motar]) ? 0 : own[motar];
    distances += std::isnan(own[motp]) ? reach : own[motp];
    if (own[mota] < best[mota]) continue;
    best = own;
    best_threshold = thresholds[k];
  }
  const auto steps = static_cast<double>(report.motar.size());
  best[amota] = std::accumulate(report.motar.begin(), report.motar.end(), 0.0) / steps;
  best[amotp] = distances / steps;
  if (all_faults != nullptr) {
    const std::vector<Fault> faults = Trial(frames, objects, best_threshold, true).take_faults();
    all_faults->insert(all_faults->end(), faults.begin(), faults.end());
  }
  return report;
}

Metrics overall_of(const NuScenesTrackReport& report) {
  Metrics overall{};
  for (std::size_t k = 0; k < overall.size(); ++k) {
    double classes = 0;
    for (const NuScenesTrackClassReport& own : report.classes) {
      if (std::isnan(own.metrics[k])) continue;
      overall[k] += own.metrics[k];
      ++classes;
    }
    if (!nuscenes_track_metrics[k].is_count || k == gt) overall[k] /= classes;
  }
  return overall;
}

MistakeList describe(const std::vector<Fault>& faults, const Timeline& timeline, const Side& truth,
                     const Side& found, const std::vector<NuScenesSample>& samples,
                     const std::vector<std::string>& names) {
  MistakeList list = nuscenes::empty_mistakes(samples);
  list.has_tracks = true;
  const std::vector<int32_t> places[] = {nuscenes::places_in_samples(found.boxes, samples),
                                         nuscenes::places_in_samples(truth.boxes, samples)};
  const auto name = [&](int32_t row) {
    const auto track = static_cast<std::size_t>(found.boxes[row].track);
    list.tracks.push_back(track < names.size() ? names[track] : std::to_string(track));
    return static_cast<int32_t>(list.tracks.size() - 1);
  };
  for (const auto& [step, is_miss, own, closest, previous_row] : faults) {
    const Side& side = is_miss ? truth : found;
    MistakenBox& box = list.boxes.emplace_back(MistakenBox{
        is_miss, 0, timeline.sample_at(step), side.boxes[own.row].label,
        own.fills_gap ? none : places[is_miss][own.row], closest, own.score, side.box_of(own)});
    if (!is_miss) box.track = name(own.row);
    if (previous_row != none) box.previous_track = name(previous_row);
  }
  return list;
}

NuScenesTrackReport evaluate(const NuScenesTruth& annotations, const Boxes& predictions,
                             bool with_mistakes, const std::vector<std::string>& names) {
  const detail::Arguments check("evaluate_nuscenes_tracks");
  const std::vector<NuScenesSample>& samples = annotations.samples;
  const Timeline timeline(samples);
  for (int32_t step = 0; step < timeline.size(); ++step) {
    if (!timeline.starts_scene(step) && timeline[step].timestamp == timeline[step - 1].timestamp)
      check.fail("the samples of a scene must differ in their timestamps");
  }
  NuScenesTrackReport report;
  const std::vector<int32_t> counted =
      nuscenes::counted_samples(predictions, samples, "tracks", check);
  nuscenes::note_if_out_of_range(counted, report.notes);
  const Side found(predictions, counted, timeline, check);
  const Side truth(annotations.boxes,
                   nuscenes::counted_samples(annotations.boxes, samples, "truth.boxes", check),
                   timeline, check);
  std::vector<Fault> faults;
  for (std::size_t k = 0; k < report.classes.size(); ++k) {
    report.classes[k] = score_class(frames_of(nuscenes_track_labels[k], truth, found),
                                    truth.scores.size(), with_mistakes ? &faults : nullptr);
  }
  report.metrics = overall_of(report);
  if (with_mistakes) report.mistakes = describe(faults, timeline, truth, found, samples, names);
  return report;
}

}  // namespace
}  // namespace yawbox::evaluation::amota

namespace yawbox {

NuScenesTrackReport evaluate_nuscenes_tracks(const NuScenesTruth& truth,
                                             const std::vector<NuScenesBox>& tracks,
                                             bool with_mistakes,
                                             const std::vector<std::string>& track_names) {
  return evaluation::amota::evaluate(truth, tracks, with_mistakes, track_names);
}

}  // namespace yawbox
