#pragma once

// What callers ask of a pair of boxes: the measures, and NMS's test.

#include "yawbox/geometry/box.hpp"
#include "yawbox/geometry/distance.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/geometry/overlap.hpp"

namespace yawbox {

/// What to compute for a pair of boxes A and B. The `bev` forms look at the footprints alone.
/// A pair with an invalid box gives 0, or -1 for GIoU, or NaN for the distance.
enum class Measure {
  iou_bev,              ///< intersection over union, in [0, 1]
  iou3d,                ///< the same for volumes
  iou_nearest_bev,      ///< `iou_bev` after turning each box to its nearest quarter turn
  giou_bev,             ///< IoU less the share of the convex hull that is empty, in [-1, 1]
  giou3d,               ///< the same, with the hull extruded over the joint height span
  intersection_area,    ///< in square metres
  intersection_volume,  ///< in cubic metres
  coverage_bev,         ///< the share of A that lies in B, in [0, 1]
  coverage3d,           ///< the same for volumes
  overlaps_bev,         ///< 1 if the boxes do more than touch, else 0; computes no area
  overlaps3d,           ///< the same for volumes
  distance_bev,         ///< the gap in metres, or minus the least push that parts them
};

/// What NMS compares with its threshold. The IoU modes give a flat box a thickness, a hundredth of
/// its longest side and at most 0.01, so that its duplicates remove each other.
enum class NmsMode {
  aabb,    ///< 3D IoU of the world-aligned bounding boxes
  bev,     ///< IoU of the rotated footprints
  iou3d,   ///< IoU of the rotated solids
  circle,  ///< the threshold is a radius in metres; centres at most that far apart in x, y conflict
};

}  // namespace yawbox

namespace yawbox::geometry {

/// `part / whole` in [0, 1]; 0 where that has no value.
template <class T>
YAWBOX_GEOMETRY T share(T part, T whole) {
  return clamp(part / whole, T(0.0F), T(1.0F));
}

/// Two areas, or two volumes, and their common part.
template <class T>
struct Sizes {
  T a, b, common;
};

template <class T>
YAWBOX_GEOMETRY T union_of(const Sizes<T>& sizes) {
  return (sizes.a + sizes.b) - sizes.common;
}

template <class T>
YAWBOX_GEOMETRY T iou(const Sizes<T>& sizes) {
  return share(sizes.common, union_of(sizes));
}

/// The footprints' areas, or `with_height` the solids' volumes, given the common area.
template <class T>
YAWBOX_GEOMETRY Sizes<T> sizes_of(const Solid<T>& a, const Solid<T>& b, T common,
                                  bool with_height) {
  if (!with_height) return {footprint_area(a), footprint_area(b), common};
  return {footprint_area(a) * (a.hz * 2.0F), footprint_area(b) * (b.hz * 2.0F),
          common * common_height(a, b)};
}

/// Whether the solids share some area, or `with_height` some volume.
template <class T>
YAWBOX_GEOMETRY auto overlaps(const Solid<T>& a, const Solid<T>& b, bool with_height) {
  T thinnest = min(min(a.hx, a.hy), min(b.hx, b.hy));
  if (with_height) thinnest = min(thinnest, common_height(a, b));
  return contact(a, b, relative_pose(a, b)).overlap && thinnest > T(0.0F);
}

YAWBOX_GEOMETRY bool uses_height(Measure measure) {
  return measure == Measure::iou3d || measure == Measure::giou3d ||
         measure == Measure::intersection_volume || measure == Measure::coverage3d ||
         measure == Measure::overlaps3d;
}

YAWBOX_GEOMETRY bool is_giou(Measure measure) {
  return measure == Measure::giou_bev || measure == Measure::giou3d;
}

/// Whether pairs whose bounds do not meet can be passed over.
YAWBOX_GEOMETRY bool is_zero_apart(Measure measure) {
  return !is_giou(measure) && measure != Measure::distance_bev;
}

/// The solid that `measure_pair` takes for `measure`.
template <class T>
YAWBOX_GEOMETRY Solid<T> solid_for(Measure measure, const Box<T>& box) {
  return measure == Measure::iou_nearest_bev ? nearest_aligned_solid(box) : solid_of(box);
}

namespace impl {

template <class T>
YAWBOX_GEOMETRY T giou(const Solid<T>& a, const Solid<T>& b, const RelativePose<T>& pose,
                       const Sizes<T>& sizes, bool with_height) {
  T hull = hull_area(a, b, pose);
  if (with_height) hull = hull * joint_height(a, b);
  const T overlap = iou(sizes);
  const T filled = select(overlap == T(1.0F), T(1.0F), share(union_of(sizes), hull));
  return select(is_valid(a) && is_valid(b), overlap - (T(1.0F) - filled), T(-1.0F));
}

/// Half sides, with a thickness for each that is 0 or no more than rounding beside the longest.
template <class T>
YAWBOX_GEOMETRY Vector3<T> thickened(const Vector3<T>& half) {
  constexpr float flat_share = 1e-6F;       // some ten steps of float32
  constexpr float thickness_share = 0.01F;  // in step with the box, so that small parts stay apart
  const T most(static_cast<Scalar<T>>(0.005));  // half of torch-pointcloud's least side
  const T longest = max(max(half.x, half.y), half.z);
  const T flat = longest * flat_share;
  const T raised = select(longest > T(0.0F), min(longest * thickness_share, most), most);
  return {select(half.x > flat, half.x, max(half.x, raised)),
          select(half.y > flat, half.y, max(half.y, raised)),
          select(half.z > flat, half.z, max(half.z, raised))};
}

}  // namespace impl

/// `measure` of two solids from `solid_for`. With a constant `measure`, only its own code remains.
template <class T>
YAWBOX_GEOMETRY T measure_pair(Measure measure, const Solid<T>& a, const Solid<T>& b) {
  const bool with_height = uses_height(measure);
  if (measure == Measure::distance_bev) return signed_distance(a, b);
  if (measure == Measure::iou_nearest_bev) {
    return iou(sizes_of(a, b, common_aligned_area(a, b), false));
  }
  if (measure == Measure::overlaps_bev || measure == Measure::overlaps3d) {
    return select(overlaps(a, b, with_height), T(1.0F), T(0.0F));
  }
  const RelativePose<T> pose = relative_pose(a, b);
  const Sizes<T> sizes = sizes_of(a, b, common_area(a, b, pose), with_height);
  if (measure == Measure::iou_bev || measure == Measure::iou3d) return iou(sizes);
  if (is_giou(measure)) return impl::giou(a, b, pose, sizes, with_height);
  if (measure == Measure::coverage_bev || measure == Measure::coverage3d) {
    return share(sizes.common, sizes.a);
  }
  return max(sizes.common, T(0.0F));
}

/// The solid that `suppresses` takes for `mode`. Its culling bounds hold for that test too.
template <class T>
YAWBOX_GEOMETRY Solid<T> solid_for(NmsMode mode, const Box<T>& box, T threshold) {
  const Rotation<T> none{T(1.0F), T(0.0F)};
  if (mode == NmsMode::circle) {
    Solid<T> solid = solid_of(box, none);
    solid.hx = solid.hy = threshold * 0.5F;
    return solid;
  }
  const Solid<T> s = solid_of(box);
  if (mode != NmsMode::aabb) {
    const Vector3<T> raised = impl::thickened<T>({s.hx, s.hy, s.hz});
    return {s.x, s.y, s.z, raised.x, raised.y, raised.z, s.rotation};
  }
  // Here a flat side grows upwards: its lower bound stays.
  const Vector2<T> half = half_extents(s.hx, s.hy, s.rotation);
  const Vector3<T> raised = impl::thickened<T>({half.x, half.y, s.hz});
  return {s.x + (raised.x - half.x),
          s.y + (raised.y - half.y),
          s.z + (raised.z - s.hz),
          raised.x,
          raised.y,
          raised.z,
          none};
}

/// Whether NMS drops `other` on account of `kept`.
template <class T>
YAWBOX_GEOMETRY auto suppresses(NmsMode mode, const Solid<T>& kept, const Solid<T>& other,
                                T threshold) {
  if (mode == NmsMode::circle) {
    const Vector2<T> offset{other.x - kept.x, other.y - kept.y};
    return mul_add(offset.x, offset.x, offset.y * offset.y) <= threshold * threshold;
  }
  const T common = mode == NmsMode::aabb ? common_aligned_area(kept, other)
                                         : common_area(kept, other, relative_pose(kept, other));
  return iou(sizes_of(kept, other, common, mode != NmsMode::bev)) > threshold;
}

}  // namespace yawbox::geometry
