#pragma once

#include <cstdint>

#include "yawbox/view.hpp"

namespace yawbox::jobs {

/// A row's label or scene id. Where none were given the list is empty, and all rows have 0.
YAWBOX_INLINE std::int32_t id_at(const View<const std::int32_t>& ids, std::int64_t row) {
  return ids.rows() == 0 ? 0 : ids(row);
}

}  // namespace yawbox::jobs
