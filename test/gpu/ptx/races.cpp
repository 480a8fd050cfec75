#include "races.hpp"

namespace yawbox::ptx {
namespace {

/// Reads do not race with each other, nor do atomics. So one stamp has to stand for all of those
/// that are not yet in order.
void join(Stamp& all, Stamp stamp, const Order& order) {
  if (order.is_before(all, stamp)) {
    all = stamp;
  } else if (order.is_of_this_block(all)) {  // an earlier block's races with all that is to come
    all = {stamp.time, all.warp == stamp.warp ? all.warp : Stamp::several, Stamp::several};
  }
}

}  // namespace

void History::note(std::size_t offset, std::size_t bytes, Access access, Stamp stamp,
                   const Order& order) {
  Page& page = pages_[offset / page_size];
  if (page.cells.empty()) page.cells.resize(page_size >> page.cell_shift);
  for (; bytes >> page.cell_shift == 0; --page.cell_shift) {
    std::vector<Cell> halves(2 * page.cells.size());
    for (std::size_t i = 0; i < halves.size(); ++i) halves[i] = page.cells[i / 2];
    page.cells.swap(halves);
  }

  Cell* cell = &page.cells[offset % page_size >> page.cell_shift];
  for (const Cell* end = cell + (bytes >> page.cell_shift); cell != end; ++cell) {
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

}  // namespace yawbox::ptx
