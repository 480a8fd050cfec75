#pragma once

// JSON, as a tree of `Node`s. A `JsonDocument` holds a whole file. With a `JsonReader` the caller
// walks long lists and takes one small record at a time, so a file of any size takes little memory.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/window.hpp"
#include "yawbox/error.hpp"

namespace yawbox::io::detail {

/// What a list or an object holds follows it in memory. A member is its key, and then its value.
struct JsonValue {
  enum Kind : std::uint8_t { null, boolean, number, text, list, object };

  /// The value after this one and all that it holds.
  const JsonValue* next() const { return this + 1 + (kind >= list ? size : 0); }

  const char* chars;
  std::uint32_t size;  ///< of the characters, or else the count of values within, at any depth
  Kind kind;
};

/// The values that nodes point to.
class JsonTree {
 public:
  /// It names the file, the place in it and the problem.
  virtual Error error(const std::string& problem) const = 0;
  [[noreturn]] void fail(const std::string& problem) const { throw error(problem); }

 protected:
  ~JsonTree() = default;

  std::vector<JsonValue> values_;

  friend class Node;
};

/// A value. Whatever asks it for a kind or a member that it does not have throws.
class Node {
 public:
  /// The root.
  explicit Node(const JsonTree& tree) : tree_(&tree), value_(tree.values_.data()) {}

  /// The way from the root, such as "objects[3].centroid". Its time grows with the file.
  std::string place() const;
  /// `problem` goes on from the place, as in "is negative".
  [[noreturn]] void fail(const std::string& problem) const;

  bool is(JsonValue::Kind kind) const { return value_->kind == kind; }
  /// A text's content, a number's digits as they were written, "true", "false", or else nothing.
  std::string_view chars() const { return value_->kind >= JsonValue::list ? "" : view_of(value_); }

  std::string_view text() const { return view_of(require(JsonValue::text)); }
  /// A class or an id, which tools write as a text or as a number, fit for a table's cell.
  std::string_view name() const;
  bool flag() const { return view_of(require(JsonValue::boolean)) == "true"; }
  /// Not NaN.
  double number() const;
  /// With `may_be_unknown`, NaN is allowed, and null stands for it.
  template <std::size_t count>
  std::array<double, count> numbers(bool may_be_unknown = false) const {
    std::array<double, count> values{};
    read_numbers(may_be_unknown, values.data(), count);
    return values;
  }

  /// Calls `visit(item)` for each of a list's.
  template <class Visit>
  void for_each(const Visit& visit) const {
    const JsonValue* const end = require(JsonValue::list)->next();
    for (const JsonValue* item = value_ + 1; item != end; item = item->next()) visit(at(item));
  }

  /// Calls `visit(key, value)` for each of an object's members. The key is a node too.
  template <class Visit>
  void for_each_member(const Visit& visit) const {
    const JsonValue* const end = require(JsonValue::object)->next();
    for (const JsonValue* key = value_ + 1; key != end; key = key[1].next())
      visit(at(key), at(key + 1));
  }

  /// Nothing for what is no object. Of two members with one key the later counts, as in Python.
  YAWBOX_INLINE std::optional<Node> find(std::string_view key) const {
    if (!is(JsonValue::object)) return std::nullopt;
    const JsonValue* found = nullptr;
    for (const JsonValue *own = value_ + 1, *end = value_->next(); own != end;
         own = own[1].next()) {
      if (view_of(own) == key) found = own + 1;
    }
    return found == nullptr ? std::nullopt : std::optional(at(found));
  }
  /// The same, but null counts as nothing.
  std::optional<Node> given(std::string_view key) const {
    const std::optional<Node> member = find(key);
    return member && member->is(JsonValue::null) ? std::nullopt : member;
  }
  bool has(std::string_view key) const { return find(key).has_value(); }
  YAWBOX_INLINE Node operator[](std::string_view key) const {
    if (const std::optional<Node> member = find(key)) return *member;
    fail_missing(key);
  }

 private:
  static std::string_view view_of(const JsonValue* value) { return {value->chars, value->size}; }
  Node at(const JsonValue* value) const {
    Node other = *this;
    other.value_ = value;
    return other;
  }
  const JsonValue* require(JsonValue::Kind kind) const {
    if (!is(kind)) fail_kind(kind);
    return value_;
  }
  [[noreturn]] void fail_kind(JsonValue::Kind kind) const;
  [[noreturn]] void fail_missing(std::string_view key) const;
  /// Of this value, or of one of its items.
  double number_of(const JsonValue* value, bool may_be_unknown) const;
  void read_numbers(bool may_be_unknown, double* values, std::size_t count) const;

  const JsonTree* tree_;
  const JsonValue* value_;
};

/// A file that people may have edited: it may have comments and trailing commas.
class JsonDocument final : public JsonTree {
 public:
  JsonDocument(std::string_view text, std::string name);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  Error error(const std::string& problem) const override;
  Node root() const { return Node(*this); }

 private:
  std::string name_;
  std::string text_;  ///< which the values point into
};

/// A file that a program wrote. It may have Python's NaN and Infinity.
class JsonReader final : public JsonTree {
 public:
  explicit JsonReader(Window window);

  Error error(const std::string& problem) const override;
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
  /// A value of `Window::record_bytes` at most. It lasts until the next is consumed.
  Node read();
  /// The same as JSON, with null for NaN.
  std::string read_json();
  void skip();

  /// Throws unless the file ends here.
  void finish();

 private:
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

  Window window_;
  std::vector<Level> levels_;
  std::int64_t place_ = 0;  ///< the byte that a message names
};

}  // namespace yawbox::io::detail
