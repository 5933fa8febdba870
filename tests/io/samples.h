#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string>
#include <vector>

#include "io/volume_info.h"

// Small files for tests. The builders of bytes share no code with the readers.
namespace volfilt::test {

/// A whole file, with the values of all its frames.
struct Loaded {
  io::VolumeInfo info;
  std::vector<double> values;
  std::vector<std::string> warnings;
};

Loaded load(const std::string& path);

/// Writes `values`, of all frames, as `info.type`.
void save(const std::string& path, const io::VolumeInfo& info, const std::vector<double>& values);

/// A float32 volume in RAS order.
io::VolumeInfo grid(Index3 size, const Spacing& spacing = {1, 1, 1}, std::int64_t frames = 1);

/// The 4x3x2 values of the sample volume. All differ, and every type holds them.
std::vector<double> sample_values();

template <class T>
std::string bytes_of(const std::vector<double>& values, bool big_endian = false) {
  std::string bytes(values.size() * sizeof(T), '\0');
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto value = static_cast<T>(values[i]);
    char* place = &bytes[i * sizeof(T)];
    std::memcpy(place, &value, sizeof(T));
    if (big_endian) std::reverse(place, place + sizeof(T));
  }
  return bytes;
}

/// A NIfTI file of the sample volume as int16, with spacing 2, 3 and 4 mm and no orientation.
struct NiftiSample {
  explicit NiftiSample(int version = 1, bool msb = false);

  /// Overwrites the header from `offset` on.
  template <class T>
  NiftiSample& set(std::size_t offset, const std::vector<double>& values) {
    return set(offset, bytes_of<T>(values, big_endian));
  }
  NiftiSample& set(std::size_t offset, const std::string& bytes);

  // For NIfTI-1.
  NiftiSample& sform(int code, const std::vector<double>& rows);
  NiftiSample& qform(int code, const std::vector<double>& quatern_and_offset);
  NiftiSample& extension(int code, const std::string& content);

  std::string bytes() const { return header + voxels; }

  bool big_endian;
  std::string header;
  std::string voxels;
};

// Each holds up to 65535 bytes as one stored block.
std::string gzip(const std::string& bytes, const std::string& name = "");
std::string zlib(const std::string& bytes);

}  // namespace volfilt::test
