#pragma once

#include <initializer_list>
#include <type_traits>
#include <vector>

#include "cli/command.hpp"
#include "yawbox/geometry/pair.hpp"
#include "yawbox/view.hpp"

namespace yawbox::tools {

// Within these limits float32 keeps the library's stated accuracy.
inline constexpr double most_float_coordinate = 1000;  // metres, where its step is 0.06 mm
inline constexpr double least_side = 1e-9;
inline constexpr double most_side = 1e9;
inline constexpr double most_yaw = 1e4;

enum class Precision { automatic, float32, float64 };
enum class Device { cpu, cuda };

/// How a command computes, as against what.
struct ComputeOptions {
  Precision precision = Precision::automatic;
  Device device = Device::cpu;
};

Argument add_precision_option(Command& command, ComputeOptions& options);
/// For a command that can also run on the GPU.
void add_device_option(Command& command, ComputeOptions& options);
/// --mode bev|3d.
void add_measure_option(Command& command, Measure& measure);

/// Whether to compute in float32 on these arrays, each of boxes or of points. Left to choose, it
/// does if all of them are within the limits above, but for sides of 0. Throws if the device is a
/// GPU and there is none, or if the answer for it is no.
bool uses_float(const ComputeOptions& options, std::initializer_list<View<const double>> inputs);

/// Numbers in the precision that is computed in. Those that have it are not copied.
template <class T>
class Rounded {
 public:
  explicit Rounded(View<const double> values) { take(values); }
  explicit Rounded(View<const float> values) { take(values); }
  Rounded(const Rounded&) = delete;
  Rounded& operator=(const Rounded&) = delete;

  View<const T> view() const { return view_; }

 private:
  template <class From>
  void take(View<const From> values) {
    if constexpr (std::is_same_v<T, From>) {
      view_ = values;
    } else {
      copy_.resize(values.size());
      const View<T> copy(copy_.data(), values.rows(), values.cols());
      for (std::int64_t row = 0; row < values.rows(); ++row) {
        for (std::int64_t col = 0; col < values.cols(); ++col) {
          copy.set(row, col, static_cast<T>(values(row, col)));
        }
      }
      view_ = copy;
    }
  }

  std::vector<T> copy_;
  View<const T> view_;
};

}  // namespace yawbox::tools
