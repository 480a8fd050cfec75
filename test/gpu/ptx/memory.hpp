#pragma once

#include <memory>
#include <vector>

#include "kernel.hpp"
#include "races.hpp"

namespace yawbox::ptx {

/// An allocation, or a variable of the running kernel.
struct Region {
  /// Local memory has a copy for each thread.
  Region(const Variable& variable, std::size_t copies);

  Space space;
  std::size_t size;
  std::vector<char> bytes;
  History history;
};

struct Place {
  Region* region;
  std::size_t offset;
};

/// The device's memory. Its addresses are none of the host's, and none is given out twice, so an
/// access is either within what it was meant for or a fault.
class Memory {
 public:
  static constexpr int allocation_address_bits = 34;
  static constexpr std::size_t largest_allocation = std::size_t{1} << 32;

  static bool is_global(Bits address) { return address >= first_allocation; }
  Bits allocate(std::size_t bytes);
  /// A second address for some bytes of an allocation, from which no others can be reached.
  Bits fence(Bits address, std::size_t bytes);
  void release(Bits address);

  /// Makes room for the variables of `kernel`, and sets its parameters.
  void start_launch(const Kernel& kernel, int threads,
                    const std::vector<std::vector<char>>& arguments);

  /// Throws unless all the bytes are in one region of `space`.
  Place find(Bits address, std::size_t bytes, Space space) {
    if (space > Space::global) address = static_cast<std::uint32_t>(address);
    const auto& windows = is_global(address) ? allocations_ : variables_;
    const int shift = is_global(address) ? allocation_address_bits : variable_address_bits;
    const Bits index =
        (address - (is_global(address) ? first_allocation : variable_address(0))) >> shift;
    const std::size_t offset = address & ((Bits{1} << shift) - 1);
    const Window* window = index < windows.size() ? &windows[index] : nullptr;
    if (window == nullptr || !window->region || offset + bytes > window->size ||
        (space != Space::generic && space != window->region->space))
      throw Fault("address out of bounds");
    return {window->region.get(), window->start + offset};
  }

  Order order;

 private:
  static constexpr Bits first_allocation = Bits{1} << 60;

  /// What an address can reach.
  struct Window {
    std::shared_ptr<Region> region;
    std::size_t start, size;
  };

  static Bits allocation_index(Bits address) {
    return (address - first_allocation) >> allocation_address_bits;
  }
  Bits add_allocation(Window window);

  std::vector<Window> allocations_;
  std::vector<Window> variables_;
};

}  // namespace yawbox::ptx
