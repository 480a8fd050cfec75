#pragma once

// Reads the cases of test/data/golden, whose README gives the format.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "support/table.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::test {

/// One file. Asking for a block that it lacks fails the test.
class GoldenCase {
 public:
  explicit GoldenCase(const std::string& path);

  bool has(const std::string& name) const { return blocks_.count(name) != 0; }
  std::vector<std::string> names() const;
  const std::vector<std::int64_t>& shape(const std::string& name) const {
    return block(name).shape;
  }

  /// A block whose last `col_axes` axes form the columns; one with no more axes is a column.
  template <class T>
  Table<T> table(const std::string& name, std::size_t col_axes = 1) const {
    return Table<T>(flatten(name, col_axes));
  }
  template <class T>
  std::vector<T> list(const std::string& name) const {
    return table<T>(name).values;
  }
  template <class T>
  T value(const std::string& name) const {
    return static_cast<T>(block(name).values.at(0));
  }
  template <class T>
  T value_or(const std::string& name, T otherwise) const {
    return has(name) ? value<T>(name) : otherwise;
  }
  /// A view, which lasts as long as the case, of an integer block if there is one.
  std::optional<View<const std::int32_t>> ids(const std::string& name) const;

  /// Checks a result: integers exactly, reals within the tolerance for their type.
  template <class T>
  void expect(const std::string& name, const std::vector<T>& actual) const {
    const double tolerance = std::is_integral_v<T> ? 0 : sizeof(T) == sizeof(float) ? 1e-5 : 1e-9;
    expect_near(name, {actual.begin(), actual.end()}, tolerance);
  }

  /// The blocks that nothing has asked for.
  std::string unread() const;

 private:
  struct Block {
    std::vector<std::int64_t> shape;
    std::vector<double> values;
    std::vector<std::int32_t> integers;
  };

  const Block& block(const std::string& name) const;
  Table<double> flatten(const std::string& name, std::size_t col_axes) const;
  void expect_near(const std::string& name, const std::vector<double>& actual,
                   double tolerance) const;

  std::map<std::string, Block> blocks_;
  mutable std::set<std::string> read_;
};

void for_each_golden_file(const std::string& function,
                          const std::function<void(const GoldenCase&)>& body);

/// Runs `body` on every file of `function`, on every tier. A file with a block that `body` does not
/// read is one that it does not understand, and fails.
void for_each_golden(const std::string& function,
                     const std::function<void(const GoldenCase&, Workspace&)>& body);

/// A workspace for each tier that this machine has.
std::vector<Workspace> workspace_per_tier();

}  // namespace yawbox::test
