#pragma once

// Structs of nothing but `Lanes`, field by field in their order.

#include "kernels/lanes.hpp"

namespace yawbox::kernels {
namespace {

template <class Record>
YAWBOX_INLINE Lanes field_of(const Record& record, int field) {
  return load(reinterpret_cast<const char*>(&record) + field * sizeof(Lanes));
}

/// Field i is `value(i)`.
template <class Record, class Value>
YAWBOX_INLINE Record from_fields(const Value& value) {
  constexpr int fields = sizeof(Record) / sizeof(Lanes);
  Record record;
#pragma GCC unroll 16
  for (int i = 0; i < fields; ++i)
    store<Lanes>(reinterpret_cast<char*>(&record) + i * sizeof(Lanes), value(i));
  return record;
}

/// Lane k of each field, in every lane.
template <class Record>
YAWBOX_INLINE Record broadcast_lane(const Record& record, int k) {
  const Real* const numbers = reinterpret_cast<const Real*>(&record);
  return from_fields<Record>(
      [&](int64_t field) YAWBOX_INLINED { return load<Real>(numbers + field * width + k); });
}

}  // namespace
}  // namespace yawbox::kernels
