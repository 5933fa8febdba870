#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <set>
#include <system_error>
#include <thread>
#include <utility>

#include "io/strings.h"
#include "volfilt/error.h"

namespace volfilt::io {
namespace {

struct TemporaryFiles {
  std::mutex mutex;
  std::set<std::string> paths;
};

// Never destroyed, because a signal may come while the process exits.
TemporaryFiles& temporary_files() {
  static auto* const files = new TemporaryFiles;
  return *files;
}

[[noreturn]] void fail_to_write() {
  throw Error("cannot be written: " + std::generic_category().message(errno));
}

void end_on_signal(sigset_t signals) {
  int received = 0;
  if (sigwait(&signals, &received) != 0) return;
  const std::lock_guard lock(temporary_files().mutex);
  for (const std::string& path : temporary_files().paths) ::unlink(path.c_str());
  // Dying of the signal itself tells a shell to stop its loop.
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(received);
}

/// What the caller ignores, as nohup does, stays ignored, and a profiler keeps its handler.
bool would_end_process(int signal) {
  for (const int harmless : {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH}) {
    if (signal == harmless) return false;
  }
  struct sigaction current {};
  return sigaction(signal, nullptr, &current) == 0 && current.sa_handler == SIG_DFL;
}

/// Only root may give a file away, but any user may give it one of their own groups.
void copy_access(const struct stat& from, int descriptor) {
  constexpr auto kSameOwner = static_cast<uid_t>(-1);
  ::fchmod(descriptor, from.st_mode & 0777);
  for (const uid_t owner : {from.st_uid, kSameOwner}) {
    if (::fchown(descriptor, owner, from.st_gid) == 0) return;
  }
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : path_(path) {
  struct stat earlier {};
  replaces_ = ::stat(path.c_str(), &earlier) == 0;
  if (!replaces_ && errno != ENOENT) fail_to_write();
  if (!replaces_ && ::lstat(path.c_str(), &earlier) == 0) {
    throw Error("a link to a file that does not exist; remove it, or name that file");
  }
  if (replaces_) {
    if (!S_ISREG(earlier.st_mode)) throw Error("not a regular file; choose another name");
    // A rename would ignore the file's write protection, and replace a link in place of its target.
    std::array<char, PATH_MAX> target{};
    if (::access(path.c_str(), W_OK) != 0 || ::realpath(path.c_str(), target.data()) == nullptr) {
      fail_to_write();
    }
    path_ = target.data();
  }

  const std::string stem = folder_of(path_) + ".volfilt-" + std::to_string(::getpid()) + "-";
  const std::lock_guard lock(temporary_files().mutex);
  for (int attempt = 0; descriptor_ < 0; ++attempt) {
    temporary_ = stem + std::to_string(attempt) + ".tmp";
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ >= 0 || errno == EEXIST) continue;
    if (errno == ENOENT) throw Error("its folder does not exist; create it first");
    fail_to_write();
  }
  temporary_files().paths.insert(temporary_);
  if (replaces_) copy_access(earlier, descriptor_);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (temporary_.empty()) return;
  const std::lock_guard lock(temporary_files().mutex);
  ::unlink(temporary_.c_str());
  temporary_files().paths.erase(temporary_);
}

void OutputFile::supersede(const std::string& path) {
  struct stat earlier {};
  if (::stat(path.c_str(), &earlier) != 0 || !S_ISREG(earlier.st_mode)) return;
  copy_access(earlier, descriptor_);
  replaces_ = true;
  if (::access(path.c_str(), W_OK) == 0) superseded_ = path;
}

void OutputFile::write(const void* data, std::int64_t count) {
  write_at(size_, data, count);
  size_ += count;
}

void OutputFile::overwrite(std::int64_t position, std::string_view text) {
  write_at(position, text.data(), static_cast<std::int64_t>(text.size()));
}

void OutputFile::write_at(std::int64_t position, const void* data, std::int64_t count) {
  for (std::int64_t done = 0; done < count;) {
    const auto written =
        ::pwrite(descriptor_, static_cast<const char*>(data) + done, count - done, position + done);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_to_write();
    done += written;
  }
}

void OutputFile::close() {
  // Waiting for the disk is slow, and pays only where a power cut could cost an earlier file.
  if (replaces_ && ::fdatasync(descriptor_) != 0 && errno != EINVAL) fail_to_write();
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_to_write();
}

void OutputFile::commit(std::initializer_list<OutputFile*> files) {
  for (OutputFile* file : files) file->close();
  const std::lock_guard lock(temporary_files().mutex);
  for (OutputFile* file : files) {
    if (::rename(file->temporary_.c_str(), file->path_.c_str()) != 0) fail_to_write();
    temporary_files().paths.erase(std::exchange(file->temporary_, {}));
  }
  for (const OutputFile* file : files) {
    if (!file->superseded_.empty()) ::unlink(file->superseded_.c_str());
  }
}

void remove_temporary_files_on_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  sigset_t signals;
  sigemptyset(&signals);
  for (int number = 1; number <= SIGRTMAX; ++number) {
    // Java blocks SIGQUIT for its children, so that they outlive a dump of its threads.
    const bool asks_to_end = number == SIGINT || number == SIGHUP || number == SIGTERM;
    const bool heard = asks_to_end || sigismember(&blocked, number) == 0;
    if (heard && would_end_process(number)) sigaddset(&signals, number);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(end_on_signal, signals).detach();
}

bool same_file(const std::string& a, const std::string& b) {
  struct stat first {};
  struct stat second {};
  return ::stat(a.c_str(), &first) == 0 && ::stat(b.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

}  // namespace volfilt::io
