#include "yawbox/io/waymo.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "io/sources.hpp"
#include "io/window.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/error.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/io/text.hpp"

namespace yawbox::io {
namespace {

using detail::Window;
using yawbox::detail::concat;

// The wire format of protocol buffers.

enum class Wire { varint, fixed64, bytes, group_start, group_end, fixed32 };

/// What precedes a field's value.
constexpr std::uint32_t key_of(std::uint32_t number, Wire wire) {
  return number * 8 + static_cast<std::uint32_t>(wire);
}

/// Thrown for bytes that are no message. The caller knows the file.
struct WireFault {
  const char* problem;
};

/// Takes the fields of a message one by one: a key, and then the value that it announces.
class Message {
 public:
  static constexpr const char* too_short = "a field runs past the end of its message";

  explicit Message(std::string_view bytes) : rest_(bytes) {}

  /// The bytes not yet taken.
  std::size_t size() const { return rest_.size(); }

  std::uint32_t key() {
    const auto value = static_cast<std::uint32_t>(varint());
    if (value / 8 == 0) throw WireFault{"a field has the number 0"};
    return value;
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(take(1).front());
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    throw WireFault{"a number has more than ten bytes"};
  }
  std::int32_t int32() { return static_cast<std::int32_t>(varint()); }

  template <class T>
  T fixed() {
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    return yawbox::detail::read<T>(take(sizeof(T)).data());
  }

  std::string_view bytes() { return take(varint()); }

  /// Takes the value of a field that is not wanted.
  void skip(std::uint32_t field_key) {
    std::vector<std::uint32_t> groups;
    for (;; field_key = key()) {
      switch (static_cast<Wire>(field_key % 8)) {
        case Wire::varint:
          varint();
          break;
        case Wire::fixed64:
          take(8);
          break;
        case Wire::bytes:
          bytes();
          break;
        case Wire::fixed32:
          take(4);
          break;
        case Wire::group_start:
          groups.push_back(field_key / 8);
          break;
        case Wire::group_end:
          if (groups.empty() || groups.back() != field_key / 8) {
            throw WireFault{"a group ends that has not begun"};
          }
          groups.pop_back();
          break;
        default:
          throw WireFault{"a field has an unknown wire type"};
      }
      if (groups.empty()) return;
    }
  }

 private:
  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw WireFault{too_short};
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest_;
};

// Waymo's messages.

constexpr std::uint32_t object_key = key_of(1, Wire::bytes);

/// An `Object` message. Its texts lie in the window.
struct Record {
  WaymoObject object;
  std::string_view context;
  std::int64_t timestamp = 0;
  std::int32_t camera = 0;
  std::string_view most_visible_camera;
  bool has_box = false;
  bool has_score = false;
};

/// A value that an enum does not have leaves the field as it was, and gives false.
template <class T>
bool read_enum(Message& message, std::int32_t greatest, T& field) {
  const std::int32_t value = message.int32();
  if (value < 0 || value > greatest) return false;
  field = static_cast<T>(value);
  return true;
}

void read_box(Message message, Box<double>& box) {
  // By field number. The width comes before the length.
  double* const numbers[] = {nullptr, &box.x, &box.y, &box.z, &box.dy, &box.dx, &box.dz, &box.yaw};
  while (message.size() > 0) {
    const std::uint32_t key = message.key();
    if (key / 8 < std::size(numbers) && key == key_of(key / 8, Wire::fixed64)) {
      *numbers[key / 8] = message.fixed<double>();
    } else {
      message.skip(key);
    }
  }
}

void read_label(Message message, WaymoFields fields, Record& record) {
  const bool for_camera = fields == WaymoFields::camera;
  WaymoObject& object = record.object;
  while (message.size() > 0) {
    const std::uint32_t key = message.key();
    if (key == key_of(for_camera ? 12 : 1, Wire::bytes)) {
      read_box(Message(message.bytes()), object.box);
      record.has_box = true;
    } else if (key == key_of(for_camera ? 13 : 7, Wire::varint)) {
      object.points = message.int32();
    } else if (key == key_of(3, Wire::varint)) {
      read_enum(message, waymo_types.size() - 1, object.type);
    } else if (key == key_of(5, Wire::varint)) {
      read_enum(message, 2, object.level);
    } else if (for_camera && key == key_of(11, Wire::bytes)) {
      record.most_visible_camera = message.bytes();
    } else {
      message.skip(key);
    }
  }
}

Record read_object(Message message, WaymoFields fields) {
  constexpr int last_camera = 8;  // three at the rear follow the five that have labels
  Record record;
  while (message.size() > 0) {
    switch (const std::uint32_t key = message.key()) {
      case key_of(1, Wire::bytes):
        read_label(Message(message.bytes()), fields, record);
        break;
      case key_of(2, Wire::fixed32):
        record.object.score = message.fixed<float>();
        record.has_score = true;
        break;
      case key_of(3, Wire::varint):
        record.object.in_no_label_zone = message.varint() != 0;
        break;
      case key_of(4, Wire::bytes):
        record.context = message.bytes();
        break;
      case key_of(5, Wire::varint):
        record.timestamp = static_cast<std::int64_t>(message.varint());
        break;
      case key_of(6, Wire::varint):
        record.object.has_camera |= read_enum(message, last_camera, record.camera);
        break;
      default:
        message.skip(key);
    }
  }
  return record;
}

class ObjectReader {
 public:
  ObjectReader(Window window, WaymoFields fields) : window_(std::move(window)), fields_(fields) {}

  /// Calls `visit(record)` for each object.
  template <class Visit>
  void for_each(const Visit& visit) {
    for (window_.fill(); window_.size() > 0; window_.fill()) {
      const std::size_t size = std::min(window_.size(), Window::record_bytes);
      Message message({window_.data(), size});
      if (const std::optional<Record> record = read_field(message)) {
        if (count_ == max_waymo_objects) {
          fail("is past the limit of " + std::to_string(max_waymo_objects) + " objects");
        }
        visit(*record);
        ++count_;
      }
      window_.advance(size - message.size());
    }
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw Error::bad_file(window_.name(),
                          concat("byte ", window_.offset(), ", object ", count_, ": ", problem));
  }

  std::int64_t total_bytes() const { return window_.total(); }

 private:
  std::optional<Record> read_field(Message& message) const {
    bool is_whole = false;
    try {
      const std::uint32_t key = message.key();
      if (key != object_key) {
        message.skip(key);
        return std::nullopt;
      }
      const Message object(message.bytes());
      is_whole = true;
      return read_object(object, fields_);
    } catch (const WireFault& fault) {
      const std::string foreign = count_ == 0 ? "; is this a file of Waymo objects?" : "";
      if (is_whole || fault.problem != Message::too_short) fail(fault.problem + foreign);
      if (window_.size() > Window::record_bytes) fail(Window::too_long + foreign);
      fail("the file ends too soon" + (count_ == 0 ? foreign : "; was it cut off?"));
    }
  }

  Window window_;
  WaymoFields fields_;
  std::int64_t count_ = 0;
};

/// Numbers the frames in order of first appearance.
class FrameList {
 public:
  explicit FrameList(std::vector<WaymoFrame>& frames) : frames_(frames) {}

  std::int32_t position_of(const Record& record) {
    const auto key = std::tie(record.timestamp, record.camera, record.context);
    // A frame's objects mostly stand together.
    if (last_ != nullptr && last_->first == key) return last_->second;
    auto found = positions_.find(key);
    if (found == positions_.end()) {
      found = positions_.emplace(key, frames_.size()).first;
      frames_.push_back({std::string(record.context), record.timestamp, record.camera});
    }
    last_ = &*found;
    return found->second;
  }

 private:
  using Positions =
      std::map<std::tuple<std::int64_t, std::int32_t, std::string>, std::int32_t, std::less<>>;

  std::vector<WaymoFrame>& frames_;
  Positions positions_;
  const Positions::value_type* last_ = nullptr;
};

}  // namespace

WaymoObjects read_waymo_objects(const std::string& path, WaymoFields fields,
                                const ProgressCallback& progress) {
  detail::refuse_recording(path);
  ObjectReader reader({path, progress}, fields);
  WaymoObjects all;
  // Growing would copy the objects, and hold them twice. What stays unused is never touched.
  constexpr std::int64_t least_object_bytes = 90;  // a box, a type and a frame
  detail::reserve_pages(all.objects, reader.total_bytes() / least_object_bytes);
  FrameList frames(all.frames);
  reader.for_each([&](const Record& record) {
    WaymoObject& object = all.objects.emplace_back(record.object);
    object.frame = frames.position_of(record);
    if (record.most_visible_camera.empty() || object.points <= 0) return;
    const auto* const camera =
        std::find(waymo_cameras.begin() + 1, waymo_cameras.end(), record.most_visible_camera);
    if (camera == waymo_cameras.end()) {
      reader.fail("the most visible camera " + quote(record.most_visible_camera) + " is unknown");
    }
    object.most_visible_camera = camera - waymo_cameras.begin();
  });
  return all;
}

bool detail::holds_waymo_objects(std::string_view bytes) try {
  for (Message message(bytes.substr(0, Window::record_bytes)); message.size() > 0;) {
    const std::uint32_t key = message.key();
    if (key == object_key) return read_object(Message(message.bytes()), WaymoFields::lidar).has_box;
    message.skip(key);
  }
  return false;
} catch (const WireFault&) {
  return false;
}

BoxTable parse_waymo_boxes(std::string_view bytes, const std::string& name) {
  ObjectReader reader({bytes, name}, WaymoFields::lidar);
  BoxTable table;
  for (const char* column :
       {"label", "frame", "points", "level", "no_label_zone", "segment", "timestamp_us"}) {
    table.columns.emplace_back(column);
  }
  std::vector<double> scores;
  bool has_scores = false;
  reader.for_each([&](const Record& record) {
    const WaymoObject& object = record.object;
    if (!is_valid(object.box) || !std::isfinite(object.score)) {
      reader.fail("has a negative side, or a number that is not finite");
    }
    table.add_box(object.box);
    table.values.back() = std::remainder(object.box.yaw, 2 * pi);
    scores.push_back(object.score);
    has_scores |= record.has_score;
    auto column = table.columns.begin();
    (column++)->push_back(waymo_types[object.type]);
    (column++)->push_back(
        waymo_frame_name({std::string(record.context), record.timestamp, record.camera}));
    for (const int number : {object.points, int{object.level}, int{object.in_no_label_zone}}) {
      (column++)->push_back(std::to_string(number));
    }
    // Each camera's frames repeat the segment's times, so they are a drive of their own.
    (column++)->push_back(record.camera == 0
                              ? std::string(record.context)
                              : std::string(record.context) + ':' + std::to_string(record.camera));
    column->push_back(std::to_string(record.timestamp));
  });
  if (has_scores) table.scores = std::move(scores);
  return table;
}

}  // namespace yawbox::io
