#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace yawbox::bench {

struct Contender {
  std::string name;
  std::function<void()> run;
};

/// What the ratio of two times should reach.
struct Target {
  enum Kind { none, faster, within } kind = none;
  double factor = 0;
};
/// At least `factor` times as fast as the peer.
inline Target faster(double factor) { return {Target::faster, factor}; }
/// At most `factor` times the peer's time.
inline Target within(double factor) { return {Target::within, factor}; }

/// Several inputs of one kind, which calls take in turn, so that the branch predictor learns none.
template <class Input>
class Rotation {
 public:
  /// `make(seed)` gives an input. Large ones need fewer: one alone is too long to learn.
  template <class Make>
  explicit Rotation(const Make& make, std::uint64_t count = 8) {
    for (std::uint64_t seed = 1; seed <= count; ++seed) inputs_.push_back(make(seed));
  }

  const Input& next() { return inputs_[turn_++ % inputs_.size()]; }
  const Input& first() const { return inputs_.front(); }

 private:
  std::vector<Input> inputs_;
  std::size_t turn_ = 0;
};

/// Prints the head of a Markdown table.
void start_table(const std::string& title);

/// Prints two times, in seconds, and their ratio as a row of that table.
void report(const std::string& work, double our_time, const std::string& peer, double peer_time,
            Target target);

/// Times both in alternating rounds, after a warm-up, and reports their medians.
void compare(const std::string& work, const std::function<void()>& ours, const Contender& peer,
             Target target = {});

/// Prints the ratio of two workspaces' scratch, for one input and one of a tenth of its size.
void report_scratch(std::size_t bytes, std::size_t bytes_for_a_tenth);

/// The path of a file of real data, or nothing and then a row that says that `work` is skipped.
std::optional<std::string> real_file(const std::string& name, const std::string& work);

/// A benchmark whose answers differ measures nothing, so this ends the run unless `holds`.
void require_agreement(bool holds, const std::string& work);

/// Keeps the compiler from dropping the writes to `memory`.
inline void keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

}  // namespace yawbox::bench
