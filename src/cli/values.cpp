#include "cli/values.h"

#include <cmath>
#include <utility>

#include "io/strings.h"
#include "volfilt/detail/parse_length.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::cli {
namespace {

using detail::parse_length;
using Unit = recipes::Length::Unit;

std::vector<std::string_view> between_commas(std::string_view value) {
  std::vector<std::string_view> parts;
  for (std::size_t comma = 0; comma != std::string_view::npos; value.remove_prefix(comma + 1)) {
    comma = value.find(',');
    parts.push_back(io::trimmed(value.substr(0, comma)));
  }
  return parts;
}

}  // namespace

std::vector<double> parse_numbers(const std::string& value) {
  std::vector<double> numbers;
  for (const std::string_view word : between_commas(value)) {
    const auto number = io::to_number<double>(word);
    if (!number || !std::isfinite(*number)) {
      throw InvalidArgument("'" + std::string(word) +
                            "' is not a finite number; write a list such as -1,0,1");
    }
    numbers.push_back(*number);
  }
  return numbers;
}

Lengths parse_lengths(const std::string& value, Unit unit) {
  std::vector<std::string_view> words = between_commas(value);
  if (words.size() == 1) words = {words[0], words[0], words[0]};
  if (words.size() != 3) {
    throw InvalidArgument("'" + value + "' has " + std::to_string(words.size()) +
                          " values; give one, such as 1.5, or three, such as 2,2,0");
  }
  return {parse_length(words[0], unit), parse_length(words[1], unit), parse_length(words[2], unit)};
}

std::vector<double> parse_scales(const std::string& value) {
  std::vector<double> scales;
  for (const std::string_view word : between_commas(value)) {
    const std::size_t suffix = io::has_extension(word, "mm") ? 2 : 0;
    const double scale = io::to_number<double>(word.substr(0, word.size() - suffix)).value_or(0);
    if (!std::isfinite(scale) || scale <= 0) {
      throw InvalidArgument("'" + std::string(word) +
                            "' is not a length in mm above 0; write a list such as 1,2,4");
    }
    scales.push_back(scale);
  }
  return scales;
}

double parse_number(const std::string& value, Sign sign) {
  const auto refusal = [&](const char* wanted) {
    return InvalidArgument("'" + value + "' is not " + wanted);
  };
  const auto number = io::to_number<double>(value);
  if (!number || !std::isfinite(*number)) throw refusal("a finite number");
  if (sign == Sign::NotNegative && *number < 0) throw refusal("a number of 0 or more");
  if (sign == Sign::Positive && *number <= 0) throw refusal("a number above 0");
  return *number;
}

int parse_count(const std::string& value) {
  const int count = io::to_number<int>(value).value_or(0);
  if (count < 1) throw InvalidArgument("'" + value + "' is not a count of 1 or more");
  return count;
}

std::int64_t parse_size(const std::string& value) {
  constexpr std::string_view kUnits = "KMGTkmgt";
  const std::size_t unit = std::min(value.find_first_of(kUnits), value.size());
  const std::string rest = value.substr(std::min(unit + 1, value.size()));
  const double number = io::to_number<double>(value.substr(0, unit)).value_or(0);
  if (unit < value.size() && (rest.empty() || rest == "B" || rest == "b" || rest == "iB")) {
    const double bytes =
        std::ldexp(number, 10 * static_cast<int>(kUnits.find(value[unit]) % 4 + 1));
    if (bytes >= 1 && bytes < 0x1p62) return static_cast<std::int64_t>(bytes);
  }
  throw InvalidArgument("'" + value + "' is not a size with a unit, such as 512M or 2G");
}

std::string spacing_text(const Spacing& spacing) {
  return detail::text(spacing[0], " x ", spacing[1], " x ", spacing[2], " mm");
}

Option boundary_option(Boundary& target) {
  return {"--boundary", "RULE",
          "What lies beyond the faces: clamp (default), zero,\nwrap, reflect or mirror",
          [&target](const std::string& value) { target = parse_boundary(value); }};
}

Option radius_option(recipes::Radius& target) {
  return {
      "--radius", "LENGTH",
      "In voxels (default: 1), or in mm as 3mm.\nX,Y,Z sets each axis, and 0 leaves one alone",
      [&target](const std::string& value) {
        target = parse_lengths(value, Unit::Voxels);
        for (const auto& [length, unit] : target) {
          if (unit == Unit::Voxels && (length != std::floor(length) || length > kMaxWindowRadius)) {
            throw InvalidArgument(detail::text("a radius in voxels is a whole number up to ",
                                               kMaxWindowRadius, ", not ", length));
          }
        }
      }};
}

Option number_option(std::string name, const std::string& help, Sign sign, double& target) {
  return {std::move(name), "X", detail::text(help, " (default: ", target, ")"),
          [sign, &target](const std::string& value) { target = parse_number(value, sign); }};
}

Option iterations_option(std::int64_t& target) {
  return {"--iterations", "N", detail::text("How many to run (default: ", target, ")"),
          [&target](const std::string& value) { target = parse_count(value); }};
}

}  // namespace volfilt::cli
