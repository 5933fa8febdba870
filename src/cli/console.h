#pragma once

#include <cstdio>
#include <exception>
#include <string>

// All that goes to stderr comes through here, from any thread.
namespace volfilt::cli {

/// Prints one line on stderr, whatever control characters a file's name or header put in `text`.
void print_message(std::string text);

/// With a question mark for each control character.
std::string printable(std::string text);

inline void print_warning(const std::string& text) {
  print_message("warning: " + text);
}

/// What to tell the user of an exception.
std::string cause_of(const std::exception& error);

/// Shows a line on the terminal until the next status or message replaces it. Empty clears it.
void show_status(const std::string& line);

/// Prints a line of a two-column table on stdout.
inline void print_row(const std::string& label, const std::string& text) {
  std::printf("%-13s%s\n", label.c_str(), text.c_str());
}

}  // namespace volfilt::cli
