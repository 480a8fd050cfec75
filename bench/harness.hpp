#pragma once

#include <functional>
#include <string>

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

/// Prints the head of a Markdown table.
void start_table(const std::string& title);

/// Prints two times, in seconds, and their ratio as a row of that table.
void report(const std::string& work, double our_time, const std::string& peer, double peer_time,
            Target target);

/// Times both in alternating rounds, after a warm-up, and reports their medians.
void compare(const std::string& work, const std::function<void()>& ours, const Contender& peer,
             Target target = {});

/// A benchmark whose answers differ measures nothing, so this ends the run unless `holds`.
void require_agreement(bool holds, const std::string& work);

/// Keeps the compiler from dropping the writes to `memory`.
inline void keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

}  // namespace yawbox::bench
