// A .bin file does not record its layout, but its numbers show it: the values of one channel are
// alike, and unlike those of the next. None of this depends on the order of the points.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "io/points.hpp"

namespace yawbox::io::detail {
namespace {

using std::size_t;

constexpr size_t widest = 18;  // nuScenes' radar

template <class T>
T value_at(std::string_view bytes, size_t index) {
  return yawbox::detail::read<T>(bytes.data() + index * sizeof(T));
}

/// Indices from all over the file, in runs, so that every channel of any width is among them.
std::vector<size_t> sample_of(size_t count) {
  constexpr size_t runs = 16;
  constexpr size_t run_length = 256;
  std::vector<size_t> sample(std::min(count, runs * run_length));
  auto next = sample.begin();
  for (size_t run = 0; run < runs; ++run) {
    const size_t first = run * count / runs;
    const auto end =
        next + static_cast<std::ptrdiff_t>(std::min(run_length, (run + 1) * count / runs - first));
    std::iota(std::exchange(next, end), end, first);
  }
  return sample;
}

/// Read as a float, the low half of a double is mostly of a size that nothing measured has.
bool holds_doubles(std::string_view bytes) {
  const auto is_measured = [](double value) {
    constexpr double least = 1e-15;
    constexpr double most = 1e10;
    return value == 0 || !std::isfinite(value) ||
           (std::abs(value) > least && std::abs(value) < most);
  };
  size_t count = 0;
  size_t sound_doubles = 0;
  size_t odd_halves = 0;
  size_t zero_halves = 0;
  for (const size_t k : sample_of(bytes.size() / sizeof(double))) {
    const auto whole = value_at<double>(bytes, k);
    if (whole == 0) continue;
    ++count;
    sound_doubles += is_measured(whole) ? 1 : 0;
    odd_halves += is_measured(value_at<float>(bytes, 2 * k)) ? 0 : 1;
    zero_halves += value_at<std::uint32_t>(bytes, 2 * k) == 0 ? 1 : 0;
  }
  // One channel of three may be a time in nanoseconds. Round doubles have a low half of 0.
  constexpr size_t enough = 24;
  return count >= 3 && 3 * sound_doubles >= 2 * count &&
         (4 * odd_halves > count ||
          (zero_halves == count && sound_doubles == count && count >= enough));
}

/// Whether points mostly lie in the direction of the one before, as in a sensor's own order. Its
/// beams may then take turns, which looks like a wider point.
bool follows_a_sweep(std::string_view bytes, size_t width) {
  constexpr double most_turn = 0.05;  // radians from one firing to the next
  size_t pairs = 0;
  size_t aligned = 0;
  for (const size_t row : sample_of(bytes.size() / sizeof(float) / width)) {
    if (row == 0) continue;
    const auto at = [&](size_t point, size_t axis) -> double {
      return value_at<float>(bytes, point * width + axis);
    };
    const double along = at(row, 0) * at(row - 1, 0) + at(row, 1) * at(row - 1, 1);
    const double across = at(row, 0) * at(row - 1, 1) - at(row, 1) * at(row - 1, 0);
    if (!(std::abs(along) > 0)) continue;
    ++pairs;
    aligned += std::abs(across) < most_turn * along ? 1 : 0;
  }
  return 4 * aligned > 3 * pairs;
}

/// Of the product of `count` factors: first, first + 1 and so on.
double log2_rising(double first, int count) {
  if (count == 0) return 0;
  int sign = 0;  // std::lgamma would put it in a global
  return (::lgamma_r(first + count, &sign) - ::lgamma_r(first, &sign)) / std::log(2.0);
}

/// Sorts a file's floats into kinds, and counts the bits that it takes to tell each one's kind to
/// someone who knows its channel. The right width takes the fewest.
class Channels {
 public:
  explicit Channels(std::string_view bytes) {
    for (const size_t k : sample_of(bytes.size() / sizeof(float))) {
      const auto value = value_at<float>(bytes, k);
      if (!std::isfinite(value)) continue;  // a missing return says nothing of its channel
      sample_.push_back(k);
      kinds_.push_back(kind_of(value));
    }
  }

  /// For each channel.
  std::vector<double> bits(size_t width) const {
    // Each kind is expected as often as it has come so far. A new one is dear, so that a wider
    // point does not win by having more channels.
    constexpr double novelty = 0.1;
    std::vector<std::array<int, kind_count>> counts(width);
    for (size_t k = 0, channel = 0; k < sample_.size(); ++k) {
      const bool is_next = k > 0 && sample_[k] == sample_[k - 1] + 1 && channel + 1 < width;
      channel = is_next ? channel + 1 : sample_[k] % width;  // spares most of the divisions
      ++counts[channel][kinds_[k]];
    }
    std::vector<double> bits;
    for (const auto& channel : counts) {
      const int seen = std::accumulate(channel.begin(), channel.end(), 0);
      double sum = log2_rising(kind_count * novelty, seen);
      for (const int count : channel) sum -= log2_rising(novelty, count);
      bits.push_back(sum);
    }
    return bits;
  }

  /// Whether so many bits saved, on one of that many parts of the values, are beyond chance.
  bool is_plain(double saved, size_t parts) const {
    constexpr double least_bits = 8;          // odds of 256 to 1
    constexpr double least_per_value = 0.05;  // far above what a scan's own rhythms save
    return saved > least_bits + least_per_value * static_cast<double>(sample_.size()) /
                                    static_cast<double>(parts);
  }

 private:
  static constexpr int magnitudes = 10;
  static constexpr int kind_count = 4 * magnitudes + 1;

  /// By sign, size in powers of 4, and whether it is whole.
  static int kind_of(float value) {
    if (value == 0) return 0;
    constexpr int least_exponent = -6;
    const int exponent =
        static_cast<int>(yawbox::detail::read<std::uint32_t>(&value) >> 23 & 255) - 127;
    const int magnitude = std::clamp((exponent - least_exponent) / 2, 0, magnitudes - 1);
    return 1 + 4 * magnitude + (value < 0 ? 2 : 0) + (value == std::floor(value) ? 1 : 0);
  }

  std::vector<size_t> sample_;
  std::vector<int> kinds_;
};

/// How far most points reach along x, y and z, of those that start at the float `first` and then at
/// every `step`-th. Missing returns, of NaN or zeros, do not count. Nothing if all are missing.
std::optional<std::array<float, 3>> extent_of(std::string_view bytes, size_t first, size_t step) {
  std::array<std::vector<float>, 3> axes;
  for (size_t k = first; k < bytes.size() / sizeof(float); k += step) {
    const std::array point{value_at<float>(bytes, k), value_at<float>(bytes, k + 1),
                           value_at<float>(bytes, k + 2)};
    if (!std::isfinite(point[0] + point[1] + point[2]) || point == std::array<float, 3>{}) continue;
    for (const size_t axis : {0, 1, 2}) axes[axis].push_back(point[axis]);
  }
  if (axes[0].empty()) return std::nullopt;
  std::array<float, 3> extent{};
  for (const size_t axis : {0, 1, 2}) {
    std::vector<float>& values = axes[axis];
    const auto is_whole = [](float value) { return value == std::floor(value); };
    if (std::all_of(values.begin(), values.end(), is_whole)) continue;  // a ring or a class
    const auto ranked = [&](size_t rank) {
      std::nth_element(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(rank),
                       values.end());
      return values[rank];
    };
    const size_t outliers = values.size() / 20;
    extent[axis] = ranked(values.size() - 1 - outliers) - ranked(outliers);
  }
  return extent;
}

/// Whether a wide point is several narrow ones, as when returns or sensors take turns. Each of them
/// then spreads over the same scene, as other channels do not.
bool is_several_points(std::string_view bytes, size_t wide, size_t narrow) {
  constexpr float most_ratio = 4;   // of two sensors' reach
  constexpr float unit_extent = 2;  // of normals and colours
  const auto own = wide % narrow == 0 ? extent_of(bytes, 0, wide) : std::nullopt;
  if (!own) return false;
  for (size_t first = narrow; first < wide; first += narrow) {
    const auto other = extent_of(bytes, first, wide);
    if (!other || *std::max_element(other->begin(), other->end()) <= unit_extent) return false;
    for (const size_t axis : {0, 1, 2}) {
      const auto [least, most] = std::minmax((*own)[axis], (*other)[axis]);
      if (most > most_ratio * least) return false;
    }
  }
  return true;
}

std::optional<size_t> likelier_width(std::string_view bytes, size_t assumed) {
  const size_t floats = bytes.size() / sizeof(float);
  if (floats % assumed == 0 && follows_a_sweep(bytes, assumed)) return std::nullopt;
  const Channels channels(bytes);
  const std::vector<double> own = channels.bits(assumed);
  std::optional<size_t> best;
  double most_saved = 0;
  for (size_t width = 3; width <= widest; ++width) {
    if (width == assumed || floats % width != 0) continue;
    const std::vector<double> other = channels.bits(width);
    std::vector<double> saved = own;
    for (size_t k = 0; k < width; ++k) saved[k % assumed] -= other[k];
    const double total = std::accumulate(saved.begin(), saved.end(), 0.0);
    // Points that take turns may differ in one channel, as in a grid; further channels differ in
    // more.
    const auto differing = std::count_if(
        saved.begin(), saved.end(), [&](double bits) { return channels.is_plain(bits, assumed); });
    if (width % assumed == 0 && differing < 2) continue;
    if (!channels.is_plain(total, 1) || total <= most_saved) continue;
    best = width;
    most_saved = total;
  }
  return best && is_several_points(bytes, *best, assumed) ? std::nullopt : best;
}

}  // namespace

void check_scan_layout(std::string_view bytes, int width, const std::string& path,
                       const char* option) {
  const auto stating = [option](size_t floats) {
    return Error::mention(option, std::to_string(floats));
  };
  if (bytes.size() % sizeof(float) != 0) return;
  if (bytes.size() % sizeof(double) == 0 && holds_doubles(bytes)) {
    throw Error::bad_file(path, concat("its numbers look like float64, but a .bin scan holds "
                                       "float32; save it as float32 or as .npy, or give ",
                                       stating(width), " if they are float32"));
  }
  if (const auto other = likelier_width(bytes, width)) {
    throw Error::bad_file(
        path, concat("its numbers look like points of ", *other, " floats, not ", width, "; give ",
                     stating(*other), ", or ", stating(width), " to read it as it is"));
  }
}

}  // namespace yawbox::io::detail
