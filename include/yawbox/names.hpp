#pragma once

// The names of the enumerations' values, for the library's messages, the program and Python. The
// enumerations are only declared here, so each table must keep the order of its values.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "yawbox/detail/ascii.hpp"

namespace yawbox {

struct EnumName {
  constexpr EnumName(const char* own, const char* other = nullptr)
      : full(own), brief(other == nullptr ? own : other) {}

  const char* full;   ///< the enumerator
  const char* brief;  ///< what the program prints, such as "3d" for `iou3d`
};

/// An `EnumName` for each value.
template <class E>
inline constexpr std::nullptr_t enum_names = nullptr;

#define YAWBOX_NAMES(E, ...) \
  template <>                \
  inline constexpr std::initializer_list<EnumName> enum_names<E> = {__VA_ARGS__}
#define YAWBOX_DECLARE_NAMES(E, ...) \
  enum class E;                      \
  YAWBOX_NAMES(E, __VA_ARGS__)

YAWBOX_DECLARE_NAMES(AnchorOrder, "cell_major", "type_major");
YAWBOX_DECLARE_NAMES(AnchorSpacing, "ends_aligned", "cell_centred");
YAWBOX_DECLARE_NAMES(Average, "macro", "none");
YAWBOX_DECLARE_NAMES(CentreDistance, "bev", "xyz");
YAWBOX_DECLARE_NAMES(FitMethod, "l_shape", "closeness", "variance", "area", "min_area",
                     "axis_aligned", {"given_heading", "heading"});
YAWBOX_DECLARE_NAMES(FloorStatus, "mounted", "found", "carried", "absent", "too_little",
                     "seen_through", "upside_down", "tilted", "too_deep", "far_sensor");
YAWBOX_DECLARE_NAMES(ForceMatch, "one_per_box", "all_tied");
YAWBOX_DECLARE_NAMES(FurtherColumns, "velocity", "other");
YAWBOX_DECLARE_NAMES(Interpolation, "all", "r11", "r40");
YAWBOX_DECLARE_NAMES(KittiMetric, "bbox", "aos", "bev", {"box3d", "3d"});
YAWBOX_DECLARE_NAMES(MatchMethod, "optimal", "greedy");
YAWBOX_DECLARE_NAMES(MatchMode, "bev", {"box3d", "3d"}, "distance");
YAWBOX_DECLARE_NAMES(Measure, {"iou_bev", "bev"}, {"iou3d", "3d"}, "iou_nearest_bev", "giou_bev",
                     "giou3d", "intersection_area", "intersection_volume", "coverage_bev",
                     "coverage3d", "overlaps_bev", "overlaps3d", "distance_bev");
YAWBOX_DECLARE_NAMES(Mirror, "left_right", "front_back");
YAWBOX_DECLARE_NAMES(Mismatch, "none", "invalid", "too_large", "too_tall", "too_low", "too_small");
YAWBOX_DECLARE_NAMES(MotionState, "unknown", "still", "moving");
YAWBOX_DECLARE_NAMES(NmsMode, "aabb", "bev", {"iou3d", "3d"}, "circle");
YAWBOX_DECLARE_NAMES(RotationOrder, "sin_cos", "cos_sin");
YAWBOX_DECLARE_NAMES(Source, "measured", "prior");
YAWBOX_DECLARE_NAMES(Tier, "scalar", "avx2", "avx512", "neon");
YAWBOX_DECLARE_NAMES(Turns, "half", "quarter");
YAWBOX_DECLARE_NAMES(ValueType, "float32", "float64", "int32", "int64", "uint8");
YAWBOX_DECLARE_NAMES(Visibility, "unknown", "single_face", "l_shape");
YAWBOX_DECLARE_NAMES(WaymoMode, {"box3d", "3d"}, "bev", "let");

enum class MistakeKind : std::uint8_t;
YAWBOX_NAMES(MistakeKind, "none", "placement", {"wrong_class", "class"}, "duplicate", "background",
             "missed");
enum class Verdict : std::uint8_t;
YAWBOX_NAMES(Verdict, "unscored", "hit", "pardoned", "false_alarm");

namespace io {
enum class AngleUnit;
enum class KittiAxes;
enum class WaymoFields;
}  // namespace io
YAWBOX_NAMES(io::AngleUnit, "radians", "degrees");
YAWBOX_NAMES(io::KittiAxes, "camera", "lidar", "lidar_bottom", "legacy");
YAWBOX_NAMES(io::WaymoFields, "lidar", "camera");

#undef YAWBOX_DECLARE_NAMES
#undef YAWBOX_NAMES

namespace detail {

template <class E>
constexpr EnumName entry_of(E value) {
  const auto index = static_cast<std::size_t>(value);
  return index < enum_names<E>.size() ? enum_names<E>.begin()[index] : "unknown";
}

/// Whether `text` is that name, in any letter case, and with "-" or "_" between its words.
inline bool spells(std::string_view text, std::string_view name) {
  return std::equal(text.begin(), text.end(), name.begin(), name.end(), [](char given, char own) {
    return to_lower(given) == own || (given == '-' && own == '_');
  });
}

}  // namespace detail

/// These give "unknown" for a number that is no value.
template <class E>
constexpr const char* name_of(E value) {
  return detail::entry_of(value).full;
}
template <class E>
constexpr const char* short_name_of(E value) {
  return detail::entry_of(value).brief;
}

/// The value of either name, in any letter case, and with "-" or "_" between its words. "3d",
/// "iou3d" and "box3d" are one name.
template <class E>
std::optional<E> find_named(std::string_view text) {
  if (detail::spells(text, "iou3d") || detail::spells(text, "box3d")) text = "3d";
  int index = 0;
  for (const EnumName& name : enum_names<E>) {
    if (detail::spells(text, name.full) || detail::spells(text, name.brief)) {
      return static_cast<E>(index);
    }
    ++index;
  }
  return std::nullopt;
}

}  // namespace yawbox
