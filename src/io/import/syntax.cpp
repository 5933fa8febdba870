#include "io/import/syntax.h"

#include <array>
#include <cstring>
#include <optional>

#include "io/formats.h"
#include "io/strings.h"
#include "volfilt/error.h"

namespace volfilt::io::import {
namespace {

constexpr std::string_view kExplicit = "1.2.840.10008.1.2.1";
constexpr std::string_view kDeflated = "1.2.840.10008.1.2.1.99";
constexpr std::string_view kBigEndian = "1.2.840.10008.1.2.2";
constexpr std::string_view kCompressed = "1.2.840.10008.1.2.4.";
constexpr std::string_view kJpeg2000 = "1.2.840.10008.1.2.4.91";

/// The start of a file: the preamble, and the attributes of group 2.
struct Meta {
  std::string bytes;
  std::size_t syntax_at = 0;
  std::size_t syntax_length = 0;

  std::string syntax() const {
    const std::string padded = bytes.substr(syntax_at, syntax_length);
    return std::string(trimmed(padded.substr(0, padded.find('\0'))));
  }

  std::string saying(std::string_view other) const {
    std::string padded(other);
    padded.resize(syntax_length);
    return std::string(bytes).replace(syntax_at, syntax_length, padded);
  }
};

/// Where the file breaks the standard it finds no syntax, and GDCM tries its own ways.
Meta read_meta(FileSource& file) {
  constexpr std::size_t kLongestHead = 12;  // A tag, a type and a length.
  Meta meta{std::string(1 << 14, '\0')};
  std::string& bytes = meta.bytes;
  bytes.resize(file.read_up_to(bytes.data(), static_cast<std::int64_t>(bytes.size())));
  if (bytes.size() < kDicomMagicEnd || bytes.compare(kDicomMagicEnd - 4, 4, "DICM") != 0) return {};

  const auto number = [&](std::size_t at, std::size_t width) {
    std::uint32_t value = 0;
    std::memcpy(&value, &bytes[at], width);
    return value;
  };
  std::size_t at = kDicomMagicEnd;
  while (at + kLongestHead <= bytes.size() && number(at, 2) == 2) {
    const std::string type = bytes.substr(at + 4, 2);
    const bool is_long = type == "OB" || type == "UN" || type == "UR";
    const std::size_t length = is_long ? number(at + 8, 4) : number(at + 6, 2);
    const std::size_t value = at + (is_long ? kLongestHead : 8);
    if (value + length > bytes.size()) return {};
    if (number(at + 2, 2) == 0x10) {
      meta.syntax_at = value;
      meta.syntax_length = length;
    }
    at = value + length;
  }
  bytes.resize(at);
  return meta;
}

void append_rest(ByteSource& source, std::string& bytes) {
  constexpr std::size_t kMaxBytes = std::size_t{1} << 32;
  std::array<char, 1 << 16> part;
  while (const std::int64_t count = source.read_up_to(part.data(), part.size())) {
    if (bytes.append(part.data(), count).size() > kMaxBytes)
      throw Error("it is past the limit of 4 GiB for a file in its transfer syntax");
  }
}

/// By the last number of a compressed syntax. Empty for those that GDCM decodes.
std::string codec_beyond_gdcm(int number) {
  if (number < 94) return "";
  if (number == 100 || number == 101) return "MPEG-2";
  if (number >= 102 && number <= 106) return "H.264";
  if (number == 107 || number == 108) return "HEVC";
  if (number >= 110 && number <= 112) return "JPEG XL";
  return "transfer syntax " + std::string(kCompressed) + std::to_string(number);
}

}  // namespace

Syntax syntax_of(const std::string& path) {
  auto file = std::make_unique<FileSource>(path);
  const Meta meta = read_meta(*file);
  file->seek(static_cast<std::int64_t>(meta.bytes.size()));
  const std::string given = meta.syntax();
  Syntax syntax;
  syntax.is_big_endian = given == kBigEndian;
  if (given == kDeflated) {
    syntax.recoded = meta.saying(kExplicit);
    append_rest(*inflated_bare(std::move(file)), syntax.recoded);
    return syntax;
  }
  if (!starts_with(given, kCompressed)) return syntax;
  const std::string rest = given.substr(kCompressed.size());
  const int number = to_number<int>(rest.substr(0, rest.find('.'))).value_or(0);
  syntax.is_htj2k = number >= 201 && number <= 203;
  if (!syntax.is_htj2k) syntax.missing_codec = codec_beyond_gdcm(number);
  if (!syntax.is_htj2k && syntax.missing_codec.empty()) return syntax;
  // All lay out their attributes as JPEG 2000 does, and its decoder takes HTJ2K too.
  syntax.recoded = meta.saying(kJpeg2000);
  append_rest(*file, syntax.recoded);
  return syntax;
}

}  // namespace volfilt::io::import
