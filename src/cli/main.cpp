#include <cstdio>

#include "cli/commands.h"
#include "cli/console.h"
#include "volfilt/error.h"

namespace volfilt::cli {
namespace {

enum ExitStatus { Done, Failed, WrongUsage };

void dispatch(const Arguments& arguments) {
  const std::string first = arguments.empty() ? "" : arguments[0];
  if (const auto help = requested_help(arguments)) {
    std::fputs(help->c_str(), stdout);
  } else if (first == "--version") {
    std::puts("volfilt " VOLFILT_VERSION);
  } else if (first == "info") {
    print_info({arguments.begin() + 1, arguments.end()});
  } else if (first == "devices") {
    if (arguments.size() != 1) throw InvalidArgument("devices takes no arguments");
    print_devices();
  } else {
    filter(parse_filter_command(arguments));
  }
  if (std::fflush(stdout) != 0) throw Error("standard output cannot be written");
}

int fail(ExitStatus status, const std::string& message) {
  print_message("error: " + message);
  return status;
}

}  // namespace
}  // namespace volfilt::cli

int main(int argc, char** argv) {
  using namespace volfilt::cli;
  try {
    dispatch(Arguments(argv + 1, argv + argc));
    return Done;
  } catch (const volfilt::InvalidArgument& error) {
    return fail(WrongUsage, error.what());
  } catch (const std::exception& error) {
    return fail(Failed, cause_of(error));
  }
}
