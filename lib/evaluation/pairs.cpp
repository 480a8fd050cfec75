#include "evaluation/pairs.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/arguments.hpp"
#include "jobs/overlap.hpp"
#include "yawbox/scene_pairs.hpp"

namespace yawbox {
namespace {

using Batch = View<const std::int32_t>;
template <class T>
using Pairs = std::vector<BoxPair<T>>;
constexpr const char* function = "pairs_within_scenes";

template <class T>
Pairs<T> find_pairs(View<const T> a, Batch a_batch, View<const T> b, Batch b_batch,
                    const PairFinder<T>& find) {
  const detail::Arguments check(function);
  check.boxes("a", a);
  check.boxes("b", b);
  a_batch = check.list("a_batch", a_batch, a.rows());
  b_batch = check.list("b_batch", b_batch, b.rows());
  if (!find) check.fail("find must be a function, but is empty");

  Pairs<T> all;
  std::vector<T> a_copy;
  std::vector<T> b_copy;
  const auto add_scene = [&](const detail::Group& a_rows, const detail::Group& b_rows) {
    if (a_rows.size == 0 || b_rows.size == 0) return;
    Pairs<T> pairs = find(evaluation::gather(a.middle_cols(0, 7), a_rows, a_copy),
                          evaluation::gather(b.middle_cols(0, 7), b_rows, b_copy));
    for (BoxPair<T>& pair : pairs) {
      if (pair.a < 0 || pair.a >= a_rows.size || pair.b < 0 || pair.b >= b_rows.size) {
        check.fail("find gave a row that is not in its scene");
      }
      pair = {a_rows.rows[pair.a], b_rows.rows[pair.b], pair.value};
    }
    if (all.empty()) {
      all = std::move(pairs);
    } else {
      all.insert(all.end(), pairs.begin(), pairs.end());
    }
  };
  Workspace workspace;
  evaluation::for_each_scene(a.rows(), a_batch, b.rows(), b_batch, workspace, add_scene);

  const auto by_a = [](const BoxPair<T>& p, const BoxPair<T>& q) { return p.a < q.a; };
  if (!std::is_sorted(all.begin(), all.end(), by_a)) std::stable_sort(all.begin(), all.end(), by_a);
  return all;
}

template <class T>
PairFinder<T> by_measure(Measure measure, T threshold, Workspace& workspace) {
  jobs::check_sparse(detail::Arguments(function), measure, threshold);
  return [=, &workspace](View<const T> a, View<const T> b) {
    Pairs<T> pairs;
    sparse_pairs(a, b, measure, threshold, pairs, workspace);
    return pairs;
  };
}

}  // namespace

void evaluation::NearPairs::sort_by_x(std::vector<Centre>& centres) {
  std::sort(centres.begin(), centres.end(), [](const Centre& a, const Centre& b) {
    return std::tie(a.x, a.row) < std::tie(b.x, b.row);
  });
}

// Strips start `reach` or more apart, so a search meets three at most.
void evaluation::NearPairs::cut_strips(double reach) {
  constexpr std::ptrdiff_t least_size = 64;  // so that a usual frame is one strip
  sort_by_x(centres_);
  strips_.clear();
  Centre* const last = centres_.data() + centres_.size();
  for (Centre* begin = centres_.data(); begin != last;) {
    Centre* end = begin + std::min(least_size, last - begin);
    while (end != last && end->x - begin->x < reach) ++end;
    strips_.push_back({begin->x, end[-1].x, begin, end});
    std::sort(begin, end, [](const Centre& a, const Centre& b) { return a.y < b.y; });
    begin = end;
  }
}

void evaluation::NearPairs::list_around(double x, double y, double reach) {
  around_.clear();
  const auto is_behind = [=](const Strip& strip) { return x - strip.max_x >= reach; };
  const auto is_below = [=](const Centre& centre) { return y - centre.y >= reach; };
  for (auto strip = std::partition_point(strips_.begin(), strips_.end(), is_behind);
       strip != strips_.end() && strip->min_x - x < reach; ++strip) {
    for (const Centre* next = std::partition_point(strip->begin, strip->end, is_below);
         next != strip->end && next->y - y < reach; ++next) {
      if (std::abs(next->x - x) < reach) around_.push_back(*next);
    }
  }
  if (around_.size() > 1) sort_by_x(around_);
}

#define YAWBOX_OVERLOADS(T)                                                                    \
  Pairs<T> pairs_within_scenes(View<const T> a, Batch a_batch, View<const T> b, Batch b_batch, \
                               Measure measure, T threshold) {                                 \
    Workspace workspace;                                                                       \
    return find_pairs(a, a_batch, b, b_batch, by_measure(measure, threshold, workspace));      \
  }                                                                                            \
                                                                                               \
  Pairs<T> pairs_within_scenes(View<const T> a, Batch a_batch, View<const T> b, Batch b_batch, \
                               const PairFinder<T>& find) {                                    \
    return find_pairs(a, a_batch, b, b_batch, find);                                           \
  }
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox
