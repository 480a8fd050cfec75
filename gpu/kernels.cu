// All kernels are one unit, since nvcc spends longer on the headers than on most of these sources.
// Their private names must therefore differ.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "assign.cu"
#include "heads.cu"
#include "nms.cu"
#include "overlap.cu"
#include "points.cu"
#include "rivals.cu"
#include "rowwise.cu"
#include "shortlist.cu"
// NOLINTEND(bugprone-suspicious-include)
