#pragma once

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/projection.hpp"

namespace yawbox {

template <class B, class C>
Array1<std::uint8_t> projected_ignore_mask(const Eigen::DenseBase<B>& boxes,
                                           const Eigen::DenseBase<C>& calib,
                                           View<const std::int32_t> image_shape,
                                           detail::ScalarOf<B> min_height = 25) {
  Array1<std::uint8_t> mask(boxes.rows());
  Workspace workspace;
  projected_ignore_mask(detail::stored(boxes), detail::stored(calib), image_shape, min_height, mask,
                        workspace);
  return mask;
}

}  // namespace yawbox
