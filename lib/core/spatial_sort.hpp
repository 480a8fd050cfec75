#pragma once

#include <cstdint>
#include <limits>

#include "yawbox/workspace.hpp"

namespace yawbox::detail {

/// A finite position, and what lies there.
template <class T>
struct Site {
  T x, y;
  std::int32_t index;
  T z = 0;
};

/// Reorders sites so that short runs of them lie close together. Sites within `resolution` of each
/// other in x and y, and within `z_resolution` in z, need no order. The time is about linear
/// however they are spread.
template <class T>
void spatial_sort(Site<T>* sites, std::int64_t count, T resolution, Workspace& workspace,
                  T z_resolution = std::numeric_limits<T>::infinity());

/// The most scratch that it takes, in either precision.
std::int64_t spatial_sort_bytes(std::int64_t count);

}  // namespace yawbox::detail
