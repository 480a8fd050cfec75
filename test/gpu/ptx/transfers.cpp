// Loads, stores and atomics.

#include <cstring>
#include <map>

#include "memory.hpp"
#include "opcode.hpp"

namespace yawbox::ptx {
namespace {

/// What an opcode says of its access.
struct Transfer {
  Access access;
  Type type;
  Space space = Space::generic;
  int elements = 1;

  /// Checks each lane's access, and calls `visit(lanes, memory)` for those that use one address.
  template <class Visit>
  void for_each(const Instruction& instruction, const Warp& warp, Mask lanes,
                const Visit& visit) const {
    const Register& addresses = warp[instruction.address];
    const std::size_t bytes = elements * type.bits / 8;
    const Order& order = warp.memory->order;
    // Lanes that read one address are checked together, which saves most of the time.
    Mask together = 0;
    if (access == Access::read && lanes != 0) {
      const Bits first = addresses[__builtin_ctz(lanes)];
      for (int lane = 0; lane < warp_size; ++lane)
        together |= Mask(addresses[lane] == first) << lane;
      together &= lanes;
    }
    while (lanes != 0) {
      const int first = __builtin_ctz(lanes);
      const Place place = warp.memory->find(addresses[first] + instruction.offset, bytes, space);
      Region& region = *place.region;
      const bool is_local = region.space == Space::local;
      const Mask group = together == lanes && !is_local ? lanes : Mask{1} << first;
      lanes &= ~group;
      if ((place.offset & (bytes - 1)) != 0) throw Fault("misaligned address");
      if (region.space == Space::global || region.space == Space::shared) {
        const Stamp stamp =
            order.stamp(warp.index, group == Mask{1} << first ? first : Stamp::several);
        region.history.note(place.offset, bytes, access, stamp, order);
      }
      const std::size_t copy = is_local ? warp.index * warp_size + first : 0;
      visit(group, &region.bytes[place.offset + copy * region.size]);
    }
  }
};

template <class T>
Operation load_or_store(const Transfer& transfer) {
  return [transfer](const Instruction& instruction, const Warp& warp, Mask lanes) {
    Register* registers[4];
    for (int k = 0; k < transfer.elements; ++k) registers[k] = &warp[instruction.operands[k]];
    transfer.for_each(instruction, warp, lanes, [&](Mask group, char* memory) {
      for (int k = 0; k < transfer.elements; ++k, memory += sizeof(T)) {
        Register& values = *registers[k];
        T value;
        if (transfer.access == Access::write) {
          value = static_cast<T>(values[__builtin_ctz(group)]);
          std::memcpy(memory, &value, sizeof value);
          continue;
        }
        std::memcpy(&value, memory, sizeof value);
        const Bits bits = transfer.type.widen(value);
        if (group == all_lanes) {
          values.fill(bits);
        } else {
          for_each_lane(group, [&](int lane) { values[lane] = bits; });
        }
      }
    });
  };
}

using Combine = Bits (*)(Type, Bits, Bits);

Operation atomic(const Transfer& transfer, Combine combine) {
  return [=](const Instruction& instruction, const Warp& warp, Mask lanes) {
    transfer.for_each(instruction, warp, lanes, [&](Mask group, char* memory) {
      const int lane = __builtin_ctz(group);
      Bits old = 0;
      std::memcpy(&old, memory, transfer.type.bits / 8);
      const Bits combined = combine(transfer.type, old, warp[instruction.operands[1]][lane]);
      std::memcpy(memory, &combined, transfer.type.bits / 8);
      warp[instruction.operands[0]][lane] = old;
    });
  };
}

}  // namespace

Operation memory_operation(const Opcode& opcode) {
  static const std::map<std::string, Access> accesses{
      {"ld", Access::read}, {"st", Access::write}, {"atom", Access::atomic}};
  static const std::map<std::string, Space> spaces{{"global", Space::global},
                                                   {"shared", Space::shared},
                                                   {"local", Space::local},
                                                   {"param", Space::param}};
  static const std::map<std::string, Combine> atomics{
      {"add", [](Type /*t*/, Bits a, Bits b) { return a + b; }},
      {"and", [](Type /*t*/, Bits a, Bits b) { return a & b; }},
      {"or", [](Type /*t*/, Bits a, Bits b) { return a | b; }},
      {"exch", [](Type /*t*/, Bits /*a*/, Bits b) { return b; }},
      {"min", [](Type t, Bits a, Bits b) { return t.order(a) < t.order(b) ? a : b; }},
      {"max", [](Type t, Bits a, Bits b) { return t.order(a) > t.order(b) ? a : b; }}};

  if (accesses.count(opcode.parts[0]) == 0) return {};
  Transfer transfer{accesses.at(opcode.parts[0]), opcode.type()};
  Combine combine = nullptr;
  for (std::size_t i = 1; i + 1 < opcode.parts.size(); ++i) {
    const std::string& part = opcode.parts[i];
    if (spaces.count(part) != 0) {
      transfer.space = spaces.at(part);
    } else if (atomics.count(part) != 0) {
      combine = atomics.at(part);
    } else if (part == "v2" || part == "v4") {
      transfer.elements = part[1] - '0';
    } else if (part != "nc") {  // only a choice of cache
      return {};
    }
  }
  if (transfer.access == Access::atomic)
    return combine != nullptr && transfer.type.is_integer() ? atomic(transfer, combine) : nullptr;
  if (transfer.elements * transfer.type.bits > 128) return {};
  switch (transfer.type.bits) {
    case 8:
      return load_or_store<std::uint8_t>(transfer);
    case 16:
      return load_or_store<std::uint16_t>(transfer);
    case 32:
      return load_or_store<std::uint32_t>(transfer);
    case 64:
      return load_or_store<std::uint64_t>(transfer);
    default:
      return {};
  }
}

}  // namespace yawbox::ptx
