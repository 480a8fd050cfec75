#pragma once

// What is kept of a scan to compare it with others. Its frame has the sensor at the origin and z
// along the floor's normal, so that floats serve however far the drive goes.

#include <cstdint>
#include <vector>

#include "core/interval.hpp"
#include "core/scratch.hpp"
#include "kernels/motion.hpp"
#include "scan/objects.hpp"
#include "tracking/motion.hpp"

namespace yawbox::tracking {

using kernels::Neighbour;
using kernels::Rigid;
using kernels::ScanPoint;

/// Kernels read whole packs, so a list of points has this many more.
inline constexpr int spare_points = 16;

Rigid rigid_of(const Pose& pose);

inline Vector3<double> position_of(const ScanPoint& point) { return {point.x, point.y, point.z}; }
inline Vector flat(const Vector3<double>& point) { return {point.x, point.y}; }
inline Vector place_of(const ScanPoint& point) { return {point.x, point.y}; }

/// The bounds of some places, seen from above.
struct Area {
  void add(Vector place) {
    x.add(place.x);
    y.add(place.y);
  }
  void add(const Area& other) {
    x.add(other.x);
    y.add(other.y);
  }
  Vector centre() const { return {(x.low + x.high) / 2, (y.low + y.high) / 2}; }
  double diagonal() const { return length_of({x.length(), y.length()}); }
  double distance_to(Vector place) const {
    return length_of({std::max({x.low - place.x, place.x - x.high, 0.0}),
                      std::max({y.low - place.y, place.y - y.high, 0.0})});
  }
  bool is_within(double gap, const Area& other) const {
    const auto apart = [](const auto& a, const auto& b) {
      return std::max({a.low - b.high, b.low - a.high, 0.0});
    };
    return square(apart(x, other.x)) + square(apart(y, other.y)) <= square(gap);
  }
  /// The bounds of its corners in another frame.
  Area moved_by(const Pose& pose) const;

  detail::Interval<double> x, y;
};

/// Indices of a snapshot's points.
struct Members {
  const std::int32_t* begin() const { return first; }
  const std::int32_t* end() const { return first + count; }

  const std::int32_t* first;
  std::int32_t count;
};

struct Cluster {
  /// Its points in `Snapshot::members`. It may have none.
  std::int32_t first = 0, count = 0;
  Area area{};
  detail::Interval<float> heights{};  ///< above the ground; empty without one
  Flow flow{};
  std::int64_t track = -1;
  std::int32_t parent = -1;  ///< from which it was cut
  std::int32_t whole = -1;   ///< of which it is a part
};

/// The mean of the ground's points in a square.
struct GroundCell {
  float x, y, z, count;
};

class Snapshot {
 public:
  Snapshot(std::int64_t most_clusters, std::int64_t most_points);

  /// Takes a scan: `levelling` turns its rays in place. `point_ids` tell the ground.
  void take(const kernels::Rays& rays, const Pose& levelling, const float* point_heights,
            const std::int32_t* point_ids, const scan::Obstacles& obstacles, Workspace& workspace);
  static std::int64_t scratch_bytes(std::int64_t points);

  /// Moves some points of one cluster to a new one, which has been measured.
  void split(Members indices, Cluster part);

  /// Gives the points of each part to its `whole`, and writes each cluster's new number.
  void merge_parts(std::int32_t* numbers);

  Members members_of(const Cluster& cluster) const {
    return {members.data() + cluster.first, cluster.count};
  }
  const Cluster& cluster_of(std::int32_t point) const { return clusters[points[point].cluster]; }

  /// Sets a cluster's count, area and heights to those of some points.
  void measure(Members indices, Cluster& cluster) const;
  /// Writes `wanted` of them, evenly spread.
  void sample(Members indices, int wanted, ScanPoint* out, std::int32_t* out_indices) const;

  /// Calls `visit(index)` for all points within a cell's size of a place, and for some others.
  template <class Visit>
  void for_each_around(Vector place, const Visit& visit) const {
    using Grid = kernels::PointGrid;
    const auto steps = [](double way) {
      return static_cast<int>(std::floor(way / Grid::cell_size));
    };
    for (int x = steps(place.x) - 1; x <= steps(place.x) + 1; ++x) {
      const std::int32_t* starts =
          &starts_[(x * Grid::stride + steps(place.y)) & (Grid::cells - 1)];
      for (std::int32_t i = starts[0]; i < starts[3]; ++i) visit(i);
    }
  }

  // These take points of any frame, and the motion from that to this one. See `MotionKernels`.
  std::uint64_t sees_through(const Rigid& rigid, const ScanPoint* places, int count) const {
    return kernels_->in_free_space(image_.data(), rigid, places, count);
  }
  template <class Visit>
  void for_each_free(const Pose& motion, const ScanPoint* places, int count,
                     const Visit& visit) const {
    const Rigid rigid = rigid_of(motion);
    for (int first = 0; first < count; first += 64) {
      std::uint64_t set = sees_through(rigid, places + first, std::min(count - first, 64));
      for (; set != 0; set &= set - 1) visit(first + __builtin_ctzll(set));
    }
  }
  void find_nearest(const Rigid& rigid, const ScanPoint* places, int count, Neighbour* out) const {
    kernels_->find_nearest(grid(), rigid, places, count, out);
  }
  void measure_spreads(const ScanPoint* places, int count, kernels::Spread* out) const {
    kernels_->measure_spreads(grid(), places, count, out);
  }
  /// Null where no ground was seen.
  const GroundCell* ground_at(Vector place) const;

  double time = 0;
  Pose pose;  ///< to a frame that all snapshots share
  /// From its axes to those of the flows, which stay level however the road tilts.
  geometry::Rotation<double> heading{};
  /// The obstacles, thinned to one in each voxel. The first `size` count.
  std::int32_t size = 0;
  std::vector<ScanPoint> points;
  std::vector<float> heights;
  std::vector<std::int32_t> members;  ///< indices of points, cluster by cluster
  std::vector<Cluster> clusters;
  std::vector<GroundCell> ground;

 private:
  kernels::PointGrid grid() const { return {x_.data(), y_.data(), z_.data(), starts_.data()}; }
  void make_room(std::size_t count);
  void draw_image(const kernels::ProjectRays& projected, Workspace& workspace);
  void keep_obstacles(const kernels::ProjectRays& projected, const float* point_heights,
                      const scan::Obstacles& obstacles, Workspace& workspace);
  void list_members();
  void map_ground(const kernels::Rays& rays, const std::int32_t* point_ids);

  const kernels::MotionKernels* kernels_ = nullptr;
  std::vector<float> image_;
  std::vector<float> x_, y_, z_;
  std::vector<std::int32_t> starts_;
};

}  // namespace yawbox::tracking
