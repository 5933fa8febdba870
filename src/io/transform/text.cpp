// ITK's text format: for each transform, the lines Transform:, Parameters: and FixedParameters:.

#include <cmath>

#include "io/byte_reader.h"
#include "io/strings.h"
#include "io/transform/stored.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::io::transform {
namespace {

using detail::text;

/// Word by word, because a field's line may be a gigabyte long.
class Words {
 public:
  explicit Words(ByteSource& source) : bytes_(source) {
    if (bytes_.peek(0) == 0xef && bytes_.peek(1) == 0xbb && bytes_.peek(2) == 0xbf) {
      bytes_.advance(3);
    }
  }

  /// Empty at the end of the line, or at a comment. A colon is a word of its own.
  std::string_view next() {
    constexpr std::size_t kMaxLength = 400;
    while (bytes_.peek(0) == ' ' || bytes_.peek(0) == '\t') bytes_.advance(1);
    word_.clear();
    for (int byte = bytes_.peek(0); !ends_word(byte); byte = bytes_.peek(0)) {
      if (byte == ':' && !word_.empty()) break;
      word_ += static_cast<char>(byte);
      bytes_.advance(1);
      if (byte == ':') break;
      if (word_.size() > kMaxLength) fail(shown(word_), " is too long; copy the file again");
    }
    return word_;
  }

  /// Returns whether there is another.
  bool next_line() {
    while (!ends_line(bytes_.peek(0))) bytes_.advance(1);
    if (bytes_.peek(0) < 0) return false;
    bytes_.advance(bytes_.peek(0) == '\r' && bytes_.peek(1) == '\n' ? 2 : 1);
    ++line_;
    return true;
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw Error(text("line ", line_, ": ", parts...));
  }

 private:
  static bool ends_line(int byte) { return byte < 0 || byte == '\n' || byte == '\r'; }
  static bool ends_word(int byte) {
    return ends_line(byte) || byte == ' ' || byte == '\t' || byte == '#';
  }

  ByteReader bytes_;
  std::string word_;
  std::int64_t line_ = 1;
};

std::vector<double> numbers_of_line(Words& words) {
  std::vector<double> numbers;
  for (std::string_view word = words.next(); !word.empty(); word = words.next()) {
    const std::optional<double> number = to_number<double>(word);
    if (!number) {
      words.fail(shown(word),
                 word.find(',') == std::string_view::npos
                     ? " is not a number; correct it, or copy the file again"
                     : " has a comma; write decimal points, and blanks between numbers");
    }
    if (!std::isfinite(*number)) words.fail(shown(word), " is not a finite number", kNotFinite);
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

bool is_text(std::string_view head) {
  // To ITK the title is a comment like any other, so files without it are in use.
  return head.find("#Insight Transform File") != std::string_view::npos ||
         (head.find("Transform:") != std::string_view::npos &&
          head.find('\0') == std::string_view::npos);
}

std::vector<Stored> parse_text(ByteSource& source) {
  std::vector<Stored> stored;
  Words words(source);
  do {
    const std::string key(words.next());
    if (key.empty()) continue;
    if (key == "ComponentTransformFile") {
      words.fail("ComponentTransformFile is not supported; give the files that it names instead");
    }
    if ((key != "Transform" && key != "Parameters" && key != "FixedParameters") ||
        words.next() != ":") {
      words.fail("it starts with ", shown(key), ", and must start with 'Transform:', ",
                 "'Parameters:', 'FixedParameters:' or '#'; correct it, or copy the file again");
    }
    if (key == "Transform") {
      stored.push_back({std::string(words.next())});
      if (!words.next().empty()) words.fail("'Transform:' takes one name; end the line after it");
      continue;
    }
    const auto list = key == "Parameters" ? &Stored::parameters : &Stored::fixed;
    if (stored.empty() || !(stored.back().*list).empty()) {
      words.fail("these ", key, " belong to no transform; put a 'Transform:' line before them");
    }
    stored.back().*list = numbers_of_line(words);
  } while (words.next_line());
  return stored;
}

}  // namespace volfilt::io::transform
