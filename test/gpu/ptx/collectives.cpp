// Instructions that the lanes of a warp run together.

#include "memory.hpp"
#include "opcode.hpp"

namespace yawbox::ptx {
namespace {

/// `outcome(ayes, voters)` goes to every lane.
template <class Outcome>
Operation vote(Outcome outcome) {
  return [outcome](const Instruction& instruction, const Warp& warp, Mask lanes) {
    const Bits result = outcome(lanes_where(warp[instruction.operands[1]]) & lanes, lanes);
    for_each_lane(lanes, [&](int lane) { warp[instruction.operands[0]][lane] = result; });
  };
}

/// `source_of(lane, b)` is the lane to read. Where that is off the warp, a lane reads itself.
template <class SourceOf>
Operation shuffle(SourceOf source_of) {
  return [source_of](const Instruction& instruction, const Warp& warp, Mask lanes) {
    const auto& [value, is_within, a, b, segments, members] = instruction.operands;
    const Register values = warp[a];
    for (int lane = 0; lane < warp_size; ++lane) {
      if ((lanes >> lane & 1) == 0) continue;
      if ((warp[segments][lane] >> 8 & 31) != 0) throw Fault("unknown width of a shuffle");
      const int wanted = source_of(lane, static_cast<int>(warp[b][lane] % warp_size));
      const int source = wanted >= 0 && wanted < warp_size ? wanted : lane;
      if ((lanes >> source & 1) == 0) throw Fault("shuffle from a lane that takes no part");
      warp[value][lane] = values[source];
      warp[is_within][lane] = static_cast<Bits>(source == wanted);
    }
  };
}

}  // namespace

Operation collective_operation(const Opcode& opcode) {
  const std::string& name = opcode.text;
  if (name == "vote.sync.ballot.b32") return vote([](Mask ayes, Mask /*all*/) { return ayes; });
  if (name == "vote.sync.any.pred") return vote([](Mask ayes, Mask /*all*/) { return ayes != 0; });
  if (name == "vote.sync.all.pred") return vote([](Mask ayes, Mask all) { return ayes == all; });
  if (name == "shfl.sync.idx.b32") return shuffle([](int /*lane*/, int b) { return b; });
  if (name == "shfl.sync.up.b32") return shuffle(std::minus());
  if (name == "shfl.sync.down.b32") return shuffle(std::plus());
  if (name == "shfl.sync.bfly.b32") return shuffle(std::bit_xor());
  if (name != "bar.warp.sync") return {};
  return [](const Instruction& /*instruction*/, const Warp& warp, Mask lanes) {
    if (lanes != all_lanes) throw Fault("divergent barrier of a warp");
    warp.memory->order.pass_warp_barrier(warp.index);
  };
}

}  // namespace yawbox::ptx
