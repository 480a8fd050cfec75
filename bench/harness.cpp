#include "harness.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <vector>

namespace yawbox::bench {
namespace {

double seconds_per_call(const std::function<void()>& run, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

class Samples {
 public:
  explicit Samples(const std::function<void()>& run)
      : run_(run), first_(seconds_per_call(run, 1)) {}

  /// Some 20 ms of calls, in batches long enough for the clock. The first warms the caches again.
  void take_round() {
    const int calls = static_cast<int>(std::clamp(1e-4 / first_, 1.0, 1e3));
    double spent = first_ < 0.1 ? seconds_per_call(run_, 1) : 0;
    do {
      times_.push_back(seconds_per_call(run_, calls));
      spent += times_.back() * calls;
    } while (spent < 0.02);
  }

  bool is_slow() const { return first_ > 0.2; }

  double median() {
    std::sort(times_.begin(), times_.end());
    return times_[times_.size() / 2];
  }

 private:
  const std::function<void()>& run_;
  double first_;
  std::vector<double> times_;
};

std::string figure(double value, const char* unit) {
  char text[32];
  std::snprintf(text, sizeof text, value < 100 ? "%.3g%s" : "%.0f%s", value, unit);
  return text;
}

std::string duration(double seconds) {
  if (seconds >= 1) return figure(seconds, " s");
  return seconds >= 1e-3 ? figure(seconds * 1e3, " ms") : figure(seconds * 1e6, " us");
}

}  // namespace

void compare(const std::string& work, const std::function<void()>& ours, const Contender& peer,
             Target target) {
  Samples our_samples(ours);
  Samples peer_samples(peer.run);
  const int rounds = our_samples.is_slow() || peer_samples.is_slow() ? 3 : 9;
  for (int round = 0; round < rounds; ++round) {
    our_samples.take_round();
    peer_samples.take_round();
  }
  report(work, our_samples.median(), peer.name, peer_samples.median(), target);
}

void start_table(const std::string& title) {
  std::printf(
      "\n| %s | yawbox | peer | peer's time | ratio | target |\n|---|---|---|---|---|---|\n",
      title.c_str());
}

void report(const std::string& work, double our_time, const std::string& peer, double peer_time,
            Target target) {
  const bool as_time =
      target.kind == Target::within || (target.kind == Target::none && our_time > peer_time);
  const double ratio = as_time ? our_time / peer_time : peer_time / our_time;
  const bool met = as_time ? ratio <= target.factor : ratio >= target.factor;
  const std::string verdict =
      target.kind == Target::none ? "" : figure(target.factor, met ? "x, met" : "x, MISSED");
  std::printf("| %s | %s | %s | %s | %s | %s |\n", work.c_str(), duration(our_time).c_str(),
              peer.c_str(), duration(peer_time).c_str(),
              figure(ratio, as_time ? "x the time" : "x faster").c_str(), verdict.c_str());
  std::fflush(stdout);
}

void report_scratch(std::size_t bytes, std::size_t bytes_for_a_tenth) {
  const double megabytes[] = {static_cast<double>(bytes) / 1e6,
                              static_cast<double>(bytes_for_a_tenth) / 1e6};
  std::printf("| the same, scratch | %.3g MB | ours on a tenth | %.3g MB | %.3gx the memory | |\n",
              megabytes[0], megabytes[1], megabytes[0] / megabytes[1]);
}

std::optional<std::string> real_file(const std::string& name, const std::string& work) {
  const char* chosen = std::getenv("YAWBOX_DATA");
  const std::string path =
      (chosen != nullptr ? chosen : YAWBOX_SOURCE_DIR "/../shared/data") + ('/' + name);
  if (std::filesystem::exists(path)) return path;
  std::printf("| %s | skipped: set YAWBOX_DATA | | | | |\n", work.c_str());
  return std::nullopt;
}

void require_agreement(bool holds, const std::string& work) {
  if (!holds) throw std::runtime_error("the answers differ: " + work);
}

}  // namespace yawbox::bench
