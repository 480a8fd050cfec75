#pragma once

// The wire format of protocol buffers.

#include <cstdint>
#include <string_view>
#include <vector>

#include "yawbox/view.hpp"

namespace yawbox::io::detail {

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

}  // namespace yawbox::io::detail
