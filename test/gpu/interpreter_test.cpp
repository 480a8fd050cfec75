// The interpreter itself, on kernels with planted faults.

#include <numeric>

#include "backends.hpp"
#include "planted.hpp"
#include "ptx/ptx.hpp"

namespace yawbox::test {
namespace {

using Ids = std::vector<std::int32_t>;

bool starts_with(const std::string& text, const char* start) { return text.rfind(start, 0) == 0; }

}  // namespace

TEST_CASE("The interpreter passes a sound kernel, and counts its work") {
  Ids numbers(planted_threads);
  std::iota(numbers.begin(), numbers.end(), 0);
  const cuda::DeviceArray<std::int32_t> values(numbers);
  ptx::take_launches();
  run_planted(Planted::nothing, values.data());
  const std::vector<ptx::Launch> launches = ptx::take_launches();
  for (std::int32_t& number : numbers) number ^= planted_threads / 2 - 1;
  CHECK(values.download() == numbers);
  REQUIRE(launches.size() == 1);
  CHECK(launches[0].barriers == 4);
  // Four warps take nearly the same way.
  CHECK(launches[0].longest_path > 20);
  CHECK(launches[0].warp_instructions > 3 * launches[0].longest_path);
  CHECK(launches[0].warp_instructions <= 4 * launches[0].longest_path);
}

TEST_CASE("The interpreter runs shuffles, ballots and barriers that vote") {
  const cuda::DeviceArray<std::int32_t> values(Ids(planted_threads, 1));
  run_collectives(values.data());
  const Ids found = values.download();
  CHECK(found[0] == 116003);
  CHECK(found[5] == 116043);
  CHECK(found[32] == 116323);
  CHECK(found[63] == 116623);
}

TEST_CASE("The interpreter finds each planted fault") {
  const std::pair<Planted, const char*> cases[] = {
      {Planted::writes_of_two_threads, "race with a write"},
      {Planted::writes_of_two_blocks, "race with a "},
      {Planted::read_before_barrier, "race with a "},
      {Planted::write_after_reads, "race with a "},
      {Planted::write_within_warp, "race with a read"},
      {Planted::read_within_warp, "race with a write"},
      {Planted::read_beside_atomics, "race with an atomic"},
      {Planted::past_allocation, "address out of bounds"},
      {Planted::past_shared_array, "address out of bounds"},
      {Planted::misaligned, "misaligned address"},
      {Planted::unset_shared, "unset shared memory"},
      {Planted::barrier_in_half_a_warp, "divergent barrier"},
      {Planted::barrier_in_one_warp, "divergent barrier"},
      {Planted::ballot_in_half_a_warp, "divergent vote"}};
  const cuda::DeviceArray<std::int32_t> values(Ids(planted_threads, 1));
  for (const auto& [planted, expected] : cases) {
    run_planted(planted, values.data());
    const std::string error = error_of([&] { values.download(); });
    const std::string fault = ptx::take_fault();
    INFO(static_cast<int>(planted) << ": " << fault);
    CHECK(starts_with(fault, expected));
    CHECK(error == "CUDA failed while waiting for the device: " + fault);
  }
}

TEST_CASE("The interpreter finds an overrun from one piece of scratch into the next") {
  const cuda::DeviceArray<std::int32_t> scratch(Ids(std::size_t{2} * planted_threads, 1));
  run_planted(Planted::past_allocation, scratch.data());
  CHECK(ptx::take_fault().empty());

  std::int32_t* piece = first_piece(scratch.data(), planted_threads);
  run_planted(Planted::nothing, piece);
  CHECK(ptx::take_fault().empty());
  run_planted(Planted::past_allocation, piece);
  CHECK(starts_with(ptx::take_fault(), "address out of bounds at `st.global"));
}

TEST_CASE("The interpreter finds a use of freed memory") {
  std::int32_t* freed = cuda::DeviceArray<std::int32_t>(planted_threads).data();
  run_planted(Planted::nothing, freed);
  CHECK(starts_with(ptx::take_fault(), "address out of bounds at `ld.global"));
}

TEST_CASE(
    "The interpreter knows every instruction of the library, and names one that it does not") {
  const cuda::DeviceArray<float> value(1);
  run_approximate_sine(value.data());
  const std::string fault = ptx::take_fault();
  CHECK(starts_with(fault, "unknown instruction sin.approx.f32"));
  CHECK(ptx::unreadable_kernels() == std::vector{fault});
}

}  // namespace yawbox::test
