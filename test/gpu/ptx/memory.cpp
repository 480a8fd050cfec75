#include "memory.hpp"

namespace yawbox::ptx {

constexpr char rubbish = 0x5a;

Region::Region(const Variable& variable, std::size_t copies)
    : space(variable.space),
      size(variable.size),
      bytes(size * copies, rubbish),
      history(size, space == Space::shared) {}

Bits Memory::add_allocation(Window window) {
  allocations_.push_back(std::move(window));
  return first_allocation + ((allocations_.size() - 1) << allocation_address_bits);
}

Bits Memory::allocate(std::size_t bytes) {
  return add_allocation({std::make_shared<Region>(Variable{Space::global, bytes}, 1), 0, bytes});
}

Bits Memory::fence(Bits address, std::size_t bytes) {
  const std::size_t start = find(address, bytes, Space::global).offset;
  return add_allocation({allocations_[allocation_index(address)].region, start, bytes});
}

void Memory::release(Bits address) {
  const Place place = find(address, 0, Space::global);
  if (place.offset != 0) throw Fault("free of no allocation");
  for (std::size_t i = allocation_index(address); i < allocations_.size(); ++i) {
    if (allocations_[i].region.get() == place.region) allocations_[i] = {};
  }
}

void Memory::start_launch(const Kernel& kernel, int threads,
                          const std::vector<std::vector<char>>& arguments) {
  order.start_launch();
  variables_.clear();
  for (const Variable& variable : kernel.variables)
    variables_.push_back(
        {std::make_shared<Region>(variable, variable.space == Space::local ? threads : 1), 0,
         variable.size});
  for (std::size_t i = 0; i < arguments.size(); ++i) variables_[i].region->bytes = arguments[i];
}

}  // namespace yawbox::ptx
