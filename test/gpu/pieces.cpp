// Part of the back end that runs on the interpreter, where each piece of scratch is an exact
// allocation of its own.

#include "layouts.hpp"
#include "planted.hpp"
#include "ptx/ptx.hpp"

namespace yawbox::test {
namespace {
[[maybe_unused]] const auto at_start = cuda::Arena::address_of_piece = ptx::exact_allocation;
}

std::int32_t* first_piece(void* scratch, std::int64_t count) {
  return cuda::Arena(scratch).take<std::int32_t>(count);
}

}  // namespace yawbox::test
