#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace yawbox::io::detail {

inline constexpr int crc_step = 16;

/// Entry [k][b] is the remainder of the byte b followed by k zero bytes.
inline constexpr auto crc_tables = [] {
  std::array<std::array<std::uint32_t, 256>, crc_step> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
      table[byte] = crc;
    }
  }
  return tables;
}();

/// zlib's CRC-32 of `bytes`, going on from that of the bytes before them.
inline std::uint32_t crc32(std::string_view bytes, std::uint32_t before = 0) {
  std::uint32_t crc = ~before;
  const auto byte = [&](int k) { return static_cast<std::uint8_t>(bytes[k]); };
  for (; bytes.size() >= crc_step; bytes.remove_prefix(crc_step)) {
    std::uint32_t next = 0;
    // The four bytes that wait for the last step's result come last.
    for (int k = crc_step - 1; k >= 0; --k) {
      next ^= crc_tables[crc_step - 1 - k][byte(k) ^ (k < 4 ? crc >> 8 * k & 0xff : 0)];
    }
    crc = next;
  }
  for (; !bytes.empty(); bytes.remove_prefix(1)) {
    crc = crc >> 8 ^ crc_tables[0][byte(0) ^ (crc & 0xff)];
  }
  return ~crc;
}

}  // namespace yawbox::io::detail
