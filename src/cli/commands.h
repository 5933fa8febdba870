#pragma once

#include "cli/command_line.h"

namespace volfilt::cli {

void filter(FilterCommand command);

/// Prints a file's header and the range of its values. It reads every voxel, so damage shows.
void print_info(const Arguments& arguments);

/// Whether a whole command line is that of `stats`, and not one that filters an input of that name.
bool asks_for_stats(const Arguments& arguments);
std::string stats_help();
void print_stats(const Arguments& arguments);

void print_devices();

}  // namespace volfilt::cli
