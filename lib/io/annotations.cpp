// The JSON of annotation tools: SUSTechPOINTS, labelCloud, Supervisely, CVAT, Xtreme1, OpenLABEL.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <unordered_map>
#include <utility>

#include "io/json.hpp"
#include "io/sources.hpp"
#include "io/text.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io::detail {
namespace {

using Triple = std::array<double, 3>;

std::string_view name_or_none(const std::optional<Node>& node) { return node ? node->name() : ""; }

/// The tools at times write numbers as texts.
double number_of(const Node& node) {
  const double number = parse_number(trim(node.chars())).value_or(NAN);
  if (!std::isfinite(number)) node.fail("must be a finite number");
  return number;
}

Triple triple_of(const Node& node, const char* a = "x", const char* b = "y", const char* c = "z") {
  return {number_of(node[a]), number_of(node[b]), number_of(node[c])};
}

/// A class that a file states once, and that each of its boxes copies.
std::string_view shared_name(const Node& node) {
  constexpr std::size_t longest = 256;
  if (node.name().size() > longest) node.fail("has more than 256 bytes");
  return node.name();
}

/// CVAT exports Supervisely's format with boxes that point along x, not y. It writes the keys as
/// UUIDs with their four hyphens, which Supervisely leaves out.
bool is_cvat_key(std::string_view key) {
  constexpr std::size_t uuid_size = 36;
  return key.size() == uuid_size && std::count(key.begin(), key.end(), '-') == 4;
}

/// The turns about x, then y, then z, of an OpenLABEL cuboid's quaternion of any length.
Triple turns_of(double x, double y, double z, double w, const Node& values) {
  const double square = w * w + x * x + y * y + z * z;
  if (!std::isnormal(square)) values.fail("has no quaternion after the centre");
  return {std::atan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z),
          std::asin(std::clamp(2 * (w * y - z * x) / square, -1.0, 1.0)),
          std::atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)};
}

/// The member at the end of a way through nested objects, if all are there.
std::optional<Node> member_at(std::optional<Node> node, std::initializer_list<const char*> keys) {
  for (const char* key : keys) node = node ? node->given(key) : std::nullopt;
  return node;
}

/// An OpenLABEL object as its file declares it. Its own cuboids hold in each frame of its life.
struct DeclaredObject {
  DeclaredObject(const Node& key, const Node& object)
      : id(shared_name(key)),
        type(shared_name(object["type"])),
        system(object.given("coordinate_system")),
        cuboids(member_at(object, {"object_data", "cuboid"})) {
    const std::optional<Node> intervals = object.given("frame_intervals");
    if (!intervals) return;
    intervals->for_each([&](const Node& interval) {
      life.emplace_back(number_of(interval["frame_start"]), number_of(interval["frame_end"]));
    });
  }
  bool lives_in(double frame) const {
    return life.empty() || std::any_of(life.begin(), life.end(), [frame](const auto& interval) {
             return interval.first <= frame && frame <= interval.second;
           });
  }

  std::string_view id, type;
  std::optional<Node> system, cuboids;
  std::vector<std::pair<double, double>> life;
};

/// Turns about x, y and z, in a unit that may be known only when all files have been read.
class Rotations {
 public:
  void add(const Triple& turns, const Node& box, const std::string& path) {
    yaws_.push_back(turns[2]);
    for (const double turn : turns) {
      least_ = std::min(least_, turn);
      largest_ = std::max(largest_, std::abs(turn));
    }
    const auto check = [&](double about_x, double about_y, std::optional<Error>& leaning) {
      const double tilt = std::acos(std::cos(about_x) * std::cos(about_y));
      if (leaning || tilt <= most_tilt) return;
      leaning = Error::bad_file(path, box.place() + ": " + tilt_problem(tilt));
    };
    check(turns[0], turns[1], leaning_in_radians_);
    check(radians_of(turns[0]), radians_of(turns[1]), leaning_in_degrees_);
  }

  /// labelCloud writes degrees from 0 to 360, or radians from -pi to pi, and does not say which.
  AngleUnit label_cloud_unit(const std::string& path) const {
    if (largest_ > 2 * pi) return AngleUnit::degrees;
    if (least_ < 0 || largest_ == 0) return AngleUnit::radians;
    throw Error::bad_file(path, "its rotations fit both of labelCloud's formats; give " +
                                    Error::mention("angles", "degrees") + " for centroid_abs, or " +
                                    Error::mention("angles", "radians") + " for centroid_rel");
  }

  /// Adds each box's yaw to its row. Throws for the first box that leans too far.
  void turn(BoxTable& table, AngleUnit unit) const {
    const bool in_degrees = unit == AngleUnit::degrees;
    if (const auto& leaning = in_degrees ? leaning_in_degrees_ : leaning_in_radians_)
      throw Error(*leaning);
    for (std::size_t row = 0; row < yaws_.size(); ++row) {
      table.values[7 * row + 6] += in_degrees ? radians_of(yaws_[row]) : yaws_[row];
    }
  }

 private:
  std::vector<double> yaws_;
  double least_ = 0;
  double largest_ = 0;
  std::optional<Error> leaning_in_radians_;
  std::optional<Error> leaning_in_degrees_;
};

class JsonSource : public BoxSource {
 public:
  explicit JsonSource(Reader& reader) : reader_(reader) {}

  std::int64_t add(const FrameFile& file, std::string_view text) override {
    path_ = file.path;
    source_.clear();
    scan_.clear();
    add_document(JsonDocument(text, path_).root());
    return table_.size();
  }

  BoxFile finish(const std::string& path) override {
    std::optional<AngleUnit> unit = AngleUnit::radians;
    if (is_label_cloud_) {
      reader_.used.angles = true;
      unit = reader_.options().angles;
    }
    rotations_.turn(table_, unit ? *unit : rotations_.label_cloud_unit(path));
    table_.columns.push_back(std::move(labels_));
    // A file of one frame goes by its own name, as its scan does.
    if (frames_.size() > 0 && has_sequence_) table_.columns.push_back(std::move(frames_));
    if (!is_label_cloud_) table_.columns.push_back(std::move(tracks_));
    // Scores and times count only if every box has one.
    if (table_.size() > 0 && times_.size() == table_.size())
      table_.columns.push_back(std::move(times_));
    if (table_.size() > 0 && static_cast<std::int64_t>(scores_.size()) == table_.size())
      table_.scores = std::move(scores_);
    return {std::move(table_)};
  }

 private:
  void add_document(const Node& root) {
    if (root.is(JsonValue::list) || root.has("objs")) {
      (root.is(JsonValue::list) ? root : root["objs"]).for_each([&](const Node& object) {
        object.has("objects") || object.has("dataId") ? add_xtreme1(object) : add_sustech(object);
      });
    } else if (root.has("openlabel")) {
      add_open_label(root["openlabel"]);
    } else if (root.has("objects") && (root.has("dataId") || root.has("sourceName"))) {
      add_xtreme1(root);
    } else if (root.has("objects") && (root.has("figures") || root.has("frames"))) {
      add_supervisely(root);
    } else if (root.has("objects")) {
      root["objects"].for_each([&](const Node& object) { add_label_cloud(object); });
    } else {
      root.fail(
          "is JSON, but not that of SUSTechPOINTS, labelCloud, Supervisely, CVAT, Xtreme1 or "
          "OpenLABEL");
    }
    if (frames_.size() != 0 && frames_.size() != table_.size())
      root.fail("is unlike the files before it");
  }

  void add_sustech(const Node& object) {
    if (!object.has("psr")) object.fail("has no \"psr\", as the boxes of SUSTechPOINTS have");
    const Node pose = object["psr"];
    add_box(object, false, triple_of(pose["position"]), triple_of(pose["scale"]),
            triple_of(pose["rotation"]), 0);
    labels_.push_back(name_or_none(object.given("obj_type")));
    tracks_.push_back(name_or_none(object.given("obj_id")));
  }

  void add_label_cloud(const Node& object) {
    if (object.has("vertices"))
      object.fail("is in labelCloud's `vertices` format; save it as `centroid_abs`");
    add_box(object, true, triple_of(object["centroid"]),
            triple_of(object["dimensions"], "length", "width", "height"),
            triple_of(object["rotations"]), 0);
    labels_.push_back(object["name"].name());
  }

  void add_supervisely(const Node& root) {
    // Figures refer to their objects by key, or in the API's answers by id.
    std::unordered_map<std::string_view, std::string_view> classes;
    root["objects"].for_each([&](const Node& object) {
      classes[object[object.has("key") ? "key" : "id"].name()] = shared_name(object["classTitle"]);
    });
    const bool is_episode = root.has("frames");
    const auto add_figure = [&](const Node& figure) {
      if (figure["geometryType"].name() != "cuboid_3d") return;
      const auto key = figure[figure.has("objectKey") ? "objectKey" : "objectId"].name();
      if (classes.count(key) == 0) figure.fail("belongs to no object");
      if (equal_ignoring_case(classes[key], "DontCare")) return;
      const Node shape = figure["geometry"];
      Triple sides = triple_of(shape["dimensions"]);
      const bool points_along_y = is_episode || !is_cvat_key(key);  // CVAT writes no episodes
      if (points_along_y) std::swap(sides[0], sides[1]);
      add_box(figure, false, triple_of(shape["position"]), sides, triple_of(shape["rotation"]),
              points_along_y ? pi / 2 : 0);
      labels_.push_back(classes[key]);
      tracks_.push_back(key);
    };
    if (!is_episode) return root["figures"].for_each(add_figure);
    has_sequence_ = true;
    root["frames"].for_each([&](const Node& frame) {
      frame["figures"].for_each(add_figure);
      const Digits index(number_of(frame["index"]));
      while (frames_.size() < table_.size()) frames_.push_back(index.view());
    });
  }

  /// The result of one source: the ground truth, or a model's run.
  void add_xtreme1(const Node& result) {
    if (!result.given("objects")) return;
    const std::string_view source = name_or_none(result.given("sourceName"));
    const std::string_view scan = name_or_none(result.given("dataId"));
    result["objects"].for_each([&](const Node& object) {
      if (object["type"].name() != "3D_BOX") return;
      require_same(source_, source, object, "is from the source ", "; export one source");
      require_same(scan_, scan, object, "has the dataId ", "; give a folder with a file for each");
      const Node shape = object["contour"];
      add_box(object, false, triple_of(shape["center3D"]), triple_of(shape["size3D"]),
              triple_of(shape["rotation3D"]), 0);
      const std::string_view label = name_or_none(object.given("className"));
      labels_.push_back(label.empty() ? name_or_none(object.given("modelClass")) : label);
      tracks_.push_back(name_or_none(object.given("trackId")));
      if (const auto score = object.given("modelConfidence")) scores_.push_back(number_of(*score));
    });
  }

  void add_open_label(const Node& root) {
    std::unordered_map<std::string_view, DeclaredObject> declared;
    std::vector<const DeclaredObject*> statics;
    if (const auto objects = root.given("objects")) {
      objects->for_each_member([&](const Node& key, const Node& object) {
        const DeclaredObject& own = declared.try_emplace(key.name(), key, object).first->second;
        if (own.cuboids) statics.push_back(&own);
      });
    }
    std::int64_t frame_count = 0;
    const auto add_frame = [&](const Node& number, const Node& frame) {
      has_sequence_ |= ++frame_count > 1;
      const std::int64_t first_row = table_.size();
      if (const auto objects = frame.given("objects")) {
        objects->for_each_member([&](const Node& key, const Node& object) {
          const auto cuboids = member_at(object, {"object_data", "cuboid"});
          if (!cuboids) return;
          const auto own = declared.find(key.name());
          // TUM Traffic declares no objects, and has the type among a frame's data.
          add_cuboids(*cuboids, own != declared.end() ? own->second
                                                      : DeclaredObject(key, object["object_data"]));
        });
      }
      for (const DeclaredObject* object : statics) {
        if (object->lives_in(number_of(number))) add_cuboids(*object->cuboids, *object);
      }
      const auto time = member_at(frame, {"frame_properties", "timestamp"});
      for (std::int64_t row = first_row; row < table_.size(); ++row) {
        frames_.push_back(Digits(number_of(number)).view());
        if (time) times_.push_back(shared_name(*time));
      }
      constexpr std::int64_t most_boxes = 20'000'000;  // static objects multiply with the frames
      if (table_.size() > most_boxes) frame.fail("makes more than 20 million boxes");
    };
    if (const auto frames = root.given("frames")) frames->for_each_member(add_frame);
    if (frame_count > 0) return;
    for (const DeclaredObject* object : statics) add_cuboids(*object->cuboids, *object);
  }

  /// Each has the centre, three turns or a quaternion, and the sides.
  void add_cuboids(const Node& cuboids, const DeclaredObject& object) {
    const auto add_cuboid = [&](const Node& cuboid) {
      const Node values = cuboid["val"];
      if (values.is(JsonValue::null)) return;
      const auto system = cuboid.given("coordinate_system");
      require_same(system_, name_or_none(system ? system : object.system), cuboid,
                   "is in the coordinate system ", "; export all boxes in the LiDAR's");
      std::vector<double> v;
      values.for_each([&](const Node& value) { v.push_back(number_of(value)); });
      const std::size_t size = v.size();
      if (size != 9 && size != 10) values.fail(concat("must have 9 or 10 numbers, but has ", size));
      add_box(cuboid, false, {v[0], v[1], v[2]}, {v[size - 3], v[size - 2], v[size - 1]},
              size == 9 ? Triple{v[3], v[4], v[5]} : turns_of(v[3], v[4], v[5], v[6], values), 0);
      labels_.push_back(object.type);
      tracks_.push_back(object.id);
      const auto numbers = member_at(cuboid, {"attributes", "num"});
      if (!numbers) return;
      std::optional<Node> score;
      numbers->for_each([&](const Node& number) {
        const std::string_view name = name_or_none(number.given("name"));
        if (name == "score" || name == "confidence") score = number.given("val");
      });
      if (score) scores_.push_back(number_of(*score));
    };
    cuboids.is(JsonValue::list) ? cuboids.for_each(add_cuboid) : add_cuboid(cuboids);
  }

  /// Throws if a box's `own` name for something is another than that of the boxes `before` it.
  static void require_same(std::string& before, std::string_view own, const Node& box,
                           const char* what, const char* advice) {
    if (before.empty()) before = own;
    if (own.empty() || own == before) return;
    box.fail(concat(what, quote(own), ", but others have ", quote(before), advice));
  }

  void add_box(const Node& node, bool is_label_cloud, const Triple& centre, const Triple& sides,
               const Triple& turns, double yaw_offset) {
    if (table_.size() > 0 && is_label_cloud != is_label_cloud_)
      node.fail("is unlike the boxes before it");
    is_label_cloud_ = is_label_cloud;
    if (std::min({sides[0], sides[1], sides[2]}) < 0) node.fail("has a negative side");
    table_.values.insert(table_.values.end(), {centre[0], centre[1], centre[2], sides[0], sides[1],
                                               sides[2], yaw_offset});
    rotations_.add(turns, node, path_);
  }

  Reader& reader_;
  BoxTable table_;
  std::string path_;  ///< of the file being read
  Rotations rotations_;
  bool is_label_cloud_ = false;
  TableColumn labels_{"label"};
  TableColumn frames_{"frame"};
  TableColumn tracks_{"track"};
  TableColumn times_{"timestamp"};
  std::vector<double> scores_;
  bool has_sequence_ = false;
  std::string source_, scan_;  ///< Xtreme1's, of the boxes of the file being read
  std::string system_;         ///< OpenLABEL's coordinate system, of all boxes
};

}  // namespace

std::unique_ptr<BoxSource> json_source(Reader& reader) {
  return std::make_unique<JsonSource>(reader);
}

}  // namespace yawbox::io::detail
