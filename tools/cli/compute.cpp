#include "cli/compute.hpp"

#include <cmath>
#include <limits>

#include "cli/gpu.hpp"
#include "yawbox/error.hpp"

namespace yawbox::tools {
namespace {

/// Whether `holds(column, magnitude)` for every finite value.
template <class Holds>
bool holds_for_all(std::initializer_list<View<const double>> inputs, const Holds& holds) {
  for (const View<const double>& values : inputs) {
    for (std::int64_t row = 0; row < values.rows(); ++row) {
      for (std::int64_t col = 0; col < values.cols(); ++col) {
        const double size = std::abs(values(row, col));
        if (!holds(col, size) && std::isfinite(size)) return false;
      }
    }
  }
  return true;
}

bool suits_float(Precision precision, std::initializer_list<View<const double>> inputs) {
  if (precision == Precision::float64) return false;
  if (precision == Precision::automatic) {
    return holds_for_all(inputs, [](std::int64_t col, double size) {
      if (col < 3) return size <= most_float_coordinate;
      if (col < 6) return size == 0 || (size >= least_side && size <= most_side);
      return size <= most_yaw;
    });
  }
  const auto fits = [](std::int64_t /*col*/, double size) {
    return size <= std::numeric_limits<float>::max();
  };
  if (!holds_for_all(inputs, fits)) {
    throw UsageError("the input has numbers too large for --precision float");
  }
  return true;
}

}  // namespace

Argument add_precision_option(Command& command, ComputeOptions& options) {
  return command.choice<Precision>("--precision", options.precision,
                                   {{"float", Precision::float32}, {"double", Precision::float64}},
                                   "Default: float within 1 km of the origin, else double");
}

void add_device_option(Command& command, ComputeOptions& options) {
  command.choice<Device>("--device", options.device, {{"cpu", Device::cpu}, {"cuda", Device::cuda}},
                         "Both give the same result. Default: cpu");
}

void add_measure_option(Command& command, Measure& measure) {
  command.named<Measure>("--mode", measure, "Compare footprints or 3D boxes. Default: 3d",
                         {Measure::iou_bev, Measure::iou3d});
}

bool uses_float(const ComputeOptions& options, std::initializer_list<View<const double>> inputs) {
  const bool is_float = suits_float(options.precision, inputs);
  if (options.device == Device::cpu) return is_float;
  if (!is_float) {
    throw UsageError(options.precision == Precision::float64
                         ? "--device cuda computes in float only"
                         : "--device cuda computes in float, which loses accuracy on this input; "
                           "use the CPU, or insist with --precision float");
  }
  if (!gpu::name()) throw Error("--device cuda needs a GPU: " + gpu::why_absent());
  return true;
}

}  // namespace yawbox::tools
