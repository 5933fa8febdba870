#include "cli/json.h"

#include <array>
#include <charconv>
#include <cmath>

namespace volfilt::cli::json {
namespace {

/// The bytes in the character that starts `text`, or 0 if it is not well-formed UTF-8.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead >= 0xf8 || text.size() < length) return 0;
  char32_t code = lead & (0x7f >> length);
  for (const unsigned char byte : text.substr(1, length - 1)) {
    if (byte >> 6 != 0b10) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  const bool overlong = code < (length == 2 ? 0x80U : length == 3 ? 0x800U : 0x10000U);
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return overlong || surrogate || code > 0x10ffff ? 0 : length;
}

}  // namespace

std::string string(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string quoted = "\"";
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text[0]);
    const std::size_t length = character_length(text);
    if (length == 0) {
      quoted += "\\ufffd";
    } else if (first < ' ') {
      quoted += {'\\', 'u', '0', '0', kHex[first / 16], kHex[first % 16]};
    } else {
      if (first == '"' || first == '\\') quoted += '\\';
      quoted += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return quoted + '"';
}

std::string number(double value) {
  if (!std::isfinite(value)) return kNull;
  std::array<char, 32> digits = {};
  // Adding 0 turns -0 into 0.
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value + 0).ptr};
}

std::string array(const std::vector<std::string>& values) {
  std::string list;
  for (const std::string& value : values) list += (list.empty() ? "" : ", ") + value;
  return "[" + list + "]";
}

std::string object(const std::vector<std::pair<std::string_view, std::string>>& members) {
  std::string list;
  for (const auto& [name, value] : members) {
    list += (list.empty() ? "\n  " : ",\n  ") + string(name) + ": " + value;
  }
  return "{" + list + "\n}";
}

}  // namespace volfilt::cli::json
