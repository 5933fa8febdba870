#pragma once

#include <algorithm>
#include <cstdio>
#include <string>

namespace volfilt::cli {

/// Prints one line on stderr, whatever control characters a file's name or header put in `text`.
inline void print_message(std::string text) {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  std::replace_if(text.begin(), text.end(), is_control, '?');
  std::fprintf(stderr, "volfilt: %s\n", text.c_str());
}

inline void print_warning(const std::string& text) {
  print_message("warning: " + text);
}

/// Prints a line of a two-column table on stdout.
inline void print_row(const std::string& label, const std::string& text) {
  std::printf("%-13s%s\n", label.c_str(), text.c_str());
}

}  // namespace volfilt::cli
