#pragma once

// The textbook rotated IoU, for the baselines on the CPU and the GPU.

#include <cmath>

#include "yawbox/detail/attributes.hpp"

namespace yawbox::bench::textbook {

struct Point {
  float x, y;
};

struct Rectangle {
  Point centre, half, heading;
  float radius, area;
};

YAWBOX_INLINE Rectangle rectangle_of(const float* box) {
  return {{box[0], box[1]},
          {box[3] / 2, box[4] / 2},
          {cosf(box[6]), sinf(box[6])},
          sqrtf(box[3] * box[3] + box[4] * box[4]) / 2,
          box[3] * box[4]};
}

/// Keeps the part of a polygon up to x = `limit`, turned by a quarter for the next side, and
/// returns its number of vertices. Without the branches it is slower.
YAWBOX_INLINE int clip(const Point* polygon, int size, float limit, Point* out) {
  int kept = 0;
  Point p = polygon[size > 0 ? size - 1 : 0];
  for (int i = 0; i < size; ++i) {
    const Point q = polygon[i];
    if ((p.x <= limit) != (q.x <= limit))
      out[kept++] = {p.y + (limit - p.x) / (q.x - p.x) * (q.y - p.y), -limit};
    if (q.x <= limit) out[kept++] = {q.y, -q.x};
    p = q;
  }
  return kept;
}

YAWBOX_INLINE float iou(const Rectangle& a, const Rectangle& b) {
  const Point offset{b.centre.x - a.centre.x, b.centre.y - a.centre.y};
  const float reach = a.radius + b.radius;
  if (offset.x * offset.x + offset.y * offset.y > reach * reach) return 0;

  const auto in_frame_of_a = [&](Point p) {
    return Point{p.x * a.heading.x + p.y * a.heading.y, p.y * a.heading.x - p.x * a.heading.y};
  };
  const Point c = in_frame_of_a(offset);
  const Point turn = in_frame_of_a(b.heading);
  const Point u{turn.x * b.half.x, turn.y * b.half.x};
  const Point v{-turn.y * b.half.y, turn.x * b.half.y};
  Point polygons[2][20];  // each clip adds at most half again
  polygons[0][0] = {c.x + u.x + v.x, c.y + u.y + v.y};
  polygons[0][1] = {c.x - u.x + v.x, c.y - u.y + v.y};
  polygons[0][2] = {c.x - u.x - v.x, c.y - u.y - v.y};
  polygons[0][3] = {c.x + u.x - v.x, c.y + u.y - v.y};
  int size = 4;
  for (int side = 0; side < 2; ++side) {
    size = clip(polygons[0], size, a.half.x, polygons[1]);
    size = clip(polygons[1], size, a.half.y, polygons[0]);
  }
  float twice_area = 0;
  for (int i = 0; i < size; ++i) {
    const Point p = polygons[0][i == 0 ? size - 1 : i - 1];
    twice_area += p.x * polygons[0][i].y - p.y * polygons[0][i].x;
  }
  return twice_area / (2 * (a.area + b.area) - twice_area);
}

}  // namespace yawbox::bench::textbook
