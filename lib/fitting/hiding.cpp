// What hides what, from the range of the nearest object at each bearing.

#include "fitting/hiding.hpp"

#include <array>

#include "fitting/boxes.hpp"
#include "yawbox/geometry/elementary.hpp"

namespace yawbox::fitting {
namespace {

constexpr int bearings = 1024;  // a third of a degree apart, as a sparse sensor's firings are
constexpr double bearing_step = 2 * pi / bearings;

/// The bearings that a box covers, which may run past either end of the turn.
struct Silhouette {
  int first, last;
  double range;  ///< of its centre
};

template <class T>
std::optional<Silhouette> silhouette_of(const Observation<T>& object) {
  constexpr double farthest = 1e6;  // metres; past any sensor, and safe to square in float32
  const Box<T>& box = object.box;
  const Vector2<double> ray = Vector2<double>{box.x, box.y} - object.sensor;
  const double range = std::sqrt(ray.x * ray.x + ray.y * ray.y);
  if (!geometry::is_valid(box) || !(range + box.dx + box.dy < farthest)) return std::nullopt;

  const auto angle = [](double y, double x) {
    return geometry::atan2(static_cast<float>(y), static_cast<float>(x)) / bearing_step;
  };
  const double middle = angle(ray.y, ray.x);
  const Frame frame(box);
  double low = 0;
  double high = 0;
  for (const double x : {-box.dx / 2, box.dx / 2}) {
    for (const double y : {-box.dy / 2, box.dy / 2}) {
      const Vector2<double> corner = frame.to_world({x, y}) - object.sensor;
      const double turn = angle(cross(ray, corner), ray.x * corner.x + ray.y * corner.y);
      low = std::min(low, turn);
      high = std::max(high, turn);
    }
  }
  return Silhouette{static_cast<int>(std::floor(middle + low)),
                    static_cast<int>(std::floor(middle + high)), range};
}

/// Rays pass over what is flat, and under a branch.
template <class T>
bool can_hide(const Observation<T>& object) {
  constexpr double least_height = 0.5;
  constexpr double most_clearance = 1.5;
  return object.box.dz >= least_height && !object.is_overhang(most_clearance);
}

class Skyline {
 public:
  Skyline() { ranges_.fill(HUGE_VAL); }

  void add(const Silhouette& shape) {
    for (int bearing = shape.first; bearing <= shape.last; ++bearing)
      ranges_[index_of(bearing)] = std::min(ranges_[index_of(bearing)], shape.range);
  }

  /// The width, at `range`, of the shadow that begins beside `edge` and goes on in `direction`.
  double shadow_width(int edge, int direction, double range) const {
    constexpr int most_steps = bearings / 8;
    const auto is_hidden = [&](int step) {
      return ranges_[index_of(edge + direction * step)] < range;
    };
    // No firing need fall on the very first bearing.
    int steps = is_hidden(2) ? 2 : 0;
    while (steps > 0 && steps < most_steps && is_hidden(steps + 1)) ++steps;
    return steps * bearing_step * range;
  }

 private:
  static unsigned index_of(int bearing) { return static_cast<unsigned>(bearing) % bearings; }

  std::array<double, bearings> ranges_;
};

}  // namespace

template <class T>
void measure_hiding(View<Observation<T>> objects) {
  Skyline skyline;
  for (std::int64_t k = 0; k < objects.rows(); ++k) {
    const Observation<T> object = objects(k);
    if (!can_hide(object)) continue;
    if (const auto shape = silhouette_of(object)) skyline.add(*shape);
  }
  for (std::int64_t k = 0; k < objects.rows(); ++k) {
    Observation<T> object = objects(k);
    const auto shape = silhouette_of(object);
    if (!shape) continue;
    object.hidden_width = static_cast<T>(skyline.shadow_width(shape->first, -1, object.range) +
                                         skyline.shadow_width(shape->last, 1, object.range));
    objects.set(k, object);
  }
}

template void measure_hiding(View<Observation<float>>);
template void measure_hiding(View<Observation<double>>);

}  // namespace yawbox::fitting
