#include "kernels/dispatch.hpp"

#include <cstdlib>
#include <string>
#include <string_view>

#include "yawbox/error.hpp"
#include "yawbox/names.hpp"

namespace yawbox {
namespace {

constexpr Tier all_tiers[] = {Tier::scalar, Tier::neon, Tier::avx2, Tier::avx512};  // slowest first

bool is_available(Tier tier) {
#if defined(__x86_64__)
  __builtin_cpu_init();  // a static Workspace may be built before the runtime has done so
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  if (tier == Tier::avx2) return avx2;
  if (tier == Tier::avx512) {
    return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
  }
#elif defined(__aarch64__)
  if (tier == Tier::neon) return true;
#endif
  return tier == Tier::scalar;
}

[[noreturn]] void fail_tier(const char* source, std::string_view name) {
  std::string choices;
  for (const Tier tier : available_tiers()) {
    choices += (choices.empty() ? "" : ", ") + std::string(name_of(tier));
  }
  throw Error(source + (": '" + std::string(name)) +
              "' is not a SIMD tier that this machine can run; it has " + choices);
}

}  // namespace

std::vector<Tier> available_tiers() {
  std::vector<Tier> tiers;
  for (const Tier tier : all_tiers) {
    if (is_available(tier)) tiers.push_back(tier);
  }
  return tiers;
}

Tier kernels::default_tier() {
  const char* variable = std::getenv("YAWBOX_SIMD");
  const std::string_view forced = variable == nullptr ? "" : variable;
  Tier best = Tier::scalar;
  for (const Tier tier : all_tiers) {
    if (!is_available(tier)) continue;
    if (forced == name_of(tier)) return tier;
    best = tier;
  }
  if (!forced.empty()) fail_tier("YAWBOX_SIMD", forced);
  return best;
}

void kernels::require_available(Tier tier, const char* source) {
  if (!is_available(tier)) fail_tier(source, name_of(tier));
}

kernels::TierKernels kernels::kernels_of([[maybe_unused]] Tier tier) {
#if defined(__x86_64__)
  if (tier == Tier::avx2) return {avx2_float_kernels, avx2_double_kernels};
  if (tier == Tier::avx512) return {avx512_float_kernels, avx512_double_kernels};
#elif defined(__aarch64__)
  if (tier == Tier::neon) return {neon_float_kernels, neon_double_kernels};
#endif
  return {scalar_float_kernels, scalar_double_kernels};
}

}  // namespace yawbox
