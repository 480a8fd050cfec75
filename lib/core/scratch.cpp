#include "core/scratch.hpp"

#include <algorithm>
#include <memory>

// Marks unused scratch for AddressSanitizer; in other builds the macros do nothing.
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

namespace yawbox::detail {

Scratch::Scratch(Workspace& workspace) : workspace_(workspace), start_(workspace.free_) {}

Scratch::~Scratch() { workspace_.free_ = start_; }

void* Scratch::take_bytes(std::size_t size) {
  auto& blocks = workspace_.blocks_;
  Workspace::Position& free = workspace_.free_;
  const std::size_t padded = size + alignment;
  // Blocks never move, so what was taken earlier stays in place, and a repeated call fits again.
  while (free.block < blocks.size() && blocks[free.block].size - free.offset < padded) {
    free = {free.block + 1, 0};
  }
  if (free.block == blocks.size()) {
    constexpr std::size_t least = 16384;  // so that a small call allocates once
    const std::size_t block_size = std::max({padded, workspace_.capacity(), least});
    blocks.push_back({std::unique_ptr<std::byte[]>(new std::byte[block_size]), block_size});
  }
  void* start = blocks[free.block].bytes.get() + free.offset;
  ASAN_POISON_MEMORY_REGION(start, padded);
  free.offset += padded;
  std::size_t space = padded;
  std::align(alignment, size, start, space);
  ASAN_UNPOISON_MEMORY_REGION(start, size);
  return start;
}

}  // namespace yawbox::detail
