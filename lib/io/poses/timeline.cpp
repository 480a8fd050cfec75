// Puts the frames of a box table in the order of time, each with its pose.

#include <algorithm>
#include <cmath>

#include "io/text/lines.hpp"
#include "io/text/rows.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/pose_table.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
namespace {

using Names = std::vector<std::string>;
using Numbers = std::vector<double>;

/// That of most spinning LiDARs.
constexpr double usual_rate = 10;

/// Nothing unless every frame is a number.
std::optional<Numbers> numbers_of(const Names& frames) {
  Numbers numbers;
  for (const std::string& frame : frames) {
    const std::optional<double> number = parse_number(frame);
    if (!number || !std::isfinite(*number)) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

/// Each frame's row of the poses.
std::vector<std::size_t> pose_rows(const Names& frames, const std::optional<Numbers>& numbers,
                                   const PoseTable& poses) {
  const std::size_t count = poses.poses.size();
  auto known = Categories::for_frames();
  if (poses.frames) {
    known.ids(*poses.frames);
  } else if (numbers) {
    for (std::size_t row = 0; row < count; ++row) known.id(std::to_string(row));
  } else if (frames.size() == count) {
    for (const std::string& frame : frames) known.id(frame);
  } else {
    throw Error(poses.name + ": has " + std::to_string(count) + " poses, but the boxes have " +
                std::to_string(frames.size()) +
                " frames with names; give the poses as a table with a frame column");
  }
  std::vector<std::size_t> rows;
  for (const std::string& frame : frames) {
    rows.push_back(known.id(frame));
    if (rows.back() < count) continue;
    throw Error(
        poses.name + ": has no pose for frame " + quote(frame) +
        (poses.frames ? "" : "; its " + std::to_string(count) + " are for the frames from 0"));
  }
  return rows;
}

}  // namespace

std::vector<TimedFrame> frames_in_time(const BoxTable& boxes, const std::string& name,
                                       const PoseTable* poses, std::optional<double> rate) {
  if (rate && !(*rate > 0 && std::isfinite(*rate)))
    throw Error("frames_in_time: rate must be above 0");
  detail::Rows("frames_in_time", boxes.size()).check(boxes.columns);
  if (poses != nullptr) {
    const detail::Rows pose_count("frames_in_time", static_cast<std::int64_t>(poses->poses.size()));
    if (poses->frames) pose_count.check({*poses->frames});
    if (poses->times) pose_count.check("poses.times", *poses->times, 1);
  }
  if (boxes.size() == 0) return {};
  if (boxes.frames() == nullptr) throw Error(name + ": has no frame column");

  auto categories = Categories::for_frames();
  const std::vector<std::int32_t> ids = categories.ids(*boxes.frames());
  const Names& names = categories.names();
  std::vector<TimedFrame> frames(names.size());
  for (std::size_t row = 0; row < ids.size(); ++row) {
    frames[ids[row]].rows.push_back(static_cast<std::int32_t>(row));
  }

  const std::optional<Numbers> numbers = numbers_of(names);
  const auto rows =
      poses != nullptr ? pose_rows(names, numbers, *poses) : std::vector<std::size_t>();
  const TextColumn* const times = find_column(boxes.columns, "time");
  for (std::size_t k = 0; k < frames.size(); ++k) {
    TimedFrame& frame = frames[k];
    if (poses != nullptr) frame.pose = poses->poses[rows[k]];
    if (!rate && times != nullptr) {
      const std::string_view text = (*times)[frame.rows.front()];
      frame.time = parse_number(text).value_or(NAN);
      if (!std::isfinite(frame.time)) {
        throw Error(name + ": frame " + quote(names[k]) + ": " +
                    detail::number_problem("time", text));
      }
    } else if (!rate && poses != nullptr && poses->times) {
      frame.time = (*poses->times)[rows[k]];
    } else {
      const double number =
          numbers ? (*numbers)[k] : static_cast<double>(poses != nullptr ? rows[k] : k);
      if (!rate && number != std::floor(number)) {
        throw Error(name + ": frame " + quote(names[k]) +
                    " is no whole number; if the frames are times in seconds, give --rate 1");
      }
      frame.time = number / rate.value_or(usual_rate);
      if (!std::isfinite(frame.time))
        throw Error(name + ": frame " + quote(names[k]) + " is too late for that rate");
    }
  }

  // Numbered frames go by their numbers, so that a clock that runs backwards shows.
  const auto place = [&](const TimedFrame& frame) {
    return numbers ? (*numbers)[ids[frame.rows.front()]] : frame.time;
  };
  std::stable_sort(frames.begin(), frames.end(),
                   [&](const TimedFrame& a, const TimedFrame& b) { return place(a) < place(b); });
  for (std::size_t k = 1; k < frames.size(); ++k) {
    if (frames[k].time > frames[k - 1].time) continue;
    const auto describe = [&](const TimedFrame& frame) {
      return "frame " + quote(names[ids[frame.rows.front()]]) + " is at " +
             Digits(frame.time).string() + " s";
    };
    throw Error(name + ": time must rise, but " + describe(frames[k - 1]) + " and " +
                describe(frames[k]));
  }
  return frames;
}

}  // namespace yawbox::io
