#pragma once

#include <cstddef>
#include <cstdint>

#include "yawbox/detail/attributes.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::detail {

/// Borrows memory from a workspace until the end of the scope. Scopes nest, and only the innermost
/// may take. Whoever takes also states the most that it takes, as a sum of `room_for`, and
/// lib/reserve.cpp lists those needs.
class Scratch {
 public:
  static constexpr std::size_t alignment = 64;

  explicit Scratch(Workspace& workspace);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// Uninitialised room for `count` values of a trivial type.
  template <class T>
  YAWBOX_INLINE T* take(std::int64_t count) {
    return static_cast<T*>(take_bytes(static_cast<std::size_t>(count) * sizeof(T)));
  }

  /// Whether a call may take more than it has stated, to gain speed.
  bool may_grow() const { return !workspace_.is_reserved_; }

  YAWBOX_INLINE Workspace& workspace() const { return workspace_; }

 private:
  void* take_bytes(std::size_t size);

  Workspace& workspace_;
  Workspace::Position start_;
};

/// The bytes that `Scratch::take<T>(count)` uses up.
template <class T>
YAWBOX_INLINE constexpr std::int64_t room_for(std::int64_t count) {
  return count * std::int64_t{sizeof(T)} + std::int64_t{Scratch::alignment};
}

}  // namespace yawbox::detail
