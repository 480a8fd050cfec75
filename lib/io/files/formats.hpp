#pragma once

#include <string>
#include <string_view>

namespace yawbox::io::detail {

bool is_folder(const std::string& path);

/// Throws, with a way to convert it, for a file that starts as one of a format that is not read.
void refuse_foreign_format(std::string_view bytes, const std::string& path);

}  // namespace yawbox::io::detail
