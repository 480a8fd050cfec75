#pragma once

#include "yawbox/eigen/arrays.hpp"
#include "yawbox/projection.hpp"

namespace yawbox {

template <class B, class C, class S = View<const std::int32_t>, class T = detail::ScalarOf<B, C>>
Array1<std::uint8_t> projected_ignore_mask(const B& boxes, const C& calib, const S& image_shape,
                                           detail::ScalarOf<B, C> min_height = 25,
                                           OptionalWorkspace workspace = {}) {
  const detail::Input<T> box_rows(boxes);
  Array1<std::uint8_t> mask(box_rows.rows());
  projected_ignore_mask(box_rows, detail::Input<T>(calib), detail::IdsInput(image_shape),
                        min_height, mask, *workspace);
  return mask;
}

}  // namespace yawbox
