// The JSON of the annotation tools SUSTechPOINTS, labelCloud and Supervisely.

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

// The tools write ids as numbers or as texts, and at times numbers as texts.

std::string text_of(const Node& node) {
  if (!node.is(JsonValue::text) && !node.is(JsonValue::number))
    node.fail("must be a text or a number");
  std::string text(trim(node.chars()));
  if (text.find_first_of(std::string_view("\0\r", 2)) != std::string::npos) {
    node.fail("holds a control character");
  }
  return text;
}

std::string text_or_none(const std::optional<Node>& node) {
  return node && !node->is(JsonValue::null) ? text_of(*node) : "";
}

double number_of(const Node& node) {
  const double number = parse_number(trim(node.chars())).value_or(NAN);
  if (!std::isfinite(number)) node.fail("must be a finite number");
  return number;
}

Triple triple_of(const Node& node, const char* a = "x", const char* b = "y", const char* c = "z") {
  return {number_of(node[a]), number_of(node[b]), number_of(node[c])};
}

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
    if (frames_.size() > 0) table_.columns.push_back(std::move(frames_));
    if (!is_label_cloud_) table_.columns.push_back(std::move(tracks_));
    return {std::move(table_)};
  }

 private:
  void add_document(const Node& root) {
    if (root.is(JsonValue::list) || root.has("objs")) {
      (root.is(JsonValue::list) ? root : root["objs"]).for_each([&](const Node& object) {
        add_sustech(object);
      });
    } else if (root.has("objects") && (root.has("figures") || root.has("frames"))) {
      add_supervisely(root);
    } else if (root.has("objects")) {
      root["objects"].for_each([&](const Node& object) { add_label_cloud(object); });
    } else {
      root.fail("is JSON, but not that of SUSTechPOINTS, labelCloud or Supervisely");
    }
    if (frames_.size() != 0 && frames_.size() != table_.size())
      root.fail("is unlike the files before it");
  }

  void add_sustech(const Node& object) {
    if (!object.has("psr")) object.fail("has no \"psr\", as the boxes of SUSTechPOINTS have");
    const Node pose = object["psr"];
    add_box(object, false, triple_of(pose["position"]), triple_of(pose["scale"]),
            triple_of(pose["rotation"]), 0);
    labels_.push_back(text_or_none(object.find("obj_type")));
    tracks_.push_back(text_or_none(object.find("obj_id")));
  }

  void add_label_cloud(const Node& object) {
    if (object.has("vertices"))
      object.fail("is in labelCloud's `vertices` format; save it as `centroid_abs`");
    add_box(object, true, triple_of(object["centroid"]),
            triple_of(object["dimensions"], "length", "width", "height"),
            triple_of(object["rotations"]), 0);
    labels_.push_back(text_of(object["name"]));
  }

  void add_supervisely(const Node& root) {
    // Figures refer to their objects by key, or in the API's answers by id.
    std::unordered_map<std::string, std::string> classes;
    root["objects"].for_each([&](const Node& object) {
      classes[text_of(object[object.has("key") ? "key" : "id"])] = text_of(object["classTitle"]);
    });
    const auto add_figure = [&](const Node& figure) {
      if (text_of(figure["geometryType"]) != "cuboid_3d") return;
      const std::string key = text_of(figure[figure.has("objectKey") ? "objectKey" : "objectId"]);
      if (classes.count(key) == 0) figure.fail("belongs to no object");
      const Node shape = figure["geometry"];
      // Its boxes point along their own y axis.
      const auto [width, length, height] = triple_of(shape["dimensions"]);
      add_box(figure, false, triple_of(shape["position"]), {length, width, height},
              triple_of(shape["rotation"]), pi / 2);
      constexpr std::size_t longest_class = 256;  // each figure copies it
      if (classes[key].size() > longest_class) figure.fail("has a class of more than 256 bytes");
      labels_.push_back(classes[key]);
      tracks_.push_back(key);
    };
    if (!root.has("frames")) return root["figures"].for_each(add_figure);
    root["frames"].for_each([&](const Node& frame) {
      frame["figures"].for_each(add_figure);
      const Digits index(number_of(frame["index"]));
      while (frames_.size() < table_.size()) frames_.push_back(index.view());
    });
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
};

}  // namespace

std::unique_ptr<BoxSource> json_source(Reader& reader) {
  return std::make_unique<JsonSource>(reader);
}

}  // namespace yawbox::io::detail
