#include "evaluation/pairs.hpp"

#include <algorithm>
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
