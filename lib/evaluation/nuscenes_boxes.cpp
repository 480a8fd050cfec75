#include "evaluation/nuscenes_boxes.hpp"

#include <algorithm>
#include <cmath>

#include "evaluation/pairs.hpp"
#include "yawbox/error.hpp"

namespace yawbox::evaluation::nuscenes {
namespace {

/// The surface counts as inside. This measures from a corner along three edges, as the devkit does,
/// so that a centre on a face rounds to the same side.
bool contains(const NuScenesRack& rack, const Box<double>& box) {
  using Triple = std::array<double, 3>;
  const auto [w, x, y, z] = rack.rotation;
  const double norm = w * w + x * x + y * y + z * z;
  const Triple rows[] = {{w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)},
                         {2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)},
                         {2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z}};
  const auto dot = [](const Triple& a, const Triple& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  };
  const auto place = [&](const Triple& local) {
    return Triple{dot(rows[0], local) / norm + rack.centre.x,
                  dot(rows[1], local) / norm + rack.centre.y,
                  dot(rows[2], local) / norm + rack.centre.z};
  };
  const Triple half = {rack.sides.x / 2, rack.sides.y / 2, rack.sides.z / 2};
  const Triple corner = place(half);
  const auto from_corner = [&](const Triple& point) {
    return Triple{point[0] - corner[0], point[1] - corner[1], point[2] - corner[2]};
  };
  for (int axis = 0; axis < 3; ++axis) {
    Triple opposite = half;
    opposite[axis] = -half[axis];
    const Triple edge = from_corner(place(opposite));
    const double along = dot(edge, from_corner({box.x, box.y, box.z}));
    if (!(along >= 0 && along <= dot(edge, edge))) return false;
  }
  return true;
}

bool counts(const NuScenesBox& own, const NuScenesSample& sample) {
  const Box<double> ego{sample.ego.x, sample.ego.y, 0, 0, 0, 0, 0};
  if (!own.has_points || !(centre_distance(own.box, ego) < nuscenes_ranges[own.label]))
    return false;
  const bool is_cycle = own.label == motorcycle || own.label == bicycle;
  const auto holds_it = [&](const NuScenesRack& rack) { return contains(rack, own.box); };
  return !is_cycle || std::none_of(sample.racks.begin(), sample.racks.end(), holds_it);
}

}  // namespace

std::vector<std::int32_t> counted_samples(const std::vector<NuScenesBox>& boxes,
                                          const std::vector<NuScenesSample>& samples,
                                          const std::string& name, const detail::Arguments& check) {
  check.count(("the number of " + name).c_str(), static_cast<std::int64_t>(boxes.size()));
  const auto is_in = [](std::int32_t position, const auto& list) {
    return static_cast<std::size_t>(position) < list.size();
  };
  std::vector<std::int32_t> counted;
  counted.reserve(boxes.size());
  for (const NuScenesBox& own : boxes) {
    if (!is_in(own.sample, samples) || !is_in(own.label, nuscenes_classes) ||
        (own.attribute != -1 && !is_in(own.attribute, nuscenes_attributes)) ||
        std::isnan(own.score)) {
      check.fail(name + '[' + std::to_string(counted.size()) +
                 "] has a sample, label or attribute that is not in its list, or a NaN score");
    }
    counted.push_back(counts(own, samples[own.sample]) ? own.sample : -1);
  }
  return counted;
}

bool note_if_out_of_range(const std::vector<std::int32_t>& samples,
                          std::vector<std::string>& notes) {
  if (samples.empty() || *std::max_element(samples.begin(), samples.end()) >= 0) return false;
  notes.emplace_back("no prediction is within range of the vehicle: are they in the global frame?");
  return true;
}

MistakeList empty_mistakes(const std::vector<NuScenesSample>& samples) {
  MistakeList list{
      {}, {}, {nuscenes_classes.begin(), nuscenes_classes.end()}, /*by_distance=*/true};
  for (const NuScenesSample& sample : samples) list.frames.push_back(sample.token);
  return list;
}

std::vector<std::int32_t> places_in_samples(const std::vector<NuScenesBox>& boxes,
                                            const std::vector<NuScenesSample>& samples) {
  std::vector<std::int32_t> sizes(samples.size());
  std::vector<std::int32_t> places;
  places.reserve(boxes.size());
  for (const NuScenesBox& own : boxes) {
    if (static_cast<std::size_t>(own.sample) >= sizes.size())
      throw Error(detail::concat("report_of: the truth has no sample ", own.sample));
    places.push_back(sizes[own.sample]++);
  }
  return places;
}

}  // namespace yawbox::evaluation::nuscenes
