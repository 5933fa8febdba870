// The program as daemons and schedulers run it.

#include <sys/resource.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "cli/fixtures.h"
#include "volfilt/detail/text.h"

namespace volfilt::test {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;

class Process : public CommandLine {
 protected:
  /// Returns the exit status. `arguments` may hold redirections.
  int in_shell(const std::string& arguments) const {
    const std::string command =
        "cd '" + folder.path() + "' && '" + beside("volfilt") + "' " + arguments;
    const int status = std::system(command.c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  static std::string beside(const char* program) {
    return fs::read_symlink("/proc/self/exe").replace_filename(program);
  }

  void expect_closed_streams_to_change_nothing(const std::string& input) const {
    const std::string steps = " --verbose --device cpu --type uint8 separable --x 1000 ";
    ASSERT_EQ(in_shell(input + " -o right.nii" + steps + "2>messages"), 0);
    ASSERT_THAT(folder.read("messages"), ::testing::HasSubstr("warning"));
    for (const char* closed : {"2>&-", ">&- 2>&-", "<&- 2>&-", "<&- >&- 2>&-"}) {
      EXPECT_EQ(in_shell(detail::text(input, " -o out.nii", steps, closed)), 0) << closed;
      EXPECT_EQ(folder.read("out.nii"), folder.read("right.nii")) << closed;
    }
  }

  /// Sends the signals once the temporary file is there, and returns the exit status.
  int interrupted(std::initializer_list<int> signals) const {
    std::string steps;  // Seconds of work, of which the test sees only the start.
    for (int i = 0; i < 200; ++i) steps += " gaussian --sigma 300";
    Program program(folder, "in.nii -o out.nii --device cpu --threads 1" + steps);
    for (int waited = 0; folder.names().size() == 2 && waited < 30'000; ++waited) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    for (const int signal : signals) program.send(signal);
    return program.wait().status;
  }

  void make_large_input() const {
    save(folder.path("in.nii"), grid({100, 100, 100}), Numbers(1'000'000, 1));
  }
};

TEST_F(Process, NoMessageReachesTheOutputThroughAClosedStream) {
  expect_closed_streams_to_change_nothing("in.nii");
}

TEST_F(Process, TheImporterWorksWithClosedStreams) {
  if (!fs::exists(beside("volfilt-import"))) GTEST_SKIP() << "this build reads no NRRD";
  folder.write("in.nrrd",
               "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 1\nencoding: raw\n\nabcd");
  expect_closed_streams_to_change_nothing("in.nrrd");
}

TEST_F(Process, PrintingToAClosedStreamFails) {
  for (const std::string command : {"info in.nii", "--help", "--version"}) {
    EXPECT_EQ(in_shell(command + " >&- 2>messages"), 1);
    EXPECT_THAT(folder.read("messages"), ::testing::HasSubstr("standard output"));
  }
}

TEST_F(Process, NoSignalLeavesATemporaryFile) {
  make_large_input();
  const rlimit no_core_file{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  for (const int signal : {SIGHUP, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGVTALRM,
                           SIGPROF, SIGIO, SIGPWR, SIGRTMIN}) {
    const auto before = std::signal(signal, SIG_DFL);  // The test's own caller may ignore it.
    EXPECT_EQ(interrupted({signal}), 128 + signal);
    std::signal(signal, before);
    ASSERT_THAT(folder.names(), ElementsAre("in.nii", "out.nii")) << signal;
    EXPECT_EQ(folder.read("out.nii"), "earlier");
  }
}

TEST_F(Process, IgnoredAndHarmlessSignalsEndNothing) {
  make_large_input();
  const auto before = std::signal(SIGUSR1, SIG_IGN);
  // The lowest signal is taken first, so any other that counted would give the status.
  EXPECT_EQ(interrupted({SIGUSR1, SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGPWR}), 128 + SIGPWR);
  std::signal(SIGUSR1, before);
}

}  // namespace
}  // namespace volfilt::test
