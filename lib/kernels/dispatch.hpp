#pragma once

#include <type_traits>

#include "kernels/kernels.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::kernels {

/// The tier that `YAWBOX_SIMD` names, or else the fastest.
Tier default_tier();

/// Throws, naming `source`, unless the tier can run here.
void require_available(Tier tier, const char* source);

const Kernels<float>& float_kernels(Tier tier);

template <class T>
const Kernels<T>& kernels_for([[maybe_unused]] const Workspace& workspace) {
  if constexpr (std::is_same_v<T, double>) {
    return double_kernels;
  } else {
    return float_kernels(workspace.tier());
  }
}

/// Double precision takes the most, so its needs cover every tier.
inline const ScratchNeeds& scratch_needs() { return double_kernels.needs; }

template <template <class> class Job, class T>
void run(const Job<T>& job, const Workspace& workspace) {
  const RowKernel<Job<T>>& kernel = kernels_for<T>(workspace).rowwise;
  kernel.run(job, workspace);
}

}  // namespace yawbox::kernels
