// Much of the checking here is the sanitizers'.

#include <limits>

#include "support/catch.hpp"
#include "support/trial.hpp"
#include "yawbox/column.hpp"

namespace yawbox::test {
namespace {

Workspace workspace_for(std::uint64_t seed) {
  const std::vector<Tier> tiers = available_tiers();
  Workspace workspace;
  workspace.set_tier(tiers[Random(seed).bits() % tiers.size()]);
  return workspace;
}

/// An `Error` is the right answer to a bad option; any other exception is not.
void run_or_refuse(const Exercise& exercise, Trial& trial) {
  CHECK_NOTHROW(error_of([&] { exercise.run(trial); }));
}

TEST_CASE("hostile rows are no error, and have no effect on other rows") {
  for (const auto& exercise : exercises()) {
    for (std::uint64_t seed = 0; seed < 33; ++seed) {
      CAPTURE(exercise.name, seed);
      Workspace workspace = workspace_for(seed);
      Trial clean{workspace, seed};
      exercise.run(clean);
      for (const double share : {0.03, 0.3, 1.0}) {
        CAPTURE(share);
        Trial spoilt{workspace, seed, share};
        CHECK(error_of([&] { exercise.run(spoilt); }) == "no error");
        CHECK(same_bits(spoilt.spared, clean.spared));
      }
    }
  }
}

TEST_CASE("each hostile value of each option is taken or refused, and the workspace survives") {
  Random variants(1);
  for (const auto& exercise : exercises()) {
    Workspace workspace = workspace_for(variants.bits());
    Trial before{workspace, 0};
    exercise.run(before);
    for (int option = 0; option < before.options_seen; ++option) {
      for (int value = 0; value < Trial::hostile_values; ++value) {
        Trial trial{workspace, variants.bits() % 1000, 0, 0, option, value};
        CAPTURE(exercise.name, trial.seed, option, value);
        run_or_refuse(exercise, trial);
      }
    }
    CAPTURE(exercise.name);
    Trial after{workspace, 0};
    exercise.run(after);
    CHECK(same_bits(after.spared, before.spared));
    CHECK(same_bits(after.others, before.others));
  }
}

TEST_CASE("hostile rows and several hostile options at once are taken or refused") {
  for (const auto& exercise : exercises()) {
    for (std::uint64_t seed = 0; seed < 70; ++seed) {
      CAPTURE(exercise.name, seed);
      Workspace workspace = workspace_for(seed);
      Trial trial{workspace, seed, 0.2, 0.15};
      run_or_refuse(exercise, trial);
    }
  }
}

TEST_CASE("hostile sizes are refused before anything is allocated") {
  using Int64 = std::numeric_limits<std::int64_t>;
  Workspace workspace;
  for (const std::int64_t size : {Int64::min(), std::int64_t{-1}, Int64::max()}) {
    CAPTURE(size);
    CHECK_THROWS_AS(workspace.reserve({size, 0, 0}), Error);
    CHECK_THROWS_AS(workspace.reserve({0, size, 0}), Error);
    CHECK_THROWS_AS(workspace.reserve({0, 0, size}), Error);
    CHECK_THROWS_AS(Column(ValueType::float64, size), Error);
    CHECK_THROWS_AS(Column(ValueType::float64, 1, size), Error);
    Column column(ValueType::float64, 1);
    CHECK_THROWS_AS(column.reserve(size), Error);
    CHECK_THROWS_AS(column.append(Column(column), size, 1), Error);
    CHECK_THROWS_AS(column.append(Column(column), 1, size), Error);
  }
  CHECK(workspace.capacity() == 0);
}

}  // namespace
}  // namespace yawbox::test
