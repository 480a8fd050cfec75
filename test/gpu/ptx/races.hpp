#pragma once

// Finds races whether or not they change a result. Each piece of memory remembers who used it last,
// and an access races with an earlier one that no launch or barrier has put before it.

#include <array>
#include <cstdint>
#include <vector>

#include "kernel.hpp"

namespace yawbox::ptx {

enum class Access { read, write, atomic };

/// Who made an access, and when.
struct Stamp {
  static constexpr std::uint8_t several = 0xff;

  std::uint32_t time = 0;
  std::uint8_t warp = 0;
  std::uint8_t lane = 0;
};

/// What CUDA promises about order. Time moves on with each launch, block and barrier.
class Order {
 public:
  void start_launch() { launch_ = ++now_; }
  void start_block() { block_ = barrier_ = ++now_; }
  void pass_barrier() { barrier_ = ++now_; }
  void pass_warp_barrier(int warp) { warp_barriers_[warp] = ++now_; }

  Stamp stamp(int warp, std::uint8_t lane) const {
    return {now_, static_cast<std::uint8_t>(warp), lane};
  }
  bool is_of_this_block(Stamp stamp) const { return stamp.time >= block_; }
  bool is_since_barrier(Stamp stamp) const { return stamp.time >= barrier_; }

  bool is_before(Stamp earlier, Stamp later) const {
    if (!is_of_this_block(earlier)) return earlier.time < launch_;
    if (!is_since_barrier(earlier)) return true;
    if (earlier.warp != later.warp) return false;
    return earlier.time < warp_barriers_[later.warp] ||
           (earlier.lane == later.lane && later.lane != Stamp::several);
  }

 private:
  std::uint32_t now_ = 0;
  std::uint32_t launch_ = 0;
  std::uint32_t block_ = 0;
  std::uint32_t barrier_ = 0;
  std::array<std::uint32_t, 32> warp_barriers_{};
};

/// The accesses to one allocation or shared variable.
class History {
 public:
  History(std::size_t bytes, bool is_shared)
      : pages_((bytes + page_size - 1) / page_size), is_shared_(is_shared) {}

  /// Notes an aligned access. Throws on a race, and on a read of shared memory that is unset.
  void note(std::size_t offset, std::size_t bytes, Access access, Stamp stamp, const Order& order) {
    Page& page = pages_[offset / page_size];
    if (page.cells.empty() || bytes >> page.cell_shift == 0) page.make_cells(bytes);
    Cell* cell = &page.cells[offset % page_size >> page.cell_shift];
    for (const Cell* end = cell + (bytes >> page.cell_shift); cell != end; ++cell) {
      // A cell that several warps have read since the barrier is safe for all to read.
      if (access == Access::read && cell->read.warp == Stamp::several &&
          order.is_since_barrier(cell->read))
        continue;
      if (is_shared_ && !order.is_of_this_block(cell->write)) {
        if (access != Access::write) throw Fault("unset shared memory");
        *cell = {};  // each block has its own
      }
      if (!order.is_before(cell->write, stamp)) throw Fault("race with a write");
      if (access != Access::read && !order.is_before(cell->read, stamp))
        throw Fault("race with a read");
      if (access != Access::atomic && !order.is_before(cell->atomic, stamp))
        throw Fault("race with an atomic");

      if (access == Access::write) {
        cell->write = stamp;
      } else {
        join(access == Access::read ? cell->read : cell->atomic, stamp, order);
      }
    }
  }

 private:
  struct Cell {
    Stamp read, write, atomic;
  };
  /// A page gets cells when it is first used, and finer ones when a narrower access needs them.
  struct Page {
    void make_cells(std::size_t bytes);

    std::vector<Cell> cells;
    int cell_shift = 4;  ///< the widest access has 16 bytes
  };
  static constexpr std::size_t page_size = 1024;

  /// Reads do not race with each other, nor do atomics. So one stamp has to stand for all of those
  /// that are not yet in order.
  static void join(Stamp& all, Stamp stamp, const Order& order) {
    if (order.is_before(all, stamp)) {
      all = stamp;
    } else if (order.is_of_this_block(all)) {  // an earlier block's races with all that is to come
      all = {stamp.time, all.warp == stamp.warp ? all.warp : Stamp::several, Stamp::several};
    }
  }

  std::vector<Page> pages_;
  bool is_shared_;
};

}  // namespace yawbox::ptx
