#include "evaluation/waymo/pairs.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "yawbox/geometry/number.hpp"

// The casts to float are where the official tools round.

namespace yawbox::evaluation::waymo {
namespace {

using std::int32_t;

constexpr int vehicle = 1;

/// Where `let` takes the cameras to be, in the vehicle's frame.
constexpr Vector3<double> sensor = {1.43, 0, 2.18};
/// Keeps a box at the sensor from a division by 0.
constexpr double tiny = 1e-6;

double dot(const Box<double>& a, const Box<double>& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

/// 1 at the right depth, and 0 once the depth is off by a tenth, or by 0.5 m if that is more.
float depth_affinity(const Box<double>& found, const Box<double>& truth) {
  const double found_range = std::max(std::sqrt(dot(found, found)), tiny);
  const double range = std::max(std::sqrt(dot(truth, truth)), tiny);
  const auto tolerance = static_cast<float>(std::max(0.1F * range, 0.5));
  const double error = found_range * (dot(found, truth) / range / found_range) - range;
  return static_cast<float>(std::max(0.0, 1 - std::abs(error / tolerance)));
}

float wrapped(double heading) {
  const double shifted = heading + pi;
  double rest = shifted - std::trunc(shifted * (1 / (2 * pi))) * (2 * pi);
  if (rest < 0) rest = rest + 2 * pi == 2 * pi ? 0 : rest + 2 * pi;
  return static_cast<float>(rest - pi);
}

}  // namespace

int32_t Pair::weight() const { return static_cast<int32_t>(std::round(iou * affinity * 1e6F)); }

void PairSearch::prepare(const std::vector<Box<double>>& boxes,
                         std::vector<Box<double>>& prepared) const {
  // A box with a side outside these limits overlaps nothing.
  constexpr double least_side = 0.01;
  constexpr double greatest_side = 1e6;
  constexpr double greatest_yaw = 1e4;  // up to which our overlap is exact
  prepared = boxes;
  for (Box<double>& box : prepared) {
    const bool is_huge = std::max({box.dx, box.dy, box.dz}) >= greatest_side;
    if (mode_ == WaymoMode::bev) {
      box.z = 0;
      box.dz = 1;
    } else if (mode_ == WaymoMode::let) {
      box.x -= sensor.x;
      box.y -= sensor.y;
      box.z -= sensor.z;
    }
    if (is_huge || std::min({box.dx, box.dy, box.dz}) <= least_side) {
      box.x = std::numeric_limits<double>::quiet_NaN();
    }
    if (std::abs(box.yaw) > greatest_yaw)
      box.yaw = std::atan2(std::sin(box.yaw), std::cos(box.yaw));
  }
}

const std::vector<Pair>& PairSearch::find(const std::vector<Box<double>>& predictions,
                                          const std::vector<Box<double>>& truth, int type,
                                          Workspace& workspace) {
  pairs_.clear();
  if (predictions.empty() || truth.empty()) return pairs_;
  prepare(predictions, predictions_);
  prepare(truth, truth_);
  if (mode_ == WaymoMode::let) {
    find_along_sight(type == vehicle ? 0.5F : 0.3F);
    return pairs_;
  }
  const float least_iou = type == vehicle ? 0.7F : 0.5F;
  const Measure measure = mode_ == WaymoMode::bev ? Measure::iou_bev : Measure::iou3d;
  overlapping_.for_each(predictions_, truth_, measure, workspace,
                        [&](int32_t a, int32_t b, double exact) {
                          const auto iou = static_cast<float>(exact);
                          pairs_.push_back({a, b, iou, 1, iou >= least_iou});
                        });
  return pairs_;
}

void PairSearch::find_along_sight(float least_iou) {
  for (std::size_t a = 0; a < predictions_.size(); ++a) {
    const Box<double>& found = predictions_[a];
    const double squared_range = std::max(dot(found, found), tiny);
    for (std::size_t b = 0; b < truth_.size(); ++b) {
      const Box<double>& truth = truth_[b];
      const double scale = dot(found, truth) / squared_range;
      Box<double> moved = found;
      moved.x *= scale;
      moved.y *= scale;
      moved.z *= scale;
      if (!meet(bounds_at_any_yaw(moved), bounds_at_any_yaw(truth))) continue;
      const auto iou = static_cast<float>(boxes_iou3d(moved, truth));
      if (iou == 0) continue;
      const float affinity = depth_affinity(found, truth);
      pairs_.push_back({static_cast<int32_t>(a), static_cast<int32_t>(b), iou, affinity,
                        affinity > 0 && iou >= least_iou});
    }
  }
}

float heading_accuracy(double a, double b) {
  float turn = std::abs(wrapped(a) - wrapped(b));
  if (turn > pi) turn = static_cast<float>(2 * pi - turn);
  return std::clamp(static_cast<float>(1 - turn / pi), 0.0F, 1.0F);
}

}  // namespace yawbox::evaluation::waymo
