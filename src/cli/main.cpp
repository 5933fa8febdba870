#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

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
  } else if (asks_for_stats(arguments)) {
    print_stats({arguments.begin() + 1, arguments.end()});
  } else if (first == "devices") {
    if (arguments.size() != 1) throw InvalidArgument("devices takes no arguments");
    print_devices();
  } else {
    filter(parse_filter_command(arguments));
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error("standard output cannot be written");
  }
}

/// The next file to be opened would take a closed stream's place, and get its messages. The
/// stand-in is read-only, so that printing to it still fails.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) >= 0 || ::open("/dev/null", O_RDONLY) == stream) continue;
    throw Error("a standard stream is closed, and /dev/null cannot be opened in its place");
  }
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
    occupy_closed_streams();
    dispatch(Arguments(argv + 1, argv + argc));
    return Done;
  } catch (const volfilt::UnfitData& error) {
    return fail(Failed, error.what());
  } catch (const volfilt::InvalidArgument& error) {
    return fail(WrongUsage, error.what());
  } catch (const std::exception& error) {
    return fail(Failed, cause_of(error));
  }
}
