#pragma once

#include <string>

// The name of an output, in which {dir} and {name} stand for parts of the input's path.
namespace volfilt::cli {

/// With `part` in place of each {part}.
std::string for_part(std::string pattern, const std::string& part);

/// Throws `InvalidArgument` for a brace that does not open a known placeholder.
bool has_placeholder(const std::string& pattern);

/// {dir} is the folder that holds `input`. {name} is a file's name without its extension and any
/// .gz, or the whole name of a folder.
std::string expand_pattern(const std::string& pattern, const std::string& input);

}  // namespace volfilt::cli
