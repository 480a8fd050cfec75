#pragma once

// One call of every public function, on inputs that a test may spoil.

#include <cmath>
#include <cstdint>
#include <iterator>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "support/workloads.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::test {

/// Hands inputs to an exercise, and collects its results. Rows take turns in three groups, which
/// also serve as scenes and clusters. Only the rows of one group are ever spoilt.
struct Trial {
  static constexpr int groups = 3;
  static constexpr int hostile_values = 2 * (3 + std::size(hostile_magnitudes));
  static bool is_spared(std::int64_t row) { return row % groups != 1; }

  /// The values of `spoil`, and the extremes of `T`.
  template <class T>
  static T hostile(int index) {
    if constexpr (std::is_enum_v<T>) {
      return static_cast<T>(hostile<int>(index));
    } else if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      const T values[] = {Limits::min(), Limits::max(), static_cast<T>(-1), 0};
      return values[index % 4];
    } else {
      using Limits = std::numeric_limits<T>;
      const T extremes[] = {Limits::max(), std::sqrt(Limits::max()), Limits::denorm_min()};
      const int kind = index / 2;
      const T size = kind < 3 ? extremes[kind] : hostile_magnitudes[kind - 3];
      return index % 2 == 0 ? size : -size;
    }
  }

  template <class T>
  T option(T usual) {
    if (options_seen++ == bad_option) return hostile<T>(bad_value);
    return random.uniform() < option_share ? hostile<T>(random.below(hostile_values)) : usual;
  }

  template <class T>
  Table<T> data(const Table<float>& clean) {
    Table<T> table(clean);
    for (std::int64_t i = 0; i < table.rows * table.cols; ++i) {
      if (is_spared(i / table.cols) || random.uniform() >= data_share) continue;
      table.values[i] = hostile<T>(random.below(hostile_values));
    }
    return table;
  }

  /// A result that the spoilt rows must not change, and one that they may.
  void keep(double value) { spared.push_back(value); }
  void note(double value) { others.push_back(value); }

  template <class T>
  void note_all(const std::vector<T>& values) {
    others.insert(others.end(), values.begin(), values.end());
  }
  /// A result with a row for each row of the input and, if `is_pairwise`, a column too.
  template <class T>
  void keep_rows(const Table<T>& table, bool is_pairwise = false) {
    for (std::int64_t i = 0; i < table.rows * table.cols; ++i) {
      const bool is_kept = is_spared(i / table.cols) && (!is_pairwise || is_spared(i % table.cols));
      (is_kept ? spared : others).push_back(table.values[i]);
    }
  }

  Workspace& workspace;
  std::uint64_t seed;
  double data_share = 0;
  double option_share = 0;
  /// The option, in order of use, that gets `hostile(bad_value)`.
  int bad_option = -1;
  int bad_value = 0;

  Random random{seed};
  int options_seen = 0;
  std::vector<double> spared{};
  std::vector<double> others{};
};

struct Exercise {
  std::string name;
  void (*run)(Trial&);
};

std::vector<Exercise> exercises();

}  // namespace yawbox::test
