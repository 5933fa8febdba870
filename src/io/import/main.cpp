#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <new>
#include <string_view>

#include "io/import/protocol.h"
#include "io/import/readers.h"
#include "io/strings.h"

namespace volfilt::io::import {
namespace {

void write_all(const void* data, std::int64_t count) {
  for (std::int64_t done = 0; done < count;) {
    const auto written =
        ::write(kPipeDescriptor, static_cast<const char*>(data) + done, count - done);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) ::_exit(1);  // The caller has gone.
    done += written;
  }
}

void send(Message kind, const void* data, std::int64_t bytes) {
  const Envelope envelope{kind, bytes};
  write_all(&envelope, sizeof(envelope));
  write_all(data, bytes);
}

void send(Message kind, std::string_view text) {
  send(kind, text.data(), static_cast<std::int64_t>(text.size()));
}

void send(const StoredVolume& volume) {
  const VolumeInfo& info = volume.info;
  for (const std::string& file : info.files) send(Message::File, file);
  for (const std::string& warning : volume.warnings) send(Message::Warning, warning);
  const Header header{
      info.size,         info.frames,          info.dimensions,     info.stored_type,
      info.affine,       info.oriented,        info.frame_interval, info.first_frame_time,
      info.holds_labels, info.scales_to_whole, volume.scaling};
  send(Message::Header, &header, sizeof(header));

  constexpr std::int64_t kChunk = 1 << 18;
  std::vector<char> chunk(kChunk);
  for (std::int64_t left = stored_bytes(info); left > 0; left -= kChunk) {
    const std::int64_t part = std::min(left, kChunk);
    volume.voxels->read(chunk.data(), part);
    send(Message::Voxels, chunk.data(), part);
  }
  volume.voxels->finish();
  send(Message::Done, "");
}

}  // namespace

void announce(const std::string& path) {
  send(Message::Parsing, name_of(path));
}

}  // namespace volfilt::io::import

int main(int argc, char** argv) {
  using namespace volfilt::io::import;
  if (argc != 3) {
    std::fputs("volfilt runs this program to read DICOM. See volfilt --help.\n", stderr);
    return 2;
  }
  // A core file would hold the patient's details.
  const rlimit none{0, 0};
  ::setrlimit(RLIMIT_CORE, &none);
  try {
    announce(argv[1]);
    send(read_dicom(argv[1], argv[2]));
    return 0;
  } catch (const std::bad_alloc&) {
    send(Message::Failure, "out of memory");
  } catch (const std::exception& error) {
    send(Message::Failure, error.what());
  }
  return 1;
}
