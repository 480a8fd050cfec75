#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "yawbox/cuda/device_view.hpp"

namespace yawbox::cuda {
namespace memory {

YAWBOX_API void* allocate(std::size_t bytes);
YAWBOX_API void release(void* memory) noexcept;
/// In either direction. Waits for all the device's work, before and after.
YAWBOX_API void copy(void* to, const void* from, std::size_t bytes);

}  // namespace memory

/// Packed rows that own their device memory, for start-up, tools and tests. Making one allocates,
/// and its copies wait for the device, so neither belongs in a frame's work.
template <class T>
class DeviceArray {
 public:
  /// Uninitialised.
  explicit DeviceArray(std::int64_t rows, std::int64_t cols = 1)
      : rows_(rows),
        cols_(cols),
        data_(static_cast<T*>(memory::allocate(bytes())), memory::release) {}

  /// A copy of host memory in any layout.
  explicit DeviceArray(View<const T> values) : DeviceArray(values.rows(), values.cols()) {
    std::vector<T> packed(values.size());
    for (std::int64_t i = 0; i < values.size(); ++i) packed[i] = values(i / cols_, i % cols_);
    memory::copy(data(), packed.data(), bytes());
  }

  std::vector<T> download() const {
    std::vector<T> values(rows_ * cols_);
    memory::copy(values.data(), data(), bytes());
    return values;
  }

  T* data() const { return data_.get(); }
  std::size_t bytes() const { return static_cast<std::size_t>(rows_ * cols_) * sizeof(T); }
  DeviceView<T> view() const { return {data(), rows_, cols_}; }
  operator DeviceView<T>() { return view(); }
  operator DeviceView<const T>() const { return view(); }

 private:
  std::int64_t rows_;
  std::int64_t cols_;
  std::unique_ptr<T, void (*)(void*)> data_;
};

}  // namespace yawbox::cuda
