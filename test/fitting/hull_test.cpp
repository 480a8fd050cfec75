#include <algorithm>

#include "support/catch.hpp"
#include "support/clusters.hpp"
#include "support/golden.hpp"
#include "yawbox/fitting.hpp"

namespace yawbox::test {
namespace {

using Rows = std::vector<std::int32_t>;

template <class T>
Rows hull_of(View<const T> points, Workspace& workspace) {
  Rows vertices(points.rows());
  vertices.resize(convex_hull(points, vertices, workspace));
  return vertices;
}

/// By gift wrapping in integers, for coordinates that are multiples of 2^-55 below 64.
Rows exact_hull(const Table<float>& points) {
  __extension__ using Wide = __int128;
  const auto from = [&](int origin, int row, int axis) {
    return static_cast<Wide>(std::ldexp(points[row][axis], 55)) -
           static_cast<Wide>(std::ldexp(points[origin][axis], 55));
  };
  int start = 0;
  for (int i = 0; i < points.rows; ++i) {
    if (std::lexicographical_compare(points[i], points[i] + 2, points[start], points[start] + 2))
      start = i;
  }
  Rows hull;
  for (int at = start; hull.empty() || at != start;) {
    hull.push_back(at);
    const auto length = [&](int i) {
      return from(at, i, 0) * from(at, i, 0) + from(at, i, 1) * from(at, i, 1);
    };
    int next = at;
    for (int i = 0; i < points.rows; ++i) {
      const Wide turn = from(at, next, 0) * from(at, i, 1) - from(at, next, 1) * from(at, i, 0);
      if (turn < 0 || (turn == 0 && length(i) > length(next))) next = i;
    }
    at = next;
  }
  return hull;
}

}  // namespace

TEST_CASE("The convex hull is exact") {
  Random random(1);
  for (int trial = 0; trial < 400; ++trial) {
    const int count = 1 + random.below(150);
    Table<float> points = trial % 4 == 0 ? circle(count, random) : uniform_points(count, 9, trial);
    for (int i = 0; i < count; ++i) {
      float* point = points[i];
      if (trial % 4 == 1) point[0] = std::round(point[0]), point[1] = std::round(point[1]);
      if (trial % 4 == 2) {  // nearly on a line, at sizes whose differences round even in double
        point[0] = std::ldexp(point[0], -random.below(50));
        point[1] =
            point[0] * (trial % 8 == 2 ? 0.7F : 1.0F) + 0x1p-55F * (i % 3 == 0 ? 1.0F : 0.0F);
      }
      for (const int axis : {0, 1}) point[axis] = std::round(point[axis] * 0x1p55F) * 0x1p-55F;
    }
    const Rows expected = exact_hull(points);
    CAPTURE(trial);
    for (Workspace& workspace : workspace_per_tier()) {
      REQUIRE(hull_of<float>(points, workspace) == expected);
      REQUIRE(hull_of<double>(Table<double>(points).view().middle_cols(0, 2), workspace) ==
              expected);
    }
  }
}

TEST_CASE("The convex hull names the caller's rows, past points that are not finite") {
  Workspace workspace;
  const Table<float> points{{NAN, 0, 0}, {1, 1, 0}, {9, 9, INFINITY}, {0, 0, 0}, {1, 0, 0}};
  CHECK(hull_of<float>(points, workspace) == Rows{3, 4, 1});
  CHECK(hull_of<float>(points.view().middle_rows(0, 1), workspace).empty());
  CHECK(hull_of<float>({}, workspace).empty());
}

}  // namespace yawbox::test
