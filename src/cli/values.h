#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "cli/options.h"
#include "volfilt/recipes.h"

// The kinds of value that steps share. Each parser throws `InvalidArgument`.
namespace volfilt::cli {

/// Finite numbers between commas: `-1,0,1`.
std::vector<double> parse_numbers(const std::string& value);

using Lengths = std::array<recipes::Length, 3>;

/// One length of 0 or more for all axes, or three: `2`, `1.5vox`, `1,1,0`, `3mm,3mm,1vox`. A number
/// without a suffix is in `unit`.
Lengths parse_lengths(const std::string& value, recipes::Length::Unit unit);

/// Lengths above 0 between commas, in mm: `1,2,4`, `0.5mm`.
std::vector<double> parse_scales(const std::string& value);

enum class Sign { Any, NotNegative, Positive };

/// One finite number.
double parse_number(const std::string& value, Sign sign);

/// A whole number of 1 or more.
int parse_count(const std::string& value);

/// Bytes, from a number and a binary unit: `512M`, `1.5GiB`.
std::int64_t parse_size(const std::string& value);

/// Such as "1 x 1 x 2.5 mm".
std::string spacing_text(const Spacing& spacing);

/// Lengths in mm unless they say otherwise. `target` is `Lengths`, or an optional one.
template <class Target>
Option width_option(std::string name, std::string help, Target& target) {
  return {std::move(name), "LENGTH", std::move(help), [&target](const std::string& value) {
            target = parse_lengths(value, recipes::Length::Unit::Millimetres);
          }};
}

Option boundary_option(Boundary& target);
Option radius_option(recipes::Radius& target);

// The help of these states the value that `target` has now as the default.
Option number_option(std::string name, const std::string& help, Sign sign, double& target);
Option iterations_option(std::int64_t& target);

}  // namespace volfilt::cli
