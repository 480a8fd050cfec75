#include "io/json.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/text.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/text.hpp"

#ifdef YAWBOX_HAS_JSON
// A name of its own keeps this configuration apart from an application's copy.
#define RAPIDJSON_NAMESPACE yawbox_rapidjson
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

using yawbox::detail::concat;

constexpr const char* kind_names[] = {"null",     "true or false", "a number",
                                      "a string", "a list",        "an object"};
constexpr const char* cut_off = "the file ends too soon; was it cut off?";

}  // namespace

#ifdef YAWBOX_HAS_JSON

namespace {

namespace json = yawbox_rapidjson;

/// Numbers stay text until they are wanted. So ids keep their digits, and rounding is correct.
constexpr unsigned usual_flags = json::kParseInsituFlag | json::kParseNumbersAsStringsFlag;

// NOLINTBEGIN(readability-identifier-naming): RapidJSON names a handler's functions

class TreeBuilder : public json::BaseReaderHandler<json::UTF8<>, TreeBuilder> {
 public:
  /// It stops the parser below `deepest` levels.
  TreeBuilder(std::vector<JsonValue>& values, std::size_t deepest)
      : values_(values), levels_left_(deepest) {
    values_.clear();
  }

  bool Null() { return add(JsonValue::null, "", 0); }
  bool Bool(bool value) {
    const std::string_view word = value ? "true" : "false";
    return add(JsonValue::boolean, word.data(), word.size());
  }
  bool RawNumber(const char* chars, unsigned size, bool /*copy*/) {
    return add(JsonValue::number, chars, size);
  }
  /// Keys too.
  bool String(const char* chars, unsigned size, bool /*copy*/) {
    return add(JsonValue::text, chars, size);
  }
  bool StartObject() { return enter(JsonValue::object); }
  bool StartArray() { return enter(JsonValue::list); }
  bool EndObject(unsigned /*count*/) { return leave(); }
  bool EndArray(unsigned /*count*/) { return leave(); }

 private:
  bool add(JsonValue::Kind kind, const char* chars, std::uint32_t size) {
    JsonValue& value = values_.emplace_back();
    value = {chars, size, kind};
    return true;
  }
  // Until a list or an object ends, its `size` holds the position of the one around it.
  bool enter(JsonValue::Kind kind) {
    add(kind, nullptr, std::exchange(open_, values_.size()));
    return levels_left_-- > 0;
  }
  bool leave() {
    const std::uint32_t within = values_.size() - open_ - 1;
    open_ = std::exchange(values_[open_].size, within);
    ++levels_left_;
    return true;
  }

  std::vector<JsonValue>& values_;
  std::size_t levels_left_;
  std::uint32_t open_ = 0;
};

struct Copier : json::Writer<json::StringBuffer> {
  using Writer::Writer;

  bool RawNumber(const char* chars, unsigned size, bool /*copy*/) {
    if (!std::isfinite(parse_number({chars, size}).value_or(HUGE_VAL))) return Null();
    return RawValue(chars, size, json::kNumberType);
  }
};

// NOLINTEND(readability-identifier-naming)

/// A record is parsed by recursion, which is faster. Python's own reader stops here too.
constexpr std::size_t deepest_record = 1000;

}  // namespace

JsonDocument::JsonDocument(std::string_view text, std::string name) : name_(std::move(name)) {
  // The values take up to 26 times the bytes of their text.
  constexpr std::size_t max_bytes = std::size_t{256} << 20;
  if (text.size() > max_bytes)
    fail("is larger than the limit of 256 MiB for an annotation tool's JSON");
  const Cursor cursor(text, name_);
  cursor.require_utf8();
  text = cursor.rest();
  text_.append(text).append(Window::padding, '\0');
  // Growing would hold the values twice. Each but the root follows one of these characters.
  const auto leads = [](char c) { return c == ',' || c == ':' || c == '[' || c == '{'; };
  values_.reserve(1 + std::count_if(text.begin(), text.end(), leads));

  constexpr unsigned flags = usual_flags | json::kParseIterativeFlag | json::kParseCommentsFlag |
                             json::kParseTrailingCommasFlag;
  TreeBuilder builder(values_, text.size());
  json::InsituStringStream stream(text_.data());
  const json::ParseResult result = json::Reader().Parse<flags>(stream, builder);
  if (!result.IsError()) return;
  const std::string_view before = text.substr(0, result.Offset());
  fail_at(name_, std::count(before.begin(), before.end(), '\n') + 1,
          concat("is not valid JSON: ", json::GetParseError_En(result.Code())));
}

template <unsigned flags, class Handler>
void JsonReader::parse(Handler& handler) {
  if (peek() == 0) fail_expecting("a value");
  json::InsituStringStream stream(window_.data());
  constexpr unsigned always =
      usual_flags | json::kParseNanAndInfFlag | json::kParseStopWhenDoneFlag;
  const json::ParseResult result = json::Reader().Parse<always | flags>(stream, handler);
  if (stream.Tell() > Window::record_bytes) fail(Window::too_long);
  if (result.IsError()) {
    place_ += static_cast<std::int64_t>(result.Offset());
    if (result.Code() == json::kParseErrorTermination) {
      fail(concat("has more than ", deepest_record, " levels"));
    }
    if (stream.Tell() >= window_.size()) fail(cut_off);
    fail(concat("is not JSON: ", json::GetParseError_En(result.Code())));
  }
  window_.advance(stream.Tell());
}

Node JsonReader::read() {
  TreeBuilder builder(values_, deepest_record);
  parse<0>(builder);
  return Node(*this);
}

std::string JsonReader::read_json() {
  json::StringBuffer buffer;
  Copier copier(buffer);
  parse<json::kParseIterativeFlag | json::kParseValidateEncodingFlag>(copier);
  return {buffer.GetString(), buffer.GetSize()};
}

#else

constexpr const char* not_built = "is JSON, which needs a build of yawbox with RapidJSON";

JsonDocument::JsonDocument(std::string_view /*text*/, std::string name) : name_(std::move(name)) {
  fail(not_built);
}
Node JsonReader::read() { throw Error::bad_file(window_.name(), not_built); }
std::string JsonReader::read_json() { return std::string(read().chars()); }

#endif

std::string Node::place() const {
  std::string way;
  for (const JsonValue* outer = tree_->values_.data(); outer != value_;) {
    const JsonValue* before = outer;
    const JsonValue* inner = outer + 1;
    std::int64_t index = 0;
    for (; inner->next() <= value_; ++index) before = std::exchange(inner, inner->next());
    if (outer->kind == JsonValue::object && index % 2 == 0) before = inner;  // a key itself
    way += outer->kind == JsonValue::list ? concat('[', index, ']')
                                          : concat(way.empty() ? "" : ".", view_of(before));
    outer = inner;
  }
  return way;
}

void Node::fail(const std::string& problem) const {
  const std::string way = place();
  throw tree_->error(concat(way, way.empty() ? "" : " ", problem));
}

std::string_view Node::name() const {
  if (!is(JsonValue::text) && !is(JsonValue::number)) fail("must be a text or a number");
  const std::string_view text = trim(chars());
  if (text.find('\0') != std::string_view::npos || text.find('\r') != std::string_view::npos)
    fail("holds a control character");
  return text;
}

void Node::fail_kind(JsonValue::Kind kind) const {
  fail(concat("must be ", kind_names[kind], ", but is ", kind_names[value_->kind]));
}

void Node::fail_missing(std::string_view key) const {
  require(JsonValue::object);
  const std::string way = place();
  throw tree_->error(concat(way, way.empty() ? "" : ".", key, " is missing"));
}

YAWBOX_INLINE double Node::number_of(const JsonValue* value, bool may_be_unknown) const {
  if (may_be_unknown && value->kind == JsonValue::null) return NAN;
  if (value->kind != JsonValue::number)
    fail(concat("must hold numbers, but has ", kind_names[value->kind]));
  const std::optional<double> number = read_number(view_of(value));
  if (!number) fail("has " + quote(view_of(value)) + ", which is no double");
  if (std::isnan(*number) && !may_be_unknown) fail("has NaN");
  return *number;
}

double Node::number() const { return number_of(require(JsonValue::number), false); }

void Node::read_numbers(bool may_be_unknown, double* values, std::size_t count) const {
  std::size_t found = 0;
  const JsonValue* const end = require(JsonValue::list)->next();
  for (const JsonValue* item = value_ + 1; item != end; item = item->next(), ++found) {
    if (found < count) values[found] = number_of(item, may_be_unknown);
  }
  if (found != count) fail(concat("must have ", count, " numbers, but has ", found));
}

Error JsonDocument::error(const std::string& problem) const {
  return Error::bad_file(name_, problem);
}

JsonReader::JsonReader(Window window) : window_(std::move(window)) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  window_.fill();
  const std::string_view start(window_.data(), window_.size());
  if (start.substr(0, byte_order_mark.size()) == byte_order_mark) {
    window_.advance(byte_order_mark.size());
  }
  if (start.empty()) throw Error::bad_file(window_.name(), "is empty");
}

Error JsonReader::error(const std::string& problem) const {
  std::string path;
  for (const Level& level : levels_) {
    if (!level.is_object) path += '[' + std::to_string(level.index) + ']';
    if (!level.key.empty()) path += '[' + quote(level.key) + ']';
  }
  return Error::bad_file(window_.name(),
                         concat("byte ", place_, path.empty() ? "" : ", in ", path, ": ", problem));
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
  if (levels_.size() == deepest) fail(concat("has more than ", deepest, " levels"));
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
  if (peek() != '"') fail_expecting("a string");
  std::string key(read().text());
  if (peek() != ':') fail_expecting("a colon");
  window_.advance(1);
  levels_.back().key = key;
  return key;
}

void JsonReader::skip() {
  const char next = peek();
  if (next == '[') return each_item([this] { skip(); });
  if (next == '{') return each_member([this](const std::string& /*key*/) { skip(); });
  read();
}

void JsonReader::finish() {
  peek();
  if (window_.size() > 0) fail_expecting("the end of the file");
}

}  // namespace yawbox::io::detail
