// A counting sort along a Hilbert curve over the bounds of a sample, repeated within each crowded
// cell. A far-away site therefore costs one more round at most, and not the order of the others.

#include "core/spatial_sort.hpp"

#include <algorithm>
#include <array>

#include "core/counting_sort.hpp"
#include "core/scratch.hpp"
#include "yawbox/geometry/number.hpp"

namespace yawbox::detail {
namespace {

/// A round has at most 64 x 64 cells, whose counters fit the first-level cache.
constexpr int max_level = 6;
constexpr int max_side = 1 << max_level;
constexpr int max_cells = max_side * max_side;
/// A round aims at no more sites than this in a cell.
constexpr std::int64_t sites_per_cell = 4;
/// So few sites fill only a handful of a tree's blocks, and do not repay a round.
constexpr std::int64_t few_sites = 96;
/// Enough sites to find the bulk of them, and few enough to miss most outliers.
constexpr std::int64_t sample_size = 128;
/// Bounds the time and the scratch, should every round split off only a few sites.
constexpr int max_depth = 16;
/// Keeps the scale of a grid finite.
constexpr float finest_resolution = 1e-20F;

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

/// Around every `step`-th site.
template <class T>
Square<T> square_around(const Site<T>* sites, std::int64_t count, std::int64_t step) {
  Site<T> low = sites[step / 2];
  Site<T> high = low;
  for (std::int64_t i = step / 2; i < count; i += step) {
    low = {std::min(low.x, sites[i].x), std::min(low.y, sites[i].y), 0};
    high = {std::max(high.x, sites[i].x), std::max(high.y, sites[i].y), 0};
  }
  return {low.x / 2, low.y / 2, std::max(high.x / 2 - low.x / 2, high.y / 2 - low.y / 2)};
}

/// Sorts into the cells of `square`, and leaves the end of each cell's run in `ends`. A site
/// outside goes to the nearest cell.
template <class T>
void sort_into_cells(Site<T>* sites, std::int64_t count, Square<T> square, int level,
                     std::uint32_t* ends, Workspace& workspace) {
  Scratch scratch(workspace);
  const T scale = max_side / square.side;
  const auto step_of = [=](T coordinate, T start) {
    return static_cast<int>(geometry::clamp<T>((coordinate / 2 - start) * scale, 0, max_side - 1));
  };
  auto* cell_of = scratch.take<std::uint16_t>(count);
  // The look-up keeps GCC from vectorising this. It would multiply the indices along with the
  // coordinates, and as floats they are subnormal, which is several times slower.
  for (std::int64_t i = 0; i < count; ++i) {
    const int cell = step_of(sites[i].y, square.y) * max_side + step_of(sites[i].x, square.x);
    cell_of[i] = hilbert_curve[cell] >> (2 * (max_level - level));
  }

  const int cells = 1 << (2 * level);
  std::fill_n(ends, cells, 0);
  for (std::int64_t i = 0; i < count; ++i) ++ends[cell_of[i]];
  auto* unsorted = scratch.take<Site<T>>(count);
  std::copy_n(sites, count, unsorted);
  distribute(
      unsorted, count, [=](std::int64_t i) { return cell_of[i]; }, ends, cells, sites);
}

template <class T>
void sort_run(Site<T>* sites, std::int64_t count, T resolution, int depth, Workspace& workspace) {
  Square<T> square = square_around(sites, count, count / sample_size + 1);
  if (2 * square.side <= resolution && count >= sample_size)
    square = square_around(sites, count, 1);
  if (2 * square.side <= resolution) return;

  int level = 1;
  while (level < max_level && (sites_per_cell << (2 * level)) < count) ++level;
  Scratch scratch(workspace);
  const int cells = 1 << (2 * level);
  auto* ends = scratch.take<std::uint32_t>(cells);
  sort_into_cells(sites, count, square, level, ends, workspace);

  if (depth == max_depth) return;
  std::uint32_t begin = 0;
  for (int cell = 0; cell < cells; begin = ends[cell++]) {
    const std::int64_t size = ends[cell] - begin;
    if (size > few_sites) sort_run(sites + begin, size, resolution, depth + 1, workspace);
  }
}

}  // namespace

template <class T>
void spatial_sort(Site<T>* sites, std::int64_t count, T resolution, Workspace& workspace) {
  if (count > few_sites)
    sort_run(sites, count, std::max(resolution, T{finest_resolution}), 0, workspace);
}

std::int64_t spatial_sort_bytes(std::int64_t count) {
  return (max_depth + 1) * room_for<std::uint32_t>(max_cells) + room_for<std::uint16_t>(count) +
         room_for<Site<double>>(count);
}

template void spatial_sort(Site<float>*, std::int64_t, float, Workspace&);
template void spatial_sort(Site<double>*, std::int64_t, double, Workspace&);

}  // namespace yawbox::detail
