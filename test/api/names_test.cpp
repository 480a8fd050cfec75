#include "yawbox/names.hpp"

#include <string>

#include "support/catch.hpp"
#include "yawbox/io/read_options.hpp"
#include "yawbox/io/waymo.hpp"
#include "yawbox/yawbox.hpp"

namespace yawbox::test {
namespace {

/// A value that is added or removed before the last moves that one, and so shows here.
template <class E>
void check_last(E last, const std::string& name) {
  CHECK(name_of(last) == name);
  CHECK(static_cast<std::size_t>(last) + 1 == enum_names<E>.size());
  for (std::size_t k = 0; k < enum_names<E>.size(); ++k) {
    const auto value = static_cast<E>(k);
    CHECK((find_named<E>(name_of(value)) == value && find_named<E>(short_name_of(value)) == value));
  }
}

TEST_CASE("each table of names is in step with its enumeration") {
  check_last(AnchorOrder::type_major, "type_major");
  check_last(AnchorSpacing::cell_centred, "cell_centred");
  check_last(Average::none, "none");
  check_last(CentreDistance::xyz, "xyz");
  check_last(FitMethod::given_heading, "given_heading");
  check_last(ForceMatch::all_tied, "all_tied");
  check_last(FurtherColumns::other, "other");
  check_last(Interpolation::r40, "r40");
  check_last(KittiMetric::box3d, "box3d");
  check_last(MatchMethod::greedy, "greedy");
  check_last(MatchMode::distance, "distance");
  check_last(Measure::distance_bev, "distance_bev");
  check_last(Mirror::front_back, "front_back");
  check_last(Mismatch::too_small, "too_small");
  check_last(NmsMode::circle, "circle");
  check_last(RotationOrder::cos_sin, "cos_sin");
  check_last(Source::prior, "prior");
  check_last(Tier::neon, "neon");
  check_last(Turns::quarter, "quarter");
  check_last(ValueType::uint8, "uint8");
  check_last(Verdict::false_alarm, "false_alarm");
  check_last(Visibility::l_shape, "l_shape");
  check_last(WaymoMode::let, "let");
  check_last(io::AngleUnit::degrees, "degrees");
  check_last(io::KittiAxes::legacy, "legacy");
  check_last(io::WaymoFields::camera, "camera");
}

TEST_CASE("the mode of solids has the same three names everywhere") {
  for (const char* name : {"3d", "iou3d", "Box3D"}) {
    CHECK(find_named<KittiMetric>(name) == KittiMetric::box3d);
    CHECK(find_named<MatchMode>(name) == MatchMode::box3d);
    CHECK(find_named<Measure>(name) == Measure::iou3d);
    CHECK(find_named<NmsMode>(name) == NmsMode::iou3d);
    CHECK(find_named<WaymoMode>(name) == WaymoMode::box3d);
    CHECK(!find_named<CentreDistance>(name));
  }
}

TEST_CASE("a value is found as the program and as C++ spell it") {
  CHECK(find_named<Measure>("3d") == Measure::iou3d);
  CHECK(find_named<NmsMode>("3D") == NmsMode::iou3d);
  CHECK(find_named<WaymoMode>("3d") == WaymoMode::box3d);
  CHECK(find_named<FitMethod>("Min-Area") == FitMethod::min_area);
  CHECK(!find_named<FitMethod>("min"));
  CHECK(name_of(static_cast<Tier>(-1)) == std::string("unknown"));
}

}  // namespace
}  // namespace yawbox::test
