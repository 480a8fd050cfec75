// Most telling under ThreadSanitizer.

#include <future>
#include <memory>

#include "support/catch.hpp"
#include "support/scenes.hpp"
#include "support/trial.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox::test {
namespace {

constexpr int thread_count = 4;

/// The threads go first, so that they also race to set up whatever a first call does.
template <class Job, class Same>
void check_threads_agree_with_one(const Job& job, const Same& same) {
  std::vector<std::future<decltype(job(0))>> futures(thread_count);
  for (int k = 0; k < thread_count; ++k) futures[k] = std::async(std::launch::async, job, k);
  for (const auto& future : futures) future.wait();
  for (int k = 0; k < thread_count; ++k) CHECK(same(futures[k].get(), job(k)));
}

TEST_CASE("concurrent calls with separate workspaces give the single-threaded results") {
  for (const Exercise& exercise : exercises()) {
    CAPTURE(exercise.name);
    const auto job = [&](int thread) {
      Workspace workspace;
      workspace.set_threads(1 + thread % 2);
      std::vector<double> results;
      for (std::uint64_t round = 0; round < 11; ++round) {
        Trial trial{workspace, round + thread, 0.05};
        exercise.run(trial);
        results.insert(results.end(), trial.spared.begin(), trial.spared.end());
        results.insert(results.end(), trial.others.begin(), trial.others.end());
      }
      return results;
    };
    check_threads_agree_with_one(job, same_bits<double>);
  }
}

TEST_CASE("threads may share a scene, a database and a transform that is const") {
  const auto objects = std::make_shared<const ObjectDatabase>(stored_cars(60, 20, 60, 1));
  const Scene street = parked_scene(2000, 5, 60, 2);
  const Scene segmented = segmented_scene(2000, 10, true, 3);
  const InstanceToBox to_boxes;
  const auto job = [&](int thread) {
    PasteBoxes paste(objects, {{0, 8}, {1, 8}}, {true, thread});
    return std::vector{paste(street), cut_boxes(street).contents(), to_boxes(segmented)};
  };
  check_threads_agree_with_one(job, std::equal_to<>());
}

}  // namespace
}  // namespace yawbox::test
