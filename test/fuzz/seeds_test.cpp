#include <filesystem>
#include <string>

#include "fuzz/targets.hpp"
#include "support/catch.hpp"
#include "support/workloads.hpp"
#include "yawbox/io/file.hpp"

namespace yawbox::test {
namespace {

TEST_CASE("each fuzz target takes its seeds, and keeps its promises when they are damaged") {
  Random random(1);
  for (const FuzzTarget& target : fuzz_targets()) {
    const std::string folder = YAWBOX_SOURCE_DIR "/test/fuzz/seeds/" + std::string(target.name);
    CAPTURE(folder);
    CHECK(!std::filesystem::is_empty(folder));
    CHECK(!target.accepts({"\0", 1}));
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      const std::string name = file.path().filename();
      const std::string seed = io::read_file(file.path());
      CAPTURE(name);
#ifndef YAWBOX_HAS_LZF
      if (name == "binary_compressed.pcd") continue;
#endif
#ifndef YAWBOX_HAS_JSON
      if (io::has_extension(name, ".json")) continue;
#endif
      CHECK(target.accepts(seed));
      const auto size = static_cast<std::int64_t>(seed.size());
      for (int trial = 0; trial < 30; ++trial) {
        std::string damaged = seed;
        const char byte = seed[random.below(size)];
        damaged[random.below(size)] = byte;
        if (trial % 3 == 0) damaged.resize(random.below(size));
        CHECK_NOTHROW(target.accepts(damaged));
      }
    }
  }
}

}  // namespace
}  // namespace yawbox::test
