// Scans in the page cache, beside a plain read or write of their bytes, as NumPy's `fromfile` and
// `tofile` do it.

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

#include "harness.hpp"
#include "processes.hpp"
#include "support/workloads.hpp"
#include "yawbox/io/io.hpp"

namespace yawbox::bench {
namespace {

constexpr std::int64_t data_bytes = 1'920'000;  // a KITTI scan's 120,000 points

using PlainFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

void read_plainly(const std::string& path) {
  const std::size_t size = std::filesystem::file_size(path);
  const std::unique_ptr<char[]> bytes(new char[size]);
  const PlainFile file(std::fopen(path.c_str(), "rb"), std::fclose);
  require_agreement(file && std::fread(bytes.get(), 1, size, file.get()) == size, path);
}

/// It waits for the disk, as `Output` does.
void write_plainly(const std::string& path, const std::string& bytes) {
  const PlainFile file(std::fopen(path.c_str(), "wb"), std::fclose);
  require_agreement(file && std::fwrite(bytes.data(), bytes.size(), 1, file.get()) == 1 &&
                        std::fflush(file.get()) == 0 && ::fsync(::fileno(file.get())) == 0,
                    path);
}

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

/// The fields after x, y and z take `size` bytes.
std::string pcd_bytes(const std::string& fields, std::int64_t size) {
  const std::int64_t count = data_bytes / 16;
  return fields + "\nPOINTS " + std::to_string(count) + "\nDATA binary\n" +
         point_bytes<float>(count, std::string(size, '\0'));
}

}  // namespace

void files() {
  const TemporaryFolder folder;
  const auto read = [&](const std::string& what, const char* name, const std::string& bytes) {
    const std::string path = folder / name;
    io::write_file(path, bytes);
    compare(
        "read_scan, " + what, [&] { keep(io::read_scan(path).values.data()); },
        {"`fread`", [&] { read_plainly(path); }}, within(3));
  };
  const std::string bin = point_bytes<float>(data_bytes / 16, std::string(4, '\0'));
  read("a .bin in no order, 1.9 MB", "a.bin", bin);
  read("a .npy of float32", "a.npy", npy_bytes<float>());
  read("a .npy of float64", "a.npy", npy_bytes<double>());
  read("a PLY with intensity", "a.ply", ply_bytes("property float intensity\n", 4));
  read("a PLY with colours", "a.ply",
       ply_bytes("property uchar red\nproperty uchar green\nproperty uchar blue\n", 3));
  read("a PCD of 4 fields", "a.pcd", pcd_bytes("FIELDS x y z intensity", 4));
  read("a PCD of Ouster's 9 fields", "a.pcd",
       pcd_bytes("FIELDS x y z intensity t reflectivity ring ambient range\n"
                 "SIZE 4 4 4 4 4 2 2 2 4\nTYPE F F F F U U U U U",
                 18));

  const io::Scan scan = io::read_scan(folder / "a.bin");
  const auto write = [&] {
    io::Output output(folder / "own.bin");
    io::write_scan(scan.points(), output);
    output.commit();
  };
  compare("write_scan", write,
          {"`fwrite` and `fsync`", [&] { write_plainly(folder / "plain.bin", bin); }}, within(3));
}

}  // namespace yawbox::bench
