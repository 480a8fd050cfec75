// With stand-ins for the messages. test/embedding/ repeats the main cases with the real headers.

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/columns.hpp"
#include "support/table.hpp"
#include "yawbox/adapters/boxes.hpp"
#include "yawbox/adapters/pcl.hpp"
#include "yawbox/adapters/point_cloud2.hpp"
#include "yawbox/geometry/number.hpp"

namespace yawbox::test {
namespace {

using namespace adapters;

struct Field {
  std::string name;
  std::uint32_t offset;
  std::uint8_t datatype;
};

struct Cloud {
  std::uint32_t height, width, point_step, row_step;
  std::vector<Field> fields;
  bool is_bigendian = false;
  std::vector<std::uint8_t> data{};

  /// Point i gets `first + i` in the given field.
  template <class T>
  void fill(std::size_t field, T first) {
    data.resize((height - 1) * row_step + width * point_step);
    const View<T> image(data.data() + fields[field].offset, height, width, row_step, point_step);
    for (std::int64_t i = 0; i < image.size(); ++i)
      image.set(i / width, i % width, static_cast<T>(first + i));
  }
};

/// Four points in two rows, whose fields are listed out of order.
Cloud cloud_of(std::uint32_t z_offset, std::uint32_t row_padding) {
  Cloud cloud{
      2, 2, 22, 44 + row_padding, {{"ring", 20, 4}, {"x", 2, 7}, {"y", 6, 7}, {"z", z_offset, 7}}};
  cloud.fill<std::uint16_t>(0, 60000);
  for (const int axis : {1, 2, 3}) cloud.fill(axis, 10.0F * static_cast<float>(axis));
  return cloud;
}

struct Vector {
  double x, y, z, w;
};
struct BoundingBox3D {
  struct {
    Vector position, orientation;
  } center;
  Vector size;
};

bool is_near(const Box<double>& a, const Box<double>& b) {
  const std::vector<double> values = values_of(row_of(a));
  return std::equal(values.begin(), values.end(), values_of(row_of(b)).begin(),
                    [](double x, double y) { return std::abs(x - y) < 1e-12; });
}

}  // namespace

TEST_CASE("A PointCloud2 is read in place where it can be, and gathered otherwise") {
  const std::vector<float> expected{10, 20, 30, 11, 21, 31, 12, 22, 32, 13, 23, 33};
  std::vector<float> buffer;
  const Cloud plain = cloud_of(10, 0);
  CHECK(values_of(points_of(plain, buffer)) == expected);
  CHECK(buffer.empty());
  for (const Cloud& cloud : {cloud_of(14, 0), cloud_of(10, 5)}) {
    CHECK(values_of(points_of(cloud, buffer)) == expected);
    CHECK(allocations_in([&] { points_of(cloud, buffer); }) == 0);
    CHECK(values_of(field_of(cloud, "ring", buffer)) ==
          std::vector<float>{60000, 60001, 60002, 60003});
  }
  std::vector<std::int32_t> ids;
  CHECK(field_of(plain, "ring", ids)(3, 0) == 60003);
  Cloud unlabelled = plain;
  unlabelled.fill(1, NAN);
  CHECK(field_of(unlabelled, "x", ids)(0, 0) == -1);
  std::vector<double> doubles;
  CHECK(values_of(points_of(plain, doubles)) ==
        std::vector<double>(expected.begin(), expected.end()));

  Cloud map{1, 2, 24, 48, {{"x", 0, 8}, {"y", 8, 8}, {"z", 16, 8}}};
  for (const int axis : {0, 1, 2}) map.fill(axis, 5400000.001);
  map.row_step = 0;
  CHECK(points_of(map, doubles)(0, 1) == 5400000.001);
  const Cloud empty{0, 0, 0, 0, {}};
  CHECK(points_of(empty, buffer).rows() == 0);
}

TEST_CASE("A PointCloud2 may have ROS 2's 64-bit and boolean fields") {
  Cloud cloud{1, 2, 17, 34, {{"id", 0, 9}, {"time", 8, 10}, {"is_ground", 16, 11}}};
  cloud.fill<std::int64_t>(0, INT32_MAX);
  cloud.fill<std::uint64_t>(1, std::uint64_t{1} << 50);
  cloud.fill<std::uint8_t>(2, 0);
  std::vector<std::int32_t> ids;
  CHECK(field_of(cloud, "id", ids)(0, 0) == INT32_MAX);
  CHECK(field_of(cloud, "id", ids)(1, 0) == -1);
  CHECK(field_of(cloud, "is_ground", ids)(1, 0) == 1);
  std::vector<double> times;
  CHECK(values_of(field_of(cloud, "time", times)) == std::vector<double>{0x1p50, 0x1p50 + 1});
}

TEST_CASE("A PointCloud2 that cannot be read is an error") {
  const auto error = [](void (*spoil)(Cloud&)) {
    Cloud cloud = cloud_of(10, 0);
    spoil(cloud);
    std::vector<float> buffer;
    return error_of([&] { points_of(cloud, buffer); });
  };
  CHECK(error([](Cloud& c) { c.is_bigendian = true; }) ==
        "PointCloud2: big-endian data is not supported");
  CHECK(error([](Cloud& c) { c.fields.pop_back(); }) == "PointCloud2: has no field z");
  CHECK(error([](Cloud& c) { c.fields[3].datatype = 12; }) ==
        "PointCloud2: field z has the unknown datatype 12");
  CHECK(error([](Cloud& c) { c.fields[3].offset = 19; }) ==
        "PointCloud2: field z ends at byte 23, past the point_step of 22");
  CHECK(error([](Cloud& c) { c.fields[3].offset = UINT32_MAX; }).find("past the point_step") !=
        std::string::npos);
  CHECK(error([](Cloud& c) { c.row_step = 43; }) ==
        "PointCloud2: row_step is 43, but a row takes 44 bytes");
  CHECK(error([](Cloud& c) { c.data.pop_back(); }) ==
        "PointCloud2: data has 87 bytes, but its points take 88");
  CHECK(error([](Cloud& c) { c.height = c.row_step = UINT32_MAX; }).find("data has 88 bytes") !=
        std::string::npos);
}

TEST_CASE("A PCL cloud is read in place") {
  struct Point {
    float intensity, x, y, z, padding;
  };
  struct {
    std::vector<Point> points;
  } cloud;
  CHECK(points_of(cloud).rows() == 0);
  cloud.points = {{9, 1, 2, 3, 9}, {9, 4, 5, 6, 9}};
  CHECK(values_of(points_of(cloud)) == std::vector<float>{1, 2, 3, 4, 5, 6});
}

TEST_CASE("Boxes convert both ways, and a dropped tilt is reported") {
  const Box<double> box{1, 2, 3, 4.5, 1.8, 1.5, 2 * pi / 3};
  const NuScenesBox nuscenes = to_nuscenes(box);
  CHECK(nuscenes.size == std::array{1.8, 4.5, 1.5});
  CHECK(std::abs(nuscenes.rotation[0] - 0.5) + std::abs(nuscenes.rotation[3] - std::sqrt(0.75)) <
        1e-12);
  CHECK(is_near(from_nuscenes(nuscenes).box, box));
  CHECK(to_bottom_centred(box).z == 2.25);
  CHECK(is_near(from_bottom_centred(to_bottom_centred(box)), box));

  auto message = to_bounding_box3d<BoundingBox3D>(box);
  CHECK((message.size.x == 4.5 && message.center.position.y == 2));
  CHECK(from_bounding_box3d(message).tilt == 0);
  // The same yaw after a pitch of 0.2, scaled by -3.
  const Vector q = message.center.orientation;
  const double cos = -3 * std::cos(0.1);
  const double sin = -3 * std::sin(0.1);
  message.center.orientation = {-q.z * sin, q.w * sin, q.z * cos, q.w * cos};
  CHECK(is_near(from_bounding_box3d(message).box, box));
  CHECK(std::abs(from_bounding_box3d(message).tilt - 0.2) < 1e-12);
  message.center.orientation = {};
  CHECK((from_bounding_box3d(message).box.yaw == 0 && from_bounding_box3d(message).tilt == 0));
}

}  // namespace yawbox::test
