// The JSON of the annotation tools SUSTechPOINTS, labelCloud and Supervisely.

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "io/boxes/sources.hpp"
#include "io/text/lines.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

#ifdef YAWBOX_HAS_JSON
// A name of its own keeps this apart from an application's copy.
#define RAPIDJSON_NAMESPACE yawbox_json_document
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

namespace yawbox::io::detail {
namespace {

namespace rapidjson = yawbox_json_document;
using Triple = std::array<double, 3>;

/// A parsed document takes up to 24 times the bytes of its text.
constexpr std::size_t max_json_bytes = std::size_t{256} << 20;

/// A value of a document, with the way to it for messages.
class Node {
 public:
  Node(const rapidjson::Value& value, const std::string& path, std::string place = {})
      : value_(value), path_(path), place_(std::move(place)) {}

  std::string where() const { return path_ + ": " + place_; }
  [[noreturn]] void fail(const std::string& problem) const {
    throw Error(place_.empty() ? path_ + ": " + problem : where() + ' ' + problem);
  }

  bool is_array() const { return value_.IsArray(); }
  bool has(const char* key) const { return value_.IsObject() && value_.HasMember(key); }
  Node operator[](const char* key) const {
    if (!has(key)) fail("has no " + quote(key));
    return {value_.FindMember(key)->value, path_, place_.empty() ? key : place_ + '.' + key};
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    if (!is_array()) fail("must be a list");
    for (rapidjson::SizeType k = 0; k < value_.Size(); ++k) {
      visit(Node(value_[k], path_, place_ + '[' + std::to_string(k) + ']'));
    }
  }

  /// Numbers are parsed as text, so that ids keep their digits and rounding is that of tables.
  std::string text() const {
    if (!value_.IsString()) fail("must be a text or a number");
    std::string text(trim({value_.GetString(), value_.GetStringLength()}));
    if (text.find_first_of(std::string_view("\0\r", 2)) != std::string::npos)
      fail("holds a control character");
    return text;
  }
  std::string text_or_none(const char* key) const {
    return has(key) && !(*this)[key].value_.IsNull() ? (*this)[key].text() : "";
  }
  double number() const {
    const double number = value_.IsString() ? parse_number(text()).value_or(NAN) : NAN;
    if (!std::isfinite(number)) fail("must be a finite number");
    return number;
  }
  Triple triple(const char* a = "x", const char* b = "y", const char* c = "z") const {
    return {(*this)[a].number(), (*this)[b].number(), (*this)[c].number()};
  }

 private:
  const rapidjson::Value& value_;
  const std::string& path_;
  std::string place_;
};

class JsonSource : public BoxSource {
 public:
  explicit JsonSource(Reading& reading) : reading_(reading) {}

  std::int64_t add(const KittiFile& file, std::string_view bytes) override {
    if (bytes.size() > max_json_bytes) {
      throw Error(file.path +
                  ": is larger than the limit of 256 MiB for an annotation tool's JSON");
    }
    const Cursor cursor(bytes, file.path);
    cursor.require_utf8();
    const std::string_view text = cursor.rest();
    rapidjson::Document document;
    document.Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag |
                   rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag>(
        text.data(), text.size());
    if (document.HasParseError()) {
      const std::string_view before = text.substr(0, document.GetErrorOffset());
      fail_at(file.path, std::count(before.begin(), before.end(), '\n') + 1,
              std::string("is not valid JSON: ") + GetParseError_En(document.GetParseError()));
    }
    add_document({document, file.path});
    return table_.size();
  }

  BoxFile finish(const std::string& path) override {
    const bool in_degrees = is_label_cloud_ && label_cloud_unit(path) == AngleUnit::degrees;
    const auto radians = [&](double angle) { return in_degrees ? radians_of(angle) : angle; };
    for (std::int64_t row = 0; row < table_.size(); ++row) {
      const auto& [turns, place] = rotations_[row];
      const double tilt = std::acos(std::cos(radians(turns[0])) * std::cos(radians(turns[1])));
      if (tilt > most_tilt) throw Error(place + ": " + tilt_problem(tilt));
      table_.values[7 * row + 6] += radians(turns[2]);
    }
    table_.columns.push_back(std::move(labels_));
    if (frames_.size() > 0) table_.columns.push_back(std::move(frames_));
    if (!is_label_cloud_) table_.columns.push_back(std::move(tracks_));
    return {std::move(table_)};
  }

 private:
  void add_document(const Node& root) {
    if (root.is_array() || root.has("objs")) {
      (root.is_array() ? root : root["objs"]).for_each([&](const Node& object) {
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
    add_box(object, false, pose["position"].triple(), pose["scale"].triple(),
            pose["rotation"].triple(), 0);
    labels_.push_back(object.text_or_none("obj_type"));
    tracks_.push_back(object.text_or_none("obj_id"));
  }

  void add_label_cloud(const Node& object) {
    if (object.has("vertices"))
      object.fail("is in labelCloud's `vertices` format; save it as `centroid_abs`");
    add_box(object, true, object["centroid"].triple(),
            object["dimensions"].triple("length", "width", "height"), object["rotations"].triple(),
            0);
    labels_.push_back(object["name"].text());
  }

  void add_supervisely(const Node& root) {
    // Figures refer to their objects by key, or in the API's answers by id.
    std::unordered_map<std::string, std::string> classes;
    root["objects"].for_each([&](const Node& object) {
      classes[object[object.has("key") ? "key" : "id"].text()] = object["classTitle"].text();
    });
    const auto add_figure = [&](const Node& figure) {
      if (figure["geometryType"].text() != "cuboid_3d") return;
      const std::string key = figure[figure.has("objectKey") ? "objectKey" : "objectId"].text();
      if (classes.count(key) == 0) figure.fail("belongs to no object");
      const Node shape = figure["geometry"];
      // Its boxes point along their own y axis.
      const auto [width, length, height] = shape["dimensions"].triple();
      add_box(figure, false, shape["position"].triple(), {length, width, height},
              shape["rotation"].triple(), pi / 2);
      constexpr std::size_t longest_class = 256;  // each figure copies it
      if (classes[key].size() > longest_class) figure.fail("has a class of more than 256 bytes");
      labels_.push_back(classes[key]);
      tracks_.push_back(key);
    };
    if (!root.has("frames")) return root["figures"].for_each(add_figure);
    root["frames"].for_each([&](const Node& frame) {
      frame["figures"].for_each(add_figure);
      const Digits index(frame["index"].number());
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
    rotations_.emplace_back(turns, node.where());
  }

  /// labelCloud writes degrees from 0 to 360, or radians from -pi to pi, and does not say which.
  AngleUnit label_cloud_unit(const std::string& path) {
    double least = 0;
    double most = 0;
    for (const auto& rotation : rotations_) {
      least = std::min({least, rotation.first[0], rotation.first[1], rotation.first[2]});
      for (const double turn : rotation.first) most = std::max(most, std::abs(turn));
    }
    reading_.used_angles = true;
    if (reading_.options.angles) return *reading_.options.angles;
    if (most > 2 * pi) return AngleUnit::degrees;
    if (least < 0 || most == 0) return AngleUnit::radians;
    throw Error(path +
                ": its rotations fit both of labelCloud's formats; give --angles degrees for "
                "centroid_abs, or --angles radians for centroid_rel");
  }

  Reading& reading_;
  BoxTable table_;
  /// About x, y and z, in the file's unit, and where each box stands in its file.
  std::vector<std::pair<Triple, std::string>> rotations_;
  bool is_label_cloud_ = false;
  TextColumn labels_{"label"};
  TextColumn frames_{"frame"};
  TextColumn tracks_{"track"};
};

}  // namespace
}  // namespace yawbox::io::detail
#else
namespace yawbox::io::detail {
namespace {

class JsonSource : public BoxSource {
 public:
  explicit JsonSource(Reading& /*reading*/) {}
  std::int64_t add(const KittiFile& file, std::string_view /*text*/) override {
    throw Error(file.path + ": is JSON, which needs a build of yawbox with RapidJSON");
  }
  BoxFile finish(const std::string& /*path*/) override { return {}; }
};

}  // namespace
}  // namespace yawbox::io::detail
#endif

namespace yawbox::io::detail {

std::unique_ptr<BoxSource> json_source(Reading& reading) {
  return std::make_unique<JsonSource>(reading);
}

}  // namespace yawbox::io::detail
