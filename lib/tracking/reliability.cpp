#include "tracking/reliability.hpp"

#include <algorithm>

namespace yawbox::tracking {
namespace {

using Item = detail::Keyed<std::uint32_t>;

/// Fewer lessons give too rough a rate.
constexpr std::int64_t least_group = 12;
/// A score is first taken at its word, as a share of the best. That counts as this many lessons.
constexpr double guess_weight = 20;

}  // namespace

Reliability::Reliability() { lessons_.reserve(max_lessons); }

std::int64_t Reliability::scratch_bytes() {
  return detail::room_for<Item>(max_lessons) + detail::radix_sort_bytes<std::uint32_t>(max_lessons);
}

void Reliability::reset() {
  lessons_.clear();
  learnt_ = 0;
  next_refresh_ = 1;
  groups_ = {};
  group_count_ = 0;
  best_score_ = 0;
}

void Reliability::note(double score) { best_score_ = std::max(best_score_, score); }

void Reliability::learn(double score, bool is_found_again) {
  if (learnt_ < max_lessons) lessons_.emplace_back();
  lessons_[learnt_++ % max_lessons] = {score, is_found_again};
}

void Reliability::refresh(Workspace& workspace) {
  if (learnt_ < next_refresh_) return;
  // Sorting only when a quarter of the lessons are new keeps the cost for each box small.
  const auto count = static_cast<std::int32_t>(lessons_.size());
  next_refresh_ = learnt_ + count / 4 + 1;
  detail::Scratch scratch(workspace);
  Item* const order = scratch.take<Item>(count);
  // The upper half of a key orders scores to six digits, in half the time.
  for (std::int32_t i = 0; i < count; ++i)
    order[i] = {static_cast<std::uint32_t>(detail::descending_key(lessons_[i].score) >> 32), i};
  detail::radix_sort(order, count, workspace);
  best_score_ = lessons_[order[0].index].score;

  // An isotonic regression: a group whose rate is no lower than that of the one before joins it.
  const std::int64_t size = std::max<std::int64_t>(least_group, count / max_groups + 1);
  group_count_ = 0;
  for (std::int64_t next = 0; next < count;) {
    Group group{lessons_[order[next].index].score, 0, 0};
    const std::int64_t end = next + size;
    for (; next < count && (next < end || order[next].key == order[next - 1].key); ++next) {
      ++group.count;
      group.found += lessons_[order[next].index].is_found_again ? 1 : 0;
    }
    for (; group_count_ > 0 && groups_[group_count_ - 1].rate() <= group.rate(); --group_count_) {
      const Group& last = groups_[group_count_ - 1];
      group = {last.highest_score, last.count + group.count, last.found + group.found};
    }
    groups_[group_count_++] = group;
  }
}

double Reliability::of(double score) const {
  const double guess =
      score >= best_score_ || best_score_ <= 0 ? 1 : std::max(score, 0.0) / best_score_;
  if (groups_[0].found == 0) return guess;
  int index = 0;
  for (int i = 1; i < group_count_; ++i) index += score <= groups_[i].highest_score ? 1 : 0;
  const Group& group = groups_[index];
  const double learnt = group.rate() / groups_[0].rate();
  return learnt + (guess - learnt) * guess_weight / (group.count + guess_weight);
}

}  // namespace yawbox::tracking
