#include "cli/options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <utility>

#include "volfilt/detail/catalogue.h"
#include "volfilt/detail/strings.h"
#include "volfilt/error.h"

namespace volfilt::cli {

Option flag(std::string name, std::string help, bool& target) {
  return {std::move(name), "", std::move(help), [&target](const std::string&) { target = true; }};
}

const Option* find_option(const Options& options, const std::string& word) {
  for (const Option& option : options) {
    if (word == option.name || (!word.empty() && word == option.short_name)) return &option;
  }
  return nullptr;
}

Arguments parse_options(const Options& options, const Arguments& arguments) {
  CLI::App app;
  app.allow_extras();
  app.set_help_flag();
  for (const Option& option : options) {
    const std::string names = option.name + "," + option.short_name;
    if (option.takes_value()) {
      app.add_option(names)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    } else {
      app.add_flag(names);
    }
  }
  try {
    app.parse(Arguments(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    throw InvalidArgument(error.what());
  }

  for (const Option& option : options) {
    const Arguments& values = app.get_option(option.name)->results();
    if (values.empty()) continue;
    if (option.takes_value() && !option.repeats && values.size() > 1) {
      throw InvalidArgument(option.name + " is given more than once; keep one");
    }
    try {
      for (const std::string& value : values) option.set(value);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(option.name + ": " + error.what());
    }
  }
  return app.remaining();
}

std::string wrapped(const std::string& text, std::size_t indent) {
  constexpr std::size_t kWidth = 80;
  const std::string words = detail::spelt(text, detail::Spelling::CommandLine);
  std::string lines;
  std::size_t column = indent;
  for (const std::string_view word : detail::words_of(words)) {
    if (!lines.empty() && column + 1 + word.size() > kWidth) {
      lines += "\n" + std::string(column = indent, ' ');
    } else if (!lines.empty()) {
      lines += ' ';
      ++column;
    }
    lines += word;
    column += word.size();
  }
  return lines;
}

std::string help_row(const std::string& name, const std::string& text) {
  constexpr std::size_t kColumn = 22;
  std::string row = "  " + name;
  row += row.size() + 2 <= kColumn ? std::string(kColumn - row.size(), ' ')
                                   : "\n" + std::string(kColumn, ' ');
  return row + wrapped(text, kColumn) + "\n";
}

std::string help_rows(const Options& options) {
  std::string rows;
  for (const Option& option : options) {
    const std::string prefix = option.short_name.empty() ? "" : option.short_name + ", ";
    rows += help_row(prefix + option.name + " " + option.placeholder, option.help);
  }
  return rows;
}

}  // namespace volfilt::cli
