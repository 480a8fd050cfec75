// Puts the frames of a drive in order, by their names or their clock.

#include <numeric>

#include "io/timeline.hpp"
#include "yawbox/io/frames.hpp"

namespace yawbox::io::detail {
namespace {

/// 1700000000_050 and the like. ROS writes nanoseconds without their leading zeros.
double stamp_in_two_parts(std::string_view text) {
  constexpr std::size_t seconds_size = 10;
  if (text.size() < seconds_size + 2 || is_digit(text[seconds_size]) ||
      !is_count(text.substr(seconds_size + 1)))
    return NAN;
  const std::string_view tail = text.substr(seconds_size + 1);
  const bool is_fraction = tail.size() % 3 == 0;
  if (!is_fraction && tail.size() < 7 && tail != "0") return NAN;
  const double ticks = std::pow(10.0, is_fraction ? static_cast<double>(tail.size()) : 9);
  return stamp_of(parse_number(text.substr(0, seconds_size)).value_or(0)) +
         parse_number(tail).value_or(NAN) / ticks;
}

/// The sizes of the starts and of the ends in which all names agree, without any part of a number.
using CommonEnds = std::pair<std::size_t, std::size_t>;

CommonEnds common_ends(const Moments& frames) {
  const std::string_view first = frames.front().own_name();
  std::size_t before = first.size();
  std::size_t after = first.size();
  for (const Moment& frame : frames) {
    const std::string_view name = frame.own_name();
    before = std::min<std::size_t>(
        before,
        std::mismatch(first.begin(), first.end(), name.begin(), name.end()).first - first.begin());
    after = std::min<std::size_t>(
        after, std::mismatch(first.rbegin(), first.rend(), name.rbegin(), name.rend()).first -
                   first.rbegin());
  }
  const auto is_within_number = [&](std::size_t at) {
    return is_digit(first[at]) || (first[at] == '.' && at > 0 && is_digit(first[at - 1]) &&
                                   at + 1 < first.size() && is_digit(first[at + 1]));
  };
  while (before > 0 && is_within_number(before - 1)) --before;
  while (after > 0 && is_within_number(first.size() - after)) --after;
  return {before, after};
}

/// Such programs also write 1700000000.5000000 for 5 ms. It shows in decimals that have up to nine
/// digits, and never start with a zero.
void mend_unpadded_nanoseconds(Moments& frames, std::size_t after) {
  const auto decimals = [after](const Moment& frame) {
    const std::string_view text = frame.own_name().substr(0, frame.own_name().size() - after);
    const std::size_t start = last_number_start(text);
    return start > 0 && text[start - 1] == '.' ? text.substr(start) : std::string_view();
  };
  std::size_t most_digits = 0;
  for (const Moment& frame : frames) {
    const std::string_view digits = decimals(frame);
    if (digits.empty() || (digits.size() > 1 && digits.front() == '0')) return;
    most_digits = std::max(most_digits, digits.size());
  }
  if (most_digits != 9) return;
  for (Moment& frame : frames) {
    if (const std::string_view digits = decimals(frame); digits.size() < most_digits)
      frame.number = std::floor(frame.number) + parse_number(digits).value_or(0) / 1e9;
  }
}

/// Whether the names differ in their digits alone, as dates do and tokens do not.
bool are_counted(const Moments& frames) {
  return std::all_of(frames.begin(), frames.end(),
                     [first = without_digits(frames.front().name)](const Moment& frame) {
                       return without_digits(frame.name) == first;
                     });
}

/// Whether a clock cannot tell most frames apart: it stands still, or has only whole seconds.
bool is_too_coarse(const Moments& frames) {
  std::vector<double> stamps;
  for (const Moment& frame : frames) {
    if (!std::isnan(frame.stamp)) stamps.push_back(frame.stamp);
  }
  const std::size_t count = stamps.size();
  std::sort(stamps.begin(), stamps.end());
  stamps.erase(std::unique(stamps.begin(), stamps.end()), stamps.end());
  const bool are_whole = std::all_of(stamps.begin(), stamps.end(),
                                     [](double stamp) { return stamp == std::floor(stamp); });
  return count > 2 && (stamps.size() == 1 || (are_whole && 2 * stamps.size() <= count));
}

}  // namespace

double median_step(const Moments& frames, double Moment::*value) {
  std::vector<double> values(frames.size());
  std::transform(frames.begin(), frames.end(), values.begin(),
                 [value](const Moment& frame) { return frame.*value; });
  std::sort(values.begin(), values.end());
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  return median_of({values.begin() + 1, values.end()});
}

void number_frames(Drive& drive) {
  Moments& frames = drive.frames;
  const auto take = [&](std::size_t before, std::size_t after, double (*read)(std::string_view)) {
    const bool has_all = std::all_of(frames.begin(), frames.end(), [&](Moment& frame) {
      const std::string_view name = frame.own_name();
      frame.number = before + after < name.size()
                         ? read(name.substr(before, name.size() - before - after))
                         : NAN;
      return std::isfinite(frame.number);
    });
    for (Moment& frame : frames) frame.number = has_all ? frame.number : NAN;
    return has_all;
  };
  // A count that only looks like a timestamp would have frames come faster than any sensor's.
  const auto ticks = [&] {
    constexpr double shortest_period = 0.002;
    const double first = frames.front().number;
    return !std::isnan(stamp_of(first)) &&
           !(median_step(frames, &Moment::number) * stamp_of(first) / first < shortest_period);
  };
  const auto plain = [](std::string_view text) { return parse_number(text).value_or(NAN); };
  drive.is_numbered = take(0, 0, plain);
  const auto [before, after] = drive.is_numbered ? CommonEnds() : common_ends(frames);
  if (!drive.is_numbered) {
    // With their mark. They may not change in a short drive.
    constexpr std::size_t seconds_size = 11;
    const bool has_parts =
        take(before, after, stamp_in_two_parts) ||
        (before >= seconds_size && take(before - seconds_size, after, stamp_in_two_parts));
    if (!has_parts || !ticks()) take(before, after, plain);
  }
  drive.names_tick = ticks();
  if (drive.names_tick) mend_unpadded_nanoseconds(frames, after);
}

bool read_clock(Moments& frames, const Clock& clock) {
  if (clock.column() == nullptr) return false;
  for (Moment& frame : frames)
    frame.stamp = frame.rows.empty() ? NAN : clock.time(frame.rows.front());
  if (!is_too_coarse(frames)) return true;
  for (Moment& frame : frames) frame.stamp = NAN;
  return false;
}

bool order_frames(Drive& drive) {
  Moments& frames = drive.frames;
  bool has_order = true;
  // Numbered frames go by their numbers, so that a clock that runs backwards shows.
  if (!drive.is_numbered && all_have(frames, &Moment::stamp)) {
    sort_by(frames, &Moment::stamp);
  } else if (all_have(frames, &Moment::number)) {
    sort_by(frames, &Moment::number);
  } else if ((has_order = are_counted(frames))) {
    std::sort(frames.begin(), frames.end(),
              [](const Moment& a, const Moment& b) { return frame_precedes(a.name, b.name); });
  }
  for (std::size_t k = 0; k < frames.size(); ++k) frames[k].place = static_cast<double>(k);
  return has_order;
}

void fill_gaps(Drive& drive) {
  constexpr int most_frames = 32;  // of a gap; after that no track is still reported
  Moments& frames = drive.frames;
  if (!drive.is_numbered || drive.names_tick || frames.back().number >= 0x1p53) return;
  const std::size_t count = frames.size();
  double step = NAN;
  for (std::size_t k = 1; k < count; ++k) {
    const double gap = frames[k].number - frames[k - 1].number;
    if (k > 1 && gap == frames[k - 1].number - frames[k - 2].number) step = gap;
    if (!(step >= 1 && std::fmod(gap, step) == 0 && is_count(frames[k - 1].own_name()))) continue;
    for (int skipped = 1; skipped * step < gap && skipped <= most_frames; ++skipped) {
      const Moment& last = frames[k - 1];
      const double number = last.number + skipped * step;
      std::string digits = std::to_string(std::llround(number));
      digits.insert(0, std::max(last.own_name().size(), digits.size()) - digits.size(), '0');
      frames.push_back({{{}, 0, {}, last.name.substr(0, last.name_start) + digits, last.drive},
                        last.name_start,
                        number});
    }
  }
  sort_by(frames, &Moment::number);
}

}  // namespace yawbox::io::detail
