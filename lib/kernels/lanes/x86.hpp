#pragma once

// The instructions behind `Lanes` for AVX2 and AVX-512.

// GCC 12 warns about the undefined values within its own AVX-512 intrinsics.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include <cstdint>

#include "yawbox/attributes.hpp"

namespace yawbox::kernels {
namespace {
namespace native {

#ifdef __AVX512F__

#define YAWBOX_X86(name) _mm512_##name
using Vector = __m512;
using Bits = std::uint32_t __attribute__((vector_size(64)));
using Mask = __mmask16;

template <int predicate>
YAWBOX_INLINE Mask compare(Vector a, Vector b) {
  return _mm512_cmp_ps_mask(a, b, predicate);
}
YAWBOX_INLINE Vector blend(Mask mask, Vector yes, Vector no) {
  return _mm512_mask_blend_ps(mask, no, yes);
}
YAWBOX_INLINE Vector keep_if(Mask mask, Vector x) { return _mm512_maskz_mov_ps(mask, x); }
YAWBOX_INLINE std::uint32_t bits(Mask mask) { return mask; }

YAWBOX_INLINE Mask sign_bits(Bits x) { return _mm512_movepi32_mask(__m512i(x)); }

/// Four floats from each of `address(first)`, `address(first + 4)` and so on, side by side.
template <class Address>
YAWBOX_INLINE Vector join_quads(const Address& address, int first) {
  Vector v = _mm512_zextps128_ps512(_mm_loadu_ps(static_cast<const float*>(address(first))));
  v = _mm512_insertf32x4(v, _mm_loadu_ps(static_cast<const float*>(address(first + 4))), 1);
  v = _mm512_insertf32x4(v, _mm_loadu_ps(static_cast<const float*>(address(first + 8))), 2);
  return _mm512_insertf32x4(v, _mm_loadu_ps(static_cast<const float*>(address(first + 12))), 3);
}

YAWBOX_INLINE float least_lane(Vector x) { return _mm512_reduce_min_ps(x); }

inline constexpr Bits lane_numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/// The lanes that `set` marks, moved to the front.
YAWBOX_INLINE Bits compress(std::uint16_t set, Bits x) {
  return Bits(_mm512_mask_compress_epi32(__m512i(x), set, __m512i(x)));
}

struct Unzipped {
  Vector even, odd;
};
YAWBOX_INLINE Unzipped unzip(Vector front, Vector back) {
  return {_mm512_permutex2var_ps(front, __m512i(2 * lane_numbers), back),
          _mm512_permutex2var_ps(front, __m512i(2 * lane_numbers + 1), back)};
}
YAWBOX_INLINE Unzipped load_unzipped(const char* address) {
  Vector front = _mm512_loadu_ps(address);
  Vector back = _mm512_loadu_ps(address + sizeof(Vector));
  asm("" : "+v"(front), "+v"(back));  // or GCC loads each twice, across two cache lines
  return unzip(front, back);
}

#else

#define YAWBOX_X86(name) _mm256_##name
using Vector = __m256;
using Bits = std::uint32_t __attribute__((vector_size(32)));
using Mask = std::int32_t __attribute__((vector_size(32)));

template <int predicate>
YAWBOX_INLINE Mask compare(Vector a, Vector b) {
  return Mask(_mm256_cmp_ps(a, b, predicate));
}
YAWBOX_INLINE Vector blend(Mask mask, Vector yes, Vector no) {
  return _mm256_blendv_ps(no, yes, Vector(mask));
}
YAWBOX_INLINE Vector keep_if(Mask mask, Vector x) { return Vector(mask & Mask(x)); }
YAWBOX_INLINE std::uint32_t bits(Mask mask) { return _mm256_movemask_ps(Vector(mask)); }

YAWBOX_INLINE Mask sign_bits(Bits x) { return Mask(x) >> 31; }

YAWBOX_INLINE float least_lane(Vector x) {
  const __m128 four = _mm_min_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
  const __m128 two = _mm_min_ps(four, _mm_movehl_ps(four, four));
  return _mm_cvtss_f32(_mm_min_ss(two, _mm_movehdup_ps(two)));
}

template <class Address>
YAWBOX_INLINE Vector join_quads(const Address& address, int first) {
  return _mm256_loadu2_m128(static_cast<const float*>(address(first + 4)),
                            static_cast<const float*>(address(first)));
}

#endif

YAWBOX_INLINE Vector broadcast(float x) { return YAWBOX_X86(set1_ps)(x); }
YAWBOX_INLINE Mask less(Vector a, Vector b) { return compare<_CMP_LT_OQ>(a, b); }
YAWBOX_INLINE Mask less_equal(Vector a, Vector b) { return compare<_CMP_LE_OQ>(a, b); }
YAWBOX_INLINE Mask equal(Vector a, Vector b) { return compare<_CMP_EQ_OQ>(a, b); }
YAWBOX_INLINE Vector min(Vector a, Vector b) { return YAWBOX_X86(min_ps)(a, b); }
YAWBOX_INLINE Vector max(Vector a, Vector b) { return YAWBOX_X86(max_ps)(a, b); }
YAWBOX_INLINE Vector abs(Vector x) { return YAWBOX_X86(andnot_ps)(broadcast(-0.0F), x); }
YAWBOX_INLINE Vector floor(Vector x) { return YAWBOX_X86(floor_ps)(x); }
YAWBOX_INLINE Vector sqrt(Vector x) { return YAWBOX_X86(sqrt_ps)(x); }
YAWBOX_INLINE Vector mul_add(Vector a, Vector b, Vector c) { return YAWBOX_X86(fmadd_ps)(a, b, c); }

/// Interleaves the lower, or the upper, halves of each group of four lanes.
YAWBOX_INLINE Vector zip_lower(Vector a, Vector b) { return YAWBOX_X86(unpacklo_ps)(a, b); }
YAWBOX_INLINE Vector zip_upper(Vector a, Vector b) { return YAWBOX_X86(unpackhi_ps)(a, b); }

#undef YAWBOX_X86

}  // namespace native
}  // namespace
}  // namespace yawbox::kernels
