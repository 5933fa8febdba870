#pragma once

#include "cli/command_line.h"

namespace volfilt::cli {

void filter(FilterCommand command);

/// Prints a file's header and the range of its values. It reads every voxel, so damage shows.
void print_info(const Arguments& arguments);

/// In quotes. A byte that is not UTF-8 becomes U+FFFD.
std::string as_json_string(const std::string& bytes);

/// Whether a whole command line is that of `stats`, and not one that filters an input of that name.
bool asks_for_stats(const Arguments& arguments);
std::string stats_help();
void print_stats(const Arguments& arguments);

void print_devices();

}  // namespace volfilt::cli
