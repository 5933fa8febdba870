#pragma once

#include <string>

#include "volfilt/detail/strings.h"

// Text as headers and paths hold it.
namespace volfilt::io {

using detail::alternatives, detail::kBlanks, detail::lower_case, detail::starts_with;
using detail::to_number, detail::trimmed, detail::words_of;

/// Whether `path` ends in the lower-case `extension`, in any case.
inline bool has_extension(std::string_view path, std::string_view extension) {
  return detail::ends_in(path, extension);
}

/// Up to and including the last slash, if there is one.
inline std::string folder_of(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

inline std::string name_of(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace volfilt::io
