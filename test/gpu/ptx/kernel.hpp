#pragma once

// A kernel as the parser leaves it, and the warp that its instructions act on.

#include <array>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace yawbox::ptx {

/// What a kernel did wrong, or what the interpreter does not know.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr int warp_size = 32;
/// A bit for each lane.
using Mask = std::uint32_t;
inline constexpr Mask all_lanes = ~Mask{0};

template <class Visit>
void for_each_lane(Mask lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(__builtin_ctz(lanes));
}

/// A value for each lane. The bits above those of its type mean nothing.
using Bits = std::uint64_t;
struct alignas(64) Register : std::array<Bits, warp_size> {};

/// The lanes in which a predicate holds.
inline Mask lanes_where(const Register& predicate) {
  Mask lanes = 0;
  for (int lane = 0; lane < warp_size; ++lane) lanes |= Mask(predicate[lane] & 1) << lane;
  return lanes;
}

/// A register's number, or the complement of a constant's.
using Operand = int;
/// The first registers of every warp. Results that are not wanted go to `discard`.
enum Special : Operand {
  discard,
  thread_index,
  block_size,
  block_index,
  block_row,
  grid_size,
  special_count
};

class Memory;
struct Warp {
  Register& operator[](Operand operand) const {
    return operand >= 0 ? registers[operand] : constants[~operand];
  }

  Register* registers;
  Register* constants;
  int index;  ///< within its block
  Memory* memory;
};

/// `collective` lanes wait for the others that the last operand names.
enum class Flow { next, collective, branch, barrier, exit };

struct Instruction;
using Operation = std::function<void(const Instruction&, const Warp&, Mask)>;

struct Instruction {
  std::string text;
  Flow flow = Flow::next;
  Operation operation;
  std::array<Operand, 6> operands{};  ///< in their order, without the address
  int operand_count = 0;
  Operand address = discard;
  std::int64_t offset = 0;
  Operand guard = discard;  ///< `discard` for none
  bool guard_is_negated = false;
  int target = 0;  ///< of a branch
};

enum class Space { generic, global, shared, local, param };

struct Variable {
  Space space;
  std::size_t size;
};

/// Variables lie far apart, so that running off the end of one never reaches another.
inline constexpr int variable_address_bits = 20;
inline Bits variable_address(std::size_t index) { return (index + 1) << variable_address_bits; }

struct Kernel {
  std::string name;
  std::vector<Instruction> code;
  std::vector<Register> constants;
  std::vector<Variable> variables;  ///< the parameters come first
  int register_count = special_count;
};

/// Reads one kernel of a module's PTX. Throws a `Fault` that names what it does not know.
Kernel parse_kernel(std::string_view module, const std::string& name);

}  // namespace yawbox::ptx
