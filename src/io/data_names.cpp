#include "io/data_names.h"

#include <algorithm>

#include "io/header_text.h"

namespace volfilt::io {
namespace {

std::string unescaped(std::string_view text) {
  std::string plain(text);
  for (std::size_t at = 0; (at = plain.find("%%", at)) != std::string::npos; ++at)
    plain.erase(at, 1);
  return plain;
}

}  // namespace

std::string locate(const std::string& folder, std::string name) {
  const auto path_of = [&](const std::string& to) { return (to[0] == '/' ? "" : folder) + to; };
  if (file_exists(path_of(name))) return path_of(name);

  if (name.size() > 2 && name.front() == '"' && name.back() == '"') {
    name = name.substr(1, name.size() - 2);
  }
  std::replace(name.begin(), name.end(), '\\', '/');
  const std::string from_latin1 = utf8_of_latin1(name);
  return path_of(file_exists(path_of(from_latin1)) ? from_latin1 : name);
}

std::vector<std::string> data_paths_for(const std::string& header) {
  const std::string stem = header.substr(0, header.rfind('.'));
  if (has_extension(header, ".mhd")) return {stem + ".raw", stem + ".zraw"};
  if (has_extension(header, ".nhdr")) return {stem + ".raw", stem + ".raw.gz"};
  return {};
}

std::optional<Pattern> Pattern::parse(std::string_view value) {
  Pattern pattern;
  for (std::size_t blank = 0; pattern.range_.size() < 3; value = trimmed(value.substr(0, blank))) {
    blank = value.find_last_of(kBlanks);
    const auto number = to_number<int>(value.substr(blank + 1));
    if (blank == std::string_view::npos || !number) break;
    pattern.range_.insert(pattern.range_.begin(), *number);
  }
  std::size_t percent = value.find('%');
  while (percent != std::string_view::npos && value.substr(percent, 2) == "%%")
    percent = value.find('%', percent + 2);
  if (percent == std::string_view::npos) return std::nullopt;
  const std::size_t letter = value.find_first_not_of("0123456789", percent + 1);
  if (letter > percent + 3 || letter >= value.size() ||
      std::string_view("diu").find(value[letter]) == std::string_view::npos) {
    return std::nullopt;
  }
  pattern.before_ = unescaped(value.substr(0, percent));
  pattern.after_ = unescaped(value.substr(letter + 1));
  pattern.fill_ = value[percent + 1] == '0' ? '0' : ' ';
  pattern.width_ = to_number<int>(value.substr(percent + 1, letter - percent - 1)).value_or(0);
  return pattern;
}

std::optional<std::int64_t> Pattern::count() const {
  if (step() == 0) throw Error("the step in the pattern of its data files is 0");
  if (range_.size() < 2) return std::nullopt;
  return std::max<std::int64_t>(0, (range_[1] - range_[0]) / step() + 1);
}

std::vector<std::string> Pattern::files(const std::string& folder, std::int64_t count) const {
  std::vector<std::string> paths;
  for (std::int64_t i = 0; i < count; ++i) {
    std::string number = std::to_string((range_.empty() ? 1 : range_[0]) + i * step());
    number.insert(0, width_ - std::min(width_, number.size()), fill_);
    paths.push_back(locate(folder, before_ + number + after_));
    // Stopping at once bounds the list, whatever the header claims.
    if (!file_exists(paths.back())) throw Error("data file " + paths.back() + " is missing");
  }
  return paths;
}

}  // namespace volfilt::io
