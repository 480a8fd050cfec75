// The categories, headings and splits of the nuScenes data set.

#include <cmath>
#include <sstream>
#include <utility>

#include "yawbox/nuscenes.hpp"

namespace yawbox {
namespace {

constexpr std::pair<std::string_view, std::int8_t> category_labels[] = {
    {"vehicle.car", 0},
    {"vehicle.truck", 1},
    {"vehicle.bus.bendy", 2},
    {"vehicle.bus.rigid", 2},
    {"vehicle.trailer", 3},
    {"vehicle.construction", 4},
    {"human.pedestrian.adult", 5},
    {"human.pedestrian.child", 5},
    {"human.pedestrian.construction_worker", 5},
    {"human.pedestrian.police_officer", 5},
    {"vehicle.motorcycle", 6},
    {"vehicle.bicycle", 7},
    {"movable_object.trafficcone", 8},
    {"movable_object.barrier", 9},
};

// The numbers of each split's scenes, as nuscenes-devkit 1.2.0 (Motional, Apache-2.0) has them.
constexpr const char* train_detect =
    "1-2 41-76 161-168 170-176 190-196 199-200 202-204 206-214 254-264 283-306 315-318 321 "
    "323-324 347-375 382 420-439 457-459 461-465 467-469 471-472 474-480 566 568 570-578 580 "
    "582-583 665-679 681 683-689 739-741 744 746-747 749-752 757-765 767-769 868-873 875-878 880 "
    "882-903 945 947 949 952-953 955-961 975-984 988-991 1011-1025 1074-1102 1104-1105";
constexpr const char* train_track =
    "4-11 19-34 120-135 138-139 149-152 154-155 157-160 177-185 187-188 218-220 222 224-253 328 "
    "376-381 383-386 388-403 405-408 410-419 440-456 499-502 504-515 517-518 525-539 541-546 "
    "584-600 639-664 695-698 700-701 703-719 726-728 730-731 733-738 786-787 789-792 803-806 "
    "808-813 815-817 819-822 847-856 858 860-866 992 994-1010 1044-1058 1106-1110";
constexpr const char* val =
    "3 12-18 35-36 38-39 92-110 221 268-278 329-332 344-346 519-524 552-565 625-627 629-630 "
    "632-638 770-771 775 777-778 780-784 794-800 802 904-917 919-931 962-963 966-969 971-972 "
    "1059-1073";
constexpr const char* test =
    "77-91 111-119 140 142-148 265-266 279-282 307-314 333-343 481-498 547-551 601-604 606-624 "
    "827-831 833-842 844-846 932-933 935-943 1026-1043";
constexpr const char* mini_train = "61 553 655 757 796 1077 1094 1100";
constexpr const char* mini_val = "103 916";

constexpr std::pair<std::string_view, const char*> splits[] = {
    {"train", train_detect},      {"train", train_track}, {"train_detect", train_detect},
    {"train_track", train_track}, {"val", val},           {"test", test},
    {"mini_train", mini_train},   {"mini_val", mini_val},
};

void add_scenes(const char* numbers, std::vector<std::string>& scenes) {
  std::istringstream runs(numbers);
  for (std::string run; runs >> run;) {
    const int last = std::stoi(run.substr(run.find('-') + 1));
    for (int number = std::stoi(run); number <= last; ++number) {
      const std::string digits = std::to_string(number);
      scenes.push_back("scene-" + std::string(4 - digits.size(), '0') + digits);
    }
  }
}

}  // namespace

std::optional<std::int8_t> nuscenes_label_of(std::string_view category) {
  for (const auto& [name, label] : category_labels) {
    if (name == category) return label;
  }
  return std::nullopt;
}

double nuscenes_yaw(const std::array<double, 4>& rotation) {
  const auto [w, x, y, z] = rotation;
  return std::atan2(2 * (x * y + w * z), w * w + x * x - y * y - z * z);
}

std::vector<std::string> nuscenes_split(std::string_view name) {
  std::vector<std::string> scenes;
  for (const auto& [split, numbers] : splits) {
    if (split == name) add_scenes(numbers, scenes);
  }
  return scenes;
}

}  // namespace yawbox
