#include "tracking/registration.hpp"

#include <algorithm>

namespace yawbox::tracking {

Axes::Axes(const Covariance2& matrix) {
  const double excess = (matrix.xx - matrix.yy) / 2;
  const double root = length_of({excess, matrix.xy});
  major = (matrix.xx + matrix.yy) / 2 + root;
  minor = std::max(major - 2 * root, 0.0);
  const Vector axis =
      excess >= 0 ? Vector{root + excess, matrix.xy} : Vector{matrix.xy, root - excess};
  if (const double length = length_of(axis); length > 0) major_axis = 1 / length * axis;
}

LeastSquares::Triple LeastSquares::solve() const {
  // By L D Lᵀ.
  const auto& a = normal_;
  const double l10 = a[1][0] / a[0][0];
  const double l20 = a[2][0] / a[0][0];
  const double d1 = a[1][1] - l10 * a[1][0];
  const double l21 = (a[2][1] - l20 * a[1][0]) / d1;
  const double d2 = a[2][2] - l20 * a[2][0] - l21 * l21 * d1;
  const double y1 = sums_[1] - l10 * sums_[0];
  const double x2 = (sums_[2] - l20 * sums_[0] - l21 * y1) / d2;
  const double x1 = y1 / d1 - l21 * x2;
  return {sums_[0] / a[0][0] - l10 * x1 - l20 * x2, x1, x2};
}

ShiftVote::ShiftVote(double elapsed, detail::Scratch& scratch)
    : reach_(std::min(fastest * elapsed, farthest)),
      side_(side_for(reach_)),
      cells_(scratch.take<Cell>(std::int64_t{side_} * side_)) {
  std::fill_n(cells_, side_ * side_, Cell{});
}

std::int64_t ShiftVote::scratch_bytes() {
  return detail::room_for<Cell>(std::int64_t{side_for(farthest)} * side_for(farthest));
}

void ShiftVote::add(const Vector3<double>& present, const ScanPoint* earlier, int count) {
  // About half the gap between two beams.
  const auto most_rise = static_cast<float>(0.18 + 0.005 * length_of(flat(present)));
  const auto squared_reach = static_cast<float>(square(reach_));
  const Vector3<float> own{static_cast<float>(present.x), static_cast<float>(present.y),
                           static_cast<float>(present.z)};
  const auto place = [middle = static_cast<float>(side_) / 2 - 1](float way) {
    return static_cast<int>(way * static_cast<float>(1 / cell_size) + middle);
  };
  ++voters_;
  for (int i = 0; i < count; ++i) {
    const float x = own.x - earlier[i].x;
    const float y = own.y - earlier[i].y;
    if (!(x * x + y * y <= squared_reach) || std::abs(own.z - earlier[i].z) > most_rise) continue;
    // A vote goes to the four corners around it.
    Cell* const corner = cells_ + (place(x) * side_ + place(y));
    for (Cell* cell : {corner, corner + 1, corner + side_, corner + side_ + 1}) {
      *cell = {static_cast<std::int16_t>(cell->votes + (cell->last_voter != voters_ ? 1 : 0)),
               voters_};
    }
  }
}

std::optional<Vector> ShiftVote::take_best() {
  constexpr int least_votes = 3;
  constexpr int beside = 2;  // cells, from which nearest points lead to the same shift
  const auto has_fewer = [](Cell a, Cell b) { return a.votes < b.votes; };
  const auto best = static_cast<int>(
      std::max_element(cells_, cells_ + std::int64_t{side_} * side_, has_fewer) - cells_);
  if (cells_[best].votes < least_votes) return std::nullopt;
  const int x = best / side_;
  const int y = best % side_;
  for (int i = std::max(x - beside, 0); i <= std::min(x + beside, side_ - 1); ++i) {
    for (int j = std::max(y - beside, 0); j <= std::min(y + beside, side_ - 1); ++j)
      cells_[i * side_ + j].votes = 0;
  }
  const double middle = side_ / 2.0 - 1;
  return cell_size * Vector{x - middle, y - middle};
}

}  // namespace yawbox::tracking
