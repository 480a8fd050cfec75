#include "evaluation/kitti_matching.hpp"

#include <algorithm>
#include <utility>

#include "evaluation/resampling.hpp"

// The devkit matches every frame afresh at each of 41 score thresholds. Here the links are cut into
// groups that share no label and no detection, most of them a single link. A group is matched only
// at the thresholds that let one of its detections in, and what it adds is summed up at the end.

namespace yawbox::evaluation::kitti {
namespace {

using std::int32_t;
using std::int64_t;

constexpr std::uint8_t sample_count = std::tuple_size_v<Samples>;

/// The devkit's mark for "no detection", which no score at or below it can displace.
constexpr double lowest_score = -10'000'000;

struct Group {
  const Link* first;
  const Link* last;

  const Link* begin() const { return first; }
  const Link* end() const { return last; }
};

std::vector<Group> independent_groups(const std::vector<Link>& links, std::size_t detections) {
  std::vector<const Link*> last_use(detections);
  for (const Link& link : links) last_use[link.detection] = &link;
  std::vector<Group> groups;
  for (const Link& link : links) {
    const bool is_free =
        groups.empty() || (groups.back().last <= &link && (&link - 1)->label != link.label);
    if (is_free) groups.push_back({&link, &link});
    groups.back().last = std::max(groups.back().last, last_use[link.detection] + 1);
  }
  return groups;
}

struct Tally {
  int64_t true_positives = 0;
  int64_t false_positives = 0;
  double similarity = 0;

  void add(const Tally& other, int times = 1) {
    true_positives += times * other.true_positives;
    false_positives += times * other.false_positives;
    similarity += times * other.similarity;
  }

  void set_sample(std::size_t k, Curves& curves) const {
    const auto judged = static_cast<double>(true_positives + false_positives);
    if (judged == 0) return;  // where the devkit has NaN
    curves.precision[k] = static_cast<double>(true_positives) / judged;
    curves.similarity[k] = similarity / judged;
  }
};

/// How a trial goes as the score falls, which serves for any number of copies of each frame.
struct Course {
  /// What one detection adds to the tally.
  struct Step {
    int32_t frame;
    std::int16_t true_positives, false_positives;
    double similarity;
  };
  /// Of the first pass, with the number of steps that its score lets in.
  struct Hit {
    int32_t frame, steps;
  };

  void add_resample(const std::vector<int32_t>& copies, Curves& result) const {
    int64_t labels = 0, all_hits = 0;
    for (const int32_t frame : label_frames) labels += copies[frame];
    for (const Hit& hit : hits) all_hits += copies[hit.frame];
    Curves own;
    Tally total;
    std::size_t sample = 0, next_hit = 0;
    int64_t passed_hits = 0;
    const Step* step = steps.data();
    for (const int64_t wanted : sampled_hits(all_hits, labels)) {
      while (passed_hits <= wanted) passed_hits += copies[hits[next_hit++].frame];
      for (const Step* const end = steps.data() + hits[next_hit - 1].steps; step < end; ++step)
        total.add({step->true_positives, step->false_positives, step->similarity},
                  copies[step->frame]);
      total.set_sample(sample++, own);
    }
    raise_to_envelope(own.precision);
    raise_to_envelope(own.similarity);
    result.resampled_precision.push_back(100 * mean_r40(own.precision));
    result.resampled_similarity.push_back(100 * mean_r40(own.similarity));
  }

  std::vector<int32_t> label_frames;
  std::vector<Step> steps;
  std::vector<Hit> hits;
};

/// One class in one test, at one difficulty.
class Trial {
 public:
  Trial(const ClassObjects& objects, const std::vector<int32_t>& ranking,
        const std::vector<Group>& groups, int test, int difficulty)
      : objects_(objects),
        ranking_(ranking),
        groups_(groups),
        test_(test),
        difficulty_(difficulty),
        is_taken_(objects.detections.size()),
        entry_(objects.detections.size(), sample_count) {}

  Curves curves() {
    const std::vector<double> thresholds = choose_thresholds();
    admit_detections(thresholds);
    for (const Group& group : groups_) tally_group(group);
    Curves result;
    Tally total;
    for (std::size_t k = 0; k < thresholds.size(); ++k) {
      total.add(changes_[k]);
      total.set_sample(k, result);
    }
    raise_to_envelope(result.precision);
    raise_to_envelope(result.similarity);
    return result;
  }

  Course course() {
    std::vector<Tally> changes(objects_.detections.size());
    std::fill(entry_.begin(), entry_.end(), sample_count);
    for (const Group& group : groups_) admit_one_by_one(group, changes);
    const std::vector<std::uint8_t> is_hit = find_hits();

    Course course;
    for (std::size_t label = 0; label < objects_.label_levels.size(); ++label) {
      if (objects_.label_levels[label] <= difficulty_)
        course.label_frames.push_back(objects_.label_frames[label]);
    }
    std::size_t tied_hits = 0;  // the first whose score is still the current one
    for (std::size_t k = 0; k < ranking_.size(); ++k) {
      const Detection& d = objects_.detections[ranking_[k]];
      const auto [hits, taken, similarity] = changes[ranking_[k]];
      const int64_t false_positives = taken + (!is_small(d) && !is_excused(d));
      if (hits != 0 || false_positives != 0 || similarity != 0) {
        course.steps.push_back({d.frame, static_cast<std::int16_t>(hits),
                                static_cast<std::int16_t>(false_positives), similarity});
      }
      if (is_hit[ranking_[k]] != 0) course.hits.push_back({d.frame, 0});
      if (k + 1 < ranking_.size() && objects_.detections[ranking_[k + 1]].score == d.score)
        continue;
      for (; tied_hits < course.hits.size(); ++tied_hits)
        course.hits[tied_hits].steps = static_cast<int32_t>(course.steps.size());
    }
    return course;
  }

 private:
  const Detection& detection(const Link& link) const { return objects_.detections[link.detection]; }
  bool is_counted(const Link& link) const {
    return objects_.label_levels[link.label] <= difficulty_;
  }
  bool is_small(const Detection& d) const { return d.level > difficulty_; }
  bool is_active(const Detection& d) const { return d.is_own && !is_small(d); }
  bool is_excused(const Detection& d) const { return (d.excused >> test_ & 1) != 0; }

  /// Each label in turn takes the free detection of greatest `merit`, if that is above `floor`, and
  /// the earliest on a tie. Calls `take` with each such link.
  template <class Merit, class Take>
  void match(const Group& group, double floor, const Merit& merit, const Take& take) {
    for (const Link* link = group.first; link != group.last;) {
      const Link* best = nullptr;
      double best_merit = floor;
      for (const int32_t label = link->label; link != group.last && link->label == label; ++link) {
        if (is_taken_[link->detection] || !(merit(*link) > best_merit)) continue;
        best = link;
        best_merit = merit(*link);
      }
      if (best == nullptr) continue;
      is_taken_[best->detection] = true;
      take(*best);
    }
    for (const Link& link : group) is_taken_[link.detection] = false;
  }

  /// The first pass, which matches by score.
  std::vector<std::uint8_t> find_hits() {
    std::vector<std::uint8_t> is_hit(objects_.detections.size());
    const auto merit = [&](const Link& link) {
      const Detection& d = detection(link);
      return d.is_own || is_small(d) ? d.score : lowest_score;
    };
    const auto take = [&](const Link& link) {
      is_hit[link.detection] = is_counted(link) && is_active(detection(link));
    };
    for (const Group& group : groups_) match(group, lowest_score, merit, take);
    return is_hit;
  }

  std::vector<double> choose_thresholds() {
    const std::vector<std::uint8_t> is_hit = find_hits();
    std::vector<int32_t> hits(ranking_.size());
    int64_t hit_count = 0;
    for (const int32_t index : ranking_) {
      hits[hit_count] = index;
      hit_count += is_hit[index];
    }
    std::vector<double> thresholds;
    for (const int64_t hit : sampled_hits(hit_count, objects_.counted_labels(difficulty_))) {
      thresholds.push_back(objects_.detections[hits[hit]].score);
    }
    return thresholds;
  }

  /// Notes the threshold at which each active detection enters: as a false positive, unless it is
  /// excused.
  void admit_detections(const std::vector<double>& thresholds) {
    auto next = ranking_.begin();
    for (std::size_t k = 0; k < thresholds.size(); ++k) {
      for (; next != ranking_.end() && objects_.detections[*next].score >= thresholds[k]; ++next) {
        const Detection& d = objects_.detections[*next];
        entry_[*next] = is_small(d) ? sample_count : k;
        changes_[k].false_positives += !is_small(d) && !is_excused(d);
      }
    }
  }

  /// The second pass at threshold k, which matches by overlap. A detection that is taken is no
  /// false positive.
  Tally tally_at(const Group& group, int k) {
    Tally now;
    const auto merit = [&](const Link& link) {
      return entry_[link.detection] <= k ? link.overlap : 0;
    };
    match(group, 0, merit, [&](const Link& link) {
      now.false_positives -= !is_excused(detection(link));
      now.true_positives += is_counted(link);
      now.similarity += is_counted(link) ? link.similarity : 0;
    });
    return now;
  }

  /// Notes by detection what it changes, when all that are scored higher are in.
  void admit_one_by_one(const Group& group, std::vector<Tally>& changes) {
    std::vector<std::pair<double, int32_t>> order;
    for (const Link& link : group) {
      if (is_active(detection(link))) order.emplace_back(-detection(link).score, link.detection);
    }
    std::sort(order.begin(), order.end());
    Tally before;
    for (const auto& [score, index] : order) {
      if (std::exchange(entry_[index], 0) == 0) continue;
      changes[index] = tally_at(group, 0);
      changes[index].add(std::exchange(before, changes[index]), -1);
    }
  }

  void tally_group(const Group& group) {
    std::uint64_t entries = 0;
    for (const Link& link : group) entries |= std::uint64_t{1} << entry_[link.detection];
    entries &= (std::uint64_t{1} << sample_count) - 1;

    for (Tally before; entries != 0; entries &= entries - 1) {
      const int k = __builtin_ctzll(entries);
      const Tally now = tally_at(group, k);
      changes_[k].add(now);
      changes_[k].add(std::exchange(before, now), -1);
    }
  }

  const ClassObjects& objects_;
  const std::vector<int32_t>& ranking_;
  const std::vector<Group>& groups_;
  int test_;
  int difficulty_;

  // By detection.
  std::vector<std::uint8_t> is_taken_;
  std::vector<std::uint8_t> entry_;  ///< the first threshold that it meets, or `sample_count`

  /// What each threshold adds to the tally of the one before.
  std::array<Tally, sample_count> changes_{};
};

}  // namespace

int64_t ClassObjects::counted_labels(int difficulty) const {
  return std::count_if(label_levels.begin(), label_levels.end(),
                       [difficulty](std::uint8_t level) { return level <= difficulty; });
}

std::vector<int32_t> ClassObjects::ranking() const {
  std::vector<int32_t> order;
  for (std::size_t i = 0; i < detections.size(); ++i) {
    if (detections[i].is_own) order.push_back(static_cast<int32_t>(i));
  }
  std::sort(order.begin(), order.end(),
            [this](int32_t a, int32_t b) { return detections[a].score > detections[b].score; });
  return order;
}

std::array<Curves, 3> trace_curves(const ClassObjects& objects, const std::vector<int32_t>& ranking,
                                   const std::vector<Link>& links, int test,
                                   const Resampling& resampling) {
  const std::vector<Group> groups = independent_groups(links, objects.detections.size());
  std::array<Curves, 3> curves;
  std::array<Course, 3> courses;
  for (int difficulty = 0; difficulty < 3; ++difficulty) {
    Trial trial(objects, ranking, groups, test, difficulty);
    curves[difficulty] = trial.curves();
    if (resampling.count != 0) courses[difficulty] = trial.course();
  }
  for_each_resample(resampling, [&](const std::vector<int32_t>& copies) {
    for (int level = 0; level < 3; ++level) courses[level].add_resample(copies, curves[level]);
  });
  return curves;
}

}  // namespace yawbox::evaluation::kitti
