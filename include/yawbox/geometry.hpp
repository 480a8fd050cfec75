#pragma once

// Every formula of the library, written once for scalar, SIMD and CUDA code.
//
// The functions are templates over a number type: float, double or a pack of SIMD lanes. They
// select where other code would branch, and fuse a multiply and an add only by calling `mul_add`.
// Compiled with -ffp-contract=off (and --fmad=false under nvcc), they give the library's float32
// bits in your own code too.

#include "yawbox/geometry/angles.hpp"
#include "yawbox/geometry/box.hpp"
#include "yawbox/geometry/codecs.hpp"
#include "yawbox/geometry/collision.hpp"
#include "yawbox/geometry/distance.hpp"
#include "yawbox/geometry/elementary.hpp"
#include "yawbox/geometry/gradients.hpp"
#include "yawbox/geometry/moving.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/geometry/overlap.hpp"
#include "yawbox/geometry/pair.hpp"
#include "yawbox/geometry/prism.hpp"
#include "yawbox/geometry/projection.hpp"
#include "yawbox/geometry/sincos.hpp"
