#pragma once

// A detector of one or more heads, or tasks, in one call. yawbox/presets.hpp has well-known ones.

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "yawbox/heads.hpp"

namespace yawbox {

/// Each head selects its own detections, and must have `class_names`. Its labels follow those of
/// the heads before it.
using AnchorModel = std::vector<AnchorHead>;
using HeatmapModel = std::vector<HeatmapHead>;

/// The name of each label.
YAWBOX_API std::vector<std::string> class_names(const AnchorModel& model);
YAWBOX_API std::vector<std::string> class_names(const HeatmapModel& model);

/// What to allocate at start-up.
struct ModelSizes {
  std::int64_t max_detections = 0;  ///< the rows of each output
  std::int64_t box_columns = 0;     ///< 7, and the heads' `extra_columns`
  Limits cpu;                       ///< for `Workspace::reserve`
  Limits gpu;                       ///< for `cuda::scratch_bytes`
};

YAWBOX_API ModelSizes sizes_of(const AnchorModel& model);
YAWBOX_API ModelSizes sizes_of(const HeatmapModel& model);

/// An argument with the tensors of each head, in the model's order. It borrows a list in braces, a
/// vector, an array, or the tensors of the only head.
template <class Tensors>
class EachHead {
 public:
  EachHead(const Tensors* first, std::size_t size) : first_(first), size_(size) {}
  EachHead(const Tensors& only) : EachHead(&only, 1) {}
  EachHead(std::initializer_list<Tensors> list) : EachHead(list.begin(), list.size()) {}
  EachHead(const std::vector<Tensors>& list) : EachHead(list.data(), list.size()) {}
  template <std::size_t count>
  EachHead(const std::array<Tensors, count>& list) : EachHead(list.data(), count) {}

  std::size_t size() const { return size_; }
  const Tensors& operator[](std::size_t head) const { return first_[head]; }

 private:
  const Tensors* first_;
  std::size_t size_;
};

/// Writes the detections of one head after another, each head's best first, and returns their
/// number. A source is an index into the tensors of the head that the label belongs to.
YAWBOX_API std::int64_t decode_model(const AnchorModel& model, EachHead<AnchorTensors> tensors,
                                     const DetectionViews& out, Workspace& workspace);
YAWBOX_API std::int64_t decode_model(const HeatmapModel& model, EachHead<HeatmapTensors> tensors,
                                     const DetectionViews& out, Workspace& workspace);

}  // namespace yawbox
