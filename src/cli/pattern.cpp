#include "cli/pattern.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "io/strings.h"
#include "volfilt/error.h"

namespace volfilt::cli {
namespace {

namespace fs = std::filesystem;

using Values = std::map<std::string, std::string>;

/// What is put in is not searched again.
std::string substitute(const std::string& pattern, const Values& values) {
  std::string result;
  for (std::size_t at = 0; at < pattern.size();) {
    const auto starts_here = [&](const auto& value) {
      return pattern.compare(at, value.first.size(), value.first) == 0;
    };
    const auto found = std::find_if(values.begin(), values.end(), starts_here);
    result += found != values.end() ? found->second : pattern.substr(at, 1);
    at += found != values.end() ? found->first.size() : 1;
  }
  return result;
}

std::string filled(const std::string& pattern, const std::string& dir, const std::string& name) {
  // Under another folder, as in out/{dir}, ".." would lead out of it.
  const bool is_below = !io::starts_with(pattern, "{dir}") && !io::starts_with(pattern, "./{dir}");
  fs::path inside;
  for (const fs::path& part : fs::path(dir).lexically_normal()) inside /= part == ".." ? "." : part;
  const bool climbs = io::starts_with(fs::path(dir).lexically_normal().string() + "/", "../");
  const std::size_t suffix = name.rfind('_');
  return substitute(pattern, {{"{dir}", is_below && climbs ? inside.string() : dir},
                              {"{name}", name},
                              {"{stem}", suffix == 0 ? name : name.substr(0, suffix)}});
}

/// The path of a folder, such that its last part is the folder's name.
fs::path named_folder(fs::path folder) {
  if (!folder.has_filename()) folder = folder.parent_path();
  const bool nameless = folder.filename() == "." || folder.filename() == "..";
  return nameless ? fs::canonical(folder) : folder;
}

}  // namespace

std::string for_part(const std::string& pattern, const std::string& part) {
  return substitute(pattern, {{"{part}", part}});
}

bool has_placeholder(const std::string& pattern) {
  const std::string rest = filled(pattern, "", "");
  if (const std::size_t open = rest.find('{'); open != std::string::npos) {
    const std::size_t close = std::min(rest.find('}', open), rest.size() - 1);
    throw InvalidArgument("unknown placeholder '" + rest.substr(open, close + 1 - open) +
                          "'; use {dir}, {name} or {stem}");
  }
  return rest != pattern;
}

bool is_pattern(const std::string& name) {
  std::error_code unreadable;
  return filled(name, "", "") != name && !fs::exists(name, unreadable) && has_placeholder(name);
}

std::string expand_pattern(const std::string& pattern, const std::string& input) {
  std::error_code unreadable;  // The reader reports that.
  const bool is_folder = fs::is_directory(input, unreadable);
  const fs::path path = is_folder ? named_folder(input) : fs::path(input);
  fs::path name = path.filename();
  if (!is_folder) name = io::has_extension(input, ".gz") ? name.stem().stem() : name.stem();
  return filled(pattern, path.has_parent_path() ? path.parent_path() : ".", name);
}

}  // namespace volfilt::cli
