#pragma once

// The instructions behind `Lanes` for 64-bit Arm. x86.hpp describes each.

#include <arm_neon.h>

#include <cstdint>

#include "kernels/lanes/real.hpp"
#include "yawbox/detail/attributes.hpp"

namespace yawbox::kernels {
namespace {
namespace native {

#ifdef YAWBOX_DOUBLE

#define YAWBOX_NEON(name) name##_f64
using Vector = float64x2_t;
using Mask = uint64x2_t;
using Bits = uint32x2_t;

YAWBOX_INLINE std::uint32_t bits(Mask mask) { return vaddvq_u64(mask & Mask{1, 2}); }
YAWBOX_INLINE Bits low_bits(Vector x) { return vmovn_u64(Mask(x)); }
YAWBOX_INLINE std::uint32_t top_bits(Bits x) { return vaddv_u32(x >> 31 << Bits{0, 1}); }

#else

#define YAWBOX_NEON(name) name##_f32
using Vector = float32x4_t;
using Mask = uint32x4_t;
using Bits = uint32x4_t;

YAWBOX_INLINE std::uint32_t bits(Mask mask) { return vaddvq_u32(mask & Mask{1, 2, 4, 8}); }
YAWBOX_INLINE Bits low_bits(Vector x) { return Bits(x); }
YAWBOX_INLINE std::uint32_t top_bits(Bits x) { return bits(vcltzq_s32(int32x4_t(x))); }

#endif

YAWBOX_INLINE Vector broadcast(Real x) { return YAWBOX_NEON(vdupq_n)(x); }
YAWBOX_INLINE Mask less(Vector a, Vector b) { return YAWBOX_NEON(vcltq)(a, b); }
YAWBOX_INLINE Mask less_equal(Vector a, Vector b) { return YAWBOX_NEON(vcleq)(a, b); }
YAWBOX_INLINE Mask equal(Vector a, Vector b) { return YAWBOX_NEON(vceqq)(a, b); }
YAWBOX_INLINE Vector blend(Mask mask, Vector yes, Vector no) {
  return YAWBOX_NEON(vbslq)(mask, yes, no);
}
YAWBOX_INLINE Vector keep_if(Mask mask, Vector x) { return Vector(mask & Mask(x)); }

// Arm's own minimum and maximum treat NaN and signed zeros in another way.
YAWBOX_INLINE Vector min(Vector a, Vector b) { return blend(less(a, b), a, b); }
YAWBOX_INLINE Vector max(Vector a, Vector b) { return blend(less(b, a), a, b); }
YAWBOX_INLINE Vector at_most(Vector x, Vector limit) { return YAWBOX_NEON(vminnmq)(x, limit); }
YAWBOX_INLINE Vector at_least(Vector x, Vector limit) { return YAWBOX_NEON(vmaxnmq)(x, limit); }
YAWBOX_INLINE Real least_lane(Vector x) { return YAWBOX_NEON(vminvq)(x); }
YAWBOX_INLINE Vector abs(Vector x) { return YAWBOX_NEON(vabsq)(x); }
YAWBOX_INLINE Vector floor(Vector x) { return YAWBOX_NEON(vrndmq)(x); }
YAWBOX_INLINE Vector sqrt(Vector x) { return YAWBOX_NEON(vsqrtq)(x); }
YAWBOX_INLINE Vector fuse(Vector a, Vector b, Vector c) { return YAWBOX_NEON(vfmaq)(c, a, b); }

YAWBOX_INLINE Vector zip_lower(Vector a, Vector b) { return YAWBOX_NEON(vzip1q)(a, b); }
YAWBOX_INLINE Vector zip_upper(Vector a, Vector b) { return YAWBOX_NEON(vzip2q)(a, b); }

template <class Address>
YAWBOX_INLINE Vector join(const Address& address, int first, int /*step*/, int offset) {
  return Vector(vld1q_u8(reinterpret_cast<const std::uint8_t*>(address(first) + offset)));
}

#undef YAWBOX_NEON

}  // namespace native
}  // namespace
}  // namespace yawbox::kernels
