#include "tracking/snapshot.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/dispatch.hpp"

namespace yawbox::tracking {
namespace {

using detail::room_for;
using detail::Scratch;
using kernels::PointGrid;
using kernels::RangeImage;
using std::int32_t;
using std::int64_t;
using std::uint32_t;

/// A voxel is looked for in one slot only. A clash keeps a point too many, and loses none.
constexpr int voxel_slot_bits = 14;

/// The ground is mapped to 32 m each way, beyond which it is seldom seen twice.
constexpr int ground_side = 48;
constexpr double ground_cell_size = 4.0 / 3;

/// Its cell of the ground's map, or -1.
int ground_index(Vector place) {
  const Vector at = 1 / ground_cell_size * place + Vector{ground_side / 2.0, ground_side / 2.0};
  if (!(std::min(at.x, at.y) >= 0 && std::max(at.x, at.y) < ground_side)) return -1;
  return static_cast<int>(at.x) * ground_side + static_cast<int>(at.y);
}

}  // namespace

Rigid rigid_of(const Pose& pose) {
  Rigid rigid{};
  for (int i = 0; i < 12; ++i) rigid.matrix[i] = static_cast<float>(pose.matrix()[i]);
  return rigid;
}

Area Area::moved_by(const Pose& pose) const {
  Area moved;
  for (const double corner_x : {x.low, x.high}) {
    for (const double corner_y : {y.low, y.high})
      moved.add(flat(pose * Vector3<double>{corner_x, corner_y, 0}));
  }
  return moved;
}

Snapshot::Snapshot(int64_t most_clusters, int64_t most_points)
    : ground(int64_t{ground_side} * ground_side),
      image_(RangeImage::size),
      starts_(PointGrid::cells + 3) {
  clusters.reserve(most_clusters);
  make_room(std::min<int64_t>(most_points, PointGrid::most_points));
}

void Snapshot::make_room(std::size_t count) {
  if (count + spare_points <= points.size()) return;
  points.resize(count + spare_points);
  members.resize(count);
  for (std::vector<float>* values : {&heights, &x_, &y_, &z_}) values->resize(points.size());
}

int64_t Snapshot::scratch_bytes(int64_t points) {
  return 5 * room_for<float>(points + kernels::list_padding) + room_for<float>(RangeImage::size);
}

void Snapshot::take(const kernels::Rays& rays, const Pose& levelling, const float* point_heights,
                    const int32_t* point_ids, const scan::Obstacles& obstacles,
                    Workspace& workspace) {
  kernels_ = kernels::kernels_for<float>(workspace).motion;
  Scratch scratch(workspace);
  const int64_t room = rays.count + kernels::list_padding;
  const kernels::ProjectRays projected{rays,
                                       rigid_of(levelling),
                                       scratch.take<float>(room),
                                       scratch.take<uint32_t>(room),
                                       scratch.take<uint32_t>(room),
                                       scratch.take<uint32_t>(room)};
  kernels_->project_rays(projected);
  draw_image(projected, workspace);
  keep_obstacles(projected, point_heights, obstacles, workspace);
  clusters.assign(obstacles.clusters, Cluster());
  for (int32_t i = 0; i < size; ++i) ++clusters[points[i].cluster].count;
  list_members();
  for (Cluster& cluster : clusters) measure(members_of(cluster), cluster);
  map_ground(rays, point_ids);
}

void Snapshot::draw_image(const kernels::ProjectRays& projected, Workspace& workspace) {
  Scratch scratch(workspace);
  auto* const least = scratch.take<float>(RangeImage::size);
  std::fill_n(least, RangeImage::size, geometry::infinity);
  for (int64_t row = 0; row < projected.rays.count; ++row) {
    float& range = least[projected.pixels[row]];
    range = std::min(range, projected.ranges[row]);
  }
  for (int64_t row = 0; row < RangeImage::rows; ++row) {
    float* const first = least + row * RangeImage::stride + RangeImage::margin;
    first[-1] = first[RangeImage::columns - 1];
    first[RangeImage::columns] = first[0];
  }
  kernels_->erode_image(least, image_.data());
}

void Snapshot::keep_obstacles(const kernels::ProjectRays& projected, const float* point_heights,
                              const scan::Obstacles& obstacles, Workspace& workspace) {
  Scratch scratch(workspace);
  auto* const slots = scratch.take<uint32_t>(1 << voxel_slot_bits);
  std::fill_n(slots, 1 << voxel_slot_bits, 0);
  auto* const kept = scratch.take<int32_t>(obstacles.count + 1);
  int32_t count = 0;
  for (int32_t i = 0; i < obstacles.count; ++i) {
    if (obstacles.ids[i] < 0) continue;
    const uint32_t voxel = projected.voxels[obstacles.rows[i]];
    kept[count] = i;
    count += std::exchange(slots[voxel >> (32 - voxel_slot_bits)], voxel) != voxel ? 1 : 0;
  }
  size = std::min(count, PointGrid::most_points);
  make_room(size);
  if (size < count) {
    for (int64_t k = 0; k < size; ++k) kept[k] = kept[k * count / size];
  }

  // A counting sort by cell.
  std::fill(starts_.begin(), starts_.end(), 0);
  int32_t* const ends = starts_.data() + 2;
  for (int32_t k = 0; k < size; ++k) ++ends[projected.cells[obstacles.rows[kept[k]]]];
  std::exclusive_scan(ends, ends + PointGrid::cells + 1, ends, 0);
  const kernels::Rays& rays = projected.rays;
  for (int32_t k = 0; k < size; ++k) {
    const int32_t row = obstacles.rows[kept[k]];
    const int32_t index = ends[projected.cells[row]]++;
    points[index] = {rays.x[row], rays.y[row], rays.z[row], obstacles.ids[kept[k]]};
    heights[index] = point_heights[row];
  }
  for (int32_t i = 0; i < size; ++i) {
    x_[i] = points[i].x;
    y_[i] = points[i].y;
    z_[i] = points[i].z;
  }
}

void Snapshot::list_members() {
  int32_t end = 0;
  for (Cluster& cluster : clusters) cluster.first = end += cluster.count;
  for (int32_t i = size - 1; i >= 0; --i) members[--clusters[points[i].cluster].first] = i;
}

void Snapshot::measure(Members indices, Cluster& cluster) const {
  Area area;
  detail::Interval<float> span;
  for (const int32_t i : indices) {
    area.add(place_of(points[i]));
    span.add(heights[i]);
  }
  cluster.count = indices.count;
  cluster.area = area;
  cluster.heights = span;
}

void Snapshot::map_ground(const kernels::Rays& rays, const int32_t* point_ids) {
  constexpr int64_t enough_rays = 4000;
  std::fill(ground.begin(), ground.end(), GroundCell{});
  // An odd step, as an even one may pick only some of the beams.
  for (int64_t row = 0; row < rays.count; row += rays.count / enough_rays | 1) {
    const int index = ground_index({rays.x[row], rays.y[row]});
    if (point_ids[row] != ground_id || index < 0) continue;
    GroundCell& cell = ground[index];
    cell = {cell.x + rays.x[row], cell.y + rays.y[row], cell.z + rays.z[row], cell.count + 1};
  }
  for (GroundCell& cell : ground) {
    const float share = 1 / std::max(cell.count, 1.0F);
    cell = {cell.x * share, cell.y * share, cell.z * share, cell.count};
  }
}

const GroundCell* Snapshot::ground_at(Vector place) const {
  const int index = ground_index(place);
  return index >= 0 && ground[index].count > 0 ? &ground[index] : nullptr;
}

void Snapshot::split(Members indices, Cluster part) {
  part.parent = points[*indices.begin()].cluster;
  Cluster& parent = clusters[part.parent];
  const auto number = static_cast<int32_t>(clusters.size());
  for (const int32_t i : indices) points[i].cluster = number;
  int32_t* const first = members.data() + parent.first;
  const auto has_gone = [&](int32_t i) { return points[i].cluster == number; };
  std::copy(indices.begin(), indices.end(), std::remove_if(first, first + parent.count, has_gone));
  measure({first, parent.count - part.count}, parent);
  part.first = parent.first + parent.count;
  clusters.push_back(part);
}

void Snapshot::merge_parts(int32_t* numbers) {
  const auto is_part = [](const Cluster& cluster) { return cluster.whole >= 0; };
  int32_t next = 0;
  for (std::size_t k = 0; k < clusters.size(); ++k) numbers[k] = is_part(clusters[k]) ? -1 : next++;
  for (std::size_t k = 0; k < clusters.size(); ++k) {
    if (!is_part(clusters[k])) continue;
    Cluster& whole = clusters[clusters[k].whole];
    numbers[k] = numbers[clusters[k].whole];
    whole.count += clusters[k].count;
    whole.area.add(clusters[k].area);
    whole.heights.add(clusters[k].heights);
  }
  clusters.erase(std::remove_if(clusters.begin(), clusters.end(), is_part), clusters.end());
  for (int32_t i = 0; i < size; ++i) points[i].cluster = numbers[points[i].cluster];
  list_members();
}

void Snapshot::sample(Members indices, int wanted, ScanPoint* out, int32_t* out_indices) const {
  for (int k = 0; k < wanted; ++k) {
    out_indices[k] = indices.first[(2 * k + 1) * indices.count / (2 * wanted)];
    out[k] = points[out_indices[k]];
  }
}

}  // namespace yawbox::tracking
