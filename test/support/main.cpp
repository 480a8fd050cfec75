#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

#include <iostream>

namespace {
bool skipped = false;
}

void yawbox::test::skip(const std::string& reason) {
  std::cout << "skipped: " << reason << '\n';
  skipped = true;
}

int main(int argc, char** argv) {
  constexpr int skip_status = 77;
  if (Catch::Session().run(argc, argv) != 0) return 1;
  return skipped ? skip_status : 0;
}
