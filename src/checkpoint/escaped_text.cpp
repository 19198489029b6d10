#include "checkpoint/escaped_text.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace nt::pickle {
namespace {

// The length of the well-formed character that starts the text, or 0.
size_t character_length(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  const size_t length = std::countl_one(lead);
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  for (const char next : text.substr(1, length - 1)) {
    if (std::countl_one(static_cast<uint8_t>(next)) != 1) return 0;
  }
  const auto second = static_cast<uint8_t>(text[1]);
  const bool overlong = (lead == 0xe0 && second < 0xa0) || (lead == 0xf0 && second < 0x90);
  const bool no_character = (lead == 0xed && second > 0x9f) || (lead == 0xf4 && second > 0x8f);
  return overlong || no_character ? 0 : length;
}

}  // namespace

std::string escape_stray_bytes(std::string_view text) {
  const auto is_ascii = [](unsigned char c) { return c < 0x80; };
  if (std::ranges::all_of(text, is_ascii)) return std::string(text);
  std::string escaped;
  while (!text.empty()) {
    if (const size_t length = character_length(text)) {
      escaped += text.substr(0, length);
      text.remove_prefix(length);
    } else {
      escaped += (text[0] & 0x40) != 0 ? "\xed\xb3" : "\xed\xb2";
      escaped += static_cast<char>(text[0] & 0xbf);
      text.remove_prefix(1);
    }
  }
  return escaped;
}

std::string restore_stray_bytes(std::string_view text) {
  if (text.find('\xed') == std::string_view::npos) return std::string(text);
  std::string restored;
  while (!text.empty()) {
    const bool high = text.starts_with("\xed\xb3");
    const bool stray = text.size() >= 3 && (high || text.starts_with("\xed\xb2"));
    restored += stray ? static_cast<char>(text[2] | (high ? 0x40 : 0)) : text[0];
    text.remove_prefix(stray ? 3 : 1);
  }
  return restored;
}

}  // namespace nt::pickle
