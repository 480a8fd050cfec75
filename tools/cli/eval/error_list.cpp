#include "cli/eval/error_list.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "cli/progress.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/io/table.hpp"

namespace yawbox::tools {
namespace {

struct Entry {
  const Mistake* mistake;
  double score;
};

/// The worst frame first. Each has its misses, and then its false alarms from the highest score
/// down.
std::vector<std::vector<Entry>> by_frame(const std::vector<Mistake>& mistakes,
                                         const std::function<ErrorBox(const Mistake&)>& describe) {
  std::vector<std::vector<Entry>> frames;
  std::unordered_map<std::string_view, std::size_t> positions;
  for (const Mistake& mistake : mistakes) {
    const ErrorBox box = describe(mistake);
    const auto [entry, is_new] = positions.try_emplace(box.frame, frames.size());
    if (is_new) frames.emplace_back();
    frames[entry->second].push_back({&mistake, mistake.is_miss ? HUGE_VAL : box.score});
  }
  for (std::vector<Entry>& entries : frames) {
    std::stable_sort(entries.begin(), entries.end(),
                     [](const Entry& a, const Entry& b) { return a.score > b.score; });
  }
  std::stable_sort(frames.begin(), frames.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  return frames;
}

}  // namespace

void ErrorList::write_header(const Columns& columns) {
  io::CsvWriter csv(output_);
  // A miss has no score, and a column named `score` could not be left empty.
  for (const char* name : {"frame", "frame_errors", "error", "label", "confidence", columns.closest,
                           "row", "x", "y", "z", "dx", "dy", "dz", "yaw"}) {
    csv.text(name);
  }
  if (columns.further != nullptr) csv.text(columns.further);
  if (set_) csv.text("results");
  csv.end_row();
}

void ErrorList::add(const std::vector<Mistake>& mistakes, const Columns& columns,
                    const std::function<ErrorBox(const Mistake&)>& describe) {
  if (!std::exchange(has_header_, true)) write_header(columns);
  io::CsvWriter csv(output_);
  const auto write_if_finite = [&](double value) -> io::CsvWriter& {
    return std::isfinite(value) ? csv.number(value) : csv.text("");
  };
  Progress progress("listing errors");
  std::int64_t done = 0;
  for (const std::vector<Entry>& entries : by_frame(mistakes, describe)) {
    const auto count = static_cast<std::int64_t>(entries.size());
    for (const auto [mistake, score] : entries) {
      const ErrorBox own = describe(*mistake);
      csv.text(own.frame).integer(count).text(mistake->is_miss ? "miss" : "false_alarm");
      csv.text(own.label);
      write_if_finite(score);
      write_if_finite(mistake->closest).integer(own.row);
      const auto [x, y, z, dx, dy, dz, yaw] = own.box;
      for (const double value : {x, y, z, dx, dy, dz, std::remainder(yaw, 2 * pi)})
        csv.number(value);
      if (columns.further != nullptr) csv.text(own.further);
      if (set_) csv.text(*set_);
      csv.end_row();
    }
    progress.update(done += count, static_cast<std::int64_t>(mistakes.size()));
  }
}

}  // namespace yawbox::tools
