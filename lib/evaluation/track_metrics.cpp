#include "yawbox/track_metrics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <unordered_map>
#include <utility>

#include "core/arguments.hpp"
#include "evaluation/links.hpp"
#include "evaluation/pairs.hpp"

namespace yawbox::evaluation::tracks {
namespace {

using detail::Group;
using std::int32_t;
using std::int64_t;
using Rows = std::vector<int32_t>;

constexpr int32_t none = -1;
/// What TrackEval lets a similarity fall short of a threshold by, except in Identity.
constexpr double slack = std::numeric_limits<double>::epsilon();

/// Calls `visit(id, rows of a, rows of b)` for each id that some of those rows have, lowest first.
template <class Visit>
void split(const Rows& a, const Ids& a_ids, const Rows& b, const Ids& b_ids, Workspace& workspace,
           const Visit& visit) {
  const auto pick = [](const auto& places, const auto& value_at, Rows& values) -> const Rows& {
    values.clear();
    for (const int32_t place : places) values.push_back(value_at(place));
    return values;
  };
  Rows a_keys, b_keys, a_part, b_part;
  pick(
      a, [&](int32_t row) { return id_at(a_ids, row); }, a_keys);
  pick(
      b, [&](int32_t row) { return id_at(b_ids, row); }, b_keys);
  for_each_scene(static_cast<int64_t>(a.size()), a_keys, static_cast<int64_t>(b.size()), b_keys,
                 workspace, [&](const Group& a_places, const Group& b_places) {
                   visit(a_places.id,
                         pick(
                             a_places, [&](int32_t k) { return a[k]; }, a_part),
                         pick(
                             b_places, [&](int32_t k) { return b[k]; }, b_part));
                 });
}

/// What adds up over sequences.
struct Sums {
  struct Level {
    double hits = 0;
    /// Over the hits.
    double association = 0, recall = 0, precision = 0, similarity = 0;
  };

  int64_t truths = 0, boxes = 0;
  std::array<Level, hota_threshold_count> levels{};
  int64_t hits = 0, switches = 0, fragments = 0, mostly = 0, partly = 0, lost = 0;
  double similarity = 0;
  int64_t identity_hits = 0;

  void add(const Sums& other) {
    for (const auto count :
         {&Sums::truths, &Sums::boxes, &Sums::hits, &Sums::switches, &Sums::fragments,
          &Sums::mostly, &Sums::partly, &Sums::lost, &Sums::identity_hits}) {
      this->*count += other.*count;
    }
    similarity += other.similarity;
    for (std::size_t k = 0; k < levels.size(); ++k) {
      for (const auto sum : {&Level::hits, &Level::association, &Level::recall, &Level::precision,
                             &Level::similarity}) {
        levels[k].*sum += other.levels[k].*sum;
      }
    }
  }
};

template <class Part, class Whole>
double share(Part part, Whole whole) {
  return static_cast<double>(part) / std::max(1.0, static_cast<double>(whole));
}

TrackMetrics metrics_of(const Sums& sums, int32_t label, std::optional<int32_t> sequence) {
  TrackMetrics own{label, sequence};
  const int64_t both = sums.truths + sums.boxes;
  for (std::size_t k = 0; k < hota_threshold_count; ++k) {
    const Sums::Level& level = sums.levels[k];
    const double detection = share(level.hits, static_cast<double>(both) - level.hits);
    own.hota_by_threshold[k] = std::sqrt(detection * share(level.association, level.hits));
    own.hota += own.hota_by_threshold[k];
    own.deta += detection;
    own.assa += share(level.association, level.hits);
    own.detre += share(level.hits, sums.truths);
    own.detpr += share(level.hits, sums.boxes);
    own.assre += share(level.recall, level.hits);
    own.asspr += share(level.precision, level.hits);
    own.loca += level.hits > 0 ? level.similarity / level.hits : 1;
  }
  for (double* sum : {&own.hota, &own.deta, &own.assa, &own.detre, &own.detpr, &own.assre,
                      &own.asspr, &own.loca}) {
    *sum /= hota_threshold_count;
  }

  own.clr_tp = sums.hits;
  own.clr_fn = sums.truths - sums.hits;
  own.clr_fp = sums.boxes - sums.hits;
  own.idsw = sums.switches;
  own.frag = sums.fragments;
  own.mt = sums.mostly;
  own.pt = sums.partly;
  own.ml = sums.lost;
  if (!sequence || sums.truths > 0)
    own.mota = share(sums.hits - own.clr_fp - own.idsw, sums.truths);
  own.motp = share(sums.similarity, sums.hits);

  own.idtp = sums.identity_hits;
  own.idfn = sums.truths - own.idtp;
  own.idfp = sums.boxes - own.idtp;
  own.idf1 = share(2 * own.idtp, both);
  own.idr = share(own.idtp, sums.truths);
  own.idp = share(own.idtp, sums.boxes);
  return own;
}

/// The truth or the tracks of one class in one sequence. Its ids are numbered from 0.
class Side {
 public:
  Side(const TrackBoxes& input, bool is_truth) : input_(input), is_truth_(is_truth) {}

  bool is_ignored(int32_t row) const { return is_masked(input_.ignore_mask, row); }

  View<const double> boxes_of(const Rows& own) {
    return gather<double>(input_.boxes, {0, static_cast<int32_t>(own.size()), own.data()}, copy_);
  }

  /// Adds those of a frame's rows whose `places` are not `none`, and numbers these from 0.
  void add_frame(const Rows& own, Rows& places) {
    const auto frame = static_cast<int32_t>(starts_.size());
    for (std::size_t k = 0; k < own.size(); ++k) {
      if (is_ignored(own[k])) continue;
      const auto [entry, is_new] = numbers_.try_emplace(input_.ids(own[k]), sizes.size());
      const int32_t id = entry->second;
      if (is_new) sizes.push_back(0);
      if (is_new) last_frames_.push_back(none);
      if (std::exchange(last_frames_[id], frame) == frame) throw RepeatedId(is_truth_, own[k]);
      if (places[k] == none) continue;
      places[k] = static_cast<int32_t>(rows.size()) - starts_.back();
      rows.push_back(own[k]);
      ids.push_back(id);
      ++sizes[id];
    }
    starts_.push_back(static_cast<int32_t>(rows.size()));
  }

  int32_t start(int32_t frame) const { return starts_[frame]; }
  int32_t count(int32_t frame) const { return starts_[frame + 1] - starts_[frame]; }

  /// By box, frame after frame.
  Rows rows, ids;
  /// By id: its boxes.
  Rows sizes;

 private:
  const TrackBoxes& input_;
  bool is_truth_;
  std::unordered_map<int32_t, int32_t> numbers_;
  Rows last_frames_;
  Rows starts_{0};
  std::vector<double> copy_;
};

/// One class in one sequence.
class Sequence {
 public:
  Sequence(const TrackBoxes& truth, const TrackBoxes& tracks, MatchMode mode, double threshold,
           Workspace& workspace)
      : truth_(truth, true),
        tracks_(tracks, false),
        mode_(mode),
        threshold_(threshold),
        workspace_(workspace) {}

  void add_frame(const Rows& truths, const Rows& boxes) {
    find_links(truth_.boxes_of(truths), tracks_.boxes_of(boxes));
    truth_places_.assign(truths.size(), 0);
    box_places_.assign(boxes.size(), 0);
    for (std::size_t k = 0; k < truths.size(); ++k) {
      if (truth_.is_ignored(truths[k])) truth_places_[k] = none;
    }
    if (std::count(truth_places_.begin(), truth_places_.end(), none) > 0) {
      assign(
          found_.data(), found_.data() + found_.size(), static_cast<int32_t>(truths.size()),
          static_cast<int32_t>(boxes.size()), workspace_,
          [&](const Link& link) { return is_close(link) ? link.value : 0; },
          [&](const Link& link) { box_places_[link.column] = truth_places_[link.row]; });
    }
    const auto frame = static_cast<int32_t>(link_starts_.size() - 1);
    truth_.add_frame(truths, truth_places_);
    tracks_.add_frame(boxes, box_places_);
    for (const Link& link : found_) {
      const auto [row, column] = std::pair(truth_places_[link.row], box_places_[link.column]);
      if (row == none || column == none) continue;
      const Pair ids{truth_.ids[truth_.start(frame) + row],
                     tracks_.ids[tracks_.start(frame) + column]};
      const auto [entry, is_new] =
          pair_numbers_.try_emplace(int64_t{ids.object} << 32 | ids.track, pairs_.size());
      if (is_new) pairs_.push_back(ids);
      links_.push_back({{row, column, link.value}, entry->second});
    }
    link_starts_.push_back(links_.size());
  }

  /// Lists CLEAR's mistakes if there is a place for them.
  Sums score(TrackEvaluation* mistakes) {
    Sums sums{static_cast<int64_t>(truth_.rows.size()), static_cast<int64_t>(tracks_.rows.size())};
    score_hota(sums);
    score_clear(sums, mistakes);
    score_identity(sums);
    return sums;
  }

 private:
  /// An object and a track that are similar in some frame.
  struct Pair {
    int32_t object;
    int32_t track;
  };
  struct PairLink : Link {
    int32_t pair;
  };

  void find_links(View<const double> truths, View<const double> boxes) {
    found_.clear();
    const auto add = [&](int32_t row, int32_t column, double similarity) {
      if (similarity > 0) found_.push_back({row, column, similarity});
    };
    if (truths.rows() == 0 || boxes.rows() == 0) return;
    if (mode_ != MatchMode::distance) {
      const Measure measure = mode_ == MatchMode::bev ? Measure::iou_bev : Measure::iou3d;
      return overlapping_.for_each(truths, boxes, measure, workspace_, add);
    }
    near_.for_each(truths, boxes, similarity_reach, [&](int32_t row, int32_t column, double way) {
      add(row, column, 1 - way / similarity_reach);
    });
  }

  bool is_close(const Link& link) const { return link.value >= threshold_ - slack; }
  int32_t frame_count() const { return static_cast<int32_t>(link_starts_.size() - 1); }

  template <class Visit>
  void for_each_link(int32_t frame, const Visit& visit) const {
    for (std::size_t k = link_starts_[frame]; k < link_starts_[frame + 1]; ++k) visit(links_[k]);
  }

  template <class Weight, class Take>
  void assign_frame(int32_t frame, const Weight& weight, const Take& take) {
    assign(links_.data() + link_starts_[frame], links_.data() + link_starts_[frame + 1],
           truth_.count(frame), tracks_.count(frame), workspace_, weight, take);
  }

  /// The IoU, over time, of a pair that has so many frames in common.
  double association(const Pair& pair, double common) const {
    return common / (truth_.sizes[pair.object] + tracks_.sizes[pair.track] - common);
  }

  /// By pair: how well the two would agree, before any box is assigned.
  std::vector<double> alignments() const {
    std::vector<double> shares(pairs_.size()), row_sums, column_sums;
    for (int32_t frame = 0; frame < frame_count(); ++frame) {
      row_sums.assign(truth_.count(frame), 0);
      column_sums.assign(tracks_.count(frame), 0);
      for_each_link(frame, [&](const Link& link) {
        row_sums[link.row] += link.value;
        column_sums[link.column] += link.value;
      });
      for_each_link(frame, [&](const PairLink& link) {
        const double all = row_sums[link.row] + column_sums[link.column] - link.value;
        if (all > slack) shares[link.pair] += link.value / all;
      });
    }
    for (std::size_t k = 0; k < shares.size(); ++k) shares[k] = association(pairs_[k], shares[k]);
    return shares;
  }

  void score_hota(Sums& sums) {
    const std::vector<double> alignment = alignments();
    std::vector<const PairLink*> taken;
    for (int32_t frame = 0; frame < frame_count(); ++frame) {
      assign_frame(
          frame, [&](const PairLink& link) { return alignment[link.pair] * link.value; },
          [&](const PairLink& link) { taken.push_back(&link); });
    }
    detail::Scratch scratch(workspace_);
    const auto pair_of = [&](int32_t k) { return taken[k]->pair; };
    for (const Group& own : detail::Groups(static_cast<int64_t>(taken.size()), pair_of, scratch)) {
      std::array<double, hota_threshold_count> hits{};
      for (const int32_t k : own) {
        constexpr double step = 0.05;
        const double similarity = taken[k]->value;
        for (std::size_t level = 0; level < hits.size(); ++level) {
          if (similarity < step + step * static_cast<double>(level) - slack) break;
          ++hits[level];
          sums.levels[level].similarity += similarity;
        }
      }
      const Pair& pair = pairs_[own.id];
      for (std::size_t level = 0; level < hits.size() && hits[level] > 0; ++level) {
        const double count = hits[level];
        Sums::Level& sum = sums.levels[level];
        sum.hits += count;
        sum.association += count * association(pair, count);
        sum.recall += count * count / truth_.sizes[pair.object];
        sum.precision += count * count / tracks_.sizes[pair.track];
      }
    }
  }

  void score_clear(Sums& sums, TrackEvaluation* mistakes) {
    /// Of an object's last hit.
    struct Past {
      int32_t frame = none, track = none, row = none;
      int32_t hits = 0;
    };
    constexpr double loyalty = 1000;  // so that a pair of the frame before goes on if it can
    std::vector<Past> pasts(truth_.sizes.size());
    std::vector<const PairLink*> hits;
    int32_t previous = none;  // frames that lack either side are passed over
    for (int32_t frame = 0; frame < frame_count(); ++frame) {
      hits.clear();
      const auto weight = [&](const PairLink& link) {
        const Past& past = pasts[pairs_[link.pair].object];
        const bool goes_on = past.frame == previous && past.track == pairs_[link.pair].track;
        return is_close(link) ? link.value + (goes_on ? loyalty : 0) : 0;
      };
      assign_frame(frame, weight, [&](const PairLink& link) { hits.push_back(&link); });
      for (const PairLink* hit : hits) {
        const auto [object, track] = pairs_[hit->pair];
        const int32_t row = tracks_.rows[tracks_.start(frame) + hit->column];
        Past& past = pasts[object];
        if (past.hits > 0 && past.track != track) {
          ++sums.switches;
          if (mistakes != nullptr) mistakes->switches.push_back({row, past.row, hit->value});
        }
        sums.fragments += past.hits > 0 && past.frame != previous;
        past = {frame, track, row, past.hits + 1};
        ++sums.hits;
        sums.similarity += hit->value;
      }
      if (truth_.count(frame) > 0 && tracks_.count(frame) > 0) previous = frame;
      if (mistakes == nullptr) continue;
      list_unmatched(frame, hits, truth_, &Link::row, mistakes->mistakes);
      list_unmatched(frame, hits, tracks_, &Link::column, mistakes->mistakes);
    }
    for (std::size_t object = 0; object < pasts.size(); ++object) {
      const double tracked = share(pasts[object].hits, truth_.sizes[object]);
      ++(tracked > 0.8 ? sums.mostly : tracked >= 0.2 ? sums.partly : sums.lost);
    }
  }

  void list_unmatched(int32_t frame, const std::vector<const PairLink*>& hits, const Side& side,
                      int32_t Link::*place, std::vector<Mistake>& mistakes) const {
    std::vector<double> closest(side.count(frame));
    for_each_link(frame, [&](const Link& link) {
      closest[link.*place] = std::max(closest[link.*place], link.value);
    });
    for (const Link* hit : hits) closest[hit->*place] = none;
    for (int32_t k = 0; k < side.count(frame); ++k) {
      if (closest[k] >= 0)
        mistakes.push_back({&side == &truth_, side.rows[side.start(frame) + k], closest[k]});
    }
  }

  void score_identity(Sums& sums) {
    std::vector<Link> totals;
    totals.reserve(pairs_.size());
    for (const auto [object, track] : pairs_) totals.push_back({object, track, 0});
    for (const PairLink& link : links_) totals[link.pair].value += link.value >= threshold_ ? 1 : 0;
    std::sort(totals.begin(), totals.end(), [](auto& a, auto& b) { return a.row < b.row; });
    assign(
        totals.data(), totals.data() + totals.size(), static_cast<int32_t>(truth_.sizes.size()),
        static_cast<int32_t>(tracks_.sizes.size()), workspace_,
        [](const Link& link) { return link.value; },
        [&](const Link& link) { sums.identity_hits += static_cast<int64_t>(link.value); });
  }

  Side truth_, tracks_;
  MatchMode mode_;
  double threshold_;
  Workspace& workspace_;
  std::vector<Pair> pairs_;
  std::unordered_map<int64_t, int32_t> pair_numbers_;
  /// Between the boxes of each frame, which are numbered from 0.
  std::vector<PairLink> links_;
  std::vector<std::size_t> link_starts_{0};

  // Of the frame that is being added.
  std::vector<Link> found_;
  Rows truth_places_, box_places_;
  OverlappingPairs<double> overlapping_;
  NearPairs near_;
};

/// Leaves every list as a column.
void check_side(TrackBoxes& side, const std::string& name, const detail::Arguments& check) {
  check.boxes((name + ".boxes").c_str(), side.boxes);
  const auto column = [&](const char* member, const auto& list) {
    return check.list((name + member).c_str(), list, side.boxes.rows());
  };
  side.ids = column(".ids", side.ids);
  side.frames = column(".frames", side.frames);
  side.labels = column(".labels", side.labels);
  side.sequences = column(".sequences", side.sequences);
  side.ignore_mask = column(".ignore_mask", side.ignore_mask);
}

ClassThresholds thresholds_of(const TrackBoxes& truth, const TrackBoxes& tracks,
                              const TrackMetricOptions& options, const detail::Arguments& check) {
  const auto checked = [&](double threshold) {
    check.require(threshold > 0 && threshold <= 1, "threshold", "above 0 and up to 1", threshold);
    check.require(threshold < 1 || options.mode != MatchMode::distance, "threshold",
                  "a similarity below 1 and not metres: 0.5 stands for 1 m", threshold);
    return threshold;
  };
  if (const auto* const table = std::get_if<ClassThresholds>(&options.threshold)) {
    for (const auto& entry : *table) checked(entry.second);
    return *table;
  }
  const double threshold = checked(std::get<double>(options.threshold));
  ClassThresholds thresholds;
  for (const TrackBoxes* side : {&truth, &tracks}) {
    for (int32_t row = 0; row < side->boxes.rows(); ++row)
      thresholds.try_emplace(id_at(side->labels, row), threshold);
  }
  return thresholds;
}

TrackEvaluation evaluate(TrackBoxes truth, TrackBoxes tracks, const TrackMetricOptions& options) {
  const detail::Arguments check("track_metrics");
  check_side(truth, "truth", check);
  check_side(tracks, "tracks", check);
  if (truth.boxes.rows() > 0 && tracks.boxes.rows() > 0) {
    check.together("truth.labels", truth.labels.has_value(), "tracks.labels",
                   tracks.labels.has_value());
    check.together("truth.sequences", truth.sequences.has_value(), "tracks.sequences",
                   tracks.sequences.has_value());
  }
  const ClassThresholds thresholds = thresholds_of(truth, tracks, options, check);
  Rows all_truths, all_boxes;
  for (int32_t row = 0; row < truth.boxes.rows(); ++row) {
    if (!is_padding(truth.boxes, row)) all_truths.push_back(row);
  }
  for (int32_t row = 0; row < tracks.boxes.rows(); ++row) {
    if (!is_masked(tracks.ignore_mask, row) && !is_padding(tracks.boxes, row))
      all_boxes.push_back(row);
  }

  TrackEvaluation result;
  Workspace workspace;
  std::map<int32_t, std::map<int32_t, Sums>> sums;  // by sequence, and then by label
  const auto score_sequence = [&](int32_t number, const Rows& truths, const Rows& boxes) {
    std::map<int32_t, Sums>& by_label = sums[number];
    const auto score_class = [&](int32_t label, const Rows& own_truths, const Rows& own_boxes) {
      if (thresholds.count(label) == 0) return;
      Sequence sequence(truth, tracks, options.mode, thresholds.at(label), workspace);
      split(own_truths, truth.frames, own_boxes, tracks.frames, workspace,
            [&](int32_t /*frame*/, const Rows& a, const Rows& b) { sequence.add_frame(a, b); });
      by_label[label] = sequence.score(options.with_mistakes ? &result : nullptr);
    };
    split(truths, truth.labels, boxes, tracks.labels, workspace, score_class);
  };
  split(all_truths, truth.sequences, all_boxes, tracks.sequences, workspace, score_sequence);

  constexpr double most_rows = 1e6;  // a third of a gigabyte
  const auto rows = static_cast<double>(thresholds.size() * sums.size());
  check.require(rows <= most_rows, "the number of classes times that of sequences",
                "at most a million", rows);
  for (const auto& [label, threshold] : thresholds) {
    Sums pooled;
    for (const auto& [number, by_label] : sums) {
      const Sums own = by_label.count(label) != 0 ? by_label.at(label) : Sums();
      pooled.add(own);
      if (truth.sequences || tracks.sequences)
        result.metrics.push_back(metrics_of(own, label, number));
    }
    result.metrics.push_back(metrics_of(pooled, label, std::nullopt));
  }
  return result;
}

}  // namespace
}  // namespace yawbox::evaluation::tracks

namespace yawbox {

RepeatedId::RepeatedId(bool is_in_truth, std::int32_t later_row)
    : Error(misuse("track_metrics",
                   detail::concat(is_in_truth ? "truth" : "tracks", ".ids[", later_row,
                                  "] is the id of an earlier box of the same frame and label"))),
      is_truth(is_in_truth),
      row(later_row) {}

TrackEvaluation track_metrics(const TrackBoxes& truth, const TrackBoxes& tracks,
                              const TrackMetricOptions& options) {
  return evaluation::tracks::evaluate(truth, tracks, options);
}

}  // namespace yawbox
