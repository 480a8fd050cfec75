#include "memory.hpp"

namespace yawbox::ptx {

constexpr char rubbish = 0x5a;

Region::Region(const Variable& variable, std::size_t copies)
    : space(variable.space),
      size(variable.size),
      bytes(size * copies, rubbish),
      history(size, space == Space::shared) {}

Bits Memory::allocate(std::size_t bytes) {
  allocations_.push_back(std::make_unique<Region>(Variable{Space::global, bytes}, 1));
  return first_allocation + ((allocations_.size() - 1) << allocation_address_bits);
}

void Memory::release(Bits address) {
  if (find(address, 0, Space::global).offset != 0) throw Fault("free of no allocation");
  allocations_[(address - first_allocation) >> allocation_address_bits].reset();
}

void Memory::start_launch(const Kernel& kernel, int threads,
                          const std::vector<std::vector<char>>& arguments) {
  order.start_launch();
  variables_.clear();
  for (const Variable& variable : kernel.variables)
    variables_.push_back(
        std::make_unique<Region>(variable, variable.space == Space::local ? threads : 1));
  for (std::size_t i = 0; i < arguments.size(); ++i) variables_[i]->bytes = arguments[i];
}

}  // namespace yawbox::ptx
