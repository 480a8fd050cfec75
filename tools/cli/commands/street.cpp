#include "cli/commands/street.hpp"

#include <cmath>
#include <random>
#include <vector>

#include "yawbox/lidar.hpp"

namespace yawbox::tools {
namespace {

constexpr double half_length = 27;
constexpr double lane_y = 3.4;
constexpr double parking_y = 6.6;
constexpr double pavement_y = 9.8;
constexpr double wall_y = 13;

/// The standard's distributions differ between libraries, which would give each its own street.
class Random {
 public:
  explicit Random(std::uint32_t seed) : engine_(seed) {}

  double uniform(double low, double high) {
    return low + (high - low) * (static_cast<double>(engine_()) + 0.5) / 0x1p32;
  }
  double normal(double sigma) {
    const double radius = std::sqrt(-2 * std::log(uniform(0, 1)));
    return sigma * radius * std::cos(uniform(0, 2 * pi));
  }

 private:
  std::mt19937 engine_;
};

struct Kind {
  const char* label;
  double length;
  double width;
  double height;
  double speed;  ///< unless it is parked
};
constexpr Kind car{"Car", 4.3, 1.8, 1.5, 9};
constexpr Kind van{"Van", 5.4, 2.0, 2.2, 9};
constexpr Kind cyclist{"Cyclist", 1.8, 0.6, 1.7, 4.5};
constexpr Kind pedestrian{"Pedestrian", 0.8, 0.7, 1.75, 1.3};

struct Solid {
  const char* label;  ///< null for a building
  double x, y, z, dx, dy, dz, yaw;
  double speed = 0;
  std::int64_t returns = 0;
};

Solid stand(const Kind& kind, double x, double y, double yaw, Random& random) {
  const double size = random.uniform(0.92, 1.08);
  const double height = kind.height * size;
  return {kind.label,        x,      y,  Street::ground_z + height / 2, kind.length * size,
          kind.width * size, height, yaw};
}

/// Calls `place(x)` along the street, at random distances from `least` to `most`.
template <class Place>
void along_street(double least, double most, Random& random, const Place& place) {
  double x = -half_length + random.uniform(0, least);
  while (x < half_length) {
    place(x);
    x += random.uniform(least, most);
  }
}

/// `side` is 1 on the left and -1 on the right.
void furnish_side(double side, Random& random, std::vector<Solid>& solids) {
  const double forward = side < 0 ? 0 : pi;
  along_street(7, 14, random, [&](double x) {
    const Kind& kind = random.uniform(0, 1) < 0.2 ? van : car;
    const double y = side * parking_y + random.normal(0.12);
    solids.push_back(stand(kind, x, y, forward + random.normal(0.05), random));
  });
  along_street(14, 26, random, [&](double x) {
    const Kind& kind = random.uniform(0, 1) < 0.3 ? cyclist : car;
    solids.push_back(stand(kind, x, side * lane_y, forward + random.normal(0.08), random));
    solids.back().speed = kind.speed;
  });
  along_street(10, 24, random, [&](double x) {
    const double y = side * pavement_y + random.uniform(-0.7, 1.5);
    solids.push_back(stand(pedestrian, x, y, random.uniform(-pi, pi), random));
    solids.back().speed = pedestrian.speed;
  });
  along_street(15, 20, random, [&](double x) {
    const double y = side * (wall_y + 4 + random.uniform(0, 2));
    solids.push_back({nullptr, x, y, Street::ground_z + 4, 13, 8, 8, 0});
  });
}

Vector2<double> velocity_of(const Solid& solid) {
  return {solid.speed * std::cos(solid.yaw), solid.speed * std::sin(solid.yaw)};
}

/// The scan of some seconds ago. It also counts each solid's returns.
io::Scan scan_solids(std::vector<Solid>& solids, double ago, std::uint64_t seed) {
  constexpr double own_speed = 7;
  // Annotated boxes leave a little room around their objects.
  constexpr double room = 0.12;
  std::vector<float> values(7 * solids.size());
  const View<float> surfaces(values.data(), static_cast<std::int64_t>(solids.size()), 7);
  for (std::int64_t row = 0; row < surfaces.rows(); ++row) {
    solids[row].returns = 0;
    Solid s = solids[row];
    s.x -= ago * (velocity_of(s).x - own_speed);
    s.y -= ago * velocity_of(s).y;
    set_box(surfaces, row,
            box_cast<float, double>({s.x, s.y, s.z, s.dx - room, s.dy - room, s.dz - room, s.yaw}));
  }

  Lidar lidar;
  lidar.beams = 32;
  lidar.lowest_elevation = -20 * pi / 180;
  lidar.azimuth_step = 0.4 * pi / 180;
  lidar.max_range = 36;
  lidar.ground_z = Street::ground_z;
  lidar.seed = seed;
  constexpr float road_intensity = 0.2F;  // asphalt is darker than what stands on it
  constexpr float solid_intensity = 0.6F;
  const LidarScan<float> scan = scan_boxes(surfaces, lidar);
  io::Scan result;
  for (std::int64_t i = 0; i < scan.points().rows(); ++i) {
    const std::int32_t hit = scan.ids[i];
    for (const int axis : {0, 1, 2}) result.values.push_back(scan.points()(i, axis));
    result.values.push_back(hit < 0 ? road_intensity : solid_intensity);
    if (hit >= 0) ++solids[hit].returns;
  }
  return result;
}

double thousandths(double value) { return std::round(value * 1000) / 1000 + 0.0; }

void append(io::BoxTable& table, const Solid& s) {
  for (const double value : {s.x, s.y, s.z, s.dx, s.dy, s.dz, s.yaw}) {
    table.values.push_back(thousandths(value));
  }
  table.columns.front().push_back(s.label);
}

/// Proposals around an object. Those that stray less tend to score more.
void propose(const Solid& object, int count, double top_score, Random& random,
             io::BoxTable& table) {
  for (int k = 0; k < count; ++k) {
    const double stray = random.uniform(0.25, 1.0);
    Solid box = object;
    box.x += random.normal(0.2 * stray * object.dy);
    box.y += random.normal(0.16 * stray * object.dy);
    box.z += random.normal(0.08 * stray);
    for (double* side : {&box.dx, &box.dy, &box.dz}) *side *= std::exp(random.normal(0.05 * stray));
    box.yaw += random.normal(0.1 * stray);
    append(table, box);
    table.scores->push_back(thousandths(top_score * (1.2 - stray * random.uniform(0.8, 1.0))));
  }
}

}  // namespace

std::vector<SizePrior> usual_sizes() {
  std::vector<SizePrior> priors;
  for (const Kind& kind : {pedestrian, car, van, cyclist}) {
    priors.push_back({kind.length, kind.width, kind.height});
    priors.back().name = kind.label;
  }
  return priors;
}

Street simulate_street(std::uint32_t seed) {
  Random random(seed);
  std::vector<Solid> solids;
  for (const double side : {-1, 1}) furnish_side(side, random, solids);

  Street street;
  for (std::uint64_t k = Street::scans; k-- > 0;) {
    street.drive.push_back(scan_solids(solids, static_cast<double>(k) * Street::period, seed + k));
  }
  street.truth.columns.emplace_back("label");
  street.proposals.columns.emplace_back("label");
  street.proposals.scores.emplace();
  for (const Solid& solid : solids) {
    if (solid.label == nullptr) continue;
    append(street.truth, solid);
    street.velocities.push_back(velocity_of(solid));
    // A detector is surer of what it sees better, and misses what is hidden.
    const auto returns = static_cast<double>(solid.returns);
    if (returns >= 5) propose(solid, 48, (returns + 30) / (returns + 60), random, street.proposals);
  }
  for (const double side : {-1, 1}) {
    const double x = side * random.uniform(12, half_length - 6);
    propose(stand(cyclist, x, 0, 0.5 * side, random), 8, 0.35, random, street.proposals);
  }
  return street;
}

}  // namespace yawbox::tools
