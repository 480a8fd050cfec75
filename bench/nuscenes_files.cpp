// The tables have every field of the releases, a line for each, and are read by the devkit too.

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <initializer_list>
#include <utility>
#include <vector>

#include "benchmark_files.hpp"
#include "support/workloads.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/io/file.hpp"
#include "yawbox/io/text.hpp"
#include "yawbox/nuscenes.hpp"

namespace yawbox::bench {
namespace {

using std::string;
using std::to_string;

// As in v1.0-trainval.
constexpr double samples_per_scene = 40.13;
constexpr double scenes_per_val_scene = 850.0 / 150;
constexpr int objects_per_sample = 34;
constexpr int records_per_sample = 77;
constexpr int sensors = 12;

constexpr std::array<const char*, 10> categories = {
    "vehicle.car",           "vehicle.truck",        "vehicle.bus.rigid",
    "vehicle.trailer",       "vehicle.construction", "human.pedestrian.adult",
    "vehicle.motorcycle",    "vehicle.bicycle",      "movable_object.trafficcone",
    "movable_object.barrier"};

string json_text(const string& text) { return '"' + text + '"'; }

/// What a token names.
enum Kind {
  scene,
  sample,
  annotation,
  instance,
  record,
  calibration,
  sensor,
  category,
  attribute,
  log
};

string token(Kind kind, std::int64_t number) {
  test::Random random(number * 16 + kind);
  string digits;
  for (std::uint64_t bits : {random.bits(), random.bits()}) {
    for (int k = 0; k < 16; ++k, bits >>= 4) digits += "0123456789abcdef"[bits & 15];
  }
  return json_text(digits);
}

using Members = std::initializer_list<std::pair<const char*, string>>;

string object(Members members, const char* gap) {
  string text;
  for (const auto& [key, value] : members) {
    text.append(text.empty() ? "{" : ",")
        .append(gap)
        .append(json_text(key))
        .append(": ")
        .append(value);
  }
  return text + gap + '}';
}

string numbers(std::initializer_list<double> values, const char* gap = "\n") {
  string text;
  for (const double value : values) {
    text.append(text.empty() ? "[" : ",").append(gap).append(io::Digits(value).view());
  }
  return text + gap + ']';
}

string rotation(double yaw, const char* gap = "\n") {
  return numbers({std::cos(yaw / 2), 0, 0, std::sin(yaw / 2)}, gap);
}

class Table {
 public:
  Table(const string& folder, const char* name) : output_(folder + '/' + name + ".json") {}

  void add(Members members) {
    output_.write(std::exchange(before_, ",\n"));
    output_.write(object(members, "\n"));
  }
  void commit() {
    output_.write("\n]");
    output_.commit();
  }

 private:
  io::Output output_;
  const char* before_ = "[\n";
};

void write_small_tables(const string& folder) {
  const auto write_names = [&](const char* name, Kind kind, const auto& names) {
    Table table(folder, name);
    for (std::size_t k = 0; k < names.size(); ++k) {
      table.add({{"token", token(kind, static_cast<int>(k))}, {"name", json_text(names[k])}});
    }
    table.commit();
  };
  write_names("category", category, categories);
  write_names("attribute", attribute, nuscenes_attributes);
  Table channels(folder, "sensor");
  for (int k = 0; k < sensors; ++k) {
    channels.add({{"token", token(sensor, k)},
                  {"channel", json_text(k == 0 ? "LIDAR_TOP" : "CAM_" + to_string(k))},
                  {"modality", json_text(k == 0 ? "lidar" : "camera")}});
  }
  channels.commit();
  io::write_file(folder + "/visibility.json", "[]");
  io::write_file(folder + "/log.json", '[' + object({{"token", token(log, 0)}}, "") + ']');
  io::write_file(
      folder + "/map.json",
      R"([{"token": "map", "filename": "map.png", "log_tokens": [)" + token(log, 0) + "]}]");
  io::write_file(folder + "/../map.png", "");
}

class Writer {
 public:
  Writer(const string& root, const string& folder)
      : scenes_(folder, "scene"),
        samples_(folder, "sample"),
        annotations_(folder, "sample_annotation"),
        instances_(folder, "instance"),
        records_(folder, "sample_data"),
        poses_(folder, "ego_pose"),
        calibrations_(folder, "calibrated_sensor"),
        results_(root + "/results.json") {
    results_.write(R"({"meta": {"use_camera": false, "use_lidar": true}, "results": {)");
  }

  void add_scene(const string& name, int length, bool has_results) {
    ++scene_;
    scenes_.add(
        {{"token", token(scene, scene_)}, {"log_token", token(log, 0)}, {"name", json_text(name)}});
    for (int k = 0; k < sensors; ++k) {
      calibrations_.add({{"token", token(calibration, scene_ * sensors + k)},
                         {"sensor_token", token(sensor, k)}});
    }
    const Vector2<double> ego{random_.uniform(300, 2000), random_.uniform(300, 2000)};
    std::vector<NuScenesBox> objects;
    for (int k = 0; k < objects_per_sample; ++k) {
      objects.push_back(random_box(ego));
      instances_.add({{"token", token(instance, scene_ * objects_per_sample + k)},
                      {"category_token", token(category, objects.back().label)}});
    }
    for (int step = 0; step < length; ++step) {
      ++sample_;
      samples_.add({{"token", token(sample, sample_)},
                    {"timestamp", timestamp()},
                    {"scene_token", token(scene, scene_)}});
      add_records(ego);
      for (int k = 0; k < objects_per_sample; ++k) {
        objects[k].box.x += objects[k].velocity.x / 2;
        add_annotation(objects[k], k, step > 0, step + 1 < length);
      }
      if (has_results) add_results(objects, ego);
    }
  }

  void commit() {
    for (Table* table :
         {&scenes_, &samples_, &annotations_, &instances_, &records_, &poses_, &calibrations_}) {
      table->commit();
    }
    results_.write("}}");
    results_.commit();
  }

 private:
  string timestamp() const { return to_string(1'533'151'603'547'590 + sample_ * 500'000); }

  NuScenesBox random_box(Vector2<double> ego) {
    NuScenesBox own;
    own.box = {
        ego.x + random_.uniform(-50, 50), ego.y + random_.uniform(-50, 50), random_.uniform(0, 2),
        random_.uniform(0.5, 6),          random_.uniform(0.5, 2),          random_.uniform(1, 3),
        random_.uniform(-pi, pi)};
    own.velocity = {random_.normal(0.3), 0};
    own.label =
        static_cast<std::int8_t>(random_.below(3) == 0 ? 0 : random_.below(categories.size()));
    own.attribute = static_cast<std::int8_t>(random_.below(nuscenes_attributes.size()));
    return own;
  }

  void add_records(Vector2<double> ego) {
    for (int k = 0; k < records_per_sample; ++k) {
      const std::int64_t number = sample_ * records_per_sample + k;
      const string own = token(record, number);
      records_.add(
          {{"token", own},
           {"sample_token", token(sample, sample_)},
           {"ego_pose_token", own},
           {"calibrated_sensor_token", token(calibration, scene_ * sensors + k % sensors)},
           {"timestamp", timestamp()},
           {"fileformat", json_text("jpg")},
           {"is_key_frame", k < sensors ? "true" : "false"},
           {"height", "900"},
           {"width", "1600"},
           {"filename",
            json_text("sweeps/CAM_FRONT_RIGHT/n008-2018-08-01-15-16-36-0400__CAM_FRONT_RIGHT__" +
                      timestamp() + ".jpg")},
           {"prev", token(record, number - sensors)},
           {"next", token(record, number + sensors)}});
      const auto tilt = [&] { return random_.normal(0.01); };
      poses_.add(
          {{"token", own},
           {"timestamp", timestamp()},
           {"rotation", numbers({1 + tilt(), tilt(), tilt(), tilt()})},
           {"translation", numbers({ego.x + random_.normal(), ego.y + random_.normal(), 0})}});
    }
  }

  void add_annotation(const NuScenesBox& own, int object_number, bool has_prev, bool has_next) {
    const auto at = [&](int step) {
      return token(annotation, (sample_ + step) * objects_per_sample + object_number);
    };
    const auto millimetres = [](double value) { return std::round(value * 1000) / 1000; };
    const auto [x, y, z, dx, dy, dz, yaw] = own.box;
    annotations_.add(
        {{"token", at(0)},
         {"sample_token", token(sample, sample_)},
         {"instance_token", token(instance, scene_ * objects_per_sample + object_number)},
         {"visibility_token", json_text("4")},
         {"attribute_tokens", "[\n" + token(attribute, own.attribute) + "\n]"},
         {"translation", numbers({millimetres(x), millimetres(y), millimetres(z)})},
         {"size", numbers({millimetres(dy), millimetres(dx), millimetres(dz)})},
         {"rotation", rotation(yaw)},
         {"prev", has_prev ? at(-1) : json_text("")},
         {"next", has_next ? at(1) : json_text("")},
         {"num_lidar_pts", to_string(random_.below(20))},
         {"num_radar_pts", "0"}});
  }

  void add_results(const std::vector<NuScenesBox>& objects, Vector2<double> ego) {
    const string own_token = token(sample, sample_);
    results_.write(std::exchange(before_sample_, ", ") + own_token + ": ");
    for (int k = 0; k < 500; ++k) {
      const bool is_real = k < objects_per_sample && random_.uniform() < 0.85;
      const NuScenesBox own = is_real ? objects[k] : random_box(ego);
      const auto near = [&](double value) { return value + random_.normal(0.3); };
      const auto about = [&](double side) { return side * random_.uniform(0.9, 1.1); };
      const auto [x, y, z, dx, dy, dz, yaw] = own.box;
      const double score = is_real ? random_.uniform(0.2, 1) : 0.5 * std::pow(random_.uniform(), 4);
      results_.write(k == 0 ? "[" : ", ");
      results_.write(object({{"sample_token", own_token},
                             {"translation", numbers({near(x), near(y), near(z)}, "")},
                             {"size", numbers({about(dy), about(dx), about(dz)}, "")},
                             {"rotation", rotation(near(yaw), "")},
                             {"velocity", numbers({near(own.velocity.x), near(0)}, "")},
                             {"detection_name", json_text(nuscenes_classes[own.label])},
                             {"detection_score", io::Digits(score).string()},
                             {"attribute_name", json_text(nuscenes_attributes[own.attribute])}},
                            " "));
    }
    results_.write("]");
  }

  Table scenes_;
  Table samples_;
  Table annotations_;
  Table instances_;
  Table records_;
  Table poses_;
  Table calibrations_;
  io::Output results_;
  const char* before_sample_ = "";
  test::Random random_{1};
  std::int64_t scene_ = 0;
  std::int64_t sample_ = 0;
};

}  // namespace

void write_nuscenes_files(const string& root, int samples) {
  const string folder = root + "/v1.0-trainval";
  std::filesystem::create_directories(folder);
  write_small_tables(folder);
  Writer writer(root, folder);
  const std::vector<string> val = nuscenes_split("val");
  const std::vector<string> train = nuscenes_split("train");
  const int scenes = std::clamp(static_cast<int>(std::lround(samples / samples_per_scene)), 1,
                                static_cast<int>(val.size()));
  for (int k = 0; k < scenes; ++k) writer.add_scene(val[k], (samples + k) / scenes, true);
  for (int k = 0; k < std::lround(scenes * (scenes_per_val_scene - 1)); ++k) {
    writer.add_scene(train[k], (samples + k % scenes) / scenes, false);
  }
  writer.commit();
}

}  // namespace yawbox::bench
