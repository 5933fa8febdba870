#include "io/formats.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

#include "io/strings.h"
#include "io/volume_file.h"

namespace volfilt::io {
namespace {

struct Format {
  std::string_view extension;
  decltype(&nifti::open) open;      ///< Null for DICOM, which has series to choose from.
  decltype(&create_volume) create;  ///< Null for a format that is only read.
};

constexpr std::array<Format, 11> kFormats = {{
    {".nii", nifti::open, nifti::create},
    {".nii.gz", nifti::open, nifti::create},
    {".hdr", nifti::open, nullptr},
    {".hdr.gz", nifti::open, nullptr},
    {".img", nifti::open, nullptr},
    {".img.gz", nifti::open, nullptr},
    {".mha", meta::open, meta::create},
    {".mhd", meta::open, meta::create},
    {".nrrd", nrrd::open, nrrd::create},
    {".nhdr", nrrd::open, nrrd::create},
    {".dcm", nullptr, nullptr},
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
                        alternatives(known) + (use == Use::Read ? ", or be a DICOM folder" : ""));
}

bool is_dicom(const std::string& path) {
  const auto names = [&](const Format& format) { return has_extension(path, format.extension); };
  const auto* named = std::find_if(kFormats.begin(), kFormats.end(), names);
  if (named != kFormats.end()) return named->open == nullptr;
  struct stat status {};
  return (::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) || has_dicom_magic(path);
}

}  // namespace

std::int64_t stored_bytes(const VolumeInfo& info) {
  // Far above any real file, and low enough that widening the type cannot overflow.
  constexpr std::int64_t kMaxBytes = std::int64_t{1} << 56;
  const std::string size =
      to_string(info.size) + (info.frames == 1 ? "" : "x" + std::to_string(info.frames));
  std::int64_t bytes = size_of(info.stored_type);
  for (const std::int64_t count :
       {info.size.x, info.size.y, info.size.z, info.frames, info.components}) {
    if (count < 1) throw Error("the size is " + size + ", but each dimension must be 1 or more");
    if (count > kMaxBytes / bytes) {
      throw Error("truncated or corrupt: no file holds the " + size + " voxels that it claims");
    }
    bytes *= count;
  }
  return bytes;
}

bool has_dicom_magic(const std::string& path) {
  std::array<char, kDicomMagicEnd> start{};
  FileSource(path).read_up_to(start.data(), start.size());
  return std::string_view(&start[kDicomMagicEnd - 4], 4) == "DICM";
}

bool may_be_dicom(const std::string& path) {
  if (has_extension(path, ".dcm")) return true;
  if (std::filesystem::is_empty(path)) return false;
  std::string start(2, '\1');
  FileSource(path).read_up_to(start.data(), 2);
  return has_dicom_magic(path) || ((start[0] == 2 || start[0] == 8) && start[1] == 0);
}

StoredVolume open_volume(const std::string& path, Content content, const std::string& series) {
  if (is_dicom(path)) {
    if (content == Content::Scalars) return import::open_dicom(path, series);
    throw Error("a displacement field must be NIfTI, MetaImage or NRRD");
  }
  StoredVolume volume = format_of(path, Use::Read).open(path, content);
  if (!series.empty()) volume.warnings.emplace_back("it is not DICOM, so it has no series to pick");
  return volume;
}

std::unique_ptr<VolumeSink> create_volume(const std::string& path, const VolumeInfo& info,
                                          std::optional<Compression> compression) {
  const Format& format = format_of(path, Use::Write);
  std::unique_ptr<VolumeSink> sink = format.create(path, info, compression);
  const bool is_nrrd = format.create == nrrd::create;
  if (!info.segments.empty() && is_nrrd != info.keeps_segments()) {
    sink->warnings.push_back(
        std::string("the segments' names and colours are dropped, since ") +
        (is_nrrd ? "a step changed what the values mean" : "only NRRD holds them"));
  }
  return sink;
}

void check_output_name(const std::string& path) {
  format_of(path, Use::Write);
}

}  // namespace volfilt::io
