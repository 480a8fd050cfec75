#pragma once

#include <cstddef>
#include <cstdint>

#include "yawbox/attributes.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::detail {

/// Borrows memory from a workspace until the end of the scope. Scopes nest, and only the innermost
/// may take. Whoever takes more must see that `Workspace::reserve` covers it.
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

  YAWBOX_INLINE Workspace& workspace() const { return workspace_; }

 private:
  void* take_bytes(std::size_t size);

  Workspace& workspace_;
  Workspace::Position start_;
};

}  // namespace yawbox::detail
