#pragma once

#include <string>

// A file's name in which {dir}, {name} and {stem} stand for parts of an input's path.
namespace volfilt::cli {

/// With `part` in place of each {part}.
std::string for_part(const std::string& pattern, const std::string& part);

/// Of an output. Throws `InvalidArgument` for a brace that does not open a known placeholder.
bool has_placeholder(const std::string& pattern);

/// Of a file to read, whose name may hold any brace: it has a placeholder, and no file has that
/// name.
bool is_pattern(const std::string& name);

/// {dir} is the input's folder, or ".". {name} is its name less the extension, where .nii.gz counts
/// as one and a folder has none. {stem} is {name} up to its last underscore. Other braces stay.
std::string expand_pattern(const std::string& pattern, const std::string& input);

}  // namespace volfilt::cli
