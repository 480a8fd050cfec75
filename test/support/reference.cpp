#include "support/reference.hpp"

#include <cmath>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <tuple>

#include "support/workloads.hpp"
#include "yawbox/geometry/number.hpp"

namespace yawbox::test {
namespace {

Exact turn(ExactPoint from, ExactPoint to, ExactPoint p) {
  return (to.x - from.x) * (p.y - from.y) - (to.y - from.y) * (p.x - from.x);
}

/// Relative to the centre of the box `origin`.
template <class T>
Polygon footprint(const T* box, const T* origin) {
  const Exact cos = std::cos(Exact{box[6]});
  const Exact sin = std::sin(Exact{box[6]});
  Polygon corners;
  for (const ExactPoint sign : {ExactPoint{1, 1}, {-1, 1}, {-1, -1}, {1, -1}}) {
    const Exact u = sign.x * box[3] / 2;
    const Exact v = sign.y * box[4] / 2;
    corners.push_back({Exact{box[0]} - origin[0] + u * cos - v * sin,
                       Exact{box[1]} - origin[1] + u * sin + v * cos});
  }
  return corners;
}

/// From the origin to the outline of the polygons' Minkowski difference; negative inside it.
Exact signed_distance(const Polygon& p, const Polygon& q) {
  Polygon offsets;
  for (const ExactPoint from : p) {
    for (const ExactPoint to : q) offsets.push_back({to.x - from.x, to.y - from.y});
  }
  const Polygon hull = hull_of(offsets);
  Exact nearest = HUGE_VALL;
  for (std::size_t i = 0; i < hull.size(); ++i) {
    const ExactPoint start = hull[i];
    const ExactPoint end = hull[(i + 1) % hull.size()];
    const ExactPoint edge{end.x - start.x, end.y - start.y};
    const Exact along =
        -(start.x * edge.x + start.y * edge.y) / (edge.x * edge.x + edge.y * edge.y);
    const Exact share = std::clamp(along, 0.0L, 1.0L);
    nearest = std::min(nearest, std::hypot(start.x + share * edge.x, start.y + share * edge.y));
  }
  return area_of(intersection_of(p, q)) > 0 ? -nearest : nearest;
}

/// A box, and a second one placed in the frame of the first.
struct Pose {
  double x, y, length, width, yaw;
  double along, across, other_length, other_width, turn;
};

Pose random_pose(Random& r) {
  return {r.uniform(-20, 20), r.uniform(-20, 20), r.uniform(3.5, 5), r.uniform(1.6, 2),
          r.uniform(-pi, pi), r.normal(1.5),      r.normal(1),       r.uniform(3.5, 5),
          r.uniform(1.6, 2),  r.uniform(-pi, pi)};
}

void make_equal(Pose& p) {
  p.along = p.across = p.turn = 0;
  p.other_length = p.length;
  p.other_width = p.width;
}

void scale(Pose& p, double factor) {
  for (double* length :
       {&p.x, &p.y, &p.length, &p.width, &p.along, &p.across, &p.other_length, &p.other_width}) {
    *length *= factor;
  }
}

double slight(Random& r) {
  const double size = r.log_uniform(1e-8, 1e-2);
  return r.below(2) == 0 ? size : -size;
}

struct Recipe {
  const char* name;
  void (*adjust)(Pose&, Random&);
};

const Recipe recipes[] = {
    {"random", [](Pose&, Random&) {}},
    {"turned by pi", [](Pose& p, Random&) { make_equal(p), p.turn = pi; }},
    {"turned by pi/2, sides exchanged",
     [](Pose& p, Random&) {
       make_equal(p), p.turn = pi / 2, std::swap(p.other_length, p.other_width);
     }},
    {"nearly parallel",
     [](Pose& p, Random& r) { p.turn = r.below(4) * pi / 2, p.turn += slight(r); }},
    {"nearly equal",
     [](Pose& p, Random& r) {
       make_equal(p), p.turn = slight(r), p.along = slight(r), p.across = slight(r);
     }},
    {"slid along a shared edge",
     [](Pose& p, Random& r) { make_equal(p), p.along = r.uniform(-5, 5); }},
    {"touching",
     [](Pose& p, Random& r) { p.turn = 0, p.across = (p.width + p.other_width) / 2 + slight(r); }},
    {"world-aligned",
     [](Pose& p, Random& r) { p.yaw = r.below(4) * pi / 2, p.turn = r.below(4) * pi / 2; }},
    {"nested",
     [](Pose& p, Random& r) {
       const double factor = r.log_uniform(1e-4, 0.5);
       p.other_length *= factor, p.other_width *= factor;
     }},
    {"2 cm boxes", [](Pose& p, Random&) { scale(p, 0.005); }},
    {"sides from 1e-9 to 1e9", [](Pose& p, Random& r) { scale(p, r.log_uniform(1e-9, 2e8)); }},
    {"100 km from the origin", [](Pose& p, Random&) { p.x += 1e5, p.y -= 1e5; }},
    {"yaw up to 1e4", [](Pose& p, Random& r) { p.yaw = r.uniform(-9990, 9990); }},
    {"sides 100 : 1",
     [](Pose& p, Random& r) {
       p.width = p.length / 100, p.other_width = p.other_length / 100;
       if (r.below(2) == 0) p.across /= 100, p.turn = slight(r);
     }},
};

}  // namespace

Exact area_of(const Polygon& polygon) {
  Exact twice = 0;
  for (std::size_t i = 2; i < polygon.size(); ++i)
    twice += turn(polygon[0], polygon[i - 1], polygon[i]);
  return twice / 2;
}

Polygon intersection_of(Polygon subject, const Polygon& clip) {  // Sutherland and Hodgman
  for (std::size_t edge = 0; edge < clip.size(); ++edge) {
    const auto depth = [&](ExactPoint p) {
      return turn(clip[edge], clip[(edge + 1) % clip.size()], p);
    };
    Polygon kept;
    for (std::size_t i = 0; i < subject.size(); ++i) {
      const ExactPoint p = subject[i];
      const ExactPoint q = subject[(i + 1) % subject.size()];
      if (depth(p) >= 0) kept.push_back(p);
      if ((depth(p) >= 0) == (depth(q) >= 0)) continue;
      const Exact t = depth(p) / (depth(p) - depth(q));
      kept.push_back({p.x + t * (q.x - p.x), p.y + t * (q.y - p.y)});
    }
    subject = kept;
  }
  return subject;
}

Polygon hull_of(Polygon points) {  // Andrew's monotone chain
  std::sort(points.begin(), points.end(),
            [](ExactPoint p, ExactPoint q) { return std::tie(p.x, p.y) < std::tie(q.x, q.y); });
  Polygon hull;
  for (int side = 0; side < 2; ++side) {
    const std::size_t start = hull.size();
    for (const ExactPoint p : points) {
      while (hull.size() >= start + 2 && turn(hull[hull.size() - 2], hull.back(), p) <= 0)
        hull.pop_back();
      hull.push_back(p);
    }
    hull.pop_back();
    std::reverse(points.begin(), points.end());
  }
  return hull;
}

template <class T>
Exact exact_measure(Measure measure, const T* a, const T* b) {
  const Polygon p = footprint(a, a);
  const Polygon q = footprint(b, a);
  if (measure == Measure::distance_bev) return signed_distance(p, q);
  const bool is_3d = measure == Measure::iou3d || measure == Measure::giou3d ||
                     measure == Measure::intersection_volume || measure == Measure::coverage3d;
  const auto face = [&](const T* box, int side) {
    return is_3d ? Exact{box[2]} - a[2] + side * Exact{box[5]} / 2 : side / 2.0L;
  };
  const Exact shared_height = std::min(face(a, 1), face(b, 1)) - std::max(face(a, -1), face(b, -1));
  const Exact common = area_of(intersection_of(p, q)) * std::max(shared_height, 0.0L);
  const auto size = [&](const T* box) { return Exact{box[3]} * box[4] * (is_3d ? box[5] : 1); };
  const Exact both = size(a) + size(b) - common;

  if (measure == Measure::iou_bev || measure == Measure::iou3d) return common / both;
  if (measure == Measure::coverage_bev || measure == Measure::coverage3d) return common / size(a);
  if (measure != Measure::giou_bev && measure != Measure::giou3d) return common;
  Polygon corners = p;
  corners.insert(corners.end(), q.begin(), q.end());
  const Exact hull = area_of(hull_of(corners)) *
                     (std::max(face(a, 1), face(b, 1)) - std::min(face(a, -1), face(b, -1)));
  return common / both - (hull - both) / hull;
}
template Exact exact_measure(Measure, const float*, const float*);
template Exact exact_measure(Measure, const double*, const double*);

double side_ratio(const float* a, const float* b) {
  const auto ratio = [](const float* box) {
    const double shorter = std::min(box[3], box[4]);
    return shorter > 0 ? std::max(box[3], box[4]) / shorter : 1;
  };
  return std::max(ratio(a), ratio(b));
}

std::vector<PairFamily> hard_families(std::int64_t pairs_each, std::uint64_t seed) {
  Random random(seed);
  std::vector<PairFamily> families;
  for (const Recipe& recipe : recipes) {
    PairFamily& family = families.emplace_back();
    family.name = recipe.name;
    while (family.a.rows < pairs_each) {
      Pose p = random_pose(random);
      recipe.adjust(p, random);
      const double yaw = static_cast<float>(p.yaw);
      const double lift = random.normal(p.width / 4);
      add_box(family.a, p.x, p.y, 0, p.length, p.width, p.width, yaw);
      add_box(family.b, p.x + p.along * std::cos(yaw) - p.across * std::sin(yaw),
              p.y + p.along * std::sin(yaw) + p.across * std::cos(yaw), lift, p.other_length,
              p.other_width, p.other_width, yaw + p.turn);
    }
  }
  return families;
}

HardPairs hard_pairs() {
  std::ifstream file(YAWBOX_SOURCE_DIR "/test/data/hard/iou_pairs.csv");
  HardPairs pairs;
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream fields(line);
    fields >> pairs.ids.emplace_back() >> pairs.kinds.emplace_back();
    const auto read_row = [&](auto& table, int cols) {
      for (int col = 0; col < cols; ++col) fields >> table.values.emplace_back();
      table.cols = cols;
      ++table.rows;
    };
    read_row(pairs.a, 7);
    read_row(pairs.b, 7);
    read_row(pairs.iou, 2);
    if (!fields) throw std::runtime_error("cannot read the hard pair " + line);
  }
  return pairs;
}

}  // namespace yawbox::test
