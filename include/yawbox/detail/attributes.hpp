#pragma once

/// Marks what the shared libraries export.
#define YAWBOX_API __attribute__((visibility("default")))

/// Marks a function that never leaves a copy of itself in an object file. The linker could hand
/// such a copy, built for one instruction set or with one set of flags, to code built for another.
#ifdef __CUDACC__
#define YAWBOX_INLINE __host__ __device__ __forceinline__
#else
#define YAWBOX_INLINE inline __attribute__((always_inline))
#endif
