#pragma once

// The case of ASCII letters, whatever the locale.

#include <algorithm>
#include <string_view>

namespace yawbox {

inline char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 'a' - 'A') : c; }

inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char p, char q) { return to_lower(p) == to_lower(q); });
}

}  // namespace yawbox
