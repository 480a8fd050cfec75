#include "textbook.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "clipping.hpp"
#include "harness.hpp"
#include "yawbox/geometry/box.hpp"

namespace yawbox::bench::textbook {
namespace {

std::vector<Rectangle> rectangles_of(const Table<float>& boxes) {
  std::vector<Rectangle> rectangles(boxes.rows);
  for (std::int64_t i = 0; i < boxes.rows; ++i) rectangles[i] = rectangle_of(boxes[i]);
  return rectangles;
}

}  // namespace

void iou_bev(const Table<float>& a, const Table<float>& b, Table<float>& out) {
  const std::vector<Rectangle> columns = rectangles_of(b);
  float* cell = out.values.data();
  for (const Rectangle& row : rectangles_of(a)) {
    for (const Rectangle& column : columns) *cell++ = iou(row, column);
  }
}

std::vector<std::int32_t> nms(const Table<float>& boxes, const std::vector<float>& scores,
                              float threshold) {
  std::vector<std::int32_t> order(boxes.rows);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int i, int j) { return scores[i] > scores[j]; });
  std::vector<std::int32_t> kept;
  std::vector<Rectangle> kept_rectangles;
  for (const std::int32_t i : order) {
    const Rectangle candidate = rectangle_of(boxes[i]);
    const auto suppresses = [&](const Rectangle& better) {
      return iou(better, candidate) > threshold;
    };
    if (std::any_of(kept_rectangles.begin(), kept_rectangles.end(), suppresses)) continue;
    kept.push_back(i);
    kept_rectangles.push_back(candidate);
  }
  return kept;
}

void count_points(const Table<float>& points, const Table<float>& boxes,
                  std::vector<std::int32_t>& counts) {
  std::fill(counts.begin(), counts.end(), 0);
  // Columns of a block of points stay in the first-level cache while every box passes over them.
  constexpr std::int64_t block = 2048;
  float columns[3][block];
  for (std::int64_t first = 0; first < points.rows; first += block) {
    const std::int64_t size = std::min(block, points.rows - first);
    for (std::int64_t i = 0; i < size; ++i) {
      for (int axis = 0; axis < 3; ++axis) columns[axis][i] = points[first + i][axis];
    }
    for (std::int64_t k = 0; k < boxes.rows; ++k) {
      const float* box = boxes[k];
      const float cos = std::cos(box[6]);
      const float sin = std::sin(box[6]);
      int inside = 0;
      for (std::int64_t i = 0; i < size; ++i) {
        const float x = columns[0][i] - box[0];
        const float y = columns[1][i] - box[1];
        inside += static_cast<int>(std::abs(x * cos + y * sin) <= box[3] / 2) &
                  static_cast<int>(std::abs(y * cos - x * sin) <= box[4] / 2) &
                  static_cast<int>(std::abs(columns[2][i] - box[2]) <= box[5] / 2);
      }
      counts[k] += inside;
    }
  }
}

int closeness_heading(const Table<float>& points) {
  static std::vector<double> us;
  static std::vector<double> vs;
  us.resize(points.rows);
  vs.resize(points.rows);
  int best = 0;
  double best_score = 0;
  for (int degrees = 0; degrees < 90; ++degrees) {
    const double cos = std::cos(degrees * pi / 180);
    const double sin = std::sin(degrees * pi / 180);
    geometry::Bounds<double> limits{HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    for (std::int64_t i = 0; i < points.rows; ++i) {
      const double u = us[i] = points[i][0] * cos + points[i][1] * sin;
      const double v = vs[i] = points[i][1] * cos - points[i][0] * sin;
      limits = {std::min(limits.min_x, u), std::min(limits.min_y, v), std::max(limits.max_x, u),
                std::max(limits.max_y, v)};
    }
    double score = 0;
    for (std::int64_t i = 0; i < points.rows; ++i) {
      const double a = std::min(us[i] - limits.min_x, limits.max_x - us[i]);
      const double b = std::min(vs[i] - limits.min_y, limits.max_y - vs[i]);
      score += 1 / std::max(std::min(a, b), 0.01);
    }
    if (score > best_score) best = degrees, best_score = score;
  }
  return best;
}

void encode(const Table<float>& boxes, const Table<float>& anchors, Table<float>& out) {
  const auto raised = [](float side) { return std::max(side, 1e-5F); };
  for (std::int64_t i = 0; i < boxes.rows; ++i) {
    const float* g = boxes[i];
    const float* a = anchors[i];
    const float diagonal = std::sqrt(raised(a[3]) * raised(a[3]) + raised(a[4]) * raised(a[4]));
    for (int k = 0; k < 3; ++k) {
      out[i][k] = (g[k] - a[k]) / (k < 2 ? diagonal : raised(a[5]));
      out[i][3 + k] = std::log(raised(g[3 + k]) / raised(a[3 + k]));
    }
    out[i][6] = g[6] - a[6];
  }
}

void decode(const Table<float>& encodings, const Table<float>& anchors, Table<float>& out) {
  for (std::int64_t i = 0; i < encodings.rows; ++i) {
    const float* t = encodings[i];
    const float* a = anchors[i];
    const float diagonal = std::sqrt(a[3] * a[3] + a[4] * a[4]);
    for (int k = 0; k < 3; ++k) {
      out[i][k] = a[k] + t[k] * (k < 2 ? diagonal : a[5]);
      out[i][3 + k] = a[3 + k] * std::exp(t[3 + k]);
    }
    out[i][6] = a[6] + t[6];
  }
}

void read_all(const Table<float>& table) {
  std::uint32_t all = 0;
  for (const float& value : table.values) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    all |= bits;
  }
  const std::uint32_t result = all;  // a copy, or the sum would live in memory
  keep(&result);
}

}  // namespace yawbox::bench::textbook
