#pragma once

#include <cstdint>

#include "yawbox/collision.hpp"
#include "yawbox/view.hpp"

namespace yawbox::jobs {

template <class T>
struct Paths {
  View<const T> paths, obstacles;
  View<const double> times;
  T margin;
  bool is_predicted;
  PathCheckViews<T> out;
};

}  // namespace yawbox::jobs
