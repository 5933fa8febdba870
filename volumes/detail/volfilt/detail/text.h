#pragma once

#include <cstdint>
#include <locale>
#include <sstream>
#include <string>

// Helpers for messages.
namespace volfilt::detail {

/// The parts, printed one after the other.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

constexpr char axis_name(int axis) {
  return "xyz"[axis];
}

/// A size such as "512 MiB", rounded up.
inline std::string size_text(std::int64_t bytes) {
  const bool large = bytes >= std::int64_t{10} << 20;
  const std::int64_t unit = large ? 1 << 20 : 1 << 10;
  return text(bytes / unit + (bytes % unit != 0), large ? " MiB" : " KiB");
}

}  // namespace volfilt::detail
