#pragma once

#include <variant>

#include "core/arguments.hpp"
#include "tracking/detections.hpp"
#include "tracking/fits.hpp"

namespace yawbox::tracking {

void check_options(const detail::Arguments& check, const BoxFilterOptions& options);

inline bool is_valid(const Detection& detection) { return geometry::is_valid(detection.box); }
inline bool is_valid(const Fit& fit) {
  return geometry::is_valid(fit.box) && fitting::is_finite(fit.sensor);
}

template <class T>
Fit fit_of(const Observation<T>& observation) {
  return {box_cast<double>(observation.body), observation.seen, observation.sensor};
}

/// One object's motion, and the model of whatever measured it last. Measurements must be valid.
class Filter {
 public:
  Filter(const Detection& first, const BoxFilterOptions& options)
      : motion_(DetectionModel::start(first, options)), model_(DetectionModel(first)) {}
  Filter(const Fit& first, const BoxFilterOptions& options)
      : motion_(FitModel::start(first, options)), model_(FitModel(motion_, /*is_whole=*/false)) {}

  void predict(double elapsed, const BoxFilterOptions& options) {
    motion_.predict(elapsed, options);
  }
  void correct(const Detection& detection, const BoxFilterOptions& options);
  void correct(const Fit& fit, const BoxFilterOptions& options);

  const Motion& motion() const { return motion_; }
  Track track() const;

  /// A wild box or time can overflow the state, which would then be NaN for ever.
  bool has_overflowed() const;

 private:
  Motion motion_;
  std::variant<DetectionModel, FitModel> model_;
};

}  // namespace yawbox::tracking
