#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/compression.h"
#include "io/volume_info.h"
#include "volfilt/error.h"
#include "volfilt/operations/warp.h"
#include "volfilt/view.h"

/// Volume files of every format, read and written one frame at a time. Readers and writers of
/// different files may work on different threads.
///
///     VolumeReader reader("bold.nii.gz");
///     VolumeWriter writer("bold.mha", reader.info());
///     for (std::int64_t t = 0; t < reader.info().frames; ++t) writer.write(reader.read());
///     writer.commit();
namespace volfilt::io {

/// A file that cannot be read or written. The message starts with its path.
class FileError : public Error {
 public:
  FileError(const std::string& path, const std::string& cause) : Error(path + ": " + cause) {}
};

/// Does `work`, whose errors give a bare cause, and puts the path before that.
template <class Work>
auto naming_file(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw FileError(path, error.what());
  }
}

struct StoredVolume;
class VolumeSink;

class VolumeReader {
 public:
  /// Reads the header, and refuses one that claims more than the file can hold.
  /// `series` picks one of a DICOM folder, by number or description.
  explicit VolumeReader(std::string path, const std::string& series = {});
  ~VolumeReader();

  const VolumeInfo& info() const;

  /// What was odd about the file but left no doubt how to read it. One line each.
  const std::vector<std::string>& warnings() const;

  /// Whether the header scales the stored values.
  bool is_scaled() const;

  /// Has scaled voxels read as precisely as arithmetic towards a `result` of this type needs.
  void scale_for(VoxelType result);

  /// The next frame, valid until the next call. Reading the last one verifies the file's checksum.
  ConstView read();

  /// As `read`, but into the caller's memory, which holds a packed frame of `info().type`.
  void read_into(void* frame);

 private:
  std::string path_;
  std::unique_ptr<StoredVolume> stored_;
  std::shared_ptr<void> frame_;
  std::int64_t frames_read_ = 0;
};

/// A whole file of displacements in mm, as ITK and ANTs write them.
struct DisplacementField {
  /// Refuses a file that does not have one component for each axis of space.
  explicit DisplacementField(const std::string& path);

  VolumeInfo info;
  VectorField vectors;
  bool ras_vectors = false;  ///< If not, they are in LPS coordinates.
  std::vector<std::string> warnings;
};

/// The header of a volume, a series or a displacement field. Adds what is odd to `warnings`.
VolumeInfo read_info(const std::string& path, std::vector<std::string>& warnings);

/// The type in which an input is written as it came. That of a CT is int16 if its values fit, which
/// takes reading it again.
VoxelType own_type(const VolumeInfo& info, const std::string& series);

/// Nothing appears at the path, and an earlier file there stays whole, until `commit`.
class VolumeWriter {
 public:
  /// The extension chooses the format. Fails at once if the path cannot be written. Unless
  /// `compression` says otherwise, .nii.gz and .nrrd are compressed at `Default`, and the others
  /// not at all. A .nii never is.
  VolumeWriter(std::string path, VolumeInfo info, std::optional<Compression> compression = {});
  ~VolumeWriter();

  /// What the format cannot say as the input did. One line each.
  const std::vector<std::string>& warnings() const;

  /// Appends a packed frame of the size and type that were declared.
  void write(const ConstView& frame);

  void commit();

 private:
  std::string path_;
  VolumeInfo info_;
  std::unique_ptr<VolumeSink> sink_;
  std::int64_t frames_written_ = 0;
};

/// Throws `InvalidArgument`, listing the extensions, if no writer takes this name.
void check_output_name(const std::string& path);

}  // namespace volfilt::io
