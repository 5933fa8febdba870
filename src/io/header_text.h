#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>

#include "io/byte_reader.h"
#include "io/strings.h"
#include "volfilt/error.h"

// Headers of text, which people type and editors save: MetaImage's and NRRD's.
namespace volfilt::io {

/// Appends a character of Latin-1 or UTF-16 as UTF-8.
inline void append_utf8(std::string& text, char32_t character) {
  const int more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  text += static_cast<char>(std::array{0, 0xc0, 0xe0, 0xf0}[more] | character >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (character >> 6 * i & 0x3f));
}

inline std::string utf8_of_latin1(std::string_view latin1) {
  std::string utf8;
  for (const unsigned char character : latin1) append_utf8(utf8, character);
  return utf8;
}

/// Drops whatever an editor may have left unseen in a key, which would hide the field.
inline std::string visible(std::string_view key) {
  std::string result;
  for (const char c : key) {
    if (c > ' ' && c <= '~' && c != '"') result += c;
  }
  return result;
}

/// In the fewest digits that read back exactly.
template <class Number>
std::string exactly(Number number) {
  std::array<char, 32> digits{};
  std::to_chars(digits.data(), digits.data() + digits.size() - 1, number + 0);
  return digits.data();
}

/// Lines as UTF-8, or as the bytes that they are if the file is not UTF-16.
class LineReader {
 public:
  explicit LineReader(ByteSource& source) : bytes_(source) {
    // UTF-16 shows in its byte order mark, or in the zero half of its first letter.
    const int first = bytes_.peek(0);
    const int second = bytes_.peek(1);
    big_endian_ = (first == 0xfe && second == 0xff) || (first == 0 && second > 0);
    wide_ = big_endian_ || (first == 0xff && second == 0xfe) || (first > 0 && second == 0);
  }

  std::int64_t position() const { return bytes_.position(); }

  bool next(std::string& line) {
    line.clear();
    if (peek() < 0) return false;
    for (int unit = take(); unit >= 0 && unit != '\n'; unit = take()) {
      if (unit == '\r') {
        if (peek() == '\n') take();
        break;
      }
      if (unit == kDosEndOfFile || unit == 0) continue;
      if (wide_) {
        append_utf8(line, with_low_surrogate(unit));
      } else {
        line += static_cast<char>(unit);
      }
    }
    if (starts_with(line, kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    return true;
  }

 private:
  static constexpr std::int64_t kMaxBytes = 16 << 20;
  static constexpr int kDosEndOfFile = 0x1a;
  static constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

  int peek() {
    if (!wide_) return bytes_.peek(0);
    if (bytes_.peek(1) < 0) return -1;
    return bytes_.peek(big_endian_ ? 0 : 1) << 8 | bytes_.peek(big_endian_ ? 1 : 0);
  }

  int take() {
    if (position() > kMaxBytes) throw Error("the header does not end within the limit of 16 MiB");
    const int unit = peek();
    if (unit >= 0) bytes_.advance(wide_ ? 2 : 1);
    return unit;
  }

  char32_t with_low_surrogate(int unit) {
    if ((unit & 0xfc00) != 0xd800 || (peek() & 0xfc00) != 0xdc00) return unit;
    return 0x10000 + ((unit & 0x3ff) << 10 | (take() & 0x3ff));
  }

  ByteReader bytes_;
  bool wide_ = false;
  bool big_endian_ = false;
};

}  // namespace volfilt::io
