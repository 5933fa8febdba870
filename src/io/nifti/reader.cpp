#include <algorithm>
#include <cmath>
#include <utility>

#include "io/data_files.h"
#include "io/formats.h"
#include "io/nifti/geometry.h"
#include "io/nifti/header.h"
#include "io/strings.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::io::nifti {
namespace {

// NIfTI-1 stores the voxels' offset as a float, which holds no multiple of 16 past 256 MiB exactly.
constexpr std::int64_t kMaxExtensionBytes = 128 << 20;

/// Goes by the content, because files are often renamed without being unpacked.
std::unique_ptr<ByteSource> open_bytes(const std::string& path) {
  auto file = std::make_unique<FileSource>(path);
  if (file->at_gzip_magic()) return inflated(std::move(file));
  return file;
}

/// A pair's voxels can start like gzip by chance, so a plain name and a fitting size count first.
std::unique_ptr<ByteSource> open_voxel_file(const std::string& path, std::int64_t offset,
                                            std::int64_t bytes) {
  std::unique_ptr<ByteSource> source = std::make_unique<FileSource>(path);
  if (has_extension(path, ".gz") || source->most_left() < offset + bytes) source = open_bytes(path);
  source->skip(offset);
  return source;
}

bool is_named(const std::string& path, const std::string& extension) {
  return has_extension(path, extension) || has_extension(path, extension + ".gz");
}

/// Where the extension of a pair's file starts.
std::size_t dot_in(const std::string& path) {
  return path.size() - (has_extension(path, ".gz") ? 7 : 4);
}

/// The other file of a pair. One that is named like `path`, in case and compression, comes first.
std::string partner_of(const std::string& path, const char* lower, const char* upper) {
  const std::size_t dot = dot_in(path);
  const bool capitals = path[dot + 1] < 'a';
  const std::string stem = path.substr(0, dot);
  std::string alike = stem + (capitals ? upper : lower) + path.substr(dot + 4);
  if (file_exists(alike)) return alike;
  for (const char* extension : {lower, upper}) {
    for (const char* packed : {"", ".gz", ".GZ"}) {
      if (file_exists(stem + extension + packed)) return stem + extension + packed;
    }
  }
  throw Error("the other file of its pair, " + name_of(alike) + ", is missing");
}

void read_size(const Header& header, Content content, VolumeInfo& info) {
  const std::int64_t count = header.dim[0];
  if (count < 1 || count > 7) {
    throw Error("corrupt: the header gives " + std::to_string(count) + " dimensions");
  }
  const auto dim = [&](int axis) { return axis <= count ? header.dim[axis] : 1; };
  for (int axis = 5; axis <= count; ++axis) {
    if (dim(axis) <= 1) continue;
    if (content == Content::Displacements) {
      if (axis > 5) throw Error("it has over 5 dimensions, and a displacement field has 5");
      info.components = dim(axis);
      continue;
    }
    throw Error("each voxel has " + std::to_string(dim(axis)) +
                " components, and volfilt filters scalar volumes; save each on its own");
  }
  info.dimensions = std::min(static_cast<int>(count), 4);
  info.size = header.grid_size();
  // Analyze writers often declare four dimensions and leave the last at 0.
  info.frames = header.version == Version::Analyze && dim(4) == 0 ? 1 : dim(4);
}

/// ITK and ANTs write LPS vectors under the vector intent. The displacement intent is in RAS, like
/// the rest of NIfTI, and ITK 5.4 reads it so.
void read_vector_intent(const Header& header, StoredVolume& volume) {
  constexpr std::int64_t kDisplacement = 1006;
  constexpr std::int64_t kVector = 1007;
  if (header.intent_code != kDisplacement && header.intent_code != kVector) {
    throw Error("its intent code is " + std::to_string(header.intent_code) +
                ", and a displacement field has 1007 (LPS vectors) or 1006 (RAS vectors)");
  }
  if (starts_with({header.intent_name.data(), header.intent_name.size()}, "NREG_")) {
    throw Error("it is a NiftyReg transform, whose vectors are not ITK's displacements");
  }
  volume.ras_vectors = header.intent_code == kDisplacement;
  if (!volume.ras_vectors) return;
  volume.warnings.emplace_back(
      "its intent code is 1006, so its vectors are taken as RAS, as by ITK 5.4; if they are LPS, "
      "set the code to 1007");
}

Scaling scaling_of(const Header& header) {
  if (header.scl_slope == 0 || !std::isfinite(header.scl_slope)) return {};
  if (!std::isfinite(header.scl_inter)) throw Error("corrupt: scl_inter is not a finite number");
  return {header.scl_slope, header.scl_inter};
}

std::int64_t voxel_offset(const Header& header) {
  const double offset = header.vox_offset;
  if (!(offset >= 0 && offset < 0x1p53) || offset != std::floor(offset)) {
    throw Error("corrupt: the voxels' offset is not a count of bytes");
  }
  return std::max(static_cast<std::int64_t>(offset), header.pair ? 0 : header.size() + 4);
}

/// Reads extensions from no more than the `room` bytes that follow the header. Returns the bytes
/// that it took.
std::int64_t read_extensions(ByteSource& source, std::int64_t room, Header& header,
                             std::vector<std::string>& warnings) {
  std::array<char, 4> flag{};
  std::int64_t taken = source.read_up_to(flag.data(), flag.size());
  if (flag[0] == 0 || header.version == Version::Analyze) return taken;

  while (room - taken >= 16) {
    std::array<std::uint32_t, 2> size_and_code{};
    taken += source.read_up_to(size_and_code.data(), sizeof(size_and_code));
    if (header.big_endian) {
      for (std::uint32_t& word : size_and_code) word = __builtin_bswap32(word);
    }
    if (size_and_code[0] == 0) break;  // Padding, or the end of a pair's header.
    const std::int64_t bytes = std::int64_t{size_and_code[0]} - 8;
    if (bytes < 0 || taken + bytes > std::min(room, kMaxExtensionBytes)) {
      warnings.emplace_back("a header extension has an impossible size, and is dropped");
      break;
    }
    source.require(bytes);
    Extension extension{static_cast<std::int32_t>(size_and_code[1]), std::string(bytes, '\0')};
    source.read(extension.content.data(), bytes);
    header.extensions.push_back(std::move(extension));
    taken += bytes;
  }
  return taken;
}

/// Where bitpix and datatype disagree, only the length of the data tells which is right.
void check_bitpix(const Header& header, StoredVolume& volume) {
  const VolumeInfo& info = volume.info;
  const std::int64_t size = size_of(info.stored_type);
  if (header.bitpix == 8 * size) return;
  const std::string fact = detail::text("its datatype is ", to_string(info.stored_type),
                                        " but its bitpix is ", header.bitpix);
  const std::int64_t bytes = stored_bytes(info);
  const std::int64_t offset = voxel_offset(header);
  const std::int64_t held = header.pair ? open_voxel_file(info.files[1], offset, bytes)->drain()
                                        : open_bytes(info.files[0])->drain() - offset;
  const std::int64_t count = bytes / size;
  if (held > 0 && held % count == 0 && held / count * 8 == header.bitpix) {
    throw Error("corrupt: " + fact + ", which the file's length fits; correct the header");
  }
  volume.warnings.push_back(fact + "; using the datatype");
}

/// SPM places an Analyze volume by a .mat file, or else by a field that others fill with text.
void warn_of_spm_placement(const Header& header, StoredVolume& volume) {
  const std::string& path = volume.info.files[0];
  for (const char* extension : {".mat", ".MAT"}) {
    const std::string matrix = path.substr(0, dot_in(path)) + extension;
    if (!file_exists(matrix)) continue;
    volume.warnings.push_back("the SPM orientation in " + name_of(matrix) + " is not used");
    return;
  }
  if (header.spm_origin == decltype(header.spm_origin){}) return;
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(header.spm_origin[axis]) > 2 * volume.info.size[axis]) return;
  }
  volume.warnings.emplace_back("the SPM origin in its header is not used");
}

}  // namespace

StoredVolume open(const std::string& path, Content content) {
  const bool by_voxels = is_named(path, ".img");
  const std::string header_path = by_voxels ? partner_of(path, ".hdr", ".HDR") : path;
  std::unique_ptr<ByteSource> source = open_bytes(header_path);
  Header header = read_header(*source);
  if (header.pair && is_named(path, ".nii")) {
    throw Error("its header is that of a .hdr and .img pair; open the pair");
  }
  // Converters often split a single file and leave its magic as it was.
  header.pair = !is_named(path, ".nii");

  StoredVolume volume;
  VolumeInfo& info = volume.info;
  info.format = std::array{"Analyze 7.5", "NIfTI-1", "NIfTI-2"}[static_cast<int>(header.version)];
  info.files = {header_path};
  info.stored_type = header.voxel_type();
  info.holds_labels = header.holds_labels();
  read_size(header, content, info);
  if (info.components > 1) read_vector_intent(header, volume);
  const std::int64_t bytes = stored_bytes(info);
  read_geometry(header, volume);
  if (header.version == Version::Analyze) warn_of_spm_placement(header, volume);
  volume.big_endian = header.big_endian;
  volume.scaling = scaling_of(header);
  if (header.pair) info.files.push_back(by_voxels ? path : partner_of(path, ".img", ".IMG"));
  check_bitpix(header, volume);

  if (header.pair) {
    read_extensions(*source, source->most_left(), header, volume.warnings);
    source->finish();
    const auto open_file = [offset = voxel_offset(header)](
                               const std::string& file, std::int64_t /*start*/,
                               std::int64_t count) { return open_voxel_file(file, offset, count); };
    volume.voxels = data_files({info.files[1]}, bytes, open_file);
  } else {
    const std::int64_t room = voxel_offset(header) - header.size();
    source->skip(room - read_extensions(*source, room, header, volume.warnings));
    source->require(bytes);
    volume.voxels = std::move(source);
  }
  info.nifti_header = std::make_shared<Header>(std::move(header));
  return volume;
}

}  // namespace volfilt::io::nifti
