#include "cli/command.hpp"

namespace yawbox::tools {

void add_detect(Command& /*program*/) {}

}  // namespace yawbox::tools
