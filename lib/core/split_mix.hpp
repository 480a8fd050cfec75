#pragma once

// SplitMix64 (Steele, Lea and Flood, 2014): random bits that are the same everywhere.

#include <cstdint>

namespace yawbox::detail {

/// What a stream's state advances by with each draw.
inline constexpr std::uint64_t split_mix_step = 0x9e3779b97f4a7c15;

/// The draw for a state.
constexpr std::uint64_t split_mix(std::uint64_t state) {
  state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9;
  state = (state ^ state >> 27) * 0x94d049bb133111eb;
  return state ^ state >> 31;
}

}  // namespace yawbox::detail
