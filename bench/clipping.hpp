#pragma once

// The textbook rotated IoU, for the baselines on the CPU and the GPU.

#include <cmath>

#include "yawbox/detail/attributes.hpp"

namespace yawbox::bench::textbook {

struct Point {
  float x, y;
};

struct Rectangle {
  Point centre;
  float radius, area;
  Point corners[4];  ///< counter-clockwise, from the centre
};

YAWBOX_INLINE Rectangle rectangle_of(const float* box) {
  const Point u{cosf(box[6]) * box[3] / 2, sinf(box[6]) * box[3] / 2};
  const Point v{-sinf(box[6]) * box[4] / 2, cosf(box[6]) * box[4] / 2};
  return {{box[0], box[1]},
          sqrtf(box[3] * box[3] + box[4] * box[4]) / 2,
          box[3] * box[4],
          {{u.x + v.x, u.y + v.y},
           {v.x - u.x, v.y - u.y},
           {-u.x - v.x, -u.y - v.y},
           {u.x - v.x, u.y - v.y}}};
}

/// Keeps the part of a polygon to the left of an edge, and returns its number of vertices.
YAWBOX_INLINE int clip(const Point* polygon, int size, Point from, Point to, Point* out) {
  const auto depth = [&](Point p) {
    return (to.x - from.x) * (p.y - from.y) - (to.y - from.y) * (p.x - from.x);
  };
  int kept = 0;
  for (int i = 0; i < size; ++i) {
    const Point p = polygon[i == 0 ? size - 1 : i - 1];
    const Point q = polygon[i];
    const float p_depth = depth(p);
    const float q_depth = depth(q);
    if ((p_depth >= 0) != (q_depth >= 0)) {
      const float t = p_depth / (p_depth - q_depth);
      out[kept++] = {p.x + t * (q.x - p.x), p.y + t * (q.y - p.y)};
    }
    if (q_depth >= 0) out[kept++] = q;
  }
  return kept;
}

YAWBOX_INLINE float iou(const Rectangle& a, const Rectangle& b) {
  const Point offset{b.centre.x - a.centre.x, b.centre.y - a.centre.y};
  const float reach = a.radius + b.radius;
  if (offset.x * offset.x + offset.y * offset.y > reach * reach) return 0;

  Point polygons[2][20];  // each clip adds at most half again
  int size = 4;
  for (int i = 0; i < 4; ++i)
    polygons[0][i] = {b.corners[i].x + offset.x, b.corners[i].y + offset.y};
  for (int edge = 0; edge < 4; ++edge) {
    size = clip(polygons[edge % 2], size, a.corners[edge], a.corners[(edge + 1) % 4],
                polygons[1 - edge % 2]);
  }
  float twice_area = 0;
  for (int i = 0; i < size; ++i) {
    const Point p = polygons[0][i == 0 ? size - 1 : i - 1];
    twice_area += p.x * polygons[0][i].y - p.y * polygons[0][i].x;
  }
  return twice_area / (2 * (a.area + b.area) - twice_area);
}

}  // namespace yawbox::bench::textbook
