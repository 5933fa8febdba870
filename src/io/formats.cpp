#include "io/formats.h"

#include <array>
#include <string_view>

#include "io/strings.h"
#include "io/volume_file.h"

namespace volfilt::io {
namespace {

struct Format {
  std::string_view extension;
  decltype(&open_volume) open;
  decltype(&create_volume) create;  ///< Null for a format that is only read.
};

constexpr std::array<Format, 8> kFormats = {{
    {".nii", nifti::open, nifti::create},
    {".nii.gz", nifti::open, nifti::create},
    {".hdr", nifti::open, nullptr},
    {".hdr.gz", nifti::open, nullptr},
    {".img", nifti::open, nullptr},
    {".img.gz", nifti::open, nullptr},
    {".mha", meta::open, meta::create},
    {".mhd", meta::open, meta::create},
}};

enum class Use { Read, Write };

const Format& format_of(const std::string& path, Use use) {
  std::vector<std::string_view> known;
  for (const Format& format : kFormats) {
    if (use == Use::Write && format.create == nullptr) continue;
    if (has_extension(path, format.extension)) return format;
    known.push_back(format.extension);
  }
  throw InvalidArgument(std::string("not a format that volfilt ") +
                        (use == Use::Read ? "reads" : "writes") + "; the name must end in " +
                        alternatives(known));
}

}  // namespace

std::int64_t stored_bytes(const VolumeInfo& info) {
  // Far above any real file, and low enough that widening the type cannot overflow.
  constexpr std::int64_t kMaxBytes = std::int64_t{1} << 56;
  const std::string size =
      to_string(info.size) + (info.frames == 1 ? "" : "x" + std::to_string(info.frames));
  std::int64_t bytes = size_of(info.stored_type);
  for (const std::int64_t count : {info.size.x, info.size.y, info.size.z, info.frames}) {
    if (count < 1) throw Error("the size is " + size + ", but each dimension must be 1 or more");
    if (count > kMaxBytes / bytes) {
      throw Error("truncated or corrupt: no file holds the " + size + " voxels that it claims");
    }
    bytes *= count;
  }
  return bytes;
}

StoredVolume open_volume(const std::string& path) {
  return format_of(path, Use::Read).open(path);
}

std::unique_ptr<VolumeSink> create_volume(const std::string& path, const VolumeInfo& info,
                                          std::optional<Compression> compression) {
  return format_of(path, Use::Write).create(path, info, compression);
}

void check_output_name(const std::string& path) {
  format_of(path, Use::Write);
}

}  // namespace volfilt::io
