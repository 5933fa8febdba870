#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "io/byte_source.h"
#include "volfilt/error.h"

namespace volfilt::io {
namespace {

constexpr std::int64_t kMaxDeflateRatio = 1032;  // A match of 258 bytes costs at least 2 bits.
constexpr std::int64_t kInputBytes = 1 << 18;

class InflateSource final : public ByteSource {
 public:
  InflateSource(std::unique_ptr<FileSource> file, Surplus surplus, bool is_bare)
      : file_(std::move(file)),
        surplus_(surplus),
        gzip_(!is_bare && file_->at_gzip_magic()),
        most_left_(file_->most_left() * kMaxDeflateRatio),
        input_(kInputBytes) {
    isal_inflate_init(&state_);
    state_.crc_flag = is_bare ? ISAL_DEFLATE : gzip_ ? ISAL_GZIP : ISAL_ZLIB;
    state_.next_in = input_.data();
  }

  std::int64_t read_up_to(void* buffer, std::int64_t count) override {
    std::int64_t done = 0;
    while (done < count && (!member_ended() || start_next_member())) {
      done += inflate_some(static_cast<std::uint8_t*>(buffer) + done, count - done);
    }
    most_left_ -= done;
    return done;
  }

  std::int64_t most_left() const override { return most_left_; }

  // The checksum comes last, after whatever follows the voxels.
  void finish() override {
    if (surplus_ == Surplus::Refuse) refuse_surplus();
    std::array<std::uint8_t, 1 << 14> unused;
    while (!member_ended()) inflate_some(unused.data(), unused.size());
  }

 private:
  bool member_ended() const { return state_.block_state == ISAL_BLOCK_FINISH; }

  void top_up_input() {
    if (state_.avail_in >= kInputBytes / 2) return;
    std::memmove(input_.data(), state_.next_in, state_.avail_in);
    state_.next_in = input_.data();
    state_.avail_in +=
        file_->read_up_to(input_.data() + state_.avail_in, kInputBytes - state_.avail_in);
  }

  bool start_next_member() {
    // ISA-L 2.30 misreads a gzip header that arrives in two pieces.
    top_up_input();
    if (!gzip_ || state_.avail_in < 2 || state_.next_in[0] != 0x1f || state_.next_in[1] != 0x8b) {
      return false;
    }
    isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP;
    return true;
  }

  std::int64_t inflate_some(std::uint8_t* output, std::int64_t count) {
    if (state_.avail_in == 0) top_up_input();
    const std::uint32_t input_before = state_.avail_in;
    state_.next_out = output;
    state_.avail_out = std::min(count, kMaxBytesPerCall);
    const int status = isal_inflate(&state_);
    if (status == ISAL_INCORRECT_CHECKSUM) {
      throw Error("corrupt: the data do not match their checksum; copy or download it again");
    }
    if (status != ISAL_DECOMP_OK) {
      throw Error("corrupt: the compressed data are invalid; copy or download it again");
    }
    const std::int64_t made = state_.next_out - output;
    if (made == 0 && state_.avail_in == input_before && !member_ended()) {
      throw Error("truncated: the compressed data stop short; copy or download it again");
    }
    return made;
  }

  std::unique_ptr<FileSource> file_;
  Surplus surplus_;
  bool gzip_;
  std::int64_t most_left_;
  std::vector<std::uint8_t> input_;
  inflate_state state_{};
};

}  // namespace

std::unique_ptr<ByteSource> inflated(std::unique_ptr<FileSource> file, Surplus surplus) {
  return std::make_unique<InflateSource>(std::move(file), surplus, false);
}

std::unique_ptr<ByteSource> inflated_bare(std::unique_ptr<FileSource> file) {
  return std::make_unique<InflateSource>(std::move(file), Surplus::Ignore, true);
}

}  // namespace volfilt::io
