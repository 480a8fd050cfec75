#pragma once

// JSON files that are long lists of small records. The caller walks the lists, and RapidJSON parses
// one record at a time, so a file of any size takes little memory.

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/benchmarks/window.hpp"

namespace yawbox::io::detail {

struct JsonValue {
  enum Kind : std::uint8_t { null, boolean, number, text, list, object };

  Kind kind;
  /// A text's content, a number's digits, or "true" or "false".
  std::string_view chars;
};

/// A member of a record.
struct JsonField {
  std::string_view key;
  JsonValue value;
  /// The items of a list.
  std::size_t first_item;
  std::size_t item_count;
};

class JsonReader {
 public:
  explicit JsonReader(Window window);
  JsonReader(const JsonReader&) = delete;
  JsonReader& operator=(const JsonReader&) = delete;
  ~JsonReader();

  /// Throws an `Error` that names the file, the place in it and the problem.
  [[noreturn]] void fail(const std::string& problem) const;
  const Window& window() const { return window_; }

  // Each of these consumes the next value.

  /// `visit()` consumes one item.
  template <class Visit>
  void each_item(const Visit& visit) {
    for (bool has_more = open('[', ']'); has_more; has_more = step(']')) visit();
  }
  /// `visit(key)` consumes one member's value.
  template <class Visit>
  void each_member(const Visit& visit) {
    for (bool has_more = open('{', '}'); has_more; has_more = step('}')) visit(read_key());
  }
  void read_record();
  std::string read_text();
  /// As JSON, with null for NaN.
  std::string read_json();
  void skip();

  /// Throws unless the file ends here.
  void finish();

  // The fields of the last record. Each throws if the field is missing or of another kind. Texts
  // last until the next value is consumed.

  bool has(std::string_view key) const { return find(key) != nullptr; }
  std::string_view text(std::string_view key) const {
    return field(key, JsonValue::text).value.chars;
  }
  bool flag(std::string_view key) const {
    return field(key, JsonValue::boolean).value.chars == "true";
  }
  std::vector<std::string_view> texts(std::string_view key) const;
  /// Not NaN.
  double number(std::string_view key) const;

  /// With `may_be_unknown`, NaN is allowed, and null stands for it.
  template <std::size_t count>
  std::array<double, count> numbers(std::string_view key, bool may_be_unknown = false) const {
    std::array<double, count> values{};
    read_numbers(key, may_be_unknown, values.data(), count);
    return values;
  }

 private:
  struct Parser;
  /// A list or an object that is being walked.
  struct Level {
    std::int64_t index;
    bool is_object;
    std::string key;
  };

  char peek();
  [[noreturn]] void fail_expecting(const std::string& expected);
  bool open(char opening, char closing);
  bool step(char closing);
  std::string read_key();
  template <unsigned flags, class Handler>
  void parse(Handler& handler);
  /// Of any kind. Returns it.
  JsonValue read_value();

  const JsonField* find(std::string_view key) const {
    // Of two members with one key, the later counts.
    for (auto field = fields_.rbegin(); field != fields_.rend(); ++field) {
      if (field->key == key) return &*field;
    }
    return nullptr;
  }
  const JsonField& field(std::string_view key, JsonValue::Kind kind) const {
    const JsonField* const found = find(key);
    if (found == nullptr || found->value.kind != kind) fail_field(key, kind);
    return *found;
  }
  [[noreturn]] void fail_field(std::string_view key, JsonValue::Kind kind) const;
  double number_of(std::string_view key, const JsonValue& value, bool may_be_unknown) const;
  void read_numbers(std::string_view key, bool may_be_unknown, double* values,
                    std::size_t count) const;

  Window window_;
  std::unique_ptr<Parser> parser_;
  std::vector<Level> levels_;
  std::int64_t place_ = 0;  ///< the byte that a message names
  std::vector<JsonField> fields_;
  std::vector<JsonValue> items_;
};

}  // namespace yawbox::io::detail
