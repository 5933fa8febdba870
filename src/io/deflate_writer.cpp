#include "io/deflate_writer.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>

#include "volfilt/error.h"

namespace volfilt::io {
namespace {

constexpr std::int64_t kBlockBytes = 1 << 18;

// Deflate, no name and no time, written on Unix.
constexpr std::array<std::uint8_t, 10> kGzipHeader = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
constexpr std::array<std::uint8_t, 2> kZlibHeader = {0x78, 0x9c};
constexpr std::array<std::uint8_t, 2> kEmptyLastBlock = {0x03, 0x00};

}  // namespace

/// A piece of the input that is deflated alone. It ends on a byte, so pieces join end to end.
class DeflateWriter::Block {
 public:
  Block* assign(const std::uint8_t* input, std::int64_t count) {
    input_ = input;
    count_ = count;
    return this;
  }

  Block* deflate(Compression compression, bool integers) {
    switch (compression) {
      case Compression::None:
        with_zlib(Z_NO_COMPRESSION);
        break;
      case Compression::Fast:
        with_isal(1);
        break;
      case Compression::Default:
        with_isal(2);
        // Smooth integers abound in short repeats, which ISA-L misses at every level. That costs
        // up to a fifth, but only where they compress well.
        if (integers && output_bytes_ < count_ * 6 / 10) with_zlib(4);
        break;
      case Compression::Small:
        with_zlib(Z_DEFAULT_COMPRESSION);
        break;
    }
    return this;
  }

  void write_to(OutputFile& file) const { file.write(output_.data(), output_bytes_); }

 private:
  void with_isal(int level) {
    isal_deflate_stateless_init(&stream_);
    stream_.level = level;
    stream_.level_buf = scratch_.data();
    stream_.level_buf_size = scratch_.size();
    stream_.flush = FULL_FLUSH;
    stream_.next_in = const_cast<std::uint8_t*>(input_);
    stream_.avail_in = count_;
    stream_.next_out = output_.data();
    stream_.avail_out = output_.size();
    if (isal_deflate_stateless(&stream_) != COMP_OK) throw Error("compression failed");
    output_bytes_ = stream_.total_out;
  }

  void with_zlib(int level) {
    constexpr int kMemoryLevel = 8;  // zlib's default.
    z_stream stream{};
    if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, kMemoryLevel, Z_DEFAULT_STRATEGY) !=
        Z_OK) {
      throw std::bad_alloc();
    }
    stream.next_in = const_cast<std::uint8_t*>(input_);
    stream.avail_in = count_;
    stream.next_out = output_.data();
    stream.avail_out = output_.size();
    const bool whole = ::deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out > 0;
    output_bytes_ = static_cast<std::int64_t>(stream.total_out);
    deflateEnd(&stream);
    if (!whole) throw Error("compression failed");
  }

  const std::uint8_t* input_ = nullptr;
  std::int64_t count_ = 0;
  std::int64_t output_bytes_ = 0;
  isal_zstream stream_;
  alignas(64) std::array<std::uint8_t, ISAL_DEF_LVL2_DEFAULT> scratch_;
  std::array<std::uint8_t, kBlockBytes + 1024> output_;  // Noise grows by 5 bytes in 64 KiB.
};

DeflateWriter::DeflateWriter(OutputFile& file, Wrapper wrapper, Compression compression,
                             VoxelType type)
    : file_(file),
      gzip_(wrapper == Wrapper::Gzip),
      compression_(compression),
      integers_(is_integer(type)),
      blocks_(2 * tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism)),
      checksum_(gzip_ ? 0 : 1) {
  if (gzip_) {
    file_.write(kGzipHeader.data(), kGzipHeader.size());
  } else {
    file_.write(kZlibHeader.data(), kZlibHeader.size());
  }
}

DeflateWriter::~DeflateWriter() = default;

void DeflateWriter::write(const void* data, std::int64_t count) {
  std::int64_t done = 0;
  const auto cut = [&](tbb::flow_control& flow) -> Block* {
    if (done == count) {
      flow.stop();
      return nullptr;
    }
    std::unique_ptr<Block>& block = blocks_[done / kBlockBytes % blocks_.size()];
    if (!block) block = std::make_unique<Block>();
    const auto* input = static_cast<const std::uint8_t*>(data) + done;
    const std::int64_t part = std::min(kBlockBytes, count - done);
    checksum_ = (gzip_ ? crc32_gzip_refl : isal_adler32)(checksum_, input, part);
    length_ += part;
    done += part;
    return block->assign(input, part);
  };
  const auto deflate = [&](Block* block) { return block->deflate(compression_, integers_); };
  const auto store = [&](const Block* block) { block->write_to(file_); };

  using Mode = tbb::filter_mode;
  tbb::parallel_pipeline(blocks_.size(),
                         tbb::make_filter<void, Block*>(Mode::serial_in_order, cut) &
                             tbb::make_filter<Block*, Block*>(Mode::parallel, deflate) &
                             tbb::make_filter<Block*, void>(Mode::serial_in_order, store));
}

void DeflateWriter::finish() {
  const std::array<std::uint32_t, 2> trailer = {gzip_ ? checksum_ : __builtin_bswap32(checksum_),
                                                length_};
  file_.write(kEmptyLastBlock.data(), kEmptyLastBlock.size());
  file_.write(trailer.data(), gzip_ ? 8 : 4);
}

}  // namespace volfilt::io
