#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace nt {

/// The bytes of a number, lowest first.
template <class T>
std::string little_endian(T number) {
  static_assert(std::endian::native == std::endian::little);
  const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(number);
  return {bytes.begin(), bytes.end()};
}

/// Writes a protocol buffer. Each method adds one field, given its number.
class Proto {
 public:
  Proto& integer(int field, int64_t value) { return key(field, 0).varint(value); }
  Proto& float64(int field, double value) { return key(field, 1).raw(little_endian(value)); }
  Proto& text(int field, std::string_view text) {
    return key(field, 2).varint(text.size()).raw(text);
  }
  Proto& message(int field, const Proto& inner) { return text(field, inner.bytes_); }
  Proto& float32(int field, float value) { return key(field, 5).raw(little_endian(value)); }

  const std::string& bytes() const { return bytes_; }

 private:
  Proto& key(int field, int wire_type) { return varint(field * 8 + wire_type); }

  Proto& varint(uint64_t number) {
    for (; number >= 0x80; number >>= 7U) bytes_ += static_cast<char>(number | 0x80U);
    bytes_ += static_cast<char>(number);
    return *this;
  }

  Proto& raw(std::string_view more) {
    bytes_ += more;
    return *this;
  }

  std::string bytes_;
};

}  // namespace nt
