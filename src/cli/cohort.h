#pragma once

#include <functional>
#include <optional>

#include "cli/plan.h"

// The files that each input of a batch has of its own, such as its mask, are checked before any
// work.
namespace volfilt::cli {

/// Unset if the input cannot be opened. That fault is left for its turn, where it stops no other.
std::optional<io::VolumeInfo> header_of(const std::string& input, const std::string& series);

/// A line that names the input once.
void print_error_of(const std::string& input, const Error& error);

/// Checks each input that exists, reports all that fail, and then throws.
void check_each(const Arguments& inputs, const std::function<void(const std::string&)>& check);

/// Reads the steps' files for each input, and tries them on its grid. It keeps none.
void check_own_files(const FilterCommand& command, const std::vector<Paths>& batch);

}  // namespace volfilt::cli
