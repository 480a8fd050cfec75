#pragma once

// The pieces of messages.

#include <algorithm>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace yawbox::detail {

template <class Part>
void append_part(std::string& text, const Part& part) {
  static_assert(!std::is_floating_point_v<Part>, "choose the digits of a real number first");
  if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
    text += std::to_string(part);
  } else {
    text += part;
  }
}

/// Texts, characters and integers, one after another.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (append_part(text, parts), ...);
  return text;
}

/// "1 frame", "2 frames".
template <class Count>
std::string counted(Count count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

/// The texts or integers of a list, with `separator` between them.
template <class List>
std::string join(const List& list, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& item : list) {
    append_part(text.append(before), item);
    before = separator;
  }
  return text;
}

/// The parts around each `separator`, empty ones too. They point into `text`.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
    end = std::min(text.find(separator, begin), text.size());
    parts.push_back(text.substr(begin, end - begin));
  }
  return parts;
}

}  // namespace yawbox::detail
