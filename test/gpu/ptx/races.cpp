#include "races.hpp"

namespace yawbox::ptx {

void History::Page::make_cells(std::size_t bytes) {
  if (cells.empty()) cells.resize(page_size >> cell_shift);
  for (; bytes >> cell_shift == 0; --cell_shift) {
    std::vector<Cell> halves(2 * cells.size());
    for (std::size_t i = 0; i < halves.size(); ++i) halves[i] = cells[i / 2];
    cells.swap(halves);
  }
}

}  // namespace yawbox::ptx
