#pragma once

// The precision of the tier being compiled.

/// For a lambda in a hot loop, which GCC would otherwise call.
#define YAWBOX_INLINED __attribute__((always_inline))

namespace yawbox::kernels {
namespace {

#ifdef YAWBOX_DOUBLE
using Real = double;
#else
using Real = float;
#endif

}  // namespace
}  // namespace yawbox::kernels
