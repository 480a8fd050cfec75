#pragma once

// Evaluation has three steps. This is the first: the candidate pairs, which lie in one scene. A
// matcher then decides which of them are hits, and curves.hpp turns the ranked hits into a number.
// A benchmark that compares boxes in another way walks the same scenes and gathers the same boxes.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/groups.hpp"
#include "kernels/dispatch.hpp"
#include "yawbox/box.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox::evaluation {

using Ids = std::optional<View<const std::int32_t>>;

/// Without ids, every row has the id 0.
inline std::int32_t id_at(const Ids& ids, std::int32_t row) { return ids ? (*ids)(row) : 0; }

inline bool is_masked(const std::optional<View<const std::uint8_t>>& mask, std::int32_t row) {
  return mask && (*mask)(row) != 0;
}

/// Calls `visit(rows of a, rows of b)` for each scene that either set has, lowest id first.
template <class Visit>
void for_each_scene(std::int64_t a_count, const Ids& a_batch, std::int64_t b_count,
                    const Ids& b_batch, Workspace& workspace, const Visit& visit) {
  detail::Scratch scratch(workspace);
  const auto group = [&](std::int64_t count, const Ids& batch) {
    if (batch) return detail::Groups(*batch, scratch);
    return detail::Groups(
        count, [](std::int32_t /*row*/) { return 0; }, scratch);
  };
  const detail::Groups a_scenes = group(a_count, a_batch);
  const detail::Groups b_scenes = group(b_count, b_batch);
  const detail::Group* a = a_scenes.begin();
  const detail::Group* b = b_scenes.begin();
  while (a != a_scenes.end() || b != b_scenes.end()) {
    if (b == b_scenes.end() || (a != a_scenes.end() && a->id < b->id)) {
      visit(*a, detail::Group{a->id, 0, nullptr});
      ++a;
    } else if (a == a_scenes.end() || b->id < a->id) {
      visit(detail::Group{b->id, 0, nullptr}, *b);
      ++b;
    } else {
      visit(*a++, *b++);
    }
  }
}

/// The boxes of a scene as a table of their own. They go into `copy` unless their rows are
/// adjacent.
template <class T>
View<const T> gather(View<const T> boxes, const detail::Group& scene, std::vector<T>& copy) {
  if (scene.size == 0) return {copy.data(), 0, 7};
  if (scene.rows[scene.size - 1] - scene.rows[0] == scene.size - 1) {
    return boxes.middle_rows(scene.rows[0], scene.size);
  }
  copy.resize(std::size_t{7} * scene.size);
  T* next = copy.data();
  for (const std::int32_t row : scene) {
    for (int col = 0; col < 7; ++col) *next++ = boxes(row, col);
  }
  return {copy.data(), scene.size, 7};
}

/// Finds the overlapping pairs of one scene after another.
template <class T>
class OverlappingPairs {
 public:
  /// Calls `visit(row of a, row of b, IoU)`, by `a` and then `b`, for at least all pairs that
  /// overlap.
  template <class Visit>
  void for_each(View<const T> a, View<const T> b, Measure measure, Workspace& workspace,
                const Visit& visit) {
    const auto visit_all = [&](const BoxPair<T>* pairs, std::int64_t count) {
      for (std::int64_t k = 0; k < count; ++k) visit(pairs[k].a, pairs[k].b, pairs[k].value);
    };
    const kernels::Kernels<T>& kernels = kernels::kernels_for<T>(workspace);
    if (a.rows() * b.rows() > most_listed_pairs) {
      return kernels.sparse_pairs(a, b, measure, T(0), visit_all, workspace);
    }
    list_near_pairs(a, b);
    const auto count = static_cast<std::int64_t>(pairs_.size());
    if (count == 0) return;
    const View<T> values(&pairs_.front().value, count, 1, sizeof(BoxPair<T>), sizeof(T));
    kernels.measure_aligned({boxes_a_, boxes_b_, measure, values}, workspace);
    visit_all(pairs_.data(), count);
  }

 private:
  /// Up to here, trying every pair costs less than a tree and a sine and cosine for each box.
  static constexpr std::int64_t most_listed_pairs = 4096;

  void list_near_pairs(View<const T> a, View<const T> b) {
    bounds_.clear();
    for (std::int32_t j = 0; j < b.rows(); ++j)
      bounds_.push_back(bounds_at_any_yaw(geometry::box_at(b, j)));
    pairs_.clear();
    met_.resize(b.rows());
    for (std::int32_t i = 0; i < a.rows(); ++i) {
      const geometry::Bounds<T> own = bounds_at_any_yaw(geometry::box_at(a, i));
      // Without the branches of `meet`, which would go either way at random.
      std::size_t count = 0;
      for (std::int32_t j = 0; j < b.rows(); ++j) {
        const geometry::Bounds<T>& other = bounds_[j];
        met_[count] = j;
        count += int{own.min_x <= other.max_x} & int{other.min_x <= own.max_x} &
                 int{own.min_y <= other.max_y} & int{other.min_y <= own.max_y};
      }
      for (std::size_t k = 0; k < count; ++k) pairs_.push_back({i, met_[k], 0});
    }
    boxes_a_.resize(pairs_.size());
    boxes_b_.resize(pairs_.size());
    for (std::size_t k = 0; k < pairs_.size(); ++k) {
      boxes_a_[k] = geometry::box_at(a, pairs_[k].a);
      boxes_b_[k] = geometry::box_at(b, pairs_[k].b);
    }
  }

  std::vector<geometry::Bounds<T>> bounds_;
  std::vector<std::int32_t> met_;
  std::vector<BoxPair<T>> pairs_;
  std::vector<Box<T>> boxes_a_;
  std::vector<Box<T>> boxes_b_;
};

/// In x and y.
template <class T>
double centre_distance(const geometry::Box<T>& a, const geometry::Box<T>& b) {
  const double x = double{a.x} - b.x;
  const double y = double{a.y} - b.y;
  return std::sqrt(x * x + y * y);
}

/// 1 less the IoU that the boxes have once their centres and headings agree.
inline double size_error(const Box<double>& a, const Box<double>& b) {
  const double common = std::min(a.dx, b.dx) * std::min(a.dy, b.dy) * std::min(a.dz, b.dz);
  const double either = a.dx * a.dy * a.dz + b.dx * b.dy * b.dz - common;
  return either > 0 ? 1 - common / either : 1;
}

/// The smallest turn from one heading to the other, if those a `period` apart are the same.
inline double heading_error(double a, double b, double period = 2 * pi) {
  const double turn = std::abs(a - b);
  return turn <= period / 2 ? turn : std::abs(std::remainder(turn, period));  // which is slow
}

/// Finds the pairs with near centres, in one scene after another.
class NearPairs {
 public:
  /// Calls `visit(row of a, row of b, distance)`, by `a` and then by the x of `b`, for the valid
  /// boxes whose centres are less than `reach` apart in x and y.
  template <class T, class Visit>
  void for_each(View<const T> a, View<const T> b, double reach, const Visit& visit) {
    centres_.clear();
    for (std::int32_t j = 0; j < b.rows(); ++j) {
      if (is_valid(geometry::box_at(b, j))) centres_.push_back({b(j, 0), b(j, 1), j});
    }
    cut_strips(reach);
    for (std::int32_t i = 0; i < a.rows(); ++i) {
      const geometry::Box<T> own = geometry::box_at(a, i);
      if (!is_valid(own)) continue;
      list_around(own.x, own.y, reach);
      for (const Centre& other : around_) {
        const double distance = centre_distance(own, geometry::box_at(b, other.row));
        if (distance < reach) visit(i, other.row, distance);
      }
    }
  }

 private:
  struct Centre {
    double x;
    double y;
    std::int32_t row;
  };
  /// The centres between two values of x, in order of y.
  struct Strip {
    double min_x;
    double max_x;
    const Centre* begin;
    const Centre* end;
  };

  void cut_strips(double reach);
  /// Those that are less than `reach` away along x and along y.
  void list_around(double x, double y, double reach);
  static void sort_by_x(std::vector<Centre>& centres);

  std::vector<Centre> centres_;
  std::vector<Strip> strips_;
  std::vector<Centre> around_;
};

}  // namespace yawbox::evaluation
