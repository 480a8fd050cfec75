#pragma once

#include "yawbox/detail/attributes.hpp"

namespace yawbox::detail {

/// A reference to a callable, which must outlive it. Unlike `std::function` it never allocates, and
/// it can cross between tiers.
template <class... Arguments>
class Callback {
 public:
  template <class Callable>
  YAWBOX_INLINE Callback(const Callable& callable)
      : callable_(&callable), call_([](const void* target, Arguments... arguments) {
          (*static_cast<const Callable*>(target))(arguments...);
        }) {}

  YAWBOX_INLINE void operator()(Arguments... arguments) const { call_(callable_, arguments...); }

 private:
  const void* callable_;
  void (*call_)(const void*, Arguments...);
};

}  // namespace yawbox::detail
