#pragma once

#include <type_traits>

#include "kernels/kernels.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::kernels {

/// The tier that `YAWBOX_SIMD` names, or else the fastest.
Tier default_tier();

/// Throws, naming `source`, unless the tier can run here.
void require_available(Tier tier, const char* source);

struct TierKernels {
  const Kernels<float>& in_float;
  const Kernels<double>& in_double;
};
TierKernels kernels_of(Tier tier);

template <class T>
const Kernels<T>& kernels_for(const Workspace& workspace) {
  if constexpr (std::is_same_v<T, double>) {
    return kernels_of(workspace.tier()).in_double;
  } else {
    return kernels_of(workspace.tier()).in_float;
  }
}

/// Double precision takes the most, and needs allow for the widest lanes, so these cover every
/// tier.
inline const ScratchNeeds& scratch_needs() { return scalar_double_kernels.needs; }

template <template <class> class Job, class T>
void run(const Job<T>& job, const Workspace& workspace) {
  const RowKernel<Job<T>>& kernel = kernels_for<T>(workspace).rowwise;
  kernel.run(job, workspace);
}

template <template <class> class Job>
void run_in_double(const Job<double>& job, const Workspace& workspace) {
  const RowKernel<Job<double>>& kernel = kernels_for<double>(workspace).in_double;
  kernel.run(job, workspace);
}

}  // namespace yawbox::kernels
