#include "io/files/formats.hpp"

#include <filesystem>

#include "io/text/lines.hpp"
#include "yawbox/error.hpp"

namespace yawbox::io::detail {
namespace {

struct ForeignFormat {
  std::string_view start;
  const char* advice;
};

constexpr ForeignFormat foreign_formats[] = {
    {"LASF",
     "LAS or LAZ, which is not read; convert it, as with `pdal translate scan.las scan.ply`"},
    {"<?xml",
     "XML, such as CVAT's tracklets, which is not read; export it from CVAT as \"Sly Point Cloud "
     "Format\", which is Supervisely's JSON, or write a table of x, y, z, dx, dy, dz and yaw"},
    {"PK\x03\x04",
     "a ZIP archive, as .npz and .xlsx files are; unpack it, or save it as .npy or CSV"},
    {"\x1F\x8B", "compressed with gzip; unpack it, as with `zcat FILE | yawbox ... -`"},
    {"\xFD"
     "7zXZ",
     "compressed with xz; unpack it, as with `xzcat FILE | yawbox ... -`"},
    {"PAR1", "Parquet, which is not read; save it as CSV, as with pandas' to_csv"},
    {"ARROW1", "Feather, which is not read; save it as CSV, as with pandas' to_csv"}};

}  // namespace

bool is_folder(const std::string& path) {
  std::error_code error;
  return path != "-" && std::filesystem::is_directory(path, error);
}

void refuse_foreign_format(std::string_view bytes, const std::string& path) {
  for (const auto& [start, advice] : foreign_formats) {
    if (starts_with(bytes, start)) throw Error(path + ": is " + advice);
  }
}

}  // namespace yawbox::io::detail
