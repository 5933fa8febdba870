#include "io/byte_source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "volfilt/error.h"

namespace volfilt::io {
namespace {

std::string last_error() {
  return std::generic_category().message(errno);
}

}  // namespace

void ByteSource::read(void* buffer, std::int64_t count) {
  if (read_up_to(buffer, count) < count) {
    throw Error("truncated: it holds less than the header says; copy or download it again");
  }
}

void ByteSource::skip(std::int64_t count) {
  require(count);
  std::array<char, 1 << 14> unused;
  while (count > 0) {
    const auto part = std::min<std::int64_t>(count, unused.size());
    read(unused.data(), part);
    count -= part;
  }
}

std::int64_t ByteSource::drain() {
  std::array<char, 1 << 14> unused;
  std::int64_t count = 0;
  while (const std::int64_t part = read_up_to(unused.data(), unused.size())) count += part;
  return count;
}

void ByteSource::refuse_surplus() {
  char next = 0;
  if (read_up_to(&next, 1) > 0)
    throw Error("it holds more data than its header calls for; check the size and the type");
}

void ByteSource::require(std::int64_t count) const {
  if (count <= most_left()) return;
  throw Error("truncated: the header calls for " + std::to_string(count) + " bytes, and at most " +
              std::to_string(most_left()) + " are there; copy or download it again");
}

// Without O_NONBLOCK, opening a pipe would wait for its writer.
FileSource::FileSource(const std::string& path)
    : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) throw Error("cannot be opened: " + last_error());
  struct stat status {};
  const bool regular = ::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
  size_ = status.st_size;
  if (regular && size_ > 0) return;
  ::close(descriptor_);
  throw Error(regular ? "the file is empty" : "not a regular file");
}

FileSource::~FileSource() {
  ::close(descriptor_);
}

std::int64_t FileSource::read_up_to(void* buffer, std::int64_t count) {
  std::int64_t done = 0;
  while (done < count) {
    const auto got =
        ::pread(descriptor_, static_cast<char*>(buffer) + done, count - done, position_);
    if (got == 0) break;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw Error("cannot be read: " + last_error());
    done += got;
    position_ += got;
  }
  return done;
}

void FileSource::seek(std::int64_t position) {
  require(position - position_);
  position_ = position;
}

bool FileSource::at_gzip_magic() {
  std::array<unsigned char, 2> magic{};
  const std::int64_t got = read_up_to(magic.data(), magic.size());
  position_ -= got;
  return magic[0] == 0x1f && magic[1] == 0x8b;
}

bool file_exists(const std::string& path) {
  return ::access(path.c_str(), F_OK) == 0;
}

}  // namespace volfilt::io
