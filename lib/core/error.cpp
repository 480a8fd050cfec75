#include "yawbox/error.hpp"

namespace yawbox {

void throw_error(const std::string& message) { throw Error(message); }

}  // namespace yawbox
