#include <malloc.h>
#include <sys/resource.h>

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

/// glibc reserves 64 MiB of addresses for each thread's heap, which soon fills a `ulimit -v`.
void share_one_heap_if_capped() {
#ifdef M_ARENA_MAX
  rlimit limit{};
  if (::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    ::mallopt(M_ARENA_MAX, 1);
  }
#endif
}

int fail(ExitStatus status, const std::string& message) {
  print_message("error: " + message);
  return status;
}

}  // namespace
}  // namespace volfilt::cli

int main(int argc, char** argv) {
  using namespace volfilt::cli;
  share_one_heap_if_capped();
  try {
    dispatch(Arguments(argv + 1, argv + argc));
    return Done;
  } catch (const volfilt::InvalidArgument& error) {
    return fail(WrongUsage, error.what());
  } catch (const std::exception& error) {
    return fail(Failed, cause_of(error));
  }
}
