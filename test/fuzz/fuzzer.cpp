// libFuzzer's entry point, for the target that the environment variable YAWBOX_FUZZ names.

#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "fuzz/targets.hpp"

namespace {

const yawbox::test::FuzzTarget& chosen_target() {
  const char* const name = std::getenv("YAWBOX_FUZZ");
  for (const auto& target : yawbox::test::fuzz_targets()) {
    if (name != nullptr && target.name == name) return target;
  }
  throw std::invalid_argument("YAWBOX_FUZZ must name a folder of test/fuzz/seeds");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto& target = chosen_target();
  target.accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
