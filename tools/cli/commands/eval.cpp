#include "cli/command.hpp"

namespace yawbox::tools {

// Each is defined in eval/NAME.cpp.
void add_eval_kitti(Command& eval);
void add_eval_nuscenes(Command& eval);
void add_eval_waymo(Command& eval);
void add_eval_boxes(Command& eval);
void add_eval_tracks(Command& eval);

void add_eval(Command& program) {
  Command eval = program.add_command("eval", "Score detections or tracks",
                                     "Example:\n"
                                     "  yawbox eval kitti label_2 results --frames val.txt\n"
                                     "  yawbox eval nuscenes nuscenes/v1.0-trainval results.json\n"
                                     "  yawbox eval waymo gt.bin predictions.bin\n"
                                     "  yawbox eval boxes truth.csv predictions.csv\n"
                                     "  yawbox eval tracks truth.csv tracks.csv");
  add_eval_kitti(eval);
  add_eval_nuscenes(eval);
  add_eval_waymo(eval);
  add_eval_boxes(eval);
  add_eval_tracks(eval);
}

}  // namespace yawbox::tools
