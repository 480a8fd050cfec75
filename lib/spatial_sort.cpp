// A counting sort along a Hilbert curve over the sites' own bounds, repeated within each crowded
// cell. A far-away site therefore costs one more round, and not the order of all the others.

#include "spatial_sort.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "scratch.hpp"

namespace yawbox::detail {
namespace {

constexpr int max_level = 6;
constexpr int max_side = 1 << max_level;
constexpr int max_cells = max_side * max_side;
constexpr std::int64_t few_sites = 48;
constexpr int max_depth = 16;

/// Each cell's place on the curve. Dropping its last 2 k bits gives the curve k levels coarser.
constexpr auto hilbert_curve = [] {
  std::array<std::uint16_t, max_cells> places{};
  for (int cell = 0; cell < max_cells; ++cell) {
    int x = cell % max_side;
    int y = cell / max_side;
    int place = 0;
    for (int half = max_side / 2; half > 0; half /= 2) {
      const bool right = (x & half) != 0;
      const bool upper = (y & half) != 0;
      place = 4 * place + (right ? (upper ? 2 : 3) : (upper ? 1 : 0));
      if (upper) continue;
      const int mirror = right ? max_side - 1 : 0;
      const int old_x = x;
      x = y ^ mirror;
      y = old_x ^ mirror;
    }
    places[cell] = static_cast<std::uint16_t>(place);
  }
  return places;
}();

/// A square, in halved coordinates so that differences cannot overflow.
template <class T>
struct Square {
  T x, y, side;
};

template <class T>
Square<T> square_around(const Site<T>* sites, std::int64_t count) {
  Site<T> low = sites[0];
  Site<T> high = sites[0];
  for (std::int64_t i = 1; i < count; ++i) {
    low = {std::min(low.x, sites[i].x), std::min(low.y, sites[i].y), 0};
    high = {std::max(high.x, sites[i].x), std::max(high.y, sites[i].y), 0};
  }
  return {low.x / 2, low.y / 2, std::max(high.x / 2 - low.x / 2, high.y / 2 - low.y / 2)};
}

/// Sorts into `cells` cells of `square`, and leaves the end of each cell's run in `ends`.
template <class T>
void sort_into_cells(Site<T>* sites, std::int64_t count, const Square<T>& square, int level,
                     std::int32_t* ends, Workspace& workspace) {
  Scratch scratch(workspace);
  const int cells = 1 << (2 * level);
  const T scale = (max_side - T{0.5}) / square.side;
  auto* cell_of = scratch.take<std::uint16_t>(count);
  std::fill_n(ends, cells, 0);
  for (std::int64_t i = 0; i < count; ++i) {
    const auto column = static_cast<int>((sites[i].x / 2 - square.x) * scale);
    const auto row = static_cast<int>((sites[i].y / 2 - square.y) * scale);
    cell_of[i] = hilbert_curve[row * max_side + column] >> (2 * (max_level - level));
    ++ends[cell_of[i]];
  }
  std::int32_t start = 0;
  for (int cell = 0; cell < cells; ++cell) start += std::exchange(ends[cell], start);
  auto* unsorted = scratch.take<Site<T>>(count);
  std::copy_n(sites, count, unsorted);
  for (std::int64_t i = 0; i < count; ++i) sites[ends[cell_of[i]]++] = unsorted[i];
}

template <class T>
void sort_run(Site<T>* sites, std::int64_t count, T resolution, int depth, Workspace& workspace) {
  const Square<T> square = square_around(sites, count);
  if (2 * square.side <= resolution) return;

  int level = 1;
  while (level < max_level && (std::int64_t{4} << (2 * level)) < count) ++level;
  Scratch scratch(workspace);
  const int cells = 1 << (2 * level);
  auto* ends = scratch.take<std::int32_t>(cells);
  sort_into_cells(sites, count, square, level, ends, workspace);

  if (depth == max_depth || 2 * square.side <= resolution * static_cast<T>(1 << level)) return;
  std::int32_t begin = 0;
  for (int cell = 0; cell < cells; begin = ends[cell++]) {
    const std::int64_t size = ends[cell] - begin;
    if (size > few_sites) sort_run(sites + begin, size, resolution, depth + 1, workspace);
  }
}

}  // namespace

template <class T>
void spatial_sort(Site<T>* sites, std::int64_t count, T resolution, Workspace& workspace) {
  // The floor keeps the scale of a grid finite.
  if (count > few_sites) sort_run(sites, count, std::max(resolution, T{1e-20F}), 0, workspace);
}

template void spatial_sort(Site<float>*, std::int64_t, float, Workspace&);
template void spatial_sort(Site<double>*, std::int64_t, double, Workspace&);

}  // namespace yawbox::detail
