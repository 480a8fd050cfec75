#pragma once

#include <cstdint>
#include <utility>

#include "yawbox/detail/attributes.hpp"
#include "yawbox/view.hpp"

namespace yawbox {

/// The bits of an IEEE 754 half-precision number. Cast a pointer to your own float16 type to it.
struct Half {
  std::uint16_t bits;
};

/// Exact.
YAWBOX_INLINE float to_float(Half half) {
  const std::uint32_t magnitude = half.bits & 0x7fffU;
  float value = static_cast<float>(magnitude) * 0x1p-24F;  // right for a denormal
  if (magnitude >= 0x400) {
    const std::uint32_t bias_change = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
    const std::uint32_t bits = (magnitude << 13) + (bias_change << 23);
    __builtin_memcpy(&value, &bits, sizeof value);
  }
  return half.bits == magnitude ? value : -value;
}

/// One output of a network, for one frame: a view of float32 or float16 numbers with a row for each
/// cell (x running fastest) and a column for each channel. A default one is absent.
class Tensor {
 public:
  Tensor() = default;
  Tensor(View<const Half> view) : bytes_(bytes_of(view)), is_half_(true) {}

  /// Anything that a `Borrowed<const float>` can be made from.
  template <class Source, detail::IfBorrowable<Source, View<const float>, Tensor> = true>
  Tensor(Source&& source)  // NOLINT(bugprone-forwarding-reference-overload): not for copies
      : bytes_(bytes_of<float>(std::forward<Source>(source))) {}

  /// Memory ordered (height, width, channels). `T` is float or `Half`.
  template <class T>
  static Tensor channel_last(const T* data, std::int64_t cells, std::int64_t channels) {
    return View<const T>(data, cells, channels);
  }

  /// Memory ordered (channels, height, width).
  template <class T>
  static Tensor planar(const T* data, std::int64_t cells, std::int64_t channels) {
    return View<const T>(data, channels, cells).transposed();
  }

  /// Some of the channels, for a network that joins its outputs into one tensor.
  Tensor middle_cols(std::int64_t first, std::int64_t count) const {
    Tensor part = *this;
    part.bytes_ = bytes_.middle_cols(first, count);
    return part;
  }

  YAWBOX_INLINE std::int64_t rows() const { return bytes_.rows(); }
  YAWBOX_INLINE std::int64_t cols() const { return bytes_.cols(); }
  YAWBOX_INLINE bool is_half() const { return is_half_; }
  /// The first byte of each element.
  YAWBOX_INLINE const View<const char>& bytes() const { return bytes_; }

  YAWBOX_INLINE float operator()(std::int64_t row, std::int64_t col) const {
    const char* element = bytes_.address(row, col);
    return is_half_ ? to_float(detail::read<Half>(element)) : detail::read<float>(element);
  }

 private:
  template <class T>
  static View<const char> bytes_of(View<const T> view) {
    return {view.address(0), view.rows(), view.cols(), view.row_stride(), view.col_stride()};
  }

  View<const char> bytes_;
  bool is_half_ = false;
};

}  // namespace yawbox
