#pragma once

#include <string_view>
#include <vector>

namespace yawbox::test {

/// A parser under test. Its seeds are in seeds/NAME.
struct FuzzTarget {
  std::string_view name;
  /// Whether the parser takes the bytes. Throws if it, or what it made of them, breaks a promise.
  bool (*accepts)(std::string_view bytes);
};

const std::vector<FuzzTarget>& fuzz_targets();

}  // namespace yawbox::test
