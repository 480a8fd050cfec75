#pragma once

#include "yawbox/view.hpp"

namespace yawbox::detail {

/// Sets every element, a run at a time where the layout allows.
template <class T>
void fill(View<T> view, typename View<T>::Value value);

}  // namespace yawbox::detail
