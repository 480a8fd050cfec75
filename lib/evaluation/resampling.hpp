#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/arguments.hpp"
#include "core/split_mix.hpp"
#include "yawbox/report.hpp"

namespace yawbox::evaluation {

/// Calls `visit(how often each unit was drawn)` for each resample.
template <class Visit>
void for_each_resample(const Resampling& resampling, const Visit& visit) {
  const detail::Arguments check("Resampling");
  check.count("units", resampling.units);
  check.require(resampling.count >= 0 && resampling.count <= max_resamples, "resamples",
                "from 0 to 100000", static_cast<double>(resampling.count));
  std::vector<std::int32_t> draws(resampling.units);
  std::uint64_t state = detail::split_mix(resampling.seed);
  for (std::int64_t k = 0; k < resampling.count; ++k) {
    std::fill(draws.begin(), draws.end(), 0);
    for (std::size_t left = draws.size(); left > 0; --left)
      ++draws[(detail::split_mix(state += detail::split_mix_step) >> 32) * draws.size() >> 32];
    visit(draws);
  }
}

}  // namespace yawbox::evaluation
