#pragma once

// What finding the sensor's motion and finding an object's have in common.

#include <array>
#include <cstdint>

#include "tracking/snapshot.hpp"

namespace yawbox::tracking {

/// The axes of a symmetric matrix, and its values along them.
struct Axes {
  explicit Axes(const Covariance2& matrix);
  Vector minor_axis() const { return {-major_axis.y, major_axis.x}; }
  /// The matrix with the same axes.
  Covariance2 with_values(double along_major, double along_minor) const {
    const auto [x, y] = major_axis;
    return seen_along({x, -y}, {y, x}, {along_major, 0, along_minor});
  }

  Vector major_axis{1, 0};
  double major, minor;
};

/// Weighted least squares for three unknowns.
class LeastSquares {
 public:
  using Triple = std::array<double, 3>;

  /// `damping` holds an unknown at 0 where nothing tells of it.
  explicit LeastSquares(double damping) {
    for (int i = 0; i < 3; ++i) normal_[i][i] = damping;
  }

  void add(const Triple& slopes, double error, double weight) {
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j <= i; ++j) normal_[i][j] += weight * slopes[i] * slopes[j];
      sums_[i] += weight * slopes[i] * error;
    }
  }
  /// For a shift in x and y and a small turn: a point at `arm` from the pivot should move by
  /// `error`. The greater that is beside `usual`, both weighed and squared, the less it counts.
  void add(Vector arm, Vector error, const Covariance2& weights, double usual) {
    const Vector pull = weights * error;
    const double trust = usual / (usual + dot(error, pull));
    const Vector turning{-arm.y, arm.x};
    const Vector mixed = trust * (weights * turning);
    normal_[0][0] += trust * weights.xx;
    normal_[1][0] += trust * weights.xy;
    normal_[1][1] += trust * weights.yy;
    normal_[2][0] += mixed.x;
    normal_[2][1] += mixed.y;
    normal_[2][2] += dot(turning, mixed);
    sums_[0] += trust * pull.x;
    sums_[1] += trust * pull.y;
    sums_[2] += trust * dot(turning, pull);
  }

  Triple solve() const;
  /// Of the first two unknowns.
  Covariance2 information() const { return {normal_[0][0], normal_[1][0], normal_[1][1]}; }

 private:
  double normal_[3][3] = {};  ///< the lower half
  Triple sums_{};
};

/// A vote on the shift that takes earlier points to present ones of like height. It finds what is
/// too far for nearest points to lead to. It lives as long as its scratch.
class ShiftVote {
 public:
  static constexpr double cell_size = 0.25;
  /// In m/s, and in metres however long ago the last scan was.
  static constexpr double fastest = 45;
  static constexpr double farthest = 9;

  ShiftVote(double elapsed, detail::Scratch& scratch);
  static std::int64_t scratch_bytes();

  double reach() const { return reach_; }
  /// One point gives a shift one vote at most.
  void add(const Vector3<double>& present, const ScanPoint* earlier, int count);
  /// The best shift that is not beside one taken before, if three points agree on it.
  std::optional<Vector> take_best();

 private:
  struct Cell {
    std::int16_t votes, last_voter;
  };
  static constexpr int side_for(double reach) {
    return 2 * static_cast<int>(reach / cell_size) + 4;
  }

  double reach_;
  int side_;
  Cell* cells_;
  std::int16_t voters_ = 0;
};

}  // namespace yawbox::tracking
