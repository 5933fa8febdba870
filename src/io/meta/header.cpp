#include "io/meta/header.h"

#include <cmath>

#include "io/byte_reader.h"
#include "io/strings.h"
#include "volfilt/error.h"

namespace volfilt::io::meta {
namespace {

constexpr std::int64_t kMaxHeaderBytes = 16 << 20;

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
  static constexpr int kDosEndOfFile = 0x1a;
  static constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

  int peek() {
    if (!wide_) return bytes_.peek(0);
    if (bytes_.peek(1) < 0) return -1;
    return bytes_.peek(big_endian_ ? 0 : 1) << 8 | bytes_.peek(big_endian_ ? 1 : 0);
  }

  int take() {
    if (position() > kMaxHeaderBytes) throw Error("not a MetaImage header: it does not end");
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

/// Drops whatever an editor may have left unseen in a key, which would hide the field.
std::string visible(std::string_view key) {
  std::string result;
  for (const char c : key) {
    if (c > ' ' && c <= '~' && c != '"') result += c;
  }
  return result;
}

bool is_list(std::string_view value) {
  const std::vector<std::string_view> words = words_of(value);
  return !words.empty() && lower_case(words[0]) == "list" &&
         (words.size() == 1 || (words.size() == 2 && words[1].size() <= 2));
}

std::vector<double> numbers_in(const Field& field) {
  std::vector<double> numbers;
  for (const std::string_view word : words_of(field.value)) {
    const std::optional<double> number = to_number<double>(word);
    if (!number || !std::isfinite(*number)) {
      throw Error(field.key + " holds '" + std::string(word.substr(0, 40)) +
                  "', which is not a number; use decimal points, and spaces between numbers");
    }
    numbers.push_back(*number);
  }
  return numbers;
}

bool same_value(const Field& a, const Field& b) {
  const std::vector<std::string_view> first = words_of(a.value);
  const std::vector<std::string_view> second = words_of(b.value);
  return std::equal(first.begin(), first.end(), second.begin(), second.end(), [](auto x, auto y) {
    const std::optional<double> number = to_number<double>(x);
    return number ? number == to_number<double>(y) : lower_case(x) == lower_case(y);
  });
}

}  // namespace

bool Field::flag() const {
  const std::string word = lower_case(value);
  if (word == "true" || word == "t" || word == "1") return true;
  if (word == "false" || word == "f" || word == "0") return false;
  throw Error(key + " is '" + value + "'; use True or False");
}

std::vector<double> Field::numbers(std::size_t count) const {
  std::vector<double> result = numbers_in(*this);
  if (result.size() == count) return result;
  throw Error(key + " has " + std::to_string(result.size()) + " numbers, but needs " +
              std::to_string(count));
}

std::vector<std::int64_t> Field::integers(std::size_t count) const {
  std::vector<std::int64_t> result;
  for (const double number : numbers(count)) {
    if (number != std::floor(number) || std::abs(number) > 0x1p53) {
      throw Error(key + " is '" + value + "', but needs whole numbers");
    }
    result.push_back(static_cast<std::int64_t>(number));
  }
  return result;
}

Header::Header(ByteSource& source) {
  LineReader lines(source);
  std::string line;
  for (int number = 1; !local_offset_ && lines.next(line); ++number) {
    const std::string_view content = trimmed(line);
    if (visible(content).empty()) continue;
    if (listed_files_) {
      listed_files_->emplace_back(content);
      continue;
    }
    if (starts_with(content, "#") || starts_with(content, "//")) continue;
    const std::size_t separator = content.find_first_of("=:");
    if (separator == std::string_view::npos) {
      throw Error("line " + std::to_string(number) + " of the header is not 'Key = value'");
    }
    const Field& field =
        fields_.emplace_back(Field{visible(content.substr(0, separator)),
                                   std::string(trimmed(content.substr(separator + 1)))});
    if (lower_case(field.key) != "elementdatafile") continue;
    if (lower_case(field.value) == "local") local_offset_ = lines.position();
    if (is_list(field.value)) listed_files_.emplace();
  }
}

const Field* Header::find(std::initializer_list<std::string_view> names) const {
  const Field* found = nullptr;
  for (const std::string_view name : names) {
    for (const Field& field : fields_) {
      if (lower_case(field.key) != lower_case(name)) continue;
      if (found != nullptr && !same_value(*found, field)) {
        throw Error("the header has both '" + found->key + " = " + found->value + "' and '" +
                    field.key + " = " + field.value + "'; remove one");
      }
      found = &field;
    }
  }
  return found;
}

const Field& Header::at(std::string_view name) const {
  if (const Field* field = find({name})) return *field;
  throw Error("the header has no " + std::string(name) + ", so it is cut off or not MetaImage");
}

void append_utf8(std::string& text, char32_t character) {
  const int more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  text += static_cast<char>(std::array{0, 0xc0, 0xe0, 0xf0}[more] | character >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (character >> 6 * i & 0x3f));
}

}  // namespace volfilt::io::meta
