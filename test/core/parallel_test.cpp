#include "core/parallel.hpp"

#include <atomic>
#include <chrono>
#include <thread>

#include "support/catch.hpp"

namespace yawbox::test {

TEST_CASE("After a call has waited for its team, the caller works alone for a while") {
  if (!has_threads()) return skip("built without OpenMP");
  using namespace std::chrono_literals;
  Workspace workspace;
  workspace.set_threads(2);
  std::atomic<int> by_others = 0;
  std::atomic<std::int64_t> done = 0;
  const auto run = [&](const auto& work) {
    by_others = 0;
    done = 0;
    detail::parallel_for(workspace, 101, 1, [&](std::int64_t begin, std::int64_t end, int member) {
      by_others += member != 0 ? 1 : 0;
      done += end - begin;
      work(member);
    });
    CHECK(done == 101);
  };
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  run([&](int member) {
    while (by_others == 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    if (member != 0) std::this_thread::sleep_for(200ms);
  });
  run([](int /*member*/) { std::this_thread::sleep_for(100us); });
  CHECK(by_others == 0);
  // The spell, which is under a third of a second, ends within this call.
  run([](int /*member*/) { std::this_thread::sleep_for(6ms); });
  CHECK(by_others > 0);
}

}  // namespace yawbox::test
