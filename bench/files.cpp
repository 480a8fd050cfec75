#include <unistd.h>

#include <filesystem>
#include <string>

#include "harness.hpp"
#include "support/workloads.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::bench {
namespace {

constexpr std::int64_t data_bytes = 1'920'000;  // a KITTI scan's 120,000 points

/// A file that goes with the object.
class ScanFile {
 public:
  ScanFile(const std::string& name, const std::string& bytes)
      : path_(std::filesystem::temp_directory_path() /
              ("yawbox-" + std::to_string(::getpid()) + name)) {
    io::write_file(path_, bytes);
  }
  ScanFile(const ScanFile&) = delete;
  ScanFile& operator=(const ScanFile&) = delete;
  ~ScanFile() { ::unlink(path_.c_str()); }

  void read(std::optional<int> width = {}) const {
    keep(io::read_points(path_, width).values.data());
  }

 private:
  std::string path_;
};

/// Positions as `T`, each followed by `more` bytes.
template <class T>
std::string point_bytes(std::int64_t count, const std::string& more) {
  const test::Table<float> points = test::uniform_points(count, 139, 1);
  std::string bytes;
  for (std::int64_t row = 0; row < count; ++row) {
    for (int axis = 0; axis < 3; ++axis) {
      const T value = points.values[row * points.cols + axis];
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
    bytes += more;
  }
  return bytes;
}

template <class T>
std::string npy_bytes() {
  const std::int64_t count = data_bytes / (4 * sizeof(T));
  const std::string header = "{'descr': '<f" + std::to_string(sizeof(T)) +
                             "', 'fortran_order': False, 'shape': (" + std::to_string(count) +
                             ", 4), }\n";
  return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(header.size()) + '\0' + header +
         point_bytes<T>(count, std::string(sizeof(T), '\0'));
}

std::string ply_bytes(const std::string& properties, std::int64_t size) {
  const std::int64_t count = data_bytes / (12 + size);
  return "ply\nformat binary_little_endian 1.0\nelement vertex " + std::to_string(count) +
         "\nproperty float x\nproperty float y\nproperty float z\n" + properties + "end_header\n" +
         point_bytes<float>(count, std::string(size, '\0'));
}

}  // namespace

void files() {
  const ScanFile bin(".bin", point_bytes<float>(data_bytes / 16, std::string(4, '\0')));
  const Contender peer{"a .bin of that size and a stated width", [&] { bin.read(4); }};
  compare(
      "read a .bin in no order, checking its layout", [&] { bin.read(); }, peer);
  const auto beside_bin = [&](const char* work, const char* extension, const std::string& bytes) {
    const ScanFile file(extension, bytes);
    compare(
        work, [&] { file.read(); }, peer, within(3));
  };
  beside_bin("read a .npy of float32, 1.9 MB", ".npy", npy_bytes<float>());
  beside_bin("read a .npy of float64", ".npy", npy_bytes<double>());
  beside_bin("read a binary PLY with intensity", ".ply",
             ply_bytes("property float intensity\n", 4));
  beside_bin("read a binary PLY with colours", ".ply",
             ply_bytes("property uchar red\nproperty uchar green\nproperty uchar blue\n", 3));
}

}  // namespace yawbox::bench
