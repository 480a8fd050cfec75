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
  Catch::Session session;
#ifndef YAWBOX_CATCH2_3
  // A filter that matches no case is a failure, as it always is in Catch2 3.
  session.configData().warnings = Catch::WarnAbout::NoTests;
#endif
  if (session.run(argc, argv) != 0) return 1;
  return skipped ? skip_status : 0;
}
