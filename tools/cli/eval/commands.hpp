#pragma once

#include "cli/command.hpp"

namespace yawbox::tools {

void add_eval_kitti(Command& eval);
void add_eval_nuscenes(Command& eval);
void add_eval_waymo(Command& eval);
void add_eval_boxes(Command& eval);

}  // namespace yawbox::tools
