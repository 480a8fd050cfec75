// Writes the nuScenes workload, for peers to read.

#include <cstdio>
#include <exception>
#include <string>

#include "benchmark_files.hpp"

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::fputs("usage: yawbox-nuscenes-files ROOT SAMPLES\n", stderr);
    return 2;
  }
  yawbox::bench::write_nuscenes_files(argv[1], std::stoi(argv[2]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
