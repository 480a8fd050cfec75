#pragma once

#include <cmath>

#include "yawbox/box.hpp"

namespace yawbox::fitting {

template <class T>
inline constexpr Box<T> invalid_box{NAN, NAN, NAN, NAN, NAN, NAN, NAN};

}  // namespace yawbox::fitting
