#pragma once

#include <stdexcept>
#include <string>

#include "yawbox/attributes.hpp"

namespace yawbox {

/// Misuse (shapes, options) or a bad file. The message names the function or file, the argument or
/// line, and the value. Bad numbers in memory never throw: they make their own row invalid.
class YAWBOX_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// For the headers, which must compile under `-fno-exceptions` too.
[[noreturn]] YAWBOX_API void throw_error(const std::string& message);

}  // namespace yawbox
