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

#include "kernels/lanes/real.hpp"
#include "yawbox/detail/attributes.hpp"

// The intrinsic `name` for this tier's vectors, and whichever of two goes with its precision.
#ifdef YAWBOX_DOUBLE
#define YAWBOX_BY_PRECISION(in_float, in_double) in_double
#else
#define YAWBOX_BY_PRECISION(in_float, in_double) in_float
#endif
#ifdef __AVX512F__
#define YAWBOX_X86(name) YAWBOX_BY_PRECISION(_mm512_##name##_ps, _mm512_##name##_pd)
#else
#define YAWBOX_X86(name) YAWBOX_BY_PRECISION(_mm256_##name##_ps, _mm256_##name##_pd)
#endif

namespace yawbox::kernels {
namespace {
namespace native {

#ifdef __AVX512F__

using Vector = YAWBOX_BY_PRECISION(__m512, __m512d);
using Mask = YAWBOX_BY_PRECISION(__mmask16, __mmask8);
/// 32 bits for each lane.
using Bits = std::uint32_t __attribute__((vector_size(4 * sizeof(Vector) / sizeof(Real))));

template <int predicate>
YAWBOX_INLINE Mask compare(Vector a, Vector b) {
  return YAWBOX_BY_PRECISION(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(a, b, predicate);
}
YAWBOX_INLINE Vector blend(Mask mask, Vector yes, Vector no) {
  return YAWBOX_X86(mask_blend)(mask, no, yes);
}
YAWBOX_INLINE Vector keep_if(Mask mask, Vector x) { return YAWBOX_X86(maskz_mov)(mask, x); }
YAWBOX_INLINE std::uint32_t bits(Mask mask) { return mask; }

/// The low 32 bits of each lane, and a bit for each of those whose highest is set.
YAWBOX_INLINE Bits low_bits(Vector x) {
  return Bits(YAWBOX_BY_PRECISION(x, _mm512_cvtepi64_epi32(__m512i(x))));
}
YAWBOX_INLINE std::uint32_t top_bits(Bits x) {
  return YAWBOX_BY_PRECISION(_mm512_movepi32_mask(__m512i(x)), _mm256_movemask_ps(__m256(x)));
}

YAWBOX_INLINE Bits increment_if(Mask mask, Bits x) {
  using Integers = YAWBOX_BY_PRECISION(__m512i, __m256i);
  return Bits(YAWBOX_BY_PRECISION(_mm512_mask_add_epi32, _mm256_mask_add_epi32)(
      Integers(x), mask, Integers(x), Integers(Bits{} + 1)));
}

/// Sixteen bytes from each of `address(first)`, `address(first + step)` and so on, side by side.
/// They lie `offset` bytes on.
template <class Address>
YAWBOX_INLINE Vector join(const Address& address, int first, int step, int offset) {
  const auto part = [&](int k) YAWBOX_INLINED {
    return _mm_loadu_ps(reinterpret_cast<const float*>(address(first + k * step) + offset));
  };
  __m512 v = _mm512_zextps128_ps512(part(0));
  v = _mm512_insertf32x4(v, part(1), 1);
  v = _mm512_insertf32x4(v, part(2), 2);
  return Vector(_mm512_insertf32x4(v, part(3), 3));
}

YAWBOX_INLINE Real least_lane(Vector x) { return YAWBOX_X86(reduce_min)(x); }

using Indices = std::uint32_t __attribute__((vector_size(64)));
inline constexpr Indices first_indices{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/// The indices that `set` marks, moved to the front.
YAWBOX_INLINE Indices compress(std::uint16_t set, Indices x) {
  return Indices(_mm512_mask_compress_epi32(__m512i(x), set, __m512i(x)));
}

struct Unzipped {
  Vector even, odd;
};
YAWBOX_INLINE Unzipped unzip(Vector front, Vector back) {
  const auto even =
      __m512i(YAWBOX_BY_PRECISION(2 * first_indices, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14)));
  return {YAWBOX_X86(permutex2var)(front, even, back),
          YAWBOX_X86(permutex2var)(front, __m512i(Indices(even) + 1), back)};
}
YAWBOX_INLINE Unzipped load_unzipped(const char* address) {
  Vector front = YAWBOX_X86(loadu)(address);
  Vector back = YAWBOX_X86(loadu)(address + sizeof(Vector));
  asm("" : "+v"(front), "+v"(back));  // or GCC loads each twice, across two cache lines
  return unzip(front, back);
}

#else

using Vector = YAWBOX_BY_PRECISION(__m256, __m256d);
using Mask = std::int32_t __attribute__((vector_size(32)));
using Bits = std::uint32_t __attribute__((vector_size(4 * sizeof(Vector) / sizeof(Real))));

template <int predicate>
YAWBOX_INLINE Mask compare(Vector a, Vector b) {
  return Mask(YAWBOX_X86(cmp)(a, b, predicate));
}
YAWBOX_INLINE Vector blend(Mask mask, Vector yes, Vector no) {
  return YAWBOX_X86(blendv)(no, yes, Vector(mask));
}
YAWBOX_INLINE Vector keep_if(Mask mask, Vector x) { return Vector(mask & Mask(x)); }
YAWBOX_INLINE std::uint32_t bits(Mask mask) { return YAWBOX_X86(movemask)(Vector(mask)); }

YAWBOX_INLINE __m128 lower_half(Vector x) { return _mm256_castps256_ps128(__m256(x)); }
YAWBOX_INLINE __m128 upper_half(Vector x) { return _mm256_extractf128_ps(__m256(x), 1); }

#ifdef YAWBOX_DOUBLE
YAWBOX_INLINE Bits low_bits(Vector x) {
  return Bits(_mm_shuffle_ps(lower_half(x), upper_half(x), _MM_SHUFFLE(2, 0, 2, 0)));
}
YAWBOX_INLINE std::uint32_t top_bits(Bits x) { return _mm_movemask_ps(__m128(x)); }
YAWBOX_INLINE Real least_lane(Vector x) {
  const __m128d two = _mm_min_pd(__m128d(lower_half(x)), __m128d(upper_half(x)));
  return _mm_cvtsd_f64(_mm_min_sd(two, _mm_unpackhi_pd(two, two)));
}
#else
YAWBOX_INLINE Bits low_bits(Vector x) { return Bits(x); }
YAWBOX_INLINE std::uint32_t top_bits(Bits x) { return bits(Mask(x)); }
YAWBOX_INLINE Real least_lane(Vector x) {
  const __m128 four = _mm_min_ps(lower_half(x), upper_half(x));
  const __m128 two = _mm_min_ps(four, _mm_movehl_ps(four, four));
  return _mm_cvtss_f32(_mm_min_ss(two, _mm_movehdup_ps(two)));
}
#endif

template <class Address>
YAWBOX_INLINE Vector join(const Address& address, int first, int step, int offset) {
  return Vector(_mm256_loadu2_m128(reinterpret_cast<const float*>(address(first + step) + offset),
                                   reinterpret_cast<const float*>(address(first) + offset)));
}

#endif

YAWBOX_INLINE Vector broadcast(Real x) { return YAWBOX_X86(set1)(x); }
YAWBOX_INLINE Mask less(Vector a, Vector b) { return compare<_CMP_LT_OQ>(a, b); }
YAWBOX_INLINE Mask less_equal(Vector a, Vector b) { return compare<_CMP_LE_OQ>(a, b); }
YAWBOX_INLINE Mask equal(Vector a, Vector b) { return compare<_CMP_EQ_OQ>(a, b); }
YAWBOX_INLINE Vector min(Vector a, Vector b) { return YAWBOX_X86(min)(a, b); }
YAWBOX_INLINE Vector max(Vector a, Vector b) { return YAWBOX_X86(max)(a, b); }
YAWBOX_INLINE Vector at_most(Vector x, Vector limit) { return min(x, limit); }
YAWBOX_INLINE Vector at_least(Vector x, Vector limit) { return max(x, limit); }
YAWBOX_INLINE Vector abs(Vector x) { return YAWBOX_X86(andnot)(broadcast(-0.0F), x); }
YAWBOX_INLINE Vector floor(Vector x) { return YAWBOX_X86(floor)(x); }
YAWBOX_INLINE Vector sqrt(Vector x) { return YAWBOX_X86(sqrt)(x); }
YAWBOX_INLINE Vector fuse(Vector a, Vector b, Vector c) { return YAWBOX_X86(fmadd)(a, b, c); }

/// Interleaves the lower, or the upper, halves of each sixteen bytes.
YAWBOX_INLINE Vector zip_lower(Vector a, Vector b) { return YAWBOX_X86(unpacklo)(a, b); }
YAWBOX_INLINE Vector zip_upper(Vector a, Vector b) { return YAWBOX_X86(unpackhi)(a, b); }

}  // namespace native
}  // namespace
}  // namespace yawbox::kernels

#undef YAWBOX_X86
#undef YAWBOX_BY_PRECISION
