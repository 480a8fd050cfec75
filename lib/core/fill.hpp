#pragma once

#include "yawbox/view.hpp"

namespace yawbox::detail {

/// Sets every element, a run at a time where the layout allows.
template <class T>
void fill(View<T> view, typename View<T>::Value value);

/// Copies and converts between views of one shape, which are the same or do not overlap.
template <class From, class To>
void copy(View<const From> from, View<To> to);

}  // namespace yawbox::detail
