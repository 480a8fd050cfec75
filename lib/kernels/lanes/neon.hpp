#pragma once

// The instructions behind `Lanes` for 64-bit Arm. x86.hpp describes each.

#include <arm_neon.h>

#include <cstdint>

#include "yawbox/attributes.hpp"

namespace yawbox::kernels {
namespace {
namespace native {

using Vector = float32x4_t;
using Bits = uint32x4_t;
using Mask = uint32x4_t;

YAWBOX_INLINE Vector broadcast(float x) { return vdupq_n_f32(x); }
YAWBOX_INLINE Mask less(Vector a, Vector b) { return vcltq_f32(a, b); }
YAWBOX_INLINE Mask less_equal(Vector a, Vector b) { return vcleq_f32(a, b); }
YAWBOX_INLINE Mask equal(Vector a, Vector b) { return vceqq_f32(a, b); }
YAWBOX_INLINE Vector blend(Mask mask, Vector yes, Vector no) { return vbslq_f32(mask, yes, no); }
YAWBOX_INLINE Vector keep_if(Mask mask, Vector x) { return Vector(mask & Mask(x)); }
YAWBOX_INLINE std::uint32_t bits(Mask mask) { return vaddvq_u32(mask & Mask{1, 2, 4, 8}); }

YAWBOX_INLINE Mask sign_bits(Bits x) { return vcltzq_s32(vreinterpretq_s32_u32(x)); }

// Arm's own minimum and maximum treat NaN and signed zeros in another way.
YAWBOX_INLINE Vector min(Vector a, Vector b) { return blend(less(a, b), a, b); }
YAWBOX_INLINE Vector max(Vector a, Vector b) { return blend(less(b, a), a, b); }
YAWBOX_INLINE float least_lane(Vector x) { return vminvq_f32(x); }
YAWBOX_INLINE Vector abs(Vector x) { return vabsq_f32(x); }
YAWBOX_INLINE Vector floor(Vector x) { return vrndmq_f32(x); }
YAWBOX_INLINE Vector sqrt(Vector x) { return vsqrtq_f32(x); }
YAWBOX_INLINE Vector mul_add(Vector a, Vector b, Vector c) { return vfmaq_f32(c, a, b); }

YAWBOX_INLINE Vector zip_lower(Vector a, Vector b) { return vzip1q_f32(a, b); }
YAWBOX_INLINE Vector zip_upper(Vector a, Vector b) { return vzip2q_f32(a, b); }

template <class Address>
YAWBOX_INLINE Vector join_quads(const Address& address, int first) {
  return vreinterpretq_f32_u8(vld1q_u8(static_cast<const std::uint8_t*>(address(first))));
}

}  // namespace native
}  // namespace
}  // namespace yawbox::kernels
