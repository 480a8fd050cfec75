#include "machine.hpp"

#include <algorithm>
#include <numeric>

namespace yawbox::ptx {
namespace {

/// Lanes of a warp that are at the same instruction.
struct Group {
  int place;
  Mask lanes;
};

/// One warp's way through a kernel. Lanes part at branches. Those furthest behind go first, which
/// brings them together again where their ways join.
class WarpRun {
 public:
  WarpRun(const Kernel& kernel, const Warp& registers) : warp(registers), code_(kernel.code) {}

  /// Runs until each lane has ended or waits at a barrier, and returns the instructions counted.
  std::int64_t run_to_barrier() {
    count_ = 0;
    while (!groups_.empty()) {
      const auto group =
          std::find_if(groups_.begin(), groups_.end(), [&](const Group& g) { return can_go(g); });
      if (group == groups_.end()) break;
      const Group running = *group;
      const auto next = groups_.erase(group);
      run(running, next == groups_.end() ? -1 : next->place);
    }
    if (groups_.empty()) return count_;
    place_ = groups_[0].place;
    if (groups_[0].lanes != all_lanes)
      throw Fault(current().flow == Flow::barrier ? "divergent barrier"
                                                  : "divergent vote or shuffle");
    return count_;
  }

  /// The barrier at which the warp waits, or null if it has ended.
  const Instruction* barrier() const { return groups_.empty() ? nullptr : &current(); }
  void pass_barrier() { ++groups_[0].place; }
  const Instruction& current() const { return code_[place_]; }

  Warp warp;

 private:
  bool can_go(const Group& group) const {
    const Instruction& instruction = code_[group.place];
    if (instruction.flow != Flow::collective) return instruction.flow != Flow::barrier;
    const Register& members = warp[instruction.operands[instruction.operand_count - 1]];
    return static_cast<Mask>(members[__builtin_ctz(group.lanes)]) == group.lanes;
  }

  void add(Group group) {
    if (group.lanes == 0) return;
    const auto at = std::find_if(groups_.begin(), groups_.end(),
                                 [&](const Group& g) { return g.place >= group.place; });
    if (at != groups_.end() && at->place == group.place) {
      at->lanes |= group.lanes;
    } else {
      groups_.insert(at, group);
    }
  }

  /// Runs a group up to a branch, a wait, or the place where the next group is.
  void run(Group group, int next_group) {
    for (; group.place != next_group && can_go(group); ++group.place) {
      place_ = group.place;
      const Instruction& instruction = current();
      if (++count_ > endless) throw Fault("endless loop");
      Mask lanes = group.lanes;
      if (instruction.guard != discard)
        lanes &=
            lanes_where(warp[instruction.guard]) ^ (instruction.guard_is_negated ? all_lanes : 0);
      if (instruction.operation) {
        instruction.operation(instruction, warp, lanes);
      } else if (lanes != 0) {
        if (instruction.flow == Flow::branch) add({instruction.target, lanes});
        return add({group.place + 1, group.lanes & ~lanes});
      }
    }
    add(group);
  }

  static constexpr std::int64_t endless = 100'000'000;  // far more than a test's warp needs

  const std::vector<Instruction>& code_;
  std::vector<Group> groups_{{0, all_lanes}};  ///< by place
  int place_ = 0;
  std::int64_t count_ = 0;
};

/// Lets all warps pass the barrier at which they wait. False if all have ended.
bool pass_barrier(std::vector<WarpRun>& runs) {
  const Instruction* barrier = runs[0].barrier();
  for (const WarpRun& run : runs) {
    if (run.barrier() != barrier) throw Fault("divergent barrier");
  }
  if (barrier == nullptr) return false;
  if (const bool is_reduction = barrier->operand_count == 3; is_reduction) {
    const bool any = std::any_of(runs.begin(), runs.end(), [&](const WarpRun& run) {
      return lanes_where(run.warp[barrier->operands[2]]) != 0;
    });
    for (const WarpRun& run : runs) run.warp[barrier->operands[0]].fill(static_cast<Bits>(any));
  }
  for (WarpRun& run : runs) run.pass_barrier();
  return true;
}

void run_block(std::vector<WarpRun>& runs, Order& order, Launch& launch) {
  std::int64_t path = 0;
  std::int64_t barriers = 0;
  for (order.start_block();; order.pass_barrier(), ++barriers) {
    std::int64_t slowest = 0;
    for (WarpRun& run : runs) {
      try {
        const std::int64_t count = run.run_to_barrier();
        launch.warp_instructions += count;
        slowest = std::max(slowest, count);
      } catch (const Fault& fault) {
        throw Fault(std::string(fault.what()) + " at `" + run.current().text + "`, in warp " +
                    std::to_string(run.warp.index) + " of block " +
                    std::to_string(run.warp[block_index][0]));
      }
    }
    path += slowest;
    if (!pass_barrier(runs)) break;
  }
  launch.longest_path = std::max(launch.longest_path, path);
  launch.barriers = std::max(launch.barriers, barriers);
}

}  // namespace

Launch Machine::run(Kernel& kernel, unsigned columns, unsigned rows, int threads,
                    const std::vector<std::vector<char>>& arguments) {
  const auto shuffled = [&](unsigned count) {
    std::vector<int> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    std::shuffle(indices.begin(), indices.end(), random_);
    return indices;
  };
  const std::size_t warps = threads / warp_size;
  registers_.resize(std::max(registers_.size(), warps * kernel.register_count));
  memory.start_launch(kernel, threads, arguments);

  Launch launch{kernel.name};
  for (const int block : shuffled(columns * rows)) {
    std::vector<WarpRun> runs;
    for (const int index : shuffled(warps)) {
      const Warp warp{&registers_[std::size_t{1} * index * kernel.register_count],
                      kernel.constants.data(), index, &memory};
      std::iota(warp[thread_index].begin(), warp[thread_index].end(), index * warp_size);
      warp[block_size].fill(threads);
      warp[block_index].fill(block % columns);
      warp[block_row].fill(block / columns);
      warp[grid_size].fill(columns);
      runs.emplace_back(kernel, warp);
    }
    run_block(runs, memory.order, launch);
  }
  return launch;
}

}  // namespace yawbox::ptx
