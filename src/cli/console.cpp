#include "cli/console.h"

#include <algorithm>
#include <mutex>
#include <new>

#include "volfilt/detail/catalogue.h"

namespace volfilt::cli {
namespace {

/// Prints `text` in place of any status line.
void print(const std::string& text, bool is_status) {
  static std::mutex mutex;
  static bool status_shown = false;
  const std::lock_guard lock(mutex);
  std::fprintf(stderr, "%s%s", status_shown ? "\r\033[K" : "", text.c_str());
  status_shown = is_status;
}

}  // namespace

std::string printable(std::string text) {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  std::replace_if(text.begin(), text.end(), is_control, '?');
  return text;
}

void print_message(std::string text) {
  print(
      "volfilt: " + printable(detail::spelt(std::move(text), detail::Spelling::CommandLine)) + "\n",
      false);
}

std::string cause_of(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

void show_status(const std::string& line) {
  print(line, !line.empty());
}

}  // namespace volfilt::cli
