#pragma once

#include <cstdint>

namespace yawbox::test {

/// How often this process has called `operator new`.
std::int64_t allocation_count();

template <class Call>
std::int64_t allocations_in(const Call& call) {
  const std::int64_t before = allocation_count();
  call();
  return allocation_count() - before;
}

}  // namespace yawbox::test
