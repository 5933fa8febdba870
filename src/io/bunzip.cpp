#include <bzlib.h>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "io/byte_source.h"
#include "volfilt/error.h"

namespace volfilt::io {
namespace {

constexpr std::int64_t kMaxRatio = 1 << 21;  // A block of 46 MB takes over 22 bytes.

class BunzipSource final : public ByteSource {
 public:
  explicit BunzipSource(std::unique_ptr<FileSource> file)
      : file_(std::move(file)),
        most_left_(std::min(file_->most_left(), std::int64_t{1} << 40) * kMaxRatio) {}

  ~BunzipSource() override { BZ2_bzDecompressEnd(&stream_); }

  std::int64_t read_up_to(void* buffer, std::int64_t count) override {
    std::int64_t done = 0;
    while (done < count) {
      if (stream_.avail_in == 0) {
        stream_.next_in = input_.data();
        stream_.avail_in =
            file_->read_up_to(input_.data(), static_cast<std::int64_t>(input_.size()));
      }
      if (!in_stream_ && (stream_.avail_in == 0 || (done_streams_ && *stream_.next_in != 'B')))
        break;
      done += decompress_some(static_cast<char*>(buffer) + done, count - done);
    }
    most_left_ -= done;
    return done;
  }

  std::int64_t most_left() const override { return most_left_; }
  void finish() override { refuse_surplus(); }

 private:
  std::int64_t decompress_some(char* output, std::int64_t count) {
    if (!std::exchange(in_stream_, true) && BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK)
      throw std::bad_alloc();
    const bool had_input = stream_.avail_in > 0;
    stream_.next_out = output;
    stream_.avail_out = std::min(count, kMaxBytesPerCall);
    const int status = BZ2_bzDecompress(&stream_);
    const std::int64_t made = stream_.next_out - output;
    if (status == BZ_STREAM_END) {
      BZ2_bzDecompressEnd(&stream_);
      in_stream_ = false;
      done_streams_ = true;
    } else if (status != BZ_OK) {
      throw Error("corrupt: the bzip2 data are invalid; copy or download it again");
    } else if (made == 0 && !had_input) {
      throw Error("truncated: the compressed data stop short; copy or download it again");
    }
    return made;
  }

  std::unique_ptr<FileSource> file_;
  std::int64_t most_left_;
  std::vector<char> input_ = std::vector<char>(1 << 16);
  bz_stream stream_{};
  bool in_stream_ = false;
  bool done_streams_ = false;  ///< After one, what starts no other is padding.
};

}  // namespace

std::unique_ptr<ByteSource> bunzipped(std::unique_ptr<FileSource> file) {
  return std::make_unique<BunzipSource>(std::move(file));
}

}  // namespace volfilt::io
