#include <algorithm>
#include <cmath>
#include <utility>

#include "core/arguments.hpp"
#include "evaluation/conventions.hpp"
#include "evaluation/waymo/curves.hpp"
#include "evaluation/waymo/inputs.hpp"
#include "evaluation/waymo/pairs.hpp"
#include "evaluation/waymo/parts.hpp"
#include "evaluation/waymo/tally.hpp"

namespace yawbox::evaluation::waymo {
namespace {

using detail::Group;
using std::int32_t;

constexpr int type_count = waymo_types.size() - 1;
constexpr int sign = 3;
constexpr int32_t none = -1;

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
    if (first.type != 1) continue;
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
  Workspace workspace;
  for_each_scene(static_cast<std::int64_t>(predictions.objects.size()), frames.of_predictions,
                 static_cast<std::int64_t>(truth.objects.size()), frames.of_truth, workspace,
                 [&](const Group& own, const Group& labels) {
                   if (own.id == Frames::none) return;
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
}  // namespace yawbox::evaluation::waymo

namespace yawbox {

WaymoReport evaluate_waymo(const WaymoObjects& truth, const WaymoObjects& predictions,
                           const WaymoOptions& options) {
  return evaluation::waymo::evaluate(truth, predictions, options);
}

}  // namespace yawbox
