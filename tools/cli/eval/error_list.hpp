#pragma once

#include "cli/eval/dataset.hpp"
#include "yawbox/average_precision.hpp"

namespace yawbox::tools {

/// Writes the misses and false alarms of the scored classes as a box table, starting with the frame
/// that has the most.
void write_error_list(const Dataset& dataset, const BoxMatches<double>& matches,
                      const BoxEvaluation& evaluation, io::Output& output);

}  // namespace yawbox::tools
