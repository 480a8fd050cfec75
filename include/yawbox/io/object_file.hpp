#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "yawbox/io/file.hpp"
#include "yawbox/scene.hpp"

namespace yawbox::io {

/// The format that is written. It and every earlier one are read.
inline constexpr std::uint32_t object_file_version = 1;

/// Throws, with the cause, for a file that is cut short, altered or of a later version. `name`
/// stands for the bytes in messages.
YAWBOX_API ObjectDatabase parse_objects(std::string_view bytes, const std::string& name);
YAWBOX_API ObjectDatabase read_objects(const std::string& path);

/// Equal objects give equal bytes. Throws, before it writes anything, if the file would be larger
/// than `max_file_bytes`.
YAWBOX_API void write_objects(const ObjectDatabase& objects, Output& output);
/// The file is either whole or as it was.
YAWBOX_API void write_objects(const ObjectDatabase& objects, const std::string& path);

}  // namespace yawbox::io
