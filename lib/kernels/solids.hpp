#pragma once

// Solids lie in scratch as records of eight numbers, so that any of them can be brought into lanes
// with a few loads and shuffles.

#include "kernels/lanes.hpp"
#include "kernels/rows.hpp"

namespace yawbox::kernels {
namespace {

static_assert(sizeof(Solid<Real>) == 8 * sizeof(Real));

YAWBOX_INLINE Solid<Lanes> broadcast(const Solid<Real>& s) {
  return {s.x, s.y, s.z, s.hx, s.hy, s.hz, {s.rotation.cos, s.rotation.sin}};
}

YAWBOX_INLINE Bounds<Lanes> broadcast(const Bounds<Real>& b) {
  return {b.min_x, b.min_y, b.max_x, b.max_y};
}

/// Lane k gets the solid at `address(k)`.
template <class Address>
YAWBOX_INLINE Solid<Lanes> load_solids(const Address& address) {
  const Quad front = load_quads([&](int k) { return &address(k)->x; });
  const Quad back = load_quads([&](int k) { return &address(k)->hy; });
  return {front.a, front.b, front.c, front.d, back.a, back.b, {back.c, back.d}};
}

YAWBOX_INLINE Solid<Lanes> gather_solids(const Solid<Real>* solids, const int32_t* indices) {
  return load_solids([=](int k) { return solids + indices[k]; });
}

YAWBOX_INLINE void store_solids(Solid<Real>* solids, const Solid<Lanes>& s) {
  store_quads([=](int k) { return &solids[k].x; }, {s.x, s.y, s.z, s.hx});
  store_quads([=](int k) { return &solids[k].hy; }, {s.hy, s.hz, s.rotation.cos, s.rotation.sin});
}

/// `convert` of every box, in scratch that is padded to a whole pack.
template <class Convert>
YAWBOX_INLINE Solid<Real>* prepare_solids(View<const Real> boxes, Scratch& scratch,
                                          const Convert& convert) {
  auto* solids = scratch.take<Solid<Real>>(groups(boxes.rows(), width) * width);
  for (int64_t row = 0; row < boxes.rows(); row += width) {
    store_solids(solids + row, convert(load_boxes(boxes, row)));
  }
  return solids;
}

/// The scratch that `prepare_solids` takes.
inline int64_t solids_bytes(int64_t boxes) { return room_for<Solid<Real>>(boxes + max_width); }

/// A box with no area, or no volume, overlaps nothing. Unless `keeps_empty` it is made invalid, so
/// that no search finds it: batches are padded with such boxes, all on one spot.
inline const Solid<Real>* solids_for_measure(View<const Real> boxes, Measure measure,
                                             bool keeps_empty, Scratch& scratch) {
  return prepare_solids(boxes, scratch, [=](const Box<Lanes>& box) {
    Solid<Lanes> solid = solid_for(measure, box);
    Lanes thinnest = min(solid.hx, solid.hy);
    if (uses_height(measure)) thinnest = min(thinnest, solid.hz);
    if (!keeps_empty) solid.x = nan_unless(thinnest > Lanes(0.0F), solid.x);
    return solid;
  });
}

}  // namespace
}  // namespace yawbox::kernels
