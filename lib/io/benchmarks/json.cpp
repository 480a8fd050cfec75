#include "io/benchmarks/json.hpp"

#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

#ifdef YAWBOX_HAS_JSON
// A name of its own keeps this configuration apart from an application's copy.
#define RAPIDJSON_NAMESPACE yawbox_json_reader
#ifdef __SSE2__
#define RAPIDJSON_SSE2
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#endif

namespace yawbox::io::detail {
namespace {

constexpr const char* kind_names[] = {"null",     "true or false", "a number",
                                      "a string", "a list",        "an object"};
constexpr const char* cut_off = "the file ends too soon; was it cut off?";

}  // namespace

#ifdef YAWBOX_HAS_JSON

namespace json = yawbox_json_reader;

namespace {

// NOLINTBEGIN(readability-identifier-naming): RapidJSON names a handler's functions

/// Notes a value, its members and the items of their lists. What lies deeper is passed over.
struct Flattener : json::BaseReaderHandler<json::UTF8<>, Flattener> {
  Flattener(std::vector<JsonField>& all_fields, std::vector<JsonValue>& all_items)
      : fields(all_fields), items(all_items) {}

  bool add(JsonValue::Kind kind, std::string_view chars = {}) {
    if (depth == 0) {
      root = {kind, chars};
    } else if (fields.empty()) {
      return true;
    } else if (depth == 1) {
      fields.back().value = {kind, chars};
    } else if (depth == 2) {
      items.push_back({kind, chars});
      ++fields.back().item_count;
    }
    return true;
  }
  bool enter(JsonValue::Kind kind) {
    add(kind);
    ++depth;
    return true;
  }
  bool leave() {
    --depth;
    return true;
  }

  bool Null() { return add(JsonValue::null); }
  bool Bool(bool value) { return add(JsonValue::boolean, value ? "true" : "false"); }
  bool RawNumber(const char* chars, unsigned size, bool /*copy*/) {
    return add(JsonValue::number, {chars, size});
  }
  bool String(const char* chars, unsigned size, bool /*copy*/) {
    return add(JsonValue::text, {chars, size});
  }
  bool Key(const char* chars, unsigned size, bool /*copy*/) {
    if (depth == 1) fields.push_back({{chars, size}, {}, items.size(), 0});
    return true;
  }
  bool StartObject() { return enter(JsonValue::object); }
  bool StartArray() { return enter(JsonValue::list); }
  bool EndObject(unsigned /*count*/) { return leave(); }
  bool EndArray(unsigned /*count*/) { return leave(); }

  std::vector<JsonField>& fields;
  std::vector<JsonValue>& items;
  JsonValue root{};
  int depth = 0;
};

struct Copier : json::Writer<json::StringBuffer> {
  using Writer::Writer;

  bool RawNumber(const char* chars, unsigned size, bool /*copy*/) {
    if (!std::isfinite(parse_number({chars, size}).value_or(HUGE_VAL))) return Null();
    return RawValue(chars, size, json::kNumberType);
  }
};

// NOLINTEND(readability-identifier-naming)

}  // namespace

struct JsonReader::Parser {
  json::Reader reader;
};

template <unsigned flags, class Handler>
void JsonReader::parse(Handler& handler) {
  // Numbers stay text until they are wanted, and are then rounded correctly.
  constexpr unsigned always = json::kParseInsituFlag | json::kParseIterativeFlag |
                              json::kParseStopWhenDoneFlag | json::kParseNanAndInfFlag |
                              json::kParseNumbersAsStringsFlag;
  if (peek() == 0) fail_expecting("a value");
  json::InsituStringStream stream(window_.data());
  const json::ParseResult result = parser_->reader.Parse<always | flags>(stream, handler);
  if (stream.Tell() > Window::record_bytes) {
    fail("is longer than the limit of " + std::to_string(Window::record_bytes >> 10) + " KiB");
  }
  if (result.IsError()) {
    place_ += static_cast<std::int64_t>(result.Offset());
    if (stream.Tell() >= window_.size()) fail(cut_off);
    fail(std::string("is not JSON: ") + json::GetParseError_En(result.Code()));
  }
  window_.advance(stream.Tell());
}

JsonValue JsonReader::read_value() {
  fields_.clear();
  items_.clear();
  Flattener flattener(fields_, items_);
  parse<0>(flattener);
  return flattener.root;
}

std::string JsonReader::read_json() {
  json::StringBuffer buffer;
  Copier copier(buffer);
  parse<json::kParseValidateEncodingFlag>(copier);
  return {buffer.GetString(), buffer.GetSize()};
}

#else

struct JsonReader::Parser {};

JsonValue JsonReader::read_value() {
  throw Error(window_.name() + ": cannot be read, since yawbox was built without RapidJSON");
}

std::string JsonReader::read_json() { return std::string(read_value().chars); }

#endif

JsonReader::JsonReader(Window window)
    : window_(std::move(window)), parser_(std::make_unique<Parser>()) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  window_.fill();
  const std::string_view start(window_.data(), window_.size());
  if (start.substr(0, byte_order_mark.size()) == byte_order_mark) {
    window_.advance(byte_order_mark.size());
  }
  if (start.empty()) throw Error(window_.name() + ": is empty");
}

JsonReader::~JsonReader() = default;

void JsonReader::fail(const std::string& problem) const {
  std::string path;
  for (const Level& level : levels_) {
    if (!level.is_object) path += '[' + std::to_string(level.index) + ']';
    if (!level.key.empty()) path += '[' + quote(level.key) + ']';
  }
  throw Error(window_.name() + ": byte " + std::to_string(place_) +
              (path.empty() ? "" : ", in " + path) + ": " + problem);
}

/// The next character that is no white space, or 0 at the end.
char JsonReader::peek() {
  for (;; window_.advance(1)) {
    window_.fill();
    const char next = *window_.data();
    if (next == ' ' || next == '\n' || next == '\r' || next == '\t') continue;
    place_ = window_.offset();
    return next;
  }
}

void JsonReader::fail_expecting(const std::string& expected) {
  if (window_.size() == 0) fail(cut_off);
  const std::string_view rest(window_.data(), window_.size());
  // Every other byte is 0 in UTF-16, and no byte is in JSON.
  if (rest.substr(0, 4).find('\0') != std::string_view::npos) fail("is not text in UTF-8");
  constexpr std::size_t shown = 20;  // enough to find the place by
  fail("must have " + expected + " here, but has " + quote(rest.substr(0, shown)));
}

bool JsonReader::open(char opening, char closing) {
  constexpr std::size_t deepest = 32;  // `skip` recurses; results have three levels
  if (peek() != opening) fail_expecting(opening == '[' ? "a list" : "an object");
  if (levels_.size() == deepest) fail("has more than " + std::to_string(deepest) + " levels");
  window_.advance(1);
  if (peek() == closing) {
    window_.advance(1);
    return false;
  }
  levels_.push_back({0, opening == '{', {}});
  return true;
}

bool JsonReader::step(char closing) {
  const char next = peek();
  if (next != ',' && next != closing) fail_expecting(std::string("a comma or ") + closing);
  window_.advance(1);
  if (next == closing) {
    levels_.pop_back();
    return false;
  }
  ++levels_.back().index;
  levels_.back().key.clear();
  return true;
}

std::string JsonReader::read_key() {
  std::string key = read_text();
  if (peek() != ':') fail_expecting("a colon");
  window_.advance(1);
  levels_.back().key = key;
  return key;
}

void JsonReader::read_record() {
  if (peek() != '{') fail_expecting("an object");
  read_value();
}

std::string JsonReader::read_text() {
  if (peek() != '"') fail_expecting("a string");
  return std::string(read_value().chars);
}

void JsonReader::skip() {
  const char next = peek();
  if (next == '[') return each_item([this] { skip(); });
  if (next == '{') return each_member([this](const std::string& /*key*/) { skip(); });
  read_value();
}

void JsonReader::finish() {
  peek();
  if (window_.size() > 0) fail_expecting("the end of the file");
}

void JsonReader::fail_field(std::string_view key, JsonValue::Kind kind) const {
  const JsonField* const found = find(key);
  if (found == nullptr) fail(std::string(key) + " is missing");
  fail(std::string(key) + " must be " + kind_names[kind] + ", but is " +
       kind_names[found->value.kind]);
}

std::vector<std::string_view> JsonReader::texts(std::string_view key) const {
  const JsonField& list = field(key, JsonValue::list);
  std::vector<std::string_view> all;
  for (std::size_t k = 0; k < list.item_count; ++k) {
    const JsonValue& item = items_[list.first_item + k];
    if (item.kind != JsonValue::text) fail(std::string(key) + " must hold strings");
    all.push_back(item.chars);
  }
  return all;
}

double JsonReader::number_of(std::string_view key, const JsonValue& value,
                             bool may_be_unknown) const {
  double number = std::numeric_limits<double>::quiet_NaN();
  if (may_be_unknown && value.kind == JsonValue::null) return number;
  if (value.kind != JsonValue::number) {
    fail(std::string(key) + " must hold numbers, but has " + kind_names[value.kind]);
  }
  const char* const end = value.chars.data() + value.chars.size();
  if (std::from_chars(value.chars.data(), end, number).ec != std::errc()) {
    fail(std::string(key) + " has " + quote(value.chars) + ", which is no double");
  }
  if (std::isnan(number) && !may_be_unknown) fail(std::string(key) + " has NaN");
  return number;
}

double JsonReader::number(std::string_view key) const {
  return number_of(key, field(key, JsonValue::number).value, false);
}

void JsonReader::read_numbers(std::string_view key, bool may_be_unknown, double* values,
                              std::size_t count) const {
  const JsonField& list = field(key, JsonValue::list);
  if (list.item_count != count) {
    fail(std::string(key) + " must have " + std::to_string(count) + " numbers, but has " +
         std::to_string(list.item_count));
  }
  for (std::size_t k = 0; k < count; ++k) {
    values[k] = number_of(key, items_[list.first_item + k], may_be_unknown);
  }
}

}  // namespace yawbox::io::detail
