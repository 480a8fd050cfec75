#pragma once

// What nvcc has built in. With these declarations the kernels are plain C++, which clang-tidy can
// read; its own CUDA mode fails on recent toolkits. Only tools/lint uses this file.

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

// NOLINTBEGIN(readability-identifier-naming): these are CUDA's names

#define __launch_bounds__(...)

void __syncthreads();
int __syncthreads_or(int predicate);
void __syncwarp();
unsigned __ballot_sync(unsigned lanes, int predicate);
int __ffs(int x);
int __popc(unsigned x);

template <class T>
T __shfl_sync(unsigned lanes, T value, int lane);
template <class T>
T __shfl_up_sync(unsigned lanes, T value, int step);
template <class T>
T __shfl_xor_sync(unsigned lanes, T value, int bits);
template <class T>
T atomicAdd(T* address, T value);
template <class T>
T atomicExch(T* address, T value);
template <class T>
T atomicMax(T* address, T value);
template <class T>
T atomicMin(T* address, T value);
template <class T>
T atomicOr(T* address, T value);
template <class T>
T max(T a, T b);
template <class T>
T min(T a, T b);

// NOLINTEND(readability-identifier-naming)
