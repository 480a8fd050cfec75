#pragma once

// An object database as a file. Numbers are little-endian. Version 1 has, with sizes in bytes:
//
//     header      "YAWBOXDB", the version (4), the number of arrays (4), the file's size (8)
//     each array  NumPy's type code and a space (4): "<f4 ", "<f8 ", "<i4 ", "<i8 " or "|u1 "
//                 the length of its name (4), its rows (8), their width (8)
//                 the name, and the values row by row, each padded with zeros to a multiple of 8
//     checksum    zlib's CRC-32 of all the bytes before it (4)
//
// The arrays of K objects with N points are:
//
//     ends         int64, K x 1: object k has the points from ends[k - 1], or 0, up to ends[k]
//     positions    float32, N x 3, less the centre of their box
//     boxes        float32, K x 7 or wider, in the coordinates of their scene
//     labels       int32, K x 1
//     label_names  uint8, one column: the names, each followed by a zero byte
//     point/NAME   a point column of any type, with N rows
//     box/NAME     a box column, with K rows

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
