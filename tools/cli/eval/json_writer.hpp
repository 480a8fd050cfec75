#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace yawbox::tools {

/// Writes indented JSON. It is the program's only door to RapidJSON, and throws in a build without.
class JsonWriter {
 public:
  JsonWriter();
  JsonWriter(const JsonWriter&) = delete;
  JsonWriter& operator=(const JsonWriter&) = delete;
  ~JsonWriter();

  /// `fill()` writes the members, or the items.
  template <class Fill>
  void object(const Fill& fill) {
    write(Token::open_object);
    fill();
    write(Token::close_object);
  }
  template <class Fill>
  void list(const Fill& fill) {
    write(Token::open_list);
    fill();
    write(Token::close_list);
  }

  JsonWriter& key(std::string_view name) { return write(Token::text, name); }
  void text(std::string_view value) { write(Token::text, value); }
  /// With all its digits; null unless it is finite.
  void number(std::optional<double> value);
  /// A value that is JSON already.
  void raw(std::string_view json) { write(Token::raw, json); }

  std::string finish() const;

 private:
  enum class Token { open_object, close_object, open_list, close_list, text, raw };
  struct State;

  JsonWriter& write(Token token, std::string_view chars = "");

  std::unique_ptr<State> state_;
};

}  // namespace yawbox::tools
