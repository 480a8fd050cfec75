#include "cli/command.hpp"
#include "cli/eval/commands.hpp"

namespace yawbox::tools {

void add_eval(Command& program) {
  Command eval = program.add_command("eval", "Score detections by average precision",
                                     "Example:\n"
                                     "  yawbox eval kitti label_2 results --frames val.txt\n"
                                     "  yawbox eval boxes truth.csv predictions.csv");
  add_eval_kitti(eval);
  add_eval_boxes(eval);
}

}  // namespace yawbox::tools
