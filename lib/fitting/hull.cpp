#include "fitting/clusters.hpp"

#include <algorithm>
#include <cmath>

#include "core/radix_sort.hpp"
#include "yawbox/fitting.hpp"

namespace yawbox {
namespace fitting {
namespace {

using std::int32_t;
using std::int64_t;

/// A sum of six products without rounding, as an expansion (Shewchuk, 1997).
class ExactSum {
 public:
  void add_product(double a, double b) {
    const double product = a * b;
    add(product);
    add(std::fma(a, b, -product));
  }
  bool is_positive() const { return size_ > 0 && parts_[size_ - 1] > 0; }

 private:
  void add(double value) {
    if (value == 0) return;
    int kept = 0;
    for (int i = 0; i < size_; ++i) {
      const double sum = value + parts_[i];
      const double absorbed = sum - value;
      const double error = (value - (sum - absorbed)) + (parts_[i] - absorbed);
      if (error != 0) parts_[kept++] = error;
      value = sum;
    }
    if (value != 0) parts_[kept++] = value;
    size_ = kept;
  }

  double parts_[12];  ///< smallest first, none zero
  int size_ = 0;
};

template <class T>
__attribute__((noinline)) bool turns_left_exactly(const Vertex<T>& a, const Vertex<T>& b,
                                                  const Vertex<T>& c) {
  ExactSum area;
  const Vertex<T>* const around[] = {&a, &b, &c, &a};
  for (int i = 0; i < 3; ++i) {
    area.add_product(around[i]->x, around[i + 1]->y);
    area.add_product(-around[i]->y, around[i + 1]->x);
  }
  return area.is_positive();
}

template <class T>
bool turns_left(const Vertex<T>& a, const Vertex<T>& b, const Vertex<T>& c) {
  const double left = (double{b.x} - a.x) * (double{c.y} - a.y);
  const double right = (double{b.y} - a.y) * (double{c.x} - a.x);
  constexpr double rounding = 4e-16;  // above Shewchuk's bound for this test, 3 x 2^-53
  const double error = rounding * (std::abs(left) + std::abs(right));
  if (std::abs(left - right) >= error) return left > right;
  return turns_left_exactly(a, b, c);
}

/// Sorts the listed points into `cluster.vertices`, by x, y and index.
template <class T>
void sort_candidates(const Cluster<T>& cluster, int64_t count) {
  // Buckets along x leave the comparison sort only a few points at a time.
  auto* const ends = reinterpret_cast<std::uint32_t*>(cluster.lists + count);
  int32_t* const by_bucket = cluster.lists + 2 * count;
  const auto last = static_cast<double>(count - 1);
  const double scale = last / (double{cluster.high.x} - cluster.low.x);
  const auto bucket_of = [&](int64_t i) {
    const double place = (double{cluster.x[cluster.lists[i]]} - cluster.low.x) * scale;
    return static_cast<std::uint32_t>(geometry::clamp(place, 0.0, last));
  };
  std::fill_n(ends, count, 0);
  for (int64_t i = 0; i < count; ++i) ++ends[bucket_of(i)];
  detail::distribute(cluster.lists, count, bucket_of, ends, count, by_bucket);

  Vertex<T>* const vertices = cluster.vertices;
  for (int64_t i = 0; i < count; ++i)
    vertices[i] = {cluster.x[by_bucket[i]], cluster.y[by_bucket[i]], by_bucket[i]};
  const auto precedes = [](const Vertex<T>& a, const Vertex<T>& b) {
    if (a.x != b.x) return a.x < b.x;
    return a.y != b.y ? a.y < b.y : a.index < b.index;
  };
  for (int64_t bucket = 0, begin = 0; bucket < count; begin = ends[bucket++]) {
    if (ends[bucket] - begin > 1) std::sort(vertices + begin, vertices + ends[bucket], precedes);
  }
}

template <class T>
int64_t find_hull(View<const T> points, View<int32_t> rows, Workspace& workspace) {
  const detail::Arguments check("convex_hull");
  check.table("points", points, 2);
  rows = check.room("vertices", rows, points.rows());
  detail::Scratch scratch(workspace);
  const Cluster<T> cluster = load_cluster(points, scratch);
  const Hull<T> hull = hull_of(cluster);
  for (int64_t i = 0; i < hull.size; ++i) rows.set(i, hull[i].index);
  if (cluster.count == points.rows()) return hull.size;

  int32_t* finite_rows = cluster.lists;
  for (int32_t row = 0; row < points.rows(); ++row) {
    const auto is_finite = [&](int col) {
      return col >= points.cols() || std::isfinite(points(row, col));
    };
    if (is_finite(0) && is_finite(1) && is_finite(2)) *finite_rows++ = row;
  }
  for (int64_t i = 0; i < hull.size; ++i) rows.set(i, cluster.lists[rows(i)]);
  return hull.size;
}

}  // namespace

template <class T>
Hull<T> hull_of(const Cluster<T>& cluster) {
  Vertex<T>* const vertices = cluster.vertices;
  int32_t* const order = cluster.lists;
  if (cluster.count == 0) return {vertices, order, 0};
  const int64_t candidates = cluster.kernels->hull_candidates(cluster, cluster.lists);
  sort_candidates(cluster, candidates);
  const auto coincide = [](const Vertex<T>& a, const Vertex<T>& b) {
    return a.x == b.x && a.y == b.y;
  };
  const int64_t count = std::unique(vertices, vertices + candidates, coincide) - vertices;
  order[0] = order[1] = 0;
  if (count == 1) return {vertices, order, 1};

  // Andrew's monotone chain: along the bottom, then back along the top.
  int64_t size = 1;
  const auto extend = [&](int64_t next, int64_t fixed) {
    while (size > fixed &&
           !turns_left(vertices[order[size - 2]], vertices[order[size - 1]], vertices[next])) {
      --size;
    }
    order[size++] = static_cast<int32_t>(next);
  };
  // Each chain need only try the points on its side of the line between the ends.
  int32_t* const upper = order + count + 1;
  int64_t upper_count = 0;
  upper[upper_count++] = 0;
  for (int32_t i = 1; i < count - 1; ++i) {
    if (turns_left(vertices[0], vertices[count - 1], vertices[i])) {
      upper[upper_count++] = i;
    } else {
      extend(i, 1);
    }
  }
  extend(count - 1, 1);
  for (const int64_t bottom = size; upper_count > 0;) extend(upper[--upper_count], bottom);
  return {vertices, order, size - 1};
}

template Hull<float> hull_of(const Cluster<float>&);
template Hull<double> hull_of(const Cluster<double>&);

}  // namespace fitting

std::int64_t convex_hull(View<const float> points, View<std::int32_t> vertices,
                         Workspace& workspace) {
  return fitting::find_hull(points, vertices, workspace);
}
std::int64_t convex_hull(View<const double> points, View<std::int32_t> vertices,
                         Workspace& workspace) {
  return fitting::find_hull(points, vertices, workspace);
}

}  // namespace yawbox
