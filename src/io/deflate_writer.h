#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "io/compression.h"
#include "io/output_file.h"
#include "volfilt/voxel_type.h"

namespace volfilt::io {

/// Compresses on all cores into a single gzip member or zlib stream, which every reader opens. The
/// bytes do not depend on the number of threads.
class DeflateWriter {
 public:
  enum class Wrapper { Gzip, Zlib };

  DeflateWriter(OutputFile& file, Wrapper wrapper, Compression compression, VoxelType type);
  ~DeflateWriter();

  void write(const void* data, std::int64_t count);

  /// Writes the checksum. Nothing may follow.
  void finish();

 private:
  class Block;

  OutputFile& file_;
  bool gzip_;
  Compression compression_;
  bool integers_;
  std::vector<std::unique_ptr<Block>> blocks_;  ///< A ring, with a place for each block in flight.
  std::uint32_t checksum_;
  std::uint32_t length_ = 0;  ///< Modulo 2^32, as gzip stores it.
};

}  // namespace volfilt::io
