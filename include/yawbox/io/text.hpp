#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "yawbox/detail/ascii.hpp"
#include "yawbox/detail/attributes.hpp"

namespace yawbox::io {

// Nothing here depends on the locale.

/// The value, if all of `text` is one decimal number within double's range, "nan" or "inf".
YAWBOX_API std::optional<double> parse_number(std::string_view text);

/// The fewest digits that read back as exactly the same number. It allocates nothing, and the view
/// lasts as long as the object.
class YAWBOX_API Digits {
 public:
  explicit Digits(double value);
  explicit Digits(float value);

  std::string_view view() const { return {chars_, size_}; }
  std::string string() const { return std::string(view()); }

 private:
  char chars_[32];
  std::size_t size_;
};

/// The offset of the first byte that is not UTF-8, or `npos`.
YAWBOX_API std::size_t find_invalid_utf8(std::string_view text);

/// As a JSON string, in quotes. A byte that is not UTF-8 becomes the replacement character.
YAWBOX_API std::string json_text(std::string_view text);

/// A file's text made fit for a message: in quotes, cut short and without control characters.
YAWBOX_API std::string quote(std::string_view text);

}  // namespace yawbox::io
