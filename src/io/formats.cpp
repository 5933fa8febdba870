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
  decltype(&open_volume) open;
  decltype(&create_volume) create;  ///< Null for a format that is only read.
};

template <StoredVolume (*Open)(const std::string&)>
StoredVolume scalars_only(const std::string& path, Content content) {
  if (content == Content::Scalars) return Open(path);
  throw Error("a displacement field must be NIfTI or MetaImage");
}

constexpr auto kOpenNrrd = scalars_only<import::open_nrrd>;
constexpr auto kOpenDicom = scalars_only<import::open_dicom>;

constexpr std::array<Format, 11> kFormats = {{
    {".nii", nifti::open, nifti::create},
    {".nii.gz", nifti::open, nifti::create},
    {".hdr", nifti::open, nullptr},
    {".hdr.gz", nifti::open, nullptr},
    {".img", nifti::open, nullptr},
    {".img.gz", nifti::open, nullptr},
    {".mha", meta::open, meta::create},
    {".mhd", meta::open, meta::create},
    {".nrrd", kOpenNrrd, nullptr},
    {".nhdr", kOpenNrrd, nullptr},
    {".dcm", kOpenDicom, nullptr},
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
  constexpr std::size_t kPreambleBytes = 128;
  std::array<char, kPreambleBytes + 4> start{};
  FileSource(path).read_up_to(start.data(), start.size());
  return std::string_view(&start[kPreambleBytes], 4) == "DICM";
}

bool may_be_dicom(const std::string& path) {
  if (has_extension(path, ".dcm")) return true;
  if (std::filesystem::is_empty(path)) return false;
  std::string start(2, '\1');
  FileSource(path).read_up_to(start.data(), 2);
  return has_dicom_magic(path) || ((start[0] == 2 || start[0] == 8) && start[1] == 0);
}

StoredVolume open_volume(const std::string& path, Content content) {
  const auto names = [&](const Format& format) { return has_extension(path, format.extension); };
  if (std::none_of(kFormats.begin(), kFormats.end(), names)) {
    struct stat status {};
    const bool folder = ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
    if (folder || has_dicom_magic(path)) return kOpenDicom(path, content);
  }
  return format_of(path, Use::Read).open(path, content);
}

std::unique_ptr<VolumeSink> create_volume(const std::string& path, const VolumeInfo& info,
                                          std::optional<Compression> compression) {
  return format_of(path, Use::Write).create(path, info, compression);
}

void check_output_name(const std::string& path) {
  format_of(path, Use::Write);
}

}  // namespace volfilt::io
