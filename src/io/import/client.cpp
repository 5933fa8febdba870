#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <system_error>

#include "io/import/protocol.h"
#include "io/strings.h"
#include "volfilt/error.h"

namespace volfilt::io::import {
namespace {

/// Beside the running program, as in a build, an installation and an archive. Python's
/// interpreter lies elsewhere, and finds it on the PATH.
std::string find_program() {
  std::array<char, PATH_MAX> self{};
  const bool known = ::readlink("/proc/self/exe", self.data(), self.size() - 1) > 0;
  const std::string path = folder_of(self.data()) + kProgram;
  return known && file_exists(path) ? path : kProgram;
}

[[noreturn]] void fail_to_start(int code) {
  if (code == ENOENT) {
    throw Error(std::string("reading DICOM needs ") + kProgram +
                " beside this program or on the PATH; it is built with the command line, where ITK "
                "is installed");
  }
  throw Error(std::string("cannot start ") + kProgram + ": " +
              std::generic_category().message(code));
}

/// The running program, as a source of voxels.
class Importer final : public ByteSource {
 public:
  Importer(std::string path, std::string series) {
    std::string program = find_program();
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start(errno);
    pipe_ = ends[0];
    ::fcntl(pipe_, F_SETPIPE_SZ, 1 << 20);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], kPipeDescriptor);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    }
    const std::array<char*, 4> arguments = {program.data(), path.data(), series.data(), nullptr};
    const int code =
        posix_spawnp(&id_, program.c_str(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    if (code == 0) return;
    ::close(pipe_);
    fail_to_start(code);
  }

  ~Importer() override {
    ::close(pipe_);
    ::kill(id_, SIGKILL);
    while (::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  void describe(StoredVolume& volume) {
    VolumeInfo& info = volume.info;
    for (Message kind = next(); kind != Message::Header; kind = next()) {
      (kind == Message::File ? info.files : volume.warnings).push_back(text());
    }
    Header header{};
    receive(&header, sizeof(header));
    info.size = header.size;
    info.frames = header.frames;
    info.dimensions = header.dimensions;
    info.stored_type = header.stored_type;
    info.affine = header.affine;
    info.oriented = header.oriented;
    info.frame_interval = header.frame_interval;
    info.first_frame_time = header.first_frame_time;
    info.holds_labels = header.holds_labels;
    info.scales_to_whole = header.scales_to_whole;
    volume.scaling = header.scaling;
    voxel_bytes_left_ = stored_bytes(info);
  }

  std::int64_t read_up_to(void* buffer, std::int64_t count) override {
    count = std::min(count, voxel_bytes_left_);
    for (std::int64_t done = 0; done < count;) {
      if (unread_ == 0 && next() != Message::Voxels) fail();
      const std::int64_t part = std::min(count - done, unread_);
      receive(static_cast<char*>(buffer) + done, part);
      done += part;
    }
    voxel_bytes_left_ -= count;
    return count;
  }

  std::int64_t most_left() const override { return voxel_bytes_left_; }

  void finish() override {
    if (next() != Message::Done) fail();
  }

 private:
  [[noreturn]] void fail() const {
    if (parsing_.empty()) throw Error(std::string(kProgram) + " did not start; build it again");
    throw Error("truncated or corrupt: the reader gave up on " + parsing_);
  }

  void receive(void* buffer, std::int64_t count) {
    for (std::int64_t done = 0; done < count;) {
      const auto got = ::read(pipe_, static_cast<char*>(buffer) + done, count - done);
      if (got < 0 && errno == EINTR) continue;
      if (got <= 0) fail();
      done += got;
    }
    unread_ -= count;
  }

  std::string text() {
    std::string result(unread_, '\0');
    receive(result.data(), unread_);
    return result;
  }

  Message next() {
    while (true) {
      Envelope envelope{};
      receive(&envelope, sizeof(envelope));
      unread_ = envelope.bytes;
      if (envelope.kind == Message::Failure) throw Error(text());
      if (envelope.kind != Message::Parsing) return envelope.kind;
      parsing_ = text();
    }
  }

  int pipe_ = -1;
  pid_t id_ = 0;
  std::string parsing_;
  std::int64_t unread_ = 0;  ///< Of the current message.
  std::int64_t voxel_bytes_left_ = 0;
};

}  // namespace

StoredVolume open_dicom(const std::string& path, const std::string& series) {
  auto importer = std::make_unique<Importer>(path, series);
  StoredVolume volume;
  volume.info.format = "DICOM";
  importer->describe(volume);
  volume.voxels = std::move(importer);
  return volume;
}

}  // namespace volfilt::io::import
