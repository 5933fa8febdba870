#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Each function returns one JSON value as text, and a container takes such texts.
namespace volfilt::cli::json {

inline constexpr const char* kNull = "null";

/// Bytes that are not UTF-8 become U+FFFD.
std::string string(std::string_view text);

/// With the digits that read back to the same double. NaN and infinity become null.
std::string number(double value);

std::string array(const std::vector<std::string>& values);

/// With a line for each member.
std::string object(const std::vector<std::pair<std::string_view, std::string>>& members);

}  // namespace volfilt::cli::json
