#pragma once

#include "yawbox/box.hpp"
#include "yawbox/io/box_table.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::tools {

/// Adds the seven numbers alone. A float32 becomes the double with its fewest digits, which prints
/// short and rounds back to it.
template <class T>
void append_box(io::BoxTable& table, const Box<T>& box) {
  for (int col = 0; col < 7; ++col)
    table.values.push_back(io::parse_number(io::Digits(row_of(box)(0, col)).view()).value());
}

}  // namespace yawbox::tools
