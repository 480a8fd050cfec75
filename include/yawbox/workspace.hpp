#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "yawbox/detail/attributes.hpp"

namespace yawbox {
namespace detail {
class Scratch;
class Team;
}  // namespace detail

/// An instruction set that the kernels are built for. All give the same bits.
enum class Tier { scalar, avx2, avx512, neon };

/// The tiers that this build and this processor can run, slowest first.
YAWBOX_API std::vector<Tier> available_tiers();

/// Whether the library was built with OpenMP, and this process is no fork, in which OpenMP may
/// hang. Otherwise every call runs on the caller's thread.
YAWBOX_API bool has_threads();

/// The library's version, as "major.minor.patch".
YAWBOX_API const char* version();

/// The largest inputs that a workspace should take without allocating.
struct Limits {
  std::int64_t boxes = 0;    ///< rows in any one array of boxes, and a head's `pre_max`
  std::int64_t points = 0;   ///< rows in any one array of points
  std::int64_t anchors = 0;  ///< in `assign_anchor_targets`, and in a head on the GPU
  std::int64_t heads = 1;    ///< of a model on the GPU; with fewer, its heads take turns
};

/// Scratch memory, a SIMD tier and a thread count. It serves one call at a time; calls with
/// separate workspaces may run at once. Memory grows on demand and is kept, so a repeated call
/// allocates nothing. Results depend on neither the tier nor the thread count.
class YAWBOX_API Workspace {
 public:
  /// One thread, and the best tier or the one that the environment variable `YAWBOX_SIMD` names.
  /// Throws if that one is unknown or cannot run here.
  Workspace();

  Tier tier() const { return tier_; }
  /// Throws if the tier is not among `available_tiers()`.
  void set_tier(Tier tier);

  YAWBOX_INLINE int threads() const { return threads_; }
  /// The most threads that a call may use, from 1 to 1024. NMS, sparse pairs, anchor assignment
  /// and the heads use one. If a busy machine makes a call wait for its threads, the next calls use
  /// one, until they have worked for 16 times the time lost, or 0.32 s at most.
  void set_threads(int threads);

  /// Allocates and touches enough memory that no call within `limits` allocates, whatever its data.
  /// Set the thread count first.
  void reserve(const Limits& limits);

  /// The scratch memory held, in bytes.
  std::size_t capacity() const;

 private:
  friend class detail::Scratch;
  friend class detail::Team;
  friend class OptionalWorkspace;

  struct Block {
    std::unique_ptr<std::byte[]> bytes;
    std::size_t size = 0;
  };
  struct Position {
    std::size_t block = 0;
    std::size_t offset = 0;
  };

  std::vector<Block> blocks_;
  Position free_;
  Tier tier_;
  int threads_ = 1;
  bool is_reserved_ = false;
  mutable double seconds_alone_ = 0;  ///< of work to do on one thread, before trying more again
};

/// A form's last argument: the caller's workspace, or else one made for the call. Fresh memory can
/// cost more than the work, so each thread keeps up to `kept_bytes` of that one's for the next,
/// until the thread ends.
class YAWBOX_API OptionalWorkspace {
 public:
  static constexpr std::size_t kept_bytes = std::size_t{32} << 20;

  OptionalWorkspace();
  OptionalWorkspace(Workspace& workspace) : given_(&workspace) {}
  OptionalWorkspace(OptionalWorkspace&&) = default;
  ~OptionalWorkspace();

  Workspace& operator*() { return own_ ? *own_ : *given_; }

 private:
  /// The calling thread's kept memory, or null once the thread has destroyed it.
  static std::vector<Workspace::Block>* kept_blocks();

  Workspace* given_ = nullptr;
  std::optional<Workspace> own_;
};

/// Hears now and then, on the caller's thread, how far a long call has got. It may be empty, and
/// may throw to end the call.
using ProgressCallback = std::function<void(std::int64_t done, std::int64_t total)>;

}  // namespace yawbox
