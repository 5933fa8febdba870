#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "cli/command_line.h"
#include "cli/console.h"
#include "io/strings.h"

namespace volfilt::cli {

/// The messages about one input. It says each thing once, however many frames give cause. In a
/// batch each line names the input and waits for `flush`, so that files do not interleave.
class Log {
 public:
  Log(const FilterCommand& command, const std::string& input)
      : command_(command), subject_(command.is_batch() ? input + ": " : "") {}

  void error(const std::string& text) { add("error: ", text); }
  void warn(const std::string& text) {
    if (!command_.quiet) add("warning: ", text);
  }
  void note(const std::string& text) {
    if (command_.verbose) add("", text);
  }

  void flush() {
    const std::lock_guard lock(mutex_);
    while (printed_ < lines_.size()) print_message(lines_[printed_++]);
  }

 private:
  void add(const std::string& kind, const std::string& text) {
    std::string line = kind + (io::starts_with(text, subject_) ? "" : subject_) + text;
    {
      const std::lock_guard lock(mutex_);
      if (std::find(lines_.begin(), lines_.end(), line) != lines_.end()) return;
      lines_.push_back(std::move(line));
    }
    if (!command_.is_batch()) flush();
  }

  const FilterCommand& command_;
  std::string subject_;
  std::mutex mutex_;
  std::vector<std::string> lines_;
  std::size_t printed_ = 0;
};

}  // namespace volfilt::cli
