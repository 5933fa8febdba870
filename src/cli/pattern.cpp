#include "cli/pattern.h"

#include <filesystem>

#include "io/strings.h"
#include "volfilt/error.h"

namespace volfilt::cli {
namespace {

namespace fs = std::filesystem;

std::string substitute(const std::string& pattern, const std::string& dir,
                       const std::string& name) {
  std::string result;
  std::size_t next = 0;
  for (std::size_t open = 0; (open = pattern.find('{', next)) != std::string::npos;) {
    const std::size_t close = std::min(pattern.find('}', open), pattern.size() - 1);
    const std::string placeholder = pattern.substr(open, close + 1 - open);
    if (placeholder != "{dir}" && placeholder != "{name}") {
      throw InvalidArgument("unknown placeholder '" + placeholder + "'; use {dir} or {name}");
    }
    result.append(pattern, next, open - next).append(placeholder == "{dir}" ? dir : name);
    next = close + 1;
  }
  return result + pattern.substr(next);
}

/// The path of a folder, such that its last part is the folder's name.
fs::path named_folder(fs::path folder) {
  if (!folder.has_filename()) folder = folder.parent_path();
  const bool nameless = folder.filename() == "." || folder.filename() == "..";
  return nameless ? fs::canonical(folder) : folder;
}

}  // namespace

std::string for_part(std::string pattern, const std::string& part) {
  constexpr std::string_view kPart = "{part}";
  for (std::size_t at = 0; (at = pattern.find(kPart, at)) != std::string::npos; at += part.size())
    pattern.replace(at, kPart.size(), part);
  return pattern;
}

bool has_placeholder(const std::string& pattern) {
  return substitute(pattern, "", "") != pattern;
}

std::string expand_pattern(const std::string& pattern, const std::string& input) {
  std::error_code unreadable;  // The reader reports that.
  const bool is_folder = fs::is_directory(input, unreadable);
  const fs::path path = is_folder ? named_folder(input) : fs::path(input);
  fs::path name = path.filename();
  if (!is_folder) name = io::has_extension(input, ".gz") ? name.stem().stem() : name.stem();
  return substitute(pattern, path.has_parent_path() ? path.parent_path() : ".", name);
}

}  // namespace volfilt::cli
