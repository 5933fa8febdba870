#include "support/program.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <system_error>
#include <utility>

namespace volfilt::test {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() : root_(fs::temp_directory_path() / "volfilt-test-XXXXXX") {
  if (::mkdtemp(root_.data()) == nullptr) throw std::system_error(errno, std::generic_category());
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string TemporaryFolder::write(const std::string& name, const std::string& bytes) const {
  fs::create_directories(fs::path(path(name)).parent_path());
  fs::remove(path(name));  // Rewriting a file in place makes ext4 wait for the disk.
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

std::string TemporaryFolder::read(const std::string& name) const {
  std::string bytes(fs::file_size(path(name)), '\0');
  std::ifstream(path(name), std::ios::binary)
      .read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

std::vector<std::string> TemporaryFolder::names() const {
  std::vector<std::string> result;
  for (const auto& entry : fs::directory_iterator(root_)) result.push_back(entry.path().filename());
  std::sort(result.begin(), result.end());
  return result;
}

Program::Program(const TemporaryFolder& folder, const std::string& arguments,
                 std::int64_t max_file_bytes) {
  std::istringstream stream(arguments);
  std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
  words.insert(words.begin(), fs::read_symlink("/proc/self/exe").replace_filename("volfilt"));
  std::vector<char*> argv(words.size() + 1);
  std::transform(words.begin(), words.end(), argv.begin(), [](auto& word) { return word.data(); });
  const std::string where = folder.path();
  const std::string out = streams_.write("out", "");
  const std::string err = streams_.write("err", "");

  id_ = ::fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category());
  if (id_ > 0) return;

  // The test has threads, so the child must not allocate.
  ::dup2(::open(out.c_str(), O_WRONLY), STDOUT_FILENO);
  ::dup2(::open(err.c_str(), O_WRONLY), STDERR_FILENO);
  std::signal(SIGINT, SIG_DFL);  // A shell ignores it for a job in the background.
  const rlimit limit{static_cast<rlim_t>(max_file_bytes), static_cast<rlim_t>(max_file_bytes)};
  if (max_file_bytes > 0) ::setrlimit(RLIMIT_FSIZE, &limit);
  if (::chdir(where.c_str()) == 0) ::execv(argv[0], argv.data());
  ::_exit(127);
}

Program::~Program() {
  if (id_ == 0) return;
  send(SIGKILL);
  ::waitpid(id_, nullptr, 0);
}

void Program::send(int signal) const {
  if (id_ > 0) ::kill(id_, signal);
}

Outcome Program::wait() {
  int status = 0;
  if (id_ == 0 || ::waitpid(std::exchange(id_, 0), &status, 0) < 0) {
    throw std::system_error(ECHILD, std::generic_category());
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), streams_.read("out"),
          streams_.read("err")};
}

}  // namespace volfilt::test
