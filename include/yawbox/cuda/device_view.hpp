#pragma once

#include <cstdint>
#include <type_traits>

#include "yawbox/error.hpp"
#include "yawbox/tensor.hpp"
#include "yawbox/view.hpp"

namespace yawbox::cuda {

/// A `View` of memory that the GPU can reach. It is a type of its own, so that host and device
/// memory cannot be mixed up, and unlike a `View` it is always aligned.
template <class T>
class DeviceView {
 public:
  DeviceView() = default;

  /// Packed rows.
  DeviceView(T* data, std::int64_t rows, std::int64_t cols = 1)
      : DeviceView(View<T>(data, rows, cols)) {}

  /// Strides are in bytes. Throws unless they and `data` are multiples of the element's size.
  DeviceView(typename View<T>::Void* data, std::int64_t rows, std::int64_t cols,
             std::int64_t row_stride, std::int64_t col_stride)
      : DeviceView(View<T>(data, rows, cols, row_stride, col_stride)) {}

  /// A writable view serves as a read-only one.
  template <class U, class = std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>>>
  DeviceView(const DeviceView<U>& other) : view_(other.on_device()) {}

  std::int64_t rows() const { return view_.rows(); }
  std::int64_t cols() const { return view_.cols(); }
  DeviceView middle_rows(std::int64_t first, std::int64_t count) const {
    return DeviceView(view_.middle_rows(first, count));
  }
  DeviceView middle_cols(std::int64_t first, std::int64_t count) const {
    return DeviceView(view_.middle_cols(first, count));
  }
  DeviceView transposed() const { return DeviceView(view_.transposed()); }

  /// The view to hand to a kernel. Only device code may touch its elements.
  YAWBOX_INLINE const View<T>& on_device() const { return view_; }

 private:
  explicit DeviceView(View<T> view) : view_(view) {
    const auto all =
        reinterpret_cast<std::uintptr_t>(view.address(0)) | view.row_stride() | view.col_stride();
    if (all % sizeof(T) != 0)
      throw_error(
          "DeviceView: the address and both strides must be multiples of the element's size");
  }

  View<T> view_;
};

/// A `Tensor` in memory that the GPU can reach. A default one is absent.
class DeviceTensor {
 public:
  DeviceTensor() = default;

  /// `T` is float or `Half`. For planar memory, make a view of channels x cells and transpose it.
  template <class T>
  DeviceTensor(const DeviceView<T>& view) : tensor_(View<const T>(view.on_device())) {}

  const Tensor& on_device() const { return tensor_; }

 private:
  Tensor tensor_;
};

}  // namespace yawbox::cuda
