#include "cli/command.hpp"

namespace yawbox::tools {

void add_track(Command& /*program*/) {}

}  // namespace yawbox::tools
