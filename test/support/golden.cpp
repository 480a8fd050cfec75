#include "support/golden.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/catch.hpp"
#include "yawbox/names.hpp"

namespace yawbox::test {

GoldenCase::GoldenCase(const std::string& path) {
  std::ifstream file(path);
  for (std::string name; file >> name;) {
    INFO("block " << name);
    std::string type;
    std::size_t axes = 0;
    file >> type >> axes;
    REQUIRE((file && (type == "f" || type == "i") && axes <= 8 && !has(name)));
    Block& block = blocks_[name];
    block.shape.resize(axes);
    std::int64_t size = 1;
    for (std::int64_t& extent : block.shape) {
      file >> extent;
      size *= extent;
    }
    const bool is_float_input = type == "f" && name.rfind("out_", 0) != 0;
    std::string word;
    for (std::int64_t i = 0; i < size && file >> word; ++i) {
      block.values.push_back(is_float_input ? std::stof(word) : std::stod(word));
      if (type == "i") block.integers.push_back(std::stoi(word));
    }
    REQUIRE(file);
  }
}

std::vector<std::string> GoldenCase::names() const {
  std::vector<std::string> all;
  for (const auto& entry : blocks_) all.push_back(entry.first);
  return all;
}

const GoldenCase::Block& GoldenCase::block(const std::string& name) const {
  if (!has(name)) FAIL("no block named " << name);
  read_.insert(name);
  return blocks_.at(name);
}

Table<double> GoldenCase::flatten(const std::string& name, std::size_t col_axes) const {
  const Block& source = block(name);
  const std::size_t axes = source.shape.size();
  Table<double> table(1, 1);
  for (std::size_t axis = 0; axis < axes; ++axis) {
    (axes > 1 && axis + col_axes >= axes ? table.cols : table.rows) *= source.shape[axis];
  }
  table.values = source.values;
  return table;
}

std::optional<View<const std::int32_t>> GoldenCase::ids(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  return block(name).integers;
}

void GoldenCase::expect_near(const std::string& name, const std::vector<double>& actual,
                             double tolerance) const {
  const std::vector<double>& expected = block(name).values;
  INFO("block " << name);
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::abs(actual[i] - expected[i]) <= tolerance * (1 + std::abs(expected[i]))) continue;
    FAIL("value " << i << " is " << actual[i] << ", off by " << actual[i] - expected[i]);
  }
}

std::string GoldenCase::unread() const {
  std::string missed;
  for (const std::string& name : names()) {
    if (read_.count(name) == 0) missed += name + ' ';
  }
  return missed;
}

void for_each_golden_file(const std::string& function,
                          const std::function<void(const GoldenCase&)>& body) {
  const char* replacement = std::getenv("YAWBOX_GOLDEN");
  const std::filesystem::path directory =
      replacement != nullptr ? replacement : YAWBOX_SOURCE_DIR "/test/data/golden";
  REQUIRE(!std::filesystem::is_empty(directory));
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    if (entry.path().filename().string().rfind(function + '.', 0) != 0) continue;
    ++files;
    INFO(entry.path());
    body(GoldenCase(entry.path()));
  }
  // Another directory need not cover every function.
  if (replacement == nullptr) CHECK(files > 0);
}

void for_each_golden(const std::string& function,
                     const std::function<void(const GoldenCase&, Workspace&)>& body) {
  for_each_golden_file(function, [&](const GoldenCase& golden) {
    for (Workspace& workspace : workspace_per_tier()) {
      INFO(name_of(workspace.tier()));
      body(golden, workspace);
    }
    CHECK_THAT(golden.unread(), Catch::Matchers::Equals(""));
  });
}

std::vector<Workspace> workspace_per_tier() {
  std::vector<Workspace> workspaces;
  for (const Tier tier : available_tiers()) workspaces.emplace_back().set_tier(tier);
  return workspaces;
}

}  // namespace yawbox::test
