// Finding, averaging and comparing the scores of reports.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "yawbox/detail/ascii.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/error.hpp"
#include "yawbox/report.hpp"

namespace yawbox {
namespace {

/// With an interval if there are resamples in which both have a value.
Difference difference_of(const Score& own, const Score& first, bool is_paired) {
  std::vector<double> all;
  for (std::size_t k = 0; is_paired && k < own.resampled.size() && k < first.resampled.size();
       ++k) {
    const double difference = own.resampled[k] - first.resampled[k];
    if (!std::isnan(difference)) all.push_back(difference);
  }
  std::sort(all.begin(), all.end());
  const double value = own.value - first.value;
  if (all.empty() || std::isnan(value)) return {own.name, value, NAN, NAN};
  const std::size_t tail = all.size() / 40;
  return {own.name, value, all[tail], all[all.size() - 1 - tail]};
}

}  // namespace

const Score* Report::find(std::string_view name) const {
  for (const Score& score : scores) {
    if (equal_ignoring_case(score.name, name)) return &score;
  }
  return nullptr;
}

double Report::at(std::string_view name) const {
  if (const Score* const score = find(name)) return score->value;
  throw Error(detail::concat("Report::at: no score is named \"", name, '"'));
}

Score mean_score(std::string name, const std::vector<Score>& scores) {
  const auto mean = [&](const auto& value_of) {
    double sum = 0, count = 0;
    for (const Score& score : scores) {
      if (std::isnan(value_of(score))) continue;
      sum += value_of(score);
      ++count;
    }
    return count > 0 ? sum / count : NAN;
  };
  Score result{std::move(name), mean([](const Score& own) { return own.value; })};
  for (const Score& own : scores)
    result.resampled.resize(std::max(result.resampled.size(), own.resampled.size()));
  for (std::size_t k = 0; k < result.resampled.size(); ++k) {
    result.resampled[k] =
        mean([k](const Score& own) { return k < own.resampled.size() ? own.resampled[k] : NAN; });
  }
  return result;
}

void compare_reports(std::vector<Report>& reports) {
  if (reports.size() < 2) return;
  const Report& first = reports.front();
  constexpr std::int64_t few_units = 20;  // with fewer, a bootstrap's 95% are about 90% or less
  if (first.resampling.count > 0 && first.resampling.units < few_units) {
    const std::string note = "with only " +
                             detail::counted(first.resampling.units, first.resampled_unit) +
                             " to draw from, the intervals are too narrow";
    for (Report& own : reports) {
      if (std::count(own.notes.begin(), own.notes.end(), note) == 0) own.notes.push_back(note);
    }
  }
  std::map<std::string_view, const Score*> by_name;
  for (const Score& score : first.scores) by_name.emplace(score.name, &score);
  const Score absent{"", NAN};
  for (auto own = reports.begin() + 1; own != reports.end(); ++own) {
    const bool is_paired = own->resampling.units == first.resampling.units &&
                           own->resampling.seed == first.resampling.seed;
    own->differences.clear();
    for (const Score& score : own->scores) {
      const auto twin = by_name.find(score.name);
      own->differences.push_back(
          difference_of(score, twin != by_name.end() ? *twin->second : absent, is_paired));
    }
  }
}

}  // namespace yawbox
