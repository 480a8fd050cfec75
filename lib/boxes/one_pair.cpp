// Compiled here, and not inline, so that the application's flags cannot change the bits.

#include "yawbox/geometry/pair.hpp"
#include "yawbox/overlap.hpp"

namespace yawbox {
namespace {

template <class T>
T measure_one(const Box<T>& a, const Box<T>& b, Measure measure) {
  return geometry::measure_pair(measure, solid_for(measure, a), solid_for(measure, b));
}

}  // namespace

float measure_boxes(const Box<float>& a, const Box<float>& b, Measure measure) {
  return measure_one(a, b, measure);
}
double measure_boxes(const Box<double>& a, const Box<double>& b, Measure measure) {
  return measure_one(a, b, measure);
}

}  // namespace yawbox
