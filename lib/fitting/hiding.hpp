#pragma once

#include "yawbox/observation.hpp"

namespace yawbox::fitting {

/// Sets each object's `hidden_width`. They share a sensor.
template <class T>
void measure_hiding(View<Observation<T>> objects);

}  // namespace yawbox::fitting
