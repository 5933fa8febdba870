#pragma once

#include <functional>
#include <string>
#include <vector>

// A thin front for CLI11, which is too slow to compile for other files to include.
namespace volfilt::cli {

using Arguments = std::vector<std::string>;

/// One option. Wrong usage, here and in all of the command line, throws `InvalidArgument`.
struct Option {
  std::string name;         ///< Such as "--sigma".
  std::string placeholder;  ///< Stands for the value in the help. A flag has none.
  std::string help;
  std::function<void(const std::string& value)> set;  ///< Its errors get the name put before them.
  std::string short_name = {};
  bool repeats = false;

  bool takes_value() const { return !placeholder.empty(); }
};

using Options = std::vector<Option>;

Option flag(std::string name, std::string help, bool& target);

/// The option that `word` names, or null.
const Option* find_option(const Options& options, const std::string& word);

/// Sets the options that `arguments` give, and returns the other arguments.
Arguments parse_options(const Options& options, const Arguments& arguments);

/// Help, broken into lines that start at the column `indent`.
std::string wrapped(const std::string& text, std::size_t indent = 0);

/// A name, and its help beside it.
std::string help_row(const std::string& name, const std::string& text);
std::string help_rows(const Options& options);

}  // namespace volfilt::cli
