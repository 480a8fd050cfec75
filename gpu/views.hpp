#pragma once

#include <optional>

#include "yawbox/cuda/device_view.hpp"

namespace yawbox::cuda {

template <class T>
std::optional<View<T>> on_device(const std::optional<DeviceView<T>>& view) {
  if (!view) return std::nullopt;
  return view->on_device();
}

}  // namespace yawbox::cuda
