#pragma once

// The two passes of a head: a scan of the logits at the speed of memory, and exact work on the few
// units that it lets through.

#include "kernels/head_units.hpp"
#include "kernels/index_lists.hpp"
#include "kernels/kernels.hpp"

namespace yawbox::kernels {
namespace {

/// Calls `hit(i)`, once or more, for each of `count` packed logits that may reach the floor.
/// `count` must fill a pack.
template <class Hit>
YAWBOX_INLINE void scan_floats(const char* bytes, int64_t count, const LogitFloor& floor,
                               const Hit& hit) {
  const Lanes least_logit(floor.value);
  const auto reaches = [=](int64_t i) { return load(bytes + i * real_size) >= least_logit; };
  int64_t i = 0;
  for (; i + 64 <= count; i += 64) {
    constexpr int64_t bytes_ahead = 4096;  // a page, past which the hardware does not fetch
    prefetch_lines(bytes + i * real_size + bytes_ahead, 4);
    Mask is_near = reaches(i);
    for (int k = width; k < 64; k += width) is_near = is_near || reaches(i + k);
    if (!any(is_near)) continue;
    std::uint64_t found = 0;
    for (int k = 0; k < 64; k += width) found |= std::uint64_t{bits(reaches(i + k))} << k;
    for_each_bit(found, [&](int k) { hit(i + k); });
  }
  for (; i < count; i += width) {
    const int64_t first = least(i, count - width);
    for_each_bit(bits(reaches(first)), [&](int k) { hit(first + k); });
  }
}

/// The same for float16. At the top of a float32, its bits keep their order, so nothing needs
/// converting. `count` must fill two packs.
template <class Hit>
YAWBOX_INLINE void scan_halves(const char* bytes, int64_t count, const LogitFloor& floor,
                               const Hit& hit) {
  const Lanes least_logit = from_bits(LaneBits{} + (uint32_t{floor.half.bits} << 16));
  constexpr int64_t step = int64_t{2} * width;
  for (int64_t i = 0; i < count; i += step) {
    const int64_t first = least(i, count - step);
    const auto pairs = load<LaneBits>(bytes + 2 * first);
    const Mask even = from_bits(pairs << 16) >= least_logit;
    const Mask odd = from_bits(pairs & 0xffff0000U) >= least_logit;
    if (!any(even || odd)) continue;
    for_each_bit(bits(even), [&](int64_t k) { hit(first + 2 * k); });
    for_each_bit(bits(odd), [&](int64_t k) { hit(first + 2 * k + 1); });
  }
}

/// Calls `hit(row, col)`, once or more, for each logit of some rows that may reach the floor.
template <class Hit>
YAWBOX_INLINE void scan_logits(const Tensor& logits, int64_t first_row, int64_t rows,
                               const LogitFloor& floor, const Hit& hit) {
  const View<const char> bytes = logits.bytes().middle_rows(first_row, rows);
  const int64_t size = logits.is_half() ? 2 : 4;
  const int64_t cols = bytes.cols();
  const auto scan = [&](const char* start, int64_t count, const auto& hit_at) {
    if (logits.is_half()) {
      scan_halves(start, count, floor, hit_at);
    } else {
      scan_floats(start, count, floor, hit_at);
    }
  };
  const int64_t shortest = width * real_size / size;
  const bool has_packed_rows = bytes.col_stride() == size;
  if (has_packed_rows && bytes.row_stride() == cols * size && rows * cols >= shortest) {
    const jobs::Divisor divisor(static_cast<int32_t>(cols));
    scan(bytes.address(0), rows * cols, [&](int32_t i) { hit(i / divisor, i % divisor); });
  } else if (bytes.row_stride() == size && rows >= shortest) {
    for (int64_t col = 0; col < cols; ++col)
      scan(bytes.address(0, col), rows, [&](int64_t row) { hit(row, col); });
  } else if (has_packed_rows && cols >= shortest) {
    for (int64_t row = 0; row < rows; ++row)
      scan(bytes.address(row), cols, [&](int64_t col) { hit(row, col); });
  } else {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t col = 0; col < cols; ++col) {
        if (logits(first_row + row, col) >= floor.value) hit(row, col);
      }
    }
  }
}

inline int64_t list_units(const jobs::Head& head, int64_t first_row, int64_t rows,
                          const LogitFloor& floor, int32_t* units) {
  // Flags put the units in order whatever the layout.
  std::uint64_t flags[max_scanned_units / 64] = {};
  const auto per_row = static_cast<uint32_t>(head.units_per_row.value);
  const jobs::Divisor per_unit = head.logits_per_unit;
  scan_logits(head.logits, first_row, rows, floor, [&](int32_t row, int32_t col) {
    const uint32_t unit = row * per_row + col / per_unit;
    flags[unit / 64] |= std::uint64_t{1} << unit % 64;
  });
  int32_t* end = units;
  for (int64_t word = 0; word < groups(rows * per_row, 64); ++word) {
    if (flags[word] != 0)
      end = append_indices<64>(end, flags[word], first_row * per_row + 64 * word);
  }
  pad_list(units, end - units);
  return end - units;
}

template <class Job>
int64_t admit_units(const Job& job, const int32_t* units, int64_t count, float cutoff,
                    jobs::Candidate* out) {
  jobs::Candidate* end = out;
  for (int64_t i = 0; i < count; i += width) {
    const UnitPack pack(job.head, units + i);
    const UnitScores scored = score_units(job.head, pack);
    const uint32_t passed = bits(scored.scores > Lanes(cutoff)) & first_lanes(count - i);
    if (passed == 0) continue;
    const UnitBoxes decoded = decode_units(job, pack, scored);
    const uint32_t kept = passed & bits(decoded.takes_place);
    store_candidates(end, pack, scored, decoded.boxes);
    if (kept == first_lanes(width)) {
      end += width;
    } else {
      const jobs::Candidate* stored = end;
      for_each_bit(kept, [&](int k) { *end++ = stored[k]; });
    }
  }
  return end - out;
}

inline void rescore(const jobs::Head& head, const jobs::Candidate* candidates, int64_t count,
                    int32_t label, float* scores) {
  for (int64_t i = 0; i < count; i += width) {
    const auto at = [&](int k) -> const jobs::Candidate& {
      return candidates[least(i + k, count - 1)];
    };
    int32_t units[width];
    for (int k = 0; k < width; ++k) units[k] = at(k).unit;
    const Lanes own = make_lanes([&](int k) { return static_cast<float>(at(k).label); });
    const Lanes wanted = label == own_label ? own : Lanes(static_cast<float>(label));
    const Lanes labels = head.every_class ? wanted : own;
    store(scores + i,
          nan_unless(labels == wanted, final_scores(head, UnitPack(head, units), labels)));
  }
}

}  // namespace
}  // namespace yawbox::kernels
