// A counting sort along a Hilbert curve over the bounds of a sample, repeated within each crowded
// cell. A far-away site therefore costs one more round at most, and not the order of the others.
// Sites that stand higher than they spread are first sorted into layers.

#include "core/spatial_sort.hpp"

#include <algorithm>
#include <array>

#include "core/radix_sort.hpp"
#include "core/scratch.hpp"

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

/// An upright box over a square, in halved coordinates so that differences cannot overflow.
template <class T>
struct Extent {
  T x, y, z, side, height;
};

/// Around every `step`-th site.
template <class T>
Extent<T> extent_of(const Site<T>* sites, std::int64_t count, std::int64_t step) {
  Site<T> low = sites[step / 2];
  Site<T> high = low;
  for (std::int64_t i = step / 2; i < count; i += step) {
    const Site<T>& site = sites[i];
    low = {std::min(low.x, site.x), std::min(low.y, site.y), 0, std::min(low.z, site.z)};
    high = {std::max(high.x, site.x), std::max(high.y, site.y), 0, std::max(high.z, site.z)};
  }
  return {low.x / 2, low.y / 2, low.z / 2, std::max(high.x / 2 - low.x / 2, high.y / 2 - low.y / 2),
          high.z / 2 - low.z / 2};
}

/// Cuts a range of one coordinate into equal steps, for as many sites at a time as fit sixteen
/// bytes. A site outside goes to the nearest step.
template <class T>
class Steps {
 public:
  static constexpr int width = 16 / sizeof(T);
  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from a dependent alias
  typedef T Values __attribute__((vector_size(16)));
  typedef std::int32_t Numbers __attribute__((vector_size(4 * width)));
  // NOLINTEND(modernize-use-using)

  Steps(T Site<T>::*coordinate, T start, T length, int count)
      : coordinate_(coordinate), start_(start), scale_(count / length), last_(count - 1) {}

  Numbers of(const Site<T>* sites) const {
    Values values;
    for (int k = 0; k < width; ++k) values[k] = sites[k].*coordinate_;
    values = (values / 2 - start_) * scale_;
    values = values > 0 ? values : 0;
    return __builtin_convertvector(values < last_ ? values : last_, Numbers);
  }

 private:
  T Site<T>::*coordinate_;
  T start_, scale_, last_;
};

template <class T>
class Sorter {
 public:
  Sorter(T resolution, T z_resolution, Workspace& workspace)
      : resolution_(std::max(resolution, T{finest_resolution})),
        z_resolution_(std::max(z_resolution, T{finest_resolution})),
        workspace_(workspace) {}

  void sort(Site<T>* sites, std::int64_t count, int depth) {
    Extent<T> extent = extent_of(sites, count, count / sample_size + 1);
    if (is_resolved(extent) && count >= sample_size) extent = extent_of(sites, count, 1);
    if (is_resolved(extent)) return;

    int level = 1;
    while (level < max_level && (sites_per_cell << (2 * level)) < count) ++level;
    int cells = 1 << (2 * level);
    Scratch scratch(workspace_);
    auto* ends = scratch.take<std::uint32_t>(cells);
    const T slenderness = (extent.height / z_resolution_) / (extent.side / resolution_);
    if (slenderness > 1) {
      // Layers half as high as they are wide, so that the next round goes by x and y.
      cells = static_cast<int>(std::min<T>(2 * slenderness, cells));
      const Steps<T> z(&Site<T>::z, extent.z, extent.height, cells);
      sort_into_cells(
          sites, count, ends, cells, [=](const Site<T>* some) { return z.of(some); },
          [](int layer) { return layer; });
    } else {
      const Steps<T> x(&Site<T>::x, extent.x, extent.side, max_side);
      const Steps<T> y(&Site<T>::y, extent.y, extent.side, max_side);
      sort_into_cells(
          sites, count, ends, cells,
          [=](const Site<T>* some) { return y.of(some) * max_side + x.of(some); },
          [=](int cell) { return hilbert_curve[cell] >> (2 * (max_level - level)); });
    }

    if (depth == max_depth) return;
    std::uint32_t begin = 0;
    for (int cell = 0; cell < cells; begin = ends[cell++]) {
      const std::int64_t size = ends[cell] - begin;
      if (size > few_sites) sort(sites + begin, size, depth + 1);
    }
  }

 private:
  bool is_resolved(const Extent<T>& extent) const {
    return 2 * extent.side <= resolution_ && 2 * extent.height <= z_resolution_;
  }

  /// Sorts by `place_of` each site's number, and leaves the end of each place's run in `ends`.
  template <class NumbersOf, class PlaceOf>
  void sort_into_cells(Site<T>* sites, std::int64_t count, std::uint32_t* ends, int cells,
                       NumbersOf numbers_of, PlaceOf place_of) {
    Scratch scratch(workspace_);
    constexpr int width = Steps<T>::width;
    auto* places = scratch.take<std::uint16_t>(count);
    for (std::int64_t i = 0; i < count; i += width) {
      const std::int64_t first = std::min(i, count - width);
      const auto numbers = numbers_of(sites + first);
      for (int k = 0; k < width; ++k) places[first + k] = place_of(numbers[k]);
    }

    std::fill_n(ends, cells, 0);
    for (std::int64_t i = 0; i < count; ++i) ++ends[places[i]];
    auto* unsorted = scratch.take<Site<T>>(count);
    std::copy_n(sites, count, unsorted);
    distribute(
        unsorted, count, [=](std::int64_t i) { return places[i]; }, ends, cells, sites);
  }

  T resolution_;
  T z_resolution_;
  Workspace& workspace_;
};

}  // namespace

template <class T>
void spatial_sort(Site<T>* sites, std::int64_t count, T resolution, Workspace& workspace,
                  T z_resolution) {
  if (count > few_sites) Sorter<T>(resolution, z_resolution, workspace).sort(sites, count, 0);
}

std::int64_t spatial_sort_bytes(std::int64_t count) {
  return (max_depth + 1) * room_for<std::uint32_t>(max_cells) + room_for<std::uint16_t>(count) +
         room_for<Site<double>>(count);
}

template void spatial_sort(Site<float>*, std::int64_t, float, Workspace&, float);
template void spatial_sort(Site<double>*, std::int64_t, double, Workspace&, double);

}  // namespace yawbox::detail
