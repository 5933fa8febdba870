#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/byte_source.h"

// What both formats hold, and their parsers. Failures throw `Error` with a bare cause.
namespace volfilt::io::transform {

struct Stored {
  std::string type;  ///< Such as "AffineTransform_double_3_3".
  std::vector<double> parameters = {};
  std::vector<double> fixed = {};
};

/// Whether a file that starts with `head` is in the format.
bool is_text(std::string_view head);
bool is_matlab(std::string_view head);

/// The transforms in the file's order. All their numbers are finite.
std::vector<Stored> parse_text(ByteSource& source);
std::vector<Stored> parse_matlab(ByteSource& source);

/// A word from a damaged file, made short and printable for a message.
inline std::string shown(std::string_view word) {
  constexpr std::size_t kMaxLength = 72;
  std::string result(word.substr(0, kMaxLength));
  for (char& c : result) c = c >= ' ' && c <= '~' ? c : '?';
  return "'" + result + (word.size() > kMaxLength ? "...'" : "'");
}

inline constexpr const char* kNotFinite =
    "; the registration that wrote it has failed, so run it again";

}  // namespace volfilt::io::transform
