#pragma once

#include <optional>
#include <string>

#include "io/deflate_writer.h"
#include "io/formats.h"
#include "io/output_file.h"

namespace volfilt::io {

/// The file beside a header that holds its voxels.
struct DataFile {
  std::string path;
  std::string other;  ///< Its path under the other compression, which an earlier header may name.
  bool (*is_named_by)(const std::string& header_path, const std::string& data_path);

  /// None if a header of this name holds its voxels itself.
  static std::optional<DataFile> beside(const std::string& header, Compression compression,
                                        decltype(is_named_by) is_named_by);
};

/// A header of text, with voxels that follow it or have a file of their own.
class HeaderSink : public VolumeSink {
 public:
  /// Refuses a data file that would replace anything but that of an earlier header of this name.
  HeaderSink(const std::string& path, const std::string& header,
             const std::optional<DataFile>& data, const VolumeInfo& info, Compression compression,
             DeflateWriter::Wrapper wrapper);

  void write(const void* voxels, std::int64_t bytes) final;
  void commit() final;

 private:
  /// The header again, as long as it was, if it must say how many bytes the voxels took.
  virtual std::string header_for(std::int64_t /*compressed_bytes*/) const { return {}; }

  OutputFile& voxel_file() { return data_ ? *data_ : header_; }

  OutputFile header_;
  std::optional<OutputFile> data_;
  std::int64_t voxels_start_ = 0;
  std::optional<DeflateWriter> deflater_;
};

/// The axes of space and time that such a header declares. With two it has no room for a slice's
/// tilt or height, so such a slice gets three.
int dimensions_in_header(const VolumeInfo& info);

}  // namespace volfilt::io
