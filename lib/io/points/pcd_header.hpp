#pragma once

#include "io/text/lines.hpp"
#include "yawbox/io/pcd.hpp"

namespace yawbox::io::detail {

enum class PcdEncoding { ascii, binary, binary_compressed };

struct PcdHeader {
  PcdCloud cloud;                ///< all but its bytes
  std::vector<PcdField> layout;  ///< the cloud's fields and the padding between them
  PcdEncoding encoding;
};

inline bool is_padding(const PcdField& field) { return field.name == "_"; }

/// Leaves the cursor at the first byte of the data. `ends_at_zero` says why its text may end early.
PcdHeader parse_pcd_header(Cursor& cursor, bool ends_at_zero);

}  // namespace yawbox::io::detail
